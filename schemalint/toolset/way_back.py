"""Decides what the app gets for each call and answer. docs/gateway.md has the table."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any

from schemalint import jsondata
from schemalint.arguments.call import Call
from schemalint.errors import ConversionError, InputError, RestoreError
from schemalint.jsondata import Json
from schemalint.text import clip
from schemalint.toolset.changed_tools import ChangedTools, defined, original_key
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.notices import Notice, about_repairs

Report = Callable[[Notice], None]
_MOST_PROBLEMS = 3  # in an error's text


class WayBack:
    """Restores and checks the values of one changed tool, or of a structured answer."""

    def __init__(self, tool: CompiledTool, report: Report) -> None:
        self._tool, self._report = tool, report
        self.group, self.name = original_key(tool)
        self.is_reshaped, self.is_strict = tool.reshapes, tool.definition.strict is True

    def definition(self) -> Json:
        return defined(self._tool.definition)

    def restore(self, text: str, may_repair: bool = True) -> str:
        """The JSON text for the app, which is `text` itself if it needs no change."""
        try:
            call = self._tool.check(text, may_repair)
        except ConversionError as error:  # no validator can be made for its schema
            if self.is_reshaped:
                raise self.refusal(error.reason, "schema") from None
            return text
        if not call.ok:
            return self._invalid(text, call)
        if not call.repairs:
            return _written(call.arguments, text) if self.is_reshaped else text
        if text.strip():
            for notice in about_repairs(self.name, call.repairs):
                self._report(notice)
        return jsondata.encode(call.arguments).decode()

    def _invalid(self, text: str, call: Call) -> str:
        """An app that did not ask for strict mode has its own checks, and may be more lenient."""
        restored = None if self.is_strict else self._unjudged(text)
        if restored is None:
            # What keeps it from being restored comes first.
            problems = sorted(call.problems, key=lambda problem: problem.cause != "restore")
            said = [f"{p.pointer}: {p.message}" for p in problems[:_MOST_PROBLEMS]]
            reason = "; ".join(clip(own.removeprefix(": "), 300) for own in said)
            raise self.refusal(reason, problems[0].cause)
        self._report(Notice("invalid", self.name, call.problems[0].cause))
        return restored

    def _unjudged(self, text: str) -> str | None:
        is_bare_call = not (text.strip() or self._tool.definition.output)
        if is_bare_call or not self.is_reshaped:
            return text
        try:
            sent = jsondata.parse(text.encode())
            if type(sent) is not dict and not self._tool.definition.output:
                return None  # the converted shape may be somewhere inside it
            restored = self._tool.restore(sent)
        except (ValueError, InputError, RecursionError):
            return None
        return _written(restored.arguments, text) if restored.restored else None

    def note_cut_off(self) -> None:
        self._report(Notice("cut-off", self.name, "stopped"))

    def refusal(self, reason: str, cause: str) -> RestoreError:
        self._report(Notice("refusal", self.name, cause))
        kind = "output" if self._tool.definition.output else "tool"
        name = f"{self.group}.{self.name}" if self.group else self.name
        return RestoreError(reason, name, cause, kind)


def _written(value: Any, text: str) -> str:
    is_same = jsondata.same(value, jsondata.parse(text.encode()))
    return text if is_same else jsondata.encode(value).decode()


class WaysBack:
    """Finds the `WayBack` for each call and answer of one reply."""

    def __init__(
        self, tools: ChangedTools, output: CompiledTool | None, echoes: Json, report: Report
    ) -> None:
        self._tools, self._report, self.echoes = tools, report, echoes
        self.answer = WayBack(output, report) if output else None
        self._made: dict[int, WayBack] = {}

    def find(self, name: Any, group: Any = None) -> WayBack | None:
        if (tool := self._tools.as_called(name, group)) is None:
            return None
        if id(tool) not in self._made:
            self._made[id(tool)] = WayBack(tool, self._report)
        return self._made[id(tool)]

    def may_go_on(self, name: str) -> bool:
        names = self._tools.sent_names
        position = bisect_right(names, name)
        return position < len(names) and names[position].startswith(name)
