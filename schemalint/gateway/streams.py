"""A stream of server-sent events, restored from bytes to bytes."""

import re
from collections.abc import Iterator
from time import monotonic

from schemalint.errors import RestoreError
from schemalint.gateway import bodies
from schemalint.jsondata import Json
from schemalint.toolset.notices import Notice, report
from schemalint.toolset.prepared import Prepared
from schemalint.wire.registry import get_wire
from schemalint.wire.routes import Route

_BLANK_LINE = re.compile(rb"(?:\r\n|\n|\r(?!\n)){2}")
_LAST_DATA = b"[DONE]"
# While a long call is held back, the client must not take the silence for a dead connection.
_KEEP_ALIVE, _KEEP_ALIVE_SECONDS = b":\n", 1


class Frames:
    """Cuts a stream after each blank line. Joined again, the frames are the same bytes."""

    def __init__(self) -> None:
        self.rest = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        searched = max(len(self.rest) - 3, 0)  # a blank line may have begun in the last chunk
        self.rest += chunk
        ends = [found.end() for found in _BLANK_LINE.finditer(self.rest, searched)]
        frames = [bytes(self.rest[start:end]) for start, end in zip([0, *ends], ends, strict=False)]
        del self.rest[: ends[-1] if ends else 0]
        return frames


def data_of(frame: bytes) -> bytes:
    lines = frame.removeprefix(b"\xef\xbb\xbf").splitlines()
    return b"\n".join(line[5:] for line in lines if line.startswith(b"data:")).strip()


def as_failure(error: Exception) -> RestoreError:
    """Even after a fault of our own, the client must not get a converted shape."""
    if isinstance(error, RestoreError):
        return error
    reason = f"schemalint failed on this reply ({type(error).__name__})"
    report(Notice("failure", None, "internal", reason))
    return RestoreError(reason, None, "internal")


class RestoredBytes:
    """An event that needs no change keeps its bytes. After a failure nothing more comes out."""

    def __init__(self, prepared: Prepared, route: Route) -> None:
        self._restorer, self._route = prepared.stream_restorer(), route
        self._frames = Frames()
        self._waiting: dict[int, tuple[Json, bytes]] = {}  # events and their frames, by identity
        self._is_strict = True
        self._last_sent = monotonic()
        self.has_sent_event = False
        self.is_holding = False
        self.failure: RestoreError | None = None

    def feed(self, chunk: bytes) -> bytes:
        sent = self._guarded(self._restored(self._frames.feed(chunk)))
        if not sent:
            is_due = monotonic() - self._last_sent > _KEEP_ALIVE_SECONDS
            if not (is_due and self._route.takes_comments):
                return b""
        self._last_sent = monotonic()
        return sent or _KEEP_ALIVE

    def end(self) -> bytes:
        return self._guarded(self._ending())

    def _guarded(self, frames: Iterator[bytes]) -> bytes:
        if self.failure:
            return b""
        sent: list[bytes] = []
        try:
            for frame in frames:
                sent.append(frame)  # one by one, to keep those before a failure
        except Exception as error:
            self.failure = as_failure(error)
            sent += map(self._written, self._restorer.failure(self.failure))
        return b"".join(sent)

    def _ending(self) -> Iterator[bytes]:
        last = b"".join(self._restored([bytes(self._frames.rest)]))
        released = list(self._framed(self._restorer.end()))
        yield last
        if released and last and not _BLANK_LINE.search(last[-4:]):
            yield b"\n\n"
        yield from released

    def _restored(self, frames: list[bytes]) -> Iterator[bytes]:
        for frame in frames:
            data = data_of(frame)
            parsed = bodies.parse_reply(data) if data.startswith(b"{") else None
            if parsed is None:
                if data.startswith(_LAST_DATA):
                    yield from self._framed(self._restorer.end())
                yield frame
                continue
            event = parsed.value
            self._is_strict &= parsed.is_strict
            self._waiting[id(event)] = event, frame
            released = self._restorer.feed(event)
            self.is_holding = not released
            yield from self._framed(released)
            if released:
                self._waiting.pop(id(event), None)  # another event took its place

    def _framed(self, events: list[Json]) -> Iterator[bytes]:
        for event in events:
            self.has_sent_event = True
            _, frame = self._waiting.pop(id(event), (None, None))
            yield frame or self._written(event)

    def _written(self, event: Json) -> bytes:
        name = get_wire(self._route.api).event_name(event)
        data = bodies.Parsed(event, self._is_strict).encode(event)
        return (f"event: {name}\n".encode() if name else b"") + b"data: %s\n\n" % data
