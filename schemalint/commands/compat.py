"""How each tool, and all of them in one request, fare on each target."""

from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from schemalint.commands.inputs import Progress, Scope
from schemalint.downgrade.changes import LOSSY
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.targets import get_targets, target_names
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.wire.tools import Request

Status = Literal["as-is", "converted", "local-checks", "cannot"]
# Whatever a provider makes of these, the model does not get the schema that was meant.
_BROKEN = ("invalid-schema", "dangling-reference", "remote-reference", "file-reference")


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
    targets = get_targets(scope.setting(lambda config: config.targets, "-t") or target_names())
    prefix = scope.setting(lambda config: config.name_prefix, "the paths")
    model = scope.model or request.model
    rows = [Row(str(tool.name), tool.file, {}) for tool in request.tools]
    table = Table([target.name for target in targets], rows, {}, {}, scope.remarks)
    for target in progress(list(targets), "targets"):
        linter = Linter((target,), None, model, prefix)
        whole, each = _Trial(request, linter), [_Trial(Request([t]), linter) for t in request.tools]
        for row, trial in zip(rows, each, strict=True):
            row.targets[target.name] = trial.cell()
        table.request[target.name] = whole.cell()
        table.sizes[target.name] = whole.size() or sum(trial.size() for trial in each) or None
    return table


class _Trial:
    """Some tools on one target. They are converted only if the answer needs that."""

    def __init__(self, request: Request, linter: Linter) -> None:
        self.request, self.linter = request, linter

    @cached_property
    def converted(self) -> Catalogue | SchemalintError:
        try:
            return Catalogue(self.request, Options(self.linter.targets, model=self.linter.model))
        except SchemalintError as error:
            return error

    def size(self) -> int:
        return len(self.converted.encoded) if isinstance(self.converted, Catalogue) else 0

    def cell(self) -> Cell:
        try:
            findings = self.linter.lint(self.request)
        except SchemalintError as error:
            return Cell("cannot", str(error))
        blocking = next((f for f in findings if f.severity == "error" or f.rule in _BROKEN), None)
        if blocking is None:
            return Cell("as-is")
        if not isinstance(self.converted, Catalogue):
            return Cell("cannot", str(self.converted))
        lossy = next((change for change in self.converted.changes if change.kind in LOSSY), None)
        return Cell("local-checks", lossy.message) if lossy else Cell("converted", blocking.message)
