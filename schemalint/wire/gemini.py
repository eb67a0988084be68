"""Gemini generateContent. Every field also comes in snake case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Any

from schemalint.jsondata import Json, Steps, encode, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.text import whole_characters
from schemalint.wire import base, failures
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.replies import (
    ENDED_EARLY,
    MALFORMED_CALL,
    OTHER_CHOICE,
    Ending,
    RawCall,
    Reading,
    is_final,
    name_of,
    unrecorded,
)
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot
from schemalint.wire.stop_reasons import Stop, ending_of, gemini_name, read_stop
from schemalint.wire.streams import Assembler
from schemalint.wire.tools import ABSENT, BuiltIn, Declaration, Request

_MODES = {"auto": "AUTO", "required": "ANY", "none": "NONE", "named": "ANY"}
_UNSPECIFIED = words(
    "FINISH_REASON_UNSPECIFIED BLOCK_REASON_UNSPECIFIED BLOCKED_REASON_UNSPECIFIED"
)
_GROUNDING = words("googleSearch googleSearchRetrieval urlContext googleMaps fileSearch")
_KNOWN_MODES = words("MODE_UNSPECIFIED AUTO ANY NONE VALIDATED")
# Computer use calls these without a declaration, and with nothing to mark them as its own.
_ACTIONS = words(
    """open_web_browser wait_5_seconds go_back go_forward search navigate click_at hover_at
    type_text_at key_combination scroll_document scroll_at drag_and_drop click double_click
    triple_click middle_click right_click mouse_down mouse_up move type wait press_key key_down
    key_up hotkey take_screenshot scroll open_app list_apps long_press"""
)
_ERRORS = {403: "PERMISSION_DENIED", 404: "NOT_FOUND", 500: "INTERNAL"}
_REPLY_KEYS = words("candidates promptFeedback prompt_feedback usageMetadata usage_metadata")


@cache
def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", name)


def key_of(holder: Json, name: str) -> str:
    """The spelling that `holder` uses for a field."""
    return _snake(name) if holder.get(name) is None and _snake(name) in holder else name


def field(holder: Json, name: str) -> Any:
    return holder.get(key_of(holder, name))


class Gemini(base.Wire):
    name = "gemini-generate-content"
    content_key = "parts"
    roles = (None, "user", "model", "function", "tool")
    call_role = "model"
    result_roles = (None, "user", "function", "tool")
    pairs_by = "name"
    media_types = "image/(png|jpeg|webp)|application/pdf"

    def outputs(self, body: Json) -> Iterator[Declaration]:
        config_key = _generation_key(body)
        config = section(body, config_key)
        for name, dialect in (("responseSchema", "openapi"), ("responseJsonSchema", "json-schema")):
            if (schema := field(config, name)) is not None:
                path = f"/{config_key}/{key_of(config, name)}"
                yield Declaration(
                    "output", None, schema, path, path, self.name,
                    dialect=dialect, output=True, named=False,
                )  # fmt: skip

    def asks_for_json(self, body: Json) -> bool:
        return bool(
            field(section(body, _generation_key(body)), "responseMimeType") != "text/x.enum"
        )

    def output_fields(self, output: Declaration) -> Json:
        key = self.output_schema_key(output)
        return {"responseMimeType": "application/json", key: base.described(output)}

    def output_schema_key(self, output: Declaration) -> str:
        return "responseSchema" if output.dialect == "openapi" else "responseJsonSchema"

    def write_output(self, output: Declaration) -> Json:
        return {"generationConfig": self.output_fields(output)}

    def choice(self, body: Json) -> Choice | None:
        config, path = _tool_config(body)
        names = field(section(field(config, "functionCallingConfig")), "allowedFunctionNames")
        return Choice("named", path, names) if type(names) is list else None

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        for index, part in objects(message.get("parts")):
            here = f"{path}/parts/{index}"
            if call := section(field(part, "functionCall")):
                place = f"{here}/{key_of(part, 'functionCall')}/args"
                arguments = call.get("args") or {}
                yield MessagePart("call", here, call.get("id"), call.get("name"), arguments, place)
            elif result := section(field(part, "functionResponse")):
                place = f"{here}/{key_of(part, 'functionResponse')}/response"
                response = result.get("response") or {}
                yield MessagePart(
                    "result", here, result.get("id"), result.get("name"), response, place
                )
            else:
                yield MessagePart("text", here)

    def marks(self, message: Json) -> Iterator[Mark]:
        if message.get("parts") == []:
            yield Mark("flaw", "", "empty-message")
        is_first_call = True
        for index, part in objects(message.get("parts")):
            here, result = f"/parts/{index}", section(field(part, "functionResponse"))
            if field(part, "functionCall"):
                if is_first_call and not field(part, "thoughtSignature"):
                    yield Mark("flaw", here, "unsigned")
                is_first_call = False
            elif result and _refers(result.get("response")) and not result.get("parts"):
                yield Mark("flaw", here, "reference")
            elif not pruned(part):
                yield Mark("flaw", here, "empty-part")

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        config, path = _tool_config(body)
        calling = section(field(config, "functionCallingConfig"))
        mode = calling.get("mode")
        if "mode" in config or (type(mode) is str and mode.upper() not in _KNOWN_MODES):
            yield Mark("choice", path, calling or config)
        elif str(mode).upper() in ("AUTO", "NONE") and field(calling, "allowedFunctionNames"):
            yield Mark("conflict", path, "names-unforced")
        if request.tools and not field(config, "includeServerSideToolInvocations"):
            for built_in in request.built_ins:
                if any(field(built_in.entry, name) is not None for name in _GROUNDING):
                    yield Mark("conflict", built_in.path, "built-in-functions")
        yield from self._output_marks(request, body)

    def _output_marks(self, request: Request, body: Json) -> Iterator[Mark]:
        key = _generation_key(body)
        mime_type = field(section(body, key), "responseMimeType")
        if request.tools and mime_type == "application/json":
            yield Mark("conflict", f"/{key}", "json-functions")
        outputs = [output for output in request.outputs if output.api == self.name]
        if len(outputs) > 1:
            yield Mark("conflict", outputs[1].path, "two-outputs")
        if outputs and mime_type in (None, "text/plain"):
            yield Mark("format", f"/{key}", "mime-type")

    def lacks_tool_list(self, body: Json) -> bool:
        return field(section(field(body, "toolConfig")), "functionCallingConfig") is not None

    def is_continued(self, body: Json) -> bool:
        return bool(field(section(body, "config") or body, "cachedContent"))

    def write_tool(self, tool: Declaration) -> Json:
        key = "parameters" if tool.dialect == "openapi" else "parametersJsonSchema"
        return {"functionDeclarations": [base.declaration(tool, key, tool.schema)]}

    def write_list(self, entries: list[tuple[Json, Json | None]]) -> list[Json]:
        declared = [d for entry, _ in entries for d in entry.get("functionDeclarations", ())]
        others = [entry for entry, _ in entries if "functionDeclarations" not in entry]
        return ([{"functionDeclarations": declared}] if declared else []) + others

    def write_choice(self, mode: str, name: str | None) -> Any:
        named = {"allowedFunctionNames": [name]} if name else {}
        return {"functionCallingConfig": {"mode": _MODES[mode], **named}}

    def is_reply(self, value: Json) -> bool:
        return not _REPLY_KEYS.isdisjoint(value)

    def read(self, reply: Json) -> Reading:
        candidate, *others = base.by_index(reply.get("candidates")) or [{}]
        stop = _stop(reply, candidate)
        reading = Reading(stop.ending, stop.reason)
        parts = _without_empty_text(_read_parts(candidate, reading))
        reading.ending = stop.given_calls(bool(reading.calls))
        if reading.ending == "malformed" and not reading.calls:
            reading.calls = [unrecorded(MALFORMED_CALL, "", field(candidate, "finishMessage"))]
        if not reading.calls:
            missed = [call for other in others for call in map(_call, _parts(other)) if call]
            reading.calls = [unrecorded(OTHER_CHOICE, c.name, c.arguments) for c in missed[:1]]
        reading.messages = [{"role": "model", "parts": parts}] if parts else []
        return reading

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        computers = [field(built_in.entry, "computerUse") for built_in in built_ins]
        return family_of_action(call.name, [c for c in computers if c is not None])

    def needs_id(self, call: RawCall) -> bool:
        return bool(call.id)  # Vertex gives none, and pairs results by their order

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        record.clear()
        record |= pruned({"id": call.id or None, "name": call.name, "args": arguments})

    def results(self, results: Sequence[Result]) -> list[Json]:
        answers = [_response(result) for result in results if result.call.kind != "text"]
        texts = [{"text": result.text} for result in results if result.call.kind == "text"]
        return [{"role": "user", "parts": parts} for parts in (answers, texts) if parts]

    def slots(self, message: Json) -> Iterator[Slot]:
        parts: list[tuple[Steps, Json]]
        parts = [(("parts", index), part) for index, part in objects(message.get("parts"))]
        for steps, part in parts or [((), message)]:  # the SDK takes a part in place of a message
            if call := section(part, key := key_of(part, "functionCall")):
                is_finished = False if field(call, "willContinue") else None
                yield Slot("call", (*steps, key), call, "args", steps, is_finished=is_finished)
            elif result := section(part, key := key_of(part, "functionResponse")):
                yield Slot("name", (*steps, key), result, "name")
            elif type(part.get("text")) is str and not part.get("thought"):
                yield Slot("text", steps, part, "text", steps)

    def is_the_models(self, message: Json) -> bool:
        return message.get("role") == "model"

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [
            ([("candidates", index, "content")], reply | {"candidates": [candidate]})
            for index, candidate in objects(reply.get("candidates"))
            if section(candidate, "content")
        ]

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        kind = _ERRORS.get(status, "UNAVAILABLE" if status >= 500 else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": kind}}

    def is_event(self, event: Json) -> bool:
        return self.is_reply(event)

    def is_bookkeeping(self, event: Json) -> bool:
        return not (event.get("candidates") or field(event, "promptFeedback"))

    def assembler(self) -> Assembler:
        return _Assembler()


WIRE = Gemini()


def _generation_key(body: Json) -> str:
    return "config" if "config" in body else key_of(body, "generationConfig")


def _tool_config(body: Json) -> tuple[Json, str]:
    """The tool config and its path. The SDK's arguments have it under "config"."""
    holder, path = (body["config"], "/config") if section(body, "config") else (body, "")
    key = key_of(holder, "toolConfig")
    return section(holder, key), f"{path}/{key}"


def family_of_action(name: str, computers: list[Json]) -> str | None:
    """The namespace of a name that is an action of computer use, as `computers` set it up."""
    excluded = (field(computer, "excludedPredefinedFunctions") or () for computer in computers)
    return "computer_use" if name in _ACTIONS and any(name not in e for e in excluded) else None


def _parts(candidate: Json) -> list[Json]:
    return [pruned(part) for part in section(candidate, "content").get("parts") or ()]


def _ending(reason: Any) -> Ending:
    """All of Gemini's reasons but STOP are faults, so one that we do not know is taken for one."""
    if not reason or reason in _UNSPECIFIED:
        return "unknown"
    ending = ending_of(reason)
    return "error" if ending == "unknown" else ending


def finish_reason(candidate: Json) -> Any:
    reason = field(candidate, "finishReason")
    return None if gemini_name(reason) in _UNSPECIFIED else reason  # a client's unset enum


def _stop(reply: Json, candidate: Json) -> Stop:
    blocked = field(section(field(reply, "promptFeedback")), "blockReason")
    blocked = getattr(blocked, "value", blocked)  # the SDK gives an enum
    if blocked and blocked not in _UNSPECIFIED:
        return Stop("refused", blocked)
    is_vertex = bool(field(reply, "createTime"))  # the Developer API has no such field
    reason = gemini_name(field(candidate, "finishReason"), is_vertex)
    return read_stop(reason, candidate, _ending(reason))


def _read_parts(candidate: Json, reading: Reading) -> list[Json]:
    """Gives `reading` the text and the calls, and returns the parts as a request takes them."""
    parts = _parts(candidate)
    results = (section(field(part, "functionResponse")) for part in parts)
    answered = Counter(_pairing(result) for result in results if result)  # by the server
    for position, part in enumerate(parts):
        call = _call(part)
        if call is None and part.get("thought"):
            reading.reasoning = str(part.get("text") or reading.reasoning)
        elif call is None:
            continues = position == 0 or _is_prose(parts[position - 1])
            reading.add_text(part.get("text"), continues)
        elif answered[key := _pairing(call.record or {})]:
            answered[key] -= 1
        else:
            reading.calls.append(call)
            part[key_of(part, "functionCall")] = call.record
    return parts


def _pairing(fields: Json) -> tuple[str, str]:
    """What a call and its result have in common."""
    return str(fields.get("id") or ""), name_of(fields)


def _call(part: Json) -> RawCall | None:
    if (fields := field(part, "functionCall")) is None:
        return None
    arguments = {} if fields.get("args") is None else fields["args"]
    call = RawCall(fields.get("id"), name_of(fields), arguments, dict(fields), whole=True)
    if field(fields, "willContinue") or field(fields, "partialArgs"):
        call.failure = ENDED_EARLY
    return call


def _is_prose(part: Json) -> bool:
    return "text" in part or part.keys() <= {"thought", "thoughtSignature", "thought_signature"}


def _without_empty_text(parts: list[Json]) -> list[Json]:
    """Empty text is refused, so its signature moves to the first call, or to the text before."""
    kept: list[Json] = []
    first_call = next((part for part in parts if field(part, "functionCall") is not None), None)
    for part in filter(None, parts):
        if part.get("text") != "":
            kept.append(part)
        elif signature := pruned(part, ("text", "thought")):
            if first_call and not field(first_call, "thoughtSignature"):
                first_call |= signature
            elif kept and kept[-1].keys() - {"thought"} == {"text"}:
                kept[-1] |= signature
            else:
                kept.append(part)
    return kept


def _refers(response: Any) -> bool:
    """Gemini takes a "$ref" key anywhere in a response for a link to an attachment."""
    text = encode(response)
    return b'{"$ref":' in text or b',"$ref":' in text


def _response(result: Result) -> Json:
    call = result.call
    output = result.text if result.value is ABSENT or _refers(result.value) else result.value
    response = {"error" if result.failed else "output": output}
    if call.group and type(output) is dict and not result.failed:
        response = output  # computer use reads fields of its own there, such as "url"
    fields = {"id": call.id or None, "name": call.name, "response": response}
    return {"functionResponse": pruned(fields | {"parts": list(map(_blob, result.files)) or None})}


def _blob(file: File) -> Json:
    return {"inlineData": {"mimeType": file.essence, "data": file.base64}}


class _Assembler(Assembler):
    def __init__(self) -> None:
        self.head: Json = {}
        self.candidates: defaultdict[Any, _StreamedCandidate] = defaultdict(_StreamedCandidate)

    def feed(self, event: Json) -> None:
        self.head |= pruned(event)
        for candidate in event.get("candidates") or ():
            self.candidates[candidate.get("index") or 0].feed(candidate)

    def reply(self) -> Json:
        return self.head | {"candidates": [c.whole() for _, c in sorted(self.candidates.items())]}


class _StreamedCandidate:
    def __init__(self) -> None:
        self.fields: Json = {}
        self.reason: Any = None
        self.parts: list[Json] = []  # a text part holds a list of its pieces
        self.partial: PartialCall | None = None
        self.earlier: dict[Any, Json] = {}  # the calls of earlier events, by id

    def feed(self, candidate: Json) -> None:
        self.fields |= pruned(candidate, ("finishReason", "finish_reason"))
        calls = []
        for part in _parts(candidate):
            if (call := field(part, "functionCall")) is not None:
                calls.append(pruned(call))
                self._add_call(part, calls[-1])
            elif "text" in part:
                self._add_text(part)
            else:
                self.parts.append(part)
        self.earlier |= {call["id"]: call for call in calls if call.get("id")}
        reason = finish_reason(candidate)
        if (reason or calls) and not is_final(_ending(gemini_name(self.reason))):
            self.reason = reason

    def _add_text(self, part: Json) -> None:
        last = self.parts[-1] if self.parts else {}
        # A signed part has to go back exactly as it came, so only bare text is joined.
        if last.keys() == part.keys() <= {"text", "thought"} and (
            last.get("thought") == part.get("thought")
        ):
            last["text"].append(part["text"])
        elif part["text"] or len(part) > 1:
            self.parts.append(part | {"text": [part["text"]]})

    def _add_call(self, part: Json, call: Json) -> None:
        is_whole = self.partial is None and not field(call, "willContinue")
        if is_whole and self.earlier.get(call.get("id")) == call:
            return  # the server has sent it again
        if self.partial is None or not self.partial.goes_on_in(call):
            if self.partial:  # its pieces may yet come, and pass for the next call's
                call = call | {"willContinue": True, "partialArgs": [{}]}
            self.partial = PartialCall(call)
            self.parts.append(part | {key_of(part, "functionCall"): self.partial.record})
        elif field(part, "thoughtSignature"):  # it is not always on a call's first part
            self.parts.append(pruned(part, ("functionCall", "function_call")) | {"text": [""]})
        if not self.partial.feed(call):
            self.partial = None

    def whole(self) -> Json:
        parts = [
            part | {"text": whole_characters("".join(part["text"]))} if "text" in part else part
            for part in self.parts
        ]
        content = {"role": "model", "parts": parts}
        return self.fields | pruned({"content": content, "finishReason": self.reason})


class PartialCall:
    """A call whose arguments Vertex sends value by value. It stays marked until it is whole."""

    def __init__(self, head: Json) -> None:
        self.record = pruned(head, ("partialArgs", "partial_args", "will_continue"))
        self.record["willContinue"] = True
        self.pieces: list[Json] = []

    def goes_on_in(self, call: Json) -> bool:
        """Whether a part continues this call. If it repeats the name, it must repeat the id."""
        if call.get("args"):
            return False
        same = call.get("id") and all(call.get(k) == self.record.get(k) for k in ("id", "name"))
        return bool(same) or not call.get("name")

    def feed(self, call: Json) -> bool:
        """Takes a part's call, and returns whether more is to come."""
        self.pieces += field(call, "partialArgs") or ()
        if field(call, "willContinue"):
            return True
        runs = groupby(self.pieces, lambda piece: field(piece, "jsonPath"))
        if not (self.pieces and self.record.get("args")) and all(
            _place(self.record, path, list(run)) for path, run in runs
        ):
            del self.record["willContinue"]
        return False


def _value(pieces: list[Json]) -> Any:
    """The one value that the pieces at a path make up, or ABSENT."""
    if any(field(piece, "stringValue") is not None for piece in pieces):
        return _text_of(pieces)
    values = [field(piece, kind) for piece in pieces for kind in ("numberValue", "boolValue")]
    if given := [value for value in values if value is not None]:
        return given[0] if len(given) == 1 else ABSENT
    return None if key_of(pieces[0], "nullValue") in pieces[0] else ABSENT


def _text_of(pieces: list[Json]) -> Any:
    """The joined text, or ABSENT if "willContinue" is used and does not mark all but the last."""
    goes_on = [bool(field(piece, "willContinue")) for piece in pieces]
    if any(goes_on) and (goes_on[-1] or not all(goes_on[:-1])):
        return ABSENT
    return whole_characters("".join(field(piece, "stringValue") or "" for piece in pieces))


def _steps(path: Any) -> list[Any]:
    """The keys and indexes of a JSONPath such as `$.stops[0].name`. Empty if it is no such path."""
    step = r"""\.([^.\[]+)|\[(\d{1,9})\]|\['([^'\\]*)'\]|\["([^"\\]*)"\]"""
    if type(path) is not str or not re.fullmatch(rf"\$(?:{step})+", path):
        return []
    return [int(n) if n else a or b or c for a, n, b, c in re.findall(step, path)]


def _place(call: Json, path: Any, pieces: list[Json]) -> bool:
    """Puts a streamed value at its JSONPath. False if that fails."""
    steps, value = _steps(path), _value(pieces)
    if not steps or value is ABSENT:
        return False
    call["args"] = call.get("args") or {}
    holder: Any = call
    for key, following in zip(["args", *steps], [*steps, None], strict=True):
        fresh = value if following is None else [] if type(following) is int else {}
        if type(holder) is dict and type(key) is str:
            holder = holder.setdefault(key, fresh)
        elif type(holder) is list and type(key) is int and key <= len(holder):
            if key == len(holder):
                holder.append(fresh)
            holder = holder[key]
        else:
            return False
    return holder is value  # or else the path came twice
