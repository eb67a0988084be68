"""A server at a URL, reached through the official SDK's transports."""

import asyncio
import logging
from contextlib import AbstractAsyncContextManager, suppress
from threading import Event, Thread
from typing import Any

import httpx2
import pydantic_core
from mcp import types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.shared.message import ClientMessageMetadata, SessionMessage

from schemalint import limits
from schemalint.jsondata import Json, section
from schemalint.sources.servers import connection
from schemalint.sources.servers.connection import OnEnd, OnMessage, error_line, from_line, to_line
from schemalint.sources.servers.protocol_headers import ProtocolHeaders
from schemalint.sources.servers.server import Server

_MAY_BE_SSE = (400, 404, 405)  # how a server with only the older transport answers a POST
_FAREWELL_SECONDS = 1  # for ending the session

logging.getLogger("mcp").addHandler(logging.NullHandler())  # its records quote URLs


class HttpConnection:
    """Speaks Streamable HTTP, or the older SSE transport if the server turns out to."""

    def __init__(self, server: Server, on_message: OnMessage, on_end: OnEnd) -> None:
        self._server, self._on_message = server, on_message
        self._is_sse = server.sse
        self._refusal = ""  # of Streamable HTTP, once SSE is being tried instead
        self._headers = ProtocolHeaders()
        self._open: dict[Any, Json] = {}  # the requests that await an answer, by id
        self._failures: dict[Any, httpx2.Response] = {}  # of the same requests
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._is_closing, self._greeted, self._ended = False, asyncio.Event(), Event()
        self._loop = asyncio.new_event_loop()
        self._outcome: asyncio.Future[str | None] = self._loop.create_future()
        Thread(target=self._run, args=[on_end], daemon=True).start()

    def send(self, line: bytes) -> None:
        self._soon(self._outbox.put_nowait, line)

    def close(self, grace: float) -> None:
        self._soon(self._outbox.put_nowait, None)
        try:
            self._ended.wait(grace)
        finally:
            self._soon(self._end, None)
            self._ended.wait(_FAREWELL_SECONDS)

    def _soon(self, function: Any, argument: Any) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, argument)

    def _end(self, reason: str | None) -> None:
        if not self._outcome.done():
            self._outcome.set_result(reason)

    def _run(self, on_end: OnEnd) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            on_end(runner.run(self._serve()))
        self._ended.set()

    async def _serve(self) -> str | None:
        talking = asyncio.create_task(self._talk())
        reason = await self._outcome
        talking.cancel()
        await asyncio.wait([talking], timeout=_FAREWELL_SECONDS)
        return reason

    async def _talk(self) -> None:
        try:
            if not self._is_sse:
                async with self._client() as client:
                    await self._relay(
                        streamable_http_client(
                            self._server.url,
                            http_client=client,
                            max_sse_event_size=limits.FILE_BYTES,
                            keep_open_on_network_error=True,
                        )
                    )
            if self._is_sse:
                await self._relay(
                    sse_client(
                        self._server.url,
                        httpx_client_factory=self._client,
                        max_sse_event_size=limits.FILE_BYTES,
                    )
                )
            self._end("it closed the connection")
        except Exception as error:
            self._end(self._refusal or _describe(error))

    def _client(self, *_: Any, **__: Any) -> httpx2.AsyncClient:
        return _WatchedClient(self._server, self._note_response, self._end)

    async def _relay(self, transport: AbstractAsyncContextManager[Any]) -> None:
        async with transport as (incoming, outgoing):
            self._refusal = ""
            async with asyncio.TaskGroup() as tasks:
                sending = tasks.create_task(self._send_all(outgoing))
                async for received in incoming:
                    if not isinstance(received, Exception) and not self._deliver(received.message):
                        break
                sending.cancel()

    async def _send_all(self, outgoing: Any) -> None:
        while (line := await self._outbox.get()) is not None:
            batch = from_line(line)
            for message in batch if type(batch) is list else [batch]:
                try:
                    typed = types.jsonrpc_message_adapter.validate_python(message, by_name=False)
                except ValueError:
                    id = message.get("id") if type(message) is dict else None
                    self._on_message(error_line(id, connection.INVALID_REQUEST, "Invalid request"))
                    continue
                if isinstance(typed, types.JSONRPCRequest):
                    self._open[typed.id] = message
                elif message.get("method") == "notifications/cancelled":
                    with suppress(TypeError):
                        self._open.pop(section(message, "params").get("requestId"), None)
                metadata = ClientMessageMetadata(headers=self._headers.of(message))
                await outgoing.send(SessionMessage(typed, metadata))
                if message.get("method") == "initialize":  # what follows needs the session's id
                    await self._greeted.wait()
        self._is_closing = True
        self._end_if_done()

    def _end_if_done(self) -> None:
        if self._is_closing and not self._open:
            self._end(None)

    def _deliver(self, typed: types.JSONRPCMessage) -> bool:
        """False if this transport is the wrong one."""
        message = typed.model_dump(by_alias=True, exclude_unset=True)
        request = {} if "method" in message else self._open.pop(message["id"], {})
        self._headers.learn(request, section(message, "result"))
        is_opening, is_over = request.get("method") == "initialize", False
        if (failure := self._failures.pop(request.get("id"), None)) and "error" in message:
            own = section(from_line(failure.content), "error")
            # The protocol sends its ordinary errors with these two statuses.
            is_ordinary = "code" in own and failure.status_code in (400, 404)
            if is_opening and not is_ordinary and failure.status_code in _MAY_BE_SSE:
                self._switch_to_sse(request, failure)
                return False
            has_session = MCP_SESSION_ID in failure.request.headers
            is_over = not is_ordinary if is_opening else has_session and failure.status_code == 404
            if is_opening or is_over or not is_ordinary:
                said = f": {self._server.redact(str(own['message']))}" if "message" in own else ""
                message["error"]["message"] = _status(failure) + said
        self._on_message(pydantic_core.to_json(message) + b"\n")  # the fastest for large results
        if is_over:
            self._end(message["error"]["message"])
        if is_opening:
            self._greeted.set()
        self._end_if_done()
        return True

    def _switch_to_sse(self, opening: Json, refusal: httpx2.Response) -> None:
        self._is_sse, self._refusal = True, _status(refusal)
        waiting = [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
        for line in (to_line(opening), *waiting):
            self._outbox.put_nowait(line)

    async def _note_response(self, response: httpx2.Response) -> None:
        """The SDK keeps the status of a failure to itself."""
        if response.is_success:
            return
        if self._is_sse and response.is_error:  # it would leave the request unanswered
            is_missing = response.status_code in _MAY_BE_SSE
            self._end((is_missing and self._refusal) or _status(response))
        elif response.request.method == "POST":
            await response.aread()
            sent = from_line(await response.request.aread())
            if "method" in sent and "id" in sent:
                self._failures[sent["id"]] = response


class _WatchedClient(httpx2.AsyncClient):
    def __init__(self, server: Server, on_response: Any, on_unreachable: OnEnd) -> None:
        super().__init__(
            headers=server.headers,
            timeout=httpx2.Timeout(None, connect=server.timeout),  # a tool may take any time
            limits=httpx2.Limits(max_connections=None),
            event_hooks={"response": [on_response]},
        )
        self._server, self._on_unreachable = server, on_unreachable

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        try:
            return await super().send(request, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            reason = self._server.redact(str(error)) or "no answer in time"
            self._on_unreachable(f"cannot connect: {reason}")
            raise


def _status(response: httpx2.Response) -> str:
    status = response.status_code
    needs_key = status == 401 and "authorization" not in response.request.headers
    hint = " (give it a key in a header; there is no OAuth login here)" if needs_key else ""
    return f"HTTP {status} {httpx2.codes.get_reason_phrase(status)}".rstrip() + hint


def _describe(error: BaseException) -> str:
    """Without the error's own text, which may quote the URL or a header."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, httpx2.HTTPStatusError):
        return _status(error.response)
    return f"the connection failed ({type(error).__name__})"
