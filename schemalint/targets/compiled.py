"""A target's facts in one situation, as a table. Lint and downgrade both ask here."""

from itertools import takewhile
from typing import TYPE_CHECKING, Any, get_args

from schemalint.targets.facts import Effect, Fact, Situation

if TYPE_CHECKING:
    from schemalint.targets.target import Target

# For one rule, the facts about each value that some fact names, and under None about any other.
Row = dict[str | None, tuple[Fact, ...]]
_GRAVEST_FIRST = get_args(Effect)


class CompiledTarget:
    def __init__(
        self, target: "Target", situation: Situation, applying: dict[str, list[Fact]]
    ) -> None:
        self.target, self.name = target, target.name
        self.situation = situation  # the first that it was made for
        self.by_rule = {rule: kept for rule, facts in applying.items() if (kept := _kept(facts))}
        self._rows: dict[str, Row] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return self.target.compile, (self.situation,)

    def __repr__(self) -> str:
        return f"<compiled target {self.name}>"

    def about(self, rule: str, value: str | None = None) -> tuple[Fact, ...]:
        """The facts that cover `value`, the gravest first."""
        row = self.row(rule)
        return row.get(value, row[None])

    def row(self, rule: str) -> Row:
        if rule not in self._rows:
            self._rows[rule] = _row(self.by_rule.get(rule, []))
        return self._rows[rule]


def _kept(facts: list[Fact]) -> list[Fact]:
    """Latest first, the facts that can still object, since a later one may accept every value."""
    kept = list(takewhile(lambda fact: not fact.accepts_all, reversed(facts)))
    return kept if any(fact.effect != "accepted" for fact in kept) else []


def _row(latest_first: list[Fact]) -> Row:
    named = {value for fact in latest_first for value in fact.values or fact.all_but or ()}
    return {value: _covering(latest_first, value) for value in (None, *named)}


def _covering(latest_first: list[Fact], value: str | None) -> tuple[Fact, ...]:
    """A later fact replaces an earlier one. Limits and patterns keep one for each effect."""
    found: dict[str, Fact] = {}
    for fact in latest_first:
        if fact.covers(value):
            if fact.effect == "accepted":
                break
            found.setdefault(fact.effect, fact)
            if fact.limit is None and fact.pattern is None:
                break
    return tuple([found[effect] for effect in _GRAVEST_FIRST if effect in found])
