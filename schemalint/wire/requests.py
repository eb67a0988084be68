"""Recognises a whole input: one tool, a list, a request body, a batch or a bare schema."""

from typing import Any

from schemalint.errors import InputError, NotToolsError
from schemalint.jsondata import Json, objects, section
from schemalint.schema.keywords import words
from schemalint.text import show
from schemalint.wire import PORTABLE_TARGETS, WIRES
from schemalint.wire.base import Wire
from schemalint.wire.envelopes import (
    TOOL_KEYS,
    bare_tool,
    is_schema,
    looks_like_tool,
    read_entry,
    read_list,
    read_listed,
)
from schemalint.wire.tools import Declaration, Request

TOOL_HOLDERS = tuple(key for wire in WIRES.values() for key in wire.tool_holders)
_HISTORIES = {wire.history_key for wire in WIRES.values() if wire.roles}
_BATCH_KEYS = [wire.batch_keys for wire in WIRES.values() if wire.batch_keys]
_BODY_KEYS = words("tools text").union(
    TOOL_HOLDERS, _HISTORIES, *(wire.body_keys for wire in WIRES.values())
)
_LOOKED_AT = 20  # entries of a list, to tell what kind of list it is


def read_request(value: Any, name: str | None = None) -> Request:
    """The tools in plain JSON. `name` is for a bare schema. Raises InputError."""
    request = Request()
    if type(value) is list:
        _read_unknown_list(value, request)
    elif type(value) is not dict:
        raise NotToolsError(f"expected tools, but found {show(value, 30)}", path="")
    elif not TOOL_KEYS.isdisjoint(value) and read_entry(value, "", request):
        pass
    elif not _BODY_KEYS.isdisjoint(value) and _is_body(value):
        return read_body(value)
    elif is_schema(value):
        request.tools.append(bare_tool(value, "", name))
    elif not read_entry(value, "", request):
        if _batch_key(value) or any(_batch_key(line) for _, line in objects(value.get("requests"))):
            raise InputError("this is a batch; pass each of its requests by itself", path="")
        raise NotToolsError("expected a tool, a list of tools, a request or a schema", path="")
    return request


def read_requests(value: Any, name: str | None = None) -> list[Request]:
    """As `read_request`, for a document that may hold a batch of requests."""
    prefix = "/requests" if type(value) is dict and "requests" in value else ""
    lines = value["requests"] if prefix else value
    if type(lines) is list and any(map(_batch_key, lines[:_LOOKED_AT])):
        return [_read_line(line, f"{prefix}/{index}") for index, line in enumerate(lines)]
    return [_read_line(value, "") if _batch_key(value) else read_request(value, name)]


def read_stream(values: list[Any]) -> list[Request]:
    """The lines or documents of one file: each a request of its own, or else one list of tools."""

    def stands_alone(value: Any) -> bool:
        return type(value) is list or bool(_batch_key(value)) or _is_body(section(value))

    if not any(map(stands_alone, values[:_LOOKED_AT])):
        return [read_request(values)]
    return [_read_line(value, f"/{index}") for index, value in enumerate(values)]


def is_tool(value: Json) -> bool:
    """Whether an object is a tool or holds some, where anything else is a schema."""
    return looks_like_tool(value) or _is_body(value)


def implied_targets(tool: Declaration, request: Request) -> tuple[str, ...]:
    wire = WIRES.get(request.api or tool.api or "")
    if wire is None:
        return PORTABLE_TARGETS
    if not wire.serves_models:  # its tools go on to whichever model the client has
        return (*PORTABLE_TARGETS, wire.target) if request.api else PORTABLE_TARGETS
    is_portable = wire.is_common_form and request.api is None and tool.strict is None
    return PORTABLE_TARGETS if is_portable else (wire.target,)


def late_tools(body: Json) -> list[Declaration]:
    """The tools that are declared within the conversation."""
    late = Request()
    for wire in WIRES.values():
        for entry, path in wire.late_tools(body):
            read_listed(entry, path, late)
    return late.tools


def outline(body: Json) -> Json:
    """As much of a body as shows its API, model and output schema, whatever its size."""
    short = dict(body)
    for key in _HISTORIES & body.keys():
        first = body[key][:1] if type(body[key]) is list else None
        short[key] = [section(item) for item in first] if first else ""
    listed, path = listed_in(body)
    entries = [entry for _, entry in objects(listed[:_LOOKED_AT])] if type(listed) is list else []
    holder, _, key = path[1:].rpartition("/")
    if listed is not None:
        marked = {key: [e for e in entries if not TOOL_KEYS.isdisjoint(e)][:1]}
        short |= {holder: body[holder] | marked} if holder else marked
    return short


def _batch_key(line: Any) -> str | None:
    """The key of the request in a line of a batch."""
    for label, key in _BATCH_KEYS if type(line) is dict else ():
        if (
            type(line.get(key)) is dict
            and (label in line or len(line) == 1)
            and _is_body(line[key])
        ):
            return key
    return None


def _read_line(value: Any, prefix: str) -> Request:
    if key := _batch_key(value):
        value, prefix = value[key], f"{prefix}/{key}"
    try:
        request = read_request(value)
    except InputError as error:
        raise InputError(error.reason, path=f"{prefix}{error.path}") from None
    request.prefix = prefix
    return request


def _is_body(value: Json) -> bool:
    if any("tools" in section(value, key) for key in TOOL_HOLDERS if key != "config"):
        return _lists_tools(value) or "result" in value or "toolConfig" in value
    if section(value, "toolConfig") or _lists_tools(value):
        return True
    if any(next(wire.outputs(value), None) for wire in WIRES.values()):
        return True
    histories = [value[key] for key in _HISTORIES if key in value]
    return (bool(histories) and "model" in value) or any(
        "role" in turn or "parts" in turn or "call_id" in turn
        for history in histories
        for _, turn in objects(history)
    )


def listed_in(body: Json) -> tuple[Any, str]:
    """What stands where a body lists its tools, and its path."""
    holder = next((key for key in TOOL_HOLDERS if "tools" in section(body, key)), "")
    key = "functions" if "functions" in body and not body.get("tools") else "tools"
    return (body[holder]["tools"], f"/{holder}/tools") if holder else (body.get(key), f"/{key}")


def _lists_tools(value: Json) -> bool:
    listed = listed_in(value)[0]
    entries = objects([listed] if type(listed) is dict else listed)
    return listed == [] or any(looks_like_tool(entry) for _, entry in entries)


def read_body(body: Json) -> Request:
    request = Request()
    listed, request.path = listed_in(body)
    if type(listed) is dict:
        read_listed(listed, request.path, request)
    elif type(listed) is list:
        read_list(listed, request.path, request)
    elif listed is not None:
        raise InputError(f'"{request.path.rpartition("/")[2]}" has to be a list', path=request.path)
    model = body.get("model") or body.get("modelId") or section(body, "session").get("model")
    request.body, request.model = body, model if type(model) is str else None
    request.outputs = [output for wire in WIRES.values() for output in wire.outputs(body)]
    request.late_tools = late_tools(body)
    if wire := _wire_of(body, request):
        request.api = wire.name
        _adopt_all(wire, request)
    return request


def _wire_of(body: Json, request: Request) -> Wire | None:
    if marked := next((w for w in reversed(WIRES.values()) if w.is_request(body)), None):
        return marked
    if body.keys().isdisjoint(("messages", "model", "tool_choice", "toolConfig")):
        return None  # only a list of tools, in a wrapper
    wires = (WIRES[tool.api] for tool in request.tools if tool.api)
    wire = next((wire for wire in wires if wire.serves_models), None)
    # The history says which of a provider's APIs is meant, if its tools are in another's form.
    siblings = (w for w in WIRES.values() if wire and w.target == wire.target)
    return next((sibling for sibling in siblings if sibling.history_key in body), wire)


def _adopt_all(wire: Wire, request: Request) -> None:
    """Gives the request's API the tools that could as well be another's."""
    for tool in request.tools:
        written = WIRES[tool.api].flat_type if tool.api else None
        if wire.schema_keys and written == wire.flat_type and (written or not tool.api):
            wire.adopt(tool)
    for built_in in request.built_ins:
        known = WIRES[built_in.api or wire.name].is_built_in(built_in.entry)
        if wire.is_built_in(built_in.entry) or (wire.flat_type and not known):
            built_in.api = wire.name


def _read_unknown_list(entries: list[Any], request: Request) -> None:
    def is_toolish(entry: Json) -> bool:
        return looks_like_tool(entry) or is_schema(entry) or _is_body(entry)

    first = objects(entries[:_LOOKED_AT])
    if entries and not any(is_toolish(entry) for _, entry in first):
        raise NotToolsError("expected a list of tools", path="")
    read_list(entries, "", request)
