"""Tools written in Python: functions, types, and the objects of frameworks."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError, SchemalintError, UsageError
from schemalint.jsondata import Json
from schemalint.python.foreign import INSTEAD, why_not_a_function
from schemalint.wire.tools import Declaration

ADVICE = (
    "pass a typed function, a Pydantic 2 model, dataclass or TypedDict (the class itself), "
    "a framework's tool or server, a tool's JSON, or a list of these"
)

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


class PythonTool(msgspec.Struct, frozen=True):
    entry: bytes  # its declaration as JSON, with nothing that is private to its framework
    binding: Binding = Binding()
    own: OwnHandler = OwnHandler()
    origin: Any = None  # the function or class that defines its fields
    is_named: bool = True


def entry_for(name: str, description: str | None, schema: Json, strict: Any = None) -> bytes:
    entry = {"name": name, "parameters": schema}
    entry |= {"description": description} if description else {}
    return jsondata.encode(entry | {"strict": True} if strict else entry)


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


def _lookup(table: Mapping[tuple[str, str], str], kind: type) -> str | None:
    return next((table[known] for known in lineage(kind) if known in table), None)


def _is_frameworks(kind: type) -> bool:
    return bool(_lookup(_READERS, kind) or _lookup(INSTEAD, kind))


@lru_cache(maxsize=256)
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
    with _reading(value):
        return _reader(kind)(value)


def declare_type(hint: Any) -> Declaration:
    """Any type that Pydantic takes, such as `list[Report]`, with its parser."""
    if inspect.isroutine(hint) or isinstance(hint, partial):  # Pydantic would call it
        raise InputError(f"{label(hint)} is a function; pass the type of the answer, or a schema")
    with _reading(hint):
        from schemalint.python.hints import read_hint

        reading = read_hint(hint)
        entry, binding = jsondata.parse(reading.entry()), Binding(reading.parser)
    return Declaration(
        entry["name"], entry.get("description"), entry["parameters"], binding=binding
    )


@contextmanager
def _reading(value: Any) -> Iterator[None]:
    try:
        yield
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


@lru_cache(maxsize=256)
def _reader(kind: type) -> Callable[[Any], list[PythonTool]]:
    if instead := _lookup(INSTEAD, kind):
        raise InputError(f"{kind.__name__} cannot be read as it is; pass {instead}")
    if issubclass(kind, type) or kind.__module__ == "typing" or kind.__name__ == "GenericAlias":
        home = "hints:read_type"
    elif known := _lookup(_READERS, kind):
        home = known
    elif "__call__" in dir(kind):
        return _read_callable
    else:
        raise InputError(f"an object of type {kind.__name__} is not a tool; {ADVICE}")
    return _imported(home)


def _read_callable(value: Any) -> list[PythonTool]:
    if reason := why_not_a_function(value):
        raise InputError(f"{label(value)} {reason}")
    return _imported("functions:read_function")(value)


@lru_cache
def _imported(home: str) -> Callable[[Any], list[PythonTool]]:
    module, _, name = home.partition(":")
    reader: Callable[[Any], list[PythonTool]] = getattr(import_module(f"{__name__}.{module}"), name)
    return reader
