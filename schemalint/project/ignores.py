"""Applies a project's `select`, its ignores and its severities to findings."""

from collections.abc import Container
from fnmatch import fnmatchcase
from functools import cache

import msgspec
from msgspec.structs import replace

from schemalint.linting.findings import Finding, narrowed
from schemalint.project.config import Config, path_matches
from schemalint.project.selectors import selector


class Ignore(msgspec.Struct, frozen=True):
    """One entry of `ignore`, `per-path-ignores` or `per-tool-ignores`."""

    selector: str
    kind: str | None = None  # "path" or "tool", if it holds only for those that match `pattern`
    pattern: str = ""


class IgnoreFilter:
    """Filters findings, and notes which ignores were used."""

    def __init__(self, config: Config, labels: Container[str] = ()) -> None:
        """`labels` are the names of inputs that are not paths, such as servers."""
        self.config, self._labels = config, labels
        scoped = {"path": config.per_path_ignores, "tool": config.per_tool_ignores}
        self.ignores = [Ignore(text) for text in config.ignore] + [
            Ignore(text, kind, pattern)
            for kind, table in scoped.items()
            for pattern, texts in table.items()
            for text in texts
        ]
        self._used: set[Ignore] = set()
        self._covering = cache(self._ignores_for)

    def sift(self, findings: list[Finding]) -> list[Finding]:
        """Takes the ignored targets out of each finding, and drops a finding with none left."""
        if self.ignores or self.config.select:
            findings = [narrowed(f, left) for f in findings if (left := self._targets_left(f))]
        if severities := self.config.severity:
            findings = [replace(f, severity=severities.get(f.rule, f.severity)) for f in findings]
        return findings

    def selected(self, rule: str, keyword: str | None, targets: tuple[str, ...]) -> set[str]:
        """Those of a finding's targets that `select` keeps. An empty `select` keeps all."""
        if not self.config.select:
            return set(targets)
        chosen = (selector(text).targets_in(rule, keyword, targets) for text in self.config.select)
        return set[str]().union(*chosen)

    def unused(self) -> list[Ignore]:
        return [ignore for ignore in self.ignores if ignore not in self._used]

    def _targets_left(self, finding: Finding) -> set[str]:
        rule, keyword, targets = finding.rule, finding.keyword, finding.targets
        left = self.selected(rule, keyword, targets)
        for ignore in self._covering(finding.file or ".", finding.tool or ""):
            if ignored := selector(ignore.selector).targets_in(rule, keyword, targets):
                self._used.add(ignore)
                left -= ignored
        return left

    def _ignores_for(self, file: str, tool: str) -> list[Ignore]:
        relative = file if file in self._labels else self.config.relative(file)
        return [
            ignore
            for ignore in self.ignores
            if ignore.kind is None
            or (ignore.kind == "path" and path_matches(relative, ignore.pattern))
            or (ignore.kind == "tool" and fnmatchcase(tool, ignore.pattern))
        ]
