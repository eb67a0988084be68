"""Holds a team's target file to the rules, values and APIs that exist."""

from collections.abc import Iterator
from functools import lru_cache

from schemalint.errors import UsageError
from schemalint.linting.rule import Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.spelling import KEYWORDS
from schemalint.targets import Fact, Target
from schemalint.text import nearest, show, unknown
from schemalint.wire.apis import APIS


@lru_cache(maxsize=64)
def check_vocabulary(target: Target) -> None:
    """Raises for a name that means nothing, since its fact would silently never apply."""
    for complaint in complaints(target) if target.path else ():
        raise UsageError(f"{target.path}: {complaint}")


def complaints(target: Target) -> Iterator[str]:
    if target.api and target.api not in APIS:
        yield unknown("api", target.api, APIS)
    for name, facts in target.own_facts.items():
        if name not in all_rules():
            yield unknown("rule", name, all_rules())
        else:
            yield from (
                f"{name}: {text}" for fact in facts for text in _about(fact, all_rules()[name])
            )


def _about(fact: Fact, rule: Rule) -> Iterator[str]:
    yield from (unknown("api", api, APIS) for api in fact.apis or () if api not in APIS)
    for value in (*(fact.values or ()), *(fact.all_but or ())):
        if not rule.values:
            yield f"unknown value {show(value)}; this rule has no values"
        elif value not in rule.values and (not rule.open_values or _is_misspelt(value, rule)):
            yield unknown("value", value, rule.values)
    for keyword in (*fact.unless_under, *fact.unless_beside):
        if keyword not in KEYWORDS:
            yield unknown("keyword", keyword, KEYWORDS)


def _is_misspelt(value: str, rule: Rule) -> bool:
    return not value.startswith("x-") and nearest(value, rule.values, 0.85) is not None
