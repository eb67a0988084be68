"""A server on the official SDK. Given a socket's descriptor, it serves HTTP there.

Streamable HTTP is at /mcp and the older transport at /sse. Both want the key "open-sesame".
"""

import json
import socket
import sys
from typing import Annotated

import anyio
import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, Image, MCPServer
from pydantic import BaseModel, Field
from starlette.responses import PlainTextResponse

server = MCPServer("test", log_level="CRITICAL")
cancellations, cancelled = anyio.create_memory_object_stream(100)


@server.tool(name="map.draw", annotations=types.ToolAnnotations(read_only_hint=True))
def draw(
    labels: dict[str, int],
    region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})] = "north",
    zoom: Annotated[int, Field(ge=1)] = 1,
):
    """Draws a map."""
    return [json.dumps([labels, region, zoom]), Image(data=b"x" * 1_500_000, format="png")]


@server.tool()
async def wait(ctx: Context) -> str:
    """Reports progress, and then waits to be cancelled."""
    try:
        await ctx.report_progress(1, 2)
        await anyio.sleep_forever()
    finally:
        cancellations.send_nowait(True)


@server.tool()
async def was_cancelled() -> bool:
    """Returns once `wait` has been cancelled."""
    return await cancelled.receive()


class Name(BaseModel):
    name: str


@server.tool()
async def greet(ctx: Context) -> str:
    """Asks the user's name."""
    return (await ctx.elicit("Who are you?", Name)).data.name


@server.resource("note://one")
def note() -> str:
    return "A note."


@server.prompt()
def hello(name: str) -> str:
    return f"Hello, {name}."


def web_app():
    streamable, older = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        key = dict(scope.get("headers", ())).get(b"authorization")
        if scope["type"] == "lifespan":
            chosen = streamable
        elif key != b"Bearer open-sesame":
            chosen = PlainTextResponse(f"Bad key: {key}", 403 if key else 401)
        elif scope["path"].startswith("/status/"):
            chosen = PlainTextResponse("No.", int(scope["path"].split("/")[2]))
        else:
            chosen = streamable if scope["path"].startswith("/mcp") else older
        await chosen(scope, receive, send)

    return app


if len(sys.argv) > 1:
    config = uvicorn.Config(web_app(), log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
