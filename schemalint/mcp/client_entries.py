"""Makes a server of an entry in a client's config, whichever way that client writes it."""

import os

import msgspec
from msgspec.structs import replace

from schemalint.errors import UsageError
from schemalint.jsondata import Json, section
from schemalint.mcp.clients import Client, known_clients
from schemalint.mcp.names import listed_name
from schemalint.mcp.resolve import listed_server
from schemalint.mcp.server import Server
from schemalint.mcp.server_entry import ServerEntry
from schemalint.mcp.variables import Variables


class _Passed(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    source: str = "local"


class NamedVariables(msgspec.Struct, rename="kebab"):
    """The variables that an entry asks for by name, as in Codex, which expands none in a value."""

    passed_variables: list[str | _Passed] = []  # to a command
    token_variable: str = ""  # holds a bearer token
    header_variables: dict[str, str] = {}  # by header

    def passed(self) -> list[str]:
        if any(type(each) is _Passed and each.source != "local" for each in self.passed_variables):
            raise UsageError("not run, since it takes a variable from another machine")
        return [each if isinstance(each, str) else each.name for each in self.passed_variables]

    def headers(self, variables: Variables) -> dict[str, str]:
        """A header whose variable is not set is left out. The token has to be set."""
        values = {key: variables.from_environment(v) for key, v in self.header_variables.items()}
        headers = {key: value for key, value in values.items() if value and value.strip()}
        if self.token_variable:
            if not (token := variables.from_environment(self.token_variable)):
                raise UsageError(f"the environment variable {self.token_variable} is not set")
            headers["Authorization"] = f"Bearer {token}"
        return headers


def flattened(written: Json, client: Client) -> Json:
    """Older versions of Zed keep the program, `args` and `env` in a table under "command"."""
    if client.layout != "zed" or not (command := section(written, "command")):
        return written
    inner = {"command" if key == "path" else key: value for key, value in command.items()}
    return written | {"command": None} | inner


def read_entry(written: Json, client: Client) -> tuple[ServerEntry, NamedVariables]:
    """The entry in our own terms, with nothing expanded. Raises msgspec.ValidationError."""
    keys = known_clients().entry_keys(client).read
    known = {ours: written[key] for key, ours in keys.items() if written.get(key)}
    named = {key: known.pop(key) for key in NamedVariables.__struct_encode_fields__ if key in known}
    if type(known.get("command")) is str and _is_one_word(written):
        known["command"] = [known["command"]]
    return msgspec.convert(known, ServerEntry), msgspec.convert(named, NamedVariables)


def server_of(
    name: str, written: Json, client: Client, variables: Variables, added: dict[str, str]
) -> Server:
    """A mistake is kept as the server's `problem`, so that the others are still read.

    `added` are the variables that the client adds to its own environment.
    """
    variables.environment |= added
    try:
        if client.layout == "zed" and written and written.keys().isdisjoint(("command", "url")):
            raise UsageError("not run, since only its extension of Zed knows its command")
        entry, named = read_entry(written, client)
        variables.remote = bool(entry.url)
        entry.headers = entry.headers | named.headers(variables)
        passed = named.passed()
    except (msgspec.ValidationError, UsageError) as error:
        return Server(name=listed_name(name), problem=str(error))
    server = listed_server(name, entry, variables)
    withheld = {key: None for key, value in os.environ.items() if client.withholds(key, value)}
    given = {key: os.environ[key] for key in passed if key in os.environ}
    return replace(server, env=withheld | added | given | server.env)


def _is_one_word(entry: Json) -> bool:
    """A program's path may hold spaces, but Cursor also takes a whole command line."""
    first = entry["command"].partition(" ")[0]
    is_path = "/" in first or "\\" in first
    is_program = entry["command"].lower().endswith((".exe", ".cmd"))
    return os.path.isfile(entry["command"]) or (is_path and ("args" in entry or is_program))
