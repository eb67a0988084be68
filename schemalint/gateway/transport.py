"""Sends a request and reads its reply, for an `Exchange`. Once without `await`, and once with.

`forward` sends one request, and gives the response before its body is read.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from anyio import to_thread

from schemalint.gateway import http
from schemalint.gateway.exchange import Exchange, RoundTrip
from schemalint.gateway.streams import RestoredBytes
from schemalint.wire.routes import route_of

if TYPE_CHECKING:
    from httpx2 import Request, Response

Result = TypeVar("Result")

_QUICK_CHUNK = 4096  # bytes of a stream, which take less time to restore than a thread to wake


def send(
    trip: RoundTrip, request: "Request", forward: "Callable[[Request], Response]"
) -> "Response":
    if request.method != "POST" or not (route := route_of(request.url.path)):
        return forward(request)
    request.read()
    exchange = Exchange(trip, request, route)
    if exchange.refusal:
        return exchange.refusal
    response = forward(exchange.request)
    if exchange.is_stream_to_restore(response):
        body = http.deriving(_Body, http.library_of(response).SyncByteStream)(exchange, response)
        if not route.has_opening_event:
            body.wait_for_first_event()
        return body.response()
    if not exchange.needs_whole(response):
        return response
    raw = None if response.is_stream_consumed else b"".join(response.iter_raw())
    return exchange.finish(response, raw)


async def asend(
    trip: RoundTrip, request: "Request", forward: "Callable[[Request], Awaitable[Response]]"
) -> "Response":
    if request.method != "POST" or not (route := route_of(request.url.path)):
        return await forward(request)
    await request.aread()
    exchange = await _aside(Exchange, trip, request, route)
    if exchange.refusal:
        return exchange.refusal
    response = await forward(exchange.request)
    if exchange.is_stream_to_restore(response):
        kind = http.deriving(_AsyncBody, http.library_of(response).AsyncByteStream)
        body = kind(exchange, response)
        if not route.has_opening_event:
            await body.wait_for_first_event()
        return body.response()
    if not exchange.needs_whole(response):
        return response
    raw = None
    if not response.is_stream_consumed:
        try:
            raw = b"".join([chunk async for chunk in response.aiter_raw()])
        finally:
            await response.aclose()
    return await _aside(exchange.finish, response, raw)


async def _aside(work: Callable[..., Result], *arguments: Any) -> Result:
    """In a thread, so that a huge schema or call does not stall the other requests."""
    return await to_thread.run_sync(work, *arguments, abandon_on_cancel=True)


class _RestoredBody:
    def __init__(self, exchange: Exchange, upstream: "Response") -> None:
        self._exchange, self._upstream = exchange, upstream
        self._stream: RestoredBytes = exchange.restored_stream()
        self._first = b""
        headers = http.for_new_body(upstream.headers.raw)
        self._response = http.like(upstream, headers=headers, stream=self)

    def response(self) -> "Response":
        """SDKs retry a status and never an error within a stream, so use one while we can."""
        if self._stream.failure and not self._stream.has_sent_event:
            return self._exchange.failed(self._upstream, self._stream.failure)
        return self._response


class _Body(_RestoredBody):
    def __init__(self, exchange: Exchange, upstream: "Response") -> None:
        super().__init__(exchange, upstream)
        self._chunks = self._restored()

    def wait_for_first_event(self) -> None:
        self._first = next(filter(None, self._chunks), b"")
        if self._stream.failure:
            self.close()

    def __iter__(self) -> Iterator[bytes]:
        yield self._first
        yield from self._chunks

    def close(self) -> None:
        self._upstream.close()
        http.copy_elapsed(self._upstream, self._response)

    def _restored(self) -> Iterator[bytes]:
        try:
            for chunk in self._upstream.iter_bytes():
                yield self._stream.feed(chunk)
                if self._stream.failure:
                    return
            yield self._stream.end()
        finally:
            self.close()


class _AsyncBody(_RestoredBody):
    def __init__(self, exchange: Exchange, upstream: "Response") -> None:
        super().__init__(exchange, upstream)
        self._chunks = upstream.aiter_bytes()
        self._has_ended = False

    async def wait_for_first_event(self) -> None:
        while not (self._first or self._has_ended):
            self._first = await self._next()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self._first
        while not self._has_ended:
            yield await self._next()

    async def aclose(self) -> None:
        await self._upstream.aclose()
        http.copy_elapsed(self._upstream, self._response)

    async def _next(self) -> bytes:
        stream = self._stream
        self._has_ended = True  # unless all goes well
        try:
            if (chunk := await anext(self._chunks, None)) is None:
                return await _aside(stream.end)
            is_text = stream.has_sent_event and not stream.is_holding and len(chunk) < _QUICK_CHUNK
            restored = stream.feed(chunk) if is_text else await _aside(stream.feed, chunk)
            self._has_ended = stream.failure is not None
            return restored
        finally:
            if self._has_ended:
                await self._chunks.aclose()
                await self.aclose()
