"""Gemini Interactions."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from schemalint.jsondata import Json, Steps, objects, pruned, section, without
from schemalint.schema.keywords import words
from schemalint.wire import base, failures, gemini
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.blocks import BlockAssembler, joined
from schemalint.wire.replies import RawCall, Reading, error_of, name_of, noted
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot, text_slots
from schemalint.wire.stop_reasons import read_stop
from schemalint.wire.tools import BuiltIn, Declaration, Request

_MODES = {"auto": "auto", "required": "any", "none": "none", "named": "any"}
_KNOWN_MODES = ("auto", "any", "none", "validated")
# The media types that the SDK lists, and then the usual names for some of them.
_MEDIA_TYPES = """image/(png|jpeg|webp|heic|heif|gif|bmp|tiff)
    audio/(wav|aiff|aac|ogg|flac|mpeg|m4a|l16|opus|alaw|mulaw|webm)
    video/(mp4|mpeg|mpg|mov|avi|x-flv|webm|wmv|3gpp)
    application/(pdf|msword|vnd.ms-(excel|powerpoint))
    application/vnd.oasis.opendocument.(text|spreadsheet|presentation)
    application/vnd.openxmlformats-officedocument.wordprocessingml.(document|template)
    application/vnd.openxmlformats-officedocument.(spreadsheetml.sheet|presentationml.presentation)"""
_RESPELT = {
    "audio/mp4": "audio/m4a",
    "audio/x-m4a": "audio/m4a",
    "video/quicktime": "video/mov",
    "video/x-msvideo": "video/avi",
    "video/x-ms-wmv": "video/wmv",
}
_INPUTS = words("user_input system_input function_result")
_FIRST_ITEMS = _INPUTS | words("model_output thought text image audio video document")
_OWN_FIELDS = words("agent generation_config system_instruction")
_OTHERS_FIELDS = words("previous_response_id instructions max_output_tokens text tool_choice")


class GeminiInteractions(base.Wire):
    name = "gemini-interactions"
    roles = (None, "user", "model")
    call_role = None
    result_roles = (None,)
    results_follow_calls = False
    media_types = "|".join([*_MEDIA_TYPES.split(), *_RESPELT])

    def write_tool(self, tool: Declaration) -> Json:
        return {"type": "function", **base.declaration(tool, "parameters", tool.schema)}

    def is_request(self, body: Json) -> bool:
        if "input" not in body:
            return super().is_request(body) or "tool_choice" in section(body, "generation_config")
        first = section(body["input"][0] if type(body["input"]) is list and body["input"] else {})
        if super().is_request(body) or str(first.get("type")) in _FIRST_ITEMS:
            return True
        # What is left looks like a Responses request, as which gateways serve Gemini too.
        is_gemini = str(body.get("model")).removeprefix("models/").startswith("gemini")
        return _OTHERS_FIELDS.isdisjoint(body) and (
            (is_gemini and "role" not in first) or not _OWN_FIELDS.isdisjoint(body)
        )

    def outputs(self, body: Json) -> Iterator[Declaration]:
        for path, form in _formats(body):
            if form.get("type") == "text":
                for output in base.output_schema(form, path, self.name, key=_schema_key(form)):
                    yield replace(output, dialect="json-schema")

    def output_fields(self, output: Declaration) -> Json:
        return {"type": "text", "mime_type": "application/json", "schema": base.described(output)}

    def write_output(self, output: Declaration) -> Json:
        return {"response_format": self.output_fields(output)}

    def choice(self, body: Json) -> Choice | None:
        choice = section(body, "generation_config").get("tool_choice")
        path = "/generation_config/tool_choice"
        if type(choice) is str:
            return Choice("required" if choice == "any" else choice, path)
        names = section(choice, "allowed_tools").get("tools")
        return Choice("named", path, names) if type(names) is list else None

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"allowed_tools": {"mode": "any", "tools": [name]}} if name else _MODES[mode]

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        if message.get("type") == "function_result":
            yield MessagePart("result", path, message.get("call_id"), message.get("name"))
        elif message.get("type") == "function_call" and "call_id" not in message:
            name, arguments = message.get("name"), message.get("arguments", {})
            yield MessagePart("call", path, message.get("id"), name, arguments, f"{path}/arguments")

    def marks(self, message: Json) -> Iterator[Mark]:
        if message.get("type") == "function_result" and message.get("result") is None:
            yield Mark("flaw", "", "no-content")

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        written = section(body, "generation_config").get("tool_choice")
        mode = section(written, "allowed_tools").get("mode") if type(written) is dict else written
        if section(written).keys() - {"allowed_tools"} or mode not in (None, *_KNOWN_MODES):
            yield Mark("choice", "/generation_config/tool_choice", written)
        for path, form in _formats(body):
            if form.get("type") in ("json_schema", "json_object"):
                yield Mark("format", f"{path}/type", "type", form["type"])
            elif form.get(_schema_key(form)) and form.get("mime_type") == "text/plain":
                yield Mark("format", path, "mime-type")

    def is_continued(self, body: Json) -> bool:
        return bool(body.get("previous_interaction_id"))

    def is_reply(self, value: Json) -> bool:
        marked = "steps" in value or value.get("object") == "interaction"
        bare = "status" in value and value.keys().isdisjoint(("output", "object", "type", "error"))
        return "event_type" not in value and (marked or (bare and "id" in value))

    def read(self, reply: Json) -> Reading:
        status, steps = reply.get("status"), objects(reply.get("steps"))
        stop = read_stop(status, reply, "cut-off" if status == "incomplete" else None)
        reading = Reading(stop.ending, stop.reason)
        # An interaction that is fetched again also lists the steps that led to it.
        start = max((n + 1 for n, step in steps if step.get("type") in _INPUTS), default=0)
        for position, step in steps:
            if position >= start:
                _read_step(step, reading, reply, position)
        if reading.ending == "normal":
            reading.ending = stop.given_calls(bool(reading.calls))
        if reading.ending == "normal" and reply.get("errors"):
            reading.ending = "error"
        return reading

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        computers = [b.entry for b in built_ins if b.entry["type"] == "computer_use"]
        return gemini.family_of_action(call.name, computers)

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        record |= {"id": call.id, "name": call.name, "arguments": arguments}

    def results(self, results: Sequence[Result]) -> list[Json]:
        return list(map(_result, results))

    echoed_keys = ("tools", "response_format")

    def slots(self, message: Json) -> list[Slot]:
        kind = message.get("type")
        if kind == "function_call":
            return [Slot("call", (), message, "arguments", id=message.get("id"))]
        if kind == "function_result" and message.get("name"):
            return [Slot("name", (), message, "name")]
        return text_slots(message) if kind == "model_output" else []

    def is_the_models(self, message: Json) -> bool:
        return message.get("type") == "model_output"

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [([("steps", index) for index, _ in objects(reply.get("steps"))], reply)]

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        return gemini.WIRE.failure(message, status)

    def event_name(self, event: Json) -> str | None:
        return event.get("event_type")

    def is_event(self, event: Json) -> bool:
        return str(event.get("event_type")).startswith(("interaction.", "step."))

    def is_first_event(self, event: Json) -> bool:
        return event.get("event_type") == "interaction.created"

    def assembler(self) -> "_Assembler":
        return _Assembler()


WIRE = GeminiInteractions()


def _formats(body: Json) -> list[tuple[str, Json]]:
    """The response formats, with their paths."""
    formats = body.get("response_format") if "messages" not in body else None
    listed = [(f"/response_format/{index}", form) for index, form in objects(formats)]
    return listed or [("/response_format", section(formats))]


def _schema_key(form: Json) -> str:
    """Python's SDK calls the field "schema_", and takes either spelling."""
    return "schema_" if form.get("schema") is None and form.get("schema_") is not None else "schema"


def _read_step(step: Json, reading: Reading, reply: Json, position: int) -> None:
    record = _as_input(step)
    if step.get("type") == "function_call":
        call = RawCall(step.get("id"), name_of(step), step.get("arguments"), record)
        reading.calls.append(noted(call, reply, position))
    elif step.get("type") == "thought":
        reading.reasoning = joined(record.get("summary", []), "text")
    elif step.get("type") == "model_output":
        texts = [part.get("text") or "" for part in record.get("content", ())]
        continues = bool(reading.messages) and "content" in reading.messages[-1]
        reading.add_text("".join(texts), continues)
        if error := error_of(step):
            reading.ending, reading.reason = "error", error
    if len(record) > 1:
        reading.messages.append(record)


def _as_input(step: Json) -> Json:
    if step.get("type") == "UNKNOWN":  # the SDK's wrapper for a kind that it does not know
        return pruned(step["raw"])
    record = pruned(step, ("error",))
    for key in {"content", "summary"} & record.keys():
        record[key] = [pruned(part) for _, part in objects(record[key]) if part.get("text") != ""]
        if not record[key]:
            del record[key]
    return record


def _result(result: Result) -> Json:
    call = result.call
    if call.kind == "text":
        return {"type": "user_input", "content": [_block(result.text)]}
    # The SDK sends an object on as an empty one, so JSON goes as text.
    output = list(map(_block, result.blocks)) if result.files else result.text
    step = {"type": "function_result", "call_id": call.id, "name": call.name, "result": output}
    return step | ({"is_error": True} if result.failed else {})


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    kind = "document" if part.kind == "application" else part.kind
    return {
        "type": kind,
        "data": part.base64,
        "mime_type": _RESPELT.get(part.essence, part.essence),
    }


class _Assembler(BlockAssembler):
    def __init__(self) -> None:
        super().__init__()
        self.head: Json = {"object": "interaction"}

    def feed(self, event: Json) -> None:
        kind, index = event["event_type"], event.get("index")
        if kind == "step.delta" and event["delta"].get("type") == "arguments_delta":
            self.calls.place(event["delta"].get("arguments"), index)
        elif kind == "step.delta":
            self.add_delta(event["delta"], index)
        elif kind == "step.start":
            self._start(event["step"], index)
        elif kind == "step.stop":
            self.stop(index)
        elif kind == "interaction.status_update":
            self.end(event["status"])
        elif "interaction" in event:
            self.head |= pruned(event["interaction"])
            self.end(event["interaction"].get("status") or self.reason)

    def _start(self, step: Json, index: Any) -> None:
        self.end(None)
        if step.get("type") == "function_call":
            self.start_call(step, index, name_of(step), step.get("id"), step.get("arguments"))
        else:
            self.start_other(step, index)

    def write_call(self, head: Json, arguments: Json) -> Json:
        return head | {"arguments": arguments}

    def write_other(self, head: Json, deltas: list[Json]) -> Json:
        step: Json = dict(head) or {"type": "model_output"}
        content, summary = list(step.get("content") or ()), list(step.get("summary") or ())
        for kind, run in groupby(deltas, lambda delta: delta.get("type")):
            pieces = [pruned(delta) for delta in run]
            if kind == "text":
                content.append({"type": "text", "text": joined(pieces, "text")})
            elif kind in ("image", "audio", "video", "document"):
                content += pieces
            elif kind == "thought_summary":
                summary += filter(None, (piece.get("content") for piece in pieces))
            elif kind == "text_annotation_delta" and content:
                content[-1] = _annotated(content[-1], pieces)
            else:  # a signature, or the fields of a call that the provider runs
                for piece in pieces:
                    step |= without(piece, "type")
        return step | pruned({"content": content or None, "summary": summary or None})

    def reply(self) -> Json:
        steps, notes = self.content()
        reply = self.head | {"status": self.reason}
        # The last event may list the steps too, with calls or arguments that were not streamed.
        if _calls_said(reply.get("steps")) > _calls_said(steps) or not (steps or notes):
            return reply
        return reply | {"steps": steps} | notes


def _annotated(part: Json, deltas: list[Json]) -> Json:
    added = [annotation for delta in deltas for annotation in delta.get("annotations", ())]
    return part | {"annotations": part.get("annotations", []) + added}


def _calls_said(steps: Any) -> int:
    """One for each call, and one more if it has arguments."""
    calls = (step for _, step in objects(steps) if step.get("type") == "function_call")
    return sum(1 + bool(call.get("arguments")) for call in calls)
