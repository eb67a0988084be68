"""Gemini generateContent. Every field also comes in snake case."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from schemalint.jsondata import Json, encode, objects, section
from schemalint.wire import base
from schemalint.wire.base import Choice, Part, RawCall, Result
from schemalint.wire.tools import Declaration

_MODES = {"auto": "AUTO", "required": "ANY", "none": "NONE", "named": "ANY"}
_MALFORMED = ("MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL")


@cache
def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda found: f"_{found[0].lower()}", name)


def key_of(holder: Json, name: str) -> str:
    """The spelling that `holder` uses for a field."""
    return _snake(name) if holder.get(name) is None and _snake(name) in holder else name


def _field(holder: Json, name: str) -> Any:
    return holder.get(key_of(holder, name))


class Gemini(base.Wire):
    name = "gemini-generate-content"
    target = "gemini"
    schema_keys = ("parametersJsonSchema", "parameters_json_schema", "parameters")
    has_strict = False
    history_key = "contents"
    content_key = "parts"
    roles = (None, "user", "model", "function", "tool")
    call_role = "model"
    result_roles = (None, "user", "function", "tool")
    pairs_by = "name"

    def outputs(self, body: Json) -> Iterator[Declaration]:
        config_key = "config" if "config" in body else key_of(body, "generationConfig")
        config = section(body, config_key)
        for name, dialect in (("responseSchema", "openapi"), ("responseJsonSchema", "json-schema")):
            if (schema := _field(config, name)) is not None:
                path = f"/{config_key}/{key_of(config, name)}"
                yield Declaration(
                    "output", None, schema, path, path, self.name,
                    dialect=dialect, output=True, named=False,
                )  # fmt: skip

    def choice(self, body: Json) -> Choice | None:
        key = key_of(body, "toolConfig")
        config = section(_field(section(body, key), "functionCallingConfig"))
        names = _field(config, "allowedFunctionNames")
        return Choice("named", f"/{key}", names) if type(names) is list else None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        is_first_call = True
        for index, part in objects(message.get("parts")):
            here = f"{path}/parts/{index}"
            if call := section(_field(part, "functionCall")):
                place = f"{here}/{key_of(part, 'functionCall')}/args"
                arguments = call.get("args") or {}
                unsigned = is_first_call and not _field(part, "thoughtSignature")
                flaw, is_first_call = "unsigned" if unsigned else None, False
                yield Part("call", here, call.get("id"), call.get("name"), arguments, place, flaw)
            elif result := section(_field(part, "functionResponse")):
                place = f"{here}/{key_of(part, 'functionResponse')}/response"
                response = result.get("response") or {}
                flaw = "reference" if _refers(response) and not result.get("parts") else None
                name = result.get("name")
                yield Part("result", here, result.get("id"), name, response, place, flaw)
            else:
                yield Part("text", here)

    def lacks_tool_list(self, body: Json) -> bool:
        return _field(section(_field(body, "toolConfig")), "functionCallingConfig") is not None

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
        return "candidates" in value or _field(value, "promptFeedback") is not None

    def calls(self, reply: Json) -> list[RawCall]:
        candidate = _first_candidate(reply)
        parts = objects(section(candidate, "content").get("parts"))
        found = [section(_field(part, "functionCall")) for _, part in parts]
        calls = [
            RawCall(
                call.get("id"),
                str(call.get("name") or ""),
                {} if call.get("args") is None else call["args"],
                base.ENDED_EARLY if _field(call, "willContinue") else None,
            )
            for call in found
            if call
        ]
        reason = _field(candidate, "finishReason")
        if reason in _MALFORMED and not calls:
            # Without this the loop would take the reply for the model's last word.
            calls = [RawCall(None, "", _field(candidate, "finishMessage"))]
        if reason in (None, "STOP", "FINISH_REASON_UNSPECIFIED"):
            return calls
        return base.stopped(calls, reason, cut_off=reason == "MAX_TOKENS")

    def turn(self, reply: Json) -> list[Json]:
        content = section(_first_candidate(reply), "content")
        return [{"role": "model"} | content] if content.get("parts") else []

    def results(self, results: Sequence[Result]) -> list[Json]:
        return [{"role": "user", "parts": list(map(_response, results))}] if results else []

    def assembler(self) -> base.Assembler:
        return _Assembler()


def _first_candidate(reply: Json) -> Json:
    candidates = objects(reply.get("candidates"))
    return next((candidate for _, candidate in candidates if not candidate.get("index")), {})


def _refers(response: Any) -> bool:
    """Gemini takes a "$ref" key anywhere in a response for a link to an attachment."""
    text = encode(response)
    return b'{"$ref":' in text or b',"$ref":' in text


def _response(result: Result) -> Json:
    call = result.call
    if not call.name:
        return {"text": result.text}
    output = result.text if _refers(result.output) else result.output
    response = {"name": call.name, "response": {"error" if result.failed else "output": output}}
    return {"functionResponse": ({"id": call.id} if call.id else {}) | response}


class _Assembler(base.Assembler):
    def __init__(self) -> None:
        self.head: Json = {}
        self.candidate: Json = {}
        self.parts: list[Json] = []  # a text part holds a list of its pieces
        self.partial: Json | None = None  # a call whose arguments are still arriving
        self.pieces: dict[str, list[Any]] = {}

    def feed(self, event: Json) -> None:
        candidate = _first_candidate(event)
        self.head |= event
        self.candidate |= candidate
        for _, part in objects(section(candidate, "content").get("parts")):
            call = _field(part, "functionCall")
            if type(call) is dict:
                self._add_call(part, call)
            elif type(part.get("text")) is str:
                self._add_text(part)
            else:
                self.parts.append(part)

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
        if call.get("name") or self.partial is None:
            self.partial = {key: call[key] for key in ("id", "name", "args") if key in call}
            self.pieces = {}
            self.parts.append(part | {key_of(part, "functionCall"): self.partial})
        for _, piece in objects(_field(call, "partialArgs")):
            values = (_field(piece, f"{kind}Value") for kind in ("string", "number", "bool"))
            value = next((value for value in values if value is not None), None)
            if value is not None or key_of(piece, "nullValue") in piece:
                self.pieces.setdefault(_field(piece, "jsonPath"), []).append(value)
        self.partial["willContinue"] = True
        if not _field(call, "willContinue"):
            if all(_place(self.partial, *entry) for entry in self.pieces.items()):
                del self.partial["willContinue"]
            self.partial = None

    def reply(self) -> Json:
        parts = [
            part | {"text": "".join(part["text"])} if type(part.get("text")) is list else part
            for part in self.parts
        ]
        content = {"role": "model", "parts": parts}
        return self.head | {"candidates": [self.candidate | {"content": content}]}


def _place(call: Json, path: Any, pieces: list[Any]) -> bool:
    """Puts a streamed value at its JSONPath, such as `$.stops[0].name`. False if that fails."""
    step = r"""\.([^.\[]+)|\[(\d{1,9})\]|\['([^'\\]*)'\]|\["([^"\\]*)"\]"""
    if type(path) is not str or not re.fullmatch(rf"\$(?:{step})+", path):
        return False
    steps = [int(n) if n else a or b or c for a, n, b, c in re.findall(step, path)]
    value = "".join(pieces) if all(type(piece) is str for piece in pieces) else pieces[-1]
    holder: Any = call
    for key, following in zip(["args", *steps], [*steps, None], strict=True):
        fresh = value if following is None else [] if type(following) is int else {}
        if type(holder) is dict and type(key) is str:
            holder = holder.setdefault(key, fresh)
        elif type(holder) is list and type(key) is int and key <= len(holder):
            holder += [fresh] * (key == len(holder))
            holder = holder[key]
        else:
            return False
    return True
