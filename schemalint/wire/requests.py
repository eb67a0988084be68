"""Recognises a whole input: one tool, a list, a request body, a batch or a bare schema."""

from typing import Any

from schemalint.errors import InputError, NotToolsError
from schemalint.jsondata import Json, objects, section
from schemalint.schema.keywords import words
from schemalint.text import outline
from schemalint.wire.apis import APIS, HISTORY_KEYS, PORTABLE_TARGETS, TOOL_HOLDERS
from schemalint.wire.envelopes import (
    LOOKED_AT,
    TOOL_KEYS,
    bare_tool,
    is_namespace,
    looks_like_schema,
    looks_like_tool,
    read_entry,
    read_keyed,
    read_list,
)
from schemalint.wire.tools import Declaration, Request

_BATCH_KEYS = [api.batch_keys for api in APIS.values() if api.batch_keys]
_BODY_KEYS = words("tools text").union(
    TOOL_HOLDERS, HISTORY_KEYS, *(api.body_keys for api in APIS.values())
)


def read_request(value: Any, name: str | None = None) -> Request:
    """The tools in plain JSON. `name` is for a bare schema. Raises InputError."""
    request = Request()
    if type(value) is list:
        _read_unknown_list(value, request)
    elif type(value) is not dict:
        raise NotToolsError(f"expected tools, but found {outline(value)}", path="")
    elif _may_be_entry(value) and read_entry(value, "", request):
        pass
    elif _is_body(value):
        from schemalint.wire.bodies import read_body

        return read_body(value)
    elif looks_like_schema(value):
        request.tools.append(bare_tool(value, "", name))
    elif not (read_keyed(value, request) or read_entry(value, "", request)):
        if _batch_key(value) or any(_batch_key(line) for _, line in objects(value.get("requests"))):
            raise InputError("this is a batch; pass each of its requests by itself", path="")
        raise NotToolsError("expected a tool, a list of tools, a request or a schema", path="")
    return request


def _may_be_entry(value: Json) -> bool:
    return not TOOL_KEYS.isdisjoint(value) or is_namespace(value)


def read_requests(value: Any, name: str | None = None) -> list[Request]:
    """As `read_request`, for a document that may hold a batch of requests."""
    prefix = "/requests" if type(value) is dict and "requests" in value else ""
    lines = value["requests"] if prefix else value
    if type(lines) is list and any(map(_batch_key, lines[:LOOKED_AT])):
        return [_read_line(line, f"{prefix}/{index}") for index, line in enumerate(lines)]
    return [_read_line(value, "") if _batch_key(value) else read_request(value, name)]


def read_stream(values: list[Any]) -> list[Request]:
    """The lines or documents of one file: each a request of its own, or else one list of tools."""

    def stands_alone(value: Any) -> bool:
        return type(value) is list or bool(_batch_key(value)) or _is_body(section(value))

    if not any(map(stands_alone, values[:LOOKED_AT])):
        return [read_request(values)]
    return [_read_line(value, f"/{index}") for index, value in enumerate(values)]


def is_tool(value: Json) -> bool:
    """Whether an object is a tool or holds some, where anything else is a schema."""
    return looks_like_tool(value) or _is_body(value)


def implied_targets(tool: Declaration, request: Request) -> tuple[str, ...]:
    api = APIS.get(request.api or tool.api or "")
    if api is None:
        return PORTABLE_TARGETS
    if not api.serves_models:  # its tools go on to whichever model the client has
        return (*PORTABLE_TARGETS, api.target) if request.api else PORTABLE_TARGETS
    is_portable = api.is_common_form and request.api is None and tool.strict is None
    return PORTABLE_TARGETS if is_portable else (api.target,)


def _is_body(value: Json) -> bool:
    if _BODY_KEYS.isdisjoint(value):
        return False
    from schemalint.wire.bodies import is_body  # only requests need it, and it is slow to import

    return is_body(value)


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


def _read_unknown_list(entries: list[Any], request: Request) -> None:
    def is_toolish(entry: Json) -> bool:
        return looks_like_tool(entry) or looks_like_schema(entry) or _is_body(entry)

    first = objects(entries[:LOOKED_AT])
    if entries and not any(is_toolish(entry) for _, entry in first):
        raise NotToolsError("expected a list of tools", path="")
    read_list(entries, "", request)
