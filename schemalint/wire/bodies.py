"""Recognises and reads a request's body."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from schemalint.errors import InputError
from schemalint.jsondata import Json, objects, section
from schemalint.wire.apis import APIS, HISTORY_KEYS, TOOL_HOLDERS, Api
from schemalint.wire.envelopes import (
    LOOKED_AT,
    TOOL_KEYS,
    in_envelope,
    looks_like_tool,
    read_entry,
    read_list,
    read_listed,
)
from schemalint.wire.registry import all_wires
from schemalint.wire.tools import Declaration, Request

# The places where a server, and not a request, lists tools, with the protocol that has each.
_ANSWERS = {
    f"/{key}/tools": api
    for api in APIS.values()
    if not api.serves_models
    for key in api.tool_holders
}


def is_body(value: Json) -> bool:
    if any("tools" in section(value, key) for key in TOOL_HOLDERS if key != "config"):
        return _lists_tools(value) or "result" in value or "toolConfig" in value
    if section(value, "toolConfig") or _lists_tools(value):
        return True
    if any(next(wire.outputs(value), None) for wire in all_wires()):
        return True
    return _has_history(value)


def _has_history(value: Json) -> bool:
    histories = [value[key] for key in HISTORY_KEYS if key in value]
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
    request.outputs = [output for wire in all_wires() for output in wire.outputs(body)]
    request.late_tools = late_tools(body)
    if api := _api_of(body, request):
        request.api = api.name
        _adopt_all(api, request)
    elif holder := _ANSWERS.get(request.path):
        request.tools = [tool if tool.api else in_envelope(tool, holder) for tool in request.tools]
    return request


def _api_of(body: Json, request: Request) -> Api | None:
    if marked := next((wire for wire in reversed(all_wires()) if wire.is_request(body)), None):
        return marked.api
    if body.keys().isdisjoint(("messages", "model", "tool_choice", "toolConfig")):
        return None  # only a list of tools, in a wrapper
    return _api_of_tools(body, (tool.api for tool in request.tools))


def likely_api(request: Request) -> str | None:
    """The API of a request that is about to be sent, from weaker marks than lint relies on."""
    body = request.body or {}
    if name := request.api or next((output.api for output in request.outputs), None):
        return name
    names = [tool.api for tool in request.tools]
    names += [own.api for own in request.built_ins if APIS[own.api or ""].is_built_in(own.entry)]
    if api := _api_of_tools(body, names):
        return api.name
    return next((wire.name for wire in all_wires() if wire.resembles(body)), None)


def _api_of_tools(body: Json, envelopes: Iterable[str | None]) -> Api | None:
    apis = (APIS[name] for name in envelopes if name)
    api = next((api for api in apis if api.serves_models), None)
    # The history says which of a provider's APIs is meant, if its tools are in another's form.
    siblings = (other for other in APIS.values() if api and other.target == api.target)
    return next((sibling for sibling in siblings if sibling.history_key in body), api)


def _adopt_all(api: Api, request: Request) -> None:
    """Gives the request's API the tools that could as well be another's."""
    for index, tool in enumerate(request.tools):
        written = APIS[tool.api].flat_type if tool.api else None
        if api.schema_keys and written == api.flat_type and (written or not tool.api):
            request.tools[index] = in_envelope(tool, api)
    for built_in in request.built_ins:
        known = APIS[built_in.api or api.name].is_built_in(built_in.entry)
        if api.is_built_in(built_in.entry) or (api.flat_type and not known):
            built_in.api = api.name


def late_tools(body: Json) -> list[Declaration]:
    """The tools that are declared within the conversation."""
    late = Request()
    for wire in all_wires():
        for entry, path in wire.late_tools(body):
            read_listed(entry, path, late)
    return late.tools


def outline(body: Json) -> Json:
    """As much of a body as shows its API, model and output schema, whatever its size."""
    short = dict(body)
    for key in HISTORY_KEYS & body.keys():
        opening = body[key][:1] if type(body[key]) is list else None
        short[key] = [section(item) for item in opening] if opening else ""
    listed, path = listed_in(body)
    first = listed[:LOOKED_AT] if type(listed) is list else [listed]
    entries = [entry for _, entry in objects(first)]
    holder, _, key = path[1:].rpartition("/")
    if listed is not None:
        functions = (entry for entry in entries if not TOOL_KEYS.isdisjoint(entry))
        telling = next(chain(functions, filter(_is_other_tool, entries)), None)
        marked = {key: [telling] if telling else []}
        short |= {holder: body[holder] | marked} if holder else marked
    return short


def _is_other_tool(entry: Json) -> bool:
    """Whether it is a built-in tool, a namespace or a function without a schema."""
    try:
        return read_entry(entry, "", Request())
    except InputError:  # it may hold Python objects, which are read later
        return False
