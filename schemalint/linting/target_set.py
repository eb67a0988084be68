"""The targets that judge a tool together, so that one walk serves them all."""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from schemalint.linting.findings import SEVERITIES, Severity
from schemalint.linting.registry import CHECKS, Check, Hit, Shape
from schemalint.schema.keywords import OPENAPI_SPELLINGS
from schemalint.targets import Facts, pattern_test
from schemalint.text import series

# By effect: the severity, and the verb for one target and for several.
EFFECTS: dict[str, tuple[Severity, str, str]] = {
    "refused": ("error", "refuses", "refuse"),
    "disputed": ("warning", "may refuse", "may refuse"),
    "ignored": ("warning", "accepts but does not enforce", "accept but do not enforce"),
    "mishandled": ("warning", "handles poorly", "handle poorly"),
    "flawed": ("warning", "", ""),
    "harmless": ("note", "accepts", "accept"),
    "odd": ("note", "", ""),
}
_MOST_PLANS = 20_000


# A severity, the targets that give it, and the start of the message.
Verdict = tuple[Severity, tuple[str, ...], str]
# What to do at any node of one shape: the hits that are settled, and the checks to run.
Plan = tuple[Shape, list[tuple[str, Hit, tuple[Verdict, ...]]], list[Check]]


class TargetSet:
    def __init__(
        self, members: tuple[Facts, ...], api: str | None, prefix: str, chosen: bool
    ) -> None:
        self.members, self.api, self.prefix = members, api, prefix
        self.chosen = chosen  # whether the user named the targets
        self.dialects = sorted({facts.target.dialect for facts in members})
        self.rules = {rule for facts in members for rule in facts.by_rule}
        self.checks: dict[str, list[Check]] = {check.scope: [] for check in CHECKS}
        for check in filter(self.needs, CHECKS):
            self.checks[check.scope].append(check)
        readers = tuple(facts for facts in members if not facts.target.skips_unused)
        # Those of the targets that also read definitions which nothing refers to.
        self.for_unused = self if readers == members else TargetSet(readers, api, prefix, chosen)
        self.plans: dict[tuple[Any, ...], Plan | None] = {}
        self.verdicts = lru_cache(maxsize=4096)(self._verdicts)
        self.limit = lru_cache(maxsize=None)(self._limit)
        sizes = {check.rule for check in self.checks["size"]}
        limits = (fact.limit for m in members for rule in sizes for fact in m.by_rule.get(rule, ()))
        self.least_nodes = min(
            (limit for limit in limits if limit is not None), default=sys.maxsize
        )
        self.least_text = self.limit("too-much-text")
        self.test = lru_cache(maxsize=None)(self._test)

    def needs(self, check: Check) -> bool:
        """Whether some target has a fact about what the check can see."""
        return check.rule in self.rules and (
            check.value is None or any(m.about(check.rule, check.value) for m in self.members)
        )

    def _verdicts(
        self,
        rule: str,
        value: str | None,
        amount: int | str | None = None,
        only: frozenset[str] | None = None,
    ) -> tuple[Verdict, ...]:
        names: dict[str, list[str]] = {effect: [] for effect in EFFECTS}
        for facts in self.members:
            dialect = facts.target.dialect
            spelt = OPENAPI_SPELLINGS.get(value or "", value) if dialect == "openapi" else value
            fact = facts.broken_by(rule, spelt, amount)
            if fact and (only is None or dialect in only or facts.name in only):
                names[fact.effect].append(facts.name)
        grouped = (
            (severity, {e: n for e, n in names.items() if n and EFFECTS[e][0] == severity})
            for severity in SEVERITIES
        )
        return tuple(_verdict(severity, by_effect) for severity, by_effect in grouped if by_effect)

    def _limit(self, rule: str, value: str | None = None) -> int:
        """The most that every target allows, so that a check can skip its wording."""
        facts = [fact for member in self.members for fact in member.about(rule, value)]
        return min((fact.limit for fact in facts if fact.limit is not None), default=sys.maxsize)

    def _test(self, rule: str, value: str | None = None) -> Callable[[str], object]:
        return pattern_test(fact for member in self.members for fact in member.about(rule, value))

    def plan(self, key: tuple[Any, ...], shape: Shape) -> Plan | None:
        """Works out and keeps the plan for a shape. None means that there is nothing to do."""
        settled = [
            (check.rule, hit, verdicts)
            for check in self.checks["shape"]
            for hit in check.run(shape)
            if (verdicts := self.verdicts(check.rule, hit.value, hit.amount, hit.only))
        ]
        checks = [check for check in self.checks["node"] if check.when(shape)]
        if len(self.plans) > _MOST_PLANS:
            self.plans.clear()
        plan = self.plans[key] = (shape, settled, checks) if settled or checks else None
        return plan


def _verdict(severity: Severity, by_effect: dict[str, list[str]]) -> Verdict:
    clauses = [
        f"{series(names, most=99)} {EFFECTS[effect][1 + (len(names) > 1)]}"
        for effect, names in by_effect.items()
        if EFFECTS[effect][1]
    ]
    lead = ", and ".join(clauses) + ("," if len(clauses) > 1 else "") if clauses else "found"
    targets = tuple(name for names in by_effect.values() for name in names)
    return severity, targets, lead + " "


def limit_text(panel: TargetSet, rule: str, amount: int, value: str | None = None) -> str:
    """The limit that `amount` passes, for a check's help."""
    broken = (facts.broken_by(rule, value, amount) for facts in panel.members)
    limits = [fact.limit for fact in broken if fact and fact.limit is not None]
    return f"{min(limits, default=amount):,}"
