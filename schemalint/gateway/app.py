"""The gateway as an ASGI application: the same transport, between a socket and one upstream."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import anyio
import httpx2
from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from schemalint import limits
from schemalint.errors import UsageError
from schemalint.gateway.exchange import RoundTrip
from schemalint.gateway.transport import asend
from schemalint.toolset.notices import Notice, report
from schemalint.wire.endpoints import DEFAULT_API
from schemalint.wire.registry import get_wire
from schemalint.wire.routes import route_of

Pairs = list[tuple[bytes, bytes]]

# These are about one connection, and not about the message that it carries.
_HOP_BY_HOP = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer "
    b"transfer-encoding upgrade".split()
)
# A model may think for an hour, so only the client decides how long to wait for it.
_TIMEOUTS = httpx2.Timeout(None, connect=30).as_dict()
# Many servers close an idle connection after five seconds. We must not pick one just then.
_POOL = httpx2.Limits(max_connections=None, max_keepalive_connections=32, keepalive_expiry=4)


class _Refusal(Exception):
    def __init__(self, status: int, cause: str, message: str) -> None:
        self.status, self.cause, self.message = status, cause, message


def upstream_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    has_host = re.fullmatch(rb"[\w.:-]+", url.raw_host)
    if url.scheme not in ("http", "https") or not has_host or not 0 < (url.port or 80) < 2**16:
        raise UsageError("--upstream takes a URL such as http://127.0.0.1:8080")
    if url.userinfo or url.query or url.fragment:
        raise UsageError("--upstream takes no login or query; clients send their own keys")
    return url


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return ip_address(host or "").is_loopback
    return host == "localhost"


class Gateway:
    def __init__(self, upstream: httpx2.URL, trip: RoundTrip, is_local: bool) -> None:
        self._upstream, self._trip, self._is_local = upstream, trip, is_local
        # A bare transport adds no header, keeps no cookie, follows no redirect and asks no proxy.
        self.transport = httpx2.AsyncHTTPTransport(limits=_POOL)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        incoming = Request(scope, receive)
        try:
            self._admit(incoming.headers, scope["raw_path"])
            request = self._outgoing(scope, await _body_of(incoming))
        except ClientDisconnect:
            return
        except _Refusal as refusal:
            await _refuse(refusal, incoming, send)
            return
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(_cancel_on_disconnect, receive, tasks.cancel_scope)
            await self._relay(request, incoming, send)
            tasks.cancel_scope.cancel()

    def _admit(self, headers: Headers, path: bytes) -> None:
        """A web page may reach a local server, by its address or by a name that it rebinds."""
        if self._is_local:
            if not all(_is_local_url(f"//{host}") for host in headers.getlist("host")):
                raise _Refusal(403, "host", "on loopback, the Host has to be a loopback address")
            if not all(map(_is_local_url, headers.getlist("origin"))):
                raise _Refusal(403, "origin", "on loopback, no foreign Origin is served")
        if "websocket" in headers.get("upgrade", "").lower():
            raise _Refusal(426, "websocket", "WebSockets are not supported; use HTTP")
        if not path.startswith(b"/"):
            raise _Refusal(400, "path", "this is no forward proxy; use it as the base URL")

    def _outgoing(self, scope: Scope, body: bytes) -> httpx2.Request:
        path = self._upstream.raw_path.rstrip(b"/") + scope["raw_path"]
        target = path + b"?" + scope["query_string"] if scope["query_string"] else path
        try:
            url = self._upstream.copy_with(raw_path=path)
        except (httpx2.InvalidURL, UnicodeError):
            raise _Refusal(400, "path", "the path is not valid") from None
        # As the "target", the path goes out as it came, and is not normalised.
        return httpx2.Request(
            scope["method"],
            url,
            headers=_end_to_end(scope["headers"], b"host", b"expect"),
            content=body or None,
            extensions={"target": target, "timeout": _TIMEOUTS},
        )

    async def _forward(self, request: httpx2.Request) -> httpx2.Response:
        response = await self.transport.handle_async_request(request)
        response.request = request
        return response

    async def _relay(self, request: httpx2.Request, incoming: Request, send: Send) -> None:
        try:
            response = await asend(self._trip, request, self._forward)
        except (httpx2.RequestError, OSError, anyio.EndOfStream) as error:
            origin = f"{self._upstream.scheme}://{self._upstream.netloc.decode()}"
            message = f"no reply from {origin} ({_reason(error)})"
            await _refuse(_Refusal(502, "upstream", message), incoming, send)
            return
        except Exception as error:  # the server's own log is off, since it may quote a request
            message = f"it failed on this request ({_reason(error)})"
            await _refuse(_Refusal(500, "internal", message), incoming, send)
            return
        try:
            start = {"status": response.status_code, "headers": _end_to_end(response.headers.raw)}
            await send({"type": "http.response.start", **start})
            assert isinstance(response.stream, httpx2.AsyncByteStream)
            async for chunk in response.stream:
                if chunk:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
        except (httpx2.RequestError, OSError, anyio.EndOfStream) as error:
            # With no last chunk the server drops the connection, as the upstream did.
            report(Notice("failure", None, "upstream", f"the reply broke off ({_reason(error)})"))
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()


async def _body_of(request: Request) -> bytes:
    too_large = _Refusal(413, "size", f"the body is past {limits.BODY_BYTES >> 20} MiB, the limit")
    if int(request.headers.get("content-length", 0)) > limits.BODY_BYTES:
        raise too_large
    chunks, size = [], 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > limits.BODY_BYTES:
            raise too_large
        chunks.append(chunk)
    return b"".join(chunks)


async def _cancel_on_disconnect(receive: Receive, work: anyio.CancelScope) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
    work.cancel()


async def _refuse(refusal: _Refusal, request: Request, send: Send) -> None:
    report(Notice("failure", None, refusal.cause, f"{refusal.status}: {refusal.message}"))
    route = route_of(request.scope["path"])
    wire = get_wire(route.api if route else DEFAULT_API)
    body = wire.failure(f"schemalint gateway: {refusal.message}", refusal.status)
    await JSONResponse(body, refusal.status)(request.scope, request.receive, send)


def _reason(error: Exception) -> str:
    """A protocol error may quote a header or the body, so only its kind is told."""
    is_plain = isinstance(error, httpx2.ConnectError) and str(error)
    return str(error) if is_plain else type(error).__name__


def _is_local_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return is_loopback(parts.hostname) and "@" not in parts.netloc


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], *others: bytes) -> Pairs:
    pairs = [(name.lower(), value) for name, value in headers]
    listed = b",".join(value.lower() for name, value in pairs if name == b"connection")
    dropped = _HOP_BY_HOP.union(others, map(bytes.strip, listed.split(b",")))
    if any(name == b"transfer-encoding" for name, _ in pairs):
        dropped |= {b"content-length"}  # which that overrides
    return [(name, value) for name, value in pairs if name not in dropped]
