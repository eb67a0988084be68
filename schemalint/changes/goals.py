"""What the search is asked for, and what it answers."""

from typing import Any, NamedTuple, Protocol

from schemalint.arguments.applicable_schemas import Place
from schemalint.changes.budget import Budget
from schemalint.changes.terms import Term, Terms
from schemalint.jsondata import Steps


class Goal(NamedTuple):
    """A value that fits each term in `holds`, and none in `fails`."""

    holds: tuple[Term, ...] = ()
    fails: tuple[Term, ...] = ()
    known_to: Place | None = None  # it has no key that is unknown here, at any depth
    unknown_to: Place | None = None  # it has a key that is unknown here, at some depth
    every: bool = False  # one value for each way of failing, and not only the first

    def failing(self, term: Term) -> "Goal":
        return self._replace(fails=(*self.fails, term))


class Doubt(NamedTuple):
    reason: str
    steps: Steps = ()  # to the part of the value that it is about


class Witness(NamedTuple):
    """A value that meets a goal. With a doubt it is only a guess, and there may be none."""

    value: Any
    doubt: Doubt | None = None
    size: int = 1  # the values in it, where members that are one object count each time


class Solver(Protocol):
    terms: Terms
    budget: Budget

    def solve(self, goal: Goal) -> list[Witness]:
        """An empty list is a proof that no value meets the goal."""


def assembled(value: Any, members: dict[Any, Witness], doubt: Doubt | None = None) -> Witness:
    """An object or a list, with the first doubt about its members as one about the whole."""
    doubts = (
        Doubt(found.doubt.reason, (step, *found.doubt.steps))
        for step, found in members.items()
        if found.doubt
    )
    size = 1 + sum(found.size for found in members.values())
    return Witness(value, doubt or next(doubts, None), size)
