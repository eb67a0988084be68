"""A server at a URL. To the client it is one connection, however many sessions that takes."""

import asyncio
from contextlib import suppress
from threading import Event, Thread
from typing import Any

import httpx2

from schemalint.jsondata import section
from schemalint.mcp import connection
from schemalint.mcp.connection import OnEnd, OnMessage, error_line, id_key, own_id
from schemalint.mcp.http_transports import (
    Failure,
    Refusal,
    RpcMessage,
    SessionLost,
    Sse,
    Streamable,
    Transport,
    Unreachable,
    messages_in,
)
from schemalint.mcp.protocol_headers import ProtocolHeaders
from schemalint.mcp.server import Server

_MAY_BE_SSE = (400, 404, 405)  # how a server with only the older transport answers a POST
_FAREWELL_SECONDS = 1  # for ending the session
_RENEWAL_SECONDS = (1, 2, 5, 10, 30)  # pauses between attempts to renew an idle session


class HttpConnection:
    """Runs the conversation on a thread of its own."""

    def __init__(self, server: Server, on_message: OnMessage, on_end: OnEnd) -> None:
        self._outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._stop, self._ended = asyncio.Event(), Event()
        self._loop = asyncio.new_event_loop()
        Thread(target=self._run, args=[server, on_message, on_end], daemon=True).start()

    def send(self, line: bytes) -> None:
        self._soon(self._outbox.put_nowait, line)

    def close(self, grace: float) -> None:
        self._soon(self._outbox.put_nowait, None)
        try:
            self._ended.wait(grace)
        finally:
            self._soon(self._stop.set)
            self._ended.wait(_FAREWELL_SECONDS)

    def _soon(self, function: Any, *arguments: Any) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(function, *arguments)

    def _run(self, server: Server, on_message: OnMessage, on_end: OnEnd) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.run(self._serve(server, on_message))
                on_end(None)
            except Exception as error:
                on_end(_describe(error))
        self._ended.set()

    async def _serve(self, server: Server, on_message: OnMessage) -> None:
        async with httpx2.AsyncClient(
            headers=server.headers,
            timeout=httpx2.Timeout(None, connect=server.timeout),  # a tool may take any time
            limits=httpx2.Limits(max_connections=None),
        ) as client:
            conversation = _Conversation(server, client, on_message)
            talking = asyncio.create_task(conversation.run(self._outbox))
            stopping = asyncio.create_task(self._stop.wait())
            await asyncio.wait([talking, stopping], return_when=asyncio.FIRST_COMPLETED)
            talking.cancel()
            try:
                with suppress(asyncio.CancelledError):
                    await talking
            finally:
                with suppress(TimeoutError):
                    await asyncio.wait_for(conversation.transport.close(), _FAREWELL_SECONDS)


def _describe(error: BaseException) -> str:
    """A safe description of an error. A library's own text may quote the URL or a header."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, Failure | _Fatal):
        return str(error)
    return f"the connection failed ({type(error).__name__})"


class _Fatal(Exception):
    """The connection is of no more use."""


class _Conversation:
    def __init__(self, server: Server, client: httpx2.AsyncClient, on_message: OnMessage) -> None:
        self._server, self._client, self._on_message = server, client, on_message
        self._is_sse, self._was_reached = server.sse, False
        self.transport = self._new_transport()
        self._headers = ProtocolHeaders()
        self._tasks = asyncio.TaskGroup()
        self._requests: dict[Any, tuple[RpcMessage, asyncio.Task[None]]] = {}  # the client's, by id
        self._questions: dict[Any, tuple[Transport, Any]] = {}  # who asked, and with which id
        # What a new session is told: the handshake, and then the log level and subscriptions.
        self._greeting: RpcMessage | None = None
        self._standing: dict[str, RpcMessage] = {}
        self._renewing = asyncio.Lock()
        self._keeping_up: asyncio.Task[None] | None = None

    async def run(self, outbox: asyncio.Queue[bytes | None]) -> None:
        """Sends the client's messages, until it has no more and all are answered."""
        async with self._tasks:
            while (line := await outbox.get()) is not None:
                if not (messages := messages_in(line)):
                    self._on_message(
                        error_line(None, connection.INVALID_REQUEST, "Invalid request")
                    )
                for message in messages:
                    await self._take(message)
            self._stop_keeping_up()

    def _new_transport(self) -> Transport:
        kind = Sse if self._is_sse else Streamable
        return kind(self._client, self._server.url, self._from_server)

    def _from_server(self, transport: Transport, message: RpcMessage) -> None:
        if message.is_request:
            id = message.value["id"]
            # A new session reuses ids. Rename one that the old session still has open.
            if self._questions.get(id_key(id), (transport,))[0] is not transport:
                message = message.with_id(own_id())
            self._questions[id_key(message.value["id"])] = transport, id
        self._on_message(message.line)

    async def _take(self, message: RpcMessage) -> None:
        """Sends one message. Requests run in parallel; others are awaited, to keep their order."""
        method, key = message.value.get("method"), id_key(message.value.get("id"))
        if message.is_request and method == "initialize":
            await self._greet(message)
        elif message.is_request:
            self._requests[key] = message, self._tasks.create_task(self._answer(message))
        elif method == "notifications/cancelled":
            await self._cancel(message)
        elif method is None and key in self._questions:
            transport, id = self._questions.pop(key)
            await self._tell(transport, message.with_id(id))
        else:
            await self._tell(self.transport, message)

    async def _tell(self, transport: Transport, message: RpcMessage) -> None:
        with suppress(Failure):  # nobody waits for an answer, and a new session has no use for it
            await transport.exchange(message, self._headers.of(message.value))

    async def _cancel(self, notice: RpcMessage) -> None:
        key = id_key(section(notice.value, "params").get("requestId"))
        if key in self._requests:
            request, task = self._requests.pop(key)
            task.cancel()
            # With no handshake, closing the response is how a request is cancelled.
            if self._is_sse or not connection.is_stateless(request.value):
                await self._tell(self.transport, notice)

    async def _answer(self, request: RpcMessage) -> None:
        try:
            answer = await self._ask(request)
            self._learn(request, answer)
        except Failure as failure:
            if isinstance(failure, Unreachable) and not self._was_reached:
                raise
            answer = _as_answer(request, failure)
        self._was_reached = True
        self._requests.pop(id_key(request.value["id"]), None)
        self._on_message(answer.line)

    async def _ask(self, request: RpcMessage) -> RpcMessage:
        """A request is sent again only if the server said that it had no session to run it in."""
        try:
            headers = self._headers.of(request.value)
        except UnicodeError:
            raise Failure("a value that has to go in a header is not valid Unicode") from None
        transport = self.transport
        if not transport.lost.is_set():
            with suppress(SessionLost):
                return await _answer_of(transport, request, headers)
        await self._renew(transport)
        return await _answer_of(self.transport, request, headers)

    def _learn(self, request: RpcMessage, answer: RpcMessage) -> None:
        if "result" not in answer.value:
            return
        self._headers.learn(request.value, section(answer.value, "result"))
        method, uri = request.value["method"], str(section(request.value, "params").get("uri"))
        if method == "logging/setLevel":
            self._standing[method] = request
        elif method == "resources/subscribe":
            self._standing[uri] = request
        elif method == "resources/unsubscribe":
            self._standing.pop(uri, None)

    async def _greet(self, greeting: RpcMessage) -> None:
        try:
            self._stop_keeping_up()
            answer = await self._open_either(greeting)
        except Failure as failure:
            self._on_message(_as_answer(greeting, failure).line)
            if not (isinstance(failure, Refusal) and failure.is_protocol_error):
                raise
            return
        if "result" in answer.value:
            self._greeting, self._standing, self._was_reached = greeting, {}, True
            self._keeping_up = self._tasks.create_task(self._keep_up())
        self._on_message(answer.line)

    async def _open_either(self, greeting: RpcMessage) -> RpcMessage:
        await self.transport.close()
        self.transport = self._new_transport()
        try:
            return await _open(self.transport, greeting)
        except Refusal as refusal:
            if self._is_sse or refusal.is_protocol_error or refusal.status not in _MAY_BE_SSE:
                raise
            self._is_sse = True
            try:
                return await self._open_either(greeting)
            except Failure as second:
                is_telling = isinstance(second, Refusal) and second.status not in _MAY_BE_SSE
                raise second if is_telling else refusal from None

    def _stop_keeping_up(self) -> None:
        if self._keeping_up:
            self._keeping_up.cancel()

    async def _keep_up(self) -> None:
        """Renews a session that is lost while idle, since the client may wait for notifications."""
        pauses = iter(_RENEWAL_SECONDS)
        while True:
            transport = self.transport
            await transport.lost.wait()
            await asyncio.sleep(next(pauses, _RENEWAL_SECONDS[-1]))
            with suppress(Failure):
                await self._renew(transport)
                pauses = iter(_RENEWAL_SECONDS)

    async def _renew(self, lost: Transport) -> None:
        async with self._renewing:
            if self.transport is not lost:
                return
            new = self._new_transport()
            try:
                async with asyncio.timeout(self._server.timeout):
                    notices = await self._take_up(new, lost.version)
                self.transport = new
                for notice in notices:
                    self._on_message(notice.line)
            except (Failure, TimeoutError) as error:
                reason = str(error) or "no answer in time"
                raise Failure(
                    f"Nothing was run, since no new session could start: {reason}"
                ) from None
            finally:
                await (lost if self.transport is new else new).close()

    async def _take_up(self, new: Transport, version: Any) -> list[RpcMessage]:
        """Replays the handshake and subscriptions in a new session. Returns client notices."""
        if self._greeting is None:
            return []
        answer = (await _open(new, self._greeting.with_id(own_id()))).value
        if "result" not in answer:
            raise Failure("the server refused the handshake")
        if new.version != version:
            raise _Fatal("it came back with another revision of the protocol")
        await new.exchange(RpcMessage.of(method="notifications/initialized"), {})
        for request in list(self._standing.values()):
            await new.exchange(request.with_id(own_id()), {})
        return [  # a server that has restarted may have other tools
            RpcMessage.of(method=f"notifications/{kind}/list_changed")
            for kind in ("tools", "prompts", "resources")
            if section(answer, "result", "capabilities", kind).get("listChanged")
        ]


async def _answer_of(
    transport: Transport, request: RpcMessage, headers: dict[str, str]
) -> RpcMessage:
    answer = await transport.exchange(request, headers)
    assert answer
    return answer


async def _open(transport: Transport, greeting: RpcMessage) -> RpcMessage:
    answer = await _answer_of(transport, greeting, {})
    transport.version = section(answer.value, "result").get("protocolVersion")
    return answer


def _as_answer(request: RpcMessage, failure: Failure) -> RpcMessage:
    id, error = request.value["id"], {"code": connection.INTERNAL_ERROR}
    if isinstance(failure, Refusal) and failure.answer:
        if failure.is_protocol_error and request.value["method"] != "initialize":
            return failure.answer.with_id(id)
        error |= failure.error
    elif isinstance(failure, Refusal) and failure.status == 404:
        error["code"] = connection.METHOD_NOT_FOUND
    return RpcMessage.of(id=id, error=error | {"message": str(failure)})
