"""The schema and the parser for a function's parameters."""

import inspect
import typing
from functools import lru_cache
from inspect import Parameter
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

from pydantic import TypeAdapter
from pydantic.experimental.arguments_schema import generate_arguments_schema
from pydantic_core import SchemaValidator, core_schema

from schemalint.cache import cached_property
from schemalint.jsondata import Json
from schemalint.python.core_schemas import CoreField, TypeOutline
from schemalint.python.docstrings import read_docstring
from schemalint.python.generator import Untitled, is_json_scalar
from schemalint.python.type_reading import (
    TypeReading,
    describe,
    no_schema,
    parser_for,
)

_COMMON_TYPES = frozenset(
    f"{module}.{name}"
    for module, names in {
        "builtins": "str int float bool NoneType list dict set tuple",
        "datetime": "date datetime time timedelta",
        "uuid": "UUID",
    }.items()
    for name in names.split()
)


class _AllParameters:
    """Its validator is built at the first call, since most tools are sent more than called."""

    def __init__(self, parameters: list[Parameter], hints: dict[str, Any]) -> None:
        self._parameters, self._hints = parameters, hints

    @cached_property
    def core_schema(self) -> Any:
        return _core_schema(self._parameters, self._hints)

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(self.core_schema)

    def validate_json(self, text: bytes, **options: Any) -> Any:
        _, keywords = self._validator.validate_json(text, **options)
        return keywords


def read_parameters(
    name: str, docstring: str | None, parameters: list[Parameter], hints: dict[str, Any]
) -> TypeReading:
    """Most parameters are of a few common types, whose schemas Pydantic need make only once."""
    common = {p.name: schema for p in parameters if (schema := _common_schema(p, hints[p.name]))}
    try:
        core = _core_schema([p for p in parameters if p.name not in common], hints)
    except Exception as error:
        raise no_schema(name, error) from error
    outline = TypeOutline(core)
    outline.fields += [CoreField(None, key, key, [[key]], {}) for key in common]

    whole = _AllParameters(parameters, hints)
    parser = parser_for(whole.validate_json, lambda: whole.core_schema, outline, None)
    description, documented = read_docstring(docstring)
    keys = {p.name: parser.keys[p.name][0] for p in parameters if p.kind is not p.VAR_KEYWORD}

    def declare() -> tuple[Any, Json]:
        rest = Untitled().generate(core) if len(common) < len(parameters) else {}
        members = rest.get("properties", {}) | common
        needed = {p.name for p in parameters if p.name in common and p.default is p.empty}
        needed.update(rest.get("required", ()))
        properties = {key: members[key] for key in keys.values() if key in members}
        required = [key for key in properties if key in needed]
        schema: Json = {"type": "object", "properties": properties}
        schema |= {"required": required} if required else {}
        schema |= {key: value for key, value in rest.items() if key not in schema}
        schema.setdefault("additionalProperties", len(keys) < len(parameters))
        describe(schema, parser, hints, documented)
        return description, schema

    return TypeReading(name, outline, parser, declare)


def _core_schema(parameters: list[Parameter], hints: dict[str, Any]) -> Any:
    if not parameters:
        return core_schema.arguments_schema([])

    def stand_in() -> None:
        """Has only the parameters that the model fills, all by keyword."""

    keywords = [
        p if p.kind is p.VAR_KEYWORD else p.replace(kind=p.KEYWORD_ONLY) for p in parameters
    ]
    vars(stand_in)["__signature__"] = inspect.Signature(keywords)
    stand_in.__annotations__ = {p.name: hints[p.name] for p in parameters}
    return generate_arguments_schema(stand_in, schema_type="arguments")


def _common_schema(parameter: Parameter, hint: Any) -> Json | None:
    if get_origin(hint) is Annotated and all(type(note) is str for note in hint.__metadata__):
        hint = hint.__origin__
    if parameter.kind is parameter.VAR_KEYWORD or not _is_common(hint):
        return None
    default, schema = parameter.default, _schema_of(hint, repr(hint))
    if default is parameter.empty:
        return schema
    return schema | {"default": default} if is_json_scalar(default) else None


def _is_common(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    is_common = kind in (typing.Union, UnionType) or (
        isinstance(kind, type) and f"{kind.__module__}.{kind.__name__}" in _COMMON_TYPES
    )
    return is_common and all(map(_is_common, get_args(hint)))


@lru_cache(maxsize=256)
def _schema_of(hint: Any, spelling: str) -> Json:
    """Unions are equal whatever their order, so the spelling is a part of the key."""
    return TypeAdapter(hint).json_schema()
