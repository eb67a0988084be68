"""What only a whole request shows: duplicates, counts, and the choice of tool."""

from schemalint.linting.checks.conversation import wire_of
from schemalint.linting.registry import Hit, Hits, request_check
from schemalint.linting.target_set import TargetSet, limit_text
from schemalint.text import nearest, show
from schemalint.wire import WIRES
from schemalint.wire.tools import Request, all_deferred


@request_check("duplicate-name")
def duplicate_name(request: Request, panel: TargetSet) -> Hits:
    names = (entry.name for entry in request.built_ins if not entry.group)
    seen: set[tuple[str | None, str]] = {(None, name) for name in names if type(name) is str}
    for tool in request.tools:
        if type(tool.name) is str and (tool.named or tool.file):
            if (tool.namespace, tool.name) in seen:
                subject = f"a second tool named {show(tool.name)}"
                yield Hit(subject, "rename one of them", path=f"{tool.path}/name", tool=tool)
            seen.add((tool.namespace, tool.name))


@request_check("too-many-tools")
def too_many_tools(request: Request, panel: TargetSet) -> Hits:
    count, limit = len(request.tools), panel.limit("too-many-tools")
    if count > limit:
        help = f"send at most {limit_text(panel, 'too-many-tools', count)} in one request"
        first_over = request.tools[limit]
        yield Hit(f"{count} tools", help, amount=count, path=first_over.path, file=first_over.file)


@request_check("all-tools-deferred")
def all_tools_deferred(request: Request, panel: TargetSet) -> Hits:
    if all_deferred(request.tools, request.built_ins):
        help = "load one at once, such as the tool search"
        yield Hit("a request whose tools are all deferred", help, path=request.path)


@request_check("empty-tool-list")
def empty_tool_list(request: Request, panel: TargetSet) -> Hits:
    wire = wire_of(request, panel)
    listed = request.tools or request.built_ins
    if wire and not listed and wire.lacks_tool_list(request.body or {}):
        help = "list the tools in every request"
        yield Hit("a request that uses tools but lists none", help, path=request.path)


@request_check("wrong-envelope")
def wrong_envelope(request: Request, panel: TargetSet) -> Hits:
    if request.api is None or request.body is None:
        return
    help = f"write it as {request.api} does"
    for tool in request.tools:
        if tool.api not in (None, request.api):
            yield Hit(f"a tool in the format of {tool.api}", help, path=tool.path, tool=tool)
    if WIRES[request.api].choice(request.body) is None:
        for other in WIRES.values():
            if choice := other.choice(request.body):
                yield Hit(f"a tool choice in the format of {other.name}", help, path=choice.path)
                return


@request_check("unknown-tool-choice")
def unknown_tool_choice(request: Request, panel: TargetSet) -> Hits:
    wire = wire_of(request, panel)
    choice = wire.choice(request.body) if wire and request.body else None
    if choice is None or (wire and wire.is_continued(request.body or {}) and not request.tools):
        return
    known = [tool.name for tool in (*request.tools, *request.late_tools)]
    known += [entry.name for entry in request.built_ins]
    for name in choice.names:
        if name not in known:
            near = nearest(str(name), [name for name in known if type(name) is str])
            help = f"did you mean {show(near)}?" if near else "name one of the request's tools"
            yield Hit(f"a tool choice of {show(name)}, which is not a tool", help, path=choice.path)


@request_check("unsupported-tool-choice")
def unsupported_tool_choice(request: Request, panel: TargetSet) -> Hits:
    wire = wire_of(request, panel)
    if wire and request.body and (choice := wire.choice(request.body)):
        subject = f'the tool choice "{choice.mode}"' + (
            f" on {request.model}" if request.model else ""
        )
        help = "leave the choice to the model, and say in the prompt what you want"
        yield Hit(subject, help, value=choice.mode, path=choice.path)


@request_check("tools-with-reasoning")
def tools_with_reasoning(request: Request, panel: TargetSet) -> Hits:
    if request.tools and (request.body or {}).get("reasoning_effort") not in (None, "none"):
        help = 'set it to "none", or use the Responses API'
        subject = 'tools together with "reasoning_effort" on this model'
        yield Hit(subject, help, value="set", path="/reasoning_effort")
