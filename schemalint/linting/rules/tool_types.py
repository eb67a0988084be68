"""The kinds of tool, and the ways of declaring one, that a server's copy of an API lacks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet
from schemalint.text import show
from schemalint.wire.tools import Request

if TYPE_CHECKING:
    from schemalint.linting.conversation import Conversation

NAMESPACE, ADDED_TOOLS = "namespace", "additional_tools"
UNSUPPORTED_TOOL_TYPE = Rule(
    "unsupported-tool-type",
    rewrites.NORMALISE,
    values=(NAMESPACE, ADDED_TOOLS, "custom", "tool_search", "web_search"),
)


@UNSUPPORTED_TOOL_TYPE.on_request
def unsupported_tool_type(request: Request, targets: TargetSet) -> Hits:
    groups = {tool.path.rpartition("/tools/")[0]: tool for tool in request.tools if tool.group}
    for path, tool in groups.items():
        subject, help = f"the namespace {show(tool.namespace)}", "list its functions by themselves"
        yield Hit(subject, help, value=NAMESPACE, path=path, file=tool.file)
    for built_in in request.built_ins:
        if (kind := built_in.entry.get("type")) in UNSUPPORTED_TOOL_TYPE.values:
            subject, help = f"a tool of type {show(kind)}", "offer a function in its place"
            yield Hit(subject, help, value=kind, convert=None, path=built_in.path)


@UNSUPPORTED_TOOL_TYPE.on_conversation
def added_tools(conversation: Conversation, targets: TargetSet) -> Hits:
    for index, _ in conversation.marks["added-tools"]:
        subject, help = "an item that adds tools", 'list them in "tools"'
        yield Hit(subject, help, value=ADDED_TOOLS, path=conversation.path(index))
