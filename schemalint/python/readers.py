"""Picks the reader for a Python object, by its class."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib import import_module
from typing import Any, TypeVar

import msgspec

from schemalint.arguments.binding import Binding
from schemalint.cache import by_class
from schemalint.errors import InputError, SchemalintError, UsageError
from schemalint.python.foreign import INSTEAD, why_not_a_function
from schemalint.python.tool import ADVICE, PythonTool, label, lineage
from schemalint.wire.tools import Definition

Read = TypeVar("Read")

# The reader of each class and its subclasses, by package and name, so that none is imported.
_READERS = {
    ("agents", "FunctionTool"): "frameworks:read_agents_tool",
    ("anthropic", "BaseFunctionTool"): "frameworks:read_anthropic_tool",
    ("anthropic", "BetaBuiltinFunctionTool"): "frameworks:read_anthropic_built_in",
    ("anthropic", "BetaAsyncBuiltinFunctionTool"): "frameworks:read_anthropic_built_in",
    ("langchain_core", "BaseTool"): "frameworks:read_langchain_tool",
    ("strands", "AgentTool"): "frameworks:read_strands_tool",
    ("pydantic_ai", "Tool"): "pydantic_ai:read_tool",
    ("pydantic_ai", "ToolDefinition"): "pydantic_ai:read_definition",
    ("pydantic_ai", "AbstractToolset"): "pydantic_ai:read_toolset",
    ("fastmcp", "FastMCP"): "mcp_servers:read_fastmcp_server",
    ("fastmcp", "Tool"): "mcp_servers:read_fastmcp_tool",
    ("mcp", "MCPServer"): "mcp_servers:read_sdk_server",
    ("mcp", "Server"): "mcp_servers:read_low_level_server",
}
_EXTRA = ("griffe", "pydantic", "pydantic_core")
_SCHEMA_FIELDS = frozenset(["parameters", "input_schema", "inputSchema", "function", "toolSpec"])


def _lookup(table: Mapping[tuple[str, str], str], kind: type) -> str | None:
    return next((table[known] for known in lineage(kind) if known in table), None)


def _is_frameworks(kind: type) -> bool:
    return bool(_lookup(_READERS, kind) or _lookup(INSTEAD, kind))


@by_class
def is_data(kind: type) -> bool:
    """Whether values of this type stand for their JSON, as SDKs' objects do."""
    if _is_frameworks(kind) or "__call__" in dir(kind):
        return False
    if kind is PythonTool:  # as an integration has read it
        return False
    if dataclasses.is_dataclass(kind):
        return not _SCHEMA_FIELDS.isdisjoint(field.name for field in dataclasses.fields(kind))
    plain = (type(None), list, tuple, str, int, float, msgspec.Struct)
    return issubclass(kind, plain) or hasattr(kind, "items") or hasattr(kind, "model_dump")


def read_python(value: Any) -> list[PythonTool]:
    """The tools that an object is or holds. Raises InputError for any other object."""
    kind: type = type(value)
    if kind is PythonTool:
        return [value]
    if isinstance(value, type) and _is_frameworks(value):  # its fields are settings and keys
        raise InputError(f"{value.__name__} is a class of tools; pass an instance of it")
    return _explaining_failure(_reader(kind), value)


def define_type(hint: Any) -> tuple[Definition, Binding]:
    """Any type that Pydantic takes, such as `list[Report]`, with its parser."""
    if inspect.isroutine(hint) or isinstance(hint, partial):  # Pydantic would call it
        raise InputError(f"{label(hint)} is a function; pass the type of the answer, or a schema")
    return _explaining_failure(_define_type, hint)


def _define_type(hint: Any) -> tuple[Definition, Binding]:
    from schemalint.python.hints import read_hint

    reading = read_hint(hint)
    return reading.definition(), Binding(reading.parser)


def _explaining_failure(read: Callable[[Any], Read], value: Any) -> Read:
    try:
        return read(value)
    except (SchemalintError, RecursionError):
        raise
    except Exception as error:  # the user's code, or a framework that has changed
        if isinstance(error, ImportError) and str(error.name).partition(".")[0] in _EXTRA:
            raise UsageError(
                f'reading {label(value)} needs schemalint\'s "pydantic" extra: '
                'pip install "pydantic>=2.12" "griffelib>=2"'
            ) from None
        cause = error
        while isinstance(cause, ExceptionGroup):  # as a server's tasks raise it
            cause = cause.exceptions[0]
        raise InputError(f"cannot read {label(value)}: {type(cause).__name__}: {cause}") from error


@by_class
def _reader(kind: type) -> Callable[[Any], list[PythonTool]]:
    if instead := _lookup(INSTEAD, kind):
        raise InputError(f"{kind.__name__} cannot be read as it is; pass {instead}")
    if issubclass(kind, type) or kind.__module__ == "typing" or kind.__name__ == "GenericAlias":
        return partial(_read_with, "hints:read_type")
    if home := _lookup(_READERS, kind):
        return partial(_read_with, home)
    if "__call__" in dir(kind):
        return _read_callable
    raise InputError(f"an object of type {kind.__name__} is not a tool; {ADVICE}")


def _read_callable(value: Any) -> list[PythonTool]:
    if reason := why_not_a_function(value):
        raise InputError(f"{label(value)} {reason}")
    return _read_with("functions:read_function", value)


def _read_with(home: str, value: Any) -> list[PythonTool]:
    return _imported(home)(value)


@cache
def _imported(home: str) -> Callable[[Any], list[PythonTool]]:
    module, _, name = home.partition(":")
    reader: Callable[[Any], list[PythonTool]] = getattr(
        import_module(f"{__package__}.{module}"), name
    )
    return reader
