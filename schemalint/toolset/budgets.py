"""The budgets that the strict tools of one request share."""

from functools import lru_cache, partial
from operator import add

from schemalint.downgrade.budgets import allowance
from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError
from schemalint.linting import rewrites
from schemalint.toolset.conversion import Conversion

# What is counted, its budget in a request, and the value that its limit in one tool goes by.
_COUNTED = (
    ("strict tools", rewrites.BUDGET_TOOLS, None),
    ("optional parameters", rewrites.BUDGET_OPTIONAL, "optional"),
    ("parameters with a union type", rewrites.BUDGET_UNIONS, "unions"),
)


@lru_cache(maxsize=256)
def _allowances(policy: Policy, aims: bool) -> list[tuple[str, int, int]]:
    most = partial(allowance, policy, aims=aims)
    return [
        (what, most(budget), most(rewrites.BUDGET_ONE_TOOL, value) if value else 1)
        for what, budget, value in _COUNTED
    ]


class Budgets:
    def __init__(
        self, policy: Policy, reserved: tuple[int, int] = (0, 0), aims: bool = True
    ) -> None:
        """Without `aims`, it goes up to the provider's limits, and keeps no margin."""
        self._allowances, self._spent = _allowances(policy, aims), [0, *reserved]

    def spend(self, conversion: Conversion) -> None:
        """Takes a tool's share. Raises ConversionError, and takes nothing, if it does not fit."""
        own = (1, *conversion.parameter_counts)
        spent = list(map(add, self._spent, own))
        for index, (what, in_request, in_tool) in enumerate(self._allowances):
            if spent[index] > in_request:
                raise ConversionError(f"the request would have more than {in_request} {what}")
            if own[index] > in_tool:
                raise ConversionError(f"it has more than {in_tool} {what}")
        self._spent = spent
