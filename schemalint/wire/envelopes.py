"""Recognises tools in whatever envelope they come."""

from typing import Any

from schemalint.errors import InputError, NotToolsError
from schemalint.jsondata import Json, escape, objects, section
from schemalint.schema.keywords import TYPES, types_of, words
from schemalint.text import nearest, show
from schemalint.wire import PORTABLE_TARGETS, WIRES, gemini
from schemalint.wire.tools import ABSENT, BuiltIn, Request, Tool

CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK, MCP = WIRES

_SCHEMA_KEYS = {
    "input_schema": ANTHROPIC,
    "inputSchema": MCP,
    "parametersJsonSchema": GEMINI,
    "parameters_json_schema": GEMINI,
    "parameters": None,
}
_DECLARATIONS = words("functionDeclarations function_declarations")
_TOOL_KEYS = words("function toolSpec") | _DECLARATIONS | frozenset(_SCHEMA_KEYS)
_OWN_FIELDS = words("name description strict type")
_BODY_APIS = {
    **dict.fromkeys(("contents", "generationConfig", "generation_config", "tool_config"), GEMINI),
    **dict.fromkeys(("modelId", "inferenceConfig", "outputConfig"), BEDROCK),
    **dict.fromkeys(("output_config", "output_format", "anthropic_version"), ANTHROPIC),
    **dict.fromkeys(("response_format", "functions"), CHAT),
    **dict.fromkeys(("input", "previous_response_id"), RESPONSES),
}
_BODY_KEYS = frozenset(_BODY_APIS) | words("messages tools toolConfig text result")
_KEYED_BUILT_INS = words(
    """googleSearch google_search googleSearchRetrieval google_search_retrieval codeExecution
    code_execution urlContext url_context retrieval googleMaps google_maps fileSearch file_search
    computerUse computer_use enterpriseWebSearch enterprise_web_search cachePoint systemTool"""
)
_BUILT_IN_TYPES = words(
    """custom namespace tool_search mcp web_search web_search_preview file_search code_interpreter
    image_generation computer computer_use_preview shell local_shell apply_patch"""
)


def read_request(value: Any, name: str | None = None) -> Request:
    """The tools in plain JSON. `name` is for a bare schema. Raises InputError."""
    request = Request()
    if type(value) is list:
        _read_unknown_list(value, request)
    elif type(value) is not dict:
        raise NotToolsError(f"expected tools, but found {show(value, 30)}", path="")
    elif not _TOOL_KEYS.isdisjoint(value) and _read_entry(value, "", request):
        pass
    elif not _BODY_KEYS.isdisjoint(value) and _is_body(value):
        _read_body(value, request)
    elif _is_schema(value):
        request.tools.append(_bare(value, "", name))
    elif not _read_entry(value, "", request):
        raise NotToolsError("expected a tool, a list of tools, a request or a schema", path="")
    return request


def is_tool(value: Json) -> bool:
    """Whether an object is a tool or holds some, where anything else is a schema."""
    return _looks_like_tool(value) or _is_body(value)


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


def implied_targets(tool: Tool, request: Request) -> tuple[str, ...]:
    api = request.api or tool.api
    portable = api == ANTHROPIC and tool.strict is None and request.api is None
    return PORTABLE_TARGETS if portable or api in (None, MCP) else (WIRES[api or ""].target,)


def _is_schema(value: Json) -> bool:
    if "name" in value and type(value.get("properties")) is not dict:
        return False
    if type(declared := value.get("$schema")) is str and "json-schema.org" not in declared:
        return False  # a document that has a schema, such as tsconfig.json
    if any(name in TYPES for name in types_of(value)):
        return True
    if type(properties := value.get("properties")) is dict:
        return any(type(member) is dict for member in properties.values())
    return any(type(value.get(key)) is list for key in ("anyOf", "oneOf", "allOf")) or (
        type(value.get("$ref")) is str
    )


def _bare(schema: Json, path: str, name: str | None) -> Tool:
    written = schema.get("name") or schema.get("title")
    name = name or (written if type(written) is str else None) or "tool"
    return Tool(name, None, schema, path, path, named=False)


def _is_body(value: Json) -> bool:
    if "tools" in section(value, "result") or section(value, "toolConfig"):
        return True
    if any(list(wire.outputs(value)) for wire in WIRES.values()):
        return True
    for key in ("tools", "functions"):
        listed = [value[key]] if type(value.get(key)) is dict else value.get(key)
        if listed == [] or any(_looks_like_tool(entry) for _, entry in objects(listed)):
            return True
    turns = [
        turn for key in ("messages", "contents", "input") for _, turn in objects(value.get(key))
    ]
    return any("role" in turn or "parts" in turn or "call_id" in turn for turn in turns) or (
        "model" in value and not value.keys().isdisjoint(("messages", "contents", "input"))
    )


def _looks_like_tool(entry: Json) -> bool:
    try:
        return _read_entry(entry, "", Request())
    except InputError:
        return True


def _read_body(body: Json, request: Request) -> None:
    holder = next(
        (key for key in ("result", "toolConfig", "config") if "tools" in section(body, key)), ""
    )
    key = "functions" if "functions" in body and not body.get("tools") else "tools"
    request.path = f"/{holder}/{key}" if holder else f"/{key}"
    listed = (body[holder] if holder else body).get(key)
    if type(listed) is dict:
        _read_listed(listed, request.path, request)
    elif type(listed) is list:
        _read_list(listed, request.path, request)
    elif listed is not None:
        raise InputError(f'"{key}" has to be a list', path=request.path)
    model = body.get("model") or body.get("modelId")
    request.model = model if type(model) is str else None
    request.body, request.api = body, _api_of(body, holder, request)
    for wire in WIRES.values():
        request.outputs += wire.outputs(body)
    for tool in request.tools:
        if tool.api is None and request.api in (CHAT, GEMINI):
            _adopt(tool, request.api)
    late = Request()
    for index, item in objects(body.get("input")):
        if item.get("type") in ("additional_tools", "tool_search_output"):
            _read_list(item.get("tools") or [], f"/input/{index}/tools", late)
    request.late_tools = late.tools


def _api_of(body: Json, holder: str, request: Request) -> str | None:
    if holder == "toolConfig":
        return BEDROCK
    if marked := next((api for key, api in _BODY_APIS.items() if key in body), None):
        return marked
    if "format" in section(body, "text"):
        return RESPONSES
    if body.keys().isdisjoint(("messages", "model", "tool_choice")):
        return None  # only a list of tools, in a wrapper
    return next((tool.api for tool in request.tools if tool.api not in (None, MCP)), None)


def _read_unknown_list(entries: list[Any], request: Request) -> None:
    def is_toolish(entry: Json) -> bool:
        return _looks_like_tool(entry) or _is_schema(entry) or _is_body(entry)

    if entries and not any(type(entry) is dict and is_toolish(entry) for entry in entries[:20]):
        raise NotToolsError("expected a list of tools", path="")
    _read_list(entries, "", request)


def _read_list(entries: Any, path: str, request: Request) -> None:
    if type(entries) is not list:
        raise InputError("expected a list of tools", path=path)
    for index, entry in enumerate(entries):
        _read_listed(entry, f"{path}/{index}", request)


def _read_listed(entry: Any, path: str, request: Request) -> None:
    """One member of what is known to be a list of tools."""
    if type(entry) is not dict:
        raise InputError(f"expected a tool, but found {show(entry, 30)}", path=path)
    if _read_entry(entry, path, request):
        return
    if _is_schema(entry):
        request.tools.append(_bare(entry, path, None))
    elif type(entry.get("type")) is str or (len(entry) == 1 and entry.get("name") is None):
        _add_built_in(entry, path, request)  # new kinds appear often
    elif "name" in entry:
        request.tools.append(_function(entry, path, None))
    else:
        raise InputError('expected a tool, with a "name" and a schema', path=path)


def _read_entry(entry: Json, path: str, request: Request) -> bool:
    """Reads what is plainly a tool, or an entry that holds some. False if it is neither."""
    kind = entry.get("type")
    if type(entry.get("function")) is dict:
        tool = _function(entry["function"], f"{path}/function", CHAT)
    elif type(entry.get("toolSpec")) is dict:
        tool = _function(entry["toolSpec"], f"{path}/toolSpec", BEDROCK)
    elif not _DECLARATIONS.isdisjoint(entry) and entry[
        key := gemini.key_of(entry, "functionDeclarations")
    ] is not None:  # fmt: skip
        _read_declarations(entry, key, path, request)
        return True
    elif kind == "function":
        tool = _function(entry, path, RESPONSES)
    elif kind == "namespace" and type(entry.get("name")) is str:
        _read_namespace(entry, path, request)
        return True
    elif kind is not None and "input_schema" not in entry and _is_built_in_type(kind):
        _add_built_in(entry, path, request)
        return True
    elif _is_function(entry):
        tool = _function(entry, path, None)
    elif entry and entry.keys() <= _KEYED_BUILT_INS:
        _add_built_in(entry, path, request)
        return True
    else:
        return False
    request.tools.append(tool)
    return True


def _is_function(entry: Json) -> bool:
    if "input_schema" in entry or "inputSchema" in entry:
        return True
    if "name" not in entry:
        return False
    if "parameters" in entry:  # a word that pipelines and API descriptions use too
        schema = entry["parameters"]
        return entry.keys() <= _OWN_FIELDS | {"parameters"} or (
            type(schema) is dict and not schema.keys().isdisjoint(("type", "properties"))
        )
    plain = "description" in entry and entry.keys() <= _OWN_FIELDS - {"type"}
    return plain or not _SCHEMA_KEYS.keys().isdisjoint(entry) or _near_miss(entry) is not None


def _is_built_in_type(kind: Any) -> bool:
    return type(kind) is str and (kind in _BUILT_IN_TYPES or _is_dated(kind))


def _is_dated(kind: str) -> bool:
    return kind[-8:].isdecimal() or kind.startswith("tool_search_tool") or kind == "mcp_toolset"


def _add_built_in(entry: Json, path: str, request: Request) -> None:
    kind = entry.get("type")
    if type(kind) is not str:
        api = BEDROCK if "cachePoint" in entry or "systemTool" in entry else GEMINI
    else:
        api = ANTHROPIC if _is_dated(kind) else CHAT if "custom" in entry else RESPONSES
    request.built_ins.append(BuiltIn(entry, api, path, len(request.tools)))


def _read_declarations(entry: Json, key: str, path: str, request: Request) -> None:
    if type(entry[key]) is not list or len(objects(entry[key])) < len(entry[key]):
        raise InputError(f'"{key}" has to be a list of objects', path=f"{path}/{key}")
    for index, declared in objects(entry[key]):
        request.tools.append(_function(declared, f"{path}/{key}/{index}", GEMINI))
    if others := {k: value for k, value in entry.items() if k != key and value is not None}:
        _add_built_in(others, path, request)


def _read_namespace(entry: Json, path: str, request: Request) -> None:
    tools, built_ins = len(request.tools), len(request.built_ins)
    _read_list(entry.get("tools"), f"{path}/tools", request)
    group = {key: value for key, value in entry.items() if key != "tools"}
    for tool in request.tools[tools:]:
        tool.group, tool.namespace = group, entry["name"]
    for built_in in request.built_ins[built_ins:]:
        built_in.group = group


def _function(fields: Json, path: str, api: str | None) -> Tool:
    tool = Tool(fields.get("name"), fields.get("description"), ABSENT, path, path, api)
    for key, value in fields.items():
        if key in _OWN_FIELDS:
            continue
        if key in _SCHEMA_KEYS and tool.schema is ABSENT and value is not None:
            tool.schema, tool.schema_path = value, f"{path}/{key}"
            tool.api = api or _SCHEMA_KEYS[key]
        elif value is not None:
            tool.extras[key] = value
    if type(strict := fields.get("strict")) is bool:
        tool.strict = strict
    if tool.schema is ABSENT and (wrong := _near_miss(fields)):
        meant = nearest(wrong, _SCHEMA_KEYS, 0.5) or "parameters"
        reason = (
            f"{show(wrong)} is not a field that holds a tool's schema; did you mean {show(meant)}?"
        )
        raise InputError(reason, path=f"{path}/{escape(wrong)}")
    if api == BEDROCK and tool.schema is not ABSENT:
        if "json" not in section(tool.schema):
            raise InputError('Bedrock wants the schema under a "json" key', path=tool.schema_path)
        tool.schema, tool.schema_path = tool.schema["json"], f"{tool.schema_path}/json"
    elif tool.api == GEMINI:
        _adopt(tool, GEMINI)
    return tool


def _adopt(tool: Tool, api: str) -> None:
    tool.api = api
    if api == GEMINI and tool.schema is not ABSENT:
        tool.dialect = "openapi" if tool.schema_path.endswith("/parameters") else "json-schema"


def _near_miss(fields: Json) -> str | None:
    """The key that holds what can only be the tool's schema, under a wrong name."""
    for key, value in fields.items():
        if type(value) is not dict or key in ("outputSchema", "output_schema", "response"):
            continue
        if (types_of(value) == ("object",) and "response" not in key) or (
            len(key) > 7 and key not in _SCHEMA_KEYS and nearest(key, _SCHEMA_KEYS, 0.8)
        ):
            return key
    return None
