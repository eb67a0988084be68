"""Requests and responses of httpx2, and of httpx, which the SDKs take too and which is alike."""

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

if TYPE_CHECKING:
    from httpx2 import Request, Response

Own = TypeVar("Own")

# These describe the bytes of a body, and are wrong for one that was rewritten.
_ABOUT_THE_BYTES = frozenset(
    b"content-length content-encoding transfer-encoding content-md5 content-digest repr-digest "
    b"digest etag".split()
)


def library_of(value: object) -> Any:
    """The module that a client, a request or a response is from, or None."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((sys.modules[name] for name in packages if name in ("httpx2", "httpx")), None)


def deriving(own: type[Own], base: type) -> type[Own]:
    """Our class as a subclass of a library's, since the libraries and SDKs check for that."""
    return cast("type[Own]", _subclass(cast("type", own), base))


@cache
def _subclass(*bases: type) -> type:
    return type(bases[0].__name__, bases, {})


def for_new_body(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _ABOUT_THE_BYTES]


def with_content(request: "Request", content: bytes) -> "Request":
    changed: Request = library_of(request).Request(
        request.method,
        request.url,
        headers=for_new_body(request.headers.raw),
        content=content,
        extensions=request.extensions,
    )
    return changed


def like(response: "Response", status: int | None = None, **fields: Any) -> "Response":
    """A response with other `headers`, and another `stream`."""
    extensions = dict(response.extensions)
    if status:
        extensions.pop("reason_phrase", None)
    changed: Response = library_of(response).Response(
        status or response.status_code,
        request=response.request,
        extensions=extensions,
        history=response.history,
        default_encoding=response.default_encoding,
        **fields,
    )
    copy_elapsed(response, changed)
    return changed


def with_body(
    response: "Response", body: bytes, status: int | None = None, more: Mapping[str, str] = {}
) -> "Response":
    library = library_of(response)
    headers = library.Headers(for_new_body(response.headers.raw))
    headers.update({"content-length": str(len(body)), **more})
    return like(response, status, headers=headers, stream=library.ByteStream(body))


def decodable(request: "Request") -> frozenset[str]:
    """The content codings that its library can undo, with the packages that are installed."""
    return _decodable(library_of(request))


@cache
def _decodable(library: Any) -> frozenset[str]:
    with library.Client(transport=library.BaseTransport()) as client:
        return frozenset(["identity", *client.headers.get_list("accept-encoding", True)])


def replayed(response: "Response", raw: bytes) -> "Response":
    """A response whose bytes we have taken, as if nobody had read it."""
    return like(response, headers=response.headers, stream=library_of(response).ByteStream(raw))


def copy_elapsed(source: "Response", copy: "Response") -> None:
    with suppress(RuntimeError):  # it is known only once a client has closed the response
        copy.elapsed = source.elapsed
