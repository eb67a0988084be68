"""Readers for MCP server objects. They are asked in this process, as a client would ask them."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

from schemalint import jsondata
from schemalint.arguments.binding import OwnHandler
from schemalint.errors import InputError, ToolError
from schemalint.jsondata import Json
from schemalint.sources.python import PythonTool
from schemalint.sources.python.functions import binding_like

Value = TypeVar("Value")


def _wait(coroutine: Coroutine[Any, Any, Value]) -> Value:
    """In a thread of its own, since this one may already be running a loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, coroutine).result()


def _read(listed: Any, call: Any, function: Any = None) -> PythonTool:
    binding = binding_like(function, listed.input_schema)
    return PythonTool(jsondata.encode(listed), binding, OwnHandler(call, True), function)


def _finished(result: Any) -> Any:
    if type(result).__name__.startswith("InputRequired"):
        raise ToolError("The tool did not finish, since it needs an answer from the user.")
    return result


def read_sdk_server(server: Any) -> list[PythonTool]:
    from mcp.server.mcpserver import exceptions

    async def call(name: str, arguments: Json) -> Any:
        try:
            return _finished(await server.call_tool(name, arguments))
        except exceptions.UnexpectedToolError:
            raise
        except exceptions.ToolError as error:
            raise ToolError(str(error)) from error

    functions = {tool.name: tool.fn for tool in server._tool_manager.list_tools()}
    listed = _wait(server.list_tools())
    return [_read(tool, partial(call, tool.name), functions.get(tool.name)) for tool in listed]


def read_low_level_server(server: Any) -> list[PythonTool]:
    from mcp import Client

    async def list_tools() -> list[Any]:
        async with Client(server) as client:
            pages, cursors = [await client.list_tools()], set()
            while (cursor := pages[-1].next_cursor) and cursor not in cursors:
                cursors.add(cursor)
                pages.append(await client.list_tools(cursor=cursor))
        if cursor:
            raise InputError("the server's pages of tools go round in a circle")
        return [tool for page in pages for tool in page.tools]

    async def call(name: str, arguments: Json) -> Any:
        async with Client(server) as client:
            return await client.call_tool(name, arguments)

    return [_read(tool, partial(call, tool.name)) for tool in _wait(list_tools())]


def read_fastmcp_server(server: Any) -> list[PythonTool]:
    from fastmcp.utilities.versions import dedupe_with_versions

    tools: list[Any] = dedupe_with_versions(_wait(server.list_tools()), lambda tool: tool.name)
    return [_read_fastmcp(tool, partial(server.call_tool, tool.name)) for tool in tools]


def read_fastmcp_tool(tool: Any) -> list[PythonTool]:
    return [_read_fastmcp(tool, None if tool.auth else tool.run)]  # only a server checks auth


def _read_fastmcp(tool: Any, run: Any) -> PythonTool:
    from fastmcp import exceptions
    from mcp.types import CallToolResult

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

    return _read(tool.to_mcp_tool(_meta=tool.meta), run and call, getattr(tool, "fn", None))
