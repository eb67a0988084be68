"""Finds the handler of a call, and binds the call's arguments to it, as a job to run."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from inspect import Parameter
from typing import Any, get_origin

from schemalint.arguments.binding import Binding, OwnHandler, Parser, Passed
from schemalint.arguments.call import Call
from schemalint.cache import memo_of
from schemalint.errors import ToolError, UsageError
from schemalint.jsondata import Json, section
from schemalint.python.framework_results import plain_output
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiled import CompiledTool
from schemalint.wire.tools import Definition

Job = Callable[[], Any]  # a handler with its arguments, ready to run
Handlers = Mapping[str, Callable[..., Any]] | Callable[[Call], Any]
ToolId = tuple[str | None, str]  # its namespace and name

_UNBOUND = Binding()


class _Directory:
    """Which tool each name in a mapping of handlers stands for."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.tools: dict[ToolId, CompiledTool] = {}
        self._claims: dict[str, list[tuple[int, ToolId]]] = {}
        for entry in catalogue.entries:
            tool = (entry.definition.namespace, entry.definition.name)
            self.tools[tool] = entry
            self._claim(tool, entry.sent.name)
        for built_in in catalogue.built_ins:
            if type(name := built_in.name) is str:
                self._claim(((built_in.group or {}).get("name"), name), name)
        for skipped in catalogue.skipped:  # its handler is probably still in the mapping
            self._claim((None, skipped.tool or ""), skipped.tool or "")

    def _claim(self, tool: ToolId, sent_name: str) -> None:
        for rank, name in _ranked_names(tool, sent_name):
            self._claims.setdefault(name, []).append((rank, tool))

    def names_of(self, tool: ToolId, sent_name: str) -> list[str]:
        """The names under which to look up a tool's handler, less those that may mean another."""
        if not tool[0]:
            return [tool[1]]
        return [
            name
            for rank, name in _ranked_names(tool, sent_name)
            if all(other == tool or rank < theirs for theirs, other in self._claims.get(name, ()))
        ]


def _ranked_names(tool: ToolId, sent_name: str) -> list[tuple[int, str]]:
    """The keys that could stand for a tool's handler. A lower rank is a better claim."""
    namespace, name = tool
    full = (1, f"{namespace}.{name}") if namespace else (0, name)
    return [full, (3, name)] if sent_name == name else [full, (2, sent_name), (3, name)]


def job_for(call: Call, handlers: Handlers | None, catalogue: Catalogue) -> Job:
    """What to run for a call. A handler that the caller gives comes before the tool's own."""
    if not call.ok:
        return partial(ToolError, call.feedback)
    if not (handlers is None or isinstance(handlers, Mapping)):
        return _job(handlers, call)
    memo = memo_of(catalogue)
    directory: _Directory = memo.get(_Directory) or memo.setdefault(
        _Directory, _Directory(catalogue)
    )
    tool = directory.tools.get((call.namespace, call.name))  # None for a provider's built-in tool
    binding = tool.binding if tool and tool.binding else _UNBOUND
    function, handler = _handler_for(call, handlers or {}, binding, directory)
    if tool and (taken := _overridden(function, call, tool.definition)):
        return partial(ToolError, f'The call was not run, since "{taken}" is a reserved name.')
    if handler.takes_json:
        job = _job(function, call.arguments)
    else:
        job = _with_values(function, call, binding)
    return _translated(job, handler) if handler.visible_errors or handler.read_output else job


def _handler_for(
    call: Call, given: Mapping[str, Callable[..., Any]], binding: Binding, directory: _Directory
) -> tuple[Callable[..., Any], OwnHandler]:
    """The function to call, and how to call it. Raises UsageError if there is none."""
    tool = (call.namespace, call.name)
    names, handler = directory.names_of(tool, call.sent_name or call.name), binding.handler
    if found := [given[name] for name in names if name in given]:
        handler = OwnHandler(found[0], read_output=plain_output if binding.parser else None)
    if handler.function is None or handler.obstacle:
        reason = f": {handler.obstacle}, so run it in its framework or" if handler.obstacle else ";"
        label = ".".join(filter(None, tool))
        key = (names or [label])[0]
        raise UsageError(f"there is no handler for the tool {label!r}{reason} pass one as {key!r}")
    return handler.function, handler


def _overridden(handler: Any, call: Call, tool: Definition) -> str | None:
    """An undeclared key of the call that would replace an argument which a partial has filled."""
    is_keyed = isinstance(handler, partial) and type(call.arguments) is dict
    if not (is_keyed and (shared := handler.keywords.keys() & call.arguments.keys())):
        return None
    return min(shared - section(tool.schema, "properties").keys(), default=None)


def _job(handler: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
    if not callable(handler):
        raise UsageError(f"a handler has to be callable, and a {type(handler).__name__} is not")
    if inspect.iscoroutinefunction(type(handler).__call__):  # which inspect misses on the object
        handler = partial(type(handler).__call__, handler)
    return partial(handler, *args, **kwargs)


def _with_values(handler: Callable[..., Any], call: Call, binding: Binding) -> Job:
    """The handler with a call's values: JSON for a JSON tool, and Python ones for a Python tool."""
    parser = binding.parser
    if parser is None:
        if type(call.arguments) is dict:
            return _job(handler, **call.arguments)
        return _job(handler, call.arguments)
    parameters = _parameters(handler)
    if parser.kind is None and _validates_itself(handler):
        return _with_keywords(handler, parameters, parser.before_validators(call.arguments))
    if taker := _instance_parameter(parameters, parser):
        if taker.kind is taker.KEYWORD_ONLY:
            return _job(handler, **{taker.name: call.parsed})
        return _job(handler, call.parsed)
    parsed = call.parsed
    while getattr(type(parsed), "__pydantic_root_model__", False):
        parsed = parsed.root
    if (fields := parser.fields(parsed, call.arguments)) is None:
        return _job(handler, parsed)
    keywords = {n: f.value for n, f in fields.items() if _is_passed(n, f.passed, parameters)}
    return _with_keywords(handler, parameters, keywords)


def _is_passed(name: str, passed: Passed, parameters: list[Parameter]) -> bool:
    if passed is Passed.ALWAYS:
        return True
    named = next((parameter for parameter in parameters if parameter.name == name), None)
    if named is None:
        return passed is Passed.IF_TAKEN and any(p.kind is p.VAR_KEYWORD for p in parameters)
    return passed is not Passed.IF_REQUIRED or _is_needed(named)


def _with_keywords(handler: Callable[..., Any], parameters: list[Parameter], keywords: Json) -> Job:
    """Positional-only parameters go by position. A hidden one before them gets its default."""
    leading = [parameter for parameter in parameters if parameter.kind is parameter.POSITIONAL_ONLY]
    while leading and leading[-1].name not in keywords:
        leading.pop()
    for parameter in leading:
        if parameter.name not in keywords and parameter.default is parameter.empty:
            raise UsageError(f"nothing fills the handler's parameter {parameter.name!r}")
    return _job(handler, *[keywords.pop(p.name, p.default) for p in leading], **keywords)


def _validates_itself(handler: Callable[..., Any]) -> bool:
    """Under Pydantic's `validate_call`, it would run its validators on their own results."""
    return hasattr(handler.func if isinstance(handler, partial) else handler, "raw_function")


def _parameters(handler: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(inspect.signature(handler).parameters.values())
    except (TypeError, ValueError):  # some built-ins have no signature
        return []


def _is_needed(parameter: Parameter) -> bool:
    from pydantic.fields import FieldInfo

    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return (
        parameter.default is parameter.empty
        or parameter.kind is parameter.POSITIONAL_ONLY
        or isinstance(parameter.default, FieldInfo)
    )


def _instance_parameter(parameters: list[Parameter], parser: Parser) -> Parameter | None:
    """The parameter that takes the whole instance, as in `def handler(search: Search)`."""
    if parser.kind is None or not parameters or any(map(_is_needed, parameters[1:])):
        return None
    first = parameters[0]
    if first.kind is first.VAR_KEYWORD:
        return None
    # A base class counts too, but `limit: object` means the field.
    kinds = [parser.kind] if first.name in parser.keys else parser.kind.__mro__
    if isinstance(first.annotation, str):  # as `from __future__ import annotations` leaves it
        names = [_bare_name(kind.__name__) for kind in kinds]
        return first if _bare_name(first.annotation) in names else None
    return first if (get_origin(first.annotation) or first.annotation) in kinds else None


def _bare_name(annotation: str) -> str:
    return annotation.partition("[")[0].rpartition(".")[2].strip("'\"")


def _translated(job: Job, own: OwnHandler) -> Job:
    """The job, with its framework's errors and results as ours."""

    def run() -> Any:
        try:
            output = job()
        except own.visible_errors as error:
            raise ToolError(str(error)) from error
        # A plain decorator hides that its function is async.
        return awaited(lambda: output) if inspect.isawaitable(output) else _read(output, own)

    async def awaited(start: Job) -> Any:
        try:
            return _read(await start(), own)
        except own.visible_errors as error:
            raise ToolError(str(error)) from error

    return partial(awaited, job) if inspect.iscoroutinefunction(job) else run


def _read(output: Any, own: OwnHandler) -> Any:
    with suppress(ValueError, KeyError, UsageError):  # a malformed file goes as it was written
        return own.read_output(output) if own.read_output else output
    return output
