"""MCP servers: how they are described and named, and how to reach them."""

from typing import Any


def read_server(command: str | None, url: str | None, timeout: float) -> Any:
    from msgspec.structs import replace

    from schemalint.sources.servers.entry import command_server, split_command, url_server

    server = url_server(url) if url else command_server(split_command(command or ""))
    return replace(server, timeout=timeout).read()
