"""`schemalint.Toolset`."""

from collections.abc import Iterable
from typing import Any, Literal, Self

import msgspec

from schemalint.arguments.call import Call
from schemalint.arguments.checker import Checker
from schemalint.cache import Cache, cached_property
from schemalint.downgrade.changes import Change
from schemalint.errors import UsageError
from schemalint.python.objects import reads_files, survey
from schemalint.targets import TargetName, get_targets
from schemalint.text import unknown
from schemalint.toolset.catalogue import Catalogue, Skipped
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.handler_output import snapshot
from schemalint.toolset.handlers import Handlers, job_for
from schemalint.toolset.history import result_messages, turn_messages
from schemalint.toolset.jobs import Job
from schemalint.toolset.known_tools import catalogue_of
from schemalint.toolset.options import Options
from schemalint.toolset.running import arun_jobs, run_jobs
from schemalint.toolset.stream import Stream
from schemalint.toolset.turn import Turn, check_named, read_turn

_MODES = ("auto", "required", "none")
_catalogues: Cache[Catalogue] = Cache(entries=1024)


class Toolset:
    """Tools converted for a target, and the way back for the model's calls.

    docs/library.md describes the options. A toolset is safe to share between threads.
    """

    def __init__(
        self,
        tools: Any,
        target: TargetName | Iterable[TargetName],
        *,
        api: str | None = None,
        model: str | None = None,
        extra: Literal["forbid", "allow"] = "forbid",
        formats: bool = True,
        inline_refs: bool | None = None,
        lossless: bool = False,
        on_error: Literal["raise", "skip"] = "raise",
        null_is_omitted: bool = False,
    ) -> None:
        options = Options(
            get_targets(target),
            api=api,
            model=model,
            inline_refs=inline_refs,
            extra=extra,
            formats=formats,
            lossless=lossless,
            on_error=on_error,
            null_is_omitted=null_is_omitted,
        )
        self._convert(tools, options)

    @classmethod
    def _of(cls, tools: Any, options: Options) -> Self:
        toolset = cls.__new__(cls)
        toolset._convert(tools, options)
        return toolset

    def _convert(self, tools: Any, options: Options) -> None:
        content, self._own_handlers = survey(tools)
        encoded, special = content
        key = (encoded, special, options)
        if (catalogue := _catalogues.get(key)) is None:
            catalogue = catalogue_of(tools, content, options)
            if not (special and reads_files(special)):
                _catalogues.put(key, catalogue, len(encoded))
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
        """What was rewritten."""
        return list(self._catalogue.changes)

    @property
    def skipped(self) -> list[Skipped]:
        """The tools that `on_error="skip"` left out, and why."""
        return list(self._catalogue.skipped)

    def sent_name(self, name: str) -> str:
        """The name that the model sees for a tool."""
        return self._tool(name).sent_name

    def encode(self, name: str, arguments: Any) -> Any:
        """Original arguments as the model would send them."""
        return self._tool(name).encode(arguments)

    def _tool(self, name: str) -> ConvertedTool:
        if name not in self._catalogue.by_name:
            raise UsageError(unknown("tool", str(name), self._catalogue.by_name))
        return self._catalogue.by_name[name]

    def tool_choice(self, mode: str | None = None, *, name: str | None = None) -> Any:
        """The API's form of "auto", "required" or "none", or of forcing the tool `name`."""
        if (mode not in (None, "required")) if name else (mode not in _MODES):
            raise UsageError('give a mode ("auto", "required" or "none"), or name=')
        mode = "named" if name else mode or ""
        choice = self._catalogue.wire.write_choice(mode, self.sent_name(name) if name else None)
        self._check_choice(mode)
        return choice

    def _check_choice(self, mode: str) -> None:
        if self._catalogue.ordinary.avoids("unsupported-tool-choice", mode):
            raise UsageError(f'this model has no tool choice "{mode}"; use "auto", and ask for it')

    def validate(self, name: str, arguments: Any, repair: bool = True) -> Call:
        """Parses and restores arguments as the model sent them, and checks them."""
        try:
            checker = self._checkers[name]
        except (KeyError, TypeError):
            if not isinstance(name, str) or name not in self._catalogue.by_name:
                return check_named(self._catalogue, str(name), arguments, repair)
            checker = self._checkers[name] = self._catalogue.by_name[name].checker
        return checker.check(arguments, repair)

    def read(self, reply: Any) -> Turn:
        """The calls in a reply, and whether the model has finished."""
        return read_turn(self._catalogue, reply)

    def calls(self, reply: Any) -> list[Call]:
        """The calls in a reply, under the ids that it gives them."""
        return read_turn(self._catalogue, reply, legal_ids=False).calls

    def stream(self) -> Stream:
        """A collector for one streamed reply."""
        return Stream(self._catalogue)

    def results(self, pairs: Iterable[tuple[Call, Any]]) -> list[Any]:
        """The messages that answer `(call, output)` pairs. A ToolError marks a failure."""
        taken = [(call, snapshot(call.name, output)) for call, output in pairs]
        return result_messages(self._catalogue, taken)

    def run(self, reply: Any, handlers: Handlers | None = None) -> list[Any]:
        """Runs the valid calls of a reply or a Turn. Returns the model's turn and every result."""
        turn, jobs = self._plan(reply, handlers)
        messages = turn_messages(turn)
        return messages + self.results(zip(turn.calls, run_jobs(turn.calls, jobs), strict=True))

    async def arun(
        self, reply: Any, handlers: Handlers | None = None, *, concurrent: bool = False
    ) -> list[Any]:
        """As `run`, for async handlers too. A plain function gets a thread.

        Each call starts when the one before it has ended, unless `concurrent` starts all at once.
        """
        turn, jobs = self._plan(reply, handlers)
        messages = turn_messages(turn)
        results = await arun_jobs(turn.calls, jobs, concurrent)
        return messages + self.results(zip(turn.calls, results, strict=True))

    def _plan(self, reply: Any, handlers: Handlers | None) -> tuple[Turn, list[Job]]:
        """The turn, and what to do for each call. A missing handler raises before any runs."""
        turn = reply if isinstance(reply, Turn) else self.read(reply)
        ours, theirs = self._catalogue, turn._catalogue
        if theirs is not ours and (theirs.encoded, theirs.options) != (ours.encoded, ours.options):
            raise UsageError("this turn was read by a toolset with other tools or options")
        return turn, [job_for(call, handlers, ours, self._own_handlers) for call in turn.calls]
