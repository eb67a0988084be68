"""What only a whole request shows: duplicates, counts, and the choice of tool."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import nearest, outline, series, show
from schemalint.wire.apis import APIS
from schemalint.wire.registry import all_wires, get_wire
from schemalint.wire.tools import BuiltIn, Declaration, Request, all_deferred

if TYPE_CHECKING:
    from schemalint.linting.conversation import Conversation

DUPLICATE_NAME = Rule("duplicate-name", request_wide=True)


@DUPLICATE_NAME.on_request
def duplicate_name(request: Request, targets: TargetSet) -> Hits:
    names = (entry.name for entry in request.built_ins if not entry.group)
    seen: set[tuple[str | None, str]] = {(None, name) for name in names if type(name) is str}
    for tool in request.tools:
        if type(tool.name) is str and (tool.named or tool.file):
            if (tool.namespace, tool.name) in seen:
                subject = f"a second tool named {show(tool.name)}"
                yield Hit(subject, "rename one of them", path=f"{tool.path}/name", tool=tool)
            seen.add((tool.namespace, tool.name))


@DUPLICATE_NAME.on_request
def colliding_name(request: Request, targets: TargetSet) -> Hits:
    """Names that differ, until a client has respelt and cut them."""
    for member in targets.members:
        if (naming := member.target.naming) is None:
            continue
        prefix, first = member.target.prefix_in_length(targets.prefix), dict[str, str]()
        for tool in (tool for tool in request.tools if type(tool.name) is str and tool.named):
            sent = naming.as_sent(prefix + tool.name)
            if (other := first.setdefault(sent, tool.name)) != tool.name:
                subject = f"a second tool that it calls {show(sent, 80)}, after {show(other, 80)}"
                path, only = f"{tool.path}/name", frozenset({member.name})
                yield Hit(subject, "rename one of them", path=path, tool=tool, only=only)


TOO_MANY_TOOLS = Rule("too-many-tools", measure="limit", request_wide=True)


@TOO_MANY_TOOLS.on_request
def too_many_tools(request: Request, targets: TargetSet) -> Hits:
    count, limit = len(request.tools), targets.limit(TOO_MANY_TOOLS)
    if count > limit:
        help = f"send at most {targets.limit_passed(TOO_MANY_TOOLS, count):,} in one request"
        by_source = Counter(tool.file for tool in request.tools).most_common()
        subject, place = f"{count} tools", request.tools[limit]
        if len(by_source) > 1 and by_source[0][1] > 1:  # no one of the lists is to blame
            subject += ": " + series([f"{own} in {file}" for file, own in by_source], most=20)
            place = next(tool for tool in request.tools if tool.file == by_source[0][0])
        yield Hit(subject, help, amount=count, path=place.path, file=place.file)


ALL_TOOLS_DEFERRED = Rule("all-tools-deferred", request_wide=True)


@ALL_TOOLS_DEFERRED.on_request
def all_tools_deferred(request: Request, targets: TargetSet) -> Hits:
    if all_deferred((tool.extras for tool in request.tools), request.built_ins):
        help = "load one at once, such as the tool search"
        yield Hit("a request whose tools are all deferred", help, path=request.path)


EMPTY_TOOL_LIST = Rule("empty-tool-list")


@EMPTY_TOOL_LIST.on_conversation
def empty_tool_list(conversation: Conversation, targets: TargetSet) -> Hits:
    request, wire = conversation.request, conversation.wire
    if not (request.tools or request.built_ins) and wire.lacks_tool_list(conversation.body):
        help = "list the tools in every request"
        yield Hit("a request that uses tools but lists none", help, path=request.path)


WRONG_ENVELOPE = Rule(
    "wrong-envelope", rewrites.NORMALISE, values=("named", *(f"choice:{api}" for api in APIS))
)


@WRONG_ENVELOPE.on_request
def wrong_envelope(request: Request, targets: TargetSet) -> Hits:
    if request.api is None or request.body is None:
        return
    help = f"write it as {request.api} does"
    for tool in request.tools:
        if tool.api in (None, request.api):
            continue
        if APIS[request.api].flat_type and "name" in (tool.wrapper or ()):
            subject = f'the fields of a tool under "{tool.path.rpartition("/")[2]}"'
            yield Hit(subject, help, value="named", path=tool.path, tool=tool)
        else:
            yield Hit(f"a tool in the format of {tool.api}", help, path=tool.path, tool=tool)
    if foreign := _foreign_choice(request):
        api, path = foreign
        subject = f"a tool choice in the format of {api}"
        yield Hit(subject, help, value=f"choice:{api}", convert=None, path=path)


def _foreign_choice(request: Request) -> tuple[str, str] | None:
    """If the tool choice is in another API's format: that API, and the choice's path."""
    if request.api is None or request.body is None or get_wire(request.api).choice(request.body):
        return None
    choices = ((wire.name, wire.choice(request.body)) for wire in all_wires())
    return next(((api, choice.path) for api, choice in choices if choice), None)


UNKNOWN_TOOL_CHOICE = Rule("unknown-tool-choice")


@UNKNOWN_TOOL_CHOICE.on_conversation
def unknown_tool_choice(conversation: Conversation, targets: TargetSet) -> Hits:
    request, wire, body = conversation.request, conversation.wire, conversation.body
    choice = wire.choice(body)
    if choice is None or (not request.tools and conversation.is_partial):
        return
    entries: list[Declaration | BuiltIn] = [*request.tools, *request.late_tools, *request.built_ins]
    known = [entry.name for entry in entries]
    for name in choice.names:
        if name not in known:
            near = nearest(str(name), [name for name in known if type(name) is str])
            help = f"did you mean {show(near)}?" if near else "name one of the request's tools"
            yield Hit(f"a tool choice of {show(name)}, which is not a tool", help, path=choice.path)


UNSUPPORTED_TOOL_CHOICE = Rule(
    "unsupported-tool-choice", values=("auto", "none", "required", "named")
)


@UNSUPPORTED_TOOL_CHOICE.on_conversation
def unsupported_tool_choice(conversation: Conversation, targets: TargetSet) -> Hits:
    if choice := conversation.wire.choice(conversation.body):
        model = conversation.request.model
        subject = f'the tool choice "{choice.mode}"' + (f" on {model}" if model else "")
        help = "leave the choice to the model, and say in the prompt what you want"
        yield Hit(subject, help, value=choice.mode, path=choice.path)


INVALID_TOOL_CHOICE = Rule("invalid-tool-choice")


@INVALID_TOOL_CHOICE.on_conversation
def invalid_tool_choice(conversation: Conversation, targets: TargetSet) -> Hits:
    wire = conversation.wire
    for mark in conversation.settings("choice"):
        if not _foreign_choice(conversation.request):  # wrong-envelope reports that
            forms = [wire.write_choice("required", None), wire.write_choice("named", "NAME")]
            help = f"write it as {wire.name} does, as in {' or '.join(show(f, 99) for f in forms)}"
            yield Hit(f"{outline(mark.value)} as the tool choice", help, path=mark.path)
