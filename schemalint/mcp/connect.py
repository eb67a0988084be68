"""Opens a connection to a server, over the transport that it needs."""

from schemalint import versions
from schemalint.errors import InputError
from schemalint.mcp.connection import Connection, OnEnd, OnLog, OnMessage
from schemalint.mcp.server import Server


def connect(server: Server, on_message: OnMessage, on_end: OnEnd, on_log: OnLog) -> Connection:
    """The callbacks run on other threads."""
    if server.problem:
        raise InputError(server.problem, file=server.name)
    if server.command:
        from schemalint.mcp.stdio import StdioConnection

        return StdioConnection(server, on_message, on_end, on_log)
    if advice := versions.missing("mcp", "2.4"):
        raise InputError(f"a server at a URL {advice}", file=server.name)
    from schemalint.mcp.http import HttpConnection

    return HttpConnection(server, on_message, on_end)
