"""Which checks are worth running for a set of targets.

A check is left out if no target has a fact about its rule. What to run on a node depends only on
the node's shape, so that is planned once for each shape.
"""

from collections.abc import Hashable
from functools import lru_cache
from typing import NamedTuple, get_args

from schemalint.linting.rule import Check, Hit, Rule, Scope, Shape
from schemalint.linting.rules import checks_of
from schemalint.linting.target_set import TargetSet, VerdictGroup, lowest_limit

_MOST_PLANS = 4096
_LONGEST_KEY = 1000  # characters; the plan for a shape with a longer key is not kept


class Plan(NamedTuple):
    """What to do at any node of one shape."""

    shape: Shape
    hits: list[tuple[Rule, Hit, tuple[VerdictGroup, ...]]]  # those that the shape alone shows
    checks: list[Check]  # those that need to see the node


class Checklist:
    def __init__(self, targets: TargetSet) -> None:
        self._targets = targets
        self.checks: dict[Scope, list[Check]] = {
            scope: [check for check in checks_of(scope) if self._is_needed(check)]
            for scope in get_args(Scope)
        }
        # Checks of a size, each with the size up to which it cannot find anything.
        self.byte_limits = self._with_limits("count")
        self.node_limits = self._with_limits("many")
        node_rules = {check.rule for check in self.checks["shape"] + self.checks["node"]}
        # The rules whose verdicts depend on the keywords that a node stands under or beside.
        self.keyword_dependent = set(filter(self._depends_on_keywords, node_rules))
        # The rules whose verdicts can differ between two nodes of the same shape.
        self.node_dependent = self.keyword_dependent | set(filter(self._skips_unused, node_rules))
        self.plans: dict[Hashable, Plan | None] = {}

    def _is_needed(self, check: Check) -> bool:
        if not self._targets.facts(check.rule):
            return False
        if not check.values:
            return True
        return any(self._targets.facts_about(check.rule, value) for value in check.values)

    def _with_limits(self, scope: Scope) -> list[tuple[Check, int]]:
        facts = self._targets.facts
        return [(check, lowest_limit(facts(check.rule))) for check in self.checks[scope]]

    def _depends_on_keywords(self, rule: Rule) -> bool:
        return any(fact.unless_under or fact.unless_beside for fact in self._targets.facts(rule))

    def _skips_unused(self, rule: Rule) -> bool:
        """Whether the rule, or a target with facts about it, passes over unused definitions."""
        return rule.used_only or any(
            member.target.skips_unused and rule.name in member.by_rule
            for member in self._targets.members
        )

    def plan(self, key: Hashable, shape: Shape) -> Plan | None:
        """Makes the plan for a shape and keeps it in `plans`. None means there is nothing to do."""
        hits = [
            (check.rule, hit, groups)
            for check in self.checks["shape"]
            for hit in check.run(shape)
            if (groups := self._targets.verdicts(check.rule, hit.value, hit.amount, hit.only))
        ]
        checks = [check for check in self.checks["node"] if check.when(shape)]
        plan = Plan(shape, hits, checks) if hits or checks else None
        if len(self.plans) >= _MOST_PLANS:
            self.plans.clear()
        if len(str(key)) <= _LONGEST_KEY:
            self.plans[key] = plan
        return plan


@lru_cache(maxsize=256)
def checklist_for(targets: TargetSet) -> Checklist:
    return Checklist(targets)
