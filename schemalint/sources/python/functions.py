"""Functions, methods and other callables as tools."""

import inspect
import typing
from contextlib import suppress
from functools import partial
from inspect import Parameter
from types import FunctionType, MethodType, SimpleNamespace, UnionType
from typing import Annotated, Any, get_args, get_origin
from weakref import WeakKeyDictionary

import msgspec
from pydantic.fields import FieldInfo

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError
from schemalint.jsondata import Json, section
from schemalint.sources.python import ADVICE, PythonTool, label, lineage
from schemalint.sources.python.hints import Reading, portable
from schemalint.sources.python.parameters import read_parameters

# What marks a parameter as a framework's to fill: its type, a note on that, or its default.
_CONTEXTS = frozenset(
    [
        ("agents", "RunContextWrapper"),
        ("fastmcp", "Context"),
        ("langchain_core", "BaseCallbackManager"),
        ("langchain_core", "BaseRunManager"),
        ("langchain_core", "InjectedToolArg"),
        ("langchain_core", "RunnableConfig"),
        ("langgraph", "ToolRuntime"),
        ("mcp", "Context"),
        ("mcp", "Resolve"),
        ("pydantic_ai", "RunContext"),
        ("uncalled_for", "Dependency"),
    ]
)


class _Supplied(msgspec.Struct, frozen=True):
    """The parameters that a bound method or a partial has filled already."""

    leading: int
    keywords: frozenset[str]


class _Signature(msgspec.Struct, frozen=True):
    """It must not refer to its function, or the cache would keep that alive."""

    reading: Reading
    binding: Binding
    obstacle: str | None
    version: tuple[Any, ...]  # of the function, as it was read


_signatures: WeakKeyDictionary[Any, dict[_Supplied, _Signature]] = WeakKeyDictionary()


def read_function(value: Any) -> list[PythonTool]:
    function, signature = signature_of(value)
    entry, name = signature.reading.entry(), getattr(value, "__name__", function.__name__)
    if name != function.__name__:  # as people name a partial
        entry = jsondata.encode(jsondata.parse(entry) | {"name": name})
    own = OwnHandler(value, obstacle=signature.obstacle)
    return [PythonTool(entry, signature.binding, own, value, name not in ("<lambda>", "__call__"))]


def signature_of(value: Any) -> tuple[FunctionType, _Signature]:
    function, supplied = _peel(value)
    version = (
        function.__doc__,
        function.__defaults__,
        function.__kwdefaults__,
        *function.__annotations__.values(),
    )
    known = _signatures.get(function) or _signatures.setdefault(function, {})
    signature = known.get(supplied)
    if not (
        signature
        and signature.reading.name == function.__name__
        and [*map(id, signature.version)] == [*map(id, version)]
    ):
        signature = known[supplied] = _read_signature(function, supplied, version)
    return function, signature


def _peel(value: Any) -> tuple[FunctionType, _Supplied]:
    """The function under a callable. All of a class's bound methods share it, and its reading."""
    leading, keywords = 0, frozenset[str]()
    while type(value) is not FunctionType:
        if isinstance(value, MethodType):
            value, leading = value.__func__, leading + 1
        elif isinstance(value, partial):
            leading, keywords = leading + len(value.args), keywords.union(value.keywords)
            value = value.func
        elif hasattr(value, "__wrapped__"):  # as functools.cache leaves it
            value = value.__wrapped__
        elif callable(value) and isinstance(type(value).__call__, FunctionType):
            value = value.__call__
        else:
            raise InputError(f"{label(value)} is not a function written in Python; {ADVICE}")
    return value, _Supplied(leading, keywords)


def _read_signature(
    function: FunctionType, supplied: _Supplied, version: tuple[Any, ...]
) -> _Signature:
    name, written = function.__name__, inspect.unwrap(function)
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise InputError(f"{name} is a generator; pass a function that returns its result")
    every = list(inspect.signature(function).parameters.values())
    offered = [p for p in every[supplied.leading :] if p.name not in supplied.keywords]
    hints = _hints(name, written, offered)
    contexts, shown = list[Parameter](), list[Parameter]()
    for parameter in offered:
        is_context = _is_context(hints[parameter.name]) or _is_context(type(parameter.default))
        (contexts if is_context else shown).append(parameter)
    for parameter in shown:
        _check_parameter(name, parameter, hints[parameter.name])
    reading = read_parameters(name, function.__doc__, shown, hints)
    parser = reading.parser
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in shown):
        names = supplied.keywords.union(p.name for p in every if p.kind is not p.VAR_KEYWORD)
        parser.reserved = names.difference(keys[0] for keys in parser.keys.values())
    nulls = frozenset(parser.keys[p.name][0] for p in shown if _default(p) is None)
    needed = [p.name for p in contexts if p.default is not None]
    obstacle = f"it takes the context {needed[0]!r}" if needed else None
    return _Signature(reading, Binding(parser, nulls), obstacle, version)


def _default(parameter: Parameter) -> Any:
    default = parameter.default
    return default.default if isinstance(default, FieldInfo) else default


def _hints(name: str, function: Any, parameters: list[Parameter]) -> dict[str, Any]:
    """Of these parameters alone, since the return type may be for type checkers only."""
    written = {p.name: Any if p.annotation is p.empty else p.annotation for p in parameters}
    scope = {kind.__name__: kind for kind in getattr(function, "__type_params__", ())}
    for index, cell in enumerate(getattr(function, "__closure__", None) or ()):
        with suppress(ValueError):  # not yet assigned
            scope[function.__code__.co_freevars[index]] = cell.cell_contents
    try:
        holder, module = SimpleNamespace(__annotations__=written), function.__globals__
        hints = typing.get_type_hints(holder, module, scope, include_extras=True)
        return {key: portable(hint) for key, hint in hints.items()}
    except NameError as error:
        advice = "define or import it at the top level of the module, outside TYPE_CHECKING"
        raise InputError(f"in the annotations of {name}, {error}; {advice}") from None


def _is_context(hint: Any) -> bool:
    origin = get_origin(hint)
    if origin is Annotated:
        notes = [note if isinstance(note, type) else type(note) for note in hint.__metadata__]
        return any(map(_is_context, [hint.__origin__, *notes]))
    if origin in (typing.Union, UnionType):
        return any(map(_is_context, get_args(hint)))
    kind = origin or hint
    if not isinstance(kind, type) or kind.__module__ in ("builtins", "typing"):
        return False
    return not _CONTEXTS.isdisjoint(lineage(kind))


def _check_parameter(name: str, parameter: Parameter, hint: Any) -> None:
    if parameter.name in ("self", "cls") and parameter.annotation is parameter.empty:
        raise InputError(f"{name} is not bound; pass the method of an instance")
    if parameter.kind is Parameter.VAR_POSITIONAL:
        raise InputError(
            f"{name} takes *{parameter.name}, which a model cannot name; take a list instead, "
            "and if a decorator made it, use functools.wraps there"
        )
    if get_origin(hint) is typing.Unpack:
        fields = get_args(hint)[0].__name__
        raise InputError(f"{name} unpacks {fields}; pass Tool({fields}, handler={name})")


def read_like(function: Any, schema: Json) -> PythonTool | None:
    """The function under a framework's tool, if it has the same parameters as that tool."""
    with suppress(InputError):
        [tool] = read_function(function)
        declared = jsondata.parse(tool.entry)["parameters"]["properties"]
        if declared.keys() == section(schema, "properties").keys():
            return tool
    return None


def binding_like(function: Any, schema: Json) -> Binding:
    return tool.binding if (tool := read_like(function, schema)) else Binding()


def null_defaults(function: Any, schema: Json) -> frozenset[str]:
    """The properties that are parameters with None as their default."""
    parameters = inspect.signature(function).parameters.values() if function else ()
    names = frozenset(p.name for p in parameters if _default(p) is None)
    return names.intersection(section(schema, "properties"))
