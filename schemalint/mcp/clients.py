"""`rules/clients.toml` as typed objects."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

import msgspec
import rtoml
from msgspec.structs import replace

from schemalint.files.server_lists import Layout
from schemalint.jsondata import Json, section
from schemalint.mcp.server import Server
from schemalint.targets import get_target
from schemalint.targets.folder import text_of


class LimitingSetting(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    """A setting with which a client holds servers back."""

    # PROJECT stands for the project's folder, NAME for the server's name, and SERVER for that name
    # in lower case.
    path: list[str]
    # A list of servers to leave out, or of the only ones to run; a table of the only ones to run,
    # each with its command or URL; a switch; a sandbox; a setting that we cannot follow.
    kind: Literal["deny", "allow", "allow-if-any", "identities", "switch", "sandbox", "unread"]
    on: list[str | bool] = []  # the values of a switch that let servers run
    binding: bool = False  # it is no mere preference, so `--server` does not overrule it
    file: str = ""  # the only one of the settings files in which it means this
    of_project: bool = False  # it concerns only the servers that a project lists

    def values_in(self, settings: Json, projects: list[str], name: str) -> Iterator[Any]:
        for project in projects:
            stand_ins = {"PROJECT": project, "NAME": name, "SERVER": name.strip().lower()}
            if (value := setting_at(settings, self.path, stand_ins)) is not None:
                yield value

    def holds_back(self, value: Any, name: str, server: Server) -> bool:
        """Raises ValueError for a value that is not understood."""
        if self.kind == "switch":
            return value not in self.on
        if self.kind == "sandbox":
            return bool(value and server.command)
        if self.kind == "identities" and type(value) is dict:
            return name not in value or not _has_identity(section(value, name, "identity"), server)
        if type(value) is not list or self.kind in ("identities", "unread"):
            raise ValueError
        return self._list_holds_back(value, name, server)

    def _list_holds_back(self, value: list[Any], name: str, server: Server) -> bool:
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


def _has_identity(identity: Json, server: Server) -> bool:
    match identity:
        case {"command": str(program), **rest} if not rest:
            return server.command[:1] == (program,)
        case {"url": str(url), **rest} if not rest:
            return server.url == url
    raise ValueError


def setting_at(settings: Json, path: list[str], stand_ins: dict[str, str]) -> Any:
    """None if it is not set."""
    *outer, last = (stand_ins.get(step, step) for step in path)
    return section(settings, *outer).get(last)


def text_setting(layers: list[Json], path: list[str]) -> str | None:
    """Its value in the last of the layers that has it."""
    values = (setting_at(layer, path, {}) for layer in reversed(layers) if path)
    return next((value for value in values if type(value) is str), None)


class ToolFilter(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A setting with which a client keeps tools from the model."""

    # It starts with ENTRY if it is in the server's entry. NAME stands for the server's name, and
    # PROFILE for the profile in use.
    path: list[str]
    # A list of the only tools to show, or of those to leave out; switches by name, or one for all.
    kind: Literal["only", "without", "switches"]
    # What it is compared with: the tool's name, that with the prefix, or the prefix alone.
    by: list[Literal["name", "sent-name", "server"]] = msgspec.field(
        default_factory=lambda: ["name"]
    )


class EntryKeys(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The keys of a server's entry."""

    read: dict[str, str] = {}  # with our own name for each
    refused: dict[str, str] = {}  # with the reason
    harmless: list[str] = []


class Client(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    name: str
    source: str
    files: list[str]  # how the paths of its configs end; "*" stands for a part of one name
    project_files: list[str] = []  # those that lie in a project, by their path from its root
    is_default: bool = False  # it stands for a client that the path does not tell
    layout: Layout = "common"
    entry: EntryKeys = EntryKeys()  # besides those of all clients
    ignored_keys: list[str] = []  # of a server's entry, though other clients read them

    # "bare" takes $NAME as well as ${NAME}. "no-dollar" takes only {env:NAME} and {file:PATH}.
    variables: Literal["none", "braces", "braces-and-files", "bare", "no-dollar"] = "braces"
    unset: Literal["fails", "kept", "empty"] = "fails"  # what becomes of one that is not set

    env_setting: list[str] = []  # the path of a setting that adds to the environment

    # Files that may hold its limits, the weakest first. A relative path starts at the project.
    settings: list[str] = []
    limits: list[LimitingSetting] = []
    harmless_settings: list[str] = []  # that look like limits
    sandbox_variable: str = ""  # of the environment, which turns its sandbox on
    # Patterns for the start of "NAME=value": what it keeps from a URL, and from a command.
    never_sent: list[str] = []
    not_inherited: list[str] = []
    inherited: list[str] | None = None  # the only variables that a command gets, if not all

    # How it passes tools on to a model.
    target: str = ""  # which has its prefix, and what it does to a schema
    providers: list[str] = []  # the targets that it usually sends to, besides any in its own
    model_setting: list[str] = []  # the path of the setting that names the model
    mends: list[str] = []  # rules that no provider can see broken, since it mends the tool first
    names_collide: bool = False  # of two servers' tools that it gives one name, it loses one
    tool_filters: list[ToolFilter] = []  # the weakest first
    profile_setting: list[str] = []  # the path of the setting that chooses a profile
    default_profile: str = ""

    @property
    def targets(self) -> tuple[str, ...]:
        """Those that apply when the user names none. Empty if the client is unknown."""
        known = [self.target, *self.providers] if self.target else self.providers
        return (*known, "mcp") if self.files else ()

    def prefix_for(self, server: str) -> str:
        """What it puts before the names of a server's tools."""
        naming = get_target(self.target).naming if self.target else None
        if naming is None:
            return ""
        return naming.prefix_for(server if naming.replaces else plain_name(server))

    def withholds(self, name: str, value: str) -> bool:
        """Whether it keeps this variable of the environment from a command."""
        is_unlisted = self.inherited is not None and name not in self.inherited
        return is_unlisted or matches(self.not_inherited, name, value)


class Clients(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    entry: EntryKeys
    clients: list[Client]

    def owner_of(self, path: str, layout: Layout) -> Client:
        """The path tells the client, or else a layout that only one client has.

        Where the path does not tell, the default client's credentials are withheld too.
        """
        for client in self.clients:
            if ending_of(path, client.files):
                return client
        alike = [client for client in self.clients if client.layout == layout]
        default = next(client for client in self.clients if client.is_default)
        if layout != "common":
            return replace(alike[0], never_sent=default.never_sent)
        return Client(
            name=default.name,
            source=default.source,
            files=[],
            never_sent=default.never_sent,
            target=default.target,
            tool_filters=[f for each in alike for f in each.tool_filters if f.path[0] == "ENTRY"],
        )

    def entry_keys(self, client: Client) -> EntryKeys:
        common, own = self.entry, client.entry
        read = {k: ours for k, ours in common.read.items() if k not in client.ignored_keys}
        harmless = [*common.harmless, *own.harmless, *client.ignored_keys]
        return EntryKeys(read | own.read, common.refused | own.refused, harmless)


@cache
def known_clients() -> Clients:
    return msgspec.convert(rtoml.loads(text_of("", "clients")), Clients)


def plain_name(name: str) -> str:
    """A server's or a tool's name, as clients put it in a name for the model."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def ending_of(path: str, endings: list[str]) -> str | None:
    whole = os.path.abspath(path).replace(os.sep, "/")
    for ending in endings:
        if re.search("/" + re.escape(ending).replace(r"\*", "[^/]*") + "$", whole, re.I):
            return ending
    return None


def matches(patterns: list[str], name: str, value: str) -> bool:
    return any(re.match(pattern, f"{name}={value}", re.I | re.S) for pattern in patterns)
