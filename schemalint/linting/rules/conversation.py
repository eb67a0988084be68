"""The calls and results in a request's conversation."""

from schemalint.jsondata import TYPE_NAMES
from schemalint.linting.conversation import Conversation
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import quoted, show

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
    of_call, of_result = ((wire.call_role,), "a call"), (wire.result_roles, "a result")
    of_other = (wire.roles, "a message")
    for index, turn in conversation.turns:
        due, what = of_call if turn.calls else of_result if turn.results else of_other
        if turn.role not in due and not turn.foreign:
            named = [name for name in due if name]
            help = f"use the role {quoted(named, 'or')}" if named else "remove the role"
            path = conversation.path(index, "/role")
            yield Hit(f"{what} with the role {show(turn.role)}", help, path=path)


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


UNANSWERED_CALL = Rule("unanswered-call")


@UNANSWERED_CALL.on_conversation
def unanswered_call(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, call in conversation.unpaired[0]:
        help = "answer every call directly after the turn that makes it, even a failed one"
        subject = f"the call {show(call.id or call.name)} with no result after it"
        yield Hit(subject, help, path=conversation.path(index, call.path))


ORPHAN_RESULT = Rule("orphan-result")


@ORPHAN_RESULT.on_conversation
def orphan_result(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, result in conversation.unpaired[1]:
        help = "send one result for each call, and keep the turn that made the call"
        subject = f"the result for {show(result.id or result.name)}, which answers no open call"
        yield Hit(subject, help, path=conversation.path(index, result.path))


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
    allows = targets.test(INVALID_CALL_ID)
    for index, call in conversation.calls if conversation.wire.pairs_by == "id" else ():
        if not allows(text := str(call.id or "")):
            help = 'use letters, digits, "_" and "-" in the call and in its result'
            path = conversation.path(index, call.path)
            yield Hit(f"the call id {show(call.id)}", help, amount=text, path=path)


_FLAWS = {
    "unsigned": ("a call without its thought signature", "send the model's turn back unchanged"),
    "reference": ('a "$ref" key in a result', "send the result as JSON text"),
    "empty-error": ("an error result with no content", "say what went wrong"),
}
INVALID_PART = Rule("invalid-part", values=_FLAWS)


@INVALID_PART.on_conversation
def invalid_part(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, part in conversation.parts:
        if part.flaw:
            yield Hit(*_FLAWS[part.flaw], value=part.flaw, path=conversation.path(index, part.path))
