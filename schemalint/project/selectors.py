"""The selectors of `--select` and `--ignore`.

A selector is `RULE`, `RULE:KEYWORD`, `RULE@TARGET` or `RULE:KEYWORD@TARGET`.
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache

import msgspec

from schemalint.errors import UsageError
from schemalint.linting.engine import rule_names
from schemalint.text import unknown

# What `schemalint diff` reports. To ignore one accepts the change, and "*" does not cover them.
BREAKING_CHANGE, UNPROVEN_CHANGE = "breaking-change", "unproven-change"
CHANGE_RULES = {
    BREAKING_CHANGE: "A caller that worked with the earlier version of the tool no longer does.",
    UNPROVEN_CHANGE: "The change could not be proved harmless to callers, nor shown to break one.",
}


class Selector(msgspec.Struct, frozen=True):
    """The rule may be `*`, and the target a pattern such as `openai*`. None matches anything."""

    rule: str
    keyword: str | None
    target: str | None

    def targets_in(self, rule: str, keyword: str | None, targets: Iterable[str]) -> set[str]:
        """Those of a finding's targets that this selector matches."""
        if self.rule not in ("*", rule) or self.keyword not in (None, keyword):
            return set()
        return {name for name in targets if self.target is None or fnmatchcase(name, self.target)}


@cache
def selector(text: str) -> Selector:
    rest, at, target = text.rpartition("@") if "@" in text else (text, "", "")
    rule, colon, keyword = rest.partition(":")
    if rule != "*" and rule not in CHANGE_RULES:
        check_rule(rule)
    return Selector(rule, keyword if colon else None, target if at else None)


def check_rule(name: str) -> None:
    if name not in rule_names():
        raise UsageError(unknown("rule", name, rule_names()))


def check_selector(text: str, targets: list[str]) -> None:
    """Raises for a rule or a target that does not exist."""
    pattern = selector(text).target
    if pattern is not None and not any(fnmatchcase(name, pattern) for name in targets):
        raise UsageError(unknown("target", pattern, targets))
