"""The calls and results in a request's conversation."""

from collections import deque
from collections.abc import Iterator

import msgspec

from schemalint.jsondata import TYPE_NAMES, Json, objects
from schemalint.linting.registry import Hit, Hits, request_check
from schemalint.linting.target_set import TargetSet
from schemalint.text import quoted, show
from schemalint.wire import WIRES
from schemalint.wire.base import Part, Wire
from schemalint.wire.tools import Request


class Turn(msgspec.Struct, frozen=True):
    message: Json
    path: str
    entries: list[Part]


def wire_of(request: Request, panel: TargetSet) -> Wire | None:
    """The API that a body is meant for: the one named or marked, or else the likeliest."""
    if request.body is None:
        return None
    if panel.api:
        return WIRES[panel.api]
    wires = [wire for wire in WIRES.values() if wire.history_key in request.body]
    if panel.chosen:
        wires = [
            wire for wire in wires if any(f.target.api == wire.name for f in panel.members)
        ] or wires
    messages = objects(request.body.get("messages"))
    return max(wires, key=lambda wire: sum(_speaks(wire, m) for _, m in messages), default=None)


def _speaks(wire: Wire, message: Json) -> bool:
    return any(entry.kind != "text" for entry in wire.entries(message, ""))


def _foreign(wire: Wire, message: Json) -> Wire | None:
    if _speaks(wire, message):
        return None
    others = [other for other in WIRES.values() if other is not wire]
    speaking = [other for other in others if _speaks(other, message)]
    if not speaking and wire.content_key not in message:
        speaking = [other for other in others if other.content_key in message]
    return speaking[0] if speaking else None


def _turns(request: Request, panel: TargetSet) -> Iterator[tuple[Wire, Turn]]:
    wire = wire_of(request, panel)
    if wire and request.body and wire.roles:
        for index, message in objects(request.body.get(wire.history_key)):
            path = f"/{wire.history_key}/{index}"
            yield wire, Turn(message, path, list(wire.entries(message, path)))


def _entries(request: Request, panel: TargetSet, kind: str) -> Iterator[tuple[Wire, Part]]:
    return (
        (wire, e) for wire, turn in _turns(request, panel) for e in turn.entries if e.kind == kind
    )


@request_check("foreign-message")
def foreign_message(request: Request, panel: TargetSet) -> Hits:
    for wire, turn in _turns(request, panel):
        if other := _foreign(wire, turn.message):
            subject = f"a message in the format of {other.name}"
            yield Hit(subject, f"write it as {wire.name} does", path=turn.path)


@request_check("wrong-role")
def wrong_role(request: Request, panel: TargetSet) -> Hits:
    for wire, turn in _turns(request, panel):
        role, kinds = turn.message.get("role"), {entry.kind for entry in turn.entries}
        due, what = wire.roles, "a message"
        if "call" in kinds:
            due, what = (wire.call_role,), "a call"
        elif "result" in kinds:
            due, what = wire.result_roles, "a result"
        if role not in due and not _foreign(wire, turn.message):
            named = [name for name in due if name]
            help = f"use the role {quoted(named, 'or')}" if named else "remove the role"
            yield Hit(f"{what} with the role {show(role)}", help, path=f"{turn.path}/role")


@request_check("arguments-type")
def arguments_type(request: Request, panel: TargetSet) -> Hits:
    for wire, turn in _turns(request, panel):
        for entry in turn.entries:
            if entry.arguments_path and type(entry.arguments) is not wire.arguments_type:
                what = "arguments" if entry.kind == "call" else "a result"
                due = "JSON text" if wire.arguments_type is str else "an object"
                subject = f"{what} of type {TYPE_NAMES[type(entry.arguments)]}"
                yield Hit(subject, f"send {due}", path=entry.arguments_path)


def _unpaired(request: Request, panel: TargetSet) -> tuple[list[Part], list[Part]]:
    """The calls that get no result in time, and the results that answer no call."""
    waiting: dict[str, deque[Part]] = {}
    overdue: dict[str, deque[Part]] = {}
    unanswered: list[Part] = []
    orphans: list[Part] = []
    wire, after_call = None, False
    for wire, turn in _turns(request, panel):
        if _foreign(wire, turn.message):
            return [], []  # that is the cause, and has its own finding
        kinds, role = {entry.kind for entry in turn.entries}, turn.message.get("role")
        same_turn = after_call and role == wire.call_role and wire.joins_turns
        if wire.results_follow_calls and "result" not in kinds and not same_turn:
            for key, calls in waiting.items():
                unanswered += calls
                overdue[key] = calls
            waiting = {}
        after_call = role == wire.call_role
        for entry in turn.entries:
            key = repr(getattr(entry, wire.pairs_by))
            if entry.kind == "call":
                waiting.setdefault(key, deque()).append(entry)
            elif entry.kind == "result" and (
                calls := waiting.get(key) or overdue.get(key, deque())
            ):
                calls.popleft()
            elif entry.kind == "result":
                orphans.append(entry)
    if wire and wire.is_continued(request.body or {}):
        return [], []
    return [*unanswered, *(call for calls in waiting.values() for call in calls)], orphans


@request_check("unanswered-call")
def unanswered_call(request: Request, panel: TargetSet) -> Hits:
    for call in _unpaired(request, panel)[0]:
        help = "answer every call directly after the turn that makes it, even a failed one"
        subject = f"the call {show(call.id or call.name)} with no result after it"
        yield Hit(subject, help, path=call.path)


@request_check("orphan-result")
def orphan_result(request: Request, panel: TargetSet) -> Hits:
    for result in _unpaired(request, panel)[1]:
        help = "send one result for each call, and keep the turn that made the call"
        subject = f"the result for {show(result.id or result.name)}, which answers no open call"
        yield Hit(subject, help, path=result.path)


@request_check("text-before-result")
def text_before_result(request: Request, panel: TargetSet) -> Hits:
    for _, turn in _turns(request, panel):
        kinds = [entry.kind for entry in turn.entries]
        if "text" in kinds and "result" in kinds[kinds.index("text") :]:
            path = turn.entries[kinds.index("text")].path
            yield Hit("text before a result", "put the results first in the message", path=path)


@request_check("duplicate-call-id")
def duplicate_call_id(request: Request, panel: TargetSet) -> Hits:
    seen = set()
    for _, call in _entries(request, panel, "call"):
        if type(call.id) is str:
            if call.id in seen:
                subject = f"a second call with the id {show(call.id)}"
                yield Hit(subject, "give each call its own id", path=call.path)
            seen.add(call.id)


@request_check("invalid-call-id")
def invalid_call_id(request: Request, panel: TargetSet) -> Hits:
    for wire, call in _entries(request, panel, "call"):
        if wire.pairs_by == "id" and not panel.test("invalid-call-id")(text := str(call.id or "")):
            help = 'use letters, digits, "_" and "-" in the call and in its result'
            yield Hit(f"the call id {show(call.id)}", help, amount=text, path=call.path)


_FLAWS = {
    "unsigned": ("a call without its thought signature", "send the model's turn back unchanged"),
    "reference": ('a "$ref" key in a result', "send the result as JSON text"),
    "empty-error": ("an error result with no content", "say what went wrong"),
}


@request_check("invalid-part")
def invalid_part(request: Request, panel: TargetSet) -> Hits:
    for _, turn in _turns(request, panel):
        for entry in turn.entries:
            if entry.flaw:
                yield Hit(*_FLAWS[entry.flaw], value=entry.flaw, path=entry.path)
