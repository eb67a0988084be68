"""Rewrites a whole reply."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from schemalint import jsondata
from schemalint.jsondata import Json, Steps, lookup
from schemalint.wire.base import Wire
from schemalint.wire.replies import MISPLACED, Ending, holds_arguments, is_blank, is_empty
from schemalint.wire.rewriting.held_values import CallValue, TextValue, Value, Values
from schemalint.wire.rewriting.ways import Way, Ways, renamed
from schemalint.wire.slots import Editor, Slot

# The SDKs' parse() puts the value of a JSON text beside it.
_PARSED_KEYS = ("parsed", "parsed_arguments", "parsed_output")
# The values that a stream has brought already, by `keys_of`.
Streamed = Mapping[tuple[Any, ...], CallValue | TextValue]
_Placed = tuple[Steps, Slot]  # a slot, and the steps to its message


def keys_of(id: Any, name: Any, text: Any) -> list[tuple[Any, ...]]:
    """The keys that match a streamed value to a later event that repeats it, the surest first."""
    return [(str(name), text), *([(str(id),)] if id else [])]


class ReplyRewriter:
    """Used once, for one reply or for one event that holds whole messages."""

    def __init__(self, wire: Wire, ways: Ways, root: Json, streamed: Streamed | None = None):
        self._wire, self._ways, self._root = wire, ways, root
        self._streamed = streamed or {}
        self._editor = Editor(root)

    def reply(self) -> Json:
        """The same object if nothing in it changes. Raises RestoreError."""
        for messages, alone in self._wire.alternatives(self._root):
            self._rewrite(messages, alone)
        for key, original in self._ways.echoes.items():
            if echo := self._root.get(key):
                is_merged = type(echo) is type(original) is dict  # it has the server's defaults
                self._editor.at(())[key] = echo | original if is_merged else original
        rewritten: Json = self._editor.result()
        return rewritten

    def message(self, steps: Steps, ending: Ending) -> Json:
        """For an event with one message at `steps`."""
        self._rewrite([steps], ending)
        rewritten: Json = self._editor.result()
        return rewritten

    def _rewrite(self, messages: list[Steps], ending: Ending | Json) -> None:
        """`ending` may be a reply in place of an `Ending`. It is then read only if needed."""
        values, found = Values(), list[tuple[list[_Placed], CallValue | TextValue]]()
        for run in self._runs(messages):
            if (value := self._value(run, values)) and value.way:
                found.append((run, value))
        if any(not value.is_settled for _, value in found):
            values.finish(ending if isinstance(ending, str) else self._wire.ending(ending))
        for run, value in found:
            if isinstance(value, CallValue):
                self._write_call(*run[0], value)
            elif value.is_changed:
                self._write_text(run, value)

    def _runs(self, messages: list[Steps]) -> Iterator[list[_Placed]]:
        """Each slot by itself, but for the parts of one text, which come together."""
        for steps in messages:
            run: list[_Placed] = []
            for slot in self._wire.slots(lookup(self._root, steps)):
                if run and not _continues(run[-1][1], slot):
                    yield run
                    run = []
                run.append((steps, slot))
            yield from filter(None, [run])

    def _value(self, run: list[_Placed], values: Values) -> CallValue | TextValue | None:
        steps, slot = run[0]
        if slot.kind == "text":
            return self._text_value([slot for _, slot in run], values)
        way = self._ways.find(slot.name, slot.group)
        if slot.kind == "call":
            return self._call_value(slot, way, values)
        if way and slot.kind == "definition":
            self._update(steps, slot, slot.fields | way.definition())
        elif way:
            self._update(steps, slot, renamed(slot.fields, way, slot.key))
        return None

    def _known(self, id: Any, name: Any, text: str) -> CallValue | TextValue | None:
        known = (self._streamed.get(key) for key in keys_of(id, name, text))
        return next(filter(None, known), None)

    def _text_value(self, slots: list[Slot], values: Values) -> CallValue | TextValue | None:
        text = "".join(own for slot in slots if type(own := slot.fields.get(slot.key)) is str)
        if self._ways.answer is None:
            if text:
                values.open(Value())  # which shows that the model had finished a call before it
            return None
        if known := self._known(slots[0].id, None, text):
            return known
        if is_blank(text):
            return None
        values.open(value := TextValue(self._ways.answer, is_at_hand=True))
        value.add(text)
        return value

    def _call_value(self, slot: Slot, way: Way | None, values: Values) -> CallValue | TextValue:
        sent = slot.fields.get(slot.key)
        text = sent if type(sent) is str or way is None else json.dumps(sent or {})
        if way and (known := self._known(slot.id, slot.name, str(text))):
            return known
        values.open(value := CallValue(way, is_at_hand=True))
        if way and way.is_reshaped and is_empty(sent) and holds_arguments(slot.fields):
            raise way.refusal(MISPLACED, "stopped")
        value.add(text)
        if slot.is_finished:
            values.close(value)
        elif slot.is_finished is False:
            value.settle("cut-off")
        return value

    def _write_call(self, steps: Steps, slot: Slot, value: CallValue) -> None:
        if value.is_left_out:
            self._remove(steps, slot)
        elif value.way:
            fields = renamed(slot.fields, value.way)
            if value.is_changed:
                is_text = (
                    self._wire.arguments_type is str and type(fields.get(slot.key)) is not dict
                )
                restored = value.restored if is_text else jsondata.parse(value.restored.encode())
                fields = fields | {slot.key: restored} | _parsed(fields, value.restored)
            self._update(steps, slot, fields)

    def _write_text(self, run: list[_Placed], value: TextValue) -> None:
        whole = text = value.finished("")
        for steps, slot in run:
            is_signed = any("ignature" in key for key in slot.fields)
            if value.is_left_out or not (text or is_signed):
                self._remove(steps, slot)
            else:
                self._update(
                    steps, slot, slot.fields | {slot.key: text} | _parsed(slot.fields, text)
                )
            text = ""
        if self._root.get("output_text") == value.sent:  # a copy that some servers and SDKs add
            self._editor.at(())["output_text"] = whole

    def _update(self, steps: Steps, slot: Slot, fields: Json) -> None:
        if fields is not slot.fields:
            self._editor.at(steps + slot.steps).update(fields)

    def _remove(self, steps: Steps, slot: Slot) -> None:
        if slot.entry == (self._wire.content_key,):
            self._editor.at(steps)[self._wire.content_key] = None
            return
        self._editor.remove(steps + slot.entry)
        # An empty list of calls is refused when the client sends the message back.
        is_listed_call = len(slot.entry) == 2 and slot.entry[0] != self._wire.content_key
        if is_listed_call and self._editor.is_emptied(steps + slot.entry[:1]):
            self._editor.remove(steps + slot.entry[:1])


def _continues(earlier: Slot, later: Slot) -> bool:
    if not (earlier.kind == later.kind == "text" and earlier.steps and later.steps):
        return False
    return later.steps[-1] == int(earlier.steps[-1]) + 1


def _parsed(fields: Json, text: str) -> Json:
    keys = [key for key in _PARSED_KEYS if type(fields.get(key)) in (dict, list)]
    try:
        return {key: json.loads(text) for key in keys}
    except ValueError:
        return dict.fromkeys(keys)
