"""One run of `schemalint diff`."""

import os
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from schemalint.changes import snapshots
from schemalint.changes.difference import VERDICTS, Difference
from schemalint.changes.tools import compare_tools
from schemalint.commands.diff.sides import Side, is_missing
from schemalint.commands.inputs import InCode, Progress, Scope, is_live
from schemalint.commands.servers import ServerOptions
from schemalint.errors import InputError, UsageError
from schemalint.files.excerpts import Excerpts
from schemalint.files.folders import Found, Origin
from schemalint.files.placing import Placer
from schemalint.files.reading import Input
from schemalint.files.roots import is_inside, upward
from schemalint.files.server_source import ServerSources
from schemalint.linting.findings import Finding
from schemalint.project.config import SNAPSHOT, Config
from schemalint.project.ignores import IgnoreFilter
from schemalint.project.selectors import BREAKING_CHANGE, UNPROVEN_CHANGE
from schemalint.targets import get_targets
from schemalint.text import quoted

if TYPE_CHECKING:
    from schemalint.files.revisions import Revision

_RULES = {"breaking": BREAKING_CHANGE, "unproven": UNPROVEN_CHANGE}


class Reported(NamedTuple):
    difference: Difference
    finding: Finding  # the same, as the reports of `check` take it, with its line
    is_accepted: bool

    @property
    def fails(self) -> bool:
        return self.difference.verdict != "compatible" and not self.is_accepted

    @property
    def label(self) -> str:
        return "accepted" if self.is_accepted else self.difference.verdict


class Comparison(msgspec.Struct):
    reported: list[Reported]  # those that fail come first
    files: list[str]
    labels: dict[str, Origin]  # the inputs whose names are not paths
    excerpts: Excerpts
    tools: tuple[int, int]  # before and after
    sizes: tuple[int, int]  # in bytes
    remarks: list[str]

    def counts(self) -> dict[str, int]:
        counts = Counter(each.label for each in self.reported)
        return {label: counts[label] for label in (*VERDICTS, "accepted")}

    def exit_status(self) -> int:
        return int(any(each.fails for each in self.reported))


def diff(
    paths: Sequence[str],
    base: str | None,
    accept: Sequence[str],
    servers: ServerOptions,
    progress: Progress,
    config: str | None = None,
    **flags: Any,
) -> Comparison:
    if base is not None:
        old, new = _against_base(base, Scope(paths, servers, config, **flags), config)
    elif paths:
        old, new = _against_path(
            Scope(paths[:1], None, config), Scope(paths[1:], servers, config, **flags)
        )
    else:
        raise UsageError("name the earlier version, as in `diff OLD NEW` or `diff --base main`")
    tools = snapshots.masked_like(old.tools, new.tools)
    differences = compare_tools(old.tools, tools, lambda pairs: progress(pairs, "tools"))
    if differences and (targets := new.scope.setting(lambda own: own.targets, "-t")):
        from schemalint.changes.setbacks import setbacks

        differences += setbacks(old.tools, tools, get_targets(targets), new.scope.model)
    return _Report(old, new, accept).of(differences)


def _against_base(name: str, scope: Scope, config: str | None) -> tuple[Side, Side]:
    from schemalint.files.revisions import Revision

    revision, snapshot = Revision(name), scope.configs.current.located(SNAPSHOT)
    has_live = any(is_live(each) for project in scope.projects for each in project.inputs)
    if not (has_live and os.path.exists(snapshot)):
        return _files_against(revision, scope, config)
    old, recorded = _files_against(revision, Scope([snapshot], None, config), config)
    new = Side(scope)
    _require_current(recorded, new, snapshot)
    return old, new


def _files_against(revision: "Revision", scope: Scope, config: str | None) -> tuple[Side, Side]:
    from schemalint.commands.diff import base

    base.require_files(scope)
    old = base.read_base(revision, scope, config)
    had = {path for read in old.reads for path in upward(read.source.name)}

    def was_deleted(each: Input) -> bool:  # a path that never was there is a mistake instead
        return isinstance(each, Found) and is_missing(each) and os.path.abspath(each.path) in had

    new = Side(scope, lambda each: not was_deleted(each))
    base.require_own_files(revision, new)
    if not old.tools:
        raise InputError(
            f"found no tools at {revision.name}, so there is nothing to compare. Name paths that "
            "are committed there. Merge the first tools, or the first `schemalint snapshot`, "
            "before you turn this check on"
        )
    return old, new


def _require_current(recorded: Side, live: Side, snapshot: str) -> None:
    """Later changes are compared with this snapshot, so it has to take the same calls as the tools.

    A description may differ, since it can hold such things as today's date.
    """
    tools = snapshots.masked_like(recorded.tools, live.tools)
    both_ways = compare_tools(recorded.tools, tools) + compare_tools(tools, recorded.tools)
    if names := sorted({each.tool for each in both_ways if each.verdict != "compatible"}):
        raise InputError(
            f"it is out of date for {quoted(names, most=3)}. "
            "Replace it with the output of `schemalint snapshot` for these inputs, and commit it",
            file=snapshot,
        )


def _against_path(before: Scope, after: Scope) -> tuple[Side, Side]:
    old = _read_apart(before)
    # A snapshot may lie among the project's files, and is no part of the new version.
    named = set(map(os.path.realpath, after.paths))
    own = {os.path.realpath(read.source.name) for read in old.reads}
    if os.path.realpath(before.paths[0]) in named:
        own.clear()
    elif any(is_inside(path, before.paths[0]) for path in named):  # the new lies inside the old
        raise UsageError(f"{before.paths[0]} holds the new version too; name paths that are apart")
    new = Side(after, lambda i: not (isinstance(i, Found) and os.path.realpath(i.path) in own))
    if not old.tools:
        raise InputError("it has no tools, so there is nothing to compare", file=before.paths[0])
    if not new.reads:
        where = " ".join(after.paths) or "the project"
        raise InputError(f"found no tools in {where} to compare with; name the new version")
    return old, new


def _read_apart(scope: Scope) -> Side:
    """Two versions of a program have modules of the same names, so the first's are forgotten."""
    if not any(isinstance(each, InCode) for project in scope.projects for each in project.inputs):
        return Side(scope)
    from schemalint.python.code import forgetting_imports

    with forgetting_imports(scope.configs.current.root):
        return Side(scope)


class _Report:
    """Gives each difference its line, and settles whether it is accepted."""

    def __init__(self, old: Side, new: Side, accept: Sequence[str]) -> None:
        self._old, self._new, self._reads = old, new, new.by_file()
        self._unused = dict.fromkeys(accept)
        self._accept, self._excerpts = accept, Excerpts()
        self._labels = {
            name: origin
            for project in (*old.scope.projects, *new.scope.projects)
            for name, origin in project.labels().items()
        }
        self._filters: dict[Config, IgnoreFilter] = {}

    def of(self, differences: list[Difference]) -> Comparison:
        findings = [_as_finding(index, each) for index, each in enumerate(differences)]
        placed = {finding.value: finding for finding in self._placed(findings, differences)}
        reported = [
            Reported(each, placed.get(finding.value, finding), self._is_accepted(each, finding))
            for each, finding in zip(differences, findings, strict=True)
        ]
        reported.sort(key=_order)
        old, new = self._old, self._new
        unused = self._filter(new.scope.configs.current).unused(of_changes=True)
        return Comparison(
            reported,
            [read.source.name for read in new.reads],
            self._labels,
            self._excerpts,
            (len(old.tools), len(new.tools)),
            (snapshots.size_of(old.tools), snapshots.size_of(new.tools)),
            [
                *dict.fromkeys([*old.scope.remarks, *new.scope.remarks]),
                *(f"unused --accept: {text}" for text in self._unused),
                *(f"unused ignore: {ignore}" for ignore in unused),
            ],
        )

    def _placed(self, findings: list[Finding], differences: list[Difference]) -> list[Finding]:
        by_file: dict[str, list[Finding]] = {}
        for finding, difference in zip(findings, differences, strict=True):
            if difference.path is not None and finding.file in self._reads:
                by_file.setdefault(finding.file, []).append(finding)
        placed, in_source = [], ServerSources()
        for file, own in by_file.items():
            read = self._reads[file]
            placed += Placer(read.reader, self._excerpts).place(own, read.source)
            if read.source.source_folder:
                in_source.remember(read.source)
        return in_source.located(placed, self._excerpts)

    def _filter(self, config: Config) -> IgnoreFilter:
        if config not in self._filters:
            self._filters[config] = IgnoreFilter(config, self._labels)
        return self._filters[config]

    def _is_accepted(self, difference: Difference, finding: Finding) -> bool:
        if difference.verdict == "compatible":
            return False
        names = (difference.tool, acceptance_of(difference))
        naming = [text for text in self._accept if any(fnmatchcase(n, text) for n in names)]
        for text in naming:
            self._unused.pop(text, None)
        configs = self._new.scope.configs
        if read := self._reads.get(difference.file or ""):
            config = read.project.config
        else:
            config = configs.for_file(difference.file or ".")
        return self._filter(config).accepts(finding) or bool(naming)


def acceptance_of(difference: Difference) -> str:
    """What `--accept` takes for it."""
    return ":".join(filter(None, (difference.tool, difference.property)))


def _order(each: Reported) -> tuple[bool, bool, str, int]:
    return not each.fails, not each.is_accepted, each.finding.file or "", each.finding.line or 0


def _as_finding(index: int, difference: Difference) -> Finding:
    """Its `value` is the index, by which it is known again once the findings have been sorted."""
    return Finding(
        rule=_RULES.get(difference.verdict, "compatible-change"),
        severity="note" if difference.verdict == "compatible" else "error",
        targets=(),
        tool=difference.tool,
        pointer=difference.pointer,
        path=difference.path or "",
        keyword=difference.property,
        message=difference.message,
        help="",
        file=difference.file,
        value=str(index),
    )
