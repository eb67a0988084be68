"""The rewrites that the facts of some targets call for."""

from collections.abc import Callable

from schemalint.linting.rewrites import Rewrite
from schemalint.linting.rule import Rule
from schemalint.linting.rules import all_rules
from schemalint.linting.vocabulary import check_vocabulary
from schemalint.targets import CompiledTarget, Fact, pattern_test


class Needs:
    """Ask by a rewrite, or by a rule that has none. Values and amounts are the rule's."""

    def __init__(self, members: tuple[CompiledTarget, ...]) -> None:
        self.members = members
        self.dialects = frozenset(member.target.dialect for member in members)
        # The facts to keep clear of: for each target and rule, by value, with None for any other.
        self._rows: dict[Rewrite | Rule, list[dict[str | None, list[Fact]]]] = {}
        for member in members:
            check_vocabulary(member.target)
            for rule in map(all_rules().__getitem__, member.by_rule):
                row = member.row(rule.name)
                avoided = {value: [f for f in row[value] if _counts(f, rule)] for value in row}
                for key in (rule, rule.rewrite) if any(avoided.values()) else ():
                    if key is not None:
                        self._rows.setdefault(key, []).append(avoided)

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
        for row in self._rows.get(what, ()):
            for fact in row.get(value, row[None]):
                if fact.is_broken_by(amount):
                    return True
        return False

    def rewrites(self) -> frozenset[Rewrite]:
        """Those that some value or amount calls for."""
        return frozenset(key for key in self._rows if isinstance(key, Rewrite))

    def allowance(self, what: Rewrite | Rule, value: str | None = None) -> int | None:
        """The most that a downgrade may use of a limit."""
        bounds = (fact.aim or fact.limit for fact in self.facts(what, value))
        return min((bound for bound in bounds if bound is not None), default=None)

    def test(self, what: Rewrite | Rule, value: str | None = None) -> Callable[[str], object]:
        """Whether a text matches every pattern that a downgrade has to keep to."""
        return pattern_test(self.facts(what, value))


def _counts(fact: Fact, rule: Rule) -> bool:
    """A team's fact may have a limit or pattern that its rule lacks. Nothing ever breaks that."""
    measure = "limit" if fact.limit is not None else "pattern" if fact.pattern is not None else None
    return fact.avoided and measure in (None, rule.measure)
