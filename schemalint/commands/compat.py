"""How each tool, and all of them in one request, fare on each target."""

import sys
from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

import msgspec

from schemalint import jsondata
from schemalint.cache import Cache, cached_property
from schemalint.commands.inputs import NO_TOOLS, Progress, Scope
from schemalint.commands.screening import Screened, screen
from schemalint.commands.workers import in_shares
from schemalint.downgrade.changes import LOSSY, Change
from schemalint.errors import ConversionError, InputError, SchemalintError
from schemalint.files.checking import as_sent
from schemalint.files.folders import Origin
from schemalint.files.reading import Source
from schemalint.jsondata import Json
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding, narrowed
from schemalint.linting.rules.references import DANGLING_REFERENCE, FILE_REFERENCE, REMOTE_REFERENCE
from schemalint.linting.rules.validity import INVALID_SCHEMA
from schemalint.schema.walk import reachable
from schemalint.targets import CompiledTarget, Fact, Target, get_targets, target_names
from schemalint.text import outline
from schemalint.toolset.catalogue import Catalogue, Uncompiled, defined_if_sound
from schemalint.toolset.compiler import Compiler
from schemalint.toolset.options import Options
from schemalint.wire.tools import ABSENT, Declaration, Request, combine

Status = Literal["as-is", "converted", "local-checks", "cannot"]
STATUSES: tuple[Status, ...] = ("as-is", "converted", "local-checks", "cannot")
# Whatever a provider makes of these, the model does not get the schema that was meant.
_BROKEN = {
    rule.name for rule in (INVALID_SCHEMA, DANGLING_REFERENCE, REMOTE_REFERENCE, FILE_REFERENCE)
}


class Evidence(msgspec.Struct, frozen=True):
    fact: Fact
    source: str | None  # the fact's source, with a short name resolved to its address


class Details(msgspec.Struct):
    """All that is known of one tool on one target."""

    findings: list[tuple[Finding, tuple[Evidence, ...]]]
    changes: tuple[Change, ...] = ()
    sent_schema: bytes | None = None  # as JSON, if the tool was converted


class Cell(msgspec.Struct):
    status: Status
    reason: str | None = None  # a message that stands alone
    cause: str = ""  # the same without the tool's or target's name, so that like cells group
    details: Details | None = None  # only if they were asked for


class Row(msgspec.Struct):
    tool: str
    file: str | None
    source: int  # an index into the table's sources
    schema: Json | None  # as written; None if it is no object
    cells: list[Cell]  # one for each of the table's columns


class SourceSummary(NamedTuple):
    name: str
    origin: Origin
    tools: int
    size: int  # of its tools' names, descriptions and schemas, as compact JSON


class Column(NamedTuple):
    target: str
    title: str
    tools: list[Cell]
    request: Cell  # for all the tools in one request
    size: int | None  # as compact JSON, with each tool converted only if it has to be

    def counts(self) -> list[int]:
        """How many tools have each of the `STATUSES`."""
        counts = Counter(cell.status for cell in self.tools)
        return [counts[status] for status in STATUSES]


class Table(NamedTuple):
    columns: list[Column]
    rows: list[Row]
    sources: list[SourceSummary]
    remarks: list[str]


def compare(scope: Scope, progress: Progress, with_details: bool = False) -> Table:
    sources = scope.sources()
    request = combine(own for source in sources for own in as_sent(source))
    if not request.tools:
        raise InputError(NO_TOOLS)
    targets = [*get_targets(scope.setting(lambda config: config.targets, "-t") or target_names())]
    prefix = scope.setting(lambda config: config.name_prefix, "the paths")
    model = scope.model or request.model
    screened = screen(request.tools, targets, model, prefix, None if with_details else _is_obstacle)
    work = partial(_columns, request, screened, model, prefix, with_details)
    shares = in_shares(work, targets, progress(targets, "targets"), len(request.tools))
    columns = [column for share in shares for column in share]
    return Table(columns, _rows(sources, columns), list(map(_summary, sources)), scope.remarks)


def _rows(sources: list[Source], columns: list[Column]) -> list[Row]:
    rows: list[Row] = []
    for index, source in enumerate(sources):
        for tool in source.tools:
            name = tool.name if type(tool.name) is str else outline(tool.name)
            schema = tool.schema if type(tool.schema) is dict else None
            cells = [column.tools[len(rows)] for column in columns]
            rows.append(Row(name, tool.file, index, schema, cells))
    return rows


def _summary(source: Source) -> SourceSummary:
    tools = source.tools
    fields = (field for tool in tools for field in (tool.name, tool.description, tool.schema))
    size = sum(len(jsondata.encode(field)) for field in fields if type(field) in (str, dict))
    return SourceSummary(source.name, source.origin, len(tools), size)


def _is_obstacle(finding: Finding) -> bool:
    """Whether the tool is refused or cut down, or a conversion would spare it a likely refusal."""
    effects = {verdict.effect for verdict in finding.verdicts}
    if finding.severity == "error" or finding.rule in _BROKEN or "dropped" in effects:
        return True
    return "disputed" in effects and finding.convertible


def _columns(
    request: Request,
    screened: list[Screened],
    model: str | None,
    prefix: str,
    with_details: bool,
    targets: Iterable[Target],
) -> list[Column]:
    tools = list(map(defined_if_sound, request.tools))  # once for all the targets
    linters = (Linter((target,), None, model, prefix) for target in targets)
    return [_column(request, tools, screened, own, with_details) for own in linters]


def _column(
    request: Request,
    tools: list[Uncompiled],
    screened: list[Screened],
    linter: Linter,
    with_details: bool,
) -> Column:
    # Each tool is tried alone and then among the others, and is compiled only once for both.
    options = Options(linter.targets, model=linter.model)
    compiler = Compiler(options, linter.model, memory=Cache(sys.maxsize, sys.maxsize))
    each = [
        _Trial(Request([declared]), [tool], linter, compiler, own)
        for declared, tool, own in zip(request.tools, tools, screened, strict=True)
    ]
    cells, whole = [trial.cell() for trial in each], _Trial(request, tools, linter, compiler)
    if with_details:
        for cell, trial in zip(cells, each, strict=True):
            cell.details = trial.details(cell.status)
    entries = [trial.entry(cell.status) for trial, cell in zip(each, cells, strict=True)]
    listed = compiler.wire.write_list([(entry, None) for entry in entries if entry])
    size = len(msgspec.json.encode(listed)) if listed else None
    target = linter.targets[0]
    return Column(target.name, target.title, cells, _request_cell(whole, cells), size)


def _request_cell(whole: "_Trial", cells: list[Cell]) -> Cell:
    """What stops one tool stops the request, which then need not be linted or converted too."""
    if stopped := next((cell for cell in cells if cell.status == "cannot"), None):
        return Cell("cannot", stopped.reason, stopped.reason or "")
    return whole.cell(next((cell for cell in cells if cell.reason), None))


class _Trial:
    """Some tools on one target. They are linted and converted only if the answer needs that."""

    def __init__(
        self,
        request: Request,
        tools: list[Uncompiled],
        linter: Linter,
        compiler: Compiler,
        screened: Screened = None,
    ) -> None:
        self._screened = screened  # for a trial of one tool
        self.request, self.tools, self.linter, self.compiler = request, tools, linter, compiler

    @property
    def _target(self) -> CompiledTarget:
        """The variant that judges the first tool, such as the strict one for a strict tool."""
        return self.linter.targets_for(self.request.tools[0], self.request).members[0]

    @cached_property
    def findings(self) -> list[Finding] | SchemalintError:
        try:
            if self._screened is None:
                return self.linter.lint(self.request)
            name = self._target.name
            return [narrowed(f, [name]) for f in self._screened if name in f.targets]
        except SchemalintError as error:
            return error

    @cached_property
    def converted(self) -> Catalogue | SchemalintError:
        options = self.compiler.options
        try:
            return Catalogue(self.request, options, tools=self.tools, compiler=self.compiler)
        except SchemalintError as error:
            return error

    def entry(self, status: Status) -> Json | None:
        """The one tool as the target gets it, in the API's form. None if it cannot be sent."""
        tool, wire = self.request.tools[0], self.compiler.wire
        if status == "as-is" and tool.schema is not ABSENT:
            return wire.write_tool(Declaration(tool.name, tool.description, tool.schema))
        return self.converted.entries[0].entry if isinstance(self.converted, Catalogue) else None

    def cell(self, obstacle: Cell | None = None) -> Cell:
        """`obstacle` is the cell of one of the tools that is known not to work as it is."""
        if obstacle is None:
            if isinstance(self.findings, SchemalintError):
                return self._cannot(self.findings)
            if (finding := next(filter(_is_obstacle, self.findings), None)) is None:
                return Cell("as-is")
            obstacle = Cell("converted", finding.message, finding.subject)
        if isinstance(self.converted, SchemalintError):
            return self._cannot(self.converted)
        if lossy := next((c for c in self.converted.changes if c.kind in LOSSY), None):
            return Cell("local-checks", lossy.message, _at(lossy.message, lossy.pointer))
        return Cell("converted", obstacle.reason, obstacle.cause)

    def _cannot(self, error: SchemalintError) -> Cell:
        if isinstance(error, ConversionError) and len(self.request.tools) == 1:
            return Cell("cannot", str(error), _at(error.reason, error.pointer))
        return Cell("cannot", str(error), str(error))

    def details(self, status: Status) -> Details:
        has_findings = isinstance(self.findings, list) and self.findings
        # Linted again, since the help of a shared finding may name another target's limit.
        findings = self.linter.lint(self.request) if has_findings else []
        details = Details([(finding, _evidence(finding, self._target)) for finding in findings])
        if status != "as-is" and isinstance(self.converted, Catalogue):
            details.changes = self.converted.changes
            details.sent_schema = self.converted.entries[0].sent.schema_json or None
        return details


def _at(message: str, pointer: str | None) -> str:
    return f"{message} (at {pointer})" if pointer else message


def _evidence(finding: Finding, target: CompiledTarget) -> tuple[Evidence, ...]:
    """The target's facts that the finding rests on."""
    effects = {verdict.effect for verdict in finding.verdicts}
    facts = [fact for fact in target.about(finding.rule, finding.value) if fact.effect in effects]
    return tuple(Evidence(fact, _source_of(fact, finding.rule, target.target)) for fact in facts)


def _source_of(fact: Fact, rule: str, target: Target) -> str | None:
    """A short name such as "guide" is defined in the file that states the fact."""
    files = reachable([target], lambda each: filter(None, (each.parent, *each.served)))
    defining = [file for file in files if fact.source in file.sources]
    stating = [file for file in defining if fact in file.own_facts.get(rule, ())]
    return (stating or defining)[0].sources[fact.source or ""] if defining else fact.source
