"""Python types as tools and outputs. Pydantic makes their schemas and their values."""

import dataclasses
import operator
import sys
import types
import typing
from collections.abc import Callable, Mapping
from functools import lru_cache, partial, reduce
from typing import Annotated, Any, ClassVar, get_args, get_origin

import pydantic
import typing_extensions
from pydantic.errors import PydanticErrorMixin
from pydantic.json_schema import GenerateJsonSchema

from schemalint import jsondata
from schemalint.arguments.binding import Binding, Parser
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.sources.python import ADVICE, PythonTool, entry_for, label
from schemalint.sources.python.core_schemas import Outline
from schemalint.sources.python.docstrings import read_docstring
from schemalint.wire.tools import Declaration


class Untitled(GenerateJsonSchema):
    ignored_warning_kinds: ClassVar[Any] = {"skipped-choice", "non-serializable-default"}  # type: ignore[misc]

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # it would only repeat the key

    def dataclass_args_schema(self, schema: Any) -> Any:
        settable = [field for field in schema["fields"] if field.get("init", True)]
        return super().dataclass_args_schema(schema | {"fields": settable})

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value  # their order is already the same each time


class Reading:
    """A type's schema and parser. Only a schema that may have changed is made again."""

    def __init__(
        self, name: str, outline: Outline, parser: Parser, declare: Callable[[], tuple[Any, Json]]
    ) -> None:
        self.name, self.outline, self.parser = name, outline, parser
        self._declare = declare
        self._latest: tuple[Any, bytes] | None = None

    def entry(self) -> bytes:
        state, latest = self.outline.state(), self._latest
        if latest is None or latest[0] != state or self.outline.is_computed:
            try:
                description, schema = self._declare()
            except Exception as error:
                raise no_schema(self.name, error) from error
            latest = self._latest = state, entry_for(self.name, description, schema)
        return latest[1]


def no_schema(name: str, error: Exception) -> InputError:
    if isinstance(error, pydantic.PydanticSchemaGenerationError):  # its advice would not help
        reason = error.message.partition(". Set ")[0] + "; use a type that JSON can hold"
    else:
        reason = error.message if isinstance(error, PydanticErrorMixin) else str(error)
    return InputError(f"{name} has no JSON Schema: {reason}")


def parser_for(validate_json: Any, outline: Outline, owner: Any) -> Parser:
    by_name = outline.needs_names()
    return Parser(
        partial(validate_json, by_name=True) if by_name else validate_json, outline.keys(owner)
    )


def describe(
    schema: Json, parser: Parser, hints: Mapping[str, Any], documented: Mapping[str, str]
) -> None:
    """Gives each property that has no description the one from its hint or the docstring."""
    for name, keys in parser.keys.items():
        member = schema.get("properties", {}).get(keys[0])
        text = _annotated_text(hints.get(name)) or documented.get(name)
        if text and type(member) is dict and "description" not in member:
            schema["properties"][keys[0]] = member | {"description": text}


def _annotated_text(hint: Any) -> str | None:
    origin = get_origin(hint)
    for note in reversed(hint.__metadata__) if origin is Annotated else ():
        if isinstance(text := getattr(note, "documentation", note), str):  # plain, or a Doc
            return text
    if origin in (typing.Required, typing.NotRequired, typing.Union):
        inner = [member for member in get_args(hint) if member is not type(None)]
        return _annotated_text(inner[0]) if len(inner) == 1 else None
    return None


def portable(hint: Any, outer: tuple[Any, ...] = ()) -> Any:
    """The hint without `typing.TypedDict`, which Pydantic refuses before Python 3.12."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        return hint if hint in outer else _backported(hint, outer)
    members = getattr(hint, "__args__", ()) if get_origin(hint) else ()
    changed = tuple([portable(member, outer) for member in members])
    if all(map(operator.is_, members, changed)):
        return hint
    if isinstance(hint, types.UnionType):
        return reduce(operator.or_, changed)
    if isinstance(hint, types.GenericAlias):
        return types.GenericAlias(get_origin(hint), changed)
    return hint.copy_with(changed)


@lru_cache(maxsize=256)
def _backported(kind: Any, outer: tuple[Any, ...]) -> Any:
    fields = {}
    for name, hint in typing.get_type_hints(kind, include_extras=True).items():
        fields[name] = portable(hint, (*outer, kind))
        if name in kind.__optional_keys__ and get_origin(hint) is not typing.Required:
            fields[name] = typing.NotRequired[fields[name]]
    make: Any = typing_extensions.TypedDict
    twin = make(kind.__name__, fields)
    for attribute in ("__module__", "__qualname__", "__doc__", "__pydantic_config__"):
        if hasattr(kind, attribute):
            setattr(twin, attribute, getattr(kind, attribute))
    return twin


def is_model(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, pydantic.BaseModel)


def has_fields(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    return is_model(kind) or dataclasses.is_dataclass(kind) or typing_extensions.is_typeddict(kind)


def read_hint(hint: Any) -> Reading:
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
def _read_model(model: Any, version: object) -> Reading:
    def declare() -> tuple[Any, Json]:
        schema = jsondata.copy(model.model_json_schema())
        return _own_part(schema).pop("description", None), schema

    outline = Outline(model.__pydantic_core_schema__)
    outline.note_hook(model.model_json_schema)
    parser = parser_for(model.model_validate_json, outline, model)
    return Reading(model.__name__, outline, parser, declare)


@lru_cache(maxsize=1024)
def _read_other(hint: Any, spelling: str) -> Reading:
    name = hint.__name__ if has_fields(hint) else "output"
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
        describe(own, parser, _hints_of(kind), documented)
        return description, schema

    outline = Outline(adapter.core_schema)
    parser = parser_for(adapter.validate_json, outline, kind)
    return Reading(name, outline, parser, declare)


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


def declare_type(hint: Any) -> Declaration:
    """Any type that Pydantic takes, such as `list[Report]`, with its parser."""
    reading = read_hint(hint)
    entry, binding = jsondata.parse(reading.entry()), Binding(reading.parser)
    return Declaration(
        entry["name"], entry.get("description"), entry["parameters"], binding=binding
    )
