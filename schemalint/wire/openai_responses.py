"""OpenAI Responses."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, objects, section
from schemalint.wire import base
from schemalint.wire.base import Choice, Part, RawCall, Result
from schemalint.wire.tools import Declaration

_ARGUMENTS_KEY = {"function_call": "arguments", "custom_tool_call": "input"}


class OpenAIResponses(base.Wire):
    name = "openai-responses"
    target = "openai"
    schema_keys = ("parameters",)
    has_groups = True
    history_key = "input"
    roles = (None, "system", "developer", "user", "assistant")
    call_role = None
    result_roles = (None,)
    arguments_type = str
    results_follow_calls = False

    def outputs(self, body: Json) -> Iterator[Declaration]:
        return base.output_schema(section(body, "text", "format"), "/text/format", self.name)

    def choice(self, body: Json) -> Choice | None:
        choice = body.get("tool_choice")
        if type(choice) is str:
            return Choice(choice, "/tool_choice")
        choice = section(choice)
        listed = [entry for _, entry in objects(choice.get("tools") or [choice])]
        names = [e["name"] for e in listed if e.get("type") == "function" and "name" in e]
        return Choice(choice.get("mode", "named"), "/tool_choice", names) if names else None

    def entries(self, message: Json, path: str) -> Iterator[Part]:
        kind, call_id = message.get("type"), message.get("call_id")
        if kind in ("function_call_output", "custom_tool_call_output"):
            yield Part("result", path, call_id)
        elif kind in ("function_call", "custom_tool_call") and not message.get("async"):
            arguments_path = f"{path}/arguments" if "arguments" in message else None
            name, arguments = message.get("name"), message.get("arguments")
            yield Part("call", path, call_id, name, arguments, arguments_path)

    def is_continued(self, body: Json) -> bool:
        items = [item for _, item in objects(body.get("input"))]
        return bool(body.get("previous_response_id") or body.get("conversation")) or any(
            item.get("type") == "item_reference" or item.get("async") or item.keys() == {"id"}
            for item in items
        )

    def write_tool(self, tool: Declaration) -> Json:
        fields = base.declaration(tool, "parameters", tool.schema)
        # Left unsaid, the server tries strict mode itself and makes every property required.
        return {"type": "function", **fields, "strict": bool(tool.strict)}

    def write_list(self, entries: list[tuple[Json, Json | None]]) -> list[Json]:
        listed: list[Json] = []
        members: dict[str, list[Json]] = {}
        for entry, group in entries:
            if group and group["name"] not in members:
                members[group["name"]] = []
                listed.append({**group, "tools": members[group["name"]]})
            (members[group["name"]] if group else listed).append(entry)
        return listed

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "name": name} if name else mode

    def is_reply(self, value: Json) -> bool:
        return type(value.get("output")) is list

    def calls(self, reply: Json) -> list[RawCall]:
        status = reply.get("status")
        reason = section(reply, "incomplete_details").get("reason") or status
        cut_off = reason == "max_output_tokens"
        calls = []
        for _, item in objects(reply.get("output")):
            if key := _ARGUMENTS_KEY.get(str(item.get("type"))):
                unfinished = item.get("status") in ("in_progress", "incomplete")
                failure = (base.CUT_OFF if cut_off else base.ENDED_EARLY) if unfinished else None
                name, group = str(item.get("name") or ""), item.get("namespace")
                calls.append(
                    RawCall(
                        item.get("call_id"), name, item.get(key), failure, group, key == "input"
                    )
                )
        if status in ("incomplete", "failed", "cancelled"):
            return base.stopped(calls, reason, cut_off)
        return calls

    def turn(self, reply: Json) -> list[Json]:
        items = [item for _, item in objects(reply.get("output"))]
        for item in items:  # the SDK's parse() helper adds these two
            item.pop("parsed_arguments", None)
            for _, part in objects(item.get("content")):
                part.pop("parsed", None)
        return items

    def results(self, results: Sequence[Result]) -> list[Json]:
        return [
            {
                "type": f"{'custom_tool' if result.call.free_text else 'function'}_call_output",
                "call_id": result.call.id,
                "output": result.marked_text,
            }
            for result in results
        ]

    def assembler(self) -> base.Assembler:
        return _Assembler()


class _Assembler(base.Assembler):
    def __init__(self) -> None:
        self.response: Json = {}
        self.items: dict[Any, Json] = {}
        self.fragments: defaultdict[Any, list[str]] = defaultdict(list)
        self.finished: set[Any] = set()

    def feed(self, event: Json) -> None:
        kind, index = event.get("type", ""), event.get("output_index")
        if kind.endswith(".delta"):
            self.fragments[index].append(event.get("delta", ""))
        elif kind.startswith("response.output_item."):
            self.items[index] = section(event, "item")
            if kind.endswith(".done"):
                self.finished.add(index)
        elif kind == "error":
            self.response["status"] = "failed"
        else:
            self.response |= section(event, "response")

    def reply(self) -> Json:
        if self.response.get("output") and self.response.get("status") != "in_progress":
            return self.response
        output = [self._item(index) for index in sorted(self.items, key=lambda index: index or 0)]
        return {"object": "response", "status": "in_progress"} | self.response | {"output": output}

    def _item(self, index: Any) -> Json:
        item, text = self.items[index], "".join(self.fragments[index])
        if index in self.finished:
            return item
        if item.get("type") == "message":
            item = item | {"content": [{"type": "output_text", "text": text, "annotations": []}]}
        elif key := _ARGUMENTS_KEY.get(str(item.get("type"))):
            item = item | {key: text}
        return item | {"status": "incomplete"}
