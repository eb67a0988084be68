"""The rules, in one module for each topic."""

from functools import cache
from importlib import import_module

from schemalint.linting.rule import CHECKS, RULES, Check, Rule, Scope

# Checks run in this order. If two report one keyword with the same severity, the first is kept.
_TOPICS = """validity roots tools fields references server_quirks contradictions keywords
    patterns literals siblings objects sizes outputs hidden_properties requests tool_types settings
    conversation conversion"""


@cache
def _all_checks() -> list[Check]:
    modules = [import_module(f"{__name__}.{topic}") for topic in _TOPICS.split()]
    return [check for module in modules for check in CHECKS.get(module.__name__, ())]


def checks_of(scope: Scope) -> list[Check]:
    return [check for check in _all_checks() if check.scope == scope]


def all_rules() -> dict[str, Rule]:
    """Every rule by its name. Code that means one rule imports that rule's object instead."""
    _all_checks()  # importing a topic registers its rules
    return RULES
