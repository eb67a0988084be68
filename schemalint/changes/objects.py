"""Finds an object for a case."""

import math
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

from schemalint import limits
from schemalint.arguments.applicable_schemas import Place
from schemalint.cache import cached_property
from schemalint.changes.cases import Case
from schemalint.changes.goals import Doubt, Goal, Solver, Witness, assembled
from schemalint.changes.terms import Term
from schemalint.jsondata import Json
from schemalint.schema import patterns
from schemalint.schema.keywords import CONTAINERS

_ABOUT_OTHER_KEYS = frozenset(("additionalProperties", "patternProperties", "propertyNames"))


class _Plan(NamedTuple):
    """What is settled of the object so far. Each way of failing a term is a small plan too."""

    present: dict[str, Goal] = {}  # noqa: RUF012  # with what each member must be besides
    absent: frozenset[str] = frozenset()
    least: int = 0
    most: float = math.inf


class ObjectFinder:
    """`goal` has the views for this case in place of its places.

    The views are not exact for the keys in `unsure`. Those have a turn of their own, and here
    they take any value that is valid.
    """

    def __init__(
        self, solver: Solver, case: Case, goal: Goal, unsure: frozenset[str] = frozenset()
    ) -> None:
        solver.budget.spend(30)
        self._unsure = unsure
        self._solver, self._terms, self._case, self._goal = solver, solver.terms, case, goal
        self._holds = [term.node for term in case.holds]
        self._held: dict[str, tuple[Term, ...]] = {}
        self._key_rules = tuple(
            self._terms.of(node["propertyNames"]) for node in self._holds if "propertyNames" in node
        )
        self._doubt: Doubt | None = None  # that the keys considered stand for all keys

    def find(self) -> Iterator[Witness]:
        required = [key for node in self._holds for key in node.get("required", ())]
        plan = _Plan(
            dict.fromkeys(required, Goal()),
            frozenset(),
            max((int(node.get("minProperties", 0)) for node in self._holds), default=0),
            min((node.get("maxProperties", math.inf) for node in self._holds), default=math.inf),
        )
        # The term most like those that hold is the new version of them, so it comes first.
        fails = sorted(self._case.fails, key=self._likeness, reverse=True)
        demands = [self._ways_to_fail(term) for term in fails]
        if self._goal.unknown_to:
            demands.insert(0, self._ways_to_be_unknown(self._goal.unknown_to))
        if demands and self._unsure:
            demands[0] = (way for way in demands[0] if self._unsure.isdisjoint(way.present))
        yield from self._meeting(plan, demands)
        if self._doubt:
            yield Witness({}, self._doubt)

    def _likeness(self, term: Term) -> int:
        own = term.node.get("properties", {}).keys()
        return -min(
            (len(own ^ node.get("properties", {}).keys()) for node in self._holds), default=0
        )

    def _meeting(self, plan: _Plan, demands: list[Iterator[_Plan]]) -> Iterator[Witness]:
        """An object for each way to meet the first demand that leaves a way to meet the others."""
        choices = []
        for ways in demands:
            choices.append([way for way in ways if self._joined(plan, way)])
            if not choices[-1]:
                return
        first, *others = choices or [[_Plan()]]
        for way in first:
            focus = next(iter(way.present), None) if self._goal.every else None
            for whole in self._extended(plan, [[way], *sorted(others, key=len)]):
                objects = list(self._built(whole, focus))
                yield from objects
                if any(not found.doubt for found in objects):
                    break

    def _extended(self, plan: _Plan, choices: list[list[_Plan]]) -> Iterator[_Plan]:
        if not choices:
            yield plan
            return
        for way in choices[0]:
            if joined := self._joined(plan, way):
                yield from self._extended(joined, choices[1:])

    def _joined(self, plan: _Plan, way: _Plan) -> _Plan | None:
        self._solver.budget.spend(8)
        present = plan.present.copy()
        for key, own in way.present.items():
            before = present.get(key, Goal())
            unknown_to = own.unknown_to or before.unknown_to
            present[key] = Goal((), before.fails + own.fails, None, unknown_to)
            if not self._members(key, present[key]):
                return None
        least, most = max(plan.least, way.least), min(plan.most, way.most)
        absent = plan.absent | way.absent
        if max(least, len(present)) > most or not absent.isdisjoint(present):
            return None
        return _Plan(present, absent, least, most)

    def _ways_to_fail(self, term: Term) -> Iterator[_Plan]:
        node, of = term.node, self._terms.of
        for key in node.get("required", ()):
            if key not in self._case.required:
                yield _Plan(absent=frozenset([key]))
        is_about_others = not _ABOUT_OTHER_KEYS.isdisjoint(node)
        for key in self._keys if is_about_others else node.get("properties", ()):
            for rule in self._rules_for(key, [node]):
                if rule not in self._held_for(key):
                    yield _Plan({key: Goal(fails=(rule,))})
            if "propertyNames" in node and not self._is_named_well(key, of(node["propertyNames"])):
                yield _Plan({key: Goal()})
        if "minProperties" in node:
            yield _Plan(most=node["minProperties"] - 1)
        if "maxProperties" in node:
            yield _Plan(least=int(node["maxProperties"]) + 1)

    def _ways_to_be_unknown(self, view: Place) -> Iterator[_Plan]:
        for key in self._keys:
            if not view.knows(key):
                yield _Plan({key: Goal()})
            elif _may_hold_keys(self._held_for(key)):
                yield _Plan({key: Goal(unknown_to=view.below(key))})

    def _held_for(self, key: str) -> tuple[Term, ...]:
        if key not in self._held:
            self._held[key] = self._rules_for(key, self._holds)
        return self._held[key]

    def _rules_for(self, key: str, nodes: list[Json]) -> tuple[Term, ...]:
        """The terms that some nodes have for the member under a key."""
        self._solver.budget.spend(2)
        schemas = []
        for node in nodes:
            own = [node["properties"][key]] if key in node.get("properties", ()) else []
            for pattern, schema in node.get("patternProperties", {}).items():
                if patterns.matches_as_spelt(pattern, key):
                    own.append(schema)
            schemas += own or [node.get("additionalProperties", True)]
        return tuple(map(self._terms.of, schemas))

    def _is_named_well(self, key: str, *rules: Term) -> bool:
        return not rules or bool(
            self._solver.solve(Goal((self._terms.of({"enum": [key]}), *rules)))
        )

    def _members(self, key: str, own: Goal, every: bool = False) -> list[Witness]:
        """The values that can stand under a key."""
        view = self._goal.known_to
        if (view and not view.knows(key)) or not self._is_named_well(key, *self._key_rules):
            return []
        holds = self._held_for(key)
        is_exact = key not in self._unsure
        below = view.below(key) if view and is_exact and _may_hold_keys(holds) else None
        return self._solver.solve(Goal(holds, own.fails, below, own.unknown_to, every))

    def _built(self, plan: _Plan, focus: str | None) -> Iterator[Witness]:
        """The smallest object of a plan, once for each value of the member in focus."""
        if plan.least > limits.EXAMPLE_ITEMS:
            yield Witness({}, Doubt(f"an example would need {plan.least:,} properties"))
            return
        options = {key: self._members(key, own, key == focus) for key, own in plan.present.items()}
        if not all(options.values()):
            return
        if len(options) < plan.least:
            self._fill(options, plan)
        if len(options) >= plan.least:
            for chosen in product(*options.values()):
                members = dict(zip(options, chosen, strict=True))
                value = {key: found.value for key, found in members.items()}
                yield assembled(value, members)

    def _fill(self, options: dict[str, list[Witness]], plan: _Plan) -> None:
        for key in chain(self._named, self._other_keys(plan.least)):
            if (
                key not in options
                and key not in plan.absent
                and (own := self._members(key, Goal()))
            ):
                options[key] = own
            if len(options) == plan.least:
                return

    @cached_property
    def _nodes(self) -> list[Json]:
        """All that have a say about keys."""
        views = filter(None, (self._goal.known_to, self._goal.unknown_to))
        seen = [self._terms.shapes.enforced(node) for view in views for node, _ in view.parts]
        return [*self._holds, *(term.node for term in self._case.fails), *seen]

    @cached_property
    def _named(self) -> list[str]:
        lists = (node.get(word, ()) for node in self._nodes for word in ("properties", "required"))
        return list(dict.fromkeys(chain(*lists, sorted(self._unsure))))

    @cached_property
    def _keys(self) -> list[str]:
        """Keys that stand for all: the named ones, and enough others to meet each demand apart."""
        demands = sum(not _ABOUT_OTHER_KEYS.isdisjoint(term.node) for term in self._case.fails)
        return [*self._named, *self._other_keys(demands + bool(self._goal.unknown_to))]

    def _other_keys(self, count: int) -> Iterator[str]:
        """Up to `count` unnamed keys from each group that patterns and name rules tell apart."""
        of, view = self._terms.of, self._goal.known_to
        keyed = dict.fromkeys(p for node in self._nodes for p in node.get("patternProperties", ()))
        if view and view.closed and not keyed:
            return
        tests = [of({"pattern": pattern}) for pattern in keyed]
        tests += [
            of(t.node["propertyNames"]) for t in self._case.fails if "propertyNames" in t.node
        ]
        for group in self._groups(Goal((of({"type": "string"}), *self._key_rules)), tests):
            taken = [*self._named]
            for _ in range(count):
                self._solver.budget.spend(len(taken))
                found = self._solver.solve(group.failing(of({"enum": [*taken]})))
                if not found or found[0].doubt:
                    self._doubt = found[0].doubt if found else self._doubt
                    break
                taken.append(found[0].value)
                yield found[0].value

    def _groups(self, goal: Goal, tests: list[Term]) -> Iterator[Goal]:
        if not tests:
            yield goal
            return
        for part in (goal._replace(holds=(*goal.holds, tests[0])), goal.failing(tests[0])):
            if self._solver.solve(part):
                yield from self._groups(part, tests[1:])


def _may_hold_keys(holds: tuple[Term, ...]) -> bool:
    return not any(term.types.isdisjoint(CONTAINERS) for term in holds)
