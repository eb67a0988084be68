"""The checks. Where two report the same keyword equally gravely, the earlier one is heard."""

from functools import cache
from importlib import import_module

from schemalint.linting.registry import CHECKS, Check

_IN_ORDER = "validity tools fields references keywords literals siblings objects sense sizes"
for _name in _IN_ORDER.split():
    import_module(f"{__name__}.{_name}")


@cache
def request_checks() -> list[Check]:
    """Loaded apart from the rest, since a file with one tool needs none of them."""
    import_module(f"{__name__}.requests")
    return [check for check in CHECKS if check.scope == "request"]
