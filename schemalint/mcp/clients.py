"""`rules/clients.toml` as typed objects."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

import msgspec
import rtoml

from schemalint.jsondata import Json, section
from schemalint.mcp.server import Server
from schemalint.targets.folder import text_of


class Limit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A setting with which a client holds servers back."""

    path: list[str]  # PROJECT stands for the project's folder, and SERVER for the server's name
    # A list of servers to leave out, or of the only ones to run; a switch for all; a sandbox.
    kind: Literal["deny", "allow", "allow-if-any", "switch", "sandbox"]
    on: list[bool | str] = []  # the values of a switch that let servers run
    binding: bool = False  # it is no mere preference, so `--server` does not overrule it

    def values_in(self, settings: Json, projects: list[str], name: str) -> Iterator[Any]:
        for project in projects:
            stand_ins = {"PROJECT": project, "SERVER": name.strip().lower()}
            *outer, last = (stand_ins.get(step, step) for step in self.path)
            if (value := section(settings, *outer).get(last)) is not None:
                yield value

    def holds_back(self, value: Any, name: str, server: Server) -> bool:
        """Raises ValueError for a value that is not understood."""
        if self.kind == "switch":
            return value not in self.on
        if self.kind == "sandbox":
            return bool(value and server.command)
        if type(value) is not list:
            raise ValueError
        if self.kind == "deny":
            return any(_names(member, name, server) for member in value)
        # Once an allow-list has commands or URLs, a name is not enough for a server of that kind.
        own_kind = "serverUrl" if server.url else "serverCommand"
        members = [member for member in value if own_kind in section(member)] or value
        is_listed = any(_names(member, name, server) for member in members)
        return not is_listed and (self.kind == "allow" or bool(value))


def _names(member: Any, name: str, server: Server) -> bool:
    match member:
        case str(listed) | {"serverName": str(listed)}:
            return listed.strip().lower() == name.strip().lower()
        case {"serverCommand": list(words)}:
            return tuple(words) == server.command
        case {"serverUrl": str(pattern)}:
            url = server.url.lower().rstrip("/")
            return any(fnmatchcase(form, pattern.lower()) for form in (url, f"{url}/"))
    raise ValueError


class Client(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    name: str
    source: str
    files: list[str]  # how the paths of its configs end
    project_files: list[str] = []  # those that lie in a project, by their path from its root
    is_default: bool = False  # it stands for a client that the path does not tell
    variables: Literal["none", "braces", "bare"] = "braces"  # "bare" takes $NAME as well
    ignored_keys: list[str] = []  # of a server's entry, though other clients read them
    # Other files that may hold its limits. A relative path starts at the project.
    settings: list[str] = []
    limits: list[Limit] = []
    harmless_settings: list[str] = []  # that look like limits
    sandbox_variable: str = ""  # of the environment, which turns its sandbox on
    # Patterns for the start of "NAME=value": what it keeps from a URL, and from a command.
    never_sent: list[str] = []
    not_inherited: list[str] = []


class _Entry(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of a server's entry, in any client."""

    read: dict[str, str]  # with our own name for each
    refused: dict[str, str]  # with the reason
    harmless: list[str]


class Clients(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    entry: _Entry
    clients: list[Client]

    def owner_of(self, path: str) -> Client:
        """For an unknown one, the default client's safeguards, without its files and quirks."""
        for client in self.clients:
            if ending_of(path, client.files):
                return client
        default = next(client for client in self.clients if client.is_default)
        return Client(default.name, default.source, [], never_sent=default.never_sent)


@cache
def known_clients() -> Clients:
    return msgspec.convert(rtoml.loads(text_of("", "clients")), Clients)


def ending_of(path: str, endings: list[str]) -> str | None:
    whole = os.path.abspath(path).replace(os.sep, "/").lower()
    return next((ending for ending in endings if whole.endswith(f"/{ending.lower()}")), None)


def matches(patterns: list[str], name: str, value: str) -> bool:
    return any(re.match(pattern, f"{name}={value}", re.I | re.S) for pattern in patterns)
