"""The lists of servers that Claude Desktop, Claude Code, Cursor and VS Code keep."""

import os
from typing import Any

import msgspec

from schemalint.errors import InputError
from schemalint.jsondata import Json, objects, section
from schemalint.sources.disk import read_text
from schemalint.sources.json_file import JsoncDocument
from schemalint.sources.server_entry import ServerEntry
from schemalint.sources.servers.names import listed_name
from schemalint.sources.servers.resolve import listed_server
from schemalint.sources.servers.server import Server
from schemalint.sources.servers.variables import Variables

# What else the clients keep in an entry, such as approvals, has no bearing on the tools.
_KEYS = {key: key for key in ("command", "args", "env", "cwd", "url", "headers", "type")} | {
    "envFile": "env-file",
    "serverUrl": "url",
}


class ClientConfig:
    def __init__(self, path: str) -> None:
        value = JsoncDocument(read_text(path), path).value
        self.entries = entries_in(value)
        if not self.entries:
            raise InputError('lists no servers under "mcpServers" or "servers"', file=path)
        self._workspace = _workspace_of(path)
        self._inputs = {
            str(each.get("id")): each["default"]
            for _, each in objects((section(value, "mcp") or value).get("inputs"))
            if type(each.get("default")) is str
        }

    def is_disabled(self, name: str) -> bool:
        entry = section(self.entries, name)
        return entry.get("disabled") is True or entry.get("enabled") is False

    def server(self, name: str) -> Server:
        written = section(self.entries, name)
        known = {_KEYS[k]: value for k, value in written.items() if k in _KEYS and value}
        if type(known.get("command")) is str and _is_one_word(written):
            known["command"] = [known["command"]]
        try:
            if "headersHelper" in written:
                raise msgspec.ValidationError('"headersHelper" is not run; give it "headers"')
            entry = msgspec.convert(known, ServerEntry)
        except msgspec.ValidationError as error:
            return Server(name=listed_name(name), problem=str(error))
        return listed_server(name, entry, Variables(self._workspace, self._inputs))


def entries_in(value: Any) -> Json:
    """The servers by name. Claude Code also keeps some for each project folder."""
    return (
        section(value, "mcp", "servers")
        | section(value, "servers")
        | section(value, "mcpServers")
        | section(value, "projects", os.getcwd().replace(os.sep, "/"), "mcpServers")
    )


def hint_for(value: Any, path: str) -> str | None:
    """What to tell someone who gave a client's config as a file of tools."""
    entries = [entry for entry in entries_in(value).values() if type(entry) is dict]
    starts = any("command" in entry or entry.get("type") in ("http", "sse") for entry in entries)
    if starts or (entries and ("mcpServers" in value or path.lower().endswith("mcp.json"))):
        return f"this lists MCP servers, not tools; to start them, pass it as --mcp-config {path}"
    return None


def _is_one_word(entry: Json) -> bool:
    """A program's path may hold spaces, but Cursor also takes a whole command line."""
    first = entry["command"].partition(" ")[0]
    is_path = "/" in first or "\\" in first
    is_program = entry["command"].lower().endswith((".exe", ".cmd"))
    return os.path.isfile(entry["command"]) or (is_path and ("args" in entry or is_program))


def _workspace_of(path: str) -> str:
    """The project that the file belongs to. A user's own list serves the current folder."""
    folder, name = os.path.split(os.path.abspath(path))
    if os.path.basename(folder) in (".vscode", ".cursor"):
        folder = os.path.dirname(folder)
    elif name != ".mcp.json":
        return "."
    return "." if folder == os.path.expanduser("~") else folder
