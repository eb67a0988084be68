"""How each tool, and all of them in one request, fare on each target."""

import sys
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from schemalint.cache import Cache, cached_property
from schemalint.commands.inputs import Progress, Scope
from schemalint.commands.workers import in_shares
from schemalint.downgrade.changes import LOSSY
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.linting.rules.references import DANGLING_REFERENCE, FILE_REFERENCE, REMOTE_REFERENCE
from schemalint.linting.rules.validity import INVALID_SCHEMA
from schemalint.targets import Target, get_targets, target_names
from schemalint.text import outline
from schemalint.toolset.catalogue import Catalogue, Uncompiled
from schemalint.toolset.compiler import Compiler
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration, Request, define

Status = Literal["as-is", "converted", "local-checks", "cannot"]
# Whatever a provider makes of these, the model does not get the schema that was meant.
_BROKEN = {
    rule.name for rule in (INVALID_SCHEMA, DANGLING_REFERENCE, REMOTE_REFERENCE, FILE_REFERENCE)
}


class Cell(msgspec.Struct, omit_defaults=True):
    status: Status
    reason: str | None = None


class Row(msgspec.Struct):
    tool: str
    file: str | None
    targets: dict[str, Cell]


class Table(NamedTuple):
    targets: list[str]
    rows: list[Row]
    request: dict[str, Cell]
    sizes: dict[str, int | None]  # of the tools that can be converted, as compact JSON
    remarks: list[str]


def compare(scope: Scope, progress: Progress) -> Table:
    request = scope.request()
    targets = [*get_targets(scope.setting(lambda config: config.targets, "-t") or target_names())]
    prefix = scope.setting(lambda config: config.name_prefix, "the paths")
    work = partial(_columns, request, scope.model or request.model, prefix)
    shares = in_shares(work, targets, progress(targets, "targets"), len(request.tools))
    columns = dict(column for share in shares for column in share)
    rows = [
        Row(_name(tool), tool.file, {name: own.tools[index] for name, own in columns.items()})
        for index, tool in enumerate(request.tools)
    ]
    whole = {name: own.whole for name, own in columns.items()}
    sizes = {name: own.size for name, own in columns.items()}
    return Table(list(columns), rows, whole, sizes, scope.remarks)


def _name(tool: Declaration) -> str:
    return tool.name if type(tool.name) is str else outline(tool.name)


class _Column(NamedTuple):
    tools: list[Cell]
    whole: Cell
    size: int | None


def _columns(
    request: Request, model: str | None, prefix: str, targets: Iterable[Target]
) -> list[tuple[str, _Column]]:
    tools = list(map(_defined, request.tools))
    linters = (Linter((target,), None, model, prefix) for target in targets)
    return [(linter.targets[0].name, _column(request, tools, linter)) for linter in linters]


def _defined(tool: Declaration) -> Uncompiled:
    """Once for all the targets. A malformed tool stays as it is, and each trial then says why."""
    try:
        return define(tool) if type(tool.name) is str and tool.name else tool
    except SchemalintError:
        return tool


def _column(request: Request, tools: list[Uncompiled], linter: Linter) -> _Column:
    # Each tool is tried alone and then among the others, and is compiled only once for both.
    options = Options(linter.targets, model=linter.model)
    compiler = Compiler(options, linter.model, memory=Cache(sys.maxsize, sys.maxsize))
    each = [
        _Trial(Request([declared]), [tool], linter, compiler)
        for declared, tool in zip(request.tools, tools, strict=True)
    ]
    cells, whole = [trial.cell() for trial in each], _Trial(request, tools, linter, compiler)
    # What stops one tool stops the request, which then need not be linted too.
    obstacle = next((cell.reason for cell in cells if cell.reason), None)
    size = whole.size() or sum(trial.size() for trial in each) or None
    return _Column(cells, whole.cell(obstacle), size)


class _Trial:
    """Some tools on one target. They are converted only if the answer needs that."""

    def __init__(
        self, request: Request, tools: list[Uncompiled], linter: Linter, compiler: Compiler
    ) -> None:
        self.request, self.tools, self.linter, self.compiler = request, tools, linter, compiler

    @cached_property
    def converted(self) -> Catalogue | SchemalintError:
        options = self.compiler.options
        try:
            return Catalogue(self.request, options, tools=self.tools, compiler=self.compiler)
        except SchemalintError as error:
            return error

    def size(self) -> int:
        return len(self.converted.encoded) if isinstance(self.converted, Catalogue) else 0

    def cell(self, obstacle: str | None = None) -> Cell:
        try:
            obstacle = obstacle or next(self._obstacles(), None)
        except SchemalintError as error:
            return Cell("cannot", str(error))
        if obstacle is None:
            return Cell("as-is")
        if not isinstance(self.converted, Catalogue):
            return Cell("cannot", str(self.converted))
        lossy = next((change for change in self.converted.changes if change.kind in LOSSY), None)
        return Cell("local-checks", lossy.message) if lossy else Cell("converted", obstacle)

    def _obstacles(self) -> Iterator[str]:
        findings = self.linter.lint(self.request)
        return (f.message for f in findings if f.severity == "error" or f.rule in _BROKEN)
