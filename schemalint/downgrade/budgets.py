"""Shares out strict mode's budgets of optional and union parameters among an output's properties.

`rewrites/uncounted.py` gives the properties that get no share a form that needs none.
"""

import sys
from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

from schemalint.downgrade.policy import Policy
from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite

Budget = Literal["optional", "unions"]
Key = tuple[str, str]  # the pointer of an object, and the name of one of its properties
Plan = dict[Key, Budget | None]  # the budget that each property may draw on

BUDGETS: dict[Budget, Rewrite] = {
    "optional": rewrites.BUDGET_OPTIONAL,
    "unions": rewrites.BUDGET_UNIONS,
}


class Parameter(NamedTuple):
    """A property that a budget counts."""

    key: Key
    budgets: tuple[Budget, ...]  # a share of any one of these would do; the best comes first
    is_choice: bool = False  # a union of several types besides null
    is_list: bool = False


def allowance(policy: Policy, limit: Rewrite, value: str | None = None, aims: bool = True) -> int:
    """The most that may be used of a limit. With `aims`, that keeps the margin that facts ask."""
    if aims:
        bounds = [policy.allowance(limit, value)]
    else:
        bounds = [fact.limit for fact in policy.facts(limit, value)]
    return min((bound for bound in bounds if bound is not None), default=sys.maxsize)


@lru_cache(maxsize=256)
def _room(policy: Policy) -> tuple[tuple[Budget, int], ...]:
    """What one schema may use, when it is alone in its request."""
    return tuple(
        (name, min(allowance(policy, limit), allowance(policy, rewrites.BUDGET_ONE_TOOL, name)))
        for name, limit in BUDGETS.items()
    )


class Fitting:
    """The search for a plan with which one schema stays within the budgets."""

    def __init__(self, policy: Policy) -> None:
        self._allowed = dict(_room(policy))
        self._room = dict(self._allowed)  # what the plan hands out
        self._parameters: list[Parameter] = []
        self.choices: set[Key] = set()
        self.plan: Plan | None = None  # None while the schema goes as it is

    def surplus(self, counts: tuple[int, int]) -> dict[Budget, int]:
        """By how much the counts of optional and union parameters pass each budget that they do."""
        used = zip(BUDGETS, counts, strict=True)
        return {name: n - self._allowed[name] for name, n in used if n > self._allowed[name]}

    def tighten(self, parameters: list[Parameter], surplus: dict[Budget, int]) -> bool:
        """Makes a plan that uses less than the last. False if there is none."""
        if self.plan is None:
            self._parameters = parameters
            self.choices = {parameter.key for parameter in parameters if parameter.is_choice}
        else:  # other rewrites made parameters that the plan knows nothing of
            used = Counter(self.plan.values())
            if not any(used[name] for name in surplus):
                return False
            for name, amount in surplus.items():
                self._room[name] = max(min(self._room[name], used[name]) - amount, 0)
        self.plan = _shared_out(self._parameters, dict(self._room), min(self._allowed.values()))
        return True


def _shared_out(parameters: list[Parameter], room: dict[Budget, int], in_one_object: int) -> Plan:
    """Each share doubles the grammar of its object, so one object gets only so many in all."""
    copies = Counter(parameter.key for parameter in parameters)  # as inlining makes
    shares = Counter[str]()
    plan: Plan = {}
    for parameter in sorted(parameters, key=_need):
        key, holder = parameter.key, parameter.key[0]
        if key in plan:
            continue
        budget = next((name for name in parameter.budgets if room[name] >= copies[key]), None)
        if budget and shares[holder] < in_one_object:
            plan[key] = budget
            room[budget] -= copies[key]
            shares[holder] += 1
        else:
            plan[key] = None
    return plan


def _need(parameter: Parameter) -> tuple[bool, bool, int]:
    """Sorts first what fares worst with no share: JSON text, and then a list inside a list."""
    return not parameter.is_choice, not parameter.is_list, len(parameter.budgets)
