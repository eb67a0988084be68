"""A request's other settings, where they are malformed or do not go together."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import show
from schemalint.wire.registry import get_wire
from schemalint.wire.tools import Declaration, Request, is_for_programs

if TYPE_CHECKING:
    from schemalint.linting.conversation import Conversation
    from schemalint.wire.base import Mark

_KEEP_ONE, _REMOVE = "keep one of them", "leave it out when there are no tools"
_CONFLICTS = {
    "deferred-cache": ("a cache point on a deferred tool", "put it on a tool that loads at once"),
    "strict-programmatic": (
        "strict mode on a tool that the model's code may call",
        "send this tool without strict mode",
    ),
    "cache-order": ("a 1h cache point after a 5m one", "put the longer-lived points first"),
    "thinking-forced": (
        "a forced tool together with a thinking budget",
        "leave the choice to the model, or switch thinking off",
    ),
    "none-parallel": ('a setting for parallel calls in the tool choice "none"', "remove it"),
    "choice-no-tools": ("a tool choice without tools", _REMOVE),
    "parallel-no-tools": ("a setting for parallel calls without tools", _REMOVE),
    "names-unforced": (
        "a list of allowed functions in a mode that forces no call",
        "remove the list, and send only those tools",
    ),
    "built-in-functions": (
        "a built-in tool beside functions",
        "switch on the invocations of server-side tools in the tool config, or send one kind",
    ),
    "json-functions": (
        "JSON output together with functions on this model",
        "ask for the JSON in a last request that has no tools",
    ),
    "two-outputs": ("two output schemas", _KEEP_ONE),
    "two-histories": ("a conversation together with a previous response", _KEEP_ONE),
    "two-domain-lists": ("both allowed and blocked domains", _KEEP_ONE),
}
CONFLICTING_OPTIONS = Rule("conflicting-options", values=_CONFLICTS)


def _conflict(value: str, path: str) -> Hit:
    return Hit(*_CONFLICTS[value], value=value, path=path)


@CONFLICTING_OPTIONS.on_conversation
def conflicting_settings(conversation: Conversation, targets: TargetSet) -> Hits:
    return [_conflict(mark.value, mark.path) for mark in conversation.settings("conflict")]


@CONFLICTING_OPTIONS.on_fields
def deferred_cache_point(tool: Declaration, targets: TargetSet) -> Hits:
    if tool.is_deferred and (point := _point_of(tool)):
        yield _conflict("deferred-cache", point.path)


@CONFLICTING_OPTIONS.on_fields
def strict_for_programs(tool: Declaration, targets: TargetSet) -> Hits:
    if tool.strict and is_for_programs(tool.extras):
        yield _conflict("strict-programmatic", f"{tool.path}/strict")


@CONFLICTING_OPTIONS.on_conversation
def cache_order(conversation: Conversation, targets: TargetSet) -> Hits:
    if targets.verdicts(CONFLICTING_OPTIONS, "cache-order"):
        after_short = False
        for point in _all_points(conversation):
            if after_short and point.value == "1h":
                yield _conflict("cache-order", point.path)
            after_short |= point.value in (None, "5m")


def _point_of(tool: Declaration) -> Mark | None:
    return get_wire(tool.api).cache_point(tool.extras, tool.path) if tool.api else None


def _tool_points(request: Request) -> list[Mark]:
    """The cache points on tools and built-in tools, in the order of the request's list."""
    placed = [
        (entry.after, get_wire(entry.api).cache_point(entry.entry, entry.path))
        for entry in request.built_ins
        if entry.api
    ]
    placed += [(index, _point_of(tool)) for index, tool in enumerate(request.tools) if tool.extras]
    return [point for _, point in sorted(placed, key=lambda entry: entry[0]) if point]


def _all_points(conversation: Conversation) -> Iterator[Mark]:
    yield from _tool_points(conversation.request)
    yield from conversation.settings("cache")
    for index, point in conversation.marks["cache"]:
        yield replace(point, path=conversation.path(index, point.path))


TOO_MANY_CACHE_POINTS = Rule("too-many-cache-points", measure="limit")


@TOO_MANY_CACHE_POINTS.on_request
def cache_points_of_tools(request: Request, targets: TargetSet) -> Hits:
    return _too_many(_tool_points(request), targets)


@TOO_MANY_CACHE_POINTS.on_conversation
def cache_points_in_all(conversation: Conversation, targets: TargetSet) -> Hits:
    hits = _too_many(list(_all_points(conversation)), targets)
    # If the tools alone have too many, the check above has reported it.
    return () if hits and cache_points_of_tools(conversation.request, targets) else hits


def _too_many(points: list[Mark], targets: TargetSet) -> Hits:
    if (count := len(points)) <= (limit := targets.limit(TOO_MANY_CACHE_POINTS)):
        return ()
    help = f"keep at most {limit}; each covers all that comes before it"
    return [Hit(f"{count} cache points", help, amount=count, path=points[limit].path)]


_SET_NONE = 'set it to "none", or use the Responses API'
_REASONING = {
    "set": ('tools together with "reasoning_effort" on this model', _SET_NONE),
    "default": ('tools without a "reasoning_effort" on a model that reasons by default', _SET_NONE),
    "none": ("tools on this API, since this model always reasons", "use the Responses API"),
}
TOOLS_WITH_REASONING = Rule("tools-with-reasoning", values=_REASONING)


@TOOLS_WITH_REASONING.on_conversation
def tools_with_reasoning(conversation: Conversation, targets: TargetSet) -> Hits:
    if not conversation.request.tools:
        return
    for mark in conversation.settings("reasoning"):
        always_reasons = targets.verdicts(TOOLS_WITH_REASONING, "none")
        wording = _REASONING["none" if always_reasons else mark.value]
        yield Hit(*wording, value=mark.value, path=mark.path)


_FORMAT_FLAWS = {
    "shape": ("an output format that is no object", "write an object"),
    "type": ("the output format {}", "use one of this API's own"),
    "missing-field": ("an output format without {}", "add it"),
    "unknown-field": ("the field {} for an output format", "remove it, or put it where it is due"),
    "not-text": ("an output schema that is not JSON text", "serialise it"),
    "mime-type": ("an output schema for plain text", 'set the MIME type to "application/json"'),
    "json-unasked": ("JSON mode with a prompt that never says JSON", "ask for JSON in a message"),
}
INVALID_OUTPUT_FORMAT = Rule("invalid-output-format", values=_FORMAT_FLAWS)


@INVALID_OUTPUT_FORMAT.on_conversation
def invalid_output_format(conversation: Conversation, targets: TargetSet) -> Hits:
    for mark in conversation.settings("format"):
        subject, help = _FORMAT_FLAWS[mark.value]
        yield Hit(subject.format(show(mark.id, 40)), help, value=mark.value, path=mark.path)
