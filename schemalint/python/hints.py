"""Python types as tools and outputs."""

import dataclasses
import sys
import typing
from collections.abc import Callable
from functools import lru_cache
from types import EllipsisType, NoneType, UnionType
from typing import Any, get_args, get_origin

import pydantic
import typing_extensions

from schemalint.arguments.binding import Binding
from schemalint.cache import memo_of
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.python.core_schemas import TypeOutline
from schemalint.python.docstrings import read_docstring
from schemalint.python.generator import Faithful, Untitled
from schemalint.python.tool import ADVICE, PythonTool, label, plain_schema
from schemalint.python.type_reading import TypeReading, describe, no_schema, parser_for
from schemalint.python.typed_dicts import portable


def is_model(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, pydantic.BaseModel)


def has_fields(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    return is_model(kind) or dataclasses.is_dataclass(kind) or typing_extensions.is_typeddict(kind)


def read_hint(hint: Any) -> TypeReading:
    if is_model(hint):
        try:
            hint.model_rebuild()  # if it is not yet complete
        except Exception as error:
            raise no_schema(hint.__name__, error) from error
        # A forced rebuild replaces the validator.
        return _remembered(hint, hint.__pydantic_validator__, _read_model)
    if has_fields(hint) and isinstance(hint, type):
        return _remembered(hint, None, _read_other)
    if _is_permanent(hint):
        return _read_permanent(hint, repr(hint))  # unions are equal whatever their order
    return _read_other(hint)


def _remembered(kind: type, version: object, read: Callable[[Any], TypeReading]) -> TypeReading:
    memo = memo_of(kind)
    known: tuple[object, TypeReading] | None = memo.get("reading")
    if known is None or known[0] is not version:
        known = memo["reading"] = version, read(kind)
    return known[1]


def _is_permanent(hint: Any) -> bool:
    """Whether a hint is made only of classes that their modules keep alive anyway."""
    if origin := get_origin(hint):
        is_special = origin in (typing.Union, UnionType, typing.Literal)
        return (is_special or _is_permanent(origin)) and all(map(_is_permanent, get_args(hint)))
    if not isinstance(hint, type):
        return type(hint) in (NoneType, EllipsisType, str, int, bool)
    module = sys.modules.get(hint.__module__)
    return hint is NoneType or getattr(module, hint.__qualname__, None) is hint


@lru_cache(maxsize=1024)
def _read_permanent(hint: Any, spelling: str) -> TypeReading:
    return _read_other(hint)


def _read_model(model: Any) -> TypeReading:
    def declare() -> tuple[Any, Json]:
        # An override may not take a generator, or may have its own.
        is_pydantics = model.model_json_schema.__module__ == "pydantic.main"
        options = {"schema_generator": Faithful} if is_pydantics else {}
        schema = plain_schema(model.model_json_schema(**options))
        return _own_part(schema).pop("description", None), schema

    core_schema = model.__pydantic_core_schema__
    outline = TypeOutline(core_schema)
    outline.note_hook(model.model_json_schema)
    parser = parser_for(model.model_validate_json, lambda: core_schema, outline, model)
    return TypeReading(model.__name__, outline, parser, declare)


def _read_other(hint: Any) -> TypeReading:
    name, written = hint.__name__ if has_fields(hint) else "output", get_origin(hint) or hint
    try:
        hint = portable(hint)
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(hint)
        adapter.rebuild()  # raises for a name that is not defined
    except Exception as error:
        raise no_schema(name, error) from error
    kind = get_origin(hint) or hint

    def declare() -> tuple[Any, Json]:
        schema = plain_schema(adapter.json_schema(schema_generator=Untitled))
        if not has_fields(hint):
            return None, schema
        own = _own_part(schema)
        description, documented = read_docstring(own.pop("description", None) or _docstring(kind))
        describe(own, parser, hints, documented)
        return description, schema

    outline = TypeOutline(adapter.core_schema)
    parser = parser_for(adapter.validate_json, lambda: adapter.core_schema, outline, kind)
    parser.kind = written if has_fields(hint) else None  # not the twin that `portable` made
    hints = _hints_of(kind) if has_fields(hint) else {}
    return TypeReading(name, outline, parser, declare)


def _own_part(schema: Json) -> Json:
    """The node with the type's own fields. For a recursive type, that is under "$defs"."""
    name = schema.get("$ref", "").rpartition("/")[2]
    own: Json = schema.get("$defs", {}).get(name, schema)
    return own


def _docstring(kind: type) -> str | None:
    """None if it has none. A dataclass then has its signature as `__doc__`."""
    text = kind.__doc__
    return None if text is None or text.startswith(f"{kind.__name__}(") else text


def _hints_of(kind: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(kind, include_extras=True)
    except NameError:  # a local class that names itself, which Pydantic alone resolves
        return {}


def read_type(hint: Any) -> list[PythonTool]:
    if not has_fields(hint):
        raise InputError(f"the type {label(hint)} is not a tool; {ADVICE}")
    reading = read_hint(hint)
    return [PythonTool(reading.definition(), Binding(reading.parser, origin=hint))]
