"""A reply in a form that all APIs share, and the checks that a call is whole enough to run."""

from collections import Counter
from typing import Any, Literal

import msgspec

from schemalint import jsondata
from schemalint.errors import InputError
from schemalint.jsondata import Json

Ending = Literal["normal", "pause", "cut-off", "refused", "malformed", "error", "unknown"]

CUT_OFF = "the reply reached its length limit before this call was complete"
ENDED_EARLY = "the reply ended before this call was known to be complete"
MALFORMED_CALL = "the call was malformed"
OTHER_CHOICE = "the call came in another choice than the first"
MISPLACED = "the arguments came in a field that is not meant for them"
REPEATED = "the call came twice under one id, and only the first was taken"
# An assembled reply keeps here what its API has no field for.
NOTES = "schemalint"

_NOTHING: tuple[Any, ...] = ("", "{}", "null", {}, None)
_ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "params")


class RawCall(msgspec.Struct):
    """A call as the reply has it."""

    id: Any
    name: str
    arguments: Any
    record: Json | None = None  # its place in the model's turn, for `Wire.restate` to correct
    kind: str = "function"  # or the API's word for another kind; "text" if it has no record
    group: str | None = None  # the API's own namespace
    failure: str | None = None  # why the reply itself rules the call out
    whole: bool = False  # the API marks it as finished, whatever became of the reply

    @property
    def is_the_users(self) -> bool:
        """Whether it can only be for a function tool, not for one of the provider's own kinds."""
        return self.kind in ("function", "legacy", "text")


class Reading(msgspec.Struct):
    """What a reply says. A wire fills it in without changing the reply."""

    ending: Ending
    reason: Any  # the provider's own word
    messages: list[Json] = []  # the model's turn, in the form that a request takes
    calls: list[RawCall] = []
    runs: list[list[str]] = []  # the pieces of each text between the tools that the provider ran
    refusal: str | None = None
    reasoning: str = ""  # some servers leave a call there

    @property
    def texts(self) -> list[str]:
        return list(map("".join, self.runs))

    def add_text(self, text: Any, continues: bool) -> None:
        if type(text) is str and continues and self.runs:
            self.runs[-1].append(text)
        elif type(text) is str and text:
            self.runs.append([text])


def is_final(ending: Ending | None) -> bool:
    """Whether a stream's end stands, whatever follows. Gateways add a normal one of their own."""
    return ending not in (None, "unknown", "normal", "pause")


def unrecorded(failure: str, name: str = "", arguments: Any = None) -> RawCall:
    """A call that is not in the model's turn as a call, so that plain text has to answer it."""
    return RawCall(None, name, arguments, kind="text", failure=failure)


def rule_out(reading: Reading) -> None:
    """Marks the calls that the reply leaves in doubt."""
    _rule_out_by_ending(reading)
    _rule_out_repeats(reading.calls)
    # A call with no arguments may have them in another field, or in a call that has no name.
    is_adrift = any(c.record and not (c.name or is_empty(c.arguments)) for c in reading.calls)
    for call in reading.calls:
        if call.is_the_users and not call.failure and is_empty(call.arguments):
            call.failure = MISPLACED if is_adrift or holds_arguments(call.record or {}) else None


def holds_arguments(fields: Json, but: str = "") -> bool:
    """Whether a call has arguments under any of the names that the APIs give them."""
    return any(not is_empty(fields[key]) for key in _ARGUMENT_KEYS if key in fields and key != but)


def _rule_out_repeats(calls: list[RawCall]) -> None:
    """Stops a call that repeats an earlier one's id, tool and arguments.

    The id alone is not enough, since some servers give different calls the same id.
    """
    uses, seen = Counter(str(call.id) for call in calls if call.id), set()
    for call in calls:
        if uses[str(call.id)] > 1 and not call.failure:
            said = str(call.id), str(call.group), call.name, normal_form(call.arguments)
            call.failure = REPEATED if said in seen else None
            seen.add(said)


def _rule_out_by_ending(reading: Reading) -> None:
    ending, calls = reading.ending, reading.calls
    if ending == "malformed" and not calls:
        calls.append(unrecorded(MALFORMED_CALL))
    elif ending in ("cut-off", "unknown"):
        for call in calls:
            # A later call shows that the model had finished this one.
            finished = call is not calls[-1] or (ending == "unknown" and _is_whole(call))
            if is_empty(call.arguments) or not finished:
                call.failure = CUT_OFF if ending == "cut-off" else ENDED_EARLY
    elif ending not in ("normal", "pause"):
        for call in calls:
            call.failure = call.failure or f"the reply was stopped ({reading.reason})"


def _is_whole(call: RawCall) -> bool:
    # An object alone proves nothing, since SDKs parse a cut stream as far as it goes.
    return call.whole or (
        type(call.arguments) is str and arguments_object(call.arguments) is not None
    )


def is_empty(arguments: Any) -> bool:
    if type(arguments) is str and len(arguments) < 100:
        arguments = "".join(arguments.split())
    return arguments in _NOTHING


def arguments_object(arguments: Any) -> Json | None:
    """A copy of arguments that are one JSON object, as text or not, and that can be sent."""
    try:
        data = arguments.encode() if type(arguments) is str else jsondata.encode(arguments)
        value = jsondata.parse(data) if type(arguments) is str else jsondata.copy(arguments, data)
    except (ValueError, InputError):
        return None
    return value if type(value) is dict else None


def normal_form(arguments: Any) -> str:
    """A text that is the same for the same arguments, however they are written."""
    value = arguments_object({} if is_empty(arguments) else arguments)
    if value is None:
        return arguments if type(arguments) is str else ""
    return jsondata.canonical(value).decode()


def noted(call: RawCall, reply: Json, position: int) -> RawCall:
    """A call, with the argument text and the failure that an assembler noted for its position."""
    if note := jsondata.section(reply, NOTES, str(position)):
        call.arguments = note.get("arguments", call.arguments)
        call.failure = note.get("failure")
    return call


def name_of(fields: Json) -> str:
    return fields["name"] if type(fields.get("name")) is str else ""


def is_blank(text: Any) -> bool:
    return type(text) is not str or not text or text.isspace()


def error_of(value: Json) -> Any:
    """The provider's word for the error that a reply or an event holds, or None."""
    error = value.get("error")
    if type(error) is dict and error:
        return error.get("type") or error.get("status") or error.get("code") or "error"
    return "error" if error or "error" in (value.get("type"), value.get("event_type")) else None
