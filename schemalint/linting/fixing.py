"""Applies the rules' fixes to a tool's schema, and declines any that would do harm."""

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.linting.collector import Collector
from schemalint.linting.examination import examine
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Fix
from schemalint.linting.target_set import TargetSet
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:
    from schemalint.linting.engine import Linter

Select = Callable[[list[Finding]], list[Finding]]
_MOST_ATTEMPTS = 8
_MOST_FOLLOW_UPS = 2


def fixed_schema(
    tool: Declaration,
    request: Request,
    linter: "Linter",
    select: Select = list,
    referred: Collection[str] = (),
) -> Any:
    """The tool's schema after one fix at all its places, or the same object if none is left.

    Only findings that `select` keeps are fixed, and no notes. `referred` has the pointers into the
    schema that other files use.
    """
    targets = linter.targets_for(tool, request)
    fixer, (state, _) = _Fixer(targets, referred), examine(tool, targets)
    wanted = [finding for finding in select(state.findings) if finding.severity != "note"]
    for fix, findings in _by_fix(wanted, state).items():
        if after := fixer.apply(state, fix, findings):
            return _schema_of(after)
    return tool.schema


def fixed_output_schema(
    tool: Declaration,
    request: Request,
    linter: "Linter",
    select: Select = list,
    referred: Collection[str] = (),
) -> Any:
    """The same for an MCP tool's `outputSchema`."""
    before = tool.extras.get("outputSchema")
    if type(before) is not dict:
        return before
    state, _ = examine(tool, linter.targets_for(tool, request))
    for finding in select(state.findings):
        if finding.fixable and finding.path.startswith(f"{tool.path}/outputSchema/"):
            after = state.fixes[_key(finding)].apply(Schema(before), [finding], referred)
            if finding.severity != "note" and not _lost(referred, before, after):
                return after
    return before


def offered(found: Collector, targets: TargetSet) -> list[Finding]:
    """The findings, with `fixable` only where the fix will not be declined."""
    fixer = _Fixer(targets, ())
    for fix, findings in _by_fix(found.findings, found).items():
        if not fix.harmless:
            fixer.apply(found, fix, findings)
    return [replace(f, fixable=False) if _key(f) in fixer.declined else f for f in found.findings]


def _by_fix(findings: list[Finding], state: Collector) -> dict[Fix, list[Finding]]:
    batches: dict[Fix, list[Finding]] = {}
    for finding in findings:
        if finding.fixable and finding.pointer is not None:  # or it lies outside the schema
            batches.setdefault(state.fixes[_key(finding)], []).append(finding)
    return batches


def _key(finding: Finding) -> tuple[str, str]:
    return finding.rule, finding.path


def _schema_of(found: Collector) -> Any:
    return found.tool and found.tool.schema


class _Fixer:
    """Goes from one state of a tool to the next. A state is the tool with its findings."""

    def __init__(self, targets: TargetSet, referred: Collection[str]) -> None:
        self.targets, self.referred = targets, referred
        self.declined: set[tuple[str, str]] = set()

    def apply(self, state: Collector, fix: Fix, findings: list[Finding]) -> Collector | None:
        """The state with the fix made wherever that does no harm, or None if nothing changes."""
        for _ in range(_MOST_ATTEMPTS):
            after = self._edit(state, fix, findings)
            if after is state:
                break
            after = self._follow_up(state, after, fix)
            harmed = [error.pointer or "" for error in _new_errors(state, after, fix)]
            harmed += _lost(self.referred, _schema_of(state), _schema_of(after))
            if not harmed:
                return after
            blamed = _nearest_above(harmed, findings)
            self.declined.update(_key(f) for f in findings if f.pointer in blamed)
            findings = [finding for finding in findings if finding.pointer not in blamed]
            if not (blamed and findings):
                break
        self.declined.update(map(_key, findings))
        return None

    def _edit(self, state: Collector, fix: Fix, findings: list[Finding]) -> Collector:
        assert state.tool
        before = state.tool.schema
        after = fix.apply(Schema(jsondata.copy(before), state.tool.home), findings, self.referred)
        if jsondata.same(before, after):
            return state
        tool = replace(state.tool, schema=after, size=len(jsondata.encode(after)))
        return examine(tool, self.targets)[0]

    def _follow_up(self, before: Collector, after: Collector, fix: Fix) -> Collector:
        """Fixes what a fix uncovered, as when "list" becomes an "array" that lacks "items"."""
        for _ in range(_MOST_FOLLOW_UPS):
            uncovered = [error for error in _new_errors(before, after, fix) if error.fixable]
            if not uncovered:
                break
            next_fix = after.fixes[_key(uncovered[0])]
            same = [error for error in uncovered if after.fixes[_key(error)] == next_fix]
            after = self._edit(after, next_fix, same)
        return after


def _new_errors(before: Collector, after: Collector, fix: Fix) -> list[Finding]:
    """The errors that an edit brought, rather than left, moved or copied."""

    def errors(state: Collector) -> dict[tuple[Any, ...], Finding]:
        return {
            (f.rule, f.keyword, f.value, target, f.pointer): f
            for f in state.findings
            for target in (f.targets if f.severity == "error" else ())
        }

    old, new = errors(before), errors(after)
    known = {key[:-1] for key in old if fix.harmless or key not in new}
    return [error for key, error in new.items() if key not in old and key[:-1] not in known]


def _lost(pointers: Collection[str], before: Any, after: Any) -> list[str]:
    def leads_to_a_schema(root: Any, pointer: str) -> bool:
        try:
            return type(jsondata.lookup(root, jsondata.to_steps(pointer))) in (dict, bool)
        except LookupError:
            return False

    return [p for p in pointers if leads_to_a_schema(before, p) and not leads_to_a_schema(after, p)]


def _nearest_above(pointers: list[str], findings: list[Finding]) -> set[str]:
    """For each pointer, the closest place of a finding that is at it or above it."""
    places, nearest = {finding.pointer for finding in findings}, set()
    for pointer in pointers:
        while pointer and pointer not in places:
            pointer = pointer.rpartition("/")[0]
        if pointer in places:
            nearest.add(pointer)
    return nearest
