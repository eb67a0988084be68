"""Recognises an entry of a tool list, in whatever envelope it comes."""

from types import NoneType
from typing import Any

from msgspec.structs import replace

from schemalint.errors import InputError
from schemalint.jsondata import Json, escape, objects, section
from schemalint.schema.keywords import DEFINITIONS, TYPE_ALIASES, types_of, words
from schemalint.text import nearest, outline, show
from schemalint.wire.apis import APIS, Api
from schemalint.wire.tools import ABSENT, BuiltIn, Declaration, Request

# The marks of each API's envelope. Where two APIs share one, the first keeps it.
_LAST_FIRST = list(reversed(APIS.values()))
_WRAPPERS = {api.wrapper_key: api for api in _LAST_FIRST if api.wrapper_key}
_LISTS = {key: api for api in _LAST_FIRST for key in api.list_keys}
_FLAT_TYPES = {api.flat_type: api for api in _LAST_FIRST if api.flat_type}
_GROUP_TYPES = {api.group_type for api in _LAST_FIRST if api.group_type}
_OWNERS = {key: api for api in APIS.values() for key in api.own_schema_keys}
_FIELD_OWNERS = {key: api for api in APIS.values() for key in api.own_fields}
_SCHEMA_KEYS: dict[str, Api | None] = {**_OWNERS, "parameters": None}
_OWN_SCHEMA_KEYS = frozenset(_OWNERS)
_HOLDERS = frozenset((*_WRAPPERS, *_LISTS))
TOOL_KEYS = _HOLDERS | frozenset(_SCHEMA_KEYS)
_OWN_FIELDS = words("name description strict type")
_WITHOUT_SCHEMA = _OWN_FIELDS - {"type"} | frozenset(_FIELD_OWNERS)
LOOKED_AT = 20  # entries of a list, to tell what kind of list it is


def looks_like_schema(value: Json) -> bool:
    if "name" in value and type(value.get("properties")) is not dict:
        return False
    if type(declared := value.get("$schema")) is str and "json-schema.org" not in declared:
        return False  # a document that has a schema, such as tsconfig.json
    if not TYPE_ALIASES.keys().isdisjoint(types_of(value)):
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
    start = len(request.tools)
    for index, entry in enumerate(entries):
        read_listed(entry, f"{path}/{index}", request)
    request.tools[start:] = _with_envelopes(request.tools[start:])


def _with_envelopes(tools: list[Declaration]) -> list[Declaration]:
    """A tool with no schema shows no envelope, so it is taken to be in that of its neighbours."""
    envelopes = {tool.api for tool in tools if tool.schema is not ABSENT or tool.api}
    if len(envelopes) != 1 or (name := envelopes.pop()) is None:
        return tools
    if APIS[name].wrapper_key or APIS[name].flat_type or APIS[name].list_keys:
        return tools  # it would show these
    return [tool if tool.api else replace(tool, api=name) for tool in tools]


def read_keyed(table: Json, request: Request) -> bool:
    """Reads tools whose names are their keys, as in the AI SDK. False if it holds anything else."""
    if not table or not all(_is_keyed_tool(name, entry) for name, entry in table.items()):
        return False
    for name, entry in table.items():
        request.tools.append(_function(entry | {"name": name}, f"/{escape(name)}", None))
    return True


def _is_keyed_tool(name: str, entry: Any) -> bool:
    if type(entry) is not dict or entry.get("name", name) != name or name in DEFINITIONS:
        return False
    is_described = type(entry.get("description")) is str  # other data has "parameters" too
    keys = _SCHEMA_KEYS if is_described else _OWN_SCHEMA_KEYS
    return not looks_like_schema(entry) and any(
        looks_like_schema(section(entry, key)) for key in keys
    )


def read_listed(entry: Any, path: str, request: Request) -> None:
    """One member of what is known to be a list of tools."""
    if type(entry) is not dict:
        raise InputError(f"expected a tool, but found {outline(entry)}", path=path)
    if read_entry(entry, path, request):
        return
    if looks_like_schema(entry):
        request.tools.append(bare_tool(entry, path, None))
    elif type(entry.get("type")) is str or (len(entry) == 1 and entry.get("name") is None):
        _add_built_in(entry, path, request)
    elif "name" in entry:
        request.tools.append(_function(entry, path, None))
    else:
        raise InputError('expected a tool, with a "name" and a schema', path=path)


def read_entry(entry: Json, path: str, request: Request) -> bool:
    """Reads what is plainly a tool, or an entry that holds some. False if it is neither."""
    kind = entry.get("type") if type(entry.get("type")) is str else None
    if not _HOLDERS.isdisjoint(entry) and _read_holder(entry, kind, path, request):
        return True
    if kind in _FLAT_TYPES:
        request.tools.append(_function(entry, path, _FLAT_TYPES[kind]))
    elif is_namespace(entry):
        _read_namespace(entry, path, request)
    elif (kind or "name" not in entry) and _OWN_SCHEMA_KEYS.isdisjoint(entry) and _owner(entry):
        _add_built_in(entry, path, request)
    elif _is_function(entry):
        request.tools.append(_function(entry, path, None))
    else:
        return False
    return True


def _read_holder(entry: Json, kind: str | None, path: str, request: Request) -> bool:
    """Reads an entry that has its tools under a key, such as "function". False if it has none."""
    for key in entry:
        if key in _WRAPPERS and type(entry[key]) is dict:
            tool = _function(entry[key], f"{path}/{key}", api := _WRAPPERS[key])
            if kind != api.wrapper_type or len(entry) > 1 + bool(kind):
                tool = _with_wrapper(tool, entry, key, path)
            request.tools.append(tool)
            return True
        if key in _LISTS:
            _read_declarations(entry, _LISTS[key], path, request)
            return True
    return False


def _with_wrapper(tool: Declaration, entry: Json, holder: str, path: str) -> Declaration:
    wrapper = {key: value for key, value in entry.items() if key != holder and value is not None}
    for key in _SCHEMA_KEYS if tool.schema is ABSENT else ():
        if key in wrapper:
            raise InputError(f'"{key}" has to be inside "{holder}"', path=f"{path}/{key}")
    return replace(tool, wrapper=wrapper)


def _is_function(entry: Json) -> bool:
    if not _OWN_SCHEMA_KEYS.isdisjoint(entry):
        return True
    if "name" not in entry:
        return False
    if "parameters" in entry:  # a word that pipelines and API descriptions use too
        schema = entry["parameters"]
        return entry.keys() <= _OWN_FIELDS | {"parameters"} or (
            type(schema) is dict and not schema.keys().isdisjoint(("type", "properties"))
        )
    plain = "description" in entry and entry.keys() <= _WITHOUT_SCHEMA
    return plain or _near_miss(entry) is not None


def _owner(entry: Json) -> Api | None:
    """The API that is known to have such a built-in tool."""
    return next((api for api in APIS.values() if api.is_built_in(entry)), None)


def _add_built_in(entry: Json, path: str, request: Request) -> None:
    kind = entry.get("type")
    if kind == "custom" and _near_miss(entry):
        _function(entry, path, None)  # raises
    for key in entry if kind is None else ():
        if meant := nearest(key, sorted(_HOLDERS), 0.8):
            raise InputError(
                f"{show(key)} is unknown; did you mean {show(meant)}?", path=f"{path}/{escape(key)}"
            )
    # New kinds appear often. They are taken for those of the API whose entries they look like.
    alike = _FLAT_TYPES if type(kind) is str else _LISTS
    api = _owner(entry) or next(iter(alike.values()))
    request.built_ins.append(BuiltIn(entry, api.name, path, len(request.tools)))


def _read_declarations(entry: Json, api: Api, path: str, request: Request) -> None:
    for key in (key for key in api.list_keys if entry.get(key)):
        if type(entry[key]) is not list or len(objects(entry[key])) < len(entry[key]):
            raise InputError(f'"{key}" has to be a list of objects', path=f"{path}/{key}")
        for index, declared in objects(entry[key]):
            request.tools.append(_function(declared, f"{path}/{key}/{index}", api))
    if others := {k: v for k, v in entry.items() if k not in api.list_keys and v is not None}:
        _add_built_in(others, path, request)


def is_namespace(entry: Json) -> bool:
    """It lists `tools` as a request does, but is itself an entry."""
    kind = entry.get("type")
    return type(kind) is str and kind in _GROUP_TYPES and type(entry.get("name")) is str


def _read_namespace(entry: Json, path: str, request: Request) -> None:
    tools, built_ins = len(request.tools), len(request.built_ins)
    read_list(entry.get("tools"), f"{path}/tools", request)
    group = {key: value for key, value in entry.items() if key != "tools"}
    request.tools[tools:] = [
        replace(tool, group=group, namespace=entry["name"]) for tool in request.tools[tools:]
    ]
    for built_in in request.built_ins[built_ins:]:
        built_in.group = group


def _function(fields: Json, path: str, api: Api | None) -> Declaration:
    schema, schema_path, extras = ABSENT, path, {}
    for key, value in fields.items():
        if key in _OWN_FIELDS:
            continue
        if key in _SCHEMA_KEYS and schema is ABSENT:
            api = api or _SCHEMA_KEYS[key]
            if value is not None:
                schema, schema_path = value, f"{path}/{key}"
        elif value is not None:
            extras[key] = value
    if type(strict := fields.get("strict")) not in (bool, NoneType):
        extras["strict"], strict = strict, None
    if schema is ABSENT:
        _refuse_misplaced_schema(fields, path)
        api = api or _api_of_fields(extras)
    name, description = fields.get("name"), fields.get("description")
    owner = api.name if api else None
    tool = Declaration(name, description, schema, path, schema_path, owner, strict, None, extras)
    return in_envelope(tool, api) if api and (api.openapi_key or api.inner_key) else tool


def _api_of_fields(extras: Json) -> Api | None:
    return next((_FIELD_OWNERS[key] for key in extras if key in _FIELD_OWNERS), None)


def _refuse_misplaced_schema(fields: Json, path: str) -> None:
    if wrong := _near_miss(fields) or _parameter_list(fields):
        meant = nearest(wrong, _SCHEMA_KEYS, 0.5) or "parameters"
        reason = (
            f"{show(wrong)} is not a field that holds a tool's schema; did you mean {show(meant)}?"
        )
        raise InputError(reason, path=f"{path}/{escape(wrong)}")


def in_envelope(tool: Declaration, api: Api) -> Declaration:
    """The tool as this API reads it, once the envelope is known to be this API's."""
    schema, path, dialect = tool.schema, tool.schema_path, tool.dialect
    if api.openapi_key and schema is not ABSENT:
        dialect = "openapi" if path.endswith(f"/{api.openapi_key}") else "json-schema"
    if (key := api.inner_key) and schema is not ABSENT:
        if key not in section(schema):
            raise InputError(f'{api.name} wants the schema under a "{key}" key', path=path)
        schema, path = schema[key], f"{path}/{key}"
    return replace(tool, api=api.name, dialect=dialect, schema=schema, schema_path=path)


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
