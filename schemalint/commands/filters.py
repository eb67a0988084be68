"""Sifts findings by the ignores, the severities and the baseline."""

import os
from fnmatch import fnmatchcase
from functools import cache

from msgspec.structs import replace

from schemalint.commands.check import Outcome
from schemalint.linting.findings import Finding
from schemalint.project.config import Config, path_matches


def apply_config(outcome: Outcome, config: Config, whole_project: bool) -> None:
    """An ignore counts as unused only in a run over the whole project."""
    if config.ignore or config.per_path_ignores or config.per_tool_ignores:
        _apply_ignores(outcome, config, whole_project)
    if config.severity:
        outcome.findings = [
            replace(f, severity=config.severity.get(f.rule, f.severity)) for f in outcome.findings
        ]


def _apply_ignores(outcome: Outcome, config: Config, whole_project: bool) -> None:
    tables = {
        "project": {"": config.ignore},
        "path": config.per_path_ignores,
        "tool": config.per_tool_ignores,
    }
    entries = [
        (kind, pattern, rule)
        for kind, table in tables.items()
        for pattern, rules in table.items()
        for rule in rules
    ]

    @cache
    def covering(file: str, tool: str) -> list[tuple[str, str, str]]:
        relative = config.relative(file)
        return [
            (kind, pattern, rule)
            for kind, pattern, rule in entries
            if kind == "project"
            or (path_matches(relative, pattern) if kind == "path" else fnmatchcase(tool, pattern))
        ]

    used = set()

    def is_ignored(finding: Finding) -> bool:
        near = covering(finding.file or ".", finding.tool or "")
        matching = [entry for entry in near if entry[2] in ("*", finding.rule)]
        used.update(matching)
        return bool(matching)

    outcome.findings = [finding for finding in outcome.findings if not is_ignored(finding)]
    for kind, pattern, rule in entries if whole_project and not outcome.unreadable else ():
        if (kind, pattern, rule) not in used:
            scope = f' for the {kind} "{pattern}"' if pattern else ""
            outcome.remarks.append(f'unused ignore: "{rule}"{scope}')


def apply_baseline(outcome: Outcome, path: str, named: bool, update: bool) -> None:
    if named or update or os.path.exists(path):
        from schemalint.project.baseline import Baseline

        baseline = Baseline(path, must_exist=named and not update)
        if update:
            baseline.update(outcome)
        baseline.apply(outcome)
