"""The targets that judge a tool together, so that one walk over its schema serves them all."""

import sys
from collections.abc import Callable, Hashable, Iterable
from functools import cache, lru_cache
from typing import Protocol

import msgspec

from schemalint.linting import rewrites
from schemalint.linting.findings import EFFECTS, SEVERITIES, Severity, Verdict, message_start
from schemalint.schema.keywords import OPENAPI_SPELLINGS
from schemalint.targets import CompiledTarget, Fact, pattern_test


class JudgedRule(Hashable, Protocol):
    """The part of a `Rule` that verdicts depend on. Importing `Rule` itself would be a cycle."""

    name: str
    rewrite: rewrites.Rewrite | None
    used_only: bool


class VerdictGroup(msgspec.Struct, frozen=True, gc=False):
    """The verdicts on one hit that have the same severity. Each group becomes one finding."""

    severity: Severity
    verdicts: tuple[Verdict, ...]
    targets: tuple[str, ...]
    message_start: str
    converts: bool  # a conversion for these targets runs the rule's rewrite


class TargetSet:
    """Answers a check's questions about the targets: their limits, patterns and verdicts."""

    def __init__(
        self, members: tuple[CompiledTarget, ...], api: str | None, prefix: str, chosen: bool
    ) -> None:
        self.members = members
        self.api = api  # that the request is written for, if that is known
        self.prefix = prefix  # what a client puts before each tool's name
        self.prefixes = _by_prefix(members, prefix)
        self.chosen = chosen  # whether the user named the targets
        self.dialects = sorted({member.target.dialect for member in members})
        # Checks ask these at every node, so each answer is remembered.
        self.limit = cache(self._limit)
        self.test = cache(self._test)
        self.verdicts = lru_cache(maxsize=1024)(self._verdicts)

    def facts(self, rule: JudgedRule) -> list[Fact]:
        """Every target's facts about a rule."""
        return [fact for member in self.members for fact in member.by_rule.get(rule.name, ())]

    def facts_about(self, rule: JudgedRule, value: str | None) -> list[Fact]:
        """Every target's facts about one value of a rule."""
        return [fact for member in self.members for fact in member.about(rule.name, value)]

    def _limit(self, rule: JudgedRule, value: str | None = None) -> int:
        """The most that every target allows."""
        return lowest_limit(self.facts_about(rule, value))

    def limit_passed(
        self,
        rule: JudgedRule,
        amount: int,
        value: str | None = None,
        only: frozenset[str] | None = None,
    ) -> int:
        """The limit for the help text: the lowest among the facts that the finding reports."""
        members = (member for member in self.members if only is None or member.name in only)
        facts = (_gravest_broken(member, rule, value, amount) for member in members)
        return lowest_limit(fact for fact in facts if fact)

    def refuses(self, rule: JudgedRule, value: str | None = None) -> bool:
        return any(group.severity == "error" for group in self.verdicts(rule, value))

    def _test(self, rule: JudgedRule, value: str | None = None) -> Callable[[str], object]:
        """A function that tells whether a text matches the pattern of every target."""
        return pattern_test(self.facts_about(rule, value))

    def _verdicts(
        self,
        rule: JudgedRule,
        value: str | None,
        amount: int | str | None = None,
        only: frozenset[str] | None = None,
        unused: bool = False,
        under: frozenset[str] = frozenset(),
        beside: frozenset[str] = frozenset(),
    ) -> tuple[VerdictGroup, ...]:
        """What the targets say of a hit, the gravest group first. Empty if none objects.

        `value`, `amount` and `only` are the hit's. The rest describe its node: whether it is in an
        unused definition, and the keywords that it stands under and beside.
        """
        broken: dict[str, Fact] = {}
        for member in self.members:
            if unused and (rule.used_only or member.target.skips_unused):
                continue
            if only is not None and only.isdisjoint((member.name, member.target.dialect)):
                continue
            fact = _gravest_broken(member, rule, _as_read_by(member, value), amount)
            if fact and fact.spares(under, beside):
                fact = _flaw(member, rule, value)
            if fact:
                broken[member.name] = fact
        return _grouped(rule, broken)


def _by_prefix(members: Iterable[CompiledTarget], given: str) -> dict[str, frozenset[str]]:
    """The names of the targets, by the prefix that counts towards a name's length there."""
    names: dict[str, frozenset[str]] = {}
    for member in members:
        prefix = member.target.prefix_in_length(given)
        names[prefix] = names.get(prefix, frozenset()) | {member.name}
    return names


def _flaw(member: CompiledTarget, rule: JudgedRule, value: str | None) -> Fact | None:
    """A fault of the schema itself is one even where a provider does not look."""
    flaws = (fact for fact in member.by_rule[rule.name] if fact.effect == "flawed")
    return next((fact for fact in flaws if fact.covers(value)), None)


def lowest_limit(facts: Iterable[Fact]) -> int:
    return min((fact.limit for fact in facts if fact.limit is not None), default=sys.maxsize)


def _as_read_by(member: CompiledTarget, value: str | None) -> str | None:
    """The OpenAPI dialect reads "any_of" as "anyOf", so the facts about "anyOf" cover both."""
    if value is not None and member.target.dialect == "openapi":
        return OPENAPI_SPELLINGS.get(value, value)
    return value


def _gravest_broken(
    member: CompiledTarget, rule: JudgedRule, value: str | None, amount: int | str | None
) -> Fact | None:
    return next((f for f in member.about(rule.name, value) if f.is_broken_by(amount)), None)


def _grouped(rule: JudgedRule, broken: dict[str, Fact]) -> tuple[VerdictGroup, ...]:
    """Groups by severity the facts that a hit breaks, which are given by their target's name."""
    groups = []
    for severity in SEVERITIES:
        verdicts = tuple(
            Verdict(target, effect)
            for effect, report in EFFECTS.items()
            for target, fact in broken.items()
            if fact.effect == effect and report.severity == severity
        )
        if verdicts:
            targets = tuple(verdict.target for verdict in verdicts)
            converts = _runs_rewrite(rule, [broken[target] for target in targets])
            start = message_start(verdicts)
            groups.append(VerdictGroup(severity, verdicts, targets, start, converts))
    return tuple(groups)


def _runs_rewrite(rule: JudgedRule, facts: list[Fact]) -> bool:
    if rule.rewrite is None:
        return False
    return rule.rewrite is rewrites.NORMALISE or any(fact.avoided for fact in facts)
