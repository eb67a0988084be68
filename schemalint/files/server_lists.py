"""Recognises an MCP client's config, and finds the servers that it lists."""

import os
from typing import Any

from schemalint.files.roots import repository_root
from schemalint.jsondata import Json, section

_TOP_KEYS = frozenset(["mcpServers", "servers", "mcp", "projects"])


def entries_in(value: Any) -> Json:
    """The servers by name. Claude Code also keeps some for each project folder."""
    entries = section(value, "mcp", "servers") | section(value, "servers")
    entries |= section(value, "mcpServers")
    for project in project_keys("."):
        entries |= section(value, "projects", project, "mcpServers")
    return entries


def project_keys(folder: str) -> list[str]:
    """What a client may call the project: its repository, or the folder itself."""
    folders = [repository_root(folder), os.path.realpath(folder), os.path.abspath(folder)]
    return list(dict.fromkeys(each.replace(os.sep, "/") for each in folders if each))


def hint_for(value: Any, path: str) -> str | None:
    """What to tell someone who gave a client's config as a file of tools."""
    if type(value) is not dict or _TOP_KEYS.isdisjoint(value):
        return None
    entries = [entry for entry in entries_in(value).values() if type(entry) is dict]
    starts = any("command" in entry or entry.get("type") in ("http", "sse") for entry in entries)
    if starts or (entries and ("mcpServers" in value or path.lower().endswith("mcp.json"))):
        return f"this lists MCP servers, not tools; to start them, pass it as --mcp-config {path}"
    return None
