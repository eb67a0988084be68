"""The targets that judge a tool together, so that one walk serves them all."""

import sys
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from schemalint.linting import rewrites, rules
from schemalint.linting.findings import SEVERITIES, Severity
from schemalint.linting.rule import Check, Hit, Rule, Scope, Shape
from schemalint.schema.keywords import OPENAPI_SPELLINGS
from schemalint.targets import CompiledTarget, Fact, pattern_test
from schemalint.text import series

# By effect: the severity, and the verb for one target and for several.
EFFECTS: dict[str, tuple[Severity, str, str]] = {
    "refused": ("error", "refuses", "refuse"),
    "breaks": ("error", "stops constraining calls on", "stop constraining calls on"),
    "disputed": ("warning", "may refuse", "may refuse"),
    "dropped": ("warning", "never shows the model", "never show the model"),
    "ignored": ("warning", "accepts but does not enforce", "accept but do not enforce"),
    "mishandled": ("warning", "handles poorly", "handle poorly"),
    "flawed": ("warning", "", ""),
    "harmless": ("note", "accepts", "accept"),
    "odd": ("note", "", ""),
}
_MOST_PLANS = 4096
_LARGEST_SHAPE = 1000  # characters of keywords; a plan for a larger one is not kept


# What the targets that give a hit one severity say of it: the severity, the targets, the start of
# the message (None if it names no target), and whether their facts switch the rule's rewrite on.
Verdict = tuple[Severity, tuple[str, ...], str | None, bool]
# What to do at any node of one shape: the hits that are settled, and the checks to run.
Plan = tuple[Shape, list[tuple[Rule, Hit, tuple[Verdict, ...]]], list[Check]]


class TargetSet:
    def __init__(
        self, members: tuple[CompiledTarget, ...], api: str | None, prefix: str, chosen: bool
    ) -> None:
        self.members, self.api, self.prefix = members, api, prefix
        self.chosen = chosen  # whether the user named the targets
        self.dialects = sorted({member.target.dialect for member in members})
        self.checks = cache(self._checks)
        self.limit, self.test = cache(self._limit), cache(self._test)
        at_nodes = {check.rule for check in self.checks("shape") + self.checks("node")}
        # The rules whose verdicts depend on the keywords around a node.
        self.placed = {rule for rule in at_nodes if any(map(_is_placed, self._facts(rule)))}
        skipped = {name for m in members if m.target.skips_unused for name in m.by_rule}
        # Those, and the rules whose verdicts depend on whether anything uses the node.
        self.local = self.placed | {r for r in at_nodes if r.used_only or r.name in skipped}
        self.plans: dict[tuple[Any, ...], Plan | None] = {}
        self.verdicts = lru_cache(maxsize=1024)(self._verdicts)
        self.byte_limits, self.node_limits = (
            [(check, _least_limit(self._facts(check.rule))) for check in self.checks(scope)]
            for scope in ("count", "many")
        )

    def _checks(self, scope: Scope) -> list[Check]:
        """Those that can see something that some target has a fact about."""
        return [
            check
            for check in rules.checks_of(scope)
            if self._facts(check.rule)
            and (not check.values or any(self._about(check.rule, v) for v in check.values))
        ]

    def _facts(self, rule: Rule) -> list[Fact]:
        return [fact for member in self.members for fact in member.by_rule.get(rule.name, ())]

    def _about(self, rule: Rule, value: str | None) -> list[Fact]:
        return [fact for member in self.members for fact in member.about(rule.name, value)]

    def _limit(self, rule: Rule, value: str | None = None) -> int:
        """The most that every target allows."""
        return _least_limit(self._about(rule, value))

    def limit_passed(self, rule: Rule, amount: int, value: str | None = None) -> int:
        """The least of the limits that give `amount` its verdicts."""
        facts = (_broken(member, rule, value, amount) for member in self.members)
        return _least_limit(list(filter(None, facts)))

    def refuses(self, rule: Rule, value: str | None = None) -> bool:
        return any(severity == "error" for severity, *_ in self.verdicts(rule, value))

    def _test(self, rule: Rule, value: str | None = None) -> Callable[[str], object]:
        """Whether a text matches the pattern of every target."""
        return pattern_test(self._about(rule, value))

    def _verdicts(
        self,
        rule: Rule,
        value: str | None,
        amount: int | str | None = None,
        only: frozenset[str] | None = None,
        unused: bool = False,
        under: frozenset[str] = frozenset(),
        beside: frozenset[str] = frozenset(),
    ) -> tuple[Verdict, ...]:
        broken: dict[str, Fact] = {}
        for member in self.members:
            if unused and (rule.used_only or member.target.skips_unused):
                continue
            dialect = member.target.dialect
            spelt = OPENAPI_SPELLINGS.get(value or "", value) if dialect == "openapi" else value
            fact = _broken(member, rule, spelt, amount)
            if not fact or not (only is None or dialect in only or member.name in only):
                continue
            if under.isdisjoint(fact.unless_under) and beside.isdisjoint(fact.unless_beside):
                broken[member.name] = fact
        return tuple(
            _verdict(rule, severity, facts)
            for severity in SEVERITIES
            if (facts := {n: f for n, f in broken.items() if EFFECTS[f.effect][0] == severity})
        )

    def plan(self, key: tuple[Any, ...], shape: Shape) -> Plan | None:
        """Works out and keeps the plan for a shape. None means that there is nothing to do."""
        settled = [
            (check.rule, hit, verdicts)
            for check in self.checks("shape")
            for hit in check.run(shape)
            if (verdicts := self.verdicts(check.rule, hit.value, hit.amount, hit.only))
        ]
        checks = [check for check in self.checks("node") if check.given(shape)]
        plan = (shape, settled, checks) if settled or checks else None
        if len(self.plans) >= _MOST_PLANS:
            self.plans.clear()
        if len(str(key)) <= _LARGEST_SHAPE:
            self.plans[key] = plan
        return plan


def _broken(
    member: CompiledTarget, rule: Rule, value: str | None, amount: int | str | None
) -> Fact | None:
    """The gravest fact that objects."""
    return next((f for f in member.about(rule.name, value) if f.is_broken_by(amount)), None)


def _is_placed(fact: Fact) -> bool:
    return bool(fact.unless_under or fact.unless_beside)


def _least_limit(facts: list[Fact]) -> int:
    return min((fact.limit for fact in facts if fact.limit is not None), default=sys.maxsize)


def _verdict(rule: Rule, severity: Severity, facts: dict[str, Fact]) -> Verdict:
    by_effect = {e: [name for name in facts if facts[name].effect == e] for e in EFFECTS}
    clauses = [
        f"{series(names, most=99)} {EFFECTS[effect][1 + (len(names) > 1)]}"
        for effect, names in by_effect.items()
        if names and EFFECTS[effect][1]
    ]
    lead = ", and ".join(clauses) + ("," if len(clauses) > 1 else "")
    targets = tuple(name for names in by_effect.values() for name in names)
    switched_on = rule.rewrite is rewrites.NORMALISE or any(f.avoided for f in facts.values())
    return severity, targets, lead or None, rule.rewrite is not None and switched_on
