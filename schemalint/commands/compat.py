"""How each tool fares on each target."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from schemalint.downgrade.changes import LOSSY
from schemalint.errors import SchemalintError
from schemalint.linting.engine import Linter
from schemalint.project.config import Config
from schemalint.targets import get_targets, target_names
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration, Request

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


def compare(tools: Iterable[Declaration], config: Config) -> Table:
    targets = get_targets(config.targets or target_names())
    linters = [Linter((target,), None, config.model) for target in targets]
    rows = [
        Row(
            str(tool.name), tool.file, {each.targets[0].name: _cell(tool, each) for each in linters}
        )
        for tool in tools
    ]
    return Table([target.name for target in targets], rows)


def _cell(tool: Declaration, linter: Linter) -> Cell:
    request = Request([tool])
    try:
        blocking = [f for f in linter.lint(request) if f.severity == "error" or f.rule in _BROKEN]
        if not blocking:
            return Cell("as-is")
        changes = Catalogue(request, Options(linter.targets[0], model=linter.model)).changes
    except SchemalintError as error:
        return Cell("cannot", str(error))
    lossy = next((change for change in changes if change.kind in LOSSY), None)
    return Cell("local-checks", lossy.message) if lossy else Cell("converted", blocking[0].message)
