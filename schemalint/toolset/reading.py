"""Replies and events, as they come from a provider or its SDK, into the wire's neutral form."""

import json
from collections.abc import Mapping
from typing import Any

from schemalint.errors import InputError
from schemalint.jsondata import Json, section
from schemalint.wire.base import Wire
from schemalint.wire.registry import all_wires
from schemalint.wire.replies import NOTES, Reading, error_of, rule_out, unrecorded

# The wire modules trust a provider's fields to have their documented types.
MALFORMED = (TypeError, AttributeError, LookupError, ValueError)
# Fields that the SDKs' helpers add. We skip them, since "snapshot" repeats the whole reply so far
# in each event, and dumping it would take quadratic time.
_HELPERS_OWN = {"snapshot", "parsed", "parsed_arguments", "sdk_http_response"}


def as_json(value: Any) -> Json:
    """A reply or an event, given as JSON or as an SDK's object."""
    if type(value) is dict:
        return value
    plain = value
    if hasattr(value, "model_dump") and not isinstance(value, type):
        # Only what the server sent, nulls included. JSON mode would turn NaN into null.
        skipped = _HELPERS_OWN.intersection(vars(value)) or None
        plain = value.model_dump(by_alias=True, exclude_unset=True, exclude=skipped, warnings=False)
    elif isinstance(value, str | bytes):
        try:
            plain = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise InputError(f"expected a reply or an event: {error}") from None
    elif isinstance(value, Mapping):
        plain = dict(value)
    if type(plain) is not dict:
        raise InputError(f"expected a reply or an event, but found a {type(plain).__name__}")
    return plain


def read_reply(wire: Wire, reply: Any) -> Reading:
    """What a whole reply says. A call that may be unfinished is marked, so that it never runs."""
    wire.require_replies()
    plain = as_json(reply)
    error = error_of(plain)
    if not wire.is_reply(plain):
        if error:
            return Reading("error", error)
        other = next((other.name for other in all_wires() if other.is_reply(plain)), None)
        hint = f'it looks like one for api="{other}"' if other else "does api= match the client?"
        raise InputError(f"this is not a whole reply from {wire.name}; {hint}")
    try:
        reading = wire.read(plain)
        if lost := section(plain, NOTES, "lost"):
            reading.calls.append(unrecorded(lost["failure"]))
    except MALFORMED as cause:
        raise InputError(f"this reply is not in the format of {wire.name}") from cause
    if error and reading.ending != "refused":
        reading.ending, reading.reason = "error", error
    rule_out(reading)
    return reading
