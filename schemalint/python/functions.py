"""Functions, methods and other callables as tools."""

import inspect
import typing
from contextlib import suppress
from functools import partial
from inspect import Parameter
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any, get_args, get_origin

import msgspec
from msgspec.structs import replace
from pydantic.fields import FieldInfo

from schemalint.arguments.binding import Binding, OwnHandler, Parser
from schemalint.cache import memo_of
from schemalint.errors import InputError
from schemalint.jsondata import Json, section
from schemalint.python.framework_results import plain_output
from schemalint.python.hidden import is_context, is_skipped
from schemalint.python.parameters import read_parameters
from schemalint.python.tool import ADVICE, PythonTool, label
from schemalint.python.type_reading import TypeReading
from schemalint.python.typed_dicts import portable
from schemalint.wire.tools import Definition


class _Supplied(msgspec.Struct, frozen=True):
    """The parameters that a bound method or a partial has filled already."""

    leading: int
    keywords: frozenset[str]


class _Signature(msgspec.Struct, frozen=True):
    reading: TypeReading
    null_is_omitted: frozenset[str]
    obstacle: str | None
    version: tuple[Any, ...]  # of the function, as it was read


def read_function(value: Any) -> list[PythonTool]:
    definition, binding = _read(value)
    return [PythonTool(definition, binding, definition.name not in ("<lambda>", "__call__"))]


def _read(value: Any) -> tuple[Definition, Binding]:
    function, signature = signature_of(value)
    reading, name = signature.reading, getattr(value, "__name__", function.__name__)
    definition = reading.definition()
    if name != function.__name__:  # a partial may be given a name of its own
        definition = replace(definition, name=name)
    obstacle = signature.obstacle or _guard(function)
    handler = OwnHandler(value, obstacle=obstacle, read_output=plain_output)
    return definition, Binding(reading.parser, signature.null_is_omitted, handler, value)


def _guard(function: Any) -> str | None:
    """FastMCP's decorator returns the function itself, with a note of the tool's settings."""
    return "it has auth" if getattr(getattr(function, "__fastmcp__", None), "auth", None) else None


def signature_of(value: Any) -> tuple[FunctionType, _Signature]:
    function, supplied = _peel(value)
    version = (
        function.__doc__,
        function.__code__,
        vars(function).get("__signature__"),
        function.__defaults__,
        *(function.__kwdefaults__ or {}).values(),
        *function.__annotations__.values(),
    )
    known = memo_of(function)
    signature: _Signature | None = known.get(supplied)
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
    if offered and offered[0] is every[0] and _is_self(offered[0]):
        raise InputError(f"{name} is not bound; pass the method of an instance")
    shown, obstacle = _for_the_model(name, offered, hints)
    reading = read_parameters(name, function.__doc__, shown, hints)
    parser = reading.parser
    if any(parameter.kind is Parameter.VAR_KEYWORD for parameter in shown):
        parser.reserved = _hidden_names(every, supplied, parser)
    nulls = frozenset(parser.keys[p.name][0] for p in shown if _default(p) is None)
    return _Signature(reading, nulls, obstacle, version)


def _for_the_model(
    name: str, parameters: list[Parameter], hints: dict[str, Any]
) -> tuple[list[Parameter], str | None]:
    """The parameters that the model fills, and why we cannot fill the others, if we cannot."""
    shown, obstacle = [], None
    for parameter in parameters:
        hint, default = hints[parameter.name], parameter.default
        if is_context(parameter, hint):
            if default is not None:
                obstacle = obstacle or f"it takes the context {parameter.name!r}"
        elif is_skipped(hint):
            if default is Parameter.empty or isinstance(default, FieldInfo):
                obstacle = obstacle or f"nothing fills its hidden parameter {parameter.name!r}"
        else:
            _check_parameter(name, parameter, hint)
            shown.append(parameter)
    return shown, obstacle


def _hidden_names(every: list[Parameter], supplied: _Supplied, parser: Parser) -> frozenset[str]:
    """Those that the model must not set by way of `**options`."""
    names = supplied.keywords.union(p.name for p in every if p.kind is not p.VAR_KEYWORD)
    return names.difference(keys[0] for keys in parser.keys.values())


def _is_self(parameter: Parameter) -> bool:
    return parameter.name in ("self", "cls") and parameter.annotation is parameter.empty


def _default(parameter: Parameter) -> Any:
    default = parameter.default
    return default.default if isinstance(default, FieldInfo) else default


def _hints(name: str, function: Any, parameters: list[Parameter]) -> dict[str, Any]:
    """Resolves only these annotations: the return type may exist only under TYPE_CHECKING."""
    written = {p.name: Any if p.annotation is p.empty else p.annotation for p in parameters}
    scope = _nested_classes(function)
    scope |= {kind.__name__: kind for kind in getattr(function, "__type_params__", ())}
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


def _nested_classes(method: Any) -> dict[str, Any]:
    """A method's annotations can name the classes that its own class defines."""
    scope = method.__globals__
    *owners, _ = method.__code__.co_qualname.split(".")
    for owner in owners:
        scope = vars(kind) if isinstance(kind := scope.get(owner), type) else {}
    return {name: kind for name, kind in scope.items() if isinstance(kind, type)} if owners else {}


def _check_parameter(name: str, parameter: Parameter, hint: Any) -> None:
    if parameter.kind is Parameter.VAR_POSITIONAL:
        raise InputError(
            f"{name} takes *{parameter.name}, which a model cannot name; take a list instead, "
            "and if a decorator made it, use functools.wraps there"
        )
    if get_origin(hint) is typing.Unpack:
        fields = get_args(hint)[0].__name__
        raise InputError(f"{name} unpacks {fields}; pass Tool({fields}, handler={name})")


def read_like(function: Any, schema: Json) -> tuple[Definition, Binding] | None:
    """The function under a framework's tool, if it has the same parameters as that tool."""
    with suppress(InputError):
        definition, binding = _read(function)
        if definition.schema["properties"].keys() == section(schema, "properties").keys():
            return definition, binding
    return None


def binding_like(function: Any, schema: Json, handler: OwnHandler) -> Binding:
    """For a tool that its framework runs, with the parser of its function if that fits."""
    binding = found[1] if (found := read_like(function, schema)) else Binding()
    return replace(binding, handler=handler, origin=function)


def null_defaults(function: Any, schema: Json) -> frozenset[str]:
    """The properties that are parameters with None as their default."""
    parameters = inspect.signature(function).parameters.values() if function else ()
    names = frozenset(p.name for p in parameters if _default(p) is None)
    return names.intersection(section(schema, "properties"))
