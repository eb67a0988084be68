"""Lints a request: each of its tools, the budgets that they share, and then its body."""

from __future__ import annotations

from collections.abc import Hashable, Sized
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.cache import Cache
from schemalint.linting.checklist import checklist_for
from schemalint.linting.collector import Collector, once_per_union
from schemalint.linting.findings import Finding
from schemalint.linting.fixer import with_fixes_tried
from schemalint.linting.rule import Check, Hit, Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.target_choice import targets_for_tool
from schemalint.linting.target_set import TargetSet
from schemalint.linting.tool_checks import check_tool
from schemalint.linting.vocabulary import check_vocabulary
from schemalint.schema.walk import enclosing
from schemalint.targets import Target
from schemalint.wire.apis import get_api
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:
    from schemalint.linting.conversation import History

_MOST_SETS = 64
_target_set = lru_cache(maxsize=_MOST_SETS)(TargetSet)


def rule_names() -> list[str]:
    return sorted(all_rules())


def is_request_wide(finding: Finding) -> bool:
    """Whether its rule counts across the tools of a request, which may be in several files."""
    return all_rules()[finding.rule].request_wide


class ToolResult(msgspec.Struct, frozen=True, gc=False):
    """What is remembered of a tool, so that it is not checked again in the next request."""

    path: str  # where the tool stood in its input
    findings: list[Finding]
    uses: list[tuple[Check, int]]  # how much it uses of each budget

    def findings_at(self, path: str) -> list[Finding]:
        """The findings for the same tool when it stands at `path`."""
        if path == self.path:
            return self.findings
        return [replace(f, path=_moved(f.path, self.path, path)) for f in self.findings]


def _moved(path: str, old: str, new: str) -> str:
    """A finding's path after its tool has moved from `old` to `new`."""
    # A finding can lie outside the tool's own object: "/0/strict" for a tool at "/0/function".
    for old_holder, new_holder in zip_longest(enclosing(old), enclosing(new), fillvalue=""):
        if f"{path}/".startswith(f"{old_holder}/"):
            return new_holder + path.removeprefix(old_holder)
    return path


class Linter:
    """Lints requests for the given targets. With none, each tool's format implies its own."""

    def __init__(
        self,
        targets: tuple[Target, ...] = (),
        api: str | None = None,
        model: str | None = None,
        prefix: str = "",
        memory: Cache[ToolResult] | None = None,
    ) -> None:
        for target in targets:
            check_vocabulary(target)
        self.targets, self.model, self.prefix, self.memory = targets, model, prefix, memory
        self.api = get_api(api).name if api else None
        self._sets: dict[Hashable, TargetSet] = {}
        self._used: dict[str, None] = {}  # the names of the targets so far, as an ordered set

    def lint(self, request: Request) -> list[Finding]:
        if request.body is not None or len(request.tools) > 1:
            return self.lint_tools(request) + self.lint_whole(request)
        return self.lint_tools(request)

    def lint_tools(self, request: Request) -> list[Finding]:
        """The findings about each tool, and about the budgets that the tools share."""
        tools = request.declarations()
        if len(tools) == 1:
            targets = self.targets_for(tools[0], request)
            return _findings(check_tool(tools[0], targets)[0], targets)
        found = Collector()
        budgets: dict[Check, tuple[TargetSet, list[tuple[Declaration, int]]]] = {}
        for tool in tools:
            targets = self.targets_for(tool, request)
            result = self._recall(tool, targets)
            found.findings += result.findings_at(tool.path)
            for check, use in result.uses:
                budgets.setdefault(check, (targets, []))[1].append((tool, use))
        for check, (targets, uses) in budgets.items():
            found.judge(check.rule, check.run(uses, targets), targets)
        return found.findings

    def lint_whole(self, request: Request, history: History | None = None) -> list[Finding]:
        """The findings about the list of tools and the body.

        `history` holds the body's messages, if the caller has read them already.
        """
        # The first tool decides the targets, as if it were not strict: strict mode is per tool.
        first = request.tools[0] if request.tools else Declaration(None)
        ordinary = replace(first, strict=None if first.strict is None else False)
        targets = self.targets_for(ordinary, request)
        found, checks = Collector(), checklist_for(targets).checks
        for check in checks["request"]:
            found.judge(check.rule, check.run(request, targets), targets)
        if request.body is None:
            return found.findings

        from schemalint.linting.conversation import read_conversation  # slow to import

        if conversation := read_conversation(request, targets, history):
            for check in checks["conversation"]:
                found.judge(check.rule, check.run(conversation, targets), targets)
        return found.findings

    def report(self, rule: Rule, hit: Hit, request: Request) -> list[Finding]:
        """The findings for something seen outside the engine, such as in a file's text."""
        found = Collector()
        found.judge(rule, (hit,), self.targets_for(hit.tool or Declaration(None), request))
        return found.findings

    def targets_used(self) -> list[str]:
        return list(self._used)

    def targets_for(self, tool: Declaration, request: Request) -> TargetSet:
        key = (tool.api, tool.strict, tool.dialect, tool.output, request.api, request.model)
        if (targets := self._sets.get(key)) is None:
            if len(self._sets) >= _MOST_SETS:
                self._sets.clear()
            targets = self._sets[key] = self._choose(tool, request)
        return targets

    def _choose(self, tool: Declaration, request: Request) -> TargetSet:
        members = targets_for_tool(tool, request, self.targets, self.api, self.model)
        self._used |= dict.fromkeys(member.name for member in members)
        api = self.api or request.api or tool.api
        return _target_set(members, api, self.prefix, bool(self.targets))

    def _recall(self, tool: Declaration, targets: TargetSet) -> ToolResult:
        """Checks a tool, unless one with the same content was checked for these targets."""
        if self.memory is None or tool.home:
            return _result(tool, targets)
        within = tool.schema_path.removeprefix(tool.path)
        content = jsondata.encode(replace(tool, path="", schema_path=within, size=0))
        if (result := self.memory.get(key := (content, targets))) is None:
            result = _result(tool, targets)
            self.memory.put(key, result, len(content) + weight(result.findings))
        return result


def _result(tool: Declaration, targets: TargetSet) -> ToolResult:
    found, subject = check_tool(tool, targets)
    checks = checklist_for(targets).checks["budget"]
    uses = [(check, check.use(subject)) for check in checks] if subject else []
    return ToolResult(tool.path, _findings(found, targets), uses)


def _findings(found: Collector, targets: TargetSet) -> list[Finding]:
    findings = with_fixes_tried(found, targets) if found.fixes else found.findings
    return once_per_union(findings) if len(findings) > 1 else findings


def weight(findings: Sized) -> int:
    """About the bytes that findings take up in a cache."""
    return 600 * len(findings)
