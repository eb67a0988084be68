"""The servers in an MCP client's config, each to be run only as that client would run it."""

import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint.errors import InputError
from schemalint.files import wrong_kind
from schemalint.files.disk import read_text, relative
from schemalint.files.json_file import JsoncDocument
from schemalint.files.server_lists import entries_in, project_keys
from schemalint.jsondata import Json, objects, section
from schemalint.mcp.clients import Client, Limit, ending_of, known_clients, matches
from schemalint.mcp.names import listed_name
from schemalint.mcp.resolve import listed_server
from schemalint.mcp.server import Server
from schemalint.mcp.server_entry import ServerEntry
from schemalint.mcp.variables import Variables
from schemalint.text import show

_LIMITING = "disabl|den[iy]|exclu|block|allow|restrict|polic"
_LOOKS_LIKE_A_LIMIT = rf"(?i)^sandbox|^(?=.*(mcp|server))(?=.*({_LIMITING}|sandbox))"


class ListedServer(msgspec.Struct, frozen=True):
    server: Server  # with a `problem`, if a safeguard forbids running it
    disabled_by: str | None = None  # the setting with which the user turned it off


class ClientConfig:
    def __init__(self, path: str) -> None:
        value = _read_config(path)
        self.entries = entries_in(value)
        self._client = client = known_clients().owner_of(path)
        self._workspace = _workspace_of(path, client)
        self._projects = project_keys(self._workspace)
        self._inputs = {
            str(each.get("id")): each["default"]
            for _, each in objects((section(value, "mcp") or value).get("inputs"))
            if type(each.get("default")) is str
        }
        # The file may be a copy, or serve several clients, so any client's limits count in it.
        every_limit = [limit for each in known_clients().clients for limit in each.limits]
        self._settings = [(path, value, every_limit)]
        for file in map(Variables(self._workspace).path, client.settings):
            if os.path.isfile(file) and (text := read_text(file)).strip():
                self._settings.append((file, JsoncDocument(text, file).value, client.limits))
        self._unknown_limit = next(self._unknown_limits(value, every_limit), None)

    def listed(self, name: str) -> ListedServer:
        entry, server = section(self.entries, name), self._as_written(name)
        disabled_by, problems = None, []
        if entry.get("disabled") or not entry.get("enabled", True):
            disabled_by = "its entry"
        for limit, value, where in self._limits_on(name):
            try:
                if not limit.holds_back(value, name, server):
                    continue
            except ValueError:
                problems.append(f"{where} may limit it, and is not understood")
                continue
            if not limit.binding:
                disabled_by = where
            elif limit.kind == "sandbox":
                problems.append(f"{where} puts it in a sandbox, and schemalint has none")
            else:
                problems.append(f"{where} does not let it run")
        if problem := next(iter([*problems, *self._refusals(entry, server)]), None):
            server = Server(name=server.name, problem=f"not run, since {problem}")
        return ListedServer(server, disabled_by)

    def _as_written(self, name: str) -> Server:
        client, written = self._client, section(self.entries, name)
        known = {
            ours: written[key]
            for key, ours in known_clients().entry.read.items()
            if written.get(key) and key not in client.ignored_keys
        }
        if type(known.get("command")) is str and _is_one_word(written):
            known["command"] = [known["command"]]
        try:
            entry = msgspec.convert(known, ServerEntry)
        except msgspec.ValidationError as error:
            return Server(name=listed_name(name), problem=str(error))
        variables = Variables(self._workspace, self._inputs, client, remote=bool(entry.url))
        server = listed_server(name, entry, variables)
        withheld = [k for k, value in os.environ.items() if matches(client.not_inherited, k, value)]
        return replace(server, env=dict.fromkeys(withheld) | server.env)

    def _limits_on(self, name: str) -> Iterator[tuple[Limit, Any, str]]:
        """Each limit that is set, its value, and where it stands."""
        for file, settings, limits in self._settings:
            for limit in limits:
                key = ".".join(step for step in limit.path if step != "PROJECT")
                where = f"{show(key.replace('SERVER', name))} in {relative(file)}"
                for value in limit.values_in(settings, self._projects, name):
                    yield limit, value, where

    def _refusals(self, entry: Json, server: Server) -> Iterator[str]:
        keys = known_clients().entry
        for key, value in entry.items():
            if key in keys.refused:
                if value:
                    yield keys.refused[key]
            elif not (key in keys.read or key in keys.harmless or _is_comment(key)):
                yield f"its setting {show(key)} may limit it, and is not understood"
        if self._unknown_limit:
            yield f"the setting {show(self._unknown_limit)} may limit it, and is not understood"
        variable = self._client.sandbox_variable
        if server.command and os.environ.get(variable, "").lower() not in ("", "0", "false"):
            yield f"{variable} puts it in a sandbox, and schemalint has none"

    def _unknown_limits(self, value: Json, limits: list[Limit]) -> Iterator[str]:
        """The settings outside the entries whose names suggest that they hold servers back."""
        known = {*self._client.harmless_settings, *(limit.path[-1] for limit in limits)}
        parts = [("", value), ("mcp.", section(value, "mcp"))]
        parts += [("", section(value, "projects", project)) for project in self._projects]
        for prefix, part in parts:
            for key in part:
                if key not in known and re.search(_LOOKS_LIKE_A_LIMIT, prefix + key):
                    yield prefix + key


def _read_config(path: str) -> Json:
    try:
        value: Json = JsoncDocument(read_text(path), path).value
        if not entries_in(value):
            raise InputError('lists no servers under "mcpServers" or "servers"', file=path)
    except InputError:
        if advice := wrong_kind.advice_for(path):
            raise InputError(advice, file=path) from None
        raise
    return value


def _is_comment(key: str) -> bool:
    return key.startswith(("//", "#", "_comment", "$comment"))


def _is_one_word(entry: Json) -> bool:
    """A program's path may hold spaces, but Cursor also takes a whole command line."""
    first = entry["command"].partition(" ")[0]
    is_path = "/" in first or "\\" in first
    is_program = entry["command"].lower().endswith((".exe", ".cmd"))
    return os.path.isfile(entry["command"]) or (is_path and ("args" in entry or is_program))


def _workspace_of(path: str, client: Client) -> str:
    """The project that the file belongs to. A user's own list serves the current folder."""
    if not (ending := ending_of(path, client.project_files)):
        return "."
    folder = os.path.normpath(os.path.abspath(path)[: -len(ending)])
    return "." if folder == os.path.expanduser("~") else folder
