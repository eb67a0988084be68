"""Checks that a team's target file names only rules, values and APIs that exist."""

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
    """Raises for an unknown name, since a fact with a typing error would silently never apply."""
    if target.path and (complaint := next(complaints(target), None)):
        raise UsageError(f"{target.path}: {complaint}")


def complaints(target: Target) -> Iterator[str]:
    if target.api and target.api not in APIS:
        yield unknown("api", target.api, APIS)
    rules = all_rules()
    for name, facts in target.own_facts.items():
        if name not in rules:
            yield unknown("rule", name, rules)
            continue
        for fact in facts:
            yield from (f"{name}: {text}" for text in _unknown_names(fact, rules[name]))


def _unknown_names(fact: Fact, rule: Rule) -> Iterator[str]:
    for api in fact.apis or ():
        if api not in APIS:
            yield unknown("api", api, APIS)
    yield from _unknown_values([*(fact.values or ()), *(fact.all_but or ())], rule)
    for keyword in (*fact.unless_under, *fact.unless_beside):
        if keyword not in KEYWORDS:
            yield unknown("keyword", keyword, KEYWORDS)


def _unknown_values(values: list[str], rule: Rule) -> Iterator[str]:
    for value in values:
        if not rule.values:
            yield f"unknown value {show(value)}; this rule has no values"
        elif value not in rule.values and (not rule.open_values or _is_misspelt(value, rule)):
            yield unknown("value", value, rule.values)


def _is_misspelt(value: str, rule: Rule) -> bool:
    return not value.startswith("x-") and nearest(value, rule.values, 0.85) is not None
