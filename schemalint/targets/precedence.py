"""Which facts about a rule hold, when a later one overrides those of the target that it extends."""

from itertools import takewhile
from typing import get_args

from schemalint.targets.facts import Effect, Fact

# One rule's facts for each value that a fact names. The key None stands for every other value.
Row = dict[str | None, tuple[Fact, ...]]
_GRAVEST_FIRST = get_args(Effect)


def facts_in_force(facts: list[Fact]) -> list[Fact]:
    """The facts after the last that accepts every value, latest first. Empty if none objects."""
    kept = list(takewhile(lambda fact: not fact.accepts_all, reversed(facts)))
    return kept if any(fact.effect != "accepted" for fact in kept) else []


def row_of(latest_first: list[Fact]) -> Row:
    named = {value for fact in latest_first for value in fact.values or fact.all_but or ()}
    return {value: _facts_about(value, latest_first) for value in (None, *named)}


def _facts_about(value: str | None, latest_first: list[Fact]) -> tuple[Fact, ...]:
    """The facts that hold for one value, the gravest first.

    The latest fact replaces all earlier ones, unless it has a limit or a pattern. Then it replaces
    only those with its own effect, so a target can warn at one size and refuse at a larger one.
    """
    by_effect: dict[Effect, Fact] = {}
    for fact in latest_first:
        if not fact.covers(value):
            continue
        if fact.effect == "accepted":
            break
        by_effect.setdefault(fact.effect, fact)
        if fact.limit is None and fact.pattern is None:
            break
    return tuple(by_effect[effect] for effect in _GRAVEST_FIRST if effect in by_effect)
