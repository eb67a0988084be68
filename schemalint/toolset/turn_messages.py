"""The messages that go back to the provider: the model's turn, and a result for every call."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.errors import ConversionError
from schemalint.jsondata import Json, plain_copy
from schemalint.linting.rules.conversation import INVALID_PART, MISPLACED_TURN
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.handler_output import result_of
from schemalint.toolset.turn import Turn, messages_of, tool_of
from schemalint.wire.replies import RawCall, arguments_object


def turn_messages(catalogue: Catalogue, turn: Turn) -> list[Any]:
    """The model's turn, with each call in a form that the provider takes back."""
    messages = messages_of(turn, catalogue)
    for call in turn.calls:
        raw = _as_answered(catalogue, call)
        if raw.record is not None:
            catalogue.wire.restate(raw, raw.record, _arguments(catalogue, call))
    return _sendable(catalogue, messages)


def result_messages(catalogue: Catalogue, outputs: Sequence[tuple[Call, Any]]) -> list[Any]:
    catalogue.wire.require_replies()
    results = []
    for call, output in outputs:
        result = result_of(_as_answered(catalogue, call), output, catalogue.wire.media_types)
        result.unknown_tool = any(problem.cause == "unknown-tool" for problem in call.problems)
        tool = tool_of(catalogue, result.call)
        result.has_schema = tool is not None and "outputSchema" in tool.definition.envelope.extras
        results.append(result)
    messages = catalogue.wire.results(results)
    if catalogue.ordinary.calls_for(MISPLACED_TURN, "user-after-result"):
        messages = catalogue.wire.bridged(messages)
    if catalogue.ordinary.calls_for(INVALID_PART, "nested-file"):
        messages = catalogue.wire.with_flat_files(messages)
    return _sendable(catalogue, messages)


def _sendable(catalogue: Catalogue, messages: list[Json]) -> list[Any]:
    copied: list[Any] = plain_copy(messages, catalogue.wire.binary, "replace")
    return copied


def _as_answered(catalogue: Catalogue, call: Call) -> RawCall:
    """A call under its id and a legal name, whatever the model called it."""
    name = call.name if call.sent_name is None else call.sent_name
    is_known = call.ok or name in catalogue.by_name
    if not (name and catalogue.ordinary.allows_name(name) and (is_known or len(name) <= 64)):
        name = "unknown_" + re.sub(r"[^A-Za-z0-9_-]", "_", name or "tool")[:50]
    return replace(call.origin or RawCall(None, "", call.raw), id=call.id, name=name)


def _arguments(catalogue: Catalogue, call: Call) -> Any:
    """The arguments for the history: as sent if they are an object, else repaired, else `{}`."""
    arguments = arguments_object(call.raw)
    as_text = catalogue.wire.arguments_type is str
    if as_text and arguments is not None and type(call.raw) is str:
        return call.raw
    is_repaired = arguments is None and call.ok
    if is_repaired and call.origin and (tool := tool_of(catalogue, call.origin)):
        with suppress(ConversionError):
            arguments = arguments_object(tool.encode(call.arguments))
    return jsondata.encode(arguments or {}).decode() if as_text else arguments or {}
