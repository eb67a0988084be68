"""Tries a fix on a copy of a tool's schema, and declines it wherever it would do harm.

A fix does harm if linting the result shows a new error, or if another file refers to a subschema
that the fix takes away.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.linting.collector import Collector
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Fix
from schemalint.linting.target_set import TargetSet
from schemalint.linting.tool_checks import check_tool
from schemalint.schema.references import Schema
from schemalint.schema.walk import enclosing, is_schema

_MOST_ATTEMPTS = 8
_MOST_FOLLOW_UPS = 2


def with_fixes_tried(found: Collector, targets: TargetSet) -> list[Finding]:
    """The findings, with `fixable` cleared wherever `--fix` would decline."""
    fixer = Fixer(targets, ())
    for fix, findings in group_by_fix(found.findings, found).items():
        if not fix.harmless:
            fixer.apply(found, fix, findings)
    return [
        replace(f, fixable=False) if (f.rule, f.path) in fixer.declined else f
        for f in found.findings
    ]


def group_by_fix(findings: list[Finding], found: Collector) -> dict[Fix, list[Finding]]:
    """The fixable findings within the tool's input schema, by their fix."""
    groups: dict[Fix, list[Finding]] = {}
    for finding in findings:
        if finding.fixable and finding.pointer is not None:
            groups.setdefault(found.fix_for(finding), []).append(finding)
    return groups


def schema_of(found: Collector) -> Any:
    return found.tool and found.tool.schema


class Fixer:
    """Takes a tool with its findings (a `Collector`), and gives the fixed tool with its own."""

    def __init__(self, targets: TargetSet, referred: Collection[str]) -> None:
        self.targets = targets
        self.referred = referred  # the pointers into the schema that other files use
        self.declined: set[tuple[str, str]] = set()  # the rule and path of each finding

    def apply(self, before: Collector, fix: Fix, findings: list[Finding]) -> Collector | None:
        """Makes the fix wherever it does no harm. Returns None if that changes nothing."""
        for _ in range(_MOST_ATTEMPTS):
            after = self._edit(before, fix, findings)
            if after is before:
                break
            after = self._follow_up(before, after, fix)
            harmed = [error.pointer or "" for error in _new_errors(before, after, fix)]
            harmed += lost_pointers(self.referred, schema_of(before), schema_of(after))
            if not harmed:
                return after
            # Try again without the findings whose fix is nearest to the harm.
            blamed = _nearest_above(harmed, findings)
            self._decline([finding for finding in findings if finding.pointer in blamed])
            findings = [finding for finding in findings if finding.pointer not in blamed]
            if not (blamed and findings):
                break
        self._decline(findings)
        return None

    def _decline(self, findings: list[Finding]) -> None:
        self.declined.update((finding.rule, finding.path) for finding in findings)

    def _edit(self, before: Collector, fix: Fix, findings: list[Finding]) -> Collector:
        """Applies a fix and lints the result. Returns `before` itself if nothing changed."""
        assert before.tool
        old = before.tool.schema
        new = fix.apply(Schema(jsondata.copy(old), before.tool.home), findings, self.referred)
        if jsondata.same(old, new):
            return before
        tool = replace(before.tool, schema=new, size=len(jsondata.encode(new)))
        return check_tool(tool, self.targets)[0]

    def _follow_up(self, before: Collector, after: Collector, fix: Fix) -> Collector:
        """Fixes what a fix uncovered, as when "list" becomes an "array" that lacks "items"."""
        for _ in range(_MOST_FOLLOW_UPS):
            uncovered = [error for error in _new_errors(before, after, fix) if error.fixable]
            if not uncovered:
                break
            next_fix = after.fix_for(uncovered[0])
            same = [error for error in uncovered if after.fix_for(error) == next_fix]
            after = self._edit(after, next_fix, same)
        return after


class _ErrorKind(NamedTuple):
    """An error for one target, apart from its place."""

    rule: str
    keyword: str | None
    value: str | None
    target: str


def _new_errors(before: Collector, after: Collector, fix: Fix) -> list[Finding]:
    """The errors that an edit caused, as opposed to those that it left, moved or copied."""
    old, new = _errors(before), _errors(after)
    # An error that left its place may have moved. A harmless fix, such as inlining, may copy one.
    excused = {kind for kind, pointer in old if fix.harmless or (kind, pointer) not in new}
    return [
        error
        for (kind, pointer), error in new.items()
        if (kind, pointer) not in old and kind not in excused
    ]


def _errors(found: Collector) -> dict[tuple[_ErrorKind, str | None], Finding]:
    return {
        (_ErrorKind(finding.rule, finding.keyword, finding.value, target), finding.pointer): finding
        for finding in found.findings
        if finding.severity == "error"
        for target in finding.targets
    }


def lost_pointers(pointers: Collection[str], before: Any, after: Any) -> list[str]:
    """The pointers that led to a subschema before an edit, and no longer do."""

    def leads_to_a_schema(root: Any, pointer: str) -> bool:
        try:
            return is_schema(jsondata.lookup(root, jsondata.to_steps(pointer)))
        except LookupError:
            return False

    return [p for p in pointers if leads_to_a_schema(before, p) and not leads_to_a_schema(after, p)]


def _nearest_above(pointers: list[str], findings: list[Finding]) -> set[str]:
    """For each pointer, that of the closest finding at it or above it, if there is one."""
    places = {finding.pointer for finding in findings}
    nearest = (next((p for p in enclosing(each) if p in places), None) for each in pointers)
    return {pointer for pointer in nearest if pointer is not None}
