"""OpenAI Chat Completions, legacy `functions` included, and the many servers that imitate it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.jsondata import Json, Steps, encode, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.wire import base, failures
from schemalint.wire.base import Choice, Mark, MessagePart
from schemalint.wire.deltas import Deltas
from schemalint.wire.fragments import begins_object
from schemalint.wire.replies import (
    ENDED_EARLY,
    MISPLACED,
    NOTES,
    OTHER_CHOICE,
    RawCall,
    Reading,
    arguments_object,
    error_of,
    holds_arguments,
    is_blank,
    is_final,
    name_of,
    noted,
    unrecorded,
)
from schemalint.wire.results import File, Result
from schemalint.wire.slots import Slot, text_slots
from schemalint.wire.stop_reasons import ending_of, native_reason, read_stop
from schemalint.wire.streams import GARBLED, Assembler, Calls, StreamedCall
from schemalint.wire.tools import BuiltIn, Declaration, Request

# LiteLLM lists the tools that Anthropic ran among the calls, under Anthropic's ids for those.
_SERVED_IDS = ("srvtoolu_", "mcptoolu_")
_OUTPUT_ONLY = words("annotations channel executed_tools index logprobs parsed parsed_arguments")
_HELPER_EVENTS = ("content.", "refusal.", "tool_calls.", "logprobs.")  # of the SDK's stream()
MODES = ("auto", "none", "required")
_CHOICE_TYPES = ("function", "custom", "allowed_tools")
_SAYINGS = ("tool_calls", "function_call", "audio", "refusal")  # may stand in place of content
_AUDIO = {"audio/wav": "wav", "audio/mpeg": "mp3"}


class OpenAIChat(base.Wire):
    name = "openai-chat"
    roles = ("system", "developer", "user", "assistant", "tool", "function")
    result_roles = ("tool",)
    arguments_type = str
    joins_turns = False
    media_types = "|".join([base.PICTURES, "application/pdf", *_AUDIO])

    def write_tool(self, tool: Declaration) -> Json:
        return {"type": "function", "function": base.declaration(tool, "parameters", tool.schema)}

    def outputs(self, body: Json) -> Iterator[Declaration]:
        holder = section(body, "response_format", "json_schema")
        return base.output_schema(holder, "/response_format/json_schema", self.name)

    def output_fields(self, output: Declaration) -> Json:
        return base.declaration(output, "schema", output.schema)

    def write_output(self, output: Declaration) -> Json:
        fields = self.output_fields(output)
        return {"response_format": {"type": "json_schema", "json_schema": fields}}

    def choice(self, body: Json) -> Choice | None:
        choice = body.get("tool_choice")
        if type(choice) is str:
            return Choice(choice, "/tool_choice")
        if name := section(body, "function_call").get("name"):
            return Choice("named", "/function_call", [name])
        subset = section(choice, "allowed_tools")
        listed = [entry for _, entry in objects(subset.get("tools") or [choice])]
        names = [section(entry, "function").get("name") for entry in listed if "function" in entry]
        return Choice(str(subset.get("mode", "named")), "/tool_choice", names) if names else None

    def write_choice(self, mode: str, name: str | None) -> Any:
        return {"type": "function", "function": {"name": name}} if name else mode

    def entries(self, message: Json, path: str) -> Iterator[MessagePart]:
        if "tool_call_id" in message or message.get("role") == "tool":
            yield MessagePart("result", path, message.get("tool_call_id"))
        for index, call in objects(message.get("tool_calls")):
            here, function = f"{path}/tool_calls/{index}", section(call, "function")
            arguments_path = f"{here}/function/arguments" if "arguments" in function else None
            name = (function or section(call, "custom")).get("name")
            yield MessagePart(
                "call", here, call.get("id"), name, function.get("arguments"), arguments_path
            )

    def marks(self, message: Json) -> Iterator[Mark]:
        content, role = message.get("content"), message.get("role")
        if message.get("tool_calls") == []:
            yield Mark("flaw", "/tool_calls", "no-calls")
        elif content is None and role != "function" and not any(map(message.get, _SAYINGS)):
            yield Mark("flaw", "", "no-content")
        elif role == "tool" and not isinstance(content, str | list):
            yield Mark("flaw", "/content", "result-type")
        yield from _call_flaws(message.get("tool_calls"))
        for index, block in objects(content):
            if block.get("type") in ("file", "input_audio") and section(block, block["type"]):
                yield Mark("flaw", f"/content/{index}", "nested-file")

    def settings(self, request: Request, body: Json) -> Iterator[Mark]:
        choice = body.get("tool_choice")
        kind = section(choice).get("type")
        if choice not in (None, *MODES) and not (kind in _CHOICE_TYPES and section(choice, kind)):
            yield Mark("choice", "/tool_choice", choice)
        if (form := body.get("response_format")) is not None:
            yield from _format_flaws(form, "/response_format", body.get("messages"))
        if (effort := body.get("reasoning_effort")) is not None:
            yield Mark("reasoning", "/reasoning_effort", "none" if effort == "none" else "set")
        if "messages" not in body:  # only a part of a request, so what it lacks says nothing
            return
        if effort is None:
            yield Mark("reasoning", request.path, "default")
        if not (request.tools or request.built_ins):
            if choice is not None:
                yield Mark("conflict", "/tool_choice", "choice-no-tools")
            if body.get("parallel_tool_calls") is not None:
                yield Mark("conflict", "/parallel_tool_calls", "parallel-no-tools")

    def is_reply(self, value: Json) -> bool:
        choices = objects(value.get("choices"))
        is_chunk = value.get("object") == "chat.completion.chunk" or any(
            choice.get("message") is None and "delta" in choice for _, choice in choices
        )
        return "choices" in value and not is_chunk

    def read(self, reply: Json) -> Reading:
        choice, *others = base.by_index(reply["choices"]) or [{}]
        message, stop = _message(choice), read_stop(choice.get("finish_reason"), choice)
        reading = Reading(stop.ending, stop.reason)
        listed = [noted(call, reply, n) for n, call in enumerate(_calls(message))]
        reading.calls = [call for call in listed if not _is_served(call.record or {})]
        reading.add_text(_text(message.get("content")), continues=False)
        reading.reasoning = _text(message.get("reasoning_content") or message.get("reasoning"))
        reading.messages = _turn(message, reading.calls)
        # A gateway says "tool_calls" also where the server ran them all, and the answer follows.
        is_answered = bool(listed) and not reading.calls and _has_answer(reading)
        reading.calls = reading.calls or _in_other_choices(others)
        if error := error_of(choice):
            reading.ending, reading.reason = "error", error
        elif not is_blank(message.get("refusal")):
            reading.ending, reading.refusal = "refused", message["refusal"]
        elif stop.reason is None and section(reply, NOTES).get("closed"):
            _end_without_reason(reading)
        elif not is_answered:
            reading.ending = stop.given_calls(bool(reading.calls))
        return reading

    def family_of(self, call: RawCall, built_ins: list[BuiltIn]) -> str | None:
        return "" if call.kind == "custom" and any(b.name == call.name for b in built_ins) else None

    def needs_id(self, call: RawCall) -> bool:
        return call.kind not in ("text", "legacy")

    def restate(self, call: RawCall, record: Json, arguments: Any) -> None:
        fields = record
        if call.kind != "legacy":
            record |= {"id": call.id, "type": call.kind}
            fields = record[call.kind]
        if call.kind == "custom":
            fields |= {"name": call.name, "input": str(call.arguments or "")}
        else:
            fields |= {"name": call.name, "arguments": arguments}

    def results(self, results: Sequence[Result]) -> list[Json]:
        # A tool's message holds only text, so files follow the last one in a user's message.
        messages, files = list(map(_result, results)), list[str | File]()
        for result in (result for result in results if result.files):
            files += [f"From the result of {result.call.name} ({result.call.id}):", *result.files]
        if files:
            messages.append({"role": "user", "content": list(map(_block, files))})
        return messages

    def bridged(self, messages: list[Json]) -> list[Json]:
        answers = [message for message in messages if message["role"] != "user"]
        users = [message for message in messages if message["role"] == "user"]
        bridge = [{"role": "assistant", "content": "Go on."}] if answers and users else []
        return answers + bridge + users

    def with_flat_files(self, messages: list[Json]) -> list[Json]:
        for message in messages:
            if type(message["content"]) is list:
                message["content"] = list(map(_flat_block, message["content"]))
        return messages

    def slots(self, message: Json) -> Iterator[Slot]:
        if message.get("role") in ("tool", "function"):
            if "name" in message:
                yield Slot("name", (), message, "name")
            return
        if message.get("content"):
            yield from text_slots(message)
        for index, entry in objects(message.get("tool_calls")):
            if (fields := section(entry, "function")) and not _is_served(entry):
                steps = ("tool_calls", index)
                yield Slot("call", (*steps, "function"), fields, "arguments", steps)
        if fields := section(message, "function_call"):
            yield Slot("call", ("function_call",), fields, "arguments", ("function_call",))

    def alternatives(self, reply: Json) -> list[tuple[list[Steps], Json]]:
        return [
            (_message_steps(choice, ("choices", index)), reply | {"choices": [choice]})
            for index, choice in objects(reply.get("choices"))
        ]

    def failure(self, message: str, status: int = failures.STATUS) -> Json:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": kind}}

    def is_event(self, event: Json) -> bool:
        if "choices" in event:
            return True
        kind = event.get("type")
        if kind is None:
            return event.get("object") == "chat.completion.chunk" or event.keys() == {"usage"}
        return kind == "chunk" or str(kind).startswith(_HELPER_EVENTS)

    def is_bookkeeping(self, event: Json) -> bool:
        return "type" not in event and not event.get("choices")

    def assembler(self) -> Assembler:
        return _Assembler()


WIRE = OpenAIChat()


def _call_flaws(calls: Any) -> Iterator[Mark]:
    for index, call in objects(calls):
        if call.get("type") is None:
            yield Mark("flaw", f"/tool_calls/{index}", "no-type")
        elif call["type"] == "function" and "arguments" not in section(call, "function"):
            yield Mark("flaw", f"/tool_calls/{index}", "no-arguments")


def _format_flaws(form: Any, path: str, prompt: Any) -> Iterator[Mark]:
    if section(form).get("type") != "json_schema":
        yield from schemaless_format_flaws(form, path, prompt)
    elif flaws := list(base.format_flaws(form, path, ("type", "json_schema"))):
        yield from flaws
    else:
        optional = ("schema", "description", "strict")
        yield from base.format_flaws(form["json_schema"], f"{path}/json_schema", ["name"], optional)


def schemaless_format_flaws(form: Any, path: str, prompt: Any) -> Iterator[Mark]:
    """For a format of another type than "json_schema". `prompt` is empty if it is out of sight."""
    kind = section(form).get("type")
    if kind not in (None, "text", "json_object"):
        yield Mark("format", f"{path}/type", "type", kind)
        return
    yield from base.format_flaws(form, path, ["type"])
    said = (encode(message).lower() for message in prompt) if type(prompt) is list else ()
    if kind == "json_object" and prompt and not any(b"json" in text for text in said):
        yield Mark("format", path, "json-unasked")


def _message(choice: Json) -> Json:
    """Where Mistral has run tools itself, it lists their turns, and its answer comes last."""
    turns = choice.get("messages") or [{}]
    message: Json = choice.get("message") or turns[-1]
    return {} if message.get("role") == "tool" else message


def _message_steps(choice: Json, steps: Steps) -> list[Steps]:
    if section(choice, "message"):
        return [(*steps, "message")]
    return [(*steps, "messages", index) for index, _ in objects(choice.get("messages"))]


def _is_served(entry: Json) -> bool:
    """Whether an entry of "tool_calls" is one that the server has run, like Z.ai's "web_search"."""
    if str(entry.get("id")).startswith(_SERVED_IDS):
        return True
    kind = entry.get("type")
    is_built_in = type(kind) is str and kind not in ("function", "custom")
    return is_built_in and kind in entry and not entry.get("function")


def _in_other_choices(choices: list[Json]) -> list[RawCall]:
    missed = [call for choice in choices for call in _calls(_message(choice))]
    return [unrecorded(OTHER_CHOICE, call.name, call.arguments) for call in missed[:1]]


def _has_answer(reading: Reading) -> bool:
    text = "".join(reading.texts).lstrip()
    return not is_blank(text.partition("</think>")[2] if text.startswith("<think>") else text)


def _end_without_reason(reading: Reading) -> None:
    """For a stream whose only end is a usage chunk.

    Some servers never give a reason. But gateways add that chunk even when their upstream has
    died, so each call has to show that it is whole, and an empty answer is none.
    """
    for call in reading.calls:
        if call.kind == "custom" or arguments_object(call.arguments) is None:
            call.failure = call.failure or ENDED_EARLY
    if reading.calls or _has_answer(reading):
        reading.ending = "normal"


def _calls(message: Json) -> list[RawCall]:
    calls = []
    for entry in message.get("tool_calls") or ():
        kind, key = ("custom", "input") if entry.get("custom") else ("function", "arguments")
        fields = pruned(entry.get(kind) or {}, _OUTPUT_ONLY)
        record = pruned(entry, _OUTPUT_ONLY) | {kind: fields}
        calls.append(RawCall(entry.get("id"), name_of(fields), fields.get(key), record, kind))
        if holds_arguments(fields, but=key) or (key not in fields and fields.keys() - {"name"}):
            calls[-1].failure = MISPLACED
    # Some servers fill in both fields for one call, or write an empty one for none.
    fields = pruned(message.get("function_call") or {})
    if not calls and any(fields.values()):
        calls.append(RawCall(None, name_of(fields), fields.get("arguments"), fields, "legacy"))
    return calls


def _text(content: Any) -> str:
    if type(content) is str:
        return content
    return "".join(p.get("text") or "" for _, p in objects(content) if p.get("type") == "text")


def _turn(message: Json, calls: list[RawCall]) -> list[Json]:
    kept = pruned(message, _OUTPUT_ONLY | {"tool_calls", "function_call"})
    turn = {"role": "assistant", "content": None} | {k: v for k, v in kept.items() if v != []}
    turn["content"] = _without_blanks(turn["content"]) or turn.get("refusal") or None
    if audio := section(turn, "audio"):
        turn["audio"] = {"id": audio.get("id")}
    if calls and calls[0].kind == "legacy":
        turn["function_call"] = calls[0].record
    elif calls:
        turn["tool_calls"] = [call.record for call in calls]
    return [turn] if turn["content"] or calls or audio else []


def _without_blanks(content: Any) -> Any:
    """Behind a gateway, some models refuse an empty part, or white space alone."""
    if type(content) is list:
        return [part for part in content if section(part).get("text") != ""]
    return None if is_blank(content) else content


def _result(result: Result) -> Json:
    call, text = result.call, result.marked_text
    if result.files and not text:
        text = "See the next message."
    if call.kind == "text":
        return {"role": "user", "content": result.text}
    if call.id is None:
        return {"role": "function", "name": call.name, "content": text}
    return {"role": "tool", "tool_call_id": call.id, "content": text}


def _block(part: str | File) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if part.kind == "image":
        return {"type": "image_url", "image_url": {"url": part.url}}
    if part.kind == "audio":
        audio = {"data": part.base64, "format": _AUDIO[part.essence]}
        return {"type": "input_audio", "input_audio": audio}
    return {"type": "file", "file": {"filename": part.name or "file.pdf", "file_data": part.url}}


def _flat_block(block: Json) -> Json:
    """A block as Mistral spells it."""
    if block["type"] == "file":
        url, name = block["file"]["file_data"], block["file"]["filename"]
        return {"type": "document_url", "document_url": url, "document_name": name}
    if block["type"] == "input_audio":
        return {"type": "input_audio", "input_audio": block["input_audio"]["data"]}
    return block


class _Assembler(Assembler):
    def __init__(self) -> None:
        self.head: Json = {}
        self.choices: defaultdict[Any, StreamedChoice] = defaultdict(StreamedChoice)
        self.closed = False  # by a chunk that holds only the usage

    def feed(self, event: Json) -> None:
        if "choices" not in event and "type" in event:
            if event["type"] != "chunk":
                return  # the SDK's helper repeats in other events what its chunks hold
            event = event["chunk"]
        choices = event.get("choices") or ()
        said = [self.choices[choice.get("index") or 0].feed(choice) for choice in choices]
        if any(said):
            self.closed = False
        elif event.get("usage"):  # but some servers count on every chunk
            self.closed |= not (choices and "usage" in self.head)
        if "x_groq" in event and section(event, "x_groq").get("error"):
            self.head["error"] = event["x_groq"]["error"]
        for key in ("id", "model", "usage"):
            if event.get(key):
                self.head[key] = event[key]

    def reply(self) -> Json:
        notes: Json = {"closed": True} if self.closed else {}
        choices: list[Json] = []
        for index, choice in sorted(self.choices.items()):
            fields, failures = choice.whole(self.closed)
            notes |= {} if choices else failures
            choices.append({"index": index} | fields)
        reply = self.head | {"object": "chat.completion", "choices": choices}
        needed = notes.keys() - {"closed"} or (choices and not choices[0]["finish_reason"])
        return reply | ({NOTES: notes} if notes and needed else {})


class StreamedChoice:
    def __init__(self) -> None:
        self.message, self.calls = Deltas(), Calls()
        self.extras: defaultdict[StreamedCall, Deltas] = defaultdict(Deltas)
        self.fields: Json = {"finish_reason": None}
        self.snapshot: Json = {}  # the whole message, which some servers put beside a delta
        self.legacy_names: set[str] = set()
        self.served: list[Json] = []  # entries of "tool_calls" that are no function calls
        self.answered: set[Any] = set()  # the ids of calls that the server has run itself

    def feed(self, choice: Json) -> bool:
        """Takes a chunk's choice, and returns whether it held anything."""
        delta = (choice["delta"] if "delta" in choice else choice.get("message")) or {}
        if delta.get("role") == "tool":  # the result of a call that the server has run itself
            self.answered.add(delta.get("tool_call_id"))
            return True
        pieces = delta.get("tool_calls") or ()
        for piece in pieces:
            # A served call in a function's form is assembled, since its next pieces have no id.
            if _is_served(piece) and not piece.get("function"):
                self.served.append(piece)
            else:
                self.add_piece(piece)
        self.message.add(delta, "tool_calls")
        if legacy := delta.get("function_call"):
            self.legacy_names.add(name_of(legacy))
        if "delta" in choice and choice.get("message"):
            self.snapshot = pruned(choice["message"])
        self._take_ending(choice, goes_on=bool(pieces))
        return bool(pieces or legacy or delta.get("content"))

    def _take_ending(self, choice: Json, goes_on: bool) -> None:
        """A fault stands whatever follows. A normal end is taken back if more of a call comes."""
        reason, native = choice.get("finish_reason"), native_reason(choice)
        if not (reason or native or choice.get("error") or any(self.fields.values())):
            return  # nothing has been said of the end yet
        if (reason or goes_on) and not is_final(ending_of(self.fields["finish_reason"])):
            self.fields["finish_reason"] = reason or None
        earlier = self.fields.pop("native_finish_reason", None)
        if is_final(ending_of(earlier)) or not (native or goes_on):
            native = earlier
        self.fields |= pruned(
            {"native_finish_reason": native, "error": choice.get("error") or None}
        )

    def add_piece(self, piece: Json) -> StreamedCall | None:
        """Takes an entry of a delta's "tool_calls", and returns the call that it belongs to."""
        kind, key = ("custom", "input") if piece.get("custom") else ("function", "arguments")
        fields = piece.get(kind) or {}
        index, id = piece.get("index"), piece.get("id")
        name, fragment = name_of(fields), fields.get(key)
        call = self.calls.latest(index)
        if name and call and _continues(call, id, name, fragment):
            call.name += name if name != call.name else ""
            self.calls.extend(call, fragment, index, id)
        elif self._begins(name, fragment, id) if call is None else name:
            call = self.calls.open({"type": kind}, index, id, name, free_text=kind == "custom")
            call.arguments.add(fragment)
        elif fragment or call:
            call = self.calls.place(fragment, index, id)
        if call and holds_arguments(fields, but=key):
            call.spoiled = True
        if call and not piece.keys() <= {"index", "id", "type", kind}:
            self.extras[call].add(piece, "index", "id", "type", kind)
        return call

    def _begins(self, name: str, fragment: Any, id: Any) -> bool:
        """Whether a piece under a new index begins a call. Otherwise the index has drifted."""
        last = self.calls.latest(None)
        if not name:  # it may come later
            is_start = not fragment or (last is None and begins_object(fragment))
            return bool(id) and is_start and not self.calls.knows(id)
        if last is None or last.name != name or not fragment or begins_object(fragment):
            return True
        return last.arguments.free_text or not last.arguments or last.arguments.is_complete

    def whole(self, closed: bool) -> tuple[Json, Json]:
        """The choice's fields, and the notes on its calls."""
        settled = self.calls.settled()
        ours = {call: why for call, why in settled.items() if self.answered.isdisjoint(call.ids)}
        message: Json = {"role": "assistant", "content": None} | self.message.whole()
        if ours:
            message["tool_calls"] = list(map(self._record, ours))
        message |= {key: value for key, value in self.snapshot.items() if not message.get(key)}
        notes = self._notes(list(ours.values()), message, closed)
        if self.served:
            message["tool_calls"] = [*message.get("tool_calls", ()), *self.served]
        if self.calls.has_lost_a_call(settled):
            notes["lost"] = {"failure": GARBLED}
        return {"message": message} | self.fields, notes

    def _record(self, call: StreamedCall) -> Json:
        kind, text = call.head["type"], call.arguments.text
        fields = {"name": call.name, "input" if kind == "custom" else "arguments": text}
        record = {"id": next(iter(call.ids), None), "type": kind, kind: fields}
        return record | self.extras[call].whole()

    def _notes(self, failures: list[str | None], message: Json, closed: bool) -> Json:
        if not failures:  # a legacy call, or those of a snapshot
            is_mixed = len(self.legacy_names - {""}) > 1
            failures = [GARBLED if is_mixed else None] * len(_calls(message))
        # No event marks the end of a single call.
        has_ended = closed or self.fields["finish_reason"] or native_reason(self.fields)
        if not has_ended:
            failures = [failure or ENDED_EARLY for failure in failures]
        return {str(n): {"failure": failure} for n, failure in enumerate(failures) if failure}


def _continues(call: StreamedCall, id: Any, name: str, fragment: Any) -> bool:
    """Whether a piece with a name belongs to the latest call at its index."""
    is_new_id = bool(id) and id not in call.ids
    if name != call.name:
        # A name may come late, or in pieces. Those of two calls make one that no tool has.
        return not call.name or not (call.arguments or is_new_id)
    if call.arguments.free_text:
        return not is_new_id
    return not ((not fragment or begins_object(fragment)) and call.arguments.is_complete)
