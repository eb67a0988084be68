"""The tools that a target now refuses, or that now have to go to it without strict mode."""

from collections.abc import Iterable, Iterator

from schemalint.changes.difference import Difference
from schemalint.changes.matching import file_of, name_of, server_of
from schemalint.changes.tools import of_tool
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.targets import Target
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration, Request

_Key = tuple[str | None, str, str]  # the server, the tool, and "refused" or "not-strict"


def setbacks(
    old: list[Declaration], new: list[Declaration], targets: Iterable[Target], model: str | None
) -> Iterator[Difference]:
    """They break no caller, so their verdict is "compatible"."""
    for target in targets:
        if troubles := dict(_troubles(new, target, model)):
            known = {key for key, _ in _troubles(old, target, model)}
            for (server, name, kind), difference in troubles.items():
                if known.isdisjoint([(server, name, kind), (None, name, kind)]):
                    yield difference


def _troubles(
    tools: list[Declaration], target: Target, model: str | None
) -> Iterator[tuple[_Key, Difference]]:
    linter, options = Linter((target,), None, model), Options((target,), model=model)
    for tool in tools:
        request = Request(outputs=[tool]) if tool.output else Request([tool])
        if error := next((f for f in linter.lint(request) if f.severity == "error"), None):
            message = f"as it is written, {error.message}"
            yield (server_of(tool), name_of(tool), "refused"), of_tool(tool, message)
    lists: dict[str, list[Declaration]] = {}
    for tool in tools if target.is_strict else ():
        if not tool.output:
            lists.setdefault(server_of(tool) or file_of(tool), []).append(tool)
    for together in lists.values():
        for tool, reason in _without_strict_mode(together, options):
            message = f"for {target.name}, it is now {reason}"
            yield (server_of(tool), name_of(tool), "not-strict"), of_tool(tool, message)


def _without_strict_mode(
    tools: list[Declaration], options: Options
) -> Iterator[tuple[Declaration, str]]:
    """The tools are converted together where they can be, since they share a request's limits."""
    try:
        changes = Catalogue(Request(tools), options).changes
    except SchemalintError:
        for tool in tools if len(tools) > 1 else ():
            yield from _without_strict_mode([tool], options)
        return
    reasons = {change.tool: change.message for change in changes if change.kind == "not-strict"}
    yield from ((tool, reasons[tool.name]) for tool in tools if tool.name in reasons)
