"""Collects one streamed reply."""

from typing import Any

from schemalint.arguments.call import Call
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.reading import MALFORMED, as_json
from schemalint.toolset.turn import Turn, read_turn
from schemalint.wire.apis import all_wires
from schemalint.wire.base import Wire
from schemalint.wire.copies import plain_copy
from schemalint.wire.replies import error_of


class ReplyCollector:
    """Assembles the events of one streamed reply."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._assembler = wire, wire.assembler()
        self._error: Json = {}
        self._has_begun = self._has_content = False
        self._complaint: str | None = None

    def feed(self, event: Any) -> None:
        """Raises InputError for a malformed event. So does all that follows, since part is lost."""
        try:
            self._take(as_json(event))
        except InputError as error:
            self._complaint = error.reason
            raise
        except (*MALFORMED, RecursionError) as error:
            self._complaint = self._malformed()
            raise InputError(self._complaint) from error

    def _take(self, event: Json) -> None:
        wire = self._wire
        if error := error_of(event):
            self._error = {"error": {"type": error}}
        if wire.is_event(event):
            is_first = wire.is_first_event(event)
            if is_first and self._has_content:  # the calls so far may have been given up
                self._error = self._error or {"error": {"type": "a second reply began"}}
            self._has_begun = True
            self._has_content |= not is_first and event.get("type") != "ping"
            self._assembler.feed(event)
        elif not error and event.get("type") != "ping":
            other = next((other for other in all_wires() if other.is_event(event)), None)
            # A provider may add kinds of event, which say nothing about the blocks that we know.
            if other or not (self._has_begun and wire.event_key in event):
                hint = (
                    f'it looks like api="{other.name}"' if other else "does api= match the client?"
                )
                raise InputError(f"{self._malformed()}; {hint}")

    def reply(self) -> Json:
        """The reply so far, in the API's own form."""
        if self._complaint:
            raise InputError(self._complaint)
        try:
            reply: Json = plain_copy(self._assembler.reply() | self._error, self._wire.binary)
        except (*MALFORMED, RecursionError) as error:
            raise InputError(self._malformed()) from error
        return reply

    def _malformed(self) -> str:
        return f"the stream has an event that is not in the format of {self._wire.name}"


class Stream(ReplyCollector):
    """One streamed reply to a request with tools."""

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__(catalogue.wire)
        self._catalogue = catalogue

    def read(self) -> Turn:
        return read_turn(self._catalogue, self.reply())

    def calls(self) -> list[Call]:
        return read_turn(self._catalogue, self.reply(), legal_ids=False).calls
