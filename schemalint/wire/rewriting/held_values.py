"""The calls and texts of one reply: which have to wait, and what becomes of each.

Whole replies and streams both come through here, so that the client gets the same from either.
"""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any, Literal

from schemalint import jsondata, limits
from schemalint.jsondata import Json
from schemalint.text import whole_characters
from schemalint.wire.fragments import Fragments
from schemalint.wire.replies import Ending, arguments_object, is_blank, is_empty
from schemalint.wire.rewriting.ways import Way
from schemalint.wire.streams import GARBLED

# "answer": the reply ended well with this value. "done": the model finished it and went on.
Outcome = Literal["answer", "done", "cut-off"]

_JSON_START = re.compile(r'\s*["\d-]')
_JSON_WITHIN = re.compile(r"[{\[`]")  # a code fence counts, since the repair takes it off
_THOUGHT_START, _THOUGHT_END = "<think>", "</think>"


class Value:
    """A part of a reply. This class itself is for those that we leave alone, such as reasoning."""

    way: Way | None = None
    is_settled = True
    is_closed = False  # the API has marked its end
    is_left_out = False
    is_changed = False

    @property
    def is_waiting(self) -> bool:
        return False

    @property
    def is_whole(self) -> bool:
        return False

    @property
    def is_unfinished(self) -> bool:
        """Whether it is one that we judge, and plainly lacks its end."""
        return False

    def settle(self, outcome: Outcome) -> None:
        """Decides what the client gets. Raises RestoreError."""


class ServedCall(Value):
    """A call that the provider runs itself."""


class _Text(Value):
    """A value that comes as pieces of text."""

    def __init__(self) -> None:
        self.restored = ""  # in place of the pieces that waited
        self._length = 0
        self._is_written = False

    def _admit(self, piece: Any) -> bool:
        """Whether a piece is to be kept. Raises if it comes too late, or is too much."""
        if self.way is None or not piece:
            return bool(piece) and self.is_waiting  # for its name
        self._length += len(piece) if type(piece) is str else 0
        if self.is_settled and self.way.is_reshaped and not is_blank(str(piece)):
            raise self.way.refusal(GARBLED, "stopped")
        if self._length > limits.FILE_BYTES:
            raise self.way.refusal("the stream has more of it than we hold", "json")
        return not self.is_settled

    def written(self, piece: Any) -> Any:
        """What to send for a piece. If the value changed, all of it goes first, and then None."""
        if not self.is_changed:
            return piece
        is_first, self._is_written = not self._is_written, True
        return self.restored if is_first else None


class CallValue(_Text):
    """A call. Its arguments are held back until they are whole if their shape was changed.

    `is_at_hand` means that the call came whole and the client has seen none of it, so it can also
    be repaired.
    """

    def __init__(self, way: Way | None, is_at_hand: bool = False) -> None:
        super().__init__()
        self.way, self._is_at_hand = way, is_at_hand
        self.is_settled = False
        self.is_named = True  # or else more of its name may come
        self.has_pieces = False
        self._arguments = Fragments()
        self._whole: str | None = None  # as the API has said it at the end
        self._checked: str | None = None

    @property
    def sent(self) -> str:
        return self._arguments.text if self._whole is None else self._whole

    @property
    def is_waiting(self) -> bool:
        return not self.is_settled and (self._is_held or not self.is_named)

    @property
    def _is_held(self) -> bool:
        return self.way is not None and (self.way.is_reshaped or self._is_at_hand)

    @property
    def is_whole(self) -> bool:
        if self._whole is not None:
            return arguments_object(self._whole) is not None
        # Some servers begin each call with "{}".
        return self._arguments.is_complete and (self.is_closed or not is_empty(self.sent))

    @property
    def is_unfinished(self) -> bool:
        return (self.is_waiting or self._needs_check) and not self.is_whole

    def add(self, piece: Any, is_delta: bool = True) -> None:
        self.has_pieces |= is_delta
        if self._admit(piece):
            self._arguments.add(piece)
            # A client may run a call as soon as it parses, so its last piece waits for the check.
            if self._needs_check and self.is_whole:
                self._check()

    def say_whole(self, text: Any) -> None:
        """Takes the arguments from an event that has them all. It outranks the pieces."""
        if type(text) is not str or not text:
            return
        has_gone = self._is_held and not (self.is_left_out or is_empty(text))
        if not self.is_settled:
            self._whole = text
        elif self.way and has_gone and arguments_object(text) != arguments_object(self.sent):
            raise self.way.refusal(GARBLED, "stopped")

    @property
    def _needs_check(self) -> bool:
        return self.way is not None and self.way.is_strict and not self._is_held

    def _check(self) -> None:
        if self.way and self._checked != (text := self.sent):
            self.way.restore(text or "{}", may_repair=False)
            self._checked = text

    def settle(self, outcome: Outcome) -> None:
        self.is_settled = True
        if self.way is None:
            return
        if outcome == "cut-off":
            if self.way.is_reshaped:
                self.is_left_out = True
                self.way.note_cut_off()
        elif self._is_held:
            self.restored = self.way.restore(self.sent)
            said = (self.sent, self._arguments.text or self.sent)
            self.is_changed = any(text != self.restored for text in said)
        elif self._needs_check:
            self._check()

    def finished(self, said: Any) -> Any:
        """What goes in place of the whole arguments, where an event repeats them."""
        return self.restored if self.is_changed else said


class TextValue(_Text):
    """The model's text, which may be the structured answer. Prose does not wait."""

    def __init__(self, way: Way, is_at_hand: bool = False) -> None:
        super().__init__()
        self.way: Way = way
        self._is_held = way.is_reshaped or is_at_hand
        self.is_settled = False
        self.may_answer = True  # or else the API says that it is only a remark
        self._passed: list[str] = []
        self._held: list[str] = []
        self._pieces_to_pass = 0
        self._has_json = self._is_let_go = False
        self._head = self._tail = ""  # of all that has come, to tell whether a thought is open
        self._has_thought = False

    @property
    def sent(self) -> str:
        return whole_characters("".join(self._passed + self._held))

    @property
    def is_waiting(self) -> bool:
        has_prose = bool(self._passed) or self._is_let_go
        return self._is_held and not self.is_settled and (self._has_json or not has_prose)

    @property
    def is_whole(self) -> bool:
        return self._form() == "whole"

    @property
    def is_unfinished(self) -> bool:
        return self._has_json and self._form() == "unfinished"

    def let_go(self) -> None:
        """Notes that its message holds something other than text, such as a refusal."""
        self._is_let_go = True

    def add(self, piece: Any) -> None:
        if not self._admit(piece) or type(piece) is not str:
            return
        self._held.append(piece)
        self._has_json = self._has_json or self._begins_json(piece)
        if not self._has_json and (self._passed or not is_blank(piece)):
            self._pieces_to_pass += len(self._held)
            self._passed += self._held
            self._held.clear()

    def _begins_json(self, piece: str) -> bool:
        is_start = not self._head
        self._head = (self._head + piece).lstrip()[: len(_THOUGHT_START)]
        if self._head == _THOUGHT_START and not self._has_thought:
            seen = self._tail + piece
            self._tail = seen[-len(_THOUGHT_END) :]
            _, end, piece = seen.partition(_THOUGHT_END)
            self._has_thought = bool(end)
        return bool(_JSON_WITHIN.search(piece) or (is_start and _JSON_START.match(piece)))

    def say_whole(self, text: Any) -> None:
        """Takes the text from an event that has it all, as far as no piece has brought it."""
        sent = self.sent
        if type(text) is str and not self.is_settled and text.startswith(sent):
            self._held.append(text[len(sent) :])

    def _split(self) -> tuple[str, str]:
        """The thought that some servers put before the answer, and the rest."""
        sent = self.sent
        start = sent.find(_THOUGHT_END) + len(_THOUGHT_END) if self._has_thought else 0
        return sent[:start], sent[start:]

    def _form(self) -> Literal["whole", "unfinished", "prose"]:
        try:
            jsondata.parse(self._split()[1].encode(), unique_keys=False)
        except jsondata.CutOff:
            return "unfinished"
        except ValueError:
            return "prose"
        return "whole"

    def settle(self, outcome: Outcome) -> None:
        self.is_settled = True
        thought, text = self._split()
        form = self._form()
        if is_blank(text):
            return
        if outcome == "cut-off" and form != "whole":
            self._cut_off(thought, is_json=form == "unfinished" or "{" in text or "[" in text)
        elif form != "prose" or (outcome == "answer" and self.may_answer):
            self._restore(thought, text)

    def _cut_off(self, thought: str, is_json: bool) -> None:
        if self.way.is_reshaped and is_json:
            passed = "".join(self._passed)
            self.restored, self.is_changed = thought[len(passed) :], True
            self.is_left_out = not (passed or thought or self._is_let_go)
            self.way.note_cut_off()

    def _restore(self, thought: str, text: str) -> None:
        passed = "".join(self._passed)
        if not self._is_held:
            if self.way.is_strict:
                self.way.restore(text, may_repair=False)
            return
        restored = self.way.restore(text)
        # What has gone to the client cannot be taken back.
        has_prose = not is_blank(passed[len(thought) :])
        if has_prose and restored != text and (self.way.is_strict or not self._has_json):
            raise self.way.refusal("it does not begin with its JSON", "json")
        self.restored, self.is_changed = thought[len(passed) :] + restored, restored != text

    def written(self, piece: Any) -> Any:
        if piece and self._pieces_to_pass:
            self._pieces_to_pass -= 1
            return piece
        return super().written(piece) if piece else piece

    def finished(self, said: Any) -> Any:
        """What goes in place of the whole text, where an event repeats it."""
        return "".join(self._passed) + self.restored if self.is_changed else said


class Values:
    """The values of one reply, or of one of its choices, in the order in which they began."""

    def __init__(self) -> None:
        self.unsettled: list[Value] = []
        self._last: Value | None = None
        self._has_calls = False

    def open(self, value: Value) -> None:
        for earlier in self.unsettled:
            if not earlier.is_settled and (earlier.is_closed or earlier.is_whole):
                earlier.settle("done")
        self.unsettled = [own for own in self.unsettled if _concerns_us(own)]
        if len(self.unsettled) > limits.UNFINISHED_CALLS * 4 and (way := self.unsettled[0].way):
            raise way.refusal("too many calls were unfinished at once", "stopped")
        self.unsettled.append(value)
        self._last = value
        self._has_calls |= isinstance(value, CallValue)

    def close(self, value: Value) -> None:
        """Ends a value. One that is not whole waits for the stop reason: it may be cut off."""
        value.is_closed = True
        if not value.is_settled and value.is_whole:
            value.settle("done")

    def ends_early(self, ending: Ending | None) -> bool:
        """Whether to wait for more, since some servers give a normal stop reason in every event."""
        unsettled = (value for value in self.unsettled if not value.is_settled)
        return ending == "normal" and any(value.is_unfinished for value in unsettled)

    def finish(self, ending: Ending) -> None:
        """The ending is "unknown" for a stream that broke off."""
        unsettled, self.unsettled = self.unsettled, []
        for value in unsettled:
            if not value.is_settled:
                value.settle(self._outcome(value, ending))

    def _outcome(self, value: Value, ending: Ending) -> Outcome:
        is_last = value is self._last
        if ending in ("normal", "pause"):
            return "answer" if is_last and ending == "normal" and not self._has_calls else "done"
        # At a length limit, some servers close the last call's JSON themselves.
        return "done" if value.is_whole and (ending == "unknown" or not is_last) else "cut-off"


def _concerns_us(value: Value) -> bool:
    return value.is_waiting or (value.way is not None and not value.is_settled)


class Queue:
    """Holds the events of a value that is held back, and any that would overtake them."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Json, Value]] = deque()
        self._counts: dict[Value, int] = {}  # of the waiting events; 0 once a value has begun

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def ready(self) -> Iterator[tuple[Json, Value]]:
        while self._waiting and not self._waiting[0][1].is_waiting:
            event, value = self._waiting.popleft()
            self._counts[value] -= 1
            yield event, value

    def put(self, event: Json, value: Value) -> Iterator[tuple[Json, Value]]:
        """Takes an event, and gives all that may go on now."""
        yield from self.ready()
        is_under_way = self._counts.get(value) == 0
        if value.is_waiting or (self._waiting and not is_under_way):
            self._waiting.append((event, value))
            self._counts[value] = self._counts.get(value, 0) + 1
        else:
            self._counts[value] = 0
            yield event, value
