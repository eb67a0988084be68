"""A real MCP server with two pages of tools. Given a socket's descriptor, it serves HTTP there."""

import socket
import sys

import anyio
import uvicorn
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def list_tools(context, params):
    first = params is None or params.cursor is None
    tool = types.Tool(
        name="first" if first else "second", input_schema={"type": "object", "properties": {}}
    )
    return types.ListToolsResult(tools=[tool], next_cursor="" if first else None)


async def add_malformed_tool(context, call_next):
    result = await call_next(context)
    if context.method == "tools/list" and "nextCursor" not in result:
        result["tools"].append({"name": "broken", "inputSchema": {}})
    return result


server = Server("test", on_list_tools=list_tools)
server.middleware.append(add_malformed_tool)


async def on_stdio():
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if len(sys.argv) > 1:
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    anyio.run(on_stdio)
