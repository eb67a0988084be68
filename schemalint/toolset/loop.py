"""What an agent's loop needs: calls out of replies, and results back in."""

import inspect
import logging
from collections.abc import Callable, Iterable
from copy import deepcopy
from functools import cached_property
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.arguments import feedback
from schemalint.arguments.call import Call, Problem
from schemalint.arguments.checker import Checker
from schemalint.downgrade.changes import Change
from schemalint.errors import InputError, ToolError, UsageError
from schemalint.jsondata import Json
from schemalint.text import unknown
from schemalint.toolset.catalogue import Catalogue, Skipped
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.handlers import Handlers, job_for
from schemalint.toolset.stream import MALFORMED, Stream, as_json
from schemalint.wire.base import RawCall, Result

_MODES = ("auto", "required", "none")
_PLAIN_FAILURE = "The tool failed because of an internal error."


class Loop:
    """The behaviour of a Toolset, given its converted tools."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._checkers: dict[str, Checker] = {}  # the shortest way to those in use

    @cached_property
    def tools(self) -> list[Any]:
        """The value for the API's `tools` field."""
        listed: list[Any] = msgspec.json.decode(self._catalogue.encoded)
        return listed

    @property
    def changes(self) -> list[Change]:
        """What was rewritten."""
        return list(self._catalogue.changes)

    @property
    def skipped(self) -> list[Skipped]:
        """The tools that `on_error="skip"` left out, and why."""
        return list(self._catalogue.skipped)

    def validate(self, name: str, arguments: Any, repair: bool = True) -> Call:
        """Parses and restores arguments as the model sent them, and checks them."""
        try:
            checker = self._checkers[name]
        except (KeyError, TypeError):
            if not isinstance(name, str) or name not in self._catalogue.by_name:
                return self._unknown_tool(str(name), arguments)
            checker = self._checkers[name] = self._catalogue.by_name[name].checker
        return checker.check(arguments, repair)

    def _unknown_tool(self, name: str, arguments: Any) -> Call:
        text = feedback.for_unknown_tool(name, (e.sent_name for e in self._catalogue.entries))
        return Call(
            name,
            False,
            None,
            arguments,
            problems=[Problem("", text, "unknown-tool")],
            feedback=text,
            sent_name=name,
        )

    def _entry(self, name: str) -> ConvertedTool:
        if name not in self._catalogue.by_name:
            raise UsageError(unknown("tool", str(name), self._catalogue.by_name))
        return self._catalogue.by_name[name]

    def encode(self, name: str, arguments: Any) -> Any:
        """Original arguments as the model would send them."""
        return self._entry(name).encode(arguments)

    def tool_choice(self, mode: str | None = None, *, name: str | None = None) -> Any:
        """The API's form of "auto", "required" or "none", or of forcing the tool `name`."""
        if (mode not in (None, "required")) if name else (mode not in _MODES):
            raise UsageError('give a mode ("auto", "required" or "none"), or name=')
        mode = "named" if name else mode or ""
        catalogue = self._catalogue
        choice = catalogue.wire.write_choice(mode, self._entry(name).sent_name if name else None)
        if catalogue.ordinary.avoids("unsupported-tool-choice", mode):
            raise UsageError('this model cannot be made to call a tool; use "auto", and ask for it')
        return choice

    def calls(self, reply: Any) -> list[Call]:
        """The calls in a reply. Empty when the model is done."""
        return self._calls(self._plain(reply))

    def _plain(self, reply: Any) -> Json:
        wire, plain = self._catalogue.wire, as_json(reply)
        if not wire.is_reply(plain):
            raise InputError(
                f"this is not a whole reply from {wire.name}; does api= match the client?"
            )
        return plain

    def _calls(self, reply: Json) -> list[Call]:
        try:
            found = self._catalogue.wire.calls(reply)
        except MALFORMED as error:
            raise InputError(
                f"this reply is not in the format of {self._catalogue.wire.name}"
            ) from error
        return [self.check_call(raw) for raw in found]

    def check_call(self, raw: RawCall) -> Call:
        """Checks one call that is already out of its reply."""
        catalogue, group = self._catalogue, raw.group if type(raw.group) is str else None
        entry = catalogue.by_sent_name.get((group, raw.name)) or catalogue.by_name.get(raw.name)
        if raw.failure:
            name, namespace = (entry.tool.name, entry.tool.namespace) if entry else (raw.name, None)
            problems, text = (
                [Problem("", raw.failure, "stopped")],
                feedback.for_failure(raw.failure),
            )
            call = Call(
                name, False, None, raw.arguments, namespace, problems=problems, feedback=text
            )
        elif any(built_in.name == raw.name for built_in in catalogue.built_ins) and not entry:
            # Its shape is the provider's own, and it is the client's to run.
            call = Call(raw.name, True, deepcopy(raw.arguments), raw.arguments, raw.group)
        elif entry:
            call = entry.checker.check(raw.arguments)
        else:
            call = self._unknown_tool(raw.name, raw.arguments)
        call.id, call.sent_name, call.free_text = raw.id, raw.name, raw.free_text
        return call

    def stream(self) -> Stream:
        """A collector for one streamed reply."""
        return Stream(self._catalogue.wire, self.calls)

    def results(self, pairs: Iterable[tuple[Call, Any]]) -> list[Any]:
        """The messages that answer `(call, output)` pairs. A ToolError marks a failure."""
        return self._catalogue.wire.results([_result(call, output) for call, output in pairs])

    def run(self, reply: Any, handlers: Handlers) -> list[Any]:
        """Runs the valid calls, and returns the model's turn and a result for every call."""
        turn, jobs = self._plan(reply, handlers)
        if any(inspect.iscoroutinefunction(job) for _, job in jobs):
            raise UsageError("a handler is async, so use `await toolset.arun(...)`")
        return turn + self._catalogue.wire.results([_attempt(call, job) for call, job in jobs])

    async def arun(self, reply: Any, handlers: Handlers) -> list[Any]:
        """As `run`, with the calls running concurrently. A plain function gets a thread."""
        import asyncio

        async def attempt(call: Call, job: Callable[[], Any]) -> Result:
            try:
                output = job() if inspect.iscoroutinefunction(job) else await asyncio.to_thread(job)
                return _result(call, await output if inspect.isawaitable(output) else output)
            except Exception as error:
                return _failure(call, error)

        turn, jobs = self._plan(reply, handlers)
        results = await asyncio.gather(*(attempt(call, job) for call, job in jobs))
        return turn + self._catalogue.wire.results(results)

    def _plan(self, reply: Any, handlers: Handlers) -> tuple[list[Any], list[tuple[Call, Any]]]:
        """The turn, and what to do for each call. A missing handler raises before any runs."""
        plain = self._plain(reply)
        jobs = [(call, job_for(call, handlers, self._catalogue)) for call in self._calls(plain)]
        return self._catalogue.wire.turn(deepcopy(plain)), jobs


def _attempt(call: Call, job: Callable[[], Any]) -> Result:
    try:
        return _result(call, job())
    except Exception as error:
        return _failure(call, error)


def _failure(call: Call, error: Exception) -> Result:
    if not isinstance(error, ToolError):  # its text may hold what the model should not see
        logging.getLogger("schemalint").error("the handler of %r failed", call.name, exc_info=error)
    return _result(call, error)


def _result(call: Call, output: Any) -> Result:
    name = call.name if call.sent_name is None else call.sent_name
    raw = RawCall(call.id, name, call.raw, free_text=call.free_text)
    if isinstance(output, BaseException):
        text = str(output) if isinstance(output, ToolError) else _PLAIN_FAILURE
        unknown_tool = any(problem.cause == "unknown-tool" for problem in call.problems)
        return Result(raw, text or "The tool failed.", True, unknown_tool)
    if type(output) is str:
        return Result(raw, output)
    return Result(raw, jsondata.copy(output, jsondata.encode(output, _output_as_json)))


def _output_as_json(value: Any) -> Any:
    # Unlike an SDK's object, a handler's model means its nulls.
    return (
        value.model_dump(mode="json")
        if hasattr(value, "model_dump")
        else jsondata.dump_object(value)
    )
