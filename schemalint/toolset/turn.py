"""One turn of the model's: its calls, checked, and whether it has finished."""

import os
import string
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Literal

from schemalint.arguments import feedback
from schemalint.arguments.call import Call, Problem
from schemalint.arguments.checker import Checker
from schemalint.errors import UsageError
from schemalint.jsondata import Json
from schemalint.linting.rules.conversation import INVALID_CALL_ID
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.notices import reported
from schemalint.toolset.reading import read_reply
from schemalint.wire.markup import called_in, called_in_reasoning, without_thoughts
from schemalint.wire.replies import RawCall, Reading, arguments_object, is_empty, unrecorded

Status = Literal["calls", "continue", "done", "refused", "failed"]
IN_TEXT = "the call was written as text"
_STATUSES: dict[str, Status] = {"normal": "done", "pause": "continue", "refused": "refused"}
_LONGEST_ID = 64  # for every target, since a gateway may hide one that has this limit
_ALPHABET = string.ascii_letters + string.digits


class Turn:
    """What the model said in one reply. `Toolset.read` and `Stream.read` make it."""

    calls: list[Call]
    """Each call that it made, restored and checked. An invalid one is here too."""
    text: str
    """What it wrote, without its reasoning."""
    status: Status
    """What to do next.

    - "calls": answer the calls, as `Toolset.run` does, and send the request again.
    - "continue": the provider paused, so add the turn to the history and send it again.
    - "done": the model has finished.
    - "refused": the request was declined or filtered.
    - "failed": the reply was cut off or ended in an error, and holds no call.
    """
    reason: str | None
    """The provider's own word for why the reply ended."""

    def __init__(self, catalogue: Catalogue, reading: Reading) -> None:
        self._catalogue, self._messages = catalogue, reading.messages
        self.calls = [check_call(catalogue, raw) for raw in reading.calls]
        for call, raw in zip(self.calls, reading.calls, strict=True):
            if call.problems or call.repairs:
                reported(call, is_known=tool_of(catalogue, raw) is not None)
        self.text = "\n\n".join(reading.texts) or reading.refusal or ""
        self.status = _status(reading)
        self.reason = None if reading.reason is None else str(reading.reason)

    def __repr__(self) -> str:
        return f"<Turn {self.status}: {self.calls or self.text!r}>"


def messages_of(turn: Turn, catalogue: Catalogue) -> list[Json]:
    """The model's turn in the API's form. Raises if a toolset with other tools read it."""
    theirs = turn._catalogue
    if (theirs.encoded, theirs.options) != (catalogue.encoded, catalogue.options):
        raise UsageError("this turn was read by a toolset with other tools or options")
    return turn._messages


def read_turn(catalogue: Catalogue, reply: Any, legal_ids: bool = True) -> Turn:
    reading = read_reply(catalogue.wire, reply)
    look_in_text(catalogue, reading)
    if legal_ids:
        _give_ids(catalogue, reading.calls)
    return Turn(catalogue, reading)


def look_in_text(catalogue: Catalogue, reading: Reading) -> None:
    """Marks as failed a call that the model wrote as text, wholly or only its arguments."""
    if reading.ending != "normal":
        return
    text = without_thoughts("\n".join(reading.texts))
    if reading.calls:
        _look_for_arguments(catalogue, reading.calls, text)
        return
    if text.strip():
        name = called_in(text, catalogue.by_name)
    else:
        name = called_in_reasoning(reading.reasoning, catalogue.by_name)
    if name is not None and catalogue.entries:
        reading.calls.append(unrecorded(IN_TEXT, name, text))


def _look_for_arguments(catalogue: Catalogue, calls: list[RawCall], text: str) -> None:
    """Stops a call with no arguments, if the text has a call to the same tool with some."""
    empty = [call for call in calls if is_empty(call.arguments)]
    name = empty and called_in(text, {call.name for call in empty} & catalogue.by_name.keys())
    if name and any(key in text for key in catalogue.by_name[name].checker.property_names):
        for call in empty:
            if call.name == name:
                call.failure = IN_TEXT


def _status(reading: Reading) -> Status:
    if reading.calls and reading.ending != "refused":
        return "calls"
    return _STATUSES.get(reading.ending, "failed")


def _give_ids(catalogue: Catalogue, calls: list[RawCall]) -> None:
    """Replaces each id that is missing, repeated or not of a form that the provider takes back."""
    wire, seen = catalogue.wire, set()
    for call in filter(wire.needs_id, calls):
        id = call.id
        legal = type(id) is str and id.strip() and id.isprintable() and len(id) <= _LONGEST_ID
        if not legal or id in seen or catalogue.ordinary.calls_for(INVALID_CALL_ID, None, id):
            # Random, so that it differs from the ids of other turns. Every API takes 9 characters.
            call.id = "".join(_ALPHABET[byte % len(_ALPHABET)] for byte in os.urandom(9))
        seen.add(call.id)


def check_call(
    catalogue: Catalogue,
    raw: RawCall,
    checker_of: Callable[[CompiledTool], Checker] = attrgetter("checker"),
) -> Call:
    """Checks one call that is already out of its reply."""
    tool, family = tool_of(catalogue, raw), None
    if tool is None:
        family = catalogue.wire.family_of(raw, catalogue.built_ins)
    if raw.failure:
        name, namespace = _original_name(tool) if tool else (raw.name, raw.group)
        call = Call(name, False, None, raw.arguments, namespace)
        call.problems, call.feedback = [Problem("", raw.failure, "stopped")], _retry(raw)
    elif tool:
        call = _check(checker_of(tool), raw.name, raw.arguments)
    elif family is not None:
        raw.group = family or None
        call = _built_in_call(raw, clashes=raw.name in catalogue.by_name)
    else:
        call = _unknown_tool(catalogue, raw.name, raw.arguments, raw.group)
    call.id, call.sent_name, call.origin = raw.id, tool.sent.name if tool else raw.name, raw
    return call


def _original_name(tool: CompiledTool) -> tuple[str, str | None]:
    return tool.definition.name, tool.definition.namespace


def check_named(catalogue: Catalogue, name: str, arguments: Any, repair: bool = True) -> Call:
    """Checks a call that the caller names, as sent or by the original name."""
    tool = catalogue.by_name.get(name) or (catalogue.by_name.get(name.strip()) if repair else None)
    return (
        _check(tool.checker, name, arguments, repair)
        if tool
        else _unknown_tool(catalogue, name, arguments)
    )


def _check(checker: Checker, name: str, arguments: Any, repair: bool = True) -> Call:
    call = checker.check(arguments, repair)
    if name != name.strip() and name != checker.name:
        call.repairs = ["removed the white space round the name", *call.repairs]
    return call


def tool_of(catalogue: Catalogue, raw: RawCall) -> CompiledTool | None:
    """The user's tool that a call names, in the namespace that it gives."""
    if not raw.is_the_users or type(raw.group) not in (str, type(None)):
        return None
    name = raw.name.strip()
    if tool := catalogue.by_sent_name.get((raw.group, name)):
        return tool
    tool = catalogue.by_name.get(name)
    if tool is None:
        return None
    if raw.group:  # OpenAI calls a deferred tool "find" as "find" in the namespace "find"
        return tool if raw.group == name and not tool.definition.namespace else None
    # The model may know the original name from a prompt. For a tool in a namespace,
    # "github.search" then counts, and a bare "search" does not.
    return tool if not tool.definition.namespace or name != tool.definition.name else None


def _built_in_call(raw: RawCall, clashes: bool) -> Call:
    """A call to a provider's own tool. We have no schema, so it only has to be readable."""
    arguments: Any = arguments_object({} if is_empty(raw.arguments) else raw.arguments)
    if raw.kind.startswith("custom"):
        arguments = raw.arguments if type(raw.arguments) is str else None
    # If the user has a tool of the same name, a namespace keeps this call from its handler.
    namespace = raw.group or ("built-in" if clashes else None)
    call = Call(raw.name, arguments is not None, arguments, raw.arguments, namespace)
    if not call.ok:
        call.problems = [Problem("", "the arguments cannot be read", "json")]
        call.feedback = feedback.for_failure(call.problems[0].message)
    return call


def _unknown_tool(catalogue: Catalogue, name: str, arguments: Any, group: Any = None) -> Call:
    known = (f"{space}.{sent}" if space else sent for space, sent in catalogue.by_sent_name)
    text = feedback.for_unknown_tool(f"{group}.{name}" if group else name, known)
    call = Call(name, False, None, arguments, group if type(group) is str else None, name)
    call.problems, call.feedback = [Problem("", text, "unknown-tool")], text
    return call


def _retry(raw: RawCall) -> str:
    if raw.failure == IN_TEXT:
        name = raw.name or "The tool"
        return f"{name} was not run, since {IN_TEXT}. Send it as a real tool call."
    return feedback.for_failure(raw.failure or "")
