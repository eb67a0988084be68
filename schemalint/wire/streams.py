"""Puts streamed fragments together. Every fragment goes to exactly one call, or spoils some.

Servers repeat, omit and change both ids and indexes, so a call is what stands at a position in
the stream. Its ids and indexes only say where a fragment may belong.
"""

import json
from collections import defaultdict
from itertools import pairwise
from typing import Any

from schemalint.jsondata import Json
from schemalint.wire.replies import ENDED_EARLY, NOTES, as_object, is_empty, whole_characters

GARBLED = "the stream mixed up the pieces of this call"


class Assembler:
    """Builds a whole reply from a stream's events, without changing them."""

    def feed(self, event: Json) -> None:
        raise NotImplementedError

    def reply(self) -> Json:
        raise NotImplementedError


class StreamedCall:
    def __init__(self, head: Json, index: Any, id: Any, name: str) -> None:
        self.head, self.name = head, name
        self.indexes, self.ids = [index], [id] if id else []
        self.fragments: list[str] = []
        self.closed = self.spoiled = False
        self.free_text = False  # a custom tool's input, which is no JSON
        self.cumulative = True  # so far, each fragment has begun with the one before

    def add(self, fragment: Any) -> None:
        if fragment and type(fragment) is not str:
            fragment = json.dumps(fragment)
        if fragment:
            if self.cumulative and self.fragments:
                self.cumulative = fragment.startswith(self.fragments[-1])
            self.fragments.append(fragment)

    @property
    def text(self) -> str:
        is_json = not self.free_text and self.fragments and self.fragments[0].lstrip()[:1] == "{"
        if is_json and self.cumulative:
            return whole_characters(self.fragments[-1])
        return whole_characters("".join(self.fragments))

    @property
    def is_complete(self) -> bool:
        """Whether the fragments so far make one whole object."""
        ending = next((piece for piece in reversed(self.fragments) if not piece.isspace()), "")
        return ending.rstrip().endswith("}") and as_object(self.text) is not None

    def is_known_apart_from(self, other: "StreamedCall") -> bool:
        """Whether each has one id of its own."""
        return len(self.ids) == len(other.ids) == 1 and self.ids != other.ids


class Calls:
    """The calls of one stream, in the order in which they began."""

    def __init__(self) -> None:
        self.all: list[StreamedCall] = []
        self.by_index: defaultdict[Any, list[StreamedCall]] = defaultdict(list)
        self.by_id: defaultdict[Any, list[StreamedCall]] = defaultdict(list)
        self._lost_a_fragment = False

    def open(self, head: Json, index: Any, id: Any, name: str) -> StreamedCall:
        if drifted := [call for call in self.by_index[index] if call.indexes[0] != index]:
            self.lose(drifted)  # what they took from this index may be the new call's
        call = StreamedCall(head, index, id, name)
        self.all.append(call)
        self.by_index[index].append(call)
        if id:
            self.by_id[id].append(call)
        return call

    def latest(self, index: Any) -> StreamedCall | None:
        calls = self.all if index is None else self.by_index.get(index)
        return calls[-1] if calls else None

    def place(self, fragment: Any, index: Any, id: Any = None) -> StreamedCall | None:
        """Gives a fragment to the one call that can take it. If there is none, returns None."""
        at_index = self.by_index.get(index, []) if index is not None else []
        named = self.by_id.get(id, []) if id else []
        marked = (named and [call for call in named if call in at_index]) or named + at_index
        takers = [call for call in marked or self.all if not call.closed]
        if len(takers) > 1 or not marked:
            takers = [call for call in takers if not call.is_complete]
        if len(takers) > 1 and not str(fragment).lstrip().startswith("{"):
            takers = [call for call in takers if call.fragments] or takers
        # An index may drift, but one that comes back belongs to a call whose start was lost.
        if len(takers) != 1 or (marked and not named and index != takers[0].indexes[-1]):
            if fragment:
                self.lose(takers or (self.all if index is None else marked)[-1:])
            return None
        self.extend(takers[0], fragment, index, id)
        return takers[0]

    def extend(self, call: StreamedCall, fragment: Any, index: Any, id: Any) -> None:
        if index is not None and index != call.indexes[-1]:
            call.indexes.append(index)
            if call not in self.by_index[index]:
                self.by_index[index].append(call)
        if id and call not in self.by_id[id]:
            call.ids.append(id)
            self.by_id[id].append(call)
        call.add(fragment)

    def lose(self, owners: list[StreamedCall]) -> None:
        """Notes a fragment that has no place, and spoils the calls that it may belong to."""
        self._lost_a_fragment = True
        for call in owners:
            call.spoiled = True

    def close(self, index: Any) -> StreamedCall | None:
        """Ends the open call at an index. Of several there, only a complete one can be meant."""
        calls = self.all if index is None else self.by_index.get(index, [])
        still_open = [call for call in calls if not call.closed]
        for call in still_open:
            if len(still_open) == 1 or call.is_complete:
                call.closed = True
                return call
        return None

    def forget(self, call: object) -> None:
        """Takes out a call that the provider has withdrawn."""
        for calls in (self.all, *self.by_index.values(), *self.by_id.values()):
            calls[:] = [other for other in calls if other is not call]

    def settled(self) -> dict[StreamedCall, str | None]:
        """The calls without those that were only said again, each with its failure, if any."""
        calls = dict.fromkeys(self.all)
        for earlier, later in self._neighbours():
            _settle_pair(earlier, later, calls)
        empty = [call for call in calls if is_empty(call.text)]
        odd = [c for c in calls if not (is_empty(c.text) or c.free_text or c.is_complete)]
        # What one call lacks may be in another that does not parse.
        adrift = odd or self._lost_a_fragment or not all(call.name for call in calls)
        doubted = set(empty + odd) if empty and adrift else set()
        return {
            call: GARBLED if call.spoiled or call in doubted else failure
            for call, failure in calls.items()
        }

    @property
    def has_lost_a_call(self) -> bool:
        """Whether a fragment came that no call is known for."""
        return self._lost_a_fragment and not any(self.settled().values())

    def _neighbours(self) -> list[tuple[StreamedCall, StreamedCall]]:
        """Each two calls of one tool that follow each other under one index or id."""
        groups = (*self.by_index.values(), *self.by_id.values())
        pairs = dict.fromkeys(pair for group in groups for pair in pairwise(group))
        return [(earlier, later) for earlier, later in pairs if earlier.name == later.name]


def _settle_pair(
    earlier: StreamedCall, later: StreamedCall, calls: dict[StreamedCall, str | None]
) -> None:
    """Two calls, or one that the server began twice?"""
    first, second = earlier.text, later.text
    same_place = earlier.indexes[-1] == later.indexes[0]
    if same_place and not earlier.is_known_apart_from(later):
        if not second or second == first:
            calls.pop(later, None)
            earlier.closed |= later.closed
            earlier.spoiled |= later.spoiled
        elif is_empty(first):
            calls.pop(earlier, None)
        elif second.startswith(first.rstrip('}]" \n')):  # it may be a snapshot of the second
            earlier.spoiled = True
    elif bool(first) != bool(second):
        (later if first else earlier).spoiled = True


class BlockAssembler(Assembler):
    """For a stream that starts, fills and stops each block of a list in turn."""

    def __init__(self) -> None:
        self.calls = Calls()
        self.blocks: list[StreamedCall | tuple[Json, list[Json]]] = []  # or start and deltas
        self._others: dict[Any, list[Json]] = {}  # the deltas of the latest at each index

    def start_call(self, head: Json, index: Any, name: str, id: Any, given: Any) -> None:
        self._others.pop(index, None)
        self.blocks.append(call := self.calls.open(head, index, id, name))
        call.add(given)

    def start_other(self, head: Json, index: Any) -> None:
        self._others[index] = []
        self.blocks.append((head, self._others[index]))

    def add_delta(self, delta: Json, index: Any) -> None:
        if index not in self._others:
            self.start_other({}, index)
        self._others[index].append(delta)

    def stop(self, index: Any) -> StreamedCall | None:
        return None if self._others.pop(index, None) is not None else self.calls.close(index)

    def write_call(self, head: Json, arguments: Json) -> Json:
        raise NotImplementedError

    def write_other(self, head: Json, deltas: list[Json]) -> Json:
        raise NotImplementedError

    def content(self) -> tuple[list[Json], Json]:
        """The blocks, and the reply's field of notes if it needs one."""
        settled, blocks, notes = self.calls.settled(), list[Json](), {}
        for block in self.blocks:
            if not isinstance(block, StreamedCall):
                blocks += filter(None, [self.write_other(*block)])
            elif block in settled:
                text, failure = block.text, settled[block]
                arguments = as_object(text or "{}")
                if not block.closed and (arguments is None or is_empty(arguments)):
                    failure = failure or ENDED_EARLY
                if failure or arguments is None:
                    notes[str(len(blocks))] = {"arguments": text, "failure": failure}
                blocks.append(self.write_call(block.head, arguments or {}))
        if self.calls.has_lost_a_call:
            notes["lost"] = {"failure": GARBLED}
        return blocks, {NOTES: notes} if notes else {}


def joined(deltas: list[Json], key: str) -> str:
    """The text that some of the deltas hold under `key`."""
    return whole_characters("".join(delta.get(key) or "" for delta in deltas))
