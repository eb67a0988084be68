"""Strict mode's budgets: how many strict tools, optional parameters and unions a request may have.

A tool that does not fit goes without strict mode (`RequestBudgets`). An output may have no other
mode, so its properties share what there is (`Fitting`), and `rewrites/uncounted.py` gives the rest
a form that is not counted.
"""

import sys
from collections import Counter
from functools import lru_cache
from operator import add
from typing import Literal, NamedTuple

from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError
from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite

Budget = Literal["optional", "unions"]
Key = tuple[str, str]  # the pointer of an object, and the name of one of its properties
Plan = dict[Key, Budget | None]  # the budget that each property may draw on

BUDGETS: tuple[Budget, ...] = ("optional", "unions")


class _Allowance(NamedTuple):
    what: str  # is counted, in words
    in_request: int
    in_schema: int


class Parameter(NamedTuple):
    """A property that a budget counts."""

    key: Key
    budgets: tuple[Budget, ...]  # a share of any one of these would do; the best comes first
    is_choice: bool = False  # a union of several types besides null
    is_list: bool = False


@lru_cache(maxsize=256)
def _allowances(policy: Policy, aims: bool) -> tuple[_Allowance, ...]:
    """Those of strict tools, and then of each of `BUDGETS`."""

    def most(limit: Rewrite, value: str | None = None) -> int:
        facts = policy.facts(limit, value)
        bounds = ((fact.aim or fact.limit) if aims else fact.limit for fact in facts)
        return min((bound for bound in bounds if bound is not None), default=sys.maxsize)

    optional, unions = (most(rewrites.BUDGET_ONE_TOOL, name) for name in BUDGETS)
    return (
        _Allowance("strict tools", most(rewrites.BUDGET_TOOLS), 1),
        _Allowance("optional parameters", most(rewrites.BUDGET_OPTIONAL), optional),
        _Allowance("parameters with a union type", most(rewrites.BUDGET_UNIONS), unions),
    )


class RequestBudgets:
    """What the strict tools of one request have used so far."""

    def __init__(
        self, policy: Policy, reserved: tuple[int, int] = (0, 0), aims: bool = True
    ) -> None:
        """With `aims`, it keeps the margin that facts ask for below the provider's limits."""
        self._allowances, self._spent = _allowances(policy, aims), [0, *reserved]

    def spend(self, parameter_counts: tuple[int, int]) -> None:
        """Takes a tool's share. Raises ConversionError, and takes nothing, if it does not fit."""
        own = (1, *parameter_counts)
        spent = list(map(add, self._spent, own))
        for index, (what, in_request, in_schema) in enumerate(self._allowances):
            if spent[index] > in_request:
                raise ConversionError(f"the request would have more than {in_request} {what}")
            if own[index] > in_schema:
                raise ConversionError(f"it has more than {in_schema} {what}")
        self._spent = spent


class Fitting:
    """The search for a plan with which one schema stays within the budgets."""

    def __init__(self, policy: Policy) -> None:
        allowances = zip(BUDGETS, _allowances(policy, True)[1:], strict=True)
        self._allowed = {name: min(own.in_request, own.in_schema) for name, own in allowances}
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
