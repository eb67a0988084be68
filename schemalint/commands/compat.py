"""How each tool, and all of them in one request, fare on each target."""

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
        linter, size = Linter((target,), None, model, prefix), 0
        for tool, row in zip(request.tools, rows, strict=True):
            row.targets[target.name], own_size = _judge(Request([tool]), linter)
            size += own_size or 0
        table.request[target.name], whole_size = _judge(request, linter)
        table.sizes[target.name] = whole_size or size or None
    return table


def _judge(request: Request, linter: Linter) -> tuple[Cell, int | None]:
    """Also the bytes that the target is sent, once converted."""
    try:
        blocking = [f for f in linter.lint(request) if f.severity == "error" or f.rule in _BROKEN]
    except SchemalintError as error:
        return Cell("cannot", str(error)), None
    try:
        catalogue = Catalogue(request, Options(linter.targets, model=linter.model))
    except SchemalintError as error:
        return Cell("cannot", str(error)) if blocking else Cell("as-is"), None
    size = len(catalogue.encoded)
    if not blocking:
        return Cell("as-is"), size
    if lossy := next((change for change in catalogue.changes if change.kind in LOSSY), None):
        return Cell("local-checks", lossy.message), size
    return Cell("converted", blocking[0].message), size
