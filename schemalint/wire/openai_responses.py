"""OpenAI Responses."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, Steps, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.wire import base, failures, openai_chat
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.fragments import Fragments
from schemalint.wire.replies import (
    ENDED_EARLY,
    NOTES,
    Ending,
    RawCall,
    Reading,
    is_blank,
    is_empty,
    is_final,
    name_of,
    noted,
)
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot, text_slots
from schemalint.wire.stop_reasons import Stop, ending_of, read_stop
from schemalint.wire.streams import GARBLED, Assembler, Calls, StreamedCall
from schemalint.wire.tools import ABSENT, BuiltIn, Declaration, Request

_ARGUMENTS_KEY = {"function_call": "arguments", "custom_tool_call": "input"}
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_ITEMS = {"function_call": "call", "custom_tool_call": "custom-call", "reasoning": "reasoning"}
# The items that the client has to answer: the tool's name, and the fields for its handler.
_CLIENTS = {
    "shell_call": ("shell", ("action",)),
    "local_shell_call": ("local_shell", ("action",)),
    "apply_patch_call": ("apply_patch", ("operation",)),
    "tool_search_call": ("tool_search", ("arguments",)),
    "computer_call": ("computer", ("action", "actions", "pending_safety_checks")),
    "mcp_approval_request": ("mcp", ("server_label", "name", "arguments")),
}
_IS_FINISHED = {"completed": True, "incomplete": False}  # a call, by its status
_UNFINISHED = (None, "in_progress", "queued")
_X_SEARCHES = words("x_keyword_search x_semantic_search x_user_search x_thread_fetch")
LAST_EVENTS = words("completed incomplete failed cancelled done")
_PARTS = {"output_text.delta": ("output_text", "text"), "refusal.delta": ("refusal", "refusal")}
_OUTPUT_ONLY = words("created_by parsed parsed_arguments")
_REQUIRED_NULLS = words("result code outputs")
# A computer call can be answered only with a picture, even if it failed. This is one clear pixel.
_NO_SCREENSHOT = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII="
)


class OpenAIResponses(base.Wire):
    name = "openai-responses"
    roles = (None, "system", "developer", "user", "assistant")
    call_role = None
    result_roles = (None,)
    arguments_type = str
    results_follow_calls = False
    media_types = f"{base.PICTURES}|application/(pdf|msword|vnd.ms-.*|vnd.openxmlformats-.*)"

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

    def is_request(self, body: Json) -> bool:
        return super().is_request(body) or "format" in section(body, "text")

    def late_tools(self, body: Json) -> Iterator[tuple[Any, str]]:
        for number, item in objects(body.get("input")):
            if item.get("type") in ("additional_tools", "tool_search_output"):
                for index, entry in objects(item.get("tools")):
                    yield entry, f"/input/{number}/tools/{index}"
            elif item.get("type") == "configuration_update":
                for key in ("replace", "add"):
                    for index, entry in objects(section(item, "tools").get(key)):
                        if tool := section(entry, "definition"):
                            yield tool, f"/input/{number}/tools/{key}/{index}/definition"

    def added_tools(self, message: Json) -> list[Any] | None:
        tools = message.get("tools") if message.get("type") == "additional_tools" else None
        return tools if type(tools) is list else None

    def outputs(self, body: Json) -> Iterator[Declaration]:
        return base.output_schema(section(body, "text", "format"), "/text/format", self.name)

    def sets_output(self, message: Json) -> bool:
        return message.get("type") == "configuration_update" and "format" in section(
            message, "text"
        )

    def output_fields(self, output: Declaration) -> Json:
        fields = base.declaration(output, "schema", output.schema)
        return {"type": "json_schema", **fields, "strict": bool(output.strict)}

    def write_output(self, output: Declaration) -> Json:
        return {"text": {"format": self.output_fields(output)}}

    def choice(self, body: Json) -> Choice | None:
        return read_choice(body.get("tool_choice"), "/tool_choice")

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "name": name} if name else mode

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        kind, call_id = message.get("type"), message.get("call_id")
        if kind in _OUTPUTS:
            if call_id is not None or kind != "function_call_output":  # which may answer no call
                yield MessagePart("result", path, call_id)
        elif str(kind) in _ARGUMENTS_KEY and not (message.get("async") or _is_x_search(message)):
            arguments_path = f"{path}/arguments" if "arguments" in message else None
            name, arguments = message.get("name"), message.get("arguments")
            yield MessagePart("call", path, call_id, name, arguments, arguments_path)

    def marks(self, message: Json) -> Iterator[Mark]:
        kind = str(message.get("type"))
        if _is_reference(message) or message.get("async"):
            yield Mark("open-ended", "")
        elif message.get("id") is not None:
            yield Mark("item", "", _ITEMS.get(kind, "other"), message["id"])
        if self.added_tools(message) is not None:
            yield Mark("added-tools", "")
        elif kind == "function_call" and "arguments" not in message:
            yield Mark("flaw", "", "no-arguments")
        elif kind in _OUTPUTS and not isinstance(output := message.get("output"), str | list):
            yield Mark("flaw", "", "no-content" if output is None else "result-type")

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        yield from choice_flaws(body.get("tool_choice"), "/tool_choice")
        if body.get("previous_response_id") and body.get("conversation"):
            yield Mark("conflict", "/conversation", "two-histories")
        if body.get("response_format") is not None:
            yield Mark("format", "/response_format", "unknown-field", "response_format")
        form, path = section(body, "text").get("format"), "/text/format"
        if section(form).get("type") == "json_schema":
            required, optional = ("type", "name", "schema"), ("description", "strict")
            yield from base.format_flaws(form, path, required, optional)
        elif form is not None:
            refers = any(_is_reference(item) for _, item in objects(body.get("input")))
            is_whole = body.get("input") and not (
                refers or body.get("prompt") or self.is_continued(body)
            )
            prompt = [body.get("instructions"), body["input"]] if is_whole else []
            yield from openai_chat.schemaless_format_flaws(form, path, prompt)

    def is_continued(self, body: Json) -> bool:
        return bool(body.get("previous_response_id") or body.get("conversation"))

    def is_reply(self, value: Json) -> bool:
        return type(value.get("output")) is list or value.get("object") == "response"

    def read(self, reply: Json) -> Reading:
        stop = _stop(reply)
        reading = Reading(stop.ending, stop.reason)
        _read_items(reply, reading)
        reading.ending = stop.given_calls(bool(reading.calls))
        if reading.refusal is not None:
            reading.ending = "refused"
        elif reading.ending == "normal" and not reading.calls:
            reading.ending = _completed_ending(reply, reading.messages)
        while reading.messages and reading.messages[-1].get("type") == "reasoning":
            reading.messages.pop()  # it is refused without the item that it led to
        return reading

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        if call.kind in _CLIENTS:
            known = [(b.entry["type"].removesuffix("_use_preview"), None) for b in built_ins]
        else:
            known = [(b.name, section(b.group).get("name")) for b in built_ins]
        return (
            call.group or ""
            if call.kind != "function" and (call.name, call.group) in known
            else None
        )

    def needs_id(self, call: RawCall) -> bool:
        return call.kind in ("function", "custom_tool_call")

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        if call.kind == "function":
            record |= {"call_id": call.id, "name": call.name, "arguments": arguments}
        elif call.kind == "custom_tool_call":
            record |= {"call_id": call.id, "name": call.name, "input": str(call.arguments or "")}

    def results(self, results: Sequence[Result]) -> list[Json]:
        items = [_result(result) for result in results if result.call.kind != "text"]
        texts = [result.marked_text for result in results if _needs_words(result)]
        return items + [{"role": "user", "content": text} for text in texts]

    echoed_keys = ("tools", "tool_choice", "text")

    def slots(self, message: Json) -> Iterable[Slot]:
        kind, group = message.get("type"), message.get("namespace") or None
        if kind == "function_call":
            id, is_finished = message.get("call_id"), _IS_FINISHED.get(str(message.get("status")))
            return [Slot("call", (), message, "arguments", (), id, group, is_finished)]
        if kind == "function_call_output" and message.get("name"):
            return [Slot("name", (), message, "name", group=group)]
        if kind == "tool_search_output" and message.get("execution") == "server":
            return _definitions(message.get("tools"), ("tools",))
        if kind == "configuration_update":
            return _references(section(message, "tools"))
        texts = text_slots(message, kind="output_text") if kind in (None, "message") else []
        for slot in texts:
            slot.id = message.get("id")
            slot.entry = () if len(texts) == len(message["content"]) == 1 else slot.entry
        return texts

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [([("output", index) for index, _ in objects(reply.get("output"))], reply)]

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        return openai_chat.WIRE.failure(message, status)

    def event_name(self, event: Json) -> str | None:
        return event.get("type")

    def is_event(self, event: Json) -> bool:
        kind = str(event.get("type"))
        return kind.startswith("response.") or kind == "keepalive"

    def is_bookkeeping(self, event: Json) -> bool:
        return event.get("type") == "keepalive"

    def is_first_event(self, event: Json) -> bool:
        return event.get("type") == "response.created"

    def assembler(self) -> Assembler:
        return _Assembler()


WIRE = OpenAIResponses()


def _is_reference(item: Json) -> bool:
    return item.get("type") == "item_reference" or item.keys() == {"id"}


def _definitions(entries: Any, steps: Steps, group: Any = None) -> Iterator[Slot]:
    for index, entry in objects(entries):
        if entry.get("type") == "namespace":
            yield from _definitions(entry.get("tools"), (*steps, index, "tools"), entry.get("name"))
        elif entry.get("type") == "function":
            yield Slot("definition", (*steps, index), entry, "parameters", group=group)


def _references(update: Json) -> Iterator[Slot]:
    """The functions that a change of configuration names, without defining them."""
    for key, entries in update.items():
        for index, entry in objects(entries):
            inner: tuple[str, ...] = ("reference",) if "reference" in entry else ()
            if (fields := section(entry, *inner)).get("type") == "function":
                steps: Steps = ("tools", key, index, *inner)
                yield Slot("name", steps, fields, "name", group=fields.get("namespace"))


def read_choice(choice: Any, path: str) -> Choice | None:
    if type(choice) is str:
        return Choice(choice, path)
    choice = section(choice)
    listed = [entry for _, entry in objects(choice.get("tools") or [choice])]
    names = [e["name"] for e in listed if e.get("type") == "function" and "name" in e]
    return Choice(str(choice.get("mode", "named")), path, names) if names else None


def choice_flaws(choice: Any, path: str) -> Iterator[Mark]:
    """Built-in tools are chosen by their types, so a type that we do not know is no flaw."""
    kind = section(choice).get("type")
    lacks_name = kind in ("function", "custom") and "name" not in choice
    is_no_tool = kind in (None, "any", "tool", *openai_chat.MODES)
    if choice not in (None, *openai_chat.MODES) and (is_no_tool or lacks_name):
        yield Mark("choice", path, choice)


def _stop(reply: Json) -> Stop:
    reason = section(reply, "incomplete_details").get("reason") or reply.get("status")
    ending = ending_of(reason)
    if reason == "completed" or reason in _UNFINISHED or is_final(ending):
        return read_stop(reason, reply)
    return read_stop(reason, reply, "error")


def _read_items(reply: Json, reading: Reading) -> None:
    items = objects(reply.get("output"))
    served, item_ids = _served(items), set[Any]()
    for position, item in items:
        record = _as_input(item, item_ids)
        if item.get("type") == "message":
            _read_message(item, reading)
        elif item.get("type") == "reasoning":
            reading.reasoning = _thoughts(item)
        elif position not in served and (call := _call(record)):
            if _is_unfinished(item, reading.ending):
                call.failure = ENDED_EARLY
            reading.calls.append(noted(call, reply, position))
        if record.get("content") or item.get("type") != "message":
            reading.messages.append(record)


def _thoughts(item: Json) -> str:
    parts = objects(item.get("content") or item.get("summary"))
    return "".join(part.get("text") or "" for _, part in parts)


def _served(items: list[tuple[int, Json]]) -> set[int]:
    """The positions of the calls that the server has run itself."""
    answered = {i.get("call_id") for _, i in items if str(i.get("type")).endswith("_output")}
    last_message = max((n for n, item in items if item.get("type") == "message"), default=-1)
    return {
        position
        for position, item in items
        if (item.get("call_id") and item["call_id"] in answered)
        or _is_x_search(item, is_answered=position < last_message)
    }


def _is_x_search(item: Json, is_answered: bool = False) -> bool:
    """xAI reports a search that it ran as a custom tool's call, with no output.

    A gateway may replace the id. Then the name counts, if the model's answer follows.
    """
    if item.get("type") != "custom_tool_call":
        return False
    has_its_id = str(item.get("call_id")).startswith("xs_call")
    return has_its_id or (is_answered and name_of(item) in _X_SEARCHES)


def _completed_ending(reply: Json, items: list[Json]) -> Ending:
    """How a completed response with no call for us has really ended."""
    last = next((item for item in reversed(items) if item.get("type") != "reasoning"), {})
    kind = str(last.get("type"))
    # After a program, the model has yet to read its output. Commentary only announces a step.
    waits = kind in ("program", "program_output") or last.get("phase") == "commentary"
    if waits or reply.get("end_turn") is False:
        return "pause"
    if kind == "message":
        return "unknown" if last.get("status") == "incomplete" else "normal"
    is_new_call = last.get("call_id") and kind not in _CLIENTS and not kind.endswith("_output")
    return "unknown" if is_new_call else "normal"


def _as_input(item: Json, item_ids: set[Any]) -> Json:
    """An output item as a request takes it. `item_ids` are those in use."""
    record = pruned(item, _OUTPUT_ONLY, _REQUIRED_NULLS)
    for key in ("content", "summary", "output"):
        if type(record.get(key)) is list:
            parts = (pruned(part, _OUTPUT_ONLY) for _, part in objects(record[key]))
            record[key] = [part for part in parts if part.get("text") != ""]
    for _, part in objects(record.get("content")):
        if part.get("type") == "output_text":
            part.setdefault("annotations", [])
    if record.get("content") == []:
        del record["content"]
    if item.get("type") == "function_call" and (id := record.get("id")) is not None:
        if id in item_ids or not str(id).startswith("fc") or len(id) > 64:
            del record["id"]  # it is optional, and only "call_id" has to match
        item_ids.add(id)
    return record


def _read_message(item: Json, reading: Reading) -> None:
    texts = []
    for _, part in objects(item.get("content")):
        if part.get("type") == "refusal":
            reading.refusal = (reading.refusal or "") + (part.get("refusal") or "")
        texts.append(part.get("text") or "")
    reading.add_text("".join(texts), continues=False)


def _call(item: Json) -> RawCall | None:
    """The call in an item, if it is the client's to answer."""
    kind, id = str(item.get("type")), item.get("call_id")
    if kind in _ARGUMENTS_KEY:
        arguments = item.get(_ARGUMENTS_KEY[kind])
        kind = "function" if kind == "function_call" else kind
        return RawCall(id, name_of(item), arguments, item, kind, item.get("namespace") or None)
    hosted = section(item, "environment").get("type", "local") != "local"
    if kind not in _CLIENTS or hosted or item.get("execution", "client") != "client":
        return None
    name, keys = _CLIENTS[kind]
    given = {key: item[key] for key in keys if key in item}
    arguments = given.get(keys[0]) if len(keys) == 1 else given
    return RawCall(id or item.get("id"), name, arguments, item, kind)


def _is_unfinished(item: Json, ending: Ending) -> bool:
    # A program's calls, and those to built-in tools, stay in progress until they are answered.
    waits = section(item, "caller").get("type") == "program" or item["type"] in _CLIENTS
    if item.get("status") == "in_progress":
        return not (waits and ending == "normal")
    return item.get("status") == "incomplete"


def _result(result: Result) -> Json:
    call, record = result.call, result.call.record or {}
    if call.kind == "mcp_approval_request":
        answer = {"approval_request_id": call.id, "approve": result.value is True}
        return {"type": "mcp_approval_response"} | answer
    kind = (
        "function_call" if call.kind == "function" else call.kind.replace("search_call", "search")
    )
    item = {"type": f"{kind}_output", "call_id": call.id, "caller": record.get("caller")}
    own = result.value if call.kind in _CLIENTS and type(result.value) is dict else {}
    fields = _FIELDS.get(call.kind, _plain_fields)(result)
    # A handler of a built-in tool may give the result's own fields.
    is_own = not own.keys().isdisjoint(("output", "tools", "acknowledged_safety_checks"))
    return pruned(item | fields | (own if is_own else {}))


def _plain_fields(result: Result) -> Json:
    if not result.files:
        return {"output": result.marked_text}
    parts = ["Error:", *result.blocks] if result.failed else result.blocks
    return {"output": list(map(_block, parts))}


def _shell_fields(result: Result) -> Json:
    outputs = result.value
    if not (objects(outputs) and all("outcome" in output for _, output in objects(outputs))):
        out, error = ("", result.text) if result.failed else (result.text, "")
        outcome = {"type": "exit", "exit_code": int(result.failed)}
        outputs = [{"stdout": out, "stderr": error, "outcome": outcome}]
    longest = section(result.call.record, "action").get("max_output_length")
    return {"output": outputs, "max_output_length": longest}


def _computer_fields(result: Result) -> Json:
    url = next((file.url for file in result.files if file.kind == "image"), _NO_SCREENSHOT)
    return {"output": {"type": "computer_screenshot", "image_url": url}}


_FIELDS: dict[str, Callable[[Result], Json]] = {
    "shell_call": _shell_fields,
    "computer_call": _computer_fields,
    # The SDK's type calls the id "id", and the API asks for "call_id".
    "local_shell_call": lambda result: {"id": result.call.id, "output": result.marked_text},
    "apply_patch_call": lambda result: {
        "status": "failed" if result.failed else "completed",
        "output": result.text,
    },
    "tool_search_call": lambda result: {
        "execution": "client",
        "tools": result.value if type(result.value) is list else [],
    },
}


def _needs_words(result: Result) -> bool:
    """Whether a result has text that its own item has no place for."""
    if result.call.kind in ("computer_call", "tool_search_call", "mcp_approval_request"):
        return result.failed or (result.value is ABSENT and not is_blank(result.text))
    return result.call.kind == "text"


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.kind == "image":
        return {"type": "input_image", "image_url": part.url}
    return {"type": "input_file", "filename": part.name or "file.pdf", "file_data": part.url}


class _Assembler(Assembler):
    """Every item is streamed like a call. A finished item, or the last event, says it whole."""

    def __init__(self) -> None:
        self.response: Json = {"object": "response", "status": "in_progress"}
        self.calls, self.others = Calls(), Calls()
        self.items: list[StreamedCall] = []
        self.done: dict[StreamedCall, Json] = {}
        self.done_by_id: dict[Any, Json] = {}
        self.confirmed: set[StreamedCall] = set()  # an event has said their arguments whole
        self.parts: dict[StreamedCall, tuple[str, str]] = {}  # a message's kind of text, and key

    @property
    def has_content(self) -> bool:
        return bool(self.items) or self.response["status"] not in _UNFINISHED

    def feed(self, event: Json) -> None:
        kind, index = event["type"].removeprefix("response."), event.get("output_index")
        if kind in ("function_call_arguments.delta", "custom_tool_call_input.delta"):
            self.calls.place(event["delta"], index, event.get("item_id"))
        elif kind in _PARTS:
            message = self.others.latest(index)
            if message is None or message.head.get("type") != "message":
                message = self._open({"type": "message"}, index)
            message.arguments.add(event["delta"])
            if message not in self.parts or kind == "refusal.delta":
                self.parts[message] = _PARTS[kind]
        elif kind == "function_call_arguments.done":
            self._confirm(event["arguments"], index, event.get("item_id"))
        elif kind == "output_item.added":
            self._open(event["item"], index)
        elif kind == "output_item.done":
            self._finish(event["item"], index)
        elif "response" in event and self.response["status"] in _UNFINISHED:
            # The kind of event outranks the status in it, which gateways fill in carelessly.
            status = kind if kind in LAST_EVENTS else "in_progress"
            if kind in ("completed", "done"):
                status = event["response"].get("status") or status
            self.response |= event["response"] | {"status": status}

    def _confirm(self, arguments: Any, index: Any, id: Any) -> None:
        if call := self.calls.place("", index, id):
            call.arguments.add(None if call.arguments else arguments)
            if arguments and call.arguments.text == arguments:
                self.confirmed.add(call)

    def _finish(self, item: Json, index: Any) -> None:
        begun = self._begun(item, index)
        if begun is None and item.get("id") and self.done_by_id.get(item["id"]) == item:
            return  # the server has sent it again
        begun = begun or self._open(item, index)
        begun.closed, self.done[begun], self.done_by_id[item.get("id")] = True, item, item
        if not is_empty(given := _arguments(item)):
            begun.arguments, begun.spoiled = Fragments(begun.arguments.free_text), False
            begun.arguments.add(given)

    def _group(self, item: Json) -> Calls:
        return self.calls if item.get("type") in _ARGUMENTS_KEY else self.others

    def _open(self, item: Json, index: Any) -> StreamedCall:
        id, free_text = item.get("id") or item.get("call_id"), item.get("type") != "function_call"
        self.items.append(self._group(item).open(item, index, id, name_of(item), free_text))
        return self.items[-1]

    def _begun(self, item: Json, index: Any) -> StreamedCall | None:
        """The open item that this finished item completes."""
        group, kind = self._group(item), (item.get("type"), name_of(item))
        for begun in group.marked(index, item.get("id") or item.get("call_id")) or group.unmarked():
            if not begun.closed and (begun.head.get("type"), begun.name) == kind:
                return begun
        return None

    def reply(self) -> Json:
        settled = self.calls.settled()
        streamed = [
            (self._item(item), self._failure(item, settled.get(item)))
            for item in self.items
            if item in settled or self._group(item.head) is self.others
        ]
        final = [item for _, item in objects(self.response.get("output"))]
        merged = _merged(final, streamed)
        notes = {str(n): {"failure": failure} for n, (_, failure) in enumerate(merged) if failure}
        if self.calls.has_lost_a_call(settled) and not any(map(_arguments, final)):
            notes["lost"] = {"failure": GARBLED}
        output = [item for item, _ in merged]
        return self.response | {"output": output} | ({NOTES: notes} if notes else {})

    def _failure(self, item: StreamedCall, failure: str | None) -> str | None:
        return failure if is_empty(_arguments(self.done.get(item, {}))) else None

    def _item(self, begun: StreamedCall) -> Json:
        is_whole = self.response["status"] == "completed" and (
            begun in self.confirmed or begun.head.get("type") == "message"
        )
        status = "completed" if is_whole else "incomplete"
        item, text = self.done.get(begun) or begun.head | {"status": status}, begun.arguments.text
        if key := _ARGUMENTS_KEY.get(item["type"]):
            return item | {key: text or _arguments(item) or ""}
        if begun in self.parts and not (begun.closed and _says_something(item)):
            kind, key = self.parts[begun]
            return {"role": "assistant"} | item | {"content": [{"type": kind, key: text}]}
        return item


def _says_something(item: Json) -> bool:
    """Whether an item has its content. A gateway may leave that out of its closing events."""
    if item.get("type") == "message":
        return any(p.get("text") or p.get("refusal") for _, p in objects(item.get("content")))
    return bool(item.get("encrypted_content")) or not is_empty(_arguments(item))


def _arguments(item: Json) -> Any:
    return item.get(_ARGUMENTS_KEY.get(item.get("type", ""), ""))


def _merged(
    final: list[Json], streamed: list[tuple[Json, str | None]]
) -> list[tuple[Json, str | None]]:
    """The last event's items, with what it leaves out of the streamed ones, and their failures."""
    twins: dict[int, int] = {}  # positions in `final`, by those in `streamed`
    for marks in (("call_id", "arguments"), ("call_id",), ("arguments",), ()):
        free: defaultdict[Any, deque[int]] = defaultdict(deque)
        for position in sorted(set(range(len(final))) - set(twins.values())):
            free[_key(final[position], marks)].append(position)
        for number, (item, _) in enumerate(streamed):
            if number not in twins and (alike := free.get(_key(item, marks))):
                twins[number] = alike.popleft()
    places: list[list[tuple[Json, str | None]]] = [[]]
    places += [[(item, None)] for item in final]
    latest = 0
    for number, (item, failure) in enumerate(streamed):
        if number not in twins:
            places[latest].append((item, failure))
            continue
        latest = twins[number] + 1
        if _says_something(item) and not _says_something(final[latest - 1]):
            places[latest][0] = item, failure
    return [entry for place in places for entry in place]


def _key(item: Json, marks: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(str(item.get(key)) for key in ("type", "name", *marks))
