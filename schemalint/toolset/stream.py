"""Replies and streamed events, as they come from a provider or its SDK."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.wire.base import Wire

# The wire modules trust a provider's fields to have their documented types.
MALFORMED = (TypeError, AttributeError, LookupError)


class Stream:
    """Assembles the events of one streamed reply."""

    def __init__(self, wire: Wire, calls_in: Callable[[Json], list[Call]]) -> None:
        self._api, self._assembler, self._calls_in = wire.name, wire.assembler(), calls_in
        self._is_broken = False

    def feed(self, event: Any) -> None:
        """Raises InputError for a malformed event. So does all that follows, since part is lost."""
        try:
            self._assembler.feed(as_json(event))
        except (*MALFORMED, InputError) as error:
            self._is_broken = True
            raise self._malformed() from error

    def reply(self) -> Json:
        """The reply so far, as `calls` and `run` take it."""
        if self._is_broken:
            raise self._malformed()
        try:
            return deepcopy(self._assembler.reply())
        except MALFORMED as error:
            raise self._malformed() from error

    def calls(self) -> list[Call]:
        return self._calls_in(self.reply())

    def _malformed(self) -> InputError:
        return InputError(f"the stream has an event that is not in the format of {self._api}")


def as_json(value: Any) -> Json:
    """A reply or an event, given as JSON or as an SDK's object."""
    if type(value) is dict:
        return value
    try:
        is_text = isinstance(value, str | bytes)
        plain = msgspec.json.decode(value) if is_text else jsondata.dump_object(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"expected a reply or an event: {error}") from None
    if type(plain) is not dict:
        raise InputError("expected a reply or an event, as an object")
    return plain
