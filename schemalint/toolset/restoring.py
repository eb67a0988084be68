"""Restores a reply or a stream, whether it comes as JSON or as an SDK's objects."""

from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from contextlib import contextmanager
from inspect import isawaitable
from typing import Any, Generic, Self, TypeVar

from schemalint.errors import InputError, RestoreError, UsageError
from schemalint.jsondata import Json
from schemalint.toolset.reading import MALFORMED, as_json, read_reply
from schemalint.toolset.sdk_objects import in_form_of
from schemalint.wire.base import Wire
from schemalint.wire.registry import all_wires
from schemalint.wire.rewriting.registry import relay_for
from schemalint.wire.rewriting.replies import ReplyRewriter
from schemalint.wire.rewriting.ways import Ways

Event = TypeVar("Event")
_LAST_LINES = ("[DONE]", b"[DONE]")  # of a Chat stream, and no JSON


def restored_reply(wire: Wire, ways: Ways, reply: Any, takes_anything: bool) -> Any:
    """With `takes_anything`, what is no reply comes back as it is. Otherwise it raises."""
    if type(reply) is list and all(type(event) is dict for event in reply):
        restorer = StreamRestorer(wire, ways)  # Gemini can send a whole stream as one list
        events = [new for event in reply for new in restorer.feed(event)] + restorer.end()
        return reply if list(map(id, events)) == list(map(id, reply)) else events
    if takes_anything and not (type(reply) is dict and wire.is_reply(reply)):
        return reply
    plain = as_json(reply)
    if not (wire.has_replies and wire.is_reply(plain)):
        read_reply(wire, plain)  # raises, unless it is an error's body
        return reply
    with _failing_closed(wire):
        restored = ReplyRewriter(wire, ways, plain).reply()
    return reply if restored is plain else in_form_of(reply, restored)


@contextmanager
def _failing_closed(wire: Wire) -> Iterator[None]:
    try:
        yield
    except (*MALFORMED, RecursionError) as cause:
        raise RestoreError(f"it is not in the format of {wire.name}", cause="format") from cause


class StreamRestorer:
    """Restores one stream of JSON events. It does no I/O, so sync and async code drive it alike.

    An event that needs no change comes out as the same object, though maybe from a later call.
    """

    def __init__(self, wire: Wire, ways: Ways) -> None:
        self._wire, self._relay = wire, relay_for(wire, ways)

    def feed(self, event: Json) -> list[Json]:
        """The events to pass on now. Raises RestoreError."""
        with _failing_closed(self._wire):
            return self._relay.feed(event)

    def end(self) -> list[Json]:
        """The events that are still due when the stream is over. Raises RestoreError."""
        with _failing_closed(self._wire):
            return self._relay.end()

    def failure(self, error: Exception) -> list[Json]:
        """The API's own events for ending the stream with an error."""
        return self._relay.failure(str(error))


class RestoredStream(Generic[Event]):
    """The events of a stream, restored. Use `for` or `async for`, as on the stream itself."""

    def __init__(
        self, wire: Wire, ways: Ways, events: Iterable[Event] | AsyncIterable[Event]
    ) -> None:
        forms = _Forms(wire, StreamRestorer(wire, ways))
        self._sync, self._async = _restored(events, forms), _restored_async(events, forms)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        event: Event = next(self._sync)
        return event

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        event: Event = await anext(self._async)
        return event

    def close(self) -> None:
        """Stops reading, and closes the stream if reading had begun."""
        self._sync.close()

    async def aclose(self) -> None:
        """As `close`, for an async stream."""
        await self._async.aclose()


def _restored(events: Any, forms: "_Forms") -> Generator[Any, None, None]:
    try:
        for event in events:
            yield from forms.feed(event)
        yield from forms.end()
    finally:  # or the connection would stay open after an error
        if close := getattr(events, "close", None):
            close()


async def _restored_async(events: Any, forms: "_Forms") -> AsyncGenerator[Any, None]:
    try:
        async for event in events:
            for restored in forms.feed(event):
                yield restored
        for restored in forms.end():
            yield restored
    finally:
        close = getattr(events, "aclose", None) or getattr(events, "close", None)
        if close and isawaitable(closing := close()):
            await closing


class _Forms:
    """Gives each event back in the type that it came in."""

    def __init__(self, wire: Wire, restorer: StreamRestorer) -> None:
        self._wire, self._restorer = wire, restorer
        self._given: dict[int, tuple[Json, Any]] = {}  # the events that have not come out yet
        self._samples: dict[str | None, Any] = {}  # the latest event of each kind

    def feed(self, event: Any) -> list[Any]:
        if isinstance(event, str | bytes) and event in _LAST_LINES:
            return [*self.end(), event]
        plain = as_json(event)
        self._require_own(event, plain)
        if plain is not event:
            self._given[id(plain)] = plain, event
        self._samples[self._wire.event_name(plain)] = event
        return list(map(self._in_form, self._restorer.feed(plain)))

    def end(self) -> list[Any]:
        return list(map(self._in_form, self._restorer.end()))

    def _in_form(self, event: Json) -> Any:
        if given := self._given.pop(id(event), None):
            return given[1]
        return in_form_of(self._samples.get(self._wire.event_name(event)), event)

    def _require_own(self, event: Any, plain: Json) -> None:
        if "snapshot" in plain or hasattr(event, "snapshot"):
            raise UsageError(
                "these are the events of an SDK's stream() helper, which keeps its own copy of the "
                "reply; restore those of create(stream=True), or use schemalint.wrap(client)"
            )
        if self._wire.is_event(plain):
            return
        other = next((other for other in all_wires() if other.is_event(plain)), None)
        if other and not other.is_bookkeeping(plain):
            reason = f'this is no event of {self._wire.name}; it looks like api="{other.name}"'
            raise InputError(reason)
