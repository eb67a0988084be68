"""Puts streamed fragments together. Every fragment goes to exactly one call, or spoils some.

Servers repeat, omit and change both ids and indexes, so a call is what stands at a position in
the stream. Its ids and indexes only say where a fragment may belong.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from schemalint import limits
from schemalint.jsondata import Json
from schemalint.wire.fragments import Fragments, begins_object
from schemalint.wire.replies import arguments_object, is_empty, normal_form

GARBLED = "the stream mixed up the pieces of this call"


class Assembler:
    """Builds a whole reply from a stream's events, without changing them."""

    def feed(self, event: Json) -> None:
        raise NotImplementedError

    @property
    def has_content(self) -> bool:
        """Whether some of the reply has come. Asked only where an event marks a reply's start."""
        return False

    def reply(self) -> Json:
        raise NotImplementedError


class StreamedCall:
    def __init__(self, head: Json, index: Any, name: str, free_text: bool) -> None:
        self.head, self.name, self.arguments = head, name, Fragments(free_text)
        self.first_index = self.index = index
        self.indexes: dict[Any, None] = {}  # all that it has come under, in order
        self.ids: dict[Any, None] = {}
        self.closed = self.spoiled = False

    def is_known_apart_from(self, other: "StreamedCall") -> bool:
        """Whether each has one id of its own."""
        return len(self.ids) == len(other.ids) == 1 and self.ids != other.ids


Settled = dict[StreamedCall, str | None]  # each call, and why it may not run


class Calls:
    """The calls of one stream, in the order in which they began."""

    def __init__(self) -> None:
        self.all: dict[StreamedCall, None] = {}
        # Where to look for a fragment's call. A long list is cut down to the unfinished ones.
        self._anywhere: list[StreamedCall] = []
        self._by_index: defaultdict[Any, list[StreamedCall]] = defaultdict(list)
        self._by_id: defaultdict[Any, list[StreamedCall]] = defaultdict(list)
        self._drifted: defaultdict[Any, list[StreamedCall]] = defaultdict(list)  # by new index
        self._lost_a_fragment = self._lost_track = False

    def open(
        self, head: Json, index: Any, id: Any, name: str, free_text: bool = False
    ) -> StreamedCall:
        if drifted := self._drifted.pop(index, None):
            self._lose(drifted)  # the fragments that they took may belong to the new call
        call = StreamedCall(head, index, name, free_text)
        self.all[call] = call.indexes[index] = None
        self._anywhere.append(call)
        self._by_index[index].append(call)
        self.extend(call, None, index, id)
        return call

    def latest(self, index: Any) -> StreamedCall | None:
        calls = self._anywhere if index is None else self._by_index.get(index)
        return calls[-1] if calls else None

    def knows(self, id: Any) -> bool:
        return id in self._by_id

    def marked(self, index: Any, id: Any = None) -> list[StreamedCall]:
        """The recent and unfinished calls with both this index and this id, or else with either."""
        at_index = self._by_index.get(index, []) if index is not None else []
        named = self._by_id.get(id, [])
        fewer = self._recent(min(named, at_index, key=len))
        both = [call for call in fewer if index in call.indexes and id in call.ids]
        return both or self._recent(named) + self._recent(at_index)

    def unmarked(self) -> list[StreamedCall]:
        """The calls that could take a fragment whose index and id match no call."""
        return self._recent(self._anywhere)

    def _recent(self, calls: list[StreamedCall]) -> list[StreamedCall]:
        """Keeps a list short, so that a stream takes linear time."""
        if len(calls) > limits.UNFINISHED_CALLS:
            calls[:-1] = [c for c in calls[:-1] if not (c.closed or c.arguments.is_complete)]
        if len(calls) > limits.UNFINISHED_CALLS:
            self._lost_track = True
            del calls[:-1]
        return calls

    def place(self, fragment: Any, index: Any, id: Any = None) -> StreamedCall | None:
        """Gives a fragment to the one call that can take it. If there is none, returns None."""
        marked = self.marked(index, id)
        takers = self._takers(fragment, marked)
        # An index may drift, but one that comes back belongs to a call whose start was lost.
        if len(takers) != 1 or (marked and not self.knows(id) and index != takers[0].index):
            if fragment:
                self._lose(takers or (self._anywhere if index is None else marked)[-1:])
            return None
        self.extend(takers[0], fragment, index, id)
        return takers[0]

    def _takers(self, fragment: Any, marked: list[StreamedCall]) -> list[StreamedCall]:
        """The open calls that a fragment could continue."""
        takers = [call for call in marked or self.unmarked() if not call.closed]
        if len(takers) > 1 or not marked:
            takers = [call for call in takers if not call.arguments.is_complete]
        if len(takers) > 1 and not begins_object(fragment):
            takers = [call for call in takers if call.arguments] or takers
        return takers

    def extend(self, call: StreamedCall, fragment: Any, index: Any, id: Any) -> None:
        if index is not None:
            call.index = index
            if index not in call.indexes:
                call.indexes[index] = None
                self._by_index[index].append(call)
                self._drifted[index].append(call)
        if id and id not in call.ids:
            call.ids[id] = None
            self._by_id[id].append(call)
        call.arguments.add(fragment)

    def _lose(self, owners: list[StreamedCall]) -> None:
        """Notes a fragment that has no place, and spoils the calls that it may belong to."""
        self._lost_a_fragment = True
        for call in owners:
            call.spoiled = True

    def close(self, index: Any) -> StreamedCall | None:
        """Ends the open call at an index. Of several there, only a complete one can be meant."""
        calls = self.unmarked() if index is None else self.marked(index)
        still_open = [call for call in calls if not call.closed]
        for call in still_open:
            if len(still_open) == 1 or call.arguments.is_complete:
                call.closed = True
                return call
        return None

    def settled(self) -> Settled:
        """Each call with its failure, if any. A call that only repeats another is left out."""
        calls = dict(self.all)
        for earlier, later in dict.fromkeys(self._neighbours()):
            _settle_pair(earlier, later, calls)
        empty = {call for call in calls if is_empty(call.arguments.text)}
        odd = {call for call in calls.keys() - empty if not _parses(call)} if empty else set()
        # A call with no arguments may have lost them to another call whose text does not parse.
        adrift = odd or self._lost_a_fragment or not all(call.name for call in calls)
        doubted = calls.keys() if self._lost_track else empty | odd if adrift else set()
        return {call: GARBLED if call.spoiled or call in doubted else None for call in calls}

    def has_lost_a_call(self, settled: Settled) -> bool:
        """Whether a fragment came that no call is known for."""
        return self._lost_a_fragment and not any(settled.values())

    def _neighbours(self) -> Iterator[tuple[StreamedCall, StreamedCall]]:
        """Each two calls of one tool that follow each other under one index or id."""
        latest: dict[tuple[str, Any], StreamedCall] = {}
        for call in self.all:
            for mark in (*(("index", i) for i in call.indexes), *(("id", i) for i in call.ids)):
                if mark in latest and latest[mark].name == call.name:
                    yield latest[mark], call
                latest[mark] = call


def _parses(call: StreamedCall) -> bool:
    return call.arguments.free_text or arguments_object(call.arguments.text) is not None


def _settle_pair(
    earlier: StreamedCall, later: StreamedCall, calls: dict[StreamedCall, None]
) -> None:
    """Decides whether these are two calls, or one that the server began twice."""
    first, second = earlier.arguments.text, later.arguments.text
    if earlier.is_known_apart_from(later):
        if bool(first) != bool(second):
            (later if first else earlier).spoiled = True
    elif earlier.index != later.first_index:
        if is_empty(first) != is_empty(second):
            (earlier if is_empty(first) else later).spoiled = True
    elif not second or normal_form(second) == normal_form(first):
        calls.pop(later, None)
        earlier.closed |= later.closed
        earlier.spoiled |= later.spoiled
    elif is_empty(first):
        calls.pop(earlier, None)
    elif is_empty(second):  # it may be a placeholder
        later.spoiled = True
    elif second.startswith(first.rstrip('}]" \n')):  # it may be a snapshot of the second
        earlier.spoiled = True
