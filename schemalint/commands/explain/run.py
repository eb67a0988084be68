"""One run of `schemalint explain` on a provider's error."""

import re
from collections.abc import Iterator

import msgspec

from schemalint.commands import probe
from schemalint.commands.explain.culprits import Clues, Suspect
from schemalint.commands.explain.error_locations import plain
from schemalint.commands.explain.wording import Cause, causes_of
from schemalint.commands.inputs import NO_TOOLS, Project, Scope
from schemalint.errors import InputError, UsageError
from schemalint.files.checking import SourceLinter
from schemalint.files.disk import read_text
from schemalint.files.excerpts import Excerpts
from schemalint.files.reading import Source
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.linting.rules.tools import NAME_TOO_LONG
from schemalint.mcp.names import client_prefix
from schemalint.project.selectors import check_rule
from schemalint.schema.walk import enclosing
from schemalint.targets import Target, get_targets, target_names
from schemalint.wire.tools import Declaration

_LONGEST_ERROR = 100_000  # characters


class Explanation(msgspec.Struct):
    causes: list[Cause] = []
    names: list[str] = []  # of the tools that the error points at
    indexes: list[int] = []
    rule: str | None = None  # if the user asked about one, and not about an error
    tools: int | None = None  # how many were searched, if any were named
    findings: list[Finding] = []
    off_index: bool = False  # no finding is in the tool that the error counts to
    excerpts: Excerpts = {}
    unreadable: list[InputError] = []

    def exit_status(self) -> int:
        if self.unreadable:
            return 2
        return int(not (self.rule or (self.causes if self.tools is None else self.findings)))


def explain(subject: str, scope: Scope) -> Explanation:
    """`subject` is the name of a rule, an error, or - for one on standard input."""
    if re.fullmatch(r"[a-z]+(-[a-z]*)*", subject):
        return _explain_rule(subject, scope)
    error, own = plain(_error_text(subject, scope)), get_targets(scope.configs.current.targets)
    causes = causes_of(error, dict.fromkeys([*get_targets(target_names()), *own]))
    explanation = Explanation(causes)
    projects = scope.projects if scope.names_inputs else []
    read = [_Read(project, explanation.unreadable) for project in projects]
    tools = [
        tool for each in read for source in each.sources for tool in _tools_of(source).values()
    ]
    clues = Clues(error, causes, [tool.name for tool in tools if type(tool.name) is str])
    explanation.names, explanation.indexes = clues.names, clues.indexes
    if scope.names_inputs:
        if not (any(each.sources for each in read) or explanation.unreadable):
            raise InputError(NO_TOOLS)
        explanation.tools = len(tools)
        _search(read, scope, clues, explanation)
    return explanation


def _explain_rule(name: str, scope: Scope) -> Explanation:
    if name != probe.RULE:
        check_rule(name)
        if scope.names_inputs:
            raise UsageError(f"to find a rule in tools, use: schemalint check --select {name}")
    return Explanation(rule=name)


def _error_text(subject: str, scope: Scope) -> str:
    if subject == "-" and "-" in scope.paths:
        raise UsageError("standard input can be the error or the tools, but not both")
    text = read_text("-") if subject == "-" else subject
    if len(text) > _LONGEST_ERROR:
        raise UsageError(f"the error is longer than {_LONGEST_ERROR:,} characters; give its start")
    return text


def _tools_of(source: Source) -> dict[str, Declaration]:
    """By their paths."""
    return {
        request.prefix + tool.path: tool
        for request in source.requests
        for tool in request.declarations()
    }


def _search(read: "list[_Read]", scope: Scope, clues: Clues, explanation: Explanation) -> None:
    sources = [source for each in read for source in each.sources]
    indexes = _indexes(sources)
    order_is_known = len(sources) == 1 and sources[0].document is not None
    for targets in _likely_targets(scope, clues.causes):
        found = [pair for each in read for pair in each.findings(targets, explanation)]
        suspects = [Suspect(finding, tool, indexes.get(id(tool))) for finding, tool in found]
        if culprits := clues.culprits(suspects, order_is_known):
            explanation.findings = [culprit.finding for culprit in culprits]
            explanation.off_index = (
                bool(clues.indexes) and culprits[0].position not in clues.indexes
            )
            return


def _likely_targets(scope: Scope, causes: list[Cause]) -> Iterator[tuple[Target, ...]]:
    """Those that the user chose, or else those that answer in these words, narrowest first."""
    own = get_targets(scope.configs.current.targets)
    if scope.flags.get("targets") or not causes:
        yield own
        return
    having = tuple(dict.fromkeys(target for cause in causes for target in cause.targets))
    stating = tuple(dict.fromkeys(target for cause in causes for target in cause.stated_by))
    yield from filter(None, dict.fromkeys([tuple(t for t in own if t in having), stating, having]))


def _indexes(sources: list[Source]) -> dict[int, int]:
    """Each tool's place in its own list, or among all of them if there are several sources."""
    tools = [tool for source in sources for request in source.requests for tool in request.tools]
    own = (re.findall(r"/(\d+)", tool.path) if len(sources) == 1 else [] for tool in tools)
    return {
        id(tool): int(steps[-1]) if steps else count
        for count, (tool, steps) in enumerate(zip(tools, own, strict=True))
    }


def _with_their_tools(
    findings: list[Finding], source: Source
) -> Iterator[tuple[Finding, Declaration | None]]:
    """A finding in the source's own file has a path there. In another file it has only a name."""
    tools = _tools_of(source)
    by_name = {tool.name: tool for tool in tools.values() if type(tool.name) is str}
    for finding in findings:
        around = (tools[path] for path in enclosing(finding.path) if path in tools)
        own_file = source.document is None or finding.file == source.name
        yield finding, next(around, None) if own_file else by_name.get(finding.tool or "")


class _Read:
    """A project's sources, read once however often they are linted."""

    def __init__(self, project: Project, unreadable: list[InputError]) -> None:
        self.config, self.reader, self.sources = project.config, project.reader(), list[Source]()
        for each in project.inputs:
            try:
                if isinstance(source := self.reader.read(each), Source):
                    self.sources.append(source)
            except InputError as error:
                unreadable.append(error)

    def findings(
        self, targets: tuple[Target, ...], explanation: Explanation
    ) -> Iterator[tuple[Finding, Declaration | None]]:
        """Ignores and baselines do not apply, since the provider knows nothing of them."""
        linter = Linter(targets, None, self.config.model, self.config.name_prefix)
        checker = SourceLinter(linter, self.reader, excerpts=True)
        about_length = any(cause.rule == NAME_TOO_LONG.name for cause in explanation.causes)
        for source in self.sources:
            if about_length and not self.config.name_prefix:
                checker.linter = Linter(
                    targets, None, self.config.model, client_prefix(source.name)
                )
            yield from _with_their_tools(checker.check(source), source)
        if len(self.sources) > 1:
            yield from ((finding, None) for finding in checker.check_together(self.sources))
        explanation.excerpts.update(checker.placer.excerpts or {})
