"""Finds a list for a case."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

from schemalint import limits
from schemalint.changes import samples
from schemalint.changes.cases import Case
from schemalint.changes.goals import Doubt, Goal, Solver, Witness, assembled
from schemalint.changes.terms import Term
from schemalint.jsondata import Json, canonical

_COUNTED = Doubt('"minContains" or "maxContains" counts too many items to compare')
_MOST_COUNTED = 10  # matches
_MOST_PLACINGS = 1000  # of those matches among the indexes
_FEW = 10  # different items, each of which is searched for; that takes quadratic time


class _Plan(NamedTuple):
    """What is settled of the list so far. Each way of meeting a demand is a small plan too."""

    items: tuple[tuple[int, Goal], ...] = ()  # what the item at an index must be besides
    least: int = 0
    most: float = math.inf
    never: tuple[tuple[Term, tuple[int, ...]], ...] = ()  # no item fits, but at those indexes
    twins: tuple[int, ...] = ()  # the indexes of two equal items
    doubt: Doubt | None = None

    def indexes(self) -> set[int]:
        spared = (index for _, indexes in self.never for index in indexes)
        return {*(index for index, _ in self.items), *spared, *self.twins}

    def refused_at(self, indexes: tuple[int, ...]) -> list[Term]:
        return [term for term, spared in self.never if not {*indexes} <= {*spared}]

    def joined(self, other: "_Plan") -> "_Plan":
        return _Plan(
            self.items + other.items,
            max(self.least, other.least),
            min(self.most, other.most),
            self.never + other.never,
            self.twins or other.twins,
            self.doubt or other.doubt,
        )


def _with_item(index: int, goal: Goal) -> _Plan:
    return _Plan(((index, goal),), index + 1)


class ArrayFinder:
    """`goal` has the views for this case in place of its places."""

    def __init__(self, solver: Solver, case: Case, goal: Goal) -> None:
        self._solver, self._terms, self._case, self._goal = solver, solver.terms, case, goal
        self._holds = [term.node for term in case.holds]
        self._is_unique = any(node.get("uniqueItems") for node in self._holds)
        nodes = [*self._holds, *(term.node for term in case.fails)]
        for view in filter(None, (goal.known_to, goal.unknown_to)):
            nodes += [node for node, _ in view.parts]
        self._fixed = max((len(node.get("prefixItems", ())) for node in nodes), default=0)
        # Past the fixed items all indexes are alike, so one for each demand stands for them all.
        counting = (term.node for term in (*case.holds, *case.fails) if "contains" in term.node)
        demands = len(case.fails) + sum(map(_items_counted, counting))
        self._width = self._fixed + demands + bool(goal.unknown_to)

    def find(self) -> Iterator[Witness]:
        plan = _Plan()
        for node in self._holds:
            least, most = int(node.get("minItems", 0)), node.get("maxItems", math.inf)
            plan = plan.joined(_Plan(least=least, most=most))
        demands = [list(self._ways_to_fail(term.node)) for term in self._case.fails]
        if view := self._goal.unknown_to:
            indexes = range(self._width)
            demands.insert(0, [_with_item(i, Goal(unknown_to=view.below(i))) for i in indexes])
        demands += [ways for node in self._holds for ways in self._demands_to_contain(node)]
        first, *others = demands or [[_Plan()]]
        for way in first:
            focus = way.items[0][0] if way.items and self._goal.every else None
            for whole in self._extended(plan, [[way], *others]):
                lists = list(self._built(whole, focus))
                yield from lists
                if any(not found.doubt for found in lists):
                    break

    def _extended(self, plan: _Plan, demands: list[list[_Plan]]) -> Iterator[_Plan]:
        self._solver.budget.spend(3)
        if plan.least > plan.most or not all(self._items(plan, i) for i, _ in plan.items):
            return
        if not demands:
            yield plan
            return
        for joined in map(plan.joined, demands[0]):
            self._solver.budget.spend()
            # Indexes past the fixed items are alike, so it is enough to use them in order.
            used = {index for index in joined.indexes() if index >= self._fixed}
            if used == set(range(self._fixed, self._fixed + len(used))):
                yield from self._extended(joined, demands[1:])

    def _ways_to_fail(self, node: Json) -> Iterator[_Plan]:
        for index in range(self._width):
            yield _with_item(index, Goal(fails=(self._rule_for(index, node),)))
        if "minItems" in node:
            yield _Plan(most=node["minItems"] - 1)
        if "maxItems" in node:
            yield _Plan(least=int(node["maxItems"]) + 1)
        if node.get("uniqueItems") and not self._is_unique:
            for pair in combinations(range(self._width + 1), 2):
                yield _Plan(least=pair[1] + 1, twins=pair)
        if "contains" in node:
            if least := int(node.get("minContains", 1)):
                yield from self._at_most(node, least - 1)
            if "maxContains" in node:
                yield from self._at_least(node, int(node["maxContains"]) + 1)

    def _demands_to_contain(self, node: Json) -> Iterator[list[_Plan]]:
        if "contains" in node:
            yield self._at_least(node, int(node.get("minContains", 1)))
            if "maxContains" in node:
                yield self._at_most(node, int(node["maxContains"]))

    def _at_least(self, node: Json, count: int) -> list[_Plan]:
        """The ways for that many items to fit `contains`."""
        match = Goal((self._terms.of(node["contains"]),))
        if (placings := self._placings(count)) is None:
            guess = tuple((index, match) for index in range(min(count, 100)))
            return [_Plan(guess, len(guess), doubt=_COUNTED), _Plan(doubt=_COUNTED)]
        return [_Plan(tuple((i, match) for i in at), max(at, default=-1) + 1) for at in placings]

    def _at_most(self, node: Json, count: int) -> list[_Plan]:
        if (placings := self._placings(count)) is None:
            return [_Plan(doubt=_COUNTED)]
        return [_Plan(never=((self._terms.of(node["contains"]), at),)) for at in placings]

    def _placings(self, count: int) -> list[tuple[int, ...]] | None:
        """Each choice of that many indexes, or None if there are too many."""
        if count > _MOST_COUNTED or (count > 1 and math.comb(self._width, count) > _MOST_PLACINGS):
            return None
        return list(combinations(range(self._width), count))

    def _rule_for(self, index: int, node: Json) -> Term:
        fixed = node.get("prefixItems", ())
        return self._terms.of(fixed[index] if index < len(fixed) else node.get("items", True))

    def _goal_for(self, plan: _Plan, index: int) -> Goal:
        indexes = plan.twins if index in plan.twins else (index,)
        own = [goal for at, goal in plan.items if at in indexes]
        holds = [self._rule_for(at, node) for at in indexes for node in self._holds]
        view = self._goal.known_to
        return Goal(
            (*holds, *(term for goal in own for term in goal.holds)),
            (*plan.refused_at(indexes), *(term for goal in own for term in goal.fails)),
            view.below(indexes[0]) if view else None,
            next((goal.unknown_to for goal in own if goal.unknown_to), None),
        )

    def _items(self, plan: _Plan, index: int, every: bool = False) -> list[Witness]:
        return self._solver.solve(self._goal_for(plan, index)._replace(every=every))

    def _built(self, plan: _Plan, focus: int | None) -> Iterator[Witness]:
        """The shortest list of a plan, once for each value of the item in focus."""
        distinct = min(plan.least, self._width + 2)  # from there on, the items are alike
        options = [self._items(plan, index, index == focus) for index in range(distinct)]
        if not all(options):
            return
        if plan.least > limits.EXAMPLE_ITEMS:
            yield Witness([], Doubt(f"an example would need {plan.least:,} items"))
            return
        for chosen in [None] if focus is None else options[focus]:
            self._solver.budget.spend(plan.least)
            items = {index: options[min(index, distinct - 1)][0] for index in range(plan.least)}
            if focus is not None and chosen:
                items |= dict.fromkeys(plan.twins if focus in plan.twins else [focus], chosen)
            if not self._is_unique or self._made_unique(items, plan, focus):
                value = [found.value for found in items.values()]
                yield assembled(value, items, plan.doubt)

    def _made_unique(self, items: dict[int, Witness], plan: _Plan, focus: int | None) -> bool:
        """Replaces the items that repeat. False if there are surely too few different values."""
        goals = {index: self._goal_for(plan, index) for index in items}
        taken: dict[bytes, Any] = {}
        for index in sorted(items, key=lambda index: index != focus):
            if len(taken) >= _FEW and (variant := self._variant(items[index], goals[index], taken)):
                items[index] = variant
            elif taken:
                self._solver.budget.spend(len(items))
                used = self._terms.of({"enum": [*taken.values()]})
                other = self._solver.solve(goals[index].failing(used))
                is_sure = not any(found.doubt for found in items.values())
                if not other and is_sure and len(set(goals.values())) == 1:
                    return False
                items[index] = (
                    other[0] if other else Witness(None, Doubt("no other item was found"))
                )
            taken[canonical(items[index].value)] = items[index].value
        return True

    def _variant(self, item: Witness, goal: Goal, taken: dict[bytes, Any]) -> Witness | None:
        """A value like the item's that meets the goal too, and is not taken."""
        for value in samples.variants(item.value, len(taken)):
            if canonical(value) not in taken:
                exactly = goal._replace(holds=(self._terms.of({"enum": [value]}), *goal.holds))
                if (found := self._solver.solve(exactly)) and not found[0].doubt:
                    return found[0]
        return None


def _items_counted(node: Json) -> int:
    """How many items it can take to show that `contains` holds, or that it fails."""
    counts = (node.get("minContains", 1), node.get("maxContains", -1) + 1)
    return sum(int(count) for count in counts if count <= _MOST_COUNTED + 1)
