"""The tools of a running MCP server, listed through the official SDK."""

import logging
import os
import shlex
from typing import Any
from urllib.parse import urlsplit

from schemalint import jsondata
from schemalint.errors import InputError, UsageError
from schemalint.sources.files import Source
from schemalint.wire.requests import read_request


def read_server(command: str | None, url: str | None, timeout: float) -> Source:
    try:
        import anyio
        from mcp import StdioServerParameters
    except ImportError:
        raise UsageError("reading a server needs the mcp extra: pip install '.[mcp]'") from None
    # A command's options and a URL's path often hold a key, so reports name neither.
    try:
        words, address = shlex.split(command or ""), urlsplit(url or "")
    except ValueError as error:
        raise UsageError(f"cannot read the server's command or URL: {error}") from None
    if words:
        named = [words[0], *(word for word in words[1:3] if _names_a_program(word))]
        label = f"<mcp {' '.join(map(os.path.basename, named))}>"
        server: Any = StdioServerParameters(command=words[0], args=words[1:], env=dict(os.environ))
    elif address.scheme in ("http", "https"):
        label, server = f"<mcp {address.netloc.rpartition('@')[2]}>", url
    else:
        raise UsageError("give --mcp a command, or --mcp-url an http or https URL")
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    try:
        listed = anyio.run(_list_tools, server, timeout)
    except Exception as error:
        reason = _reason(error, timeout).replace(url or "\0", label)
        raise InputError(f"cannot list its tools: {reason}", file=label) from None
    try:
        request = read_request({"tools": jsondata.copy(listed)})
    except InputError as error:
        raise InputError(str(error), file=label) from None
    for tool in request.tools:
        tool.file = label
    return Source(label, [request])


def _names_a_program(word: str) -> bool:
    return word.endswith((".py", ".js", ".mjs", ".ts")) or (word.startswith("@") and "/" in word)


async def _list_tools(server: Any, timeout: float) -> list[Any]:
    import anyio
    from mcp import Client

    tools: list[Any] = []

    async def take_tools(message: Any, call_next: Any) -> Any:
        # The SDK would refuse or drop a malformed tool, and those are the ones to report.
        result = await call_next(message)
        if message.method != "tools/list" or type(result.get("tools")) is not list:
            return result
        tools.extend(result["tools"])
        return result | {"tools": []}

    with anyio.fail_after(timeout):
        async with Client(server, middleware=[take_tools], cache=None) as client:
            cursors: list[str | None] = [None]
            while (cursor := (await client.list_tools(cursor=cursors[-1])).next_cursor) is not None:
                if cursor in cursors:
                    raise InputError("its pages go round in a circle")
                cursors.append(cursor)
    return tools


def _reason(error: BaseException, timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {timeout:g} seconds"
    return str(error) or type(error).__name__
