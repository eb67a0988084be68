"""Makes a job of a handler and a call: which values the handler gets, and how."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import Parameter
from typing import Any, get_origin

from schemalint.arguments.binding import Binding, OwnHandler, Parser
from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError

Job = Callable[[], Any]


def job_of(handler: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
    if not callable(handler):
        raise UsageError(f"a handler has to be callable, and a {type(handler).__name__} is not")
    if inspect.iscoroutinefunction(type(handler).__call__):  # which inspect misses on the object
        handler = partial(type(handler).__call__, handler)
    return partial(handler, *args, **kwargs)


def with_values(handler: Callable[..., Any], call: Call, binding: Binding) -> Job:
    if binding.parser is None or (binding.parser.kind is None and _validates_itself(handler)):
        if type(call.arguments) is dict:
            return job_of(handler, **call.arguments)
        return job_of(handler, call.arguments)
    parameters = _parameters(handler)
    if taker := _instance_parameter(parameters, binding.parser):
        if taker.kind is taker.KEYWORD_ONLY:
            return job_of(handler, **{taker.name: call.parsed})
        return job_of(handler, call.parsed)
    values, omitted = binding.parser.fields(call.parsed, call.arguments)
    if not (isinstance(values, dict) and all(type(name) is str for name in values)):
        return job_of(handler, values)
    needed = {parameter.name for parameter in parameters if _is_needed(parameter)}
    named = {name: v for name, v in values.items() if name in needed or name not in omitted}
    leading = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY and p.name in named]
    return job_of(handler, *[named.pop(name) for name in leading], **named)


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
    """That of `def handler(search: Search)`, for the tool `Search`, if it needs no other."""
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


def translated(job: Job, own: OwnHandler) -> Job:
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
