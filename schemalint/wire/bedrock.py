"""Amazon Bedrock Converse."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from schemalint import jsondata
from schemalint.errors import UsageError
from schemalint.jsondata import Json, objects, section
from schemalint.wire import base
from schemalint.wire.base import Choice, Part, RawCall, Result
from schemalint.wire.tools import Declaration

_MODES = {"auto": "auto", "required": "any", "named": "tool", "none": "none"}


class Bedrock(base.Wire):
    name = "bedrock-converse"
    target = "bedrock"
    roles = ("user", "assistant", "system")

    def outputs(self, body: Json) -> Iterator[Declaration]:
        keys = ("outputConfig", "textFormat", "structure", "jsonSchema")
        for output in base.output_schema(
            section(body, *keys), "/" + "/".join(keys), self.name, True
        ):
            with suppress(ValueError, AttributeError):  # here alone, the schema is JSON text
                output.schema = jsondata.parse(output.schema.encode())
            yield output

    def choice(self, body: Json) -> Choice | None:
        choice = section(body, "toolConfig", "toolChoice")
        mode = next((ours for ours, its in _MODES.items() if its in choice), None)
        names = [section(choice, "tool").get("name")] if mode == "named" else []
        return Choice(mode, "/toolConfig/toolChoice", names) if mode else None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        blocks = objects(message.get("content"))
        # The service answers its own tools within the same message.
        served = [
            use.get("toolUseId")
            for _, block in blocks
            if (use := section(block, "toolUse")).get("type") == "server_tool_use"
        ]
        for index, block in blocks:
            here = f"{path}/content/{index}"
            use, result = section(block, "toolUse"), section(block, "toolResult")
            call_id = (use or result).get("toolUseId")
            if use and call_id not in served:
                place = f"{here}/toolUse/input"
                yield Part("call", here, call_id, use.get("name"), use.get("input"), place)
            elif result and call_id not in served:
                is_mute = result.get("status") == "error" and not result.get("content")
                yield Part("result", here, call_id, flaw="empty-error" if is_mute else None)
            elif "text" in block:
                yield Part("text", here)

    def lacks_tool_list(self, body: Json) -> bool:
        messages = objects(body.get("messages"))
        entries = (entry for _, message in messages for entry in self.entries(message, ""))
        return body.get("toolConfig") is not None or any(entry.kind != "text" for entry in entries)

    def write_tool(self, tool: Declaration) -> Json:
        return {"toolSpec": base.declaration(tool, "inputSchema", {"json": tool.schema})}

    def write_choice(self, mode: str, name: str | None) -> Any:
        if mode == "none":
            raise UsageError('Bedrock Converse has no tool choice "none"')
        return {_MODES[mode]: {"name": name} if name else {}}

    def is_reply(self, value: Json) -> bool:
        return "message" in section(value, "output")

    def calls(self, reply: Json) -> list[RawCall]:
        blocks = objects(section(reply, "output", "message").get("content"))
        calls = [
            RawCall(use.get("toolUseId"), str(use.get("name") or ""), use.get("input"))
            for _, block in blocks
            if (use := section(block, "toolUse")) and use.get("type") != "server_tool_use"
        ]
        calls, reason = base.with_notes(calls, reply), reply.get("stopReason")
        if reason in (None, "tool_use", "end_turn"):
            return calls
        return base.stopped(
            calls, reason, reason in ("max_tokens", "model_context_window_exceeded")
        )

    def turn(self, reply: Json) -> list[Json]:
        message = section(reply, "output", "message")
        return [message] if message.get("content") else []

    def results(self, results: Sequence[Result]) -> list[Json]:
        blocks = [{"toolResult": _result(result)} for result in results]
        return [{"role": "user", "content": blocks}] if blocks else []

    def assembler(self) -> base.Assembler:
        return _Assembler()


def _result(result: Result) -> Json:
    # A json block has to hold an object, and a text block may not be blank.
    if type(result.output) is dict:
        block: Json = {"json": result.output}
    else:
        block = {"text": result.text if result.text.strip() else '""'}
    status = {"status": "error"} if result.failed else {}
    return {"toolUseId": result.call.id, "content": [block], **status}


class _Assembler(base.Assembler):
    def __init__(self) -> None:
        self.head: Json = {"stopReason": None}
        self.starts: dict[Any, Json] = {}
        self.deltas: defaultdict[Any, list[Json]] = defaultdict(list)
        self.finished: set[Any] = set()

    def feed(self, event: Json) -> None:
        for kind in event:
            body = section(event, kind)
            index = body.get("contentBlockIndex")
            if kind == "contentBlockDelta":
                self.starts.setdefault(index, {})
                self.deltas[index].append(section(body, "delta"))
            elif kind == "contentBlockStart":
                self.starts[index] = section(body, "start")
            elif kind == "contentBlockStop":
                self.finished.add(index)
            elif kind in ("messageStop", "metadata"):
                self.head |= body
            elif kind.endswith("Exception"):
                self.head["stopReason"] = kind

    def reply(self) -> Json:
        notes: Json = {}
        content = [block for index in self.starts if (block := self._block(index, notes))]
        output = {"message": {"role": "assistant", "content": content}}
        return self.head | {"output": output} | ({base.NOTES: notes} if notes else {})

    def _block(self, index: Any, notes: Json) -> Json:
        start, deltas = self.starts[index], self.deltas[index]

        def pieces(*keys: str) -> list[Any]:
            holders = (section(delta, *keys[:-1]) for delta in deltas)
            return [holder[keys[-1]] for holder in holders if keys[-1] in holder]

        if use := section(start, "toolUse"):
            fragments = pieces("toolUse", "input")
            whole = index in self.finished and bool(any(fragments) or self.head["stopReason"])
            arguments, note = base.parse_fragments(fragments, whole)
            if note:
                notes[str(use.get("toolUseId"))] = note
            return {"toolUse": use | {"input": arguments}}
        if result := section(start, "toolResult"):
            content = [block for blocks in pieces("toolResult") for block in blocks]
            return {"toolResult": result | {"content": content}}
        if redacted := pieces("reasoningContent", "redactedContent"):
            return {"reasoningContent": {"redactedContent": redacted[0][:0].join(redacted)}}
        if pieces("reasoningContent"):
            joined = {
                key: "".join(pieces("reasoningContent", key)) for key in ("text", "signature")
            }
            thought = {key: text for key, text in joined.items() if text or key == "text"}
            return {"reasoningContent": {"reasoningText": thought}}
        text = "".join(pieces("text"))
        return {"text": text} if text.strip() else {}
