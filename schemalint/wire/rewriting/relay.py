"""What the rewriters of each API's stream have in common."""

from typing import Any, ClassVar

from schemalint import jsondata
from schemalint.jsondata import Json, section
from schemalint.wire.base import Wire
from schemalint.wire.replies import Ending, error_of
from schemalint.wire.rewriting.held_values import (
    CallValue,
    Queue,
    ServedCall,
    TextValue,
    Value,
    Values,
)
from schemalint.wire.rewriting.replies import ReplyRewriter, keys_of
from schemalint.wire.rewriting.ways import Way, Ways, renamed
from schemalint.wire.streams import GARBLED


class StreamRelay:
    """Passes one stream on. It changes no event: one that needs no rewriting comes out itself."""

    def __init__(self, wire: Wire, ways: Ways) -> None:
        self.wire, self.ways = wire, ways

    def feed(self, event: Json) -> list[Json]:
        """The events to send on now. Raises RestoreError."""
        if error_of(event):
            return [*self.rest(), event]
        return self.take(event) if self.wire.is_event(event) else [event]

    def end(self) -> list[Json]:
        """The events that are still due when the stream is over. Raises RestoreError."""
        return self.rest()

    def take(self, event: Json) -> list[Json]:
        raise NotImplementedError

    def rest(self) -> list[Json]:
        """Settles all that waits, as for a stream that broke off."""
        raise NotImplementedError

    def failure(self, message: str) -> list[Json]:
        """The events that end the stream with an error."""
        return [self.wire.failure(message)]


class BlockRelay(StreamRelay):
    """For a stream that starts, fills and stops each block of a list, under its index."""

    def __init__(self, wire: Wire, ways: Ways) -> None:
        super().__init__(wire, ways)
        self.values, self.queue = Values(), Queue()
        self.by_index: dict[Any, Value] = {}
        self._left_out: set[int] = set()  # the indexes of blocks that the client never sees
        self._reshaped: Way | None = None  # of the latest call that had to wait

    def read(self, event: Json) -> Value | None:
        """Takes in what an event says. Returns the block that it belongs to."""
        raise NotImplementedError

    def write(self, event: Json, value: CallValue | TextValue) -> Json | None:
        """An event of a block that concerns us, as the client gets it."""
        raise NotImplementedError

    def write_other(self, event: Json) -> Json:
        """Any other event, which may name tools or list whole blocks."""
        return event

    def index_of(self, event: Json) -> Any:
        return event.get("index")

    def with_index(self, event: Json, index: int) -> Json:
        return event | {"index": index}

    def take(self, event: Json) -> list[Json]:
        if value := self.read(event):
            return self._written(list(self.queue.put(event, value)))
        return [*self._written(list(self.queue.ready())), self.write_other(event)]

    def rest(self) -> list[Json]:
        self.finish("unknown")
        return self._written(list(self.queue.ready()))

    def finish(self, ending: Ending) -> None:
        self.values.finish(ending)

    def start(self, index: Any, value: Value) -> Value:
        self.values.open(value)
        self.by_index[index] = value
        if isinstance(value, CallValue) and value.way and value.way.is_reshaped:
            self._reshaped = value.way
        return value

    def start_call(self, index: Any, name: Any, given: Any, group: Any = None) -> CallValue:
        self.start(index, value := CallValue(self.ways.find(name, group)))
        value.add(given, is_delta=False)
        return value

    def start_text(self, index: Any, given: Any = None) -> Value:
        if self.ways.answer is None:
            return self.start(index, Value())
        self.start(index, value := TextValue(self.ways.answer))
        value.add(given)
        return value

    def add_arguments(self, value: Value | None, piece: Any) -> Value | None:
        if isinstance(value, CallValue):
            value.add(piece)
        elif piece and self._reshaped and not isinstance(value, ServedCall):
            raise self._reshaped.refusal(GARBLED, "stopped")  # it may be a piece of that call
        return value

    def add_text(self, index: Any, piece: Any) -> Value | None:
        """Some servers start no block for text, or use one index for all blocks."""
        value = self.by_index.get(index)
        if self.ways.answer and (not isinstance(value, TextValue) or value.is_closed):
            value = self.start_text(index)
        if isinstance(value, TextValue):
            value.add(piece)
        return value

    def stop(self, value: Value | None) -> Value | None:
        if value:
            self.values.close(value)
        return value

    def _written(self, ready: list[tuple[Json, Value]]) -> list[Json]:
        events = []
        for event, value in ready:
            index, written = self.index_of(event), None
            if value.is_left_out:
                self._left_out |= {index} if type(index) is int else set()
            elif value.way and isinstance(value, CallValue | TextValue):
                written = self.write(event, value)
            else:
                written = self.write_other(event)
            if written is not None:
                events.append(self._renumbered(written, index))
        return events

    def _renumbered(self, event: Json, index: Any) -> Json:
        """The SDKs take an index for a position in their list of blocks."""
        if type(index) is int and (gaps := sum(own < index for own in self._left_out)):
            return self.with_index(event, index - gaps)
        return event


class ListingRelay(BlockRelay):
    """For a stream whose first and last events hold the reply, and list its blocks again."""

    reply_key: ClassVar[str]

    def __init__(self, wire: Wire, ways: Ways) -> None:
        super().__init__(wire, ways)
        self.listed: list[tuple[Any, Any, CallValue | TextValue]] = []  # with each id and name

    def write_other(self, event: Json) -> Json:
        if not (reply := section(event, self.reply_key)):
            return event
        streamed = {
            key: value
            for id, name, value in self.listed
            if value.way and value.is_settled
            for key in keys_of(id, name, value.sent)
        }
        rewritten = ReplyRewriter(self.wire, self.ways, reply, streamed).reply()
        return with_value(event, (self.reply_key,), rewritten)


def with_value(root: Json, keys: tuple[str, ...], value: Any) -> Json:
    """`root` with `value` under a chain of keys. The same object if it is there already."""
    inner = value if len(keys) == 1 else with_value(root[keys[0]], keys[1:], value)
    return root if root.get(keys[0]) is inner else root | {keys[0]: inner}


def with_piece(event: Json, keys: tuple[str, ...], value: CallValue | TextValue) -> Json | None:
    """An event with a piece under `keys`, as the client gets it. None if it is needed no more."""
    holder = event
    for key in keys[:-1]:
        holder = holder[key]
    if (piece := holder.get(keys[-1])) is None:
        return event
    written = value.written(piece)
    return None if written is None else with_value(event, keys, written)


def call_head(fields: Json, key: str, value: CallValue, kind: type = dict) -> Json:
    """The fields that begin a streamed call. Some servers put all the arguments there."""
    if value.way is None:
        return fields
    fields = renamed(fields, value.way)
    if not (value.is_changed and fields.get(key)):
        return fields
    if value.has_pieces:
        return fields | {key: kind()}
    is_text = type(fields[key]) is str
    return fields | {key: value.restored if is_text else jsondata.parse(value.restored.encode())}
