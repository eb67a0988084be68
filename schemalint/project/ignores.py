"""Applies a project's `select`, its ignores and its severities to findings."""

from collections.abc import Container
from fnmatch import fnmatchcase
from functools import cache

import msgspec
from msgspec.structs import replace

from schemalint.errors import UsageError
from schemalint.linting.findings import Finding, narrowed
from schemalint.project.config import Config, path_matches
from schemalint.project.selectors import CHANGE_RULES, selector


class Ignore(msgspec.Struct, frozen=True):
    """One entry of `ignore`, `per-path-ignores` or `per-tool-ignores`."""

    selector: str
    kind: str | None = None  # "path" or "tool", if it holds only for those that match `pattern`
    pattern: str = ""

    def __str__(self) -> str:
        only = f' for the {self.kind} "{self.pattern}"' if self.kind else ""
        return f'"{self.selector}"{only}'


class IgnoreFilter:
    """Filters findings, and notes which ignores were used."""

    def __init__(self, config: Config, labels: Container[str] = ()) -> None:
        """`labels` are the names of inputs that are not paths, such as servers."""
        self.config, self._labels = config, labels
        if any(selector(text).rule in CHANGE_RULES for text in config.select):
            raise UsageError("select is for the rules of `check`, and not for those of `diff`")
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

    def accepts(self, change: Finding) -> bool:
        """Whether an ignore names a finding of `diff`, whose keyword is the property."""
        naming = {
            ignore
            for ignore in self._covering(change.file or ".", change.tool or "")
            if (own := selector(ignore.selector)).rule == change.rule
            and own.keyword in (None, change.keyword)
        }
        self._used |= naming
        return bool(naming)

    def unused(self, of_changes: bool = False) -> list[Ignore]:
        """Among those for `check`, or else among those for `diff`."""
        own = (i for i in self.ignores if (selector(i.selector).rule in CHANGE_RULES) == of_changes)
        return [ignore for ignore in own if ignore not in self._used]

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
