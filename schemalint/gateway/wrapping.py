"""`schemalint.wrap`: a copy of an SDK's client, whose requests make the round trip."""

import copy
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, cast

from schemalint.errors import UsageError
from schemalint.gateway import http
from schemalint.gateway.exchange import RoundTrip
from schemalint.python.tool import lineage
from schemalint.text import quoted
from schemalint.toolset.options import TargetNames, ToolsetOptions

if TYPE_CHECKING:
    from httpx2 import Request, Response

Client = TypeVar("Client")

_INSTEAD = "use schemalint.prepare on each request"


def wrap(
    client: Client,
    target: TargetNames | None = None,
    *,
    observe: bool = False,
    **options: Unpack[ToolsetOptions],
) -> Client:
    """A client that converts each request for the target, and restores each reply.

    Your code sees only the original names and shapes, and the provider only converted ones.

    Args:
        client: A client of openai, anthropic or google-genai, sync or async. It is not changed.
        target: A target's name such as "openai-strict", the path of a target file, or a list of
            those. With none, the provider whose API each request is for.
        observe: Change nothing, and log what would be changed to the `schemalint` logger.
        **options: Any of `ToolsetOptions`, though each request's path decides its `api`. `on_error`
            is "skip" by default: a tool that cannot be converted goes as written, or is left out
            if the target would refuse it. With "raise" the request fails with status 400.

    Returns:
        A client of the same type, with the same settings, that shares `client`'s connections.

    Raises:
        UsageError: The target or an option is wrong, or this client cannot be wrapped.
    """
    trip = RoundTrip(target, observe, **options)
    classes = set(lineage(type(client)))
    if any(
        package in ("openai", "anthropic") and name == "BaseClient" for package, name in classes
    ):
        _refuse_aws(client, {name for _, name in classes})
        return cast("Client", _wrapped_copy(client, trip))
    if hasattr(client, "_api_client") and classes & {
        ("google", "Client"),
        ("google", "AsyncClient"),
    }:
        return cast("Client", _wrapped_genai(client, trip))
    raise UsageError(
        "wrap takes a client of openai, anthropic or google-genai, but got "
        f"{type(client).__name__}; wrap that client first, and give the result to your framework"
    )


def _refuse_aws(client: Any, class_names: set[str]) -> None:
    name = type(client).__name__
    if "BaseBedrockClient" in class_names:
        raise UsageError(
            f"{name} cannot be wrapped, since Bedrock's signature covers the body and its streams "
            f"are binary; {_INSTEAD}"
        )
    if getattr(client, "_use_sigv4", False):
        raise UsageError(
            f"{name} cannot be wrapped, since AWS's signature covers the body; "
            f"give it an API key, or {_INSTEAD}"
        )


def _wrapped_copy(client: Any, trip: RoundTrip, /, **changes: Any) -> Any:
    """For openai and anthropic. Its own copies are wrapped too, whatever HTTP client they get."""
    _require(client, "_client", "copy")
    sender = _sender(changes.pop("http_client", None) or client._client, trip)
    wrapped = type(client).copy(client, http_client=sender, **changes)
    wrapped.copy = wrapped.with_options = partial(_wrapped_copy, wrapped, trip)
    return wrapped


def _wrapped_genai(client: Any, trip: RoundTrip) -> Any:
    """It has no way to copy itself, so the copy is built around a copy of its inner client."""
    given = client._api_client
    _require(given, "_httpx_client", "_async_httpx_client", "_http_options", "_use_aiohttp")
    _refuse_other_transports(given)
    api = copy.copy(given)
    api._httpx_client = _sender(given._httpx_client, trip)
    api._async_httpx_client = _sender(given._async_httpx_client, trip)
    # The SDK takes these for the user's own: it prefers them to aiohttp, and does not close them
    # when the copy is collected. The given client would, so it has to live as long.
    senders = {"httpx_client": api._httpx_client, "httpx_async_client": api._async_httpx_client}
    api._http_options = given._http_options.model_copy(update=senders)
    api._wrapped_client, api.aclose = client, given.aclose
    if not hasattr(client, "aio"):  # it is the `aio` of a client
        return type(client)(api)
    from google.genai import Client as Genai

    wrapped = object.__new__(type(client))
    wrapped._get_api_client = lambda **_: api
    Genai.__init__(wrapped, debug_config=client._debug_config)
    for name, value in vars(client).items():  # what a subclass has added
        vars(wrapped).setdefault(name, value)
    return wrapped


def _refuse_other_transports(api: Any) -> None:
    """google-genai has other ways to send, whose settings httpx would not follow."""
    if any(getattr(api, f"_use_google_auth_{mode}", bool)() for mode in ("sync", "async")):
        raise UsageError(
            "a google-genai client with a client certificate cannot be wrapped, unless its "
            "http_options have an httpx_client and an httpx_async_client that present it"
        )
    if not api._use_aiohttp():
        return
    options = api._http_options
    taken = signature(http.library_of(api._async_httpx_client).AsyncClient).parameters
    lost = [name for name in options.async_client_args or () if name not in taken]
    if getattr(options, "aiohttp_client", None):
        lost.append("aiohttp_client")
    if lost:
        raise UsageError(
            f"a wrapped google-genai client sends with httpx, which has no {quoted(lost, 'or')}; "
            "put those settings in an httpx_async_client"
        )


def _require(client: Any, *attributes: str) -> None:
    if not all(hasattr(client, name) for name in attributes):
        raise UsageError(f"this version of {type(client).__name__} cannot be wrapped; {_INSTEAD}")


def _sender(inner: Any, trip: RoundTrip) -> Any:
    if isinstance(inner, _Sender):  # wrapping again replaces the target
        inner = inner.inner
    if (library := http.library_of(inner)) is None:
        raise UsageError(
            f"wrap needs an HTTP client of httpx2 or httpx, not {type(inner).__name__}"
        )
    if isinstance(inner, library.AsyncClient):
        return http.deriving(_AsyncSender, library.AsyncClient)(inner, trip)
    return http.deriving(_SyncSender, library.Client)(inner, trip)


class _Sender:
    """Stands for the user's HTTP client, which still sends: with its proxies, hooks and auth."""

    def __init__(self, inner: Any, trip: RoundTrip) -> None:
        vars(self).update(inner=inner, trip=trip)

    def __getattr__(self, name: str) -> Any:
        if "inner" not in vars(self):  # while it is being copied
            raise AttributeError(name)
        return getattr(self.inner, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.inner, name, value)

    def build_request(self, *arguments: Any, **options: Any) -> Any:
        return self.inner.build_request(*arguments, **options)


class _SyncSender(_Sender):
    def send(self, request: "Request", *, stream: bool = False, **options: Any) -> "Response":
        from schemalint.gateway.transport import send

        response = send(self.trip, request, partial(self.inner.send, stream=True, **options))
        if not stream:
            try:
                response.read()
            finally:
                response.close()
        return response

    def close(self) -> None:
        self.inner.close()


class _AsyncSender(_Sender):
    async def send(self, request: "Request", *, stream: bool = False, **options: Any) -> "Response":
        from schemalint.gateway.transport import asend

        response = await asend(self.trip, request, partial(self.inner.send, stream=True, **options))
        if not stream:
            try:
                await response.aread()
            finally:
                await response.aclose()
        return response

    async def aclose(self) -> None:
        await self.inner.aclose()
