"""The servers in an MCP client's config, each to be run only as that client would run it."""

import os
import re
from collections.abc import Iterator
from typing import Any

import msgspec
import rtoml

from schemalint.errors import InputError
from schemalint.files import wrong_kind
from schemalint.files.client_use import ClientUse
from schemalint.files.disk import read_text, relative
from schemalint.files.json_file import JsoncDocument
from schemalint.files.server_lists import (
    OWN_KEYS,
    entries_in,
    entry_places,
    layout_of,
    project_keys,
)
from schemalint.jsondata import Json, objects, section
from schemalint.mcp.client_entries import flattened, server_of
from schemalint.mcp.clients import Client, LimitingSetting, ending_of, known_clients, text_setting
from schemalint.mcp.server import Server
from schemalint.mcp.tool_filters import ShownTools
from schemalint.mcp.variables import Variables
from schemalint.text import show

_CODEX_TABLE = r"(?m)^[ \t]*\[?mcp_servers\b"
_LIMITING = "disabl|den[iy]|exclu|block|allow|restrict|polic"
_LOOKS_LIKE_A_LIMIT = rf"(?i)^sandbox|^(?=.*(mcp|server))(?=.*({_LIMITING}|sandbox))"


class ClientEntry(msgspec.Struct, frozen=True):
    """A server's entry as it is written, and where."""

    client: Client
    file: str
    place: tuple[str, ...]  # the keys that lead to the list of servers
    name: str
    written: Json


class ListedServer(msgspec.Struct, frozen=True):
    server: Server  # with a `problem`, if a safeguard forbids running it
    entry: ClientEntry
    use: ClientUse
    shows: ShownTools
    disabled_by: str | None  # the setting with which the user turned it off
    unset: list[str]  # the variables that it has to do without


class ClientConfig:
    def __init__(self, path: str) -> None:
        self._path, (value, client) = path, _read_config(path)
        self._client, self._places = client, entry_places(value, client.layout)
        self.entries = entries_in(value, client.layout)
        self._workspace = _project_of(path, client) or "."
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
                self._settings.append((file, _parsed(text, file), client.limits))
        self._unknown_limit = next(self._unknown_limits(value, every_limit), None)

    def listed(self, name: str) -> ListedServer:
        client, entry = self._client, flattened(section(self.entries, name), self._client)
        variables = Variables(self._workspace, self._inputs, client, os.path.dirname(self._path))
        layers = [settings for _, settings, _ in self._settings]
        server = server_of(name, entry, client, variables, self._added_variables())
        model = text_setting(layers, client.model_setting)
        disabled_by, problems = self._held_back(name, server)
        if entry.get("disabled") or not entry.get("enabled", True):
            disabled_by = "its entry"
        if problem := next(iter([*problems, *self._refusals(entry, server)]), None):
            server = Server(name=server.name, problem=f"not run, since {problem}")
        colliding = client.target if client.names_collide else None
        prefix, mends = client.prefix_for(name), tuple(client.mends)
        return ListedServer(
            server,
            ClientEntry(client, self._path, self._places[name], name, entry),
            ClientUse(client.targets, model, prefix, mends, colliding),
            ShownTools(client, name, entry, layers),
            disabled_by,
            list(dict.fromkeys(variables.unset)),
        )

    def _added_variables(self) -> dict[str, str]:
        """Those that the client's settings add to its own environment."""
        path = self._client.env_setting
        tables = [section(settings, *path) for _, settings, _ in self._settings[1:] if path]
        return {
            name: value for table in tables for name, value in table.items() if type(value) is str
        }

    def _held_back(self, name: str, server: Server) -> tuple[str | None, list[str]]:
        """The setting that turns it off, and the reasons for which it may not run."""
        disabled_by, problems = None, []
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
        return disabled_by, problems

    def _limits_on(self, name: str) -> Iterator[tuple[LimitingSetting, Any, str]]:
        """Each limit that is set, its value, and where it stands."""
        in_project = _project_of(self._path, self._client) is not None
        for file, settings, limits in self._settings:
            for limit in limits:
                if not file.endswith(limit.file) or (limit.of_project and not in_project):
                    continue
                steps = [name if step in ("NAME", "SERVER") else step for step in limit.path]
                key = ".".join(step for step in steps if step != "PROJECT")
                for value in limit.values_in(settings, self._projects, name):
                    yield limit, value, f"{show(key)} in {relative(file)}"

    def _refusals(self, entry: Json, server: Server) -> Iterator[str]:
        keys = known_clients().entry_keys(self._client)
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

    def _unknown_limits(self, value: Json, limits: list[LimitingSetting]) -> Iterator[str]:
        """The settings outside the entries whose names suggest that they hold servers back."""
        known = {*self._client.harmless_settings, *(limit.path[-1] for limit in limits)}
        parts = [("", value)]
        if self._client.layout != "opencode":  # which lists its servers there
            parts.append(("mcp.", section(value, "mcp")))
        parts += [("", section(value, "projects", project)) for project in self._projects]
        for prefix, part in parts:
            for key in part:
                if key not in known and re.search(_LOOKS_LIKE_A_LIMIT, prefix + key):
                    yield prefix + key


def _read_config(path: str) -> tuple[Json, Client]:
    text = read_text(path)
    try:
        value: Json = _parsed(text, path)
        client = known_clients().owner_of(path, layout_of(value))
        if not entries_in(value, client.layout):
            own = OWN_KEYS.get(client.layout)
            keys = show(own) if own else '"mcpServers" or "servers"'
            raise InputError(f"lists no servers under {keys}", file=path)
    except InputError:
        is_ours = re.search(_CODEX_TABLE, text) or known_clients().owner_of(path, "common").files
        if not is_ours and (advice := wrong_kind.advice_for(path)):
            raise InputError(advice, file=path) from None
        raise
    return value, client


def _parsed(text: str, path: str) -> Any:
    if not (path.lower().endswith(".toml") or re.search(_CODEX_TABLE, text)):
        return JsoncDocument(text, path).value
    try:
        return rtoml.loads(text)
    except rtoml.TomlParsingError as error:
        found = re.fullmatch(r"(?s)([a-z, ]*).* at line (\d+) column (\d+)", str(error))
        # Only the first words of its reason, since the rest may quote a value.
        reason = f"not valid TOML: {found[1].strip(', ')}" if found else "not valid TOML"
        position = (int(found[2]), int(found[3])) if found else None
        raise InputError(reason, file=path, position=position) from None


def _is_comment(key: str) -> bool:
    return key.startswith(("//", "#", "_comment", "$comment"))


def _project_of(path: str, client: Client) -> str | None:
    """The folder that the file belongs to. None for a user's own list, which serves any."""
    if not (ending := ending_of(path, client.project_files)):
        return None
    folder = os.path.normpath(os.path.abspath(path)[: -len(ending)])
    own = [Variables(".").path(file) for file in client.settings if file.startswith("$")]
    is_own = folder == os.path.expanduser("~") or os.path.abspath(path) in map(os.path.abspath, own)
    return None if is_own else folder
