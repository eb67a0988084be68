"""Sends the samples, and notes what the server refuses and what it accepts."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from schemalint.commands.probe.connection import EndpointClient, ServerError, TooLong
from schemalint.commands.probe.questions import Questions, Tools, control_tool
from schemalint.commands.probe.refusals import tipping_point
from schemalint.commands.probe.samples import LimitSample, Sample, Spellings, samples
from schemalint.commands.probe.target_file import ProbeRecord, SampleResult
from schemalint.linting.engine import Linter
from schemalint.targets import Target
from schemalint.wire.registry import get_wire
from schemalint.wire.tools import Declaration, Request


class Learner:
    """Sends each sample, and records the answer.

    It skips a sample that has a fault which the server has refused already, since that refusal
    would be blamed on the wrong feature.
    """

    def __init__(self, connection: EndpointClient, base: Target) -> None:
        self._wire, self._base = get_wire(connection.api), base
        self.record = ProbeRecord(base, connection.api, connection.model, connection.address)
        self.doubts: list[str] = []  # about the samples that gave no answer
        self._refused: list[tuple[Sample, list[Declaration]]] = []
        self._questions = Questions(connection, lambda tool: self._written([tool]))

    def run(self) -> None:
        data = samples()
        for cases in filter(self._applies, data.cases):
            for value, text in cases.values.items():
                self._try(cases, value, text)
        self._try_unused()
        for spellings in filter(self._applies, data.spellings):
            self._try_spellings(spellings)
        for limit in filter(self._applies, data.limits):
            try:
                self._measure(limit)
            except ServerError as error:
                self._give_up(limit, limit.value, error)
        self._questions.confirm(self._written(tools) for _, tools in self._refused)

    def _applies(self, sample: Sample) -> bool:
        return self._base.is_strict or not sample.strict

    def _try(self, sample: Sample, value: str, text: str, forbids: str | None = None) -> None:
        tools = self._tools(sample, text)
        if self._is_accounted_for(tools):
            return
        try:
            words = self._refusal(tools)
        except (ServerError, TooLong) as error:
            self._give_up(sample, value, error)
        else:
            self._note(SampleResult(sample, value, words, forbids=forbids), tools)

    def _try_spellings(self, spellings: Spellings) -> None:
        for text, forbids in spellings.texts.items():
            self._try(spellings, spellings.value, spellings.with_text(text), forbids)

    def _try_unused(self) -> None:
        """Finds out whether a refused property passes as a definition that nothing refers to."""
        if refused := [tools for sample, tools in self._refused if sample.of == "property"]:
            tool = control_tool(self._questions.closed)
            tool.schema["$defs"] = {"Unused": refused[0][0].schema["properties"]["a"]}
            with suppress(ServerError):
                self.record.skips_unused = not self._refusal([tool])

    def _measure(self, limit: LimitSample) -> None:
        def tools(size: int) -> list[Declaration]:
            return self._tools(limit, limit.of_size(size))

        most = limit.most
        if self._is_accounted_for(tools(most)):
            most = _largest(most, lambda size: self._is_accounted_for(tools(size)))
        while most:
            try:
                if not self._refusal(tools(most)):
                    self._note(SampleResult(limit, limit.value, None, most + limit.plus), [])
                elif size := _largest(most, lambda size: self._refusal(tools(size)), limit.likely):
                    over = tools(size + 1)
                    self._note(
                        SampleResult(limit, limit.value, self._refusal(over), size + limit.plus),
                        over,
                    )
                return
            except TooLong:  # that is a limit of the model's, and no fact about schemas
                most //= 2

    def _note(self, answer: SampleResult, tools: list[Declaration]) -> None:
        self.record.answers.append(answer)
        if answer.words:
            self._refused.append((answer.sample, tools))

    def _give_up(self, sample: Sample, value: str, error: Exception) -> None:
        self._questions.confirm()  # goes on only if the trouble is with this sample alone
        self.record.unanswered.append((sample.rule, value))
        self.doubts.append(f"the file has no fact about {sample.rule} ({value}): {error}")

    def _is_accounted_for(self, tools: list[Declaration]) -> bool:
        return bool(Linter((self.record.refusals(),)).lint(Request(tools)))

    def _tools(self, sample: Sample, text: str) -> list[Declaration]:
        return sample.tools(text, self._questions.closed)

    def _refusal(self, tools: list[Declaration]) -> str | None:
        return self._questions.refusal(self._written(tools))

    def _written(self, tools: list[Declaration]) -> Tools:
        """The tools in the API's form, with their schemas unconverted."""
        strict = (self._base.is_strict and self._wire.api.has_strict) or None
        dialect = "openapi" if self._base.dialect == "openapi" else None
        marked = (replace(tool, strict=strict, dialect=dialect) for tool in tools)
        return self._wire.write_list([(self._wire.write_tool(tool), None) for tool in marked])


def _largest(too_large: int, fails: Callable[[int], object], likely: Sequence[int] = ()) -> int:
    """The largest size that does not fail, or 0. The `likely` sizes are tried first."""
    marks = [size + step for size in likely for step in (0, 1) if size + step < too_large]
    marks.append(too_large)
    index = tipping_point(marks, lambda some: fails(some[-1]))
    sizes = range(1, marks[index] + 1)
    return tipping_point(sizes, lambda some: fails(some[-1]), marks[index - 1] if index else 0)
