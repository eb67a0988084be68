"""Asks a server for its tools."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

from schemalint import jsondata, limits
from schemalint.errors import InputError
from schemalint.files.reading import Source
from schemalint.jsondata import Json, section
from schemalint.mcp import connection
from schemalint.mcp.connect import connect
from schemalint.mcp.connection import from_line, to_line
from schemalint.mcp.server import Server
from schemalint.secrets import redact_log
from schemalint.text import clip
from schemalint.wire.envelopes import read_listed
from schemalint.wire.mcp_pages import Pages
from schemalint.wire.tools import ABSENT, Declaration, Request

_US = {"name": "schemalint", "version": "1"}
# A server may list a tool only to clients that can do what the tool needs.
_APPS = {"io.modelcontextprotocol/ui": {"mimeTypes": ["text/html;profile=mcp-app"]}}
_CAPABILITIES = {
    "roots": {"listChanged": True},
    "sampling": {"tools": {}},
    "elicitation": {"form": {}, "url": {}},
    "extensions": _APPS | {"io.modelcontextprotocol/tasks": {}},
}
_AS_TASKS: Json = {"sampling": {"createMessage": {}}, "elicitation": {"create": {}}}
_TASKS = {"tasks": {"requests": _AS_TASKS}}  # before they became an extension
_PLAIN_CAPABILITIES: Json = {"roots": {}, "sampling": {}, "elicitation": {}}
_HANDSHAKE = {"protocolVersion": "2025-11-25", "clientInfo": _US}
# Our answers to a server's own requests: no folder is open, and the user declines everything.
_ANSWERS: dict[str, Json] = {
    "ping": {"result": {}},
    "roots/list": {"result": {"roots": []}},
    "elicitation/create": {"result": {"action": "cancel"}},
    "sampling/createMessage": {"error": {"code": -1, "message": "Sampling was declined"}},
}
_UNKNOWN = {"error": {"code": connection.METHOD_NOT_FOUND, "message": "Method not found"}}
_STATELESS = "2026-07-28"  # from this revision on there is no handshake
_META = {
    connection.VERSION_KEY: _STATELESS,
    "io.modelcontextprotocol/clientInfo": _US,
    "io.modelcontextprotocol/clientCapabilities": _CAPABILITIES,
}
_DISCOVERY_SECONDS = 2  # some older servers never answer a method that they do not know
_GRACE_SECONDS = 0.5
_LOG_LINES = 200


def read_page(answer: Json) -> tuple[list[Any], Any]:
    """The tools and the next cursor in an answer to `tools/list`. Raises InputError."""
    result = _result_of(answer)
    if type(result.get("tools")) is not list:
        raise InputError('its answer has no list of "tools"')
    return result["tools"], result.get("nextCursor")


def read_server(server: Server, shows: Callable[[str], bool] | None = None) -> Source:
    """The tools just as the server lists them, since the malformed ones are those to report.

    `shows` tells by its name whether a tool is wanted.
    """
    named = [(str(jsondata.section(tool).get("name")), tool) for tool in _list_tools(server)]
    tools = [tool for name, tool in named if not shows or shows(name)]
    disabled = tuple(name for name, _ in named if shows and not shows(name))
    try:
        request = _as_request(jsondata.copy(tools))
    except InputError as error:
        raise InputError(redact_log(str(error)), file=server.name) from None
    request.set_source(server.name)
    return Source(server.name, "server", [request], disabled_tools=disabled)


def _as_request(tools: list[Any]) -> Request:
    request = Request(body={"tools": tools}, api="mcp", path="/tools")
    for index, entry in enumerate(tools):
        path = f"/tools/{index}"
        if type(entry) is dict and "inputSchema" not in entry:  # still a tool, unlike in a file
            name, text = entry.get("name"), entry.get("description")
            request.tools.append(
                Declaration(name, text, ABSENT, path, f"{path}/inputSchema", "mcp")
            )
        else:
            read_listed(entry, path, request)
    return request


def _list_tools(server: Server, discover: bool = True, plain: bool = False) -> list[Any]:
    session = _Session(server, _PLAIN_CAPABILITIES if plain else _CAPABILITIES | _TASKS)
    try:
        with closing(session):
            return session.list_tools(discover)
    except InputError as error:
        if discover and server.command and session.ended_in_silence:
            # Older releases of the Python SDK crash on a method that they do not know.
            return _list_tools(server, discover=False, plain=plain)
        if session.refused_handshake and not plain:
            # Some older servers refuse a capability that has a field which they do not know.
            return _list_tools(server, discover=False, plain=True)
        reason = f"cannot list its tools: {error.reason}{_last_words(list(session.log))}"
        raise InputError(clip(redact_log(reason), 600), file=server.name) from None


class _Session:
    def __init__(self, server: Server, capabilities: Json) -> None:
        self._handshake = _HANDSHAKE | {"capabilities": capabilities}
        self._timeout, self._deadline = server.timeout, monotonic() + server.timeout
        self._inbox: SimpleQueue[bytes | str | None] = SimpleQueue()
        self._answers: dict[str, Json] = {}
        self._asked = self._bytes_read = 0
        self.ended_in_silence = self.refused_handshake = False
        self.log: deque[str] = deque(maxlen=_LOG_LINES)
        self._connection = connect(server, self._inbox.put, self._inbox.put, self.log.append)

    def close(self) -> None:
        self._connection.close(_GRACE_SECONDS)

    def list_tools(self, discover: bool) -> list[Any]:
        greeting, common = self._open(discover)
        pages, params = Pages(), Json()
        while True:
            answer = self._answer(self._ask("tools/list", common | params))
            is_unknown = section(answer, "error").get("code") == connection.METHOD_NOT_FOUND
            if is_unknown and "tools" not in section(greeting, "capabilities"):
                return []
            if (following := pages.add(*read_page(answer))) is None:
                return pages.tools()
            params = following

    def _open(self, discover: bool) -> tuple[Json, Json]:
        """Starts the session. Returns the server's greeting, and what to add to each request."""
        discovery = ""
        if discover:
            discovery = self._ask("server/discover", {"_meta": _META})
            self._wait(discovery, min(monotonic() + _DISCOVERY_SECONDS, self._deadline))
        if not self._is_stateless(discovery):
            answer = self._answer(self._ask("initialize", self._handshake))
            if _asks_for_stateless(answer):  # so it was only slow to answer the first request
                return {}, {"_meta": _META}
            if "result" in answer or not self._is_stateless(discovery):
                self.refused_handshake = "error" in answer
                greeting = _result_of(answer)
                self._send({"method": "notifications/initialized"})
                return greeting, {}
        return _result_of(self._answers[discovery]), {"_meta": _META}

    def _is_stateless(self, discovery: str) -> bool:
        versions = section(self._answers, discovery, "result").get("supportedVersions")
        return type(versions) is list and _STATELESS in versions

    def _send(self, message: Json) -> None:
        self._connection.send(to_line({"jsonrpc": "2.0"} | message))

    def _ask(self, method: str, params: Json) -> str:
        self._asked += 1
        self._send({"id": self._asked, "method": method, "params": params})
        return str(self._asked)

    def _answer(self, id: str) -> Json:
        self._wait(id, self._deadline)
        if id not in self._answers:
            raise InputError(f"no answer within {self._timeout:g} seconds")
        return self._answers[id]

    def _wait(self, id: str, deadline: float) -> None:
        while id not in self._answers and (left := deadline - monotonic()) > 0:
            try:
                line = self._inbox.get(timeout=min(left, 3600))
            except Empty:
                continue
            if not isinstance(line, bytes):
                self.ended_in_silence = not self._answers
                raise InputError(line or "it ended without an answer")
            self._bytes_read += len(line)
            if self._bytes_read > limits.FILE_BYTES:
                raise InputError(f"it sent over {limits.FILE_BYTES >> 20} MiB, which is the limit")
            if type(message := from_line(line)) is dict and "id" in message:
                self._take(message)

    def _take(self, message: Json) -> None:
        if "method" not in message:
            self._answers[str(message["id"])] = message
        else:
            self._send({"id": message["id"]} | _ANSWERS.get(str(message["method"]), _UNKNOWN))


def _asks_for_stateless(answer: Json) -> bool:
    if section(answer, "error").get("code") != connection.UNSUPPORTED_VERSION:
        return False
    versions = section(answer, "error", "data").get("supported")
    return type(versions) is not list or _STATELESS in versions


def _result_of(answer: Json) -> Json:
    if type(answer.get("result")) is not dict:
        raise InputError(str(section(answer, "error").get("message") or "its answer has no result"))
    return section(answer, "result")


def _last_words(log: list[str]) -> str:
    """The line of a server's standard error that most likely says what went wrong."""
    lines = [line.strip() for line in log if line.strip()]
    errors_named = [line for line in lines if "Error" in line.partition(":")[0] and ":" in line]
    return f"; it last said: {(errors_named or lines)[-1]}" if lines else ""
