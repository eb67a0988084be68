"""Amazon Bedrock Converse."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.errors import UsageError
from schemalint.jsondata import Json, Steps, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.wire import anthropic, base
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.blocks import BlockAssembler, joined
from schemalint.wire.replies import RawCall, Reading, is_blank, name_of, noted
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot
from schemalint.wire.stop_reasons import read_stop
from schemalint.wire.tools import Declaration, Request

_MODES = {"auto": "auto", "required": "any", "named": "tool", "none": "none"}
_EVENTS = words(
    "messageStart messageStop metadata contentBlockStart contentBlockDelta contentBlockStop"
)
_DOCUMENTS = {
    "application/pdf": "pdf",
    "application/msword": "doc",
    "application/vnd.ms-excel": "xls",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
}
_OUTPUT_KEYS = ("outputConfig", "textFormat", "structure", "jsonSchema")


class Bedrock(base.Wire):
    name = "bedrock-converse"
    outputs_are_strict = True
    output_name_is_optional = True
    roles = ("user", "assistant", "system")
    media_types = "|".join([base.PICTURES, "video/(mp4|webm|mpeg)", *_DOCUMENTS])
    binary = True

    def cache_point(self, fields: Json, path: str) -> Mark | None:
        point = section(fields, "cachePoint")
        return Mark("cache", f"{path}/cachePoint", point.get("ttl")) if point else None

    def write_tool(self, tool: Declaration) -> Json:
        fields = base.declaration(tool, "inputSchema", {"json": tool.schema})
        if tool.strict is False:
            del fields["strict"]  # some models take no such field
        return {"toolSpec": fields}

    def is_request(self, body: Json) -> bool:
        return super().is_request(body) or "tools" in section(body, "toolConfig")

    def resembles(self, body: Json) -> bool:
        return "messages" in body and any(
            "type" not in block for _, block in objects(body.get("system"))
        )

    def outputs(self, body: Json) -> Iterator[Declaration]:
        path = "/" + "/".join(_OUTPUT_KEYS)
        for output in base.output_schema(section(body, *_OUTPUT_KEYS), path, self.name, True):
            with suppress(ValueError, AttributeError):  # here alone, the schema is JSON text
                output = replace(output, schema=jsondata.parse(output.schema.encode()))
            yield output

    def output_fields(self, output: Declaration) -> Json:
        text = jsondata.encode(output.schema).decode()
        return pruned({"name": output.name, "description": output.description, "schema": text})

    def write_output(self, output: Declaration) -> Json:
        form = {"type": "json_schema", "structure": {"jsonSchema": self.output_fields(output)}}
        return {"outputConfig": {"textFormat": form}}

    def choice(self, body: Json) -> Choice | None:
        choice = section(body, "toolConfig", "toolChoice")
        mode = next((ours for ours, its in _MODES.items() if its in choice), None)
        names = [section(choice, "tool").get("name")] if mode == "named" else []
        return Choice(mode, "/toolConfig/toolChoice", names) if mode else None

    def write_choice(self, mode: str, name: str | None) -> Any:
        if mode == "none":
            raise UsageError('Bedrock Converse has no tool choice "none"')
        return {_MODES[mode]: {"name": name} if name else {}}

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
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
                yield MessagePart("call", here, call_id, use.get("name"), use.get("input"), place)
            elif result and call_id not in served:
                yield MessagePart("result", here, call_id)
            elif "text" in block:
                yield MessagePart("text", here)

    def marks(self, message: Json) -> Iterator[Mark]:
        if message.get("content") == []:
            yield Mark("flaw", "", "empty-message")
        for index, block in objects(message.get("content")):
            here = f"/content/{index}"
            yield from base.text_flaws(block.get("text"), here)
            yield from filter(None, [self.cache_point(block, here)])
            if flaw := _result_flaw(section(block, "toolResult")):
                yield Mark("flaw", here, flaw)

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        for index, block in objects(body.get("system")):
            yield from filter(None, [self.cache_point(block, f"/system/{index}")])
        written, choice = section(body, "toolConfig").get("toolChoice"), self.choice(body)
        if written is not None and (not choice or len(written) > 1):
            yield Mark("choice", "/toolConfig/toolChoice", written)
        yield from anthropic.thinking_conflicts(
            section(body, "additionalModelRequestFields"), choice
        )
        if (form := section(body, "outputConfig").get("textFormat")) is not None:
            yield from _format_flaws(form, "/outputConfig/textFormat")

    def lacks_tool_list(self, body: Json) -> bool:
        messages = objects(body.get("messages"))
        entries = (entry for _, message in messages for entry in self.entries(message, ""))
        return body.get("toolConfig") is not None or any(entry.kind != "text" for entry in entries)

    def is_reply(self, value: Json) -> bool:
        return "message" in section(value, "output")

    def read(self, reply: Json) -> Reading:
        stop = read_stop(reply.get("stopReason"), reply)
        reading = Reading(stop.ending, stop.reason)
        content = _read_blocks(reply, reading)
        reading.ending = stop.given_calls(bool(reading.calls))
        while content and "reasoningContent" in content[-1]:  # a turn may not end on it
            content.pop()
        reading.messages = [{"role": "assistant", "content": content}] if content else []
        return reading

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        record |= {"toolUseId": call.id, "name": call.name, "input": arguments}

    def results(self, results: Sequence[Result]) -> list[Json]:
        blocks: list[Json] = [{"toolResult": _result(r)} for r in results if r.call.kind != "text"]
        blocks += [{"text": result.text} for result in results if result.call.kind == "text"]
        return [{"role": "user", "content": blocks}] if blocks else []

    def slots(self, message: Json) -> Iterator[Slot]:
        for index, block in objects(message.get("content")):
            steps, use = ("content", index), section(block, "toolUse")
            if use and use.get("type") != "server_tool_use":
                yield Slot("call", (*steps, "toolUse"), use, "input", steps)
            elif "text" in block:
                yield Slot("text", steps, block, "text", steps)

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [([("output", "message")], reply)] if section(reply, "output", "message") else []

    def is_event(self, event: Json) -> bool:
        # Other kinds of object have "metadata" too, so that counts only where it stands alone.
        kinds = event.keys() - {"metadata"} or event.keys()
        return any(kind in _EVENTS or kind.endswith("Exception") for kind in kinds)

    def is_bookkeeping(self, event: Json) -> bool:
        return event.keys() == {"metadata"}

    def is_first_event(self, event: Json) -> bool:
        return "messageStart" in event

    def assembler(self) -> "_Assembler":
        return _Assembler()


WIRE = Bedrock()


def _result_flaw(result: Json) -> str | None:
    content = result.get("content")
    if not result:
        return None
    if result.get("status") == "error" and not content:
        return "empty-error"
    if type(content) is not list:
        return "no-content" if content is None else "result-type"
    is_loose = any(type(part.get("json", {})) is not dict for _, part in objects(content))
    return "json-result" if is_loose else None


def _format_flaws(form: Any, path: str) -> Iterator[Mark]:
    if flaws := list(base.format_flaws(form, path, ("type", "structure"))):
        yield from flaws
    elif form["type"] != "json_schema":
        yield Mark("format", f"{path}/type", "type", form["type"])
    elif flaws := list(base.format_flaws(form["structure"], f"{path}/structure", ["jsonSchema"])):
        yield from flaws
    else:
        fields, path = form["structure"]["jsonSchema"], f"{path}/structure/jsonSchema"
        yield from base.format_flaws(fields, path, ["schema"], ("name", "description"))
        if not isinstance(section(fields).get("schema"), str | None):
            yield Mark("format", f"{path}/schema", "not-text")


def _read_blocks(reply: Json, reading: Reading) -> list[Json]:
    """Gives `reading` the text and the calls, and returns the blocks as a request takes them."""
    blocks, content = objects(section(reply, "output", "message").get("content")), list[Json]()
    results = (section(block, "toolResult") for _, block in blocks)
    answered = {result["toolUseId"] for result in results if result.get("toolUseId")}
    for position, block in blocks:
        if "toolUse" in block and not _is_served(block["toolUse"], answered):
            use = pruned(block["toolUse"])
            call = RawCall(use.get("toolUseId"), name_of(use), use.get("input"), use)
            reading.calls.append(noted(call, reply, position))
            block = {"toolUse": use}
        thought = section(block, "reasoningContent", "reasoningText").get("text")
        reading.reasoning = thought if type(thought) is str else reading.reasoning
        continues = bool(content) and "toolResult" not in content[-1]
        for _, piece in objects(section(block, "citationsContent").get("content") or [block]):
            reading.add_text(piece.get("text"), continues)
        if block := _as_input(block):
            content.append(block)
    return content


def _is_served(use: Json, answered: set[Any]) -> bool:
    """Whether the service runs this call itself. `answered` are the ids that it has results for."""
    return use.get("type") == "server_tool_use" or str(use.get("toolUseId")) in answered


def _as_input(block: Json) -> Json:
    """A block without blank text or a blank signature, which are refused. It may be left empty."""
    if "reasoningText" in section(block, "reasoningContent"):
        thought = section(block, "reasoningContent", "reasoningText")
        filled = {key: text for key, text in thought.items() if text}
        return {"reasoningContent": {"reasoningText": {"text": ""} | filled}} if filled else {}
    return {} if "text" in block and is_blank(block["text"]) else block


def _result(result: Result) -> Json:
    # A json block has to hold an object, and a text block may not be blank.
    if type(result.value) is dict and not result.files and not result.mcp:
        content = [{"json": result.value}]
    else:
        content = list(map(_block, result.blocks or ['""']))
    status = {"status": "error"} if result.failed else {}
    return {"toolUseId": result.call.id, "content": content, **status}


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"text": part}
    source = {"bytes": bytes(part.data)}
    if part.essence not in _DOCUMENTS:
        return {part.kind: {"format": part.essence.partition("/")[2], "source": source}}
    # A name takes few characters, and may stand only once in a conversation.
    words = "".join(c if c.isascii() and c.isalnum() else " " for c in part.name or "file").split()
    name = f"{' '.join(words)[:100].strip()} {os.urandom(4).hex()}".strip()
    return {"document": {"format": _DOCUMENTS[part.essence], "name": name, "source": source}}


class _Assembler(BlockAssembler):
    def __init__(self) -> None:
        super().__init__()
        self.head: Json = {}

    def feed(self, event: Json) -> None:
        for kind, body in event.items():
            index = section(body).get("contentBlockIndex")
            if kind == "contentBlockDelta" and "toolUse" in body["delta"]:
                self.calls.place(body["delta"]["toolUse"].get("input"), index)
            elif kind == "contentBlockDelta":
                prose = (key for key in ("text", "reasoningContent") if key in body["delta"])
                self.add_delta(body["delta"], index, next(prose, None))
            elif kind == "contentBlockStart":
                self._start(body["start"], index)
            elif kind == "contentBlockStop":
                self.stop(index)
            elif kind in ("messageStop", "metadata"):
                self.head |= body
                self.end(body.get("stopReason") or self.reason)
            elif kind.endswith("Exception"):
                self.head["error"] = {"type": kind} | body

    def _start(self, start: Json, index: Any) -> None:
        self.end(None)
        if "toolUse" in start:
            use = start["toolUse"]
            self.start_call(use, index, name_of(use), use.get("toolUseId"), use.get("input"))
        else:
            self.start_other(start, index)

    def write_call(self, head: Json, arguments: Json) -> Json:
        return {"toolUse": head | {"input": arguments}}

    def write_other(self, head: Json, deltas: list[Json]) -> Json:
        def pieces(*keys: str) -> list[Any]:
            holders = (section(delta, *keys[:-1]) for delta in deltas)
            return [holder[keys[-1]] for holder in holders if keys[-1] in holder]

        if "toolResult" in head:
            content = [block for blocks in pieces("toolResult") for block in blocks]
            return {"toolResult": head["toolResult"] | {"content": content}}
        if data := pieces("image", "source", "bytes"):
            return {"image": section(head, "image") | {"source": {"bytes": data[0][:0].join(data)}}}
        if data := pieces("reasoningContent", "redactedContent"):
            return {"reasoningContent": {"redactedContent": data[0][:0].join(data)}}
        if thoughts := pieces("reasoningContent"):
            thought = {"text": joined(thoughts, "text"), "signature": joined(thoughts, "signature")}
            return {"reasoningContent": {"reasoningText": thought}}
        text = {"text": joined(deltas, "text")}
        cited = pieces("citation")
        return {"citationsContent": {"content": [text], "citations": cited}} if cited else text

    def reply(self) -> Json:
        content, notes = self.content()
        output = {"message": {"role": "assistant", "content": content}}
        return self.head | {"stopReason": self.reason, "output": output} | notes
