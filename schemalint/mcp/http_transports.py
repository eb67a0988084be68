"""One session with a server at a URL, over Streamable HTTP or the older SSE transport.

Messages stay the bytes that they were. The official SDK's transports parse and rewrite them, and
refuse some valid JSON, such as half a surrogate pair.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any, NamedTuple

import httpx2

from schemalint import limits
from schemalint.jsondata import Json, section
from schemalint.mcp import connection, exact_json
from schemalint.mcp.connection import from_line, id_key, to_line
from schemalint.secrets import redact_log

_SESSION_ID = "mcp-session-id"
_EVENTS, _JSON = "text/event-stream", "application/json"
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_MOST_REDIRECTS = 5
_MOST_RESUMPTIONS = 2  # in a row that bring no event
_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 1.0, 30.0  # before a stream is opened again


class RpcMessage(NamedTuple):
    line: bytes
    value: Json

    @staticmethod
    def of(**fields: Any) -> "RpcMessage":
        value = {"jsonrpc": "2.0", **fields}
        return RpcMessage(to_line(value), value)

    @property
    def is_request(self) -> bool:
        return "method" in self.value and "id" in self.value

    @property
    def is_answer(self) -> bool:
        return "method" not in self.value and ("result" in self.value or "error" in self.value)

    def with_id(self, id: Any) -> "RpcMessage":
        if "id" in self.value and self.value["id"] == id:
            return self
        line = exact_json.to_line(exact_json.read(self.line) | {"id": id})
        return RpcMessage(line, self.value | {"id": id})


def messages_in(text: bytes) -> list[RpcMessage]:
    """The JSON-RPC messages in some bytes: one, several for a batch, or none if malformed."""
    value = from_line(text)
    if type(value) is list:
        lines = map(exact_json.to_line, exact_json.read(text))
        return [
            RpcMessage(*pair) for pair in zip(lines, value, strict=True) if type(pair[1]) is dict
        ]
    if type(value) is not dict:
        return []
    # In JSON, a line break can only be space between values.
    line = text.removeprefix(b"\xef\xbb\xbf").strip().replace(b"\r", b"").replace(b"\n", b"")
    return [RpcMessage(line + b"\n", value)]


class Failure(Exception):
    """A message got no answer. The text quotes neither the URL nor a header."""


class Unreachable(Failure):
    """Nothing was sent."""


class SessionLost(Failure):
    """The server no longer has the session, so it did not take the message."""


class Unanswered(Failure):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause}, so the request may or may not have run")


class Refusal(Failure):
    """An HTTP status other than success."""

    def __init__(self, response: httpx2.Response, body: bytes) -> None:
        self.status = response.status_code
        errors = (each for each in messages_in(body) if section(each.value, "error"))
        self.answer = next(errors, None)
        self.error = section(self.answer and self.answer.value, "error")
        text = f"HTTP {self.status} {httpx2.codes.get_reason_phrase(self.status)}".rstrip()
        if self.status == 401 and "authorization" not in response.request.headers:
            text += " (give it a key in a header; there is no OAuth login here)"
        if "message" in self.error:
            text += f": {redact_log(str(self.error['message']))}"
        super().__init__(text)

    @property
    def is_protocol_error(self) -> bool:
        """MCP sends its ordinary errors with these two statuses."""
        return "code" in self.error and self.status in (400, 404)

    @property
    def may_mean_no_session(self) -> bool:
        return self.status in (400, 404) and self.error.get("code") != connection.METHOD_NOT_FOUND


class Transport:
    """One session. `exchange` returns answers, and `on_message` gets every other message."""

    def __init__(
        self,
        client: httpx2.AsyncClient,
        url: str,
        on_message: Callable[["Transport", RpcMessage], None],
    ) -> None:
        self._client, self._url, self._on_message = client, url, on_message
        self._listening: asyncio.Task[None] | None = None
        self.version: Any = None  # of the protocol, once a handshake has settled it
        self.lost = asyncio.Event()

    async def exchange(self, message: RpcMessage, headers: dict[str, str]) -> RpcMessage | None:
        """Sends the message, and gives the answer if it is a request. Raises Failure."""
        raise NotImplementedError

    async def close(self) -> None:
        if self._listening:
            self._listening.cancel()

    @asynccontextmanager
    async def _request(
        self, method: str, url: Any, headers: dict[str, str], body: bytes | None = None
    ) -> AsyncIterator[httpx2.Response]:
        """A successful response, with its body still to be read."""
        try:
            request = self._client.build_request(method, url, headers=headers, content=body)
            response = await self._follow(request)
            try:
                if not response.is_success:
                    raise Refusal(response, await _body_of(response))
                yield response
            finally:
                await response.aclose()
        except _NEVER_SENT as error:
            reason = redact_log(str(error)) or "no answer in time"
            raise Unreachable(f"cannot connect: {reason}") from None
        except httpx2.HTTPError as error:
            raise Unanswered(f"the connection failed ({type(error).__name__})") from None

    async def _follow(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._client.send(request, stream=True)
        for _ in range(_MOST_REDIRECTS):
            moved = response.next_request
            if not (
                moved and moved.method == request.method and _is_same_site(request.url, moved.url)
            ):
                break
            await response.aclose()
            response = await self._client.send(moved, stream=True)
        return response


def _is_same_site(url: httpx2.URL, other: httpx2.URL) -> bool:
    """Whether a URL is on the same server. Our headers hold keys, which no other may get."""
    is_upgrade = (url.port, other.port, other.scheme) == (None, None, "https")
    is_same = (url.scheme, url.port) == (other.scheme, other.port)
    return url.host == other.host and (is_same or is_upgrade)


async def _body_of(response: httpx2.Response) -> bytes:
    chunks, size = [], 0
    async for chunk in response.aiter_bytes():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limits.FILE_BYTES:
            raise Failure(f"it sent over {limits.FILE_BYTES >> 20} MiB, which is the limit")
    return b"".join(chunks)


def _media_type(response: httpx2.Response) -> str:
    return str(response.headers.get("content-type", "")).partition(";")[0].strip().lower()


def _events_of(response: httpx2.Response) -> httpx2.EventSource:
    if _media_type(response) != _EVENTS:
        kind = redact_log(_media_type(response)) or "no content"
        raise Failure(f"it answered HTTP {response.status_code} with {kind}, which is not MCP")
    response.encoding = "utf-8-sig"  # whatever the header says
    return httpx2.EventSource(response, max_event_size=limits.FILE_BYTES)


class _Position:
    """How far a stream of events has been read, for taking it up again."""

    def __init__(self) -> None:
        self.headers = {"accept": _EVENTS}
        self.pause = _PAUSE_SECONDS
        self.fruitless = 0  # attempts since the last event

    def messages_in(self, event: httpx2.ServerSentEvent) -> list[RpcMessage]:
        self.fruitless = 0
        if event.id:
            self.headers["last-event-id"] = event.id
        if event.retry is not None:
            self.pause = event.retry / 1000
        return messages_in(event.data.encode()) if event.event == "message" else []

    @property
    def can_resume(self) -> bool:
        return "last-event-id" in self.headers and self.fruitless < _MOST_RESUMPTIONS


class Streamable(Transport):
    _session: str | None = None

    async def exchange(self, message: RpcMessage, headers: dict[str, str]) -> RpcMessage | None:
        try:
            answer = await self._post(message, headers)
        except Refusal as refusal:
            if not await self._has_lost_session(refusal):
                raise
            self.lost.set()
            raise SessionLost(str(refusal)) from None
        if message.value.get("method") == "notifications/initialized" and not self._listening:
            self._listening = asyncio.create_task(self._listen())
        return answer

    async def close(self) -> None:
        await super().close()
        if self._session and not self.lost.is_set():
            with suppress(Failure):
                async with self._request("DELETE", self._url, self._headers()):
                    pass

    def _headers(self) -> dict[str, str]:
        known = {_SESSION_ID: self._session, "mcp-protocol-version": self.version}
        return {name: str(value) for name, value in known.items() if value}

    async def _post(self, message: RpcMessage, own: dict[str, str]) -> RpcMessage | None:
        headers = {"accept": f"{_JSON}, {_EVENTS}", "content-type": _JSON} | self._headers() | own
        position = _Position()
        try:
            async with self._request("POST", self._url, headers, message.line) as response:
                if message.value.get("method") == "initialize":
                    self._session = response.headers.get(_SESSION_ID)
                if not message.is_request:
                    return None
                answer = await self._read(response, position)
        except Unanswered:
            if not position.can_resume:
                raise
            answer = None
        return (answer or await self._resume(position)).with_id(message.value["id"])

    async def _resume(self, position: _Position) -> RpcMessage:
        """Asks for the rest of an answer, which runs nothing again."""
        while position.can_resume:
            position.fruitless += 1
            await asyncio.sleep(position.pause)
            with suppress(Failure):
                async with self._get(position) as response:
                    if answer := await self._read(response, position):
                        return answer
        raise Unanswered("the server's response ended without an answer")

    def _get(self, position: _Position) -> AbstractAsyncContextManager[httpx2.Response]:
        return self._request("GET", self._url, self._headers() | position.headers)

    async def _read(self, response: httpx2.Response, position: _Position) -> RpcMessage | None:
        """Reads a stream up to the answer, and passes on the messages before it."""
        if _media_type(response) == _JSON:
            return self._answer_among(messages_in(await _body_of(response)))
        async for event in _events_of(response):
            if answer := self._answer_among(position.messages_in(event)):
                return answer
        return None

    def _answer_among(self, messages: list[RpcMessage]) -> RpcMessage | None:
        answer = None
        for message in messages:
            if message.is_answer:
                answer = message
            else:
                self._on_message(self, message)
        return answer

    async def _has_lost_session(self, refusal: Refusal) -> bool:
        """MCP says so with 404, and many servers with 400.

        Either status may also come from a call that ran, so a ping has to get one too.
        """
        if not (self._session and refusal.may_mean_no_session):
            return False
        try:
            await self._post(RpcMessage.of(id=connection.own_id(), method="ping"), {})
        except Failure as failure:
            return isinstance(failure, Refusal) and failure.may_mean_no_session
        return False

    async def _listen(self) -> None:
        """Keeps open the stream on which the server speaks unasked, if it offers one."""
        position, is_offered = _Position(), False
        while not self.lost.is_set():
            try:
                async with self._get(position) as response:
                    events, is_offered = _events_of(response), True
                    async for event in events:
                        self._answer_among(position.messages_in(event))
            except (Unreachable, Unanswered):
                pass
            except Failure as failure:
                if not is_offered:
                    return
                if isinstance(failure, Refusal) and await self._has_lost_session(failure):
                    self.lost.set()
            pause = position.pause + _PAUSE_SECONDS * position.fruitless
            await asyncio.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
            position.fruitless += 1


class Sse(Transport):
    """The session is one stream. It says where to post, and it brings every answer."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._endpoint: httpx2.URL | None = None
        self._failure = Failure("it closed the connection")
        self._is_settled = asyncio.Event()  # there is an endpoint, or there will be none
        self._waiting: dict[Any, asyncio.Future[RpcMessage | None]] = {}

    async def exchange(self, message: RpcMessage, headers: dict[str, str]) -> RpcMessage | None:
        if self._listening is None:
            self._listening = asyncio.create_task(self._listen())
        await self._is_settled.wait()
        if self._endpoint is None:
            raise self._failure
        if self.lost.is_set():
            raise SessionLost("it closed the connection")
        if not message.is_request:
            await self._post(message, headers)
            return None
        key = id_key(message.value["id"])
        waiting = self._waiting[key] = asyncio.Future[RpcMessage | None]()
        try:
            await self._post(message, headers)
            if answer := await waiting:
                return answer
        finally:
            self._waiting.pop(key, None)
        raise Unanswered("the server closed the connection")

    async def _post(self, message: RpcMessage, own: dict[str, str]) -> None:
        headers = {"content-type": _JSON} | own
        if self.version:
            headers.setdefault("mcp-protocol-version", str(self.version))
        try:
            async with self._request("POST", self._endpoint, headers, message.line) as response:
                await _body_of(response)  # so that the connection can be used again
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            self.lost.set()
            raise SessionLost(str(refusal)) from None

    async def _listen(self) -> None:
        try:
            async with self._request("GET", self._url, {"accept": _EVENTS}) as response:
                async for event in _events_of(response):
                    if event.event == "endpoint":
                        self._take_endpoint(response.url, event.data)
                    elif event.event == "message":
                        await self._take(messages_in(event.data.encode()))
        except Failure as failure:
            self._failure = failure
        finally:
            self.lost.set()
            self._is_settled.set()
            for waiting in self._waiting.values():
                if not waiting.done():
                    waiting.set_result(None)

    def _take_endpoint(self, url: httpx2.URL, text: str) -> None:
        with suppress(httpx2.InvalidURL):
            if _is_same_site(url, endpoint := url.join(text)):
                self._endpoint = endpoint
                self._is_settled.set()
                return
        raise Failure("it asks for messages to be sent to another host")

    async def _take(self, messages: list[RpcMessage]) -> None:
        for message in messages:
            if not message.is_answer:
                self._on_message(self, message)
                continue
            key = connection.answered(message.value.get("id"), self._waiting)
            if key in self._waiting and not self._waiting[key].done():
                self._waiting[key].set_result(message)
                await asyncio.sleep(0)  # it is passed on before whatever follows it
