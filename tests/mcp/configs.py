"""Writes one list of servers in each client's way."""

import json
import os

import rtoml

from tests.mcp.running import PLAIN_SERVER

FILES = {
    "claude-code": ".mcp.json",
    "claude-desktop": "claude_desktop_config.json",
    "codex": ".codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "gemini-cli": ".gemini/settings.json",
    "opencode": "opencode.json",
    "vscode": ".vscode/mcp.json",
    "windsurf": "~/.codeium/windsurf/mcp_config.json",
    "zed": ".zed/settings.json",
}
LISTS = {"codex": "mcp_servers", "opencode": "mcp", "vscode": "servers", "zed": "context_servers"}


def command_entry(client, *arguments, env=None, **fields):
    program, *rest = words = [*PLAIN_SERVER, *arguments]
    if client == "opencode":
        return {"type": "local", "command": words, "environment": env or {}} | fields
    return {"command": program, "args": rest, "env": env or {}} | fields


def write_settings(write, path, settings):
    path = os.path.expanduser(path)
    write(path, rtoml.dumps(settings) if path.endswith(".toml") else json.dumps(settings))
    return path


def write_config(write, client, entries, path=None, **settings):
    listed = {LISTS.get(client, "mcpServers"): entries}
    return write_settings(write, path or FILES[client], settings | listed)
