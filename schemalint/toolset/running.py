"""Runs the job of each call. Whatever a handler returns or raises becomes a result at once."""

import inspect
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError
from schemalint.toolset.handler_output import snapshot
from schemalint.toolset.handlers import Job
from schemalint.wire.results import Result

_ASYNC = "a handler is async, so use `await toolset.arun(...)`"


def run_jobs(calls: Sequence[Call], jobs: Sequence[Job]) -> list[Result]:
    if any(map(inspect.iscoroutinefunction, jobs)):
        raise UsageError(_ASYNC)
    results = []
    for call, job in zip(calls, jobs, strict=True):
        started = _start(call, job)
        if inspect.iscoroutine(started):
            started.close()
        if not isinstance(started, Result):
            raise UsageError(_ASYNC)
        results.append(started)
    return results


async def arun_jobs(calls: Sequence[Call], jobs: Sequence[Job], concurrent: bool) -> list[Result]:
    pairs = list(zip(calls, jobs, strict=True))
    if concurrent:
        return await _run_together(pairs)
    return [result for pair in pairs for result in await _run_together([pair])]


async def _run_together(pairs: list[tuple[Call, Job]]) -> list[Result]:
    """Gives each handler a task, to tell a cancelled handler from a cancelled caller.

    `gather` raises when the caller is cancelled, and returns the error when only a handler is.
    """
    import asyncio

    attempts = [_attempt(call, job) for call, job in pairs]
    outcomes = await asyncio.gather(*attempts, return_exceptions=True)
    return [
        _failure(call, outcome) if isinstance(outcome, BaseException) else outcome
        for (call, _), outcome in zip(pairs, outcomes, strict=True)
    ]


async def _attempt(call: Call, job: Job) -> Result:
    import asyncio

    # A thread has to catch its own errors: a future that is given StopIteration never ends.
    is_async = inspect.iscoroutinefunction(job)
    started = job() if is_async else await asyncio.to_thread(_start, call, job)
    return started if isinstance(started, Result) else _success(call, await started)


def _start(call: Call, job: Job) -> Any:
    """The result, or an awaitable if the handler turns out to be async."""
    try:
        output = job()
        return output if inspect.isawaitable(output) else _success(call, output)
    except BaseException as error:
        return _failure(call, error)


def _success(call: Call, output: Any) -> Result:
    # A generator does its work, and may fail, only as it is read.
    return snapshot(call.name, list(output) if isinstance(output, Iterator) else output)


def _failure(call: Call, error: BaseException) -> Result:
    """The error as a result. One that should end the program, like SystemExit, is raised."""
    if not isinstance(error, Exception):
        import asyncio

        if not isinstance(error, asyncio.CancelledError):
            raise error
    if not isinstance(error, ToolError):  # its text may hold what the model should not see
        logging.getLogger("schemalint").error("the handler of %r failed", call.name, exc_info=error)
    return snapshot(call.name, error)
