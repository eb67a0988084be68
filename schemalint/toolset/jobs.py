"""Makes a job of a handler and a call: which values the handler gets, and how."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, get_origin

from schemalint.arguments.binding import Binding, OwnHandler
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
    if taker := _instance_parameter(parameters, binding.parser.kind):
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


def _parameters(handler: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(handler).parameters.values())
    except (TypeError, ValueError):  # some built-ins have no signature
        return []


def _is_needed(parameter: inspect.Parameter) -> bool:
    from pydantic.fields import FieldInfo

    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return (
        parameter.default is parameter.empty
        or parameter.kind is parameter.POSITIONAL_ONLY
        or isinstance(parameter.default, FieldInfo)
    )


def _instance_parameter(parameters: list[inspect.Parameter], kind: Any) -> inspect.Parameter | None:
    """That of `def handler(search: Search)`, for the tool `Search`, if it needs no other."""
    if kind is None or not parameters or any(map(_is_needed, parameters[1:])):
        return None
    written = parameters[0].annotation
    if isinstance(written, str):  # as `from __future__ import annotations` leaves it
        is_instance = _bare_name(written) == _bare_name(kind.__name__)
    else:
        is_instance = (get_origin(written) or written) is kind
    return parameters[0] if is_instance else None


def _bare_name(annotation: str) -> str:
    return annotation.partition("[")[0].rpartition(".")[2].strip("'\"")


def translated(job: Job, own: OwnHandler) -> Job:
    """The job, with its framework's errors and results as ours."""

    @contextmanager
    def showing() -> Iterator[None]:
        try:
            yield
        except own.visible_errors as error:
            raise ToolError(str(error)) from error

    def read(output: Any) -> Any:
        with suppress(ValueError, KeyError, UsageError):  # a malformed file goes as it was written
            return own.read_output(output) if own.read_output else output
        return output

    async def arun() -> Any:
        with showing():
            return read(await job())

    def run() -> Any:
        with showing():
            return read(job())

    return arun if inspect.iscoroutinefunction(job) else run
