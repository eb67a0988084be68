"""Reads the tools that lie inside other data, such as an agent's settings or a recording."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from schemalint.errors import InputError, NotToolsError
from schemalint.files.unrelated import COMMON_WORDS, is_object_schema
from schemalint.jsondata import Json, escape, lookup, section, to_steps
from schemalint.wire.envelopes import TOOL_KEYS
from schemalint.wire.requests import read_request
from schemalint.wire.tools import Request

_ANY_CASE = frozenset(key.lower() for key in TOOL_KEYS)
_KEYED_BY_NAME = r"(.*/(tools|functions))?/(?!\$defs$|definitions$)[^/]*"
_UNREADABLE = (
    "this tool has no name of its own, or is in no provider's format, so it cannot be checked; "
    'put it in a list of tools, or the file under "exclude" in the config'
)


def nested_requests(value: Any, text: str) -> list[Request]:
    """The requests, tool lists and tools inside `value`. Raises for a tool that it cannot read."""
    lowered, found, read = text.lower(), [], set[str]()
    if not any(key in lowered for key in _ANY_CASE):
        return []

    @cache
    def request_at(path: str) -> Request:
        try:
            request = read_request(lookup(value, to_steps(path)))
        except NotToolsError:
            return Request()
        except InputError as error:
            raise InputError(error.reason, path=f"{path}{error.path}") from None
        request.prefix = path
        return request

    for path in _tool_paths(value):
        for around in accumulate(f"/{step}" for step in path.split("/")[1:]):
            if path in read:
                break
            request = request_at(around)
            own = {around + t.path for t in request.tools if t.named and type(t.name) is str}
            if path in own:
                found.append(request)
                read |= {around + tool.path for tool in request.tools}
        if path not in read:
            raise InputError(_UNREADABLE, path=path)
    return found


def _tool_paths(top: Any) -> Iterator[str]:
    pending = [(top, "")] if type(top) in (dict, list) else []
    for value, path in pending:
        if type(value) is dict and _is_tool(value, path):
            yield path
            continue
        members = value.items() if type(value) is dict else enumerate(value)
        pending += [(v, f"{path}/{escape(str(k))}") for k, v in members if type(v) in (dict, list)]


def _is_tool(value: Json, path: str) -> bool:
    keys = [
        key
        for key in value
        if key.lower() in _ANY_CASE
        and is_object_schema(section(value, key, "json") or section(value, key))
    ]
    return bool(keys) and (
        any(key.lower() in ("name", "description") and type(value[key]) is str for key in value)
        or bool(TOOL_KEYS.intersection(keys) - COMMON_WORDS and re.fullmatch(_KEYED_BY_NAME, path))
    )
