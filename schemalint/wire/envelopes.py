"""Recognises an entry of a tool list, in whatever envelope it comes."""

from typing import Any

from schemalint.errors import InputError
from schemalint.jsondata import Json, escape, objects, section
from schemalint.schema.autocorrect import TYPE_ALIASES
from schemalint.schema.keywords import DEFINITIONS, types_of, words
from schemalint.text import nearest, show
from schemalint.wire import WIRES, gemini
from schemalint.wire.tools import ABSENT, BuiltIn, Declaration, Request

CHAT, RESPONSES, ANTHROPIC, GEMINI, BEDROCK, MCP = WIRES

_SCHEMA_KEYS = {
    "input_schema": ANTHROPIC,
    "inputSchema": MCP,
    "parametersJsonSchema": GEMINI,
    "parameters_json_schema": GEMINI,
    "parameters": None,
}
_DECLARATIONS = words("functionDeclarations function_declarations")
TOOL_KEYS = words("function toolSpec") | _DECLARATIONS | frozenset(_SCHEMA_KEYS)
_OWN_FIELDS = words("name description strict type")
_KEYED_BUILT_INS = words(
    """googleSearch google_search googleSearchRetrieval google_search_retrieval codeExecution
    code_execution urlContext url_context retrieval googleMaps google_maps fileSearch file_search
    computerUse computer_use enterpriseWebSearch enterprise_web_search cachePoint systemTool"""
)
_BUILT_IN_TYPES = words(
    """custom namespace tool_search mcp web_search web_search_preview file_search code_interpreter
    image_generation computer computer_use_preview shell local_shell apply_patch"""
)


def is_schema(value: Json) -> bool:
    if "name" in value and type(value.get("properties")) is not dict:
        return False
    if type(declared := value.get("$schema")) is str and "json-schema.org" not in declared:
        return False  # a document that has a schema, such as tsconfig.json
    if any(name in TYPE_ALIASES for name in types_of(value)):
        return True
    if "$schema" in value and DEFINITIONS.isdisjoint(value):  # not a file of definitions alone
        return True
    if type(properties := value.get("properties")) is dict:
        return any(type(member) is dict for member in properties.values())
    return any(type(value.get(key)) is list for key in ("anyOf", "oneOf", "allOf")) or (
        type(value.get("$ref")) is str
    )


def bare_tool(schema: Json, path: str, name: str | None) -> Declaration:
    written = schema.get("name") or schema.get("title")
    name = name or (written if type(written) is str else None) or "tool"
    text = schema.get("description")
    return Declaration(
        name, text if type(text) is str and text else None, schema, path, path, named=False
    )


def looks_like_tool(entry: Json) -> bool:
    try:
        return read_entry(entry, "", Request())
    except InputError:
        return True


def read_list(entries: Any, path: str, request: Request) -> None:
    if type(entries) is not list:
        raise InputError("expected a list of tools", path=path)
    for index, entry in enumerate(entries):
        read_listed(entry, f"{path}/{index}", request)


def read_listed(entry: Any, path: str, request: Request) -> None:
    """One member of what is known to be a list of tools."""
    if type(entry) is not dict:
        raise InputError(f"expected a tool, but found {show(entry, 30)}", path=path)
    if read_entry(entry, path, request):
        return
    if is_schema(entry):
        request.tools.append(bare_tool(entry, path, None))
    elif type(entry.get("type")) is str or (len(entry) == 1 and entry.get("name") is None):
        _add_built_in(entry, path, request)  # new kinds appear often
    elif "name" in entry:
        request.tools.append(_function(entry, path, None))
    else:
        raise InputError('expected a tool, with a "name" and a schema', path=path)


def read_entry(entry: Json, path: str, request: Request) -> bool:
    """Reads what is plainly a tool, or an entry that holds some. False if it is neither."""
    kind = entry.get("type")
    if type(entry.get("function")) is dict:
        tool = _function(entry["function"], f"{path}/function", CHAT)
        if kind != "function" or len(entry) > 2:
            _note_wrapper(tool, entry, "function", path)
    elif type(entry.get("toolSpec")) is dict:
        tool = _function(entry["toolSpec"], f"{path}/toolSpec", BEDROCK)
        if len(entry) > 1:
            _note_wrapper(tool, entry, "toolSpec", path)
    elif not _DECLARATIONS.isdisjoint(entry):
        _read_declarations(entry, path, request)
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


def _note_wrapper(tool: Declaration, entry: Json, holder: str, path: str) -> None:
    tool.wrapper = {k: value for k, value in entry.items() if k != holder and value is not None}
    for key in _SCHEMA_KEYS if tool.schema is ABSENT else ():
        if key in tool.wrapper:
            raise InputError(f'"{key}" has to be inside "{holder}"', path=f"{path}/{key}")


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
    if kind == "custom" and _near_miss(entry):
        _function(entry, path, None)  # raises
    for key in entry if kind is None else ():
        if meant := nearest(key, ("function", "toolSpec", "functionDeclarations"), 0.8):
            raise InputError(
                f"{show(key)} is unknown; did you mean {show(meant)}?", path=f"{path}/{escape(key)}"
            )
    if type(kind) is not str:
        api = BEDROCK if "cachePoint" in entry or "systemTool" in entry else GEMINI
    else:
        api = ANTHROPIC if _is_dated(kind) else CHAT if "custom" in entry else RESPONSES
    request.built_ins.append(BuiltIn(entry, api, path, len(request.tools)))


def _read_declarations(entry: Json, path: str, request: Request) -> None:
    key = gemini.key_of(entry, "functionDeclarations")
    listed = entry[key] or []
    if type(listed) is not list or len(objects(listed)) < len(listed):
        raise InputError(f'"{key}" has to be a list of objects', path=f"{path}/{key}")
    for index, declared in objects(listed):
        request.tools.append(_function(declared, f"{path}/{key}/{index}", GEMINI))
    if others := {k: value for k, value in entry.items() if k != key and value is not None}:
        _add_built_in(others, path, request)


def _read_namespace(entry: Json, path: str, request: Request) -> None:
    tools, built_ins = len(request.tools), len(request.built_ins)
    read_list(entry.get("tools"), f"{path}/tools", request)
    group = {key: value for key, value in entry.items() if key != "tools"}
    for tool in request.tools[tools:]:
        tool.group, tool.namespace = group, entry["name"]
    for built_in in request.built_ins[built_ins:]:
        built_in.group = group


def _function(fields: Json, path: str, api: str | None) -> Declaration:
    tool = Declaration(fields.get("name"), fields.get("description"), ABSENT, path, path, api)
    for key, value in fields.items():
        if key in _OWN_FIELDS:
            continue
        if key in _SCHEMA_KEYS and tool.schema is ABSENT:
            tool.api = api or _SCHEMA_KEYS[key]
            if value is not None:
                tool.schema, tool.schema_path = value, f"{path}/{key}"
        elif value is not None:
            tool.extras[key] = value
    if type(strict := fields.get("strict")) is bool:
        tool.strict = strict
    elif strict is not None:
        tool.extras["strict"] = strict
    if tool.schema is ABSENT and (wrong := _near_miss(fields) or _parameter_list(fields)):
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
        adopt(tool, GEMINI)
    return tool


def adopt(tool: Declaration, api: str) -> None:
    tool.api = api
    if api == GEMINI and tool.schema is not ABSENT:
        tool.dialect = "openapi" if tool.schema_path.endswith("/parameters") else "json-schema"


def _parameter_list(fields: Json) -> str | None:
    """The key of parameters in no API's format. Other kinds of file use these words too."""
    keys = ("properties", "params", "args", "arguments", "inputs", "parameter_definitions")
    return next((key for key in keys if fields.get(key)), None)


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
