"""Finds values that fit some schemas and fail others, or proves that there are none.

Every step either is exact or lets too many values through. So finding none is a proof, while a
value that is found still has to be confirmed by the validator.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from schemalint import limits
from schemalint.arguments.applicable_schemas import Place
from schemalint.changes import numbers, strings
from schemalint.changes.arrays import ArrayFinder
from schemalint.changes.budget import Budget
from schemalint.changes.cases import Case
from schemalint.changes.goals import Doubt, Goal, Witness
from schemalint.changes.objects import ObjectFinder
from schemalint.changes.terms import Term, Terms
from schemalint.changes.views import Views
from schemalint.jsondata import canonical, type_of
from schemalint.schema.keywords import CONTAINERS
from schemalint.schema.values import hashable
from schemalint.text import quoted

_KINDS = ("string", "integer", "number", "boolean", "object", "array", "null")  # the best first
_FEW_VALUES: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_MOST_OVERLAPPING = 4  # branches of which every combination is tried
TOO_MANY = Doubt(f"the search stopped after {limits.BREAKS} breaks, and there may be more")


class Search:
    def __init__(self, terms: Terms) -> None:
        self.terms, self.budget = terms, Budget()
        self._strings = strings.StringFinder(self.budget)
        self._made_views: dict[tuple[Place, frozenset[str] | None], Views] = {}
        self._solved: dict[Goal, list[Witness]] = {}
        self._open: dict[Goal, bool] = {}  # being solved, and whether it was met again inside

    def solve(self, goal: Goal) -> list[Witness]:
        """An empty list is a proof that no value meets the goal."""
        if (known := self._solved.get(goal)) is not None:
            return known
        if goal in self._open:
            # The smallest value for a goal holds no other value for it, so none is missed.
            self._open[goal] = True
            return []
        if self._is_plainly_impossible(goal):
            return []
        before, self._open[goal] = len(self._solved), False
        found = None
        try:
            found = self._solved_anew(goal)
        finally:
            # What was solved in the belief that this goal has no value has to be solved again.
            if self._open.pop(goal) and found != []:
                while len(self._solved) > before:
                    self._solved.popitem()
        self._solved[goal] = found
        return found

    def _is_plainly_impossible(self, goal: Goal) -> bool:
        self.budget.spend(3)
        if any(term is self.terms.anything or term in goal.holds for term in goal.fails):
            return True
        ours, theirs = goal.known_to, goal.unknown_to
        if theirs is None:
            return False
        if not (theirs.heads or theirs.is_root):
            return True
        return ours is not None and self._shape_of(ours) == self._shape_of(theirs)

    def _shape_of(self, place: Place) -> set[tuple[int, bool]]:
        return {(self.terms.shapes.of(node), firm) for node, firm in place.heads}

    def _solved_anew(self, goal: Goal) -> list[Witness]:
        self.budget.spend(20)
        sure: dict[bytes, Witness] = {}
        guesses: dict[Doubt, Witness] = {}
        for found in self._candidates(goal):
            self.budget.spend(found.size)
            if found.doubt:
                guesses.setdefault(found.doubt, found)
            elif not goal.every:
                return [found]
            else:
                sure.setdefault(canonical(found.value), found)
            if len(sure) > limits.BREAKS:
                return [*sure.values(), Witness(None, TOO_MANY)]
        everything = [*sure.values(), *guesses.values()]
        return everything if goal.every else everything[:1]

    def _candidates(self, goal: Goal) -> Iterator[Witness]:
        claims = [(term, True) for term in goal.holds] + [(term, False) for term in goal.fails]
        has_wrong_type = False
        for kind in CONTAINERS if goal.unknown_to else _KINDS:
            if not all(kind in term.types for term in goal.holds):
                continue
            # One value of a type that all the terms refuse says as much as any number of them.
            is_wrong = not (goal.unknown_to or any(kind in term.types for term in goal.fails))
            if is_wrong and has_wrong_type:
                continue
            for found in self._of_kind(Case(kind, self.terms, self.budget).assuming(claims), goal):
                yield found
                if not found.doubt and (is_wrong or kind not in CONTAINERS):
                    has_wrong_type |= is_wrong
                    break

    def _of_kind(self, start: Case | None, goal: Goal) -> Iterator[Witness]:
        if start and start.kind in CONTAINERS:
            yield from self._containers(start, goal)
        elif start:
            for case in start.split():
                yield from (_with_doubt_of(case, found) for found in self._scalars(case))

    def _containers(self, start: Case, goal: Goal) -> Iterator[Witness]:
        places = [place for place in (goal.known_to, goal.unknown_to) if place]
        overlapping = (self._views(place, None).overlapping() for place in places if place.varies)
        if start.kind == "array" or max(overlapping, default=0) <= _MOST_OVERLAPPING:
            for case, viewed in self._cases(start, goal, None):
                finder = ObjectFinder if start.kind == "object" else ArrayFinder
                yield from (
                    _with_doubt_of(case, each) for each in finder(self, case, viewed).find()
                )
            return
        declared = frozenset[str]().union(*(place.declared for place in places))
        for only in (frozenset[str](), *(frozenset([key]) for key in sorted(declared))):
            for case, viewed in self._cases(start, goal, only):
                found = ObjectFinder(self, case, viewed, declared - only).find()
                yield from (_with_doubt_of(case, each) for each in found)

    def _cases(
        self, start: Case, goal: Goal, only: frozenset[str] | None
    ) -> Iterator[tuple[Case, Goal]]:
        """Each with the views that hold for it."""
        if not any(place and place.varies for place in (goal.known_to, goal.unknown_to)):
            yield from ((case, goal) for case in start.split())
            return
        # Terms that have to fail leave few cases, and so few views.
        for first in [start] if goal.unknown_to else start.split():
            for wide, known_to in self._viewed(goal.known_to, first, only):
                for narrow, unknown_to in self._viewed(goal.unknown_to, wide, only):
                    viewed = Goal((), (), known_to, unknown_to, goal.every)
                    if start.kind != "object" or not self._knows_the_same(viewed, only):
                        yield from ((case, viewed) for case in narrow.split())

    def _knows_the_same(self, goal: Goal, only: frozenset[str] | None) -> bool:
        """Whether the views alone show that no key in question has become unknown."""
        ours, theirs = goal.known_to, goal.unknown_to
        if not (ours and theirs and ours.closed):
            return False
        return not any("patternProperties" in node for node, _ in ours.parts) and all(
            theirs.knows(key)
            and self._is_plainly_impossible(Goal((), (), ours.below(key), theirs.below(key)))
            for key in (ours.declared if only is None else ours.declared & only)
        )

    def _viewed(
        self, place: Place | None, case: Case, only: frozenset[str] | None
    ) -> Iterable[tuple[Case, Place | None]]:
        return self._views(place, only).of(case) if place and place.varies else [(case, place)]

    def _views(self, place: Place, only: frozenset[str] | None) -> Views:
        if (place, only) not in self._made_views:
            self._made_views[place, only] = Views(place, self.terms, self.budget, only)
        return self._made_views[place, only]

    def _scalars(self, case: Case) -> Iterator[Witness]:
        lists = (term.literals for term in case.holds if term.literals is not None)
        listed = next(lists, None)
        values = _FEW_VALUES.get(case.kind) if listed is None else listed.values()
        if values is not None:
            self.budget.spend(len(values) * (len(case.holds) + len(case.fails)))
            return (Witness(value) for value in values if _meets(case, value))
        if case.kind == "string":
            return self._strings.find(case)
        return numbers.find(case, self.budget)


def _with_doubt_of(case: Case, found: Witness) -> Witness:
    if found.doubt or not case.opaque:
        return found
    return found._replace(doubt=Doubt(f"{quoted(case.opaque[0].node)} cannot be compared here"))


def _meets(case: Case, value: Any) -> bool:
    return (
        type_of(value) == case.kind
        and all(_fits(term, value) for term in case.holds)
        and not any(_fits(term, value) for term in case.fails)
    )


def _fits(term: Term, value: Any) -> bool:
    """Whether a scalar of the right type fits a plain term."""
    if term.literals is not None and hashable(value) not in term.literals:
        return False
    if type(value) is str:
        return strings.fits(term, value)
    return type(value) not in (int, float) or numbers.fits(term, value)
