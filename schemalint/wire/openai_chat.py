"""OpenAI Chat Completions, legacy `functions` included."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, objects, section
from schemalint.wire import base
from schemalint.wire.base import Choice, Part, RawCall, Result
from schemalint.wire.tools import Declaration


class OpenAIChat(base.Wire):
    name = "openai-chat"
    target = "openai"
    schema_keys = ("parameters",)
    wrapper_type = "function"
    roles = ("system", "developer", "user", "assistant", "tool", "function")
    result_roles = ("tool",)
    arguments_type = str
    joins_turns = False

    def outputs(self, body: Json) -> Iterator[Declaration]:
        holder = section(body, "response_format", "json_schema")
        return base.output_schema(holder, "/response_format/json_schema", self.name)

    def choice(self, body: Json) -> Choice | None:
        choice = body.get("tool_choice")
        if type(choice) is str:
            return Choice(choice, "/tool_choice")
        if name := section(body, "function_call").get("name"):
            return Choice("named", "/function_call", [name])
        subset = section(choice, "allowed_tools")
        listed = [entry for _, entry in objects(subset.get("tools") or [choice])]
        names = [section(entry, "function").get("name") for entry in listed if "function" in entry]
        return Choice(subset.get("mode", "named"), "/tool_choice", names) if names else None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        if "tool_call_id" in message or message.get("role") == "tool":
            yield Part("result", path, message.get("tool_call_id"))
        for index, call in objects(message.get("tool_calls")):
            here, function = f"{path}/tool_calls/{index}", section(call, "function")
            arguments_path = f"{here}/function/arguments" if "arguments" in function else None
            name, arguments = function.get("name"), function.get("arguments")
            yield Part("call", here, call.get("id"), name, arguments, arguments_path)

    def write_tool(self, tool: Declaration) -> Json:
        return {"type": "function", "function": base.declaration(tool, "parameters", tool.schema)}

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "function": {"name": name}} if name else mode

    def is_reply(self, value: Json) -> bool:
        return "choices" in value

    def calls(self, reply: Json) -> list[RawCall]:
        choice = _first_choice(reply)
        message = section(choice, "message")
        calls = [_call(call) for _, call in objects(message.get("tool_calls"))]
        if legacy := section(message, "function_call"):
            calls.append(_call({"function": legacy}))
        reason = choice.get("finish_reason")
        if reason in ("length", "content_filter", "error"):
            return base.stopped(calls, reason, cut_off=reason == "length")
        return base.with_notes(calls, reply)

    def turn(self, reply: Json) -> list[Json]:
        message = section(_first_choice(reply), "message")
        message.pop("parsed", None)  # the SDK's parse() helper adds these two
        for _, call in objects(message.get("tool_calls")):
            section(call, "function").pop("parsed_arguments", None)
        return [message] if message else []

    def results(self, results: Sequence[Result]) -> list[Json]:
        return [
            {"role": "function", "name": result.call.name, "content": result.marked_text}
            if result.call.id is None
            else {"role": "tool", "tool_call_id": result.call.id, "content": result.marked_text}
            for result in results
        ]

    def assembler(self) -> base.Assembler:
        return _Assembler()


def _first_choice(reply: Json) -> Json:
    choices = objects(reply.get("choices"))
    return next((choice for _, choice in choices if not choice.get("index")), {})


def _call(call: Json) -> RawCall:
    if custom := section(call, "custom"):
        return RawCall(call.get("id"), str(custom.get("name")), custom.get("input"), free_text=True)
    function = section(call, "function")
    return RawCall(call.get("id"), str(function.get("name") or ""), function.get("arguments"))


class _Deltas:
    """An object that arrives in pieces: text is joined, and labels are only set."""

    _LABELS = ("id", "type", "role", "name")

    def __init__(self) -> None:
        self.fixed: Json = {}
        self.texts: defaultdict[str, list[str]] = defaultdict(list)
        self.nested: defaultdict[str, _Deltas] = defaultdict(_Deltas)

    def add(self, delta: Json) -> None:
        for key, value in delta.items():
            if type(value) is dict:
                self.nested[key].add(value)
            elif type(value) is str and key not in self._LABELS:
                self.texts[key].append(value)
            elif value and key not in ("index", "tool_calls"):
                self.fixed[key] = value

    def whole(self) -> Json:
        texts = {key: "".join(pieces) for key, pieces in self.texts.items()}
        return self.fixed | texts | {key: part.whole() for key, part in self.nested.items()}


class _Assembler(base.Assembler):
    def __init__(self) -> None:
        self.head: Json = {}
        self.message = _Deltas()
        self.calls: list[_Deltas] = []
        self.open: dict[str, _Deltas] = {}
        self.reason = None

    def feed(self, event: Json) -> None:
        self.head |= {key: event[key] for key in ("id", "model", "usage") if event.get(key)}
        choice = _first_choice(event)
        self.reason = choice.get("finish_reason") or self.reason
        delta = section(choice, "delta")
        self.message.add(delta)
        for _, piece in objects(delta.get("tool_calls")):
            index, call_id = str(piece.get("index")), piece.get("id")
            call = self.open.get(index)
            # Some compatible servers give every call index 0, and tell them apart by id.
            if call is None or (call_id and call.fixed.get("id", call_id) != call_id):
                call = self.open[index] = _Deltas()
                self.calls.append(call)
            call.add(piece)

    def reply(self) -> Json:
        message = {"role": "assistant", "content": None} | self.message.whole()
        calls = [{"type": "function"} | call.whole() for call in self.calls]
        if calls:
            message["tool_calls"] = calls
        choice = {"index": 0, "message": message, "finish_reason": self.reason}
        reply = self.head | {"object": "chat.completion", "choices": [choice]}
        if self.reason is None:  # no event marks the end of a single call
            ids = [None, *(call.get("id") for call in calls)]
            reply[base.NOTES] = {str(id): {"failure": base.ENDED_EARLY} for id in ids}
        return reply
