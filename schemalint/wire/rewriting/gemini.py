"""Rewrites a stream of Gemini generateContent, in which a call usually comes whole."""

import json
from typing import Any

from schemalint import jsondata
from schemalint.jsondata import Json, objects, pruned, section, without
from schemalint.wire.base import Wire
from schemalint.wire.gemini import PartialCall, field, finish_reason, key_of
from schemalint.wire.replies import Ending
from schemalint.wire.rewriting.held_values import CallValue, Queue, TextValue, Value, Values
from schemalint.wire.rewriting.relay import StreamRelay, with_value
from schemalint.wire.rewriting.ways import Ways, renamed
from schemalint.wire.streams import GARBLED

_BESIDE_TEXT = {"text", "thought", "thoughtSignature", "thought_signature"}


class GeminiRelay(StreamRelay):
    def __init__(self, wire: Wire, ways: Ways) -> None:
        super().__init__(wire, ways)
        self._candidates: dict[Any, _Candidate] = {}
        self._latest: Json = {}

    def take(self, event: Json) -> list[Json]:
        self._latest, given = event, objects(event.get("candidates"))
        written = [self._written(event, candidate) for _, candidate in given]
        if all(new is old for new, (_, old) in zip(written, given, strict=True)):
            return [event]
        kept = list(filter(None, written))
        return [event | {"candidates": kept}] if kept else []

    def _written(self, event: Json, candidate: Json) -> Json | None:
        index = candidate.get("index") or 0
        if index not in self._candidates:
            self._candidates[index] = _Candidate(self.ways)
        given = [part for _, part in objects(section(candidate, "content").get("parts"))]
        ending = None
        if finish_reason(candidate):
            ending = self.wire.ending(event | {"candidates": [without(candidate, "content")]})
        parts = self._candidates[index].take(given, ending)
        if len(parts) == len(given) and all(a is b for a, b in zip(parts, given, strict=True)):
            return candidate
        if not (parts or candidate.keys() - {"index", "content"}):
            return None
        content = section(candidate, "content") or {"role": "model"}
        return candidate | {"content": content | {"parts": parts}}

    def rest(self) -> list[Json]:
        rest = {index: own.take([], "unknown") for index, own in self._candidates.items()}
        candidates = [
            {"index": index, "content": {"role": "model", "parts": parts}}
            for index, parts in rest.items()
            if parts
        ]
        return [self._latest | {"candidates": candidates}] if candidates else []


class _Candidate:
    def __init__(self, ways: Ways) -> None:
        self._ways, self._values, self._queue = ways, Values(), Queue()
        self._text: TextValue | None = None
        self._has_ended_early = False
        self._partial: tuple[PartialCall, CallValue] | None = None
        self._records: dict[Value, Json] = {}  # of the calls that wait for their last part
        self._signatures: dict[Value, Json] = {}  # what stands beside those, in any of the parts

    def take(self, parts: list[Json], ending: Ending | None) -> list[Json]:
        """The parts to send on now."""
        ready: list[tuple[Json, Value]] = []
        for part in parts:
            ready += self._queue.put(part, self._read(part))
        if ending == "unknown" and self._has_ended_early:
            self._values.finish("normal")
        elif self._values.ends_early(ending):
            self._has_ended_early = True
        elif ending:
            self._has_ended_early = False
            self._drop_partial()
            self._values.finish(ending)
        else:  # no limit has been reached, so the model has finished these
            for value in self._values.unsettled:
                if isinstance(value, CallValue) and value.is_whole:
                    self._values.close(value)
        ready += self._queue.ready()
        written = (self._write(part, value) for part, value in ready if not value.is_left_out)
        return [part for part in written if part is not None]

    def _read(self, part: Json) -> Value:
        if type(call := field(part, "functionCall")) is dict:
            self._end_text()
            return self._read_call(part, call)
        text, is_thought = part.get("text"), part.get("thought")
        if self._ways.answer and not is_thought and (text or (self._text and text == "")):
            if self._text is None:
                self._text = TextValue(self._ways.answer)
                self._values.open(self._text)
            self._text.add(text)
            return self._text
        if pruned(part).keys() - _BESIDE_TEXT:
            self._end_text()
        value = Value()
        if text and not self._ways.answer:
            self._values.open(value)  # which shows that the model had finished a call before it
        return value

    def _end_text(self) -> None:
        if self._text and not self._text.is_settled:
            self._text.settle("done")
        self._text = None

    def _read_call(self, part: Json, call: Json) -> Value:
        call = pruned(call)
        if self._partial and not self._partial[0].goes_on_in(call):
            if (way := self._partial[1].way) and way.is_reshaped:
                raise way.refusal(GARBLED, "stopped")
            self._partial = None
        if self._partial is None:
            is_whole = not (field(call, "willContinue") or field(call, "partialArgs"))
            self._values.open(value := CallValue(self._ways.find(call.get("name")), is_whole))
            if is_whole:
                value.say_whole(json.dumps(call.get("args") or {}))
                return value
            self._partial = PartialCall(call), value
        return self._read_piece(part, call, *self._partial)

    def _read_piece(self, part: Json, call: Json, partial: PartialCall, value: CallValue) -> Value:
        """Vertex can send the arguments value by value."""
        way = value.way
        if not partial.feed(call):
            self._partial = None
            if way and way.is_reshaped and "willContinue" in partial.record:
                raise way.refusal(GARBLED, "stopped")
            value.say_whole(json.dumps(partial.record.get("args") or {}))
        if way and way.is_reshaped:
            self._records[value] = partial.record
            beside = pruned(part, ("functionCall", "function_call"))
            self._signatures[value] = beside | self._signatures.get(value, {})
        return value

    def _drop_partial(self) -> None:
        if self._partial:
            self._partial[1].settle("cut-off")
            self._partial = None

    def _write(self, part: Json, value: Value) -> Json | None:
        if isinstance(value, TextValue):
            text = value.written(part["text"])
            if text is None and len(pruned(part)) == 1:
                return None
            return with_value(part, ("text",), text or "") if part["text"] else part
        if not (isinstance(value, CallValue) and value.way):
            return part
        key = key_of(part, "functionCall")
        call = part[key]
        if value in self._signatures:
            if value not in self._records:
                return None  # the first of its parts has become the whole call
            call, part = self._records.pop(value), self._signatures[value]
        if call.get("name"):
            call = renamed(call, value.way)
        if value.is_changed:
            call = call | {"args": jsondata.parse(value.restored.encode())}
        return with_value(part, (key,), call)


RELAY = GeminiRelay
