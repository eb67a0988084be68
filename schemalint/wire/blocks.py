"""Assembles a stream that starts, fills and stops each block of a list in turn."""

from typing import Any, NamedTuple

from schemalint.jsondata import Json
from schemalint.text import whole_characters
from schemalint.wire.replies import ENDED_EARLY, NOTES, arguments_object, is_empty, is_final
from schemalint.wire.stop_reasons import ending_of
from schemalint.wire.streams import GARBLED, Assembler, Calls, StreamedCall


class Block(NamedTuple):
    """A streamed block that is no call, such as text or reasoning."""

    head: Json
    kind: Any  # of the deltas that it takes
    deltas: list[Json]


class BlockAssembler(Assembler):
    def __init__(self) -> None:
        self.calls = Calls()
        self.blocks: list[StreamedCall | Block] = []
        self.reason: Any = None
        self._open: dict[Any, Block] = {}  # by index

    @property
    def has_content(self) -> bool:
        return bool(self.blocks) or ending_of(self.reason) != "unknown"

    def end(self, reason: Any) -> None:
        """Takes a stop reason, or None where the stream goes on after one."""
        if not is_final(ending_of(self.reason)):
            self.reason = reason

    def start_call(self, head: Json, index: Any, name: str, id: Any, given: Any) -> None:
        self._open.pop(index, None)
        self.blocks.append(call := self.calls.open(head, index, id, name))
        call.arguments.add(given)

    def start_other(self, head: Json, index: Any, kind: Any = None) -> None:
        self._open[index] = Block(head, kind, [])
        self.blocks.append(self._open[index])

    def add_delta(self, delta: Json, index: Any, kind: Any = None) -> None:
        """Some servers use one index for all, so a delta of another `kind` starts a block."""
        if index not in self._open or kind not in (None, self._open[index].kind):
            self.start_other({}, index, kind)
        self._open[index].deltas.append(delta)

    def stop(self, index: Any) -> StreamedCall | None:
        return None if self._open.pop(index, None) else self.calls.close(index)

    def write_call(self, head: Json, arguments: Json) -> Json:
        raise NotImplementedError

    def write_other(self, head: Json, deltas: list[Json]) -> Json:
        raise NotImplementedError

    def content(self) -> tuple[list[Json], Json]:
        """The blocks, and the reply's field of notes if it needs one."""
        settled, blocks, notes = self.calls.settled(), list[Json](), {}
        for block in self.blocks:
            if isinstance(block, Block):
                blocks += filter(None, [self.write_other(block.head, block.deltas)])
            elif block in settled:
                text, failure = block.arguments.text, settled[block]
                arguments = arguments_object(text or "{}")
                if not block.closed and (arguments is None or is_empty(arguments)):
                    failure = failure or ENDED_EARLY
                if failure or arguments is None:
                    notes[str(len(blocks))] = {"arguments": text, "failure": failure}
                blocks.append(self.write_call(block.head, arguments or {}))
        if self.calls.has_lost_a_call(settled):
            notes["lost"] = {"failure": GARBLED}
        return blocks, {NOTES: notes} if notes else {}


def joined(deltas: list[Json], key: str) -> str:
    """The text that some of the deltas hold under `key`."""
    return whole_characters("".join(delta.get(key) or "" for delta in deltas))
