"""Recognises an MCP client's config, and finds the servers that it lists."""

import os
from typing import Any, Literal

from schemalint.files.roots import repository_root
from schemalint.jsondata import Json, section

Layout = Literal["common", "codex", "opencode", "zed"]
OWN_KEYS: dict[Layout, str] = {"codex": "mcp_servers", "opencode": "mcp", "zed": "context_servers"}
_TOP_KEYS = frozenset(["mcpServers", "servers", "projects", *OWN_KEYS.values()])


def layout_of(value: Any) -> Layout:
    if section(value, "mcpServers"):
        return "common"
    flat, nested = section(value, "mcp"), section(value, "mcp", "servers")
    entries = [section(entry) for entry in (*flat.values(), *nested.values())]
    if any(entry.get("type") in ("local", "remote") for entry in entries):
        return "opencode"
    if section(value, OWN_KEYS["codex"]):
        return "codex"
    return "zed" if section(value, OWN_KEYS["zed"]) else "common"


def entries_in(value: Any, layout: Layout | None = None) -> Json:
    """The servers by name."""
    return {
        name: section(value, *place)[name]
        for name, place in entry_places(value, layout or layout_of(value)).items()
    }


def entry_places(value: Any, layout: Layout) -> dict[str, tuple[str, ...]]:
    """For each server, the keys that lead to the table which lists it."""
    lists: list[tuple[str, ...]]
    if layout == "common":  # Claude Code also keeps some servers for each project folder
        lists = [("mcp", "servers"), ("servers",), ("mcpServers",)]
        lists += [("projects", project, "mcpServers") for project in project_keys(".")]
    elif layout == "opencode" and _is_table_of_tables(section(value, "mcp", "servers")):
        lists = [("mcp", "servers"), ("mcp",)]  # the first is how its version 2 lists them
    else:
        lists = [(OWN_KEYS[layout],)]
    return {
        name: place
        for place in lists
        for name, entry in section(value, *place).items()
        if (*place, name) not in lists and not _is_opencodes_timeout(place, name, entry)
    }


def _is_table_of_tables(table: Json) -> bool:
    return bool(table) and all(type(member) is dict for member in table.values())


def _is_opencodes_timeout(place: tuple[str, ...], name: str, entry: Any) -> bool:
    return (*place, name) == ("mcp", "timeout") and "type" not in section(entry)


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
    is_plain = "mcpServers" in value or layout_of(value) != "common"
    if starts or (entries and (is_plain or path.lower().endswith("mcp.json"))):
        return f"this lists MCP servers, not tools; to start them, pass it as --mcp-config {path}"
    return None
