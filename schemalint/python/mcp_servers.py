"""Readers for MCP server objects. They are asked in this process, as a client would ask them."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from mcp.types import CallToolResult

from schemalint import jsondata, versions
from schemalint.arguments.binding import OwnHandler
from schemalint.errors import InputError, ToolError
from schemalint.jsondata import Json
from schemalint.python.functions import binding_like
from schemalint.python.tool import PythonTool, guarded
from schemalint.wire.mcp_pages import Pages

if advice := versions.missing("mcp", "2.3"):
    raise InputError(f"reading an MCP server object {advice}; or pass the tools that it lists")

from mcp import Client

Value = TypeVar("Value")


def _wait(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """In a thread of its own, since this one may already be running a loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def _read(listed: Any, call: Any, function: Any = None) -> PythonTool:
    binding = binding_like(function, listed.input_schema, OwnHandler(call, takes_json=True))
    return PythonTool(jsondata.dump_object(listed), binding)


def _finished(result: Any) -> Any:
    if type(result).__name__.startswith("InputRequired"):
        raise ToolError("The tool did not finish, since it needs an answer from the user.")
    return result


def read_sdk_server(server: Any) -> list[PythonTool]:
    # A client would start the server's lifespan, which only middleware gives cause for.
    is_filtered = any(not step.__module__.startswith("mcp.") for step in server.middleware)
    listed = _wait(_list_as_client(server) if is_filtered else server.list_tools())
    functions = {tool.name: tool.fn for tool in server._tool_manager.list_tools()}
    return [
        _read(tool, partial(_call_as_client, server, tool.name), functions.get(tool.name))
        for tool in listed
    ]


def read_low_level_server(server: Any) -> list[PythonTool]:
    listed = _wait(_list_as_client(server))
    return [_read(tool, partial(_call_as_client, server, tool.name)) for tool in listed]


async def _list_as_client(server: Any) -> list[Any]:
    pages = Pages()
    async with Client(server) as client:
        page = await client.list_tools()
        try:
            while params := pages.add(page.tools, page.next_cursor or None):
                page = await client.list_tools(**params)
            return pages.tools()
        except InputError as error:  # the client would wrap it in an ExceptionGroup
            reason = error.reason
    raise InputError(f"cannot list the server's tools: {reason}")


async def _call_as_client(server: Any, name: str, arguments: Json) -> Any:
    """Only a client's request passes through the server's middleware and has its lifespan."""
    async with Client(server) as client:
        result = await client.session.call_tool(name, arguments, allow_input_required=True)
    return _finished(result)


def read_fastmcp_server(server: Any) -> list[PythonTool]:
    from fastmcp.utilities.versions import dedupe_with_versions

    tools: list[Any] = dedupe_with_versions(_wait(server.list_tools()), lambda tool: tool.name)
    return [_read_fastmcp(tool, partial(server.call_tool, tool.name)) for tool in tools]


def read_fastmcp_tool(tool: Any) -> list[PythonTool]:
    found = _read_fastmcp(tool, tool.run)
    return [guarded(found, "it has auth") if tool.auth else found]


def _read_fastmcp(tool: Any, run: Any) -> PythonTool:
    from fastmcp import exceptions

    async def call(arguments: Json) -> Any:
        try:
            result = _finished(await run(arguments))
        except exceptions.ToolError as error:
            # The server wraps any other exception in one, with a text that is not for the model.
            if error.__cause__ and str(error).startswith("Error calling tool"):
                raise
            raise ToolError(str(error)) from error
        return CallToolResult(
            content=result.content,
            structured_content=result.structured_content,
            is_error=result.is_error,
        )

    return _read(tool.to_mcp_tool(_meta=tool.meta), call, getattr(tool, "fn", None))
