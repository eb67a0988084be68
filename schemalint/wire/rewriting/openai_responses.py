"""Rewrites a stream of OpenAI Responses."""

from typing import Any

from schemalint.jsondata import Json, objects, section
from schemalint.wire.base import Wire
from schemalint.wire.openai_responses import LAST_EVENTS
from schemalint.wire.rewriting.held_values import CallValue, TextValue, Value
from schemalint.wire.rewriting.relay import ListingRelay, call_head, with_piece, with_value
from schemalint.wire.rewriting.replies import ReplyRewriter
from schemalint.wire.rewriting.ways import Ways, renamed, with_fields
from schemalint.wire.slots import Editor

_ITEM_TYPES = {
    "function_call_arguments": "function_call",
    "output_text": "message",
    "refusal": "message",
    "content_part": "message",
}


class ResponsesRelay(ListingRelay):
    reply_key = "response"

    def __init__(self, wire: Wire, ways: Ways) -> None:
        super().__init__(wire, ways)
        # Items by their type, and an id, an index, or None for the latest.
        self._items: dict[tuple[Any, Any], Value] = {}
        self._response: Json = {}
        self._first_parts: dict[Value, Any] = {}  # the part of each message that has its text
        self._next_number: int | None = None
        self._has_waited = False

    def feed(self, event: Json) -> list[Json]:
        events = super().feed(event)
        self._has_waited |= len(events) != 1
        return list(map(self._numbered, events))

    def end(self) -> list[Json]:
        return list(map(self._numbered, super().end()))

    def _numbered(self, event: Json) -> Json:
        """Keeps the sequence numbers in order and without gaps, where events were joined."""
        if type(number := event.get("sequence_number")) is not int:
            return event
        if self._has_waited and self._next_number is not None:
            number = self._next_number
        self._next_number = number + 1
        return with_fields(event, {"sequence_number": number})

    def read(self, event: Json) -> Value | None:
        kind = event["type"].removeprefix("response.")
        if kind == "output_item.added":
            return self._start(section(event, "item"), event.get("output_index"))
        if kind == "output_item.done":
            return self._finish_item(section(event, "item"), event.get("output_index"))
        if response := section(event, "response"):
            self._response = response
            if kind in LAST_EVENTS:
                self._finish_response(response, kind)
            return None
        if item_type := _ITEM_TYPES.get(kind.partition(".")[0]):
            return self._fill(event, kind, item_type)
        return self.by_index.get(event["output_index"]) if "output_index" in event else None

    def _find(self, item_type: Any, index: Any, *ids: Any) -> Value | None:
        """llama.cpp gives no index, and some gateways give each event another id."""
        marks = [*(str(id) for id in ids if id), index]
        return next(filter(None, (self._items.get((item_type, mark)) for mark in marks)), None)

    def _start(self, item: Json, index: Any) -> Value:
        value: Value
        item_type, name = str(item.get("type")), item.get("name")
        if item_type == "function_call":
            value = self.start_call(index, name, item.get("arguments"), item.get("namespace"))
            value.is_named = bool(name)
            self.listed.append((item.get("call_id"), name, value))
        elif item_type == "message":
            value = self.start_text(index)
        else:
            value = self.start(index, Value())
        if isinstance(value, TextValue):
            value.may_answer = item.get("phase") != "commentary"
            self.listed.append((item.get("id"), None, value))
        ids = (str(id) for id in (item.get("id"), item.get("call_id")) if id)
        self._items |= {(item_type, mark): value for mark in (*ids, index, None)}
        return value

    def _fill(self, event: Json, kind: str, item_type: str) -> Value | None:
        index = event.get("output_index")
        value = self._find(item_type, index, event.get("item_id"))
        if value is None:
            value = self._start({"type": item_type, "id": event.get("item_id")}, index)
        if kind == "function_call_arguments.delta":
            return self.add_arguments(value, event.get("delta"))
        if isinstance(value, CallValue):
            value.say_whole(event.get("arguments"))
        elif isinstance(value, TextValue):
            if kind.startswith("refusal"):
                value.let_go()
            elif kind.startswith("output_text"):
                self._first_parts.setdefault(value, event.get("content_index"))
                value.add(event.get("delta"))
                value.say_whole(event.get("text"))
        return value

    def _finish_item(self, item: Json, index: Any) -> Value:
        value = self._find(str(item.get("type")), index, item.get("call_id"), item.get("id"))
        if value is None or (value.is_closed and not self._is_repeat(item)):
            value = self._start(item | {"arguments": ""}, index)
        self._say_whole(item, value)
        if item.get("status") == "incomplete" and not value.is_settled:
            value.settle("cut-off")
        self.values.close(value)
        return value

    def _is_repeat(self, item: Json) -> bool:
        return (str(item.get("type")), str(item.get("call_id") or item.get("id"))) in self._items

    def _say_whole(self, item: Json, value: Value | None) -> None:
        if isinstance(value, CallValue):
            way = self.ways.find(item.get("name"), item.get("namespace"))
            if not (value.is_named or value.is_settled):
                value.way, value.is_named = way, True
                self.listed.append((item.get("call_id"), item.get("name"), value))
            if way and way is not value.way:
                raise way.refusal("its name came only after its arguments", "stopped")
            value.say_whole(item.get("arguments"))
        elif isinstance(value, TextValue):
            value.say_whole("".join(part.get("text") or "" for _, part in _text_parts(item)))

    def _finish_response(self, response: Json, kind: str) -> None:
        for _, item in objects(response.get("output")):
            value = self._find(str(item.get("type")), "", item.get("call_id"), item.get("id"))
            if value and not value.is_settled:
                self._say_whole(item, value)
        # The kind of event outranks the status in it, which gateways fill in carelessly.
        status = response.get("status") if kind in ("completed", "done") else kind
        self.finish(self.wire.ending(response | {"status": status}))

    def write(self, event: Json, value: CallValue | TextValue) -> Json | None:
        kind = event["type"].removeprefix("response.")
        if kind in ("function_call_arguments.delta", "output_text.delta"):
            return with_piece(event, ("delta",), value)
        if isinstance(value, TextValue):
            return self._write_text(event, kind, value)
        if kind == "output_item.added":
            return with_value(event, ("item",), call_head(event["item"], "arguments", value, str))
        if kind == "output_item.done":
            return with_value(event, ("item",), _finished_call(event["item"], value))
        return _finished_call(event, value) if "arguments" in event else event

    def _write_text(self, event: Json, kind: str, value: TextValue) -> Json:
        if not value.is_changed:
            return event
        is_first = self._first_parts.get(value, 0) == event.get("content_index", 0)
        text = value.finished("") if is_first or "content_index" not in event else ""
        if kind == "output_text.done":
            return event | {"text": text}
        if kind.startswith("content_part") and section(event, "part").get("text"):
            return with_value(event, ("part", "text"), text)
        editor = Editor(event)
        for index, part in _text_parts(section(event, "item")):
            if part.get("text") or kind == "output_item.done":
                editor.at(("item", "content", index))["text"], text = text, ""
        written: Json = editor.result()
        return written

    def write_other(self, event: Json) -> Json:
        if section(event, "item").get("tools"):  # a search lists the tools that it found
            return ReplyRewriter(self.wire, self.ways, event).message(("item",), "pause")
        return super().write_other(event)

    def index_of(self, event: Json) -> Any:
        return event.get("output_index")

    def with_index(self, event: Json, index: int) -> Json:
        return event | {"output_index": index}

    def failure(self, message: str) -> list[Json]:
        """Python's SDK raises for the first event, and Codex reads only the second."""
        body = self.wire.failure(message)
        error = {"code": "server_error", "message": message}
        started = {key: self._response.get(key) for key in ("id", "created_at", "model")}
        failed = started | {"object": "response", "status": "failed", "output": [], "error": error}
        number = self._next_number or 0
        return [
            {"type": "error", "sequence_number": number, "param": None} | error | body,
            {"type": "response.failed", "sequence_number": number + 1, "response": failed},
        ]


def _text_parts(item: Json) -> list[tuple[int, Json]]:
    return [(n, part) for n, part in objects(item.get("content")) if "text" in part]


def _finished_call(fields: Json, value: CallValue) -> Json:
    if value.way and "name" in fields:
        fields = renamed(fields, value.way)
    return with_value(fields, ("arguments",), value.finished(fields.get("arguments")))


RELAY = ResponsesRelay
