"""What some targets call for: which rewrites a downgrade runs, and which limits it keeps to."""

import sys
from collections.abc import Callable
from functools import lru_cache, partial

from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite
from schemalint.linting.rule import Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.rules.tools import INVALID_NAME, NAME_TOO_LONG, RESERVED_NAME
from schemalint.linting.vocabulary import check_vocabulary
from schemalint.targets import CompiledTarget, Fact, pattern_test

# One target's facts about one rule, by value. The key None stands for every other value.
_Row = dict[str | None, list[Fact]]


class _NameLimits:
    """Which names one target takes."""

    def __init__(self, member: CompiledTarget) -> None:
        rules = (INVALID_NAME, RESERVED_NAME, NAME_TOO_LONG)
        facts = [f for rule in rules for f in member.about(rule.name) if _is_avoided(f, rule)]
        bounds = (fact.aim or fact.limit for fact in facts)
        self._longest = min(filter(None, bounds), default=sys.maxsize)
        self._target, self._test = member.target, pattern_test(facts)

    def allow(self, name: str, prefix: str) -> bool:
        fits = len(self._target.prefix_in_length(prefix)) + len(name) <= self._longest
        return fits and bool(self._test(self._target.name_to_match(name, prefix)))


class Policy:
    """The facts that a downgrade has to avoid for some targets. Get one from `policy_for`.

    A method that takes `what` takes a rewrite, which stands for all the rules that name it, or else
    one rule. A `value` or `amount` is what a `Hit` of that rule would have.
    """

    def __init__(self, members: tuple[CompiledTarget, ...], openapi: bool = False) -> None:
        self.members, self.openapi = members, openapi  # whether to write the OpenAPI dialect
        self._rows = _avoided_facts(members)
        # The rewrites that are needed for at least one value or amount.
        self.rewrites = on = frozenset(key for key in self._rows if isinstance(key, Rewrite))
        self.drops = lru_cache(maxsize=1024)(self._drops)
        self.refuses_at_root = lru_cache(maxsize=1024)(partial(self.calls_for, rewrites.FOLD_ROOT))
        self.is_strict = any(member.target.is_strict for member in members)
        # Strict mode and OpenAPI rewrite nearly every schema, so they shorten all of them.
        self.always_rewrites = self.is_strict or openapi
        self.has_budgets = not on.isdisjoint(rewrites.BUDGETS)
        self.reads_any_draft = {member.target.dialect for member in members} == {"declared"}

        self.closes = rewrites.CLOSE_OBJECT in on
        self.narrows = self.closes or rewrites.OPEN_OBJECT in on
        self.can_close = not self.drops("additionalProperties")
        self.requires_all = rewrites.REQUIRE_ALL in on
        self.needs_types = self.calls_for(rewrites.ADD_TYPE, "none")
        # Whether a key that only a condition declares has to be declared by the object itself.
        self.shows_every_key = (self.narrows or self.needs_types or self.requires_all) or bool(
            self.facts(rewrites.RENAME_KEY, "nested")
        )
        # OpenAPI has "nullable" in place of a list with "null".
        self.null_in_type = openapi or rewrites.SPLIT_TYPES not in on
        self.null_in_enum = openapi or (
            self.null_in_type
            and rewrites.SPLIT_ENUM_TYPES not in on
            and not self.calls_for(rewrites.LABEL_MEMBERS, "null")
        )
        self.takes_references = self._takes_references()

        self._name_limits = list(map(_NameLimits, members))

    def facts(self, what: Rewrite | Rule, value: str | None = None) -> list[Fact]:
        return [fact for row in self._rows.get(what, ()) for fact in row.get(value, row[None])]

    def calls_for(
        self, what: Rewrite | Rule, value: str | None = None, amount: int | str | None = None
    ) -> bool:
        """Whether some target needs this case rewritten."""
        for row in self._rows.get(what, ()):
            for fact in row.get(value, row[None]):
                if fact.is_broken_by(amount):
                    return True
        return False

    def allowance(self, what: Rewrite | Rule, value: str | None = None) -> int | None:
        """The most that a downgrade may use of a limit."""
        bounds = (fact.aim or fact.limit for fact in self.facts(what, value))
        return min((bound for bound in bounds if bound is not None), default=None)

    def test(self, what: Rewrite | Rule, value: str | None = None) -> Callable[[str], object]:
        """A function that tells whether a text matches the pattern of every target."""
        return pattern_test(self.facts(what, value))

    def _takes_references(self) -> bool:
        if self.refuses("$ref") or self.refuses("$defs"):
            return False
        # A reference may need a description, which has to stand beside it or beside an "anyOf".
        if rewrites.ISOLATE_REFERENCE not in self.rewrites:
            return True
        return not (self.drops("anyOf") or self.calls_for(rewrites.ISOLATE_ANY_OF, "description"))

    def allows_name(self, name: str, prefix: str = "") -> bool:
        """`prefix` is what an MCP client puts before the name, if that is known."""
        return all(limits.allow(name, prefix) for limits in self._name_limits)

    def refuses(self, keyword: str) -> bool:
        return self.calls_for(rewrites.REMOVE_KEYWORD, keyword)

    def _drops(self, keyword: str) -> bool:
        return self.refuses(keyword) or self.calls_for(rewrites.REMOVE_UNENFORCED, keyword)


def _avoided_facts(members: tuple[CompiledTarget, ...]) -> dict[Rewrite | Rule, list[_Row]]:
    """Each target's facts to avoid, under their rule and again under that rule's rewrite."""
    rows: dict[Rewrite | Rule, list[_Row]] = {}
    for member in members:
        check_vocabulary(member.target)
        for name in member.by_rule:
            rule = all_rules()[name]
            row = {
                value: [fact for fact in facts if _is_avoided(fact, rule)]
                for value, facts in member.row(name).items()
            }
            if any(row.values()):
                rows.setdefault(rule, []).append(row)
                if rule.rewrite is not None:
                    rows.setdefault(rule.rewrite, []).append(row)
    return rows


def _is_avoided(fact: Fact, rule: Rule) -> bool:
    # A team's fact may set a limit or pattern on a rule that measures none. It never applies.
    if fact.limit is not None:
        return fact.avoided and rule.measure == "limit"
    if fact.pattern is not None:
        return fact.avoided and rule.measure == "pattern"
    return fact.avoided


policy_for = lru_cache(maxsize=256)(Policy)
