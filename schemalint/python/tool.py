"""What a reader returns for a tool that is written in Python, and what all the readers share."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError
from schemalint.jsondata import Json, without
from schemalint.schema.walk import map_children
from schemalint.wire.tools import Definition

ADVICE = (
    "pass a typed function, a Pydantic 2 model, dataclass or TypedDict (the class itself), "
    "a framework's tool or server, a tool's JSON, or a list of these"
)


class PythonTool(msgspec.Struct, frozen=True):
    """A tool's definition, with its code."""

    # Some frameworks give a tool as an API's own JSON, which is then read like any other.
    definition: Definition | Json
    binding: Binding = Binding()
    is_named: bool = True  # False for a lambda, which needs a name from the user


def definition_for(
    name: str, description: str | None, schema: Json | None, strict: bool | None = None
) -> Definition:
    text = b"" if schema is None else jsondata.encode(schema)
    if b"null" in text and schema is not None and msgspec.json.decode(text) != schema:
        text = jsondata.encode(plain_schema(schema))  # the null may stand for infinity
    return Definition(str(name), description or None, text, True if strict else None)


def plain_schema(schema: Json) -> Json:
    """A copy of a generated schema. A default of infinity is left out, since JSON has none."""
    try:
        copied: Json = jsondata.copy(schema)
    except InputError:
        copied = jsondata.copy(_without_infinite_defaults(schema))
    return copied


def _without_infinite_defaults(schema: Any) -> Any:
    if type(schema) is not dict:
        return schema
    node = map_children(schema, _without_infinite_defaults)
    return node if jsondata.is_finite(node.get("default")) else without(node, "default")


def guarded(tool: PythonTool, obstacle: str) -> PythonTool:
    """The tool with no handler, since running it would go round a guard of its framework."""
    return replace(tool, binding=replace(tool.binding, handler=OwnHandler(obstacle=obstacle)))


def obstacle_among(**settings: Any) -> str | None:
    """The first of a framework's guards that is set."""
    return next((f"it has {name}" for name, value in settings.items() if value), None)


def label(value: Any) -> str:
    """For messages. An object's repr could be huge, or hold a key."""
    name = getattr(value, "__name__", None)
    return name if type(name) is str else f"this {type(value).__name__}"


def lineage(kind: type) -> Iterator[tuple[str, str]]:
    """The package and name of a class and of its bases."""
    return ((str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__)
