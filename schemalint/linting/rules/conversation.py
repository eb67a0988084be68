"""The calls and results in a request's conversation."""

from __future__ import annotations

from collections.abc import Collection
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from schemalint.jsondata import TYPE_NAMES
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import outline, quoted, show

if TYPE_CHECKING:
    from schemalint.linting.conversation import Conversation, Placed

FOREIGN_MESSAGE = Rule("foreign-message")


@FOREIGN_MESSAGE.on_conversation
def foreign_message(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, turn in conversation.turns:
        if turn.foreign:
            subject = f"a message in the format of {turn.foreign.name}"
            help = f"write it as {conversation.wire.name} does"
            yield Hit(subject, help, path=conversation.path(index))


WRONG_ROLE = Rule("wrong-role")


@WRONG_ROLE.on_conversation
def wrong_role(conversation: Conversation, targets: TargetSet) -> Hits:
    wire = conversation.wire
    due: Collection[str | None]
    for index, turn in conversation.turns:
        if turn.calls:
            due, what = (wire.call_role,), "a call"
        elif turn.results:
            due, what = wire.result_roles, "a result"
        else:
            due, what = wire.roles, "a message"
        if turn.role not in due and not turn.foreign:
            named = [name for name in due if name]
            help = f"use the role {quoted(named, 'or')}" if named else "remove the role"
            path = conversation.path(index, "/role")
            role = show(turn.role) if type(turn.role) is str else outline(turn.role)
            yield Hit(f"{what} with the role {role}", help, path=path)


ARGUMENTS_TYPE = Rule("arguments-type")


@ARGUMENTS_TYPE.on_conversation
def arguments_type(conversation: Conversation, targets: TargetSet) -> Hits:
    due = conversation.wire.arguments_type
    for index, part in conversation.parts:
        if part.arguments_path and type(part.arguments) is not due:
            what = "arguments" if part.kind == "call" else "a result"
            subject = f"{what} of type {TYPE_NAMES[type(part.arguments)]}"
            help = "send JSON text" if due is str else "send an object"
            yield Hit(subject, help, path=conversation.path(index, part.arguments_path))


UNANSWERED_CALL = Rule("unanswered-call", values=("passed-over",))


@UNANSWERED_CALL.on_conversation
def unanswered_call(conversation: Conversation, targets: TargetSet) -> Hits:
    pairing = conversation.pairing
    for index, call in pairing.unanswered:
        value = "passed-over" if pairing.is_passed_over(index, call) else None
        help = "answer every call directly after the turn that makes it, even a failed one"
        subject = f"the call {show(call.id or call.name)} with no result after it"
        yield Hit(subject, help, value=value, path=conversation.path(index, call.path))


ORPHAN_RESULT = Rule("orphan-result", values=("misnamed",))


@ORPHAN_RESULT.on_conversation
def orphan_result(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, result in conversation.pairing.orphans:
        help = "send one result for each call, and keep the turn that made the call"
        subject = f"the result for {show(result.id or result.name)}, which answers no open call"
        yield Hit(subject, help, path=conversation.path(index, result.path))


@ORPHAN_RESULT.on_conversation
def misnamed_result(conversation: Conversation, targets: TargetSet) -> Hits:
    for (index, result), call in conversation.pairing.misnamed:
        subject = f"a result named {show(result.name)} for the call {show(call.name)}"
        path = conversation.path(index, result.path)
        yield Hit(subject, "give it the name of its call", value="misnamed", path=path)


@ORPHAN_RESULT.on_conversation
def orphan_served_result(conversation: Conversation, targets: TargetSet) -> Hits:
    results = conversation.marks["served-result"]
    called = {str(item.id) for _, item in conversation.marks["item"]} if results else ()
    for index, result in results:
        if str(result.id) not in called:
            subject = f"the result of a provider's tool for {show(result.id)}, without its call"
            yield Hit(subject, "send both, or neither", path=conversation.path(index, result.path))


TEXT_BEFORE_RESULT = Rule("text-before-result")


@TEXT_BEFORE_RESULT.on_conversation
def text_before_result(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, turn in conversation.turns:
        if turn.results and len(turn.parts) > len(turn.results):
            earlier = turn.parts[: turn.parts.index(turn.results[-1])]
            if text := next((part for part in earlier if part.kind == "text"), None):
                path = conversation.path(index, text.path)
                yield Hit("text before a result", "put the results first in the message", path=path)


DUPLICATE_CALL_ID = Rule("duplicate-call-id")


@DUPLICATE_CALL_ID.on_conversation
def duplicate_call_id(conversation: Conversation, targets: TargetSet) -> Hits:
    seen = set()
    for index, call in conversation.calls:
        if type(call.id) is str:
            if call.id in seen:
                subject = f"a second call with the id {show(call.id)}"
                path = conversation.path(index, call.path)
                yield Hit(subject, "give each call its own id", path=path)
            seen.add(call.id)


INVALID_CALL_ID = Rule("invalid-call-id", measure="pattern")


@INVALID_CALL_ID.on_conversation
def invalid_call_id(conversation: Conversation, targets: TargetSet) -> Hits:
    if conversation.wire.pairs_by != "id":
        return
    allows = targets.test(INVALID_CALL_ID)
    for index, part in conversation.calls + _results_of_unseen_calls(conversation):
        if not allows(text := str(part.id or "")):
            help = "give the call and its result a short id of letters and digits"
            subject = f"the call id {show(part.id, 40)}"
            if len(text) > 40:
                subject += f", of {len(text):,} characters"
            yield Hit(subject, help, amount=text, path=conversation.path(index, part.path))


def _results_of_unseen_calls(conversation: Conversation) -> list[Placed]:
    """Where the provider holds the earlier turns, a result is all that shows a call's id."""
    if not conversation.is_partial:
        return []
    seen = {str(call.id) for _, call in conversation.calls}
    results = ((index, part) for index, turn in conversation.turns for part in turn.results)
    return [(index, result) for index, result in results if str(result.id) not in seen]


INVALID_CALL_NAME = Rule("invalid-call-name", measure="pattern")


@INVALID_CALL_NAME.on_conversation
def invalid_call_name(conversation: Conversation, targets: TargetSet) -> Hits:
    allows = targets.test(INVALID_CALL_NAME)
    for index, call in conversation.calls:
        if not allows(text := call.name if type(call.name) is str else ""):
            subject = f"a past call with the name {show(call.name, 80)}"
            help = 'give it a short name of letters, digits, "_" and "-", even if no tool has that'
            yield Hit(subject, help, amount=text, path=conversation.path(index, call.path))


_ITEMS = ("call", "custom-call", "reasoning", "served-call", "remote-call", "other")
INVALID_ITEM_ID = Rule("invalid-item-id", values=_ITEMS, measure="pattern")


@INVALID_ITEM_ID.on_conversation
def invalid_item_id(conversation: Conversation, targets: TargetSet) -> Hits:
    allows = {value: targets.test(INVALID_ITEM_ID, value) for value in _ITEMS}
    for index, item in conversation.marks["item"]:
        if not allows[item.value](text := str(item.id or "")):
            help = "send the id that this provider gave the item"
            if not item.path:
                help += ', or leave "id" out'
            path = conversation.path(index, f"{item.path}/id")
            yield Hit(f"the item id {show(item.id, 80)}", help, None, item.value, text, path=path)


DUPLICATE_ITEM_ID = Rule("duplicate-item-id", values=_ITEMS)


@DUPLICATE_ITEM_ID.on_conversation
def duplicate_item_id(conversation: Conversation, targets: TargetSet) -> Hits:
    seen = set()
    for index, item in conversation.marks["item"]:
        if (key := (item.value, str(item.id))) in seen:
            subject, path = f"a second item with the id {show(item.id)}", f"{item.path}/id"
            yield Hit(
                subject, "send it once", value=item.value, path=conversation.path(index, path)
            )
        seen.add(key)


UNPARSABLE_ARGUMENTS = Rule("unparsable-arguments", values=("empty",))


@UNPARSABLE_ARGUMENTS.on_conversation
def unparsable_arguments(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, call in conversation.calls:
        if type(call.arguments) is str and not _is_json(call.arguments):
            subject = "a past call whose arguments are not JSON"
            help, value = 'send "{}" in their place', None if call.arguments else "empty"
            path = conversation.path(index, call.arguments_path)
            yield Hit(subject, help, value=value, path=path)


def _is_json(text: str) -> bool:
    import json

    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


TOO_MANY_CALLS = Rule("too-many-calls", measure="limit")


@TOO_MANY_CALLS.on_conversation
def too_many_calls(conversation: Conversation, targets: TargetSet) -> Hits:
    limit = targets.limit(TOO_MANY_CALLS)
    if len(conversation.calls) <= limit:
        return
    for index, turn in conversation.turns:
        if (count := len(turn.calls)) > limit:
            subject, help = f"{count:,} calls in one message", f"split it into turns of {limit:,}"
            yield Hit(subject, help, amount=count, path=conversation.path(index))


_SEND_BACK, _REMOVE = "send the model's turn back unchanged", "remove it"
_FLAWS = {
    "unsigned": ("a call without its thought signature", _SEND_BACK),
    "unsigned-thinking": ("a thinking block without its signature", _SEND_BACK),
    "reference": ('a "$ref" key in a result', "send the result as JSON text"),
    "empty-error": ("an error result with no content", "say what went wrong"),
    "error-with-file": ("a file in an error result", "put the file after the results"),
    "two-statuses": ("a result with both a status and an error flag", "keep one of them"),
    "result-type": ("a result that is neither text nor a list of parts", "send JSON text"),
    "json-result": ("a JSON result that is no object", "wrap it in an object, or send it as text"),
    "no-content": ("a message or result without content", "give it some text"),
    "nested-file": ("a file in OpenAI's form", 'give its data in "document_url" or "input_audio"'),
    "no-calls": ("an empty list of calls", _REMOVE),
    "no-type": ("a call without a type", 'add "type": "function"'),
    "no-arguments": ("a call without arguments", 'send "{}" as its arguments'),
    "empty-message": ("an empty message", _REMOVE),
    "empty-part": ("a part that holds nothing", _REMOVE),
    "empty-text": ("a part with empty text", _REMOVE),
    "blank-text": ("a part with only white space", _REMOVE),
}
INVALID_PART = Rule("invalid-part", values=_FLAWS)


@INVALID_PART.on_conversation
def invalid_part(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, flaw in conversation.marks["flaw"]:
        last, turn = conversation.turns[-1]
        is_prefill = index == last and turn.role == conversation.wire.call_role
        if not (is_prefill and flaw.value in ("empty-message", "empty-text")):
            path = conversation.path(index, flaw.path)
            yield Hit(*_FLAWS[flaw.value], value=flaw.value, path=path)


_ORDERS = (
    *("model-first", "call-first", "split-results", "user-after-result", "lone-reasoning"),
    *("late-system", "model-last"),
)
MISPLACED_TURN = Rule("misplaced-turn", values=_ORDERS)


@MISPLACED_TURN.on_conversation
def first_turn(conversation: Conversation, targets: TargetSet) -> Hits:
    role, help = conversation.wire.call_role, "begin with a message of the user's"
    opening = list(takewhile(lambda entry: entry[1].role == role, conversation.turns))
    if role and opening and not conversation.is_partial:
        path = conversation.path(opening[0][0])
        yield Hit("a history that opens with the model", help, value="model-first", path=path)
        if any(turn.calls for _, turn in opening):
            yield Hit("a history that opens with a call", help, value="call-first", path=path)


@MISPLACED_TURN.on_conversation
def split_results(conversation: Conversation, targets: TargetSet) -> Hits:
    if not (conversation.wire.joins_turns and conversation.wire.results_follow_calls):
        return  # in the other APIs, each result is a message of its own
    if not targets.verdicts(MISPLACED_TURN, "split-results"):
        return
    waiting, answering = 0, False  # the calls not yet answered; whether the last turn had results
    for index, turn in conversation.turns:
        if turn.results and answering and waiting > 0:
            subject = "the results of one turn's calls in several messages"
            yield Hit(
                subject, "send them in one", value="split-results", path=conversation.path(index)
            )
        waiting = len(turn.calls) or waiting - len(turn.results)
        answering = bool(turn.results)


@MISPLACED_TURN.on_conversation
def user_after_result(conversation: Conversation, targets: TargetSet) -> Hits:
    value = "user-after-result"
    if not targets.verdicts(MISPLACED_TURN, value):
        return
    for (_, before), (index, turn) in pairwise(conversation.turns):
        if before.results and before.role != "user" and turn.role == "user":
            subject, help = "a user's message right after a result", "let the model answer first"
            yield Hit(subject, help, value=value, path=conversation.path(index))


@MISPLACED_TURN.on_conversation
def late_system_message(conversation: Conversation, targets: TargetSet) -> Hits:
    if not targets.verdicts(MISPLACED_TURN, "late-system"):
        return
    for (_, before), (index, turn) in pairwise(conversation.turns):
        if turn.role == "system" and before.role not in ("system", "user"):
            subject = "a system message right after the model's turn or a result"
            help = "put it first, or after a message of the user's"
            yield Hit(subject, help, value="late-system", path=conversation.path(index))


@MISPLACED_TURN.on_conversation
def model_last(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, turn in conversation.turns[-1:]:
        if turn.role != conversation.wire.call_role or turn.calls:  # those lack their results
            return
        if not conversation.body[conversation.wire.api.history_key or ""][index].get("prefix"):
            subject = "a history that ends with the model"
            help = 'end with a message of the user\'s, or mark this one with "prefix": true'
            yield Hit(subject, help, value="model-last", path=conversation.path(index))


@MISPLACED_TURN.on_conversation
def lone_reasoning(conversation: Conversation, targets: TargetSet) -> Hits:
    thoughts = [index for index, item in conversation.marks["item"] if item.value == "reasoning"]
    turns = dict(conversation.turns) if thoughts else {}
    for index in thoughts:
        if index + 1 not in turns or turns[index + 1].role == "user":
            subject = "a reasoning item without the item that it led to"
            help, path = "send both, or neither", conversation.path(index)
            yield Hit(subject, help, value="lone-reasoning", path=path)
