"""The rules, by topic. Where two report the same keyword equally gravely, the earlier is heard."""

from functools import cache
from importlib import import_module

from schemalint.linting.rule import CHECKS, RULES, Check, Rule, Scope

_TOPICS = """validity roots tools fields references parsers sense keywords patterns literals
    siblings objects sizes"""
# A plain tool never comes to these scopes, so the topics that have no others are imported late.
_LATE_SCOPES = ("fields", "request", "conversation")
_LATE_TOPICS = "outputs requests settings conversation"


@cache
def _checks_in(topics: str) -> list[Check]:
    modules = [import_module(f"{__name__}.{topic}") for topic in topics.split()]
    return [check for module in modules for check in CHECKS[module.__name__]]


def checks_of(scope: Scope) -> list[Check]:
    late = _checks_in(_LATE_TOPICS) if scope in _LATE_SCOPES else []
    return [check for check in _checks_in(_TOPICS) + late if check.scope == scope]


@cache
def all_rules() -> dict[str, Rule]:
    _checks_in(f"{_TOPICS} {_LATE_TOPICS}")
    return RULES
