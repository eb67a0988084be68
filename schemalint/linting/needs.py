"""Tells a downgrade which rewrites its targets need, and which limits it has to keep to."""

from collections.abc import Callable

from schemalint.linting.rewrites import Rewrite
from schemalint.linting.rule import Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.vocabulary import check_vocabulary
from schemalint.targets import CompiledTarget, Fact, pattern_test

# One target's facts about one rule, by value. The key None stands for every other value.
_Row = dict[str | None, list[Fact]]


class Needs:
    """The facts that a downgrade has to avoid for some targets.

    Each method takes a rewrite, which stands for all the rules that name it, or else one rule. A
    `value` or `amount` is what a `Hit` of that rule would have.
    """

    def __init__(self, members: tuple[CompiledTarget, ...]) -> None:
        self.members = members
        self.dialects = frozenset(member.target.dialect for member in members)
        self._rows: dict[Rewrite | Rule, list[_Row]] = {}
        for member in members:
            check_vocabulary(member.target)
            for name in member.by_rule:
                self._add(member, all_rules()[name])

    def _add(self, member: CompiledTarget, rule: Rule) -> None:
        row = {
            value: [fact for fact in facts if _is_avoided(fact, rule)]
            for value, facts in member.row(rule.name).items()
        }
        if any(row.values()):
            self._rows.setdefault(rule, []).append(row)
            if rule.rewrite is not None:
                self._rows.setdefault(rule.rewrite, []).append(row)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Needs) and self.members == other.members

    def __reduce__(self) -> tuple[object, ...]:
        return Needs, (self.members,)

    def __hash__(self) -> int:
        return hash(self.members)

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

    def rewrites(self) -> frozenset[Rewrite]:
        """The rewrites that are needed for at least one value or amount."""
        return frozenset(key for key in self._rows if isinstance(key, Rewrite))

    def allowance(self, what: Rewrite | Rule, value: str | None = None) -> int | None:
        """The most that a downgrade may use of a limit."""
        bounds = (fact.aim or fact.limit for fact in self.facts(what, value))
        return min((bound for bound in bounds if bound is not None), default=None)

    def test(self, what: Rewrite | Rule, value: str | None = None) -> Callable[[str], object]:
        """A function that tells whether a text matches the pattern of every target."""
        return pattern_test(self.facts(what, value))


def _is_avoided(fact: Fact, rule: Rule) -> bool:
    # A team's fact may set a limit or pattern on a rule that measures none. It never applies.
    if fact.limit is not None:
        return fact.avoided and rule.measure == "limit"
    if fact.pattern is not None:
        return fact.avoided and rule.measure == "pattern"
    return fact.avoided
