"""Finds which of the user's tools a server refuses, and for which keyword."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from schemalint import jsondata
from schemalint.commands.probe import RULE
from schemalint.commands.probe.parts import Parts, ToolPiece
from schemalint.commands.probe.questions import Questions, Tools
from schemalint.errors import ConversionError
from schemalint.jsondata import escape, to_steps
from schemalint.linting.findings import Finding
from schemalint.text import counted, show
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration, Request

Item = TypeVar("Item")
_WHOLE = ToolPiece("field", None, "name")
_LEARN = "run `schemalint probe --learn FILE` and convert for that file"


def converted(tools: Sequence[Declaration], options: Options) -> Tools:
    written: Tools = jsondata.parse(Catalogue(Request(list(tools)), options).encoded)
    return written


def tipping_point(
    items: Sequence[Item], refusal: Callable[[Sequence[Item]], object], accepted: int = 0
) -> int:
    """The index of an item that turns an accepted start of `items` into a refused one.

    All of them together are known to be refused, and the first `accepted` not to be.
    """
    indexes = range(len(items) - 1)
    return bisect_left(indexes, True, accepted, key=lambda index: bool(refusal(items[: index + 1])))


class RefusalSearch:
    """Bisects the tools, and then the parts of one, to find what the server refuses.

    Each trial is converted anew, so a finding points into the tool as the user wrote it.
    """

    def __init__(self, questions: Questions, options: Options) -> None:
        self._questions, self._options = questions, options

    def findings(self, tools: list[Declaration]) -> Iterator[tuple[Declaration, Finding]]:
        while tools and self._refusal(tools):
            index = tipping_point(tools, self._refusal)
            tool = tools[index]
            if self._refusal([tool]):
                yield from ((tool, finding) for finding in self._within(tool))
                tools = tools[index + 1 :]
            else:
                subject = f"this tool after {counted(index, 'other')}, though not alone"
                help = f"send fewer or smaller tools in one request, or {_LEARN}"
                yield tool, self._finding(tool, _WHOLE, tools[: index + 1], subject, help)
                tools = tools[index:]

    def _within(self, tool: Declaration) -> Iterator[Finding]:
        parts = Parts(tool, self._questions.closed)
        kept, accepted = list(parts.in_order), 0

        def refusal(some: Sequence[ToolPiece]) -> str | None:
            return self._refusal([parts.only(some)])

        if not refusal(kept):  # taking it apart corrected it, so no part can be blamed
            yield self._finding(tool, _WHOLE, [tool], "this tool", _LEARN)
        while accepted < len(kept) and refusal(kept):
            index = end = tipping_point(kept, refusal, accepted)
            part = kept[index]
            while end < len(kept) and kept[end].pointer == part.pointer:
                end += 1
            if not refusal(kept[:end]):  # a later keyword of this node makes it acceptable
                accepted = end
                continue
            trial, help = [parts.only(kept[: index + 1])], f"change it, or {_LEARN}"
            yield self._finding(tool, part, trial, _subject(part, parts), help)
            del kept[accepted := index]

    def _refusal(self, tools: Sequence[Declaration]) -> str | None:
        try:
            return self._questions.refusal(converted(tools, self._options))
        except ConversionError:  # as when the chosen parts allow no value at all
            return None

    def _finding(
        self, tool: Declaration, part: ToolPiece, trial: list[Declaration], subject: str, help: str
    ) -> Finding:
        self._questions.confirm([converted(trial, self._options)])
        holder = tool.path if part.pointer is None else tool.schema_path + part.pointer
        return Finding(
            rule=RULE,
            severity="error",
            targets=tuple(target.name for target in self._options.targets),
            tool=tool.name,
            pointer=part.pointer,
            path=f"{holder}/{escape(part.keyword)}" if part.keyword else holder,
            keyword=part.keyword,
            message=f"the server refuses {subject}. It says: {self._refusal(trial)}",
            help=help,
            file=tool.file,
        )


def _subject(part: ToolPiece, parts: Parts) -> str:
    if part.kind == "key":
        return f"the property {show(to_steps(part.pointer or '')[-1])}"
    value = parts.value_of(part)
    if part.keyword is None:
        return f"the schema {show(value)}" if part.pointer else "the root of the schema"
    is_short = type(value) is not dict and len(show(value, 61)) <= 60
    return show(part.keyword) + (f": {show(value)}" if is_short or type(value) is str else "")
