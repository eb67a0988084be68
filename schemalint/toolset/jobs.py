"""Makes a job of a handler and a call: which values the handler gets, and how."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import Parameter
from typing import Any, get_origin

from schemalint.arguments.binding import Binding, OwnHandler, Parser, Passed
from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError
from schemalint.jsondata import Json

Job = Callable[[], Any]


def job_of(handler: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
    if not callable(handler):
        raise UsageError(f"a handler has to be callable, and a {type(handler).__name__} is not")
    if inspect.iscoroutinefunction(type(handler).__call__):  # which inspect misses on the object
        handler = partial(type(handler).__call__, handler)
    return partial(handler, *args, **kwargs)


def with_values(handler: Callable[..., Any], call: Call, binding: Binding) -> Job:
    """The handler with a call's values: JSON for a JSON tool, and Python ones for a Python tool."""
    parser = binding.parser
    if parser is None:
        if type(call.arguments) is dict:
            return job_of(handler, **call.arguments)
        return job_of(handler, call.arguments)
    parameters = _parameters(handler)
    if parser.kind is None and _validates_itself(handler):
        return _with_keywords(handler, parameters, parser.before_validators(call.arguments))
    if taker := _instance_parameter(parameters, parser):
        if taker.kind is taker.KEYWORD_ONLY:
            return job_of(handler, **{taker.name: call.parsed})
        return job_of(handler, call.parsed)
    parsed = call.parsed
    while getattr(type(parsed), "__pydantic_root_model__", False):
        parsed = parsed.root
    if (fields := parser.fields(parsed, call.arguments)) is None:
        return job_of(handler, parsed)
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
    return job_of(handler, *[keywords.pop(p.name, p.default) for p in leading], **keywords)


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
