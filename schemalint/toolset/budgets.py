"""The budgets that the strict tools of one request share."""

from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError
from schemalint.linting.rewrites import Rewrite
from schemalint.toolset.conversion import Conversion

_SHARED = {
    Rewrite.BUDGET_TOOLS: "strict tools",
    Rewrite.BUDGET_OPTIONAL: "optional parameters",
    Rewrite.BUDGET_UNIONS: "parameters with a union type",
}
_OF_ONE_TOOL = {"optional": Rewrite.BUDGET_OPTIONAL, "unions": Rewrite.BUDGET_UNIONS}


class Budgets:
    def __init__(self, policy: Policy) -> None:
        self._policy, self._spent = policy, dict.fromkeys(_SHARED, 0)

    def spend(self, conversion: Conversion) -> None:
        """Takes a tool's share. Raises ConversionError, and takes nothing, if it does not fit."""
        allowance = self._policy.allowance
        own = dict(zip(_SHARED, (1, *conversion.parameter_counts), strict=True))
        spent = {budget: self._spent[budget] + count for budget, count in own.items()}
        for budget, what in _SHARED.items():
            if (most := allowance(budget)) is not None and spent[budget] > most:
                raise ConversionError(f"the request would have more than {most} {what}")
        for value, budget in _OF_ONE_TOOL.items():
            most = allowance(Rewrite.BUDGET_ONE_TOOL, value)
            if most is not None and own[budget] > most:
                raise ConversionError(f"it has more than {most} {_SHARED[budget]}")
        self._spent = spent
