"""Lints requests: chooses each tool's targets, and runs the checks of every scope."""

from __future__ import annotations

from collections.abc import Sized
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.linting import conversation, fixing, hosts, vocabulary
from schemalint.linting.collector import Collector
from schemalint.linting.examination import examine
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Check, Hit, Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.target_set import TargetSet
from schemalint.targets import Situation, Target, get_target
from schemalint.wire.apis import APIS, get_api
from schemalint.wire.requests import implied_targets
from schemalint.wire.tools import Declaration, Request

if TYPE_CHECKING:
    from schemalint.cache import Cache

_MOST_SETS = 64
_target_set = lru_cache(maxsize=_MOST_SETS)(TargetSet)


def rule_names() -> list[str]:
    return sorted(all_rules())


def is_request_wide(finding: Finding) -> bool:
    """Whether its rule counts across a request, and so across files when they are one request."""
    return all_rules()[finding.rule].request_wide


def held_to(target: Target, tool: Declaration) -> Target:
    """The target whose rules the provider will really apply to this tool."""
    if tool.dialect:
        target = target.variant(tool.dialect)
    if not tool.strict:
        return target
    api = APIS.get(tool.api or "")
    is_in_vain = api and not api.has_strict and api.target == APIS[target.api].target
    return target if is_in_vain else target.variant("strict")


def api_for(target: Target, envelope: str | None) -> str:
    """The envelope's API if it is the target's provider's, and otherwise the target's default."""
    same = envelope is not None and APIS[envelope].target == APIS[target.api].target
    return envelope if envelope and same else target.api


class ToolResult(msgspec.Struct, frozen=True, gc=False):
    path: str  # where the tool stood
    findings: list[Finding]
    uses: list[tuple[Check, int]]  # of each budget

    def findings_at(self, path: str) -> list[Finding]:
        """The findings for the same tool at another place in its list."""
        if path == self.path:
            return self.findings
        return [replace(f, path=_moved(f.path, self.path, path)) for f in self.findings]


def _moved(path: str, old: str, new: str) -> str:
    # A field on the wrong level lies beside the tool's own object, not in it.
    while not f"{path}/".startswith(f"{old}/"):
        old, new = old.rpartition("/")[0], new.rpartition("/")[0]
    return new + path.removeprefix(old)


class Linter:
    """Lints requests for fixed targets, or for those that each tool implies if there are none."""

    def __init__(
        self,
        targets: tuple[Target, ...] = (),
        api: str | None = None,
        model: str | None = None,
        prefix: str = "",
        memory: Cache[ToolResult] | None = None,
    ) -> None:
        for target in targets:
            if target.path:  # a built-in target need not import the check
                vocabulary.check_vocabulary(target)
        self.targets, self.model, self.prefix, self.memory = targets, model, prefix, memory
        self.api = get_api(api).name if api else None
        self._sets: dict[tuple[Any, ...], TargetSet] = {}
        self._used: dict[str, None] = {}

    def lint(self, request: Request) -> list[Finding]:
        if request.body is not None or len(request.tools) > 1:
            return self.lint_tools(request) + self.lint_whole(request)
        return self.lint_tools(request)

    def lint_tools(self, request: Request) -> list[Finding]:
        """What each tool shows, and the budgets that they share."""
        tools = request.declarations()
        if len(tools) == 1:
            targets = self.targets_for(tools[0], request)
            return _findings(examine(tools[0], targets)[0], targets)
        found = Collector()
        budgets: dict[Check, tuple[TargetSet, list[tuple[Declaration, int]]]] = {}
        for tool in tools:
            result = self._recall(tool, targets := self.targets_for(tool, request))
            found.findings += result.findings_at(tool.path)
            for check, use in result.uses:
                budgets.setdefault(check, (targets, []))[1].append((tool, use))
        for check, (targets, uses) in budgets.items():
            found.judge(check.rule, check.run(uses, targets), targets)
        return found.findings

    def lint_whole(
        self, request: Request, history: conversation.History | None = None
    ) -> list[Finding]:
        """What only the request shows. `history` has its messages, if they were read before."""
        first = request.tools[0] if request.tools else Declaration(None)
        ordinary = replace(first, strict=None if first.strict is None else False)
        found, targets = Collector(), self.targets_for(ordinary, request)
        for check in targets.checks("request"):
            found.judge(check.rule, check.run(request, targets), targets)
        if request.body is None:
            return found.findings
        if read := conversation.read_conversation(request, targets, history):
            for check in targets.checks("conversation"):
                found.judge(check.rule, check.run(read, targets), targets)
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
        chosen = self.targets or tuple(map(get_target, implied_targets(tool, request)))
        chosen += hosts.host_of(self.api, chosen) if self.api else ()
        envelope = self.api or request.api or tool.api
        members = {}
        for target in (held_to(target, tool) for target in chosen):
            strict = tool.strict or target.is_strict
            situation = Situation(
                api_for(target, envelope),
                self.model or request.model,
                "on" if strict else "unset" if tool.strict is None else "off",
                tool.output,
            )
            members[target.name] = target.compile(situation)
        self._used |= dict.fromkeys(members)
        return _target_set(tuple(members.values()), envelope, self.prefix, bool(self.targets))

    def _recall(self, tool: Declaration, targets: TargetSet) -> ToolResult:
        if self.memory is None or tool.home or tool.binding:
            return _result(tool, targets)
        within = tool.schema_path.removeprefix(tool.path)
        content = jsondata.encode(replace(tool, path="", schema_path=within, size=0))
        if (result := self.memory.get(key := (content, targets))) is None:
            result = _result(tool, targets)
            self.memory.put(key, result, len(content) + weight(result.findings))
        return result


def _result(tool: Declaration, targets: TargetSet) -> ToolResult:
    found, subject = examine(tool, targets)
    checks = targets.checks("budget") if subject else ()
    uses = [(check, check.given(subject)) for check in checks]
    return ToolResult(tool.path, _findings(found, targets), uses)


def _findings(found: Collector, targets: TargetSet) -> list[Finding]:
    return fixing.offered(found, targets) if found.fixes else found.findings


def weight(findings: Sized) -> int:
    """About the bytes that findings take up in a cache."""
    return 600 * len(findings)
