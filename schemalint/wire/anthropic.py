"""Anthropic Messages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, objects, section
from schemalint.wire import base
from schemalint.wire.base import Choice, Part, RawCall, Result
from schemalint.wire.tools import Declaration

_MODES = {"auto": "auto", "required": "any", "none": "none", "named": "tool"}
_NORMAL_STOPS = (None, "tool_use", "end_turn", "pause_turn")


class Anthropic(base.Wire):
    name = "anthropic-messages"
    target = "anthropic"
    roles = ("user", "assistant", "system")

    def outputs(self, body: Json) -> Iterator[Declaration]:
        for keys in (("output_config", "format"), ("output_format",)):
            yield from base.output_schema(
                section(body, *keys), "/" + "/".join(keys), self.name, True
            )

    def choice(self, body: Json) -> Choice | None:
        choice = section(body, "tool_choice")
        mode = next((ours for ours, its in _MODES.items() if its == choice.get("type")), None)
        names = [choice["name"]] if "name" in choice else []
        return Choice(mode, "/tool_choice", names) if mode else None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        if type(message.get("content")) is str:
            yield Part("text", f"{path}/content")
        for index, block in objects(message.get("content")):
            here, kind = f"{path}/content/{index}", block.get("type")
            if kind == "tool_use":
                name, arguments = block.get("name"), block.get("input")
                yield Part("call", here, block.get("id"), name, arguments, f"{here}/input")
            elif kind == "tool_result":
                yield Part("result", here, block.get("tool_use_id"))
            elif kind == "text":
                yield Part("text", here)

    def is_continued(self, body: Json) -> bool:
        # A result marked as running may be followed by others for the same call, turns later.
        return any(
            block.get("status") == "running"
            for _, message in objects(body.get("messages"))
            for _, block in objects(message.get("content"))
        )

    def write_tool(self, tool: Declaration) -> Json:
        return base.declaration(tool, "input_schema", tool.schema)

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": _MODES[mode]} | ({"name": name} if name else {})

    def is_reply(self, value: Json) -> bool:
        return type(value.get("content")) is list and ("role" in value or "stop_reason" in value)

    def calls(self, reply: Json) -> list[RawCall]:
        calls = [
            RawCall(block.get("id"), str(block.get("name") or ""), block.get("input"))
            for _, block in objects(reply.get("content"))
            if block.get("type") == "tool_use"
        ]
        calls, reason = base.with_notes(calls, reply), reply.get("stop_reason")
        if reason in _NORMAL_STOPS:
            return calls
        return base.stopped(
            calls, reason, reason in ("max_tokens", "model_context_window_exceeded")
        )

    def turn(self, reply: Json) -> list[Json]:
        for _, block in objects(reply.get("content")):
            block.pop("parsed_output", None)  # the SDK's parse() helper adds it
        return [{"role": "assistant", "content": reply["content"]}] if reply["content"] else []

    def results(self, results: Sequence[Result]) -> list[Json]:
        blocks = [
            {"type": "tool_result", "tool_use_id": result.call.id, "content": result.text}
            | ({"is_error": True} if result.failed else {})
            for result in results
        ]
        return [{"role": "user", "content": blocks}] if blocks else []

    def assembler(self) -> base.Assembler:
        return _Assembler()


class _Assembler(base.Assembler):
    def __init__(self) -> None:
        self.message: Json = {"type": "message", "role": "assistant", "stop_reason": None}
        self.blocks: dict[Any, Json] = {}
        self.pieces: defaultdict[Any, defaultdict[str, list[Any]]] = defaultdict(
            lambda: defaultdict(list)
        )
        self.finished: set[Any] = set()

    def feed(self, event: Json) -> None:
        kind, index = event.get("type"), event.get("index")
        if kind == "content_block_delta":
            for key, piece in section(event, "delta").items():
                if key != "type" and piece is not None:
                    self.pieces[index][key].append(piece)
        elif kind == "content_block_start":
            self.blocks[index] = section(event, "content_block")
        elif kind == "content_block_stop":
            self.finished.add(index)
        elif kind == "message_start":
            self.message |= section(event, "message")
        elif kind == "message_delta":
            usage = section(self.message, "usage") | section(event, "usage")
            self.message |= section(event, "delta") | {"usage": usage}
        elif kind == "error":
            self.message["stop_reason"] = "error"

    def reply(self) -> Json:
        content = [block for _, block in objects(self.message.get("content"))]
        notes = {}
        for index, start in self.blocks.items():
            block, pieces = dict(start), dict(self.pieces[index])
            fragments = pieces.pop("partial_json", [])
            # A block also stops when the token limit cuts it, so an empty one proves nothing yet.
            whole = index in self.finished and bool(any(fragments) or self.message["stop_reason"])
            if "input" in block and (any(fragments) or not whole):
                block["input"], notes[str(block.get("id"))] = base.parse_fragments(fragments, whole)
            if "citation" in pieces:
                block["citations"] = pieces.pop("citation")
            for key, parts in pieces.items():
                block[key] = (block.get(key) or "") + "".join(map(str, parts))
            content.append(block)
        notes = {id: note for id, note in notes.items() if note}
        return self.message | {"content": content} | ({base.NOTES: notes} if notes else {})
