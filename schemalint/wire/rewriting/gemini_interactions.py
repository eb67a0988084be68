"""Rewrites a stream of Gemini Interactions."""

from typing import Any

from schemalint.jsondata import Json, objects, section
from schemalint.wire.rewriting.held_values import CallValue, ServedCall, TextValue, Value
from schemalint.wire.rewriting.relay import ListingRelay, call_head, with_piece, with_value
from schemalint.wire.slots import Editor
from schemalint.wire.stop_reasons import stated_ending


class InteractionsRelay(ListingRelay):
    reply_key = "interaction"

    def read(self, event: Json) -> Value | None:
        kind, index, delta = event["event_type"], event.get("index"), section(event, "delta")
        if kind == "step.start":
            return self._start(section(event, "step"), index)
        if kind == "step.stop":
            return self.stop(self.by_index.get(index))
        if kind == "step.delta" and delta.get("type") == "arguments_delta":
            return self.add_arguments(self.by_index.get(index), delta.get("arguments"))
        if kind == "step.delta" and delta.get("type") == "text":
            return self.add_text(index, delta.get("text"))
        if kind == "step.delta":
            return self.by_index.get(index)
        status = event.get("status") or section(event, "interaction").get("status")
        if kind == "interaction.completed" or status not in (None, "in_progress", "queued"):
            self.finish(stated_ending(status, event))
        return None

    def _start(self, step: Json, index: Any) -> Value:
        if step.get("type") == "function_call":
            call = self.start_call(index, step.get("name"), step.get("arguments"))
            self.listed.append((step.get("id"), step.get("name"), call))
            return call
        if step.get("type") != "model_output":
            return self.start(index, ServedCall() if "id" in step else Value())
        value = self.start_text(index)
        if isinstance(value, TextValue):
            self.listed.append((None, None, value))
            for _, part in objects(step.get("content")):
                value.add(part.get("text"))
        return value

    def write(self, event: Json, value: CallValue | TextValue) -> Json | None:
        if event["event_type"] == "step.delta":
            key = "arguments" if isinstance(value, CallValue) else "text"
            return with_piece(event, ("delta", key), value)
        if event["event_type"] != "step.start":
            return event
        if isinstance(value, CallValue):
            return with_value(event, ("step",), call_head(event["step"], "arguments", value))
        editor = Editor(event)
        for index, part in objects(event["step"].get("content")):
            if (text := value.written(part.get("text"))) is not part.get("text"):
                editor.at(("step", "content", index))["text"] = text or ""
        written: Json = editor.result()
        return written

    def failure(self, message: str) -> list[Json]:
        return [{"event_type": "error", "error": {"code": "internal_error", "message": message}}]


RELAY = InteractionsRelay
