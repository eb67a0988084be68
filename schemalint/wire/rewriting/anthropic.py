"""Rewrites a stream of Anthropic Messages."""

from schemalint.jsondata import Json, section
from schemalint.wire.rewriting.held_values import CallValue, ServedCall, TextValue, Value
from schemalint.wire.rewriting.relay import BlockRelay, call_head, with_piece, with_value
from schemalint.wire.rewriting.replies import ReplyRewriter
from schemalint.wire.stop_reasons import stated_ending


class AnthropicRelay(BlockRelay):
    def read(self, event: Json) -> Value | None:
        kind, index, delta = event["type"], event.get("index"), section(event, "delta")
        if kind == "content_block_start":
            return self._start(section(event, "content_block"), index)
        if kind == "content_block_delta" and "partial_json" in delta:
            return self.add_arguments(self.by_index.get(index), delta["partial_json"])
        if kind == "content_block_delta" and delta.get("type") == "text_delta":
            return self.add_text(index, delta.get("text"))
        value = self.by_index.get(index)
        if kind == "content_block_stop":
            if value and event.get("incomplete") and not value.is_settled:
                value.settle("cut-off")
            return self.stop(value)
        if reason := delta.get("stop_reason"):
            self.finish(stated_ending(reason, delta))
        elif kind == "message_stop":
            self.finish("normal")
        return value if kind == "content_block_delta" else None

    def _start(self, block: Json, index: object) -> Value:
        kind = str(block.get("type"))
        if kind == "text":
            return self.start_text(index, block.get("text"))
        if kind == "tool_use" and not block.get("toolset_name"):
            return self.start_call(index, block.get("name"), block.get("input"))
        if kind == "fallback":  # another model takes over from one that declined
            self.finish("refused")
        return self.start(index, ServedCall() if kind.endswith("tool_use") else Value())

    def write(self, event: Json, value: CallValue | TextValue) -> Json | None:
        is_call = isinstance(value, CallValue)
        if event["type"] == "content_block_delta":
            return with_piece(event, ("delta", "partial_json" if is_call else "text"), value)
        if event["type"] != "content_block_start":
            return event
        if isinstance(value, CallValue):
            head = call_head(event["content_block"], "input", value)
            return with_value(event, ("content_block",), head)
        return with_piece(event, ("content_block", "text"), value)

    def write_other(self, event: Json) -> Json:
        if section(event, "message").get("content"):  # a program's calls come whole
            return ReplyRewriter(self.wire, self.ways, event).message(("message",), "pause")
        if str(section(event, "content_block").get("type")).endswith("tool_result"):
            message = {"content": [event["content_block"]]}  # a search names the tools it found
            [block] = ReplyRewriter(self.wire, self.ways, message).message((), "pause")["content"]
            return with_value(event, ("content_block",), block)
        return event


RELAY = AnthropicRelay
