"""Anthropic Messages."""

from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, Steps, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.wire import base, failures
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.blocks import Block, BlockAssembler, joined
from schemalint.wire.replies import RawCall, Reading, is_blank, name_of, noted
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot, text_slots
from schemalint.wire.stop_reasons import read_stop
from schemalint.wire.streams import StreamedCall
from schemalint.wire.tools import BuiltIn, Declaration, Request

_MODES = {"auto": "auto", "required": "any", "none": "none", "named": "tool"}
_THINKING = words("thinking redacted_thinking")
# Blocks that are not sent back if they precede a fallback.
_DECLINED = _THINKING | words("connector_text tool_use")
_SERVED = words("server_tool_use mcp_tool_use")
_OUTPUT_KEYS = (("output_config", "format"), ("output_format",))
_ERRORS = {403: "permission_error", 404: "not_found_error", 413: "request_too_large"}
_BLOCK_OF_DELTA = {"text_delta": "text", "thinking_delta": "thinking"}
_EVENTS = words(
    """message_start message_delta message_stop content_block_start content_block_delta
    content_block_stop ping
    text citation thinking signature input_json compaction"""  # the SDK's stream() adds these
)


class Anthropic(base.Wire):
    name = "anthropic-messages"
    outputs_are_strict = True
    roles = ("user", "assistant", "system")
    media_types = f"{base.PICTURES}|application/pdf"

    def cache_point(self, fields: Json, path: str) -> Mark | None:
        control = section(fields, "cache_control")
        return Mark("cache", f"{path}/cache_control", control.get("ttl")) if control else None

    def write_tool(self, tool: Declaration) -> Json:
        return base.declaration(tool, "input_schema", tool.schema)

    def resembles(self, body: Json) -> bool:
        if "messages" not in body:
            return False
        system = body.get("system")  # Bedrock has one too, of blocks without a type
        if type(system) is str or any("type" in block for _, block in objects(system)):
            return True
        if "stop_sequences" in body or self.choice(body):
            return True
        # Gateways that serve Claude in OpenAI's format mostly put "anthropic/" before its name.
        roles = [message.get("role") for _, message in objects(body["messages"])]
        is_claude = str(body.get("model")).startswith("claude") and "max_tokens" in body
        return is_claude and roles[:1] == ["user"]

    def late_tools(self, body: Json) -> Iterator[tuple[Any, str]]:
        for number, message in objects(body.get("messages")):
            for index, block in objects(message.get("role") == "system" and message.get("content")):
                if block.get("type") == "tool_addition" and "definition" in section(block, "tool"):
                    path = f"/messages/{number}/content/{index}/tool/definition"
                    yield block["tool"]["definition"], path

    def outputs(self, body: Json) -> Iterator[Declaration]:
        for keys in _OUTPUT_KEYS:
            yield from base.output_schema(
                section(body, *keys), "/" + "/".join(keys), self.name, True
            )

    def output_fields(self, output: Declaration) -> Json:
        return {"type": "json_schema", "schema": base.described(output)}

    def write_output(self, output: Declaration) -> Json:
        return {"output_config": {"format": self.output_fields(output)}}

    def choice(self, body: Json) -> Choice | None:
        choice = section(body, "tool_choice")
        mode = next((ours for ours, its in _MODES.items() if its == choice.get("type")), None)
        names = [choice["name"]] if "name" in choice else []
        return Choice(mode, "/tool_choice", names) if mode else None

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": _MODES[mode]} | ({"name": name} if name else {})

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        if type(message.get("content")) is str:
            yield MessagePart("text", f"{path}/content")
        for index, block in objects(message.get("content")):
            here, kind = f"{path}/content/{index}", block.get("type")
            if kind == "tool_use":
                name, arguments = block.get("name"), block.get("input")
                yield MessagePart("call", here, block.get("id"), name, arguments, f"{here}/input")
            elif kind == "tool_result":
                yield MessagePart("result", here, block.get("tool_use_id"))
            elif kind == "text":
                yield MessagePart("text", here)

    def marks(self, message: Json) -> Iterator[Mark]:
        if message.get("content") in (None, "", []) and message.get("role") != "system":
            yield Mark("flaw", "", "empty-message")
        for index, block in objects(message.get("content")):
            yield from _block_marks(block, f"/content/{index}")
            yield from filter(None, [self.cache_point(block, f"/content/{index}")])

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        for index, block in objects(body.get("system")):
            yield from filter(None, [self.cache_point(block, f"/system/{index}")])
        written, choice = body.get("tool_choice"), self.choice(body)
        if written is not None and (not choice or (choice.mode == "named" and not choice.names)):
            yield Mark("choice", "/tool_choice", written)
        elif choice and choice.mode == "none" and "disable_parallel_tool_use" in section(written):
            yield Mark("conflict", choice.path, "none-parallel")
        yield from thinking_conflicts(body, choice)
        for built_in in request.built_ins:
            if built_in.entry.get("allowed_domains") and built_in.entry.get("blocked_domains"):
                yield Mark("conflict", built_in.path, "two-domain-lists")
        for *holder, key in _OUTPUT_KEYS:
            if (form := section(body, *holder).get(key)) is not None:
                path = "/".join(["", *holder, key])
                if section(form).get("type") in (None, "json_schema"):
                    yield from base.format_flaws(form, path, ("type", "schema"))
                else:
                    yield Mark("format", f"{path}/type", "type", form["type"])

    def is_continued(self, body: Json) -> bool:
        return section(body, "thread").get("type") == "continue"

    def stores_tools(self, body: Json) -> bool:
        return bool(body.get("thread"))

    def name_lists(self, body: Json) -> Iterator[Steps]:
        for index, edit in objects(section(body, "context_management").get("edits")):
            for key in ("exclude_tools", "clear_tool_inputs"):
                if type(edit.get(key)) is list:
                    yield "context_management", "edits", index, key

    def is_reply(self, value: Json) -> bool:
        if "stop_reason" in value and value.get("content") is None:
            return value.get("type") == "message" or "role" in value
        return type(value.get("content")) is list and ("role" in value or "stop_reason" in value)

    def read(self, reply: Json) -> Reading:
        stop = read_stop(reply.get("stop_reason"), reply)
        reading = Reading(stop.ending, stop.reason)
        content = _read_blocks(reply, reading)
        reading.ending = stop.given_calls(bool(reading.calls))
        if reading.ending == "normal" and reply.get("incomplete_content"):
            reading.ending = "unknown"
        if reading.ending == "refused":
            reading.refusal = section(reply, "stop_details").get("explanation")
        content = _finished(content, reading)
        reading.messages = [{"role": "assistant", "content": content}] if content else []
        return reading

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        if call.group:
            kinds = (built_in.entry["type"] for built_in in built_ins)
            return call.group if any(k.startswith(f"{call.group}_toolset") for k in kinds) else None
        return "" if any(built_in.name == call.name for built_in in built_ins) else None

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        record |= {"id": call.id, "name": call.name, "input": arguments}

    def results(self, results: Sequence[Result]) -> list[Json]:
        blocks = [_result(result) for result in results if result.call.kind != "text"]
        for result in results:
            if result.call.kind == "text":
                blocks.append(_block(result.text))
            elif result.failed:  # an error result takes only text
                blocks += map(_block, result.files)
        return [{"role": "user", "content": blocks}] if blocks else []

    def slots(self, message: Json) -> Iterator[Slot]:
        if type(message.get("content")) is str:
            yield from text_slots(message)
        blocks = objects(message.get("content"))
        # A model that declined may have left a call unfinished before another took over.
        declined = max((n for n, block in blocks if block.get("type") == "fallback"), default=0)
        for index, block in blocks:
            kind, steps = block.get("type"), ("content", index)
            if kind == "text":
                yield Slot("text", steps, block, "text", steps)
            elif kind == "tool_use" and not block.get("toolset_name"):
                is_finished = False if index < declined else None
                yield Slot("call", steps, block, "input", steps, is_finished=is_finished)
            elif type(block.get("content")) in (list, dict) or "tool" in block:
                yield from _references(block, steps)

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [([()], reply)]

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        kind = _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}

    def refusal_to_store(self, message: str) -> Json:
        body = self.failure(message, 400)
        body["error"]["details"] = {"error_code": "thread_unsupported_request"}
        return body

    def event_name(self, event: Json) -> str | None:
        return event.get("type")

    def is_event(self, event: Json) -> bool:
        return event.get("type") in _EVENTS

    def is_bookkeeping(self, event: Json) -> bool:
        return event.get("type") == "ping"

    def is_first_event(self, event: Json) -> bool:
        return event.get("type") == "message_start"

    def assembler(self) -> "_Assembler":
        return _Assembler()


WIRE = Anthropic()


def thinking_conflicts(fields: Json, choice: Choice | None) -> Iterator[Mark]:
    """For Claude's own request fields, which other APIs pass on."""
    has_budget = section(fields, "thinking").get("type") == "enabled"
    if has_budget and choice and choice.mode in ("required", "named"):
        yield Mark("conflict", choice.path, "thinking-forced")


def _references(block: Json, steps: Steps) -> Iterator[Slot]:
    """The tools that a search has found, or that a system message adds or removes by name."""
    if section(block, "tool").get("type") == "tool_reference":
        yield Slot("name", (*steps, "tool"), block["tool"], "name")
    found, keys = block.get("content"), ["content"]
    if type(found) is dict:  # the server's own search
        found, keys = found.get("tool_references"), ["content", "tool_references"]
    for index, part in objects(found):
        if part.get("type") == "tool_reference":
            yield Slot("name", (*steps, *keys, index), part, "tool_name")


def _block_marks(block: Json, path: str) -> Iterator[Mark]:
    kind = str(block.get("type"))
    if kind == "text":
        yield from base.text_flaws(block.get("text"), path)
    elif kind == "tool_result":
        yield from (Mark("flaw", path, flaw) for flaw in _result_flaws(block))
        if block.get("status") == "running":  # others for the same call may follow, turns later
            yield Mark("open-ended", path)
    elif kind == "thinking" and block.get("signature") is None:
        yield Mark("flaw", path, "unsigned-thinking")
    elif kind in _SERVED:
        value = "served-call" if kind == "server_tool_use" else "remote-call"
        yield Mark("item", path, value, block.get("id"))
    elif kind.endswith("_tool_result"):
        yield Mark("served-result", path, id=block.get("tool_use_id"))


def _result_flaws(block: Json) -> Iterator[str]:
    content = block.get("content")
    if not isinstance(content, str | list | None):
        yield "result-type"
    elif block.get("is_error") is True and not content:
        yield "empty-error"
    elif block.get("is_error") is True and any(
        part.get("type") in ("image", "document") for _, part in objects(content)
    ):
        yield "error-with-file"
    if block.get("status") is not None and block.get("is_error") is not None:
        yield "two-statuses"


def _read_blocks(reply: Json, reading: Reading) -> list[Json]:
    """Gives `reading` the text and the calls, and returns the blocks as a request takes them."""
    blocks, content = _standing(objects(reply.get("content"))), list[Json]()
    answered = {block.get("tool_use_id") for _, block in blocks} - {None}  # by the server
    for position, block in blocks:
        kind, record = block.get("type"), pruned(block, ("parsed_output",))
        if kind == "text":
            continues = bool(content) and content[-1].get("type") in ("text", "fallback")
            reading.add_text(block.get("text"), continues)
            record = _text_block(record)
        elif kind == "thinking" and type(block.get("thinking")) is str:
            reading.reasoning = block["thinking"]
            record.setdefault("signature", "")  # it is required, and other servers give none
        elif kind == "tool_use" and not (answered and block.get("id") in answered):
            call = RawCall(block.get("id"), name_of(block), block.get("input"), record)
            call.group = block.get("toolset_name")
            reading.calls.append(noted(call, reply, position))
        content += filter(None, [record])
    return content


def _standing(blocks: list[tuple[int, Json]]) -> list[tuple[int, Json]]:
    """The blocks to keep when one model declined and its fallback took over the reply."""
    last = max((index for index, block in blocks if block.get("type") == "fallback"), default=-1)
    answered = {block.get("tool_use_id") for _, block in blocks}

    def stands(block: Json) -> bool:
        kind = block.get("type")
        return block.get("id") in answered if kind in _SERVED else kind not in _DECLINED

    return [(index, block) for index, block in blocks if index >= last or stands(block)]


def _text_block(block: Json) -> Json:
    if is_blank(block.get("text")):
        return {}
    if cited := objects(block.pop("citations", None)):
        block["citations"] = [{k: v for k, v in one.items() if k != "file_id"} for _, one in cited]
    return block


def _finished(content: list[Json], reading: Reading) -> list[Json]:
    """The turn without the loose ends that the API refuses, unless it is to go on from them."""
    if reading.ending == "pause" or reading.calls:
        return content
    answered = {block.get("tool_use_id") for block in content}
    content = [b for b in content if b.get("type") not in _SERVED or b.get("id") in answered]
    while content and content[-1].get("type") in _THINKING:
        content.pop()
    return content


def _result(result: Result) -> Json:
    block = {"type": "tool_result", "tool_use_id": result.call.id, "content": result.text}
    if result.files and not result.failed:
        block["content"] = list(map(_block, result.blocks))
    if result.call.group:
        block["toolset_name"] = result.call.group
    return block | ({"is_error": True} if result.failed else {})


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.essence, "data": part.base64}
    if part.kind == "image":
        return {"type": "image", "source": source}
    return pruned({"type": "document", "source": source, "title": part.name})


class _Assembler(BlockAssembler):
    def __init__(self) -> None:
        super().__init__()
        self.message: Json = {"type": "message", "role": "assistant"}

    def feed(self, event: Json) -> None:
        kind, index = event["type"], event.get("index")
        if kind == "content_block_delta" and "partial_json" in event["delta"]:
            self.calls.place(event["delta"]["partial_json"], index)
        elif kind == "content_block_delta":
            self.add_delta(event["delta"], index, _BLOCK_OF_DELTA.get(event["delta"].get("type")))
        elif kind == "content_block_start":
            self.end(None)
            self._start(event["content_block"], index)
        elif kind == "content_block_stop":
            call = self.stop(index)
            if event.get("incomplete") and self.blocks:
                self._leave_out(call or self.blocks[-1])
        elif kind in ("message_start", "message_delta"):
            fields = pruned(event["message" if kind == "message_start" else "delta"])
            # A program's calls come whole, in the first event.
            for position, block in objects(fields.pop("content", None)):
                self._start(block, ("given", position))
                self.stop(("given", position))
            self.end(fields.get("stop_reason", self.reason))
            self.message |= fields
            self.message["usage"] = section(self.message, "usage") | pruned(section(event, "usage"))

    def _start(self, block: Json, index: Any) -> None:
        self.message.pop("incomplete_content", None)
        kind = str(block.get("type"))
        if kind == "fallback":
            self.reason = None  # that was the end of the model that declined
        if kind.endswith("tool_use"):
            self.start_call(block, index, name_of(block), block.get("id"), block.get("input"))
        else:
            self.start_other(block, index, kind)

    def _leave_out(self, block: StreamedCall | Block) -> None:
        self.message["incomplete_content"] = [block.head]
        if isinstance(block, Block):
            self.blocks.pop()
        else:
            block.closed = True
            self.calls.all.pop(block, None)

    def write_call(self, head: Json, arguments: Json) -> Json:
        return head | {"input": arguments}

    def write_other(self, head: Json, deltas: list[Json]) -> Json:
        block = dict(head or {"type": "text" if "text" in deltas[0] else "thinking"})
        for key in ("text", "thinking", "connector_text"):
            if text := joined(deltas, key):
                block[key] = (block.get(key) or "") + text
        for delta in deltas:
            block |= {
                k: delta[k] for k in ("signature", "content", "encrypted_content") & delta.keys()
            }
        if cited := [delta["citation"] for delta in deltas if "citation" in delta]:
            block["citations"] = [*(block.get("citations") or ()), *cited]
        return block

    def reply(self) -> Json:
        content, notes = self.content()
        return self.message | {"stop_reason": self.reason, "content": content} | notes
