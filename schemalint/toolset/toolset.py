"""`schemalint.Toolset`."""

from collections.abc import Iterable
from typing import Any, Literal, Unpack

import msgspec

from schemalint.arguments.call import Call
from schemalint.arguments.checker import Checker
from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change
from schemalint.toolset.catalogue import Catalogue, Skipped
from schemalint.toolset.catalogue_cache import catalogue_for
from schemalint.toolset.handler_output import snapshot
from schemalint.toolset.handlers import Handlers, Job, job_for
from schemalint.toolset.notices import report_losses, reported
from schemalint.toolset.options import TargetNames, ToolsetOptions, options_for
from schemalint.toolset.running import arun_jobs, run_jobs
from schemalint.toolset.stream import Stream
from schemalint.toolset.turn import Turn, check_named, read_turn
from schemalint.toolset.turn_messages import result_messages, turn_messages

ToolChoiceMode = Literal["auto", "required", "none"]


class Toolset:
    """Tools converted for a target, and the way back for the model's calls.

    Send `tools` with the request, and give the reply to `read` or `run`. Each call comes back under
    its original name and in its original shape, checked against the original schema. A toolset is
    cheap to build again, and safe to share between threads.

    Args:
        tools: One tool, a list of them or a request body, in any provider's format. A bare schema,
            a `pathlib.Path`, Python functions and types, and frameworks' tools are taken too.
        target: A target's name such as "openai-strict", the path of a target file, or a list of
            those. The tools then suit them all.
        **options: Any of `ToolsetOptions`: `api`, `model`, `extra`, `formats`, `inline_refs`,
            `null_is_omitted`, `lossless` and `on_error`.

    Raises:
        ConversionError: A tool cannot be put in a form that the target takes.
        InputError: `tools` cannot be read as tools.
        UsageError: The target or an option is unknown.
    """

    def __init__(self, tools: Any, target: TargetNames, **options: Unpack[ToolsetOptions]) -> None:
        self._use(catalogue_for(tools, options_for(target, options)))
        if losses := self._catalogue.losses:
            report_losses(losses)

    def _use(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._checkers: dict[str, Checker] = {}  # the shortest way to those in use

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_checkers": {}}

    @cached_property
    def tools(self) -> list[Any]:
        """The value for the API's `tools` field."""
        listed: list[Any] = msgspec.json.decode(self._catalogue.encoded)
        return listed

    @property
    def changes(self) -> list[Change]:
        """What was rewritten for the target."""
        return list(self._catalogue.changes)

    @property
    def skipped(self) -> list[Skipped]:
        """The tools that `on_error="skip"` left out, and why."""
        return list(self._catalogue.skipped)

    def sent_name(self, name: str) -> str:
        """The name that the model sees for a tool. Raises UsageError if there is no such tool."""
        return self._catalogue.tool(name).sent.name

    def encode(self, name: str, arguments: Any) -> Any:
        """Original arguments as the model would send them, as for an example in a prompt.

        Raises ConversionError if they are invalid, or if any of them would be lost.
        """
        return self._catalogue.tool(name).encode(arguments)

    def tool_choice(self, mode: ToolChoiceMode | None = None, *, name: str | None = None) -> Any:
        """The API's form of "auto", "required" or "none", or of forcing the tool `name`.

        Raises UsageError if the model has no such choice.
        """
        return self._catalogue.tool_choice(mode, name)

    def validate(self, name: str, arguments: Any, repair: bool = True) -> Call:
        """Parses and restores arguments as the model sent them, and checks them.

        Args:
            name: The tool's name as sent, or the original one.
            arguments: JSON text, or a value that is already parsed.
            repair: Whether to mend slips that can be read in only one way, such as a code fence.
        """
        try:
            checker = self._checkers[name]
        except (KeyError, TypeError):
            if not isinstance(name, str) or name not in self._catalogue.by_name:
                return reported(check_named(self._catalogue, str(name), arguments, repair))
            checker = self._checkers[name] = self._catalogue.by_name[name].checker
        call = checker.check(arguments, repair)
        return call if call.ok and not call.repairs else reported(call)

    def read(self, reply: Any) -> Turn:
        """The checked calls in a reply, and whether the model has finished.

        `reply` is JSON or the SDK's object. Raises InputError if it is not in the API's format.
        """
        return read_turn(self._catalogue, reply)

    def calls(self, reply: Any) -> list[Call]:
        """The checked calls in a reply, under the ids that it gives them."""
        return read_turn(self._catalogue, reply, legal_ids=False).calls

    def stream(self) -> Stream:
        """A collector for one streamed reply. Call its `feed` with each event, and then `read`."""
        return Stream(self._catalogue)

    def results(self, pairs: Iterable[tuple[Call, Any]]) -> list[Any]:
        """The messages that answer `(call, output)` pairs. A ToolError marks a failure."""
        taken = [(call, snapshot(call.name, output)) for call, output in pairs]
        return result_messages(self._catalogue, taken)

    def run(self, reply: Any, handlers: Handlers | None = None) -> list[Any]:
        """Runs the valid calls of a reply or a Turn, in order.

        Args:
            reply: The provider's reply, or the `Turn` that `read` made of it.
            handlers: Functions by tool name, which take the arguments as keywords; or one function
                that takes each `Call`. A Python function that is a tool needs none.

        Returns:
            The messages to add to the history: the model's turn, and a result for every call. An
            invalid call's result is its feedback, and a handler's exception is an error result.

        Raises:
            UsageError: A call has no handler, and then none has run; or a handler is async.
        """
        calls, messages, jobs = self._plan(reply, handlers)
        return messages + self.results(zip(calls, run_jobs(calls, jobs), strict=True))

    async def arun(
        self, reply: Any, handlers: Handlers | None = None, *, concurrent: bool = False
    ) -> list[Any]:
        """As `run`, for async handlers too. A plain function gets a thread.

        Each call starts when the one before it has ended, unless `concurrent` starts all at once.
        """
        calls, messages, jobs = self._plan(reply, handlers)
        results = await arun_jobs(calls, jobs, concurrent)
        return messages + self.results(zip(calls, results, strict=True))

    def _plan(
        self, reply: Any, handlers: Handlers | None
    ) -> tuple[list[Call], list[Any], list[Job]]:
        """A turn's calls, its messages, and what to run for each call."""
        turn = reply if isinstance(reply, Turn) else self.read(reply)
        messages = turn_messages(self._catalogue, turn)
        jobs = [job_for(call, handlers, self._catalogue) for call in turn.calls]
        return turn.calls, messages, jobs


def toolset_of(catalogue: Catalogue) -> Toolset:
    """The public face of a catalogue that is already made."""
    toolset = Toolset.__new__(Toolset)
    toolset._use(catalogue)
    return toolset


def catalogue_in(toolset: Toolset) -> Catalogue:
    """A toolset's options and compiled tools, for the rest of the package."""
    return toolset._catalogue
