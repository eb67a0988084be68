"""Sifts findings by a project's selection, ignores and severities."""

import re
from fnmatch import fnmatchcase
from functools import cache

import msgspec
from msgspec.structs import replace

from schemalint.linting.findings import Finding
from schemalint.linting.target_set import EFFECTS
from schemalint.project import selectors
from schemalint.project.config import Config, path_matches
from schemalint.text import series


class Ignore(msgspec.Struct, frozen=True):
    selector: str
    kind: str | None = None  # "path" or "tool", where it holds only for those that match
    pattern: str = ""


class IgnoreFilter:
    def __init__(self, config: Config) -> None:
        self.config = config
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
        """A finding stays for as long as one of its targets does."""
        if self.ignores or self.config.select:
            findings = [
                f if targets == f.targets else _narrowed(f, targets)
                for f in findings
                if (targets := self._remaining(f))
            ]
        if severities := self.config.severity:
            findings = [replace(f, severity=severities.get(f.rule, f.severity)) for f in findings]
        return findings

    def selected(self, rule: str, keyword: str | None, targets: tuple[str, ...]) -> set[str]:
        chosen = [
            selectors.selector(text).targets_in(rule, keyword, targets)
            for text in self.config.select
        ]
        return set[str]().union(*chosen) if chosen else set(targets)

    def unused(self) -> list[Ignore]:
        return [ignore for ignore in self.ignores if ignore not in self._used]

    def _remaining(self, f: Finding) -> tuple[str, ...]:
        left = self.selected(f.rule, f.keyword, f.targets)
        for ignore in self._covering(f.file or ".", f.tool or ""):
            if named := selectors.selector(ignore.selector).targets_in(
                f.rule, f.keyword, f.targets
            ):
                self._used.add(ignore)
                left -= named
        return tuple(target for target in f.targets if target in left)

    def _ignores_for(self, file: str, tool: str) -> list[Ignore]:
        relative = self.config.relative(file)
        return [
            ignore
            for ignore in self.ignores
            if ignore.kind is None
            or (ignore.kind == "path" and path_matches(relative, ignore.pattern))
            or (ignore.kind == "tool" and fnmatchcase(tool, ignore.pattern))
        ]


def _narrowed(finding: Finding, targets: tuple[str, ...]) -> Finding:
    """The finding for fewer targets. Its message starts with a clause for each effect."""
    lead, clauses = finding.message.removesuffix(f" {finding.subject}").rstrip(","), []
    for clause in lead.split(", and "):
        for _, one, several in EFFECTS.values():
            if one and (found := re.fullmatch(f"(.+?) (?<!may )(?:{one}|{several})", clause)):
                if names := [name for name in re.split(", | and ", found[1]) if name in targets]:
                    clauses.append(f"{series(names, most=99)} {several if names[1:] else one}")
                break
    lead = ", and ".join(clauses) + "," * (len(clauses) > 1)
    message = f"{lead} {finding.subject}" if clauses else finding.message
    return replace(finding, targets=targets, message=message)
