"""A request's history, read once for all the rules about it."""

from collections import defaultdict, deque
from collections.abc import Mapping
from typing import Any

import msgspec

from schemalint.cache import cached_property
from schemalint.jsondata import Json
from schemalint.linting.target_set import TargetSet
from schemalint.wire.apis import HISTORY_KEYS
from schemalint.wire.base import Mark, MessagePart, Wire
from schemalint.wire.registry import all_wires, get_wire
from schemalint.wire.tools import Request


class MessageReading(msgspec.Struct, frozen=True, gc=False):
    """One message, as one API reads it."""

    role: object  # as written, so it may be no string
    parts: tuple[MessagePart, ...]  # their paths start at the message
    calls: tuple[MessagePart, ...]
    results: tuple[MessagePart, ...]
    foreign: Wire | None  # the API whose format it is in, if that is another one
    marks: tuple[Mark, ...]


class Message(dict[Wire, MessageReading]):
    """A message, as each API reads it. A reading is made at first use and kept for later turns."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __missing__(self, wire: Wire) -> MessageReading:
        parts = tuple(wire.entries(self.value, ""))
        calls = tuple([part for part in parts if part.kind == "call"])
        results = tuple([part for part in parts if part.kind == "result"])
        foreign = None if calls or results else _foreign(wire, self.value)
        role = self.value.get("role")
        marks = () if foreign else tuple(wire.marks(self.value))
        reading = self[wire] = MessageReading(role, parts, calls, results, foreign, marks)
        return reading


History = Mapping[str, list[Message]]  # by the key of the body that holds it
Placed = tuple[int, MessagePart]  # a part, after the index of its message


def _foreign(wire: Wire, message: Json) -> Wire | None:
    """Another API in whose format a message is, judged by its calls, results or content key."""
    others = [other for other in all_wires() if other is not wire]
    for other in others:
        if any(part.kind != "text" for part in other.entries(message, "")):
            return other
    if wire.content_key in message:
        return None
    return next((other for other in others if other.content_key in message), None)


def history_keys(body: Json) -> list[str]:
    return [key for key in body if key in HISTORY_KEYS and type(body[key]) is list]


class Conversation:
    """A request's body, and the API that it is meant for."""

    def __init__(self, request: Request, body: Json, wire: Wire, history: History) -> None:
        self.request, self.body, self.wire = request, body, wire
        self.turns = _turns(wire, history)

    def path(self, index: int, within: str | None = "") -> str:
        return f"/{self.wire.api.history_key}/{index}{within}"

    @cached_property
    def calls(self) -> list[Placed]:
        return [(index, call) for index, turn in self.turns for call in turn.calls]

    @cached_property
    def parts(self) -> list[Placed]:
        return [(index, part) for index, turn in self.turns for part in turn.parts]

    @cached_property
    def marks(self) -> defaultdict[str, list[tuple[int, Mark]]]:
        """The marks of all messages by kind, each after the index of its message."""
        found = defaultdict[str, list[tuple[int, Mark]]](list)
        for index, turn in self.turns:
            for mark in turn.marks:
                found[mark.kind].append((index, mark))
        return found

    def settings(self, kind: str) -> list[Mark]:
        return [mark for mark in self._settings if mark.kind == kind]

    @cached_property
    def _settings(self) -> list[Mark]:
        return list(self.wire.settings(self.request, self.body))

    @cached_property
    def is_partial(self) -> bool:
        """Whether some calls or results may be out of sight, so that they cannot be paired.

        The provider may hold the earlier turns, or a message may be in another API's format.
        """
        is_continued = self.wire.is_continued(self.body) or self.marks["open-ended"]
        return bool(is_continued or any(turn.foreign for _, turn in self.turns))

    @cached_property
    def pairing(self) -> "Pairing":
        """Which calls get no result in time, and which results answer no call."""
        pairing, previous = Pairing(self.wire.pairs_by), None
        for index, turn in () if self.is_partial else self.turns:
            if pairing.waiting and self._ends_the_wait(turn, previous):
                pairing.give_up(goes_on=True)
            previous = turn
            for part in turn.parts:
                if part.kind != "text":
                    pairing.see(index, part)
        pairing.give_up(goes_on=False)
        return pairing

    def _ends_the_wait(self, turn: MessageReading, previous: MessageReading | None) -> bool:
        """Whether it is too late for results from this message on, where they must follow calls."""
        wire = self.wire
        if turn.results or not wire.results_follow_calls:
            return False
        # Some APIs take several messages of the model's in a row as one turn.
        continues = previous is not None and previous.role == turn.role == wire.call_role
        return not (continues and wire.joins_turns)


class Pairing:
    """Matches results with calls, by the attribute of a part that `pairs_by` names."""

    def __init__(self, pairs_by: str) -> None:
        self.pairs_by = pairs_by
        self.waiting: dict[str, deque[Placed]] = {}
        # Calls already reported as unanswered. A late result for one is not reported as well.
        self.overdue: dict[str, deque[Placed]] = {}
        self.unanswered: list[Placed] = []
        self.orphans: list[Placed] = []
        self.misnamed: list[tuple[Placed, MessagePart]] = []  # results, each with its call
        self._strays: list[Placed] = []  # results that match none of the waiting calls
        self._is_answering = False  # whether the last part was a result
        self._ignored: set[tuple[int, str]] = set()

    def see(self, index: int, part: MessagePart) -> None:
        key = repr(getattr(part, self.pairs_by))
        if part.kind == "call" and self._strays:
            self._pair_strays()
        self._is_answering = part.kind != "call"
        if part.kind == "call":
            self.waiting.setdefault(key, deque()).append((index, part))
        elif self.waiting.get(key):
            self._take(key)
        elif calls := self.overdue.get(key):
            answered, call = calls.popleft()
            self._ignored.discard((answered, call.path))
        elif self.waiting and self.pairs_by == "name":
            self._strays.append((index, part))
        else:
            self.orphans.append((index, part))

    def give_up(self, goes_on: bool) -> None:
        """Counts the calls that are still waiting as unanswered. `goes_on`: a message follows."""
        self._pair_strays()
        calls = [call for calls in self.waiting.values() for call in calls]
        self.unanswered += calls
        if goes_on and not self._is_answering:
            self._ignored.update((index, call.path) for index, call in calls)
        self.overdue |= self.waiting
        self.waiting = {}

    def is_passed_over(self, index: int, call: MessagePart) -> bool:
        """Whether the conversation went on with no result for this call, or for any of its turn."""
        return (index, call.path) in self._ignored

    def _take(self, key: str) -> MessagePart:
        _, call = self.waiting[key].popleft()
        if not self.waiting[key]:
            del self.waiting[key]
        return call

    def _pair_strays(self) -> None:
        """Where results have no ids, one under another name still counts as an answer."""
        for stray in self._strays:
            if self.waiting:
                self.misnamed.append((stray, self._take(next(iter(self.waiting)))))
            else:
                self.orphans.append(stray)
        self._strays = []


def _turns(wire: Wire, history: History) -> list[tuple[int, MessageReading]]:
    messages = history.get(wire.api.history_key or "", ())
    return [(i, message[wire]) for i, message in enumerate(messages) if type(message.value) is dict]


def read_conversation(
    request: Request, targets: TargetSet, history: History | None = None
) -> Conversation | None:
    """The request's conversation, or None if its body fits no API."""
    body = request.body or {}
    if history is None:
        history = {key: list(map(Message, body[key])) for key in history_keys(body)}
    wire = get_wire(targets.api) if targets.api else _likeliest(body, targets, history)
    return Conversation(request, body, wire, history) if wire else None


def _likeliest(body: Json, targets: TargetSet, history: History) -> Wire | None:
    """The API that finds calls or results in the most messages. The user's targets come first."""

    def messages_with_calls(wire: Wire) -> int:
        return sum([bool(turn.calls or turn.results) for _, turn in _turns(wire, history)])

    wires = [wire for wire in all_wires() if wire.api.history_key in body]
    if targets.chosen:
        own = {member.target.api for member in targets.members}
        wires = [wire for wire in wires if wire.name in own] or wires
    return max(wires, key=messages_with_calls, default=None)
