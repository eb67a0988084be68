"""Python types as tools and outputs."""

import dataclasses
import typing
from functools import lru_cache
from typing import Any, get_origin

import pydantic
import typing_extensions

from schemalint import jsondata
from schemalint.arguments.binding import Binding, Parser
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.sources.python import ADVICE, PythonTool, label
from schemalint.sources.python.core_schemas import Outline
from schemalint.sources.python.docstrings import read_docstring
from schemalint.sources.python.hidden import is_skipped
from schemalint.sources.python.reading import TypeReading, Untitled, describe, no_schema, parser_for
from schemalint.sources.python.typed_dicts import portable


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
        return _read_model(hint, hint.__pydantic_validator__)  # a forced rebuild replaces that
    try:
        hash(hint)
    except TypeError:
        return _read_other.__wrapped__(hint, "")
    return _read_other(hint, repr(hint))  # unions are equal whatever their order


@lru_cache(maxsize=1024)
def _read_model(model: Any, version: object) -> TypeReading:
    def declare() -> tuple[Any, Json]:
        schema = jsondata.copy(model.model_json_schema())
        return _own_part(schema).pop("description", None), schema

    outline = Outline(model.__pydantic_core_schema__)
    outline.note_hook(model.model_json_schema)
    parser = parser_for(model.model_validate_json, outline, model)
    _reserve_skipped(
        parser, {name: f.rebuild_annotation() for name, f in model.model_fields.items()}
    )
    return TypeReading(model.__name__, outline, parser, declare)


@lru_cache(maxsize=1024)
def _read_other(hint: Any, spelling: str) -> TypeReading:
    name, written = hint.__name__ if has_fields(hint) else "output", get_origin(hint) or hint
    try:
        hint = portable(hint)
        adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(hint)
        adapter.rebuild()  # raises for a name that is not defined
    except Exception as error:
        raise no_schema(name, error) from error
    kind = get_origin(hint) or hint

    def declare() -> tuple[Any, Json]:
        schema = jsondata.copy(adapter.json_schema(schema_generator=Untitled))
        if not has_fields(hint):
            return None, schema
        own = _own_part(schema)
        description, documented = read_docstring(own.pop("description", None) or _docstring(kind))
        describe(own, parser, hints, documented)
        return description, schema

    outline = Outline(adapter.core_schema)
    parser = parser_for(adapter.validate_json, outline, kind)
    parser.kind = written if has_fields(hint) else None  # not the twin that `portable` made
    hints = _hints_of(kind) if has_fields(hint) else {}
    _reserve_skipped(parser, hints)
    return TypeReading(name, outline, parser, declare)


def _reserve_skipped(parser: Parser, hints: dict[str, Any]) -> None:
    """Where unknown keys are allowed, one of them could set a field that the model is not shown."""
    skipped = [name for name, hint in hints.items() if is_skipped(hint)]
    parser.reserved = frozenset(key for name in skipped for key in parser.keys.get(name, ()))


def _own_part(schema: Json) -> Json:
    """A type that contains itself is all in a definition."""
    name = schema.get("$ref", "").rpartition("/")[2]
    own: Json = schema.get("$defs", {}).get(name, schema)
    return own


def _docstring(kind: type) -> str | None:
    """None for the signature that a dataclass takes for want of one."""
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
    return [PythonTool(reading.entry(), Binding(reading.parser), origin=hint)]
