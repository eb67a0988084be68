"""Rules that only a conversion can show. `check --converted` reports them."""

from schemalint.linting.rule import Rule

# Both depend on the other tools of the request, which share names and strict mode's budgets.
NOT_CONVERTIBLE = Rule("not-convertible", request_wide=True)
STRICT_MODE_LOST = Rule("strict-mode-lost", request_wide=True)
