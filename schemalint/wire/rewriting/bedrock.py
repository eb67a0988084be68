"""Rewrites a stream of Amazon Bedrock Converse."""

from typing import Any

from schemalint.jsondata import Json, section
from schemalint.wire.rewriting.held_values import CallValue, ServedCall, TextValue, Value
from schemalint.wire.rewriting.relay import BlockRelay, call_head, with_piece, with_value
from schemalint.wire.stop_reasons import stated_ending

_START, _DELTA, _STOP = _BLOCK_EVENTS = "contentBlockStart", "contentBlockDelta", "contentBlockStop"


class BedrockRelay(BlockRelay):
    def read(self, event: Json) -> Value | None:
        index, delta = self.index_of(event), section(event, _DELTA, "delta")
        if _START in event:
            return self._start(section(event, _START, "start", "toolUse"), index)
        if "toolUse" in delta:
            piece = section(delta, "toolUse").get("input")
            return self.add_arguments(self.by_index.get(index), piece)
        if "text" in delta and self.ways.answer:
            return self.add_text(index, delta["text"])
        if delta:  # text and reasoning have no event for their start
            return self.by_index.get(index) or self.start(index, Value())
        if _STOP in event:
            return self.stop(self.by_index.get(index))
        if stop := section(event, "messageStop"):
            self.finish(stated_ending(stop.get("stopReason"), stop))
        elif any(kind.endswith("Exception") for kind in event):
            self.finish("unknown")
        return None

    def _start(self, use: Json, index: Any) -> Value:
        if use and use.get("type") != "server_tool_use":
            return self.start_call(index, use.get("name"), use.get("input"))
        return self.start(index, ServedCall() if use else Value())

    def write(self, event: Json, value: CallValue | TextValue) -> Json | None:
        delta = section(event, _DELTA, "delta")
        if isinstance(value, TextValue):
            return with_piece(event, (_DELTA, "delta", "text"), value) if delta else event
        if _START in event:
            keys = (_START, "start", "toolUse")
            return with_value(event, keys, call_head(section(event, *keys), "input", value))
        if "toolUse" in delta:
            return with_piece(event, (_DELTA, "delta", "toolUse", "input"), value)
        return event

    def index_of(self, event: Json) -> Any:
        return section(event, _kind(event)).get("contentBlockIndex")

    def with_index(self, event: Json, index: int) -> Json:
        return with_value(event, (_kind(event), "contentBlockIndex"), index)

    def failure(self, message: str) -> list[Json]:
        return [{"modelStreamErrorException": self.wire.failure(message)}]


def _kind(event: Json) -> str:
    return next((kind for kind in _BLOCK_EVENTS if kind in event), "")


RELAY = BedrockRelay
