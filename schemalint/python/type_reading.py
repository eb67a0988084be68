"""What reading a function and reading a type share. Pydantic makes the schemas and the values."""

import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin

from pydantic.errors import (
    PydanticErrorMixin,
    PydanticInvalidForJsonSchema,
    PydanticSchemaGenerationError,
)

from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.python.core_schemas import TypeOutline
from schemalint.python.parser import PydanticParser
from schemalint.python.tool import definition_for
from schemalint.wire.tools import Definition


class TypeReading:
    """A type's schema and parser. Only a schema that may have changed is made again."""

    def __init__(
        self,
        name: str,
        outline: TypeOutline,
        parser: PydanticParser,
        declare: Callable[[], tuple[Any, Json]],
    ) -> None:
        self.name, self.outline, self.parser = name, outline, parser
        self._declare = declare
        self._latest: tuple[object, Definition] | None = None

    def definition(self) -> Definition:
        state, latest = self.outline.state(), self._latest
        if latest is None or latest[0] != state or self.outline.is_computed:
            try:
                description, schema = self._declare()
            except ImportError:
                raise
            except Exception as error:
                raise no_schema(self.name, error) from error
            latest = self._latest = state, definition_for(self.name, description, schema)
        return latest[1]


def no_schema(name: str, error: Exception) -> InputError:
    if isinstance(error, PydanticSchemaGenerationError | PydanticInvalidForJsonSchema):
        reason = (
            error.message.partition(". Set ")[0]  # Pydantic's own advice would not help
            + "; use a type that JSON can hold, or fill such a parameter with functools.partial"
        )
    else:
        reason = error.message if isinstance(error, PydanticErrorMixin) else str(error)
    return InputError(f"{name} has no JSON Schema: {reason}")


def parser_for(
    validate_json: Callable[..., Any],
    core_schema: Callable[[], Any],
    outline: TypeOutline,
    owner: Any,
) -> PydanticParser:
    keys, by_name = outline.keys(owner), outline.needs_names()
    return PydanticParser(validate_json, lambda: (core_schema(), None), keys, owner, by_name)


def describe(
    schema: Json, parser: PydanticParser, hints: Mapping[str, Any], documented: Mapping[str, str]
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
