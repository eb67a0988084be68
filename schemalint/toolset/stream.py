"""Collects one streamed reply."""

from typing import Any

from schemalint.arguments.call import Call
from schemalint.errors import InputError
from schemalint.jsondata import Json, plain_copy, section
from schemalint.schema.keywords import words
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.reading import MALFORMED, as_json
from schemalint.toolset.turn import Turn, read_turn
from schemalint.wire.base import Wire
from schemalint.wire.registry import all_wires
from schemalint.wire.replies import error_of

_WHICH_API = "does api= match the client?"
# Where the APIs keep a piece of a call. An unknown event that has one cannot be passed over.
_CALL_KEYS = words("tool_calls function_call functionCall toolUse partial_json")


class ReplyCollector:
    """Assembles the events of one streamed reply. `Output.stream` makes it."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._assembler = wire, wire.assembler()
        self._error: Json = {}
        self._has_own_events = self._has_unknown_events = False
        self._complaint: str | None = None

    def feed(self, event: Any) -> None:
        """Takes the next event, as JSON or as the SDK's object.

        Raises InputError for a malformed event. `reply` then raises too, since a part is lost.
        """
        if event in ("[DONE]", b"[DONE]"):  # a Chat stream's last line, which is no JSON
            return
        try:
            self._take(as_json(event))
        except InputError as error:
            self._complaint = error.reason
            raise
        except (*MALFORMED, RecursionError) as error:
            self._complaint = self._malformed()
            raise InputError(self._complaint) from error

    def _take(self, event: Json) -> None:
        if error := error_of(event) or _vendors_error(event):
            self._error = {"error": {"type": error}}
        if not self._wire.is_event(event):
            if not error:
                self._pass_over(event)
            return
        # The calls so far may have been given up.
        if self._wire.is_first_event(event) and self._assembler.has_content:
            self._error = self._error or {"error": {"type": "a second reply began"}}
        self._has_own_events = True
        self._assembler.feed(event)

    def _pass_over(self, event: Json) -> None:
        """Vendors add events of their own, such as rate limits, costs and keep-alives."""
        other = next((other for other in all_wires() if other.is_event(event)), None)
        if other and not other.is_bookkeeping(event):
            raise InputError(f'{self._malformed()}; it looks like api="{other.name}"')
        holders = (event, section(event, "delta"), section(event, "message"))
        if any(holder.get(key) for holder in holders for key in _CALL_KEYS):
            raise InputError(f"{self._malformed()}; {_WHICH_API}")
        self._has_unknown_events |= other is None

    def reply(self) -> Json:
        """The reply so far, in the API's own form."""
        if self._complaint:
            raise InputError(self._complaint)
        if self._has_unknown_events and not (self._has_own_events or self._error):
            raise InputError(f"the stream has no event of {self._wire.name}; {_WHICH_API}")
        try:
            reply: Json = plain_copy(self._assembler.reply() | self._error, self._wire.binary)
        except (*MALFORMED, RecursionError) as error:
            raise InputError(self._malformed()) from error
        return reply

    def _malformed(self) -> str:
        return f"the stream has an event that is not in the format of {self._wire.name}"


def _vendors_error(event: Json) -> str | None:
    """The kind of an event such as "gateway.error"."""
    kind = str(event.get("type") or event.get("event_type") or event.get("object"))
    return kind if kind.lower().endswith("error") else None


class Stream(ReplyCollector):
    """Assembles one streamed reply to a request with tools. `Toolset.stream` makes it."""

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue.wire)
        self._catalogue = catalogue

    def read(self) -> Turn:
        """The checked calls so far, and whether the model has finished."""
        return read_turn(self._catalogue, self.reply())

    def calls(self) -> list[Call]:
        """The checked calls so far, under the ids that the stream gives them."""
        return read_turn(self._catalogue, self.reply(), legal_ids=False).calls
