"""Recognises a whole input: one tool, a list, a request body or a bare schema."""

from typing import Any

from schemalint.errors import InputError, NotToolsError
from schemalint.jsondata import Json, objects, section
from schemalint.schema.keywords import words
from schemalint.text import show
from schemalint.wire import PORTABLE_TARGETS, WIRES
from schemalint.wire.envelopes import (
    ANTHROPIC,
    BEDROCK,
    CHAT,
    GEMINI,
    MCP,
    RESPONSES,
    TOOL_KEYS,
    adopt,
    bare_tool,
    is_schema,
    looks_like_tool,
    read_entry,
    read_list,
    read_listed,
)
from schemalint.wire.tools import Declaration, Request

_BODY_APIS = {
    **dict.fromkeys(("contents", "generationConfig", "generation_config", "tool_config"), GEMINI),
    **dict.fromkeys(("modelId", "inferenceConfig", "outputConfig"), BEDROCK),
    **dict.fromkeys(("output_config", "output_format", "anthropic_version"), ANTHROPIC),
    **dict.fromkeys(("response_format", "functions"), CHAT),
    **dict.fromkeys(("input", "previous_response_id"), RESPONSES),
}
_BODY_KEYS = frozenset(_BODY_APIS) | words("messages tools toolConfig text result")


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
        _read_body(value, request)
    elif is_schema(value):
        request.tools.append(bare_tool(value, "", name))
    elif not read_entry(value, "", request):
        raise NotToolsError("expected a tool, a list of tools, a request or a schema", path="")
    return request


def is_tool(value: Json) -> bool:
    """Whether an object is a tool or holds some, where anything else is a schema."""
    return looks_like_tool(value) or _is_body(value)


def read_stream(values: list[Any]) -> list[Request]:
    """The lines or documents of one file: each a request of its own, or else one list of tools."""
    if not any(type(v) is list or (type(v) is dict and _is_body(v)) for v in values[:20]):
        return [read_request(values)]
    requests = []
    for index, value in enumerate(values):
        try:
            requests.append(read_request(value))
        except InputError as error:
            raise InputError(error.reason, path=f"/{index}{error.path}") from None
        requests[-1].prefix = f"/{index}"
    return requests


def implied_targets(tool: Declaration, request: Request) -> tuple[str, ...]:
    api = request.api or tool.api
    portable = api == ANTHROPIC and tool.strict is None and request.api is None
    return PORTABLE_TARGETS if portable or api in (None, MCP) else (WIRES[api or ""].target,)


def _is_body(value: Json) -> bool:
    if "tools" in section(value, "result") or section(value, "toolConfig"):
        return True
    if any(list(wire.outputs(value)) for wire in WIRES.values()):
        return True
    for key in ("tools", "functions"):
        listed = [value[key]] if type(value.get(key)) is dict else value.get(key)
        if listed == [] or any(looks_like_tool(entry) for _, entry in objects(listed)):
            return True
    turns = [
        turn for key in ("messages", "contents", "input") for _, turn in objects(value.get(key))
    ]
    return any("role" in turn or "parts" in turn or "call_id" in turn for turn in turns) or (
        "model" in value and not value.keys().isdisjoint(("messages", "contents", "input"))
    )


def _read_body(body: Json, request: Request) -> None:
    holder = next(
        (key for key in ("result", "toolConfig", "config") if "tools" in section(body, key)), ""
    )
    key = "functions" if "functions" in body and not body.get("tools") else "tools"
    request.path = f"/{holder}/{key}" if holder else f"/{key}"
    listed = (body[holder] if holder else body).get(key)
    if type(listed) is dict:
        read_listed(listed, request.path, request)
    elif type(listed) is list:
        read_list(listed, request.path, request)
    elif listed is not None:
        raise InputError(f'"{key}" has to be a list', path=request.path)
    model = body.get("model") or body.get("modelId")
    request.model = model if type(model) is str else None
    request.body, request.api = body, _api_of(body, holder, request)
    for wire in WIRES.values():
        request.outputs += wire.outputs(body)
    for tool in request.tools:
        if tool.api is None and request.api in (CHAT, GEMINI):
            adopt(tool, request.api)
    late = Request()
    for index, item in objects(body.get("input")):
        if item.get("type") in ("additional_tools", "tool_search_output"):
            read_list(item.get("tools") or [], f"/input/{index}/tools", late)
    request.late_tools = late.tools


def _api_of(body: Json, holder: str, request: Request) -> str | None:
    if holder == "toolConfig":
        return BEDROCK
    if marked := next((api for key, api in _BODY_APIS.items() if key in body), None):
        return marked
    if "format" in section(body, "text"):
        return RESPONSES
    if body.keys().isdisjoint(("messages", "model", "tool_choice", "toolConfig")):
        return None  # only a list of tools, in a wrapper
    api = next((tool.api for tool in request.tools if tool.api not in (None, MCP)), None)
    return CHAT if api == RESPONSES and "messages" in body else api


def _read_unknown_list(entries: list[Any], request: Request) -> None:
    def is_toolish(entry: Json) -> bool:
        return looks_like_tool(entry) or is_schema(entry) or _is_body(entry)

    if entries and not any(type(entry) is dict and is_toolish(entry) for entry in entries[:20]):
        raise NotToolsError("expected a list of tools", path="")
    read_list(entries, "", request)
