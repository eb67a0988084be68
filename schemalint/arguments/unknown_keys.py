"""Walks a value beside its schema, for what a validator does not do.

It finds keys that an object neither declares nor invites, and turns `5.0` into `5` where an
integer is due.
"""

import math
from functools import cached_property, lru_cache
from typing import Any

from schemalint.arguments.call import Issue
from schemalint.downgrade.widen import optional_parts
from schemalint.jsondata import Json, Steps, type_of
from schemalint.schema.draft2020 import Draft2020, NodeValidators
from schemalint.schema.keywords import UNIONS, literals_of, types_of
from schemalint.schema.merge import pattern_schemas
from schemalint.schema.values import declared_types, possible_types, resolved
from schemalint.schema.walk import children
from schemalint.text import nearest

# A schema that applies at some place in a value: for certain, or only in some cases.
Applying = tuple[Any, bool]
_NEEDS_A_LOOK = frozenset((dict, list, float))
UNKNOWN_KEY = "unknown-key"
_CONDITIONAL = frozenset(("then", "else", "dependentSchemas"))
_EXACT_FLOATS = 2**53
_MOST_REMEMBERED = 10_000


@lru_cache(maxsize=256)  # a model tends to repeat its slips
def _meant(key: str, unused: frozenset[str]) -> str | None:
    return nearest(key, sorted(unused), 0.6)


class Guide:
    def __init__(self, modern: Draft2020, forbid: bool) -> None:
        self.modern, self.forbid = modern, forbid
        self._places: dict[Any, Place] = {}
        self.fits = NodeValidators(modern.definitions).fits
        self.root = Place(self, [(modern.root, True)], frozenset(), is_root=True)

    def takes_containers(self, node: Any) -> bool:
        return not possible_types(node, self.modern.follow).isdisjoint(("object", "array"))

    def place(self, heads: list[Applying]) -> "Place":
        key = frozenset((id(node), firm) for node, firm in heads)
        if len(self._places) > _MOST_REMEMBERED:
            self._places.clear()
        if (found := self._places.get(key)) is None:
            found = self._places[key] = Place(self, heads, frozenset())
        return found

    def holder_of(self, value: Any, steps: Steps) -> "Place":
        """The place of the container that holds the member at `steps`."""
        place = self.root.chosen_by(value)
        for step in steps[:-1]:
            value = value[step]
            place = place.below(step).chosen_by(value)
        return place


class Place:
    """What the schemas that apply at one place say, leaving out the branches in `ruled_out`."""

    def __init__(
        self, guide: Guide, heads: list[Applying], ruled_out: frozenset[int], is_root: bool = False
    ) -> None:
        self.guide, self.heads, self.is_root = guide, heads, is_root
        self.parts: list[tuple[Json, bool]] = []
        self._alternatives = [node for node, firm in heads if not firm]
        self._below: dict[str | int, Place] = {}
        self._views: dict[frozenset[int], Place] = {}
        self._collect(ruled_out)
        self.declared = frozenset(
            name
            for node, _ in self.parts
            for key in ("properties", "required")
            for name in node.get(key, ())
        )
        self.closed = guide.forbid and self._is_closed()
        # The unions in which a container has more than one branch to choose from.
        self.forks = [
            branches
            for node, _ in (() if ruled_out else self.parts)
            for union in UNIONS
            if len(branches := [b for b in node.get(union, ()) if guide.takes_containers(b)]) > 1
        ]
        self.conditionals = [
            (node, parts)
            for node, _ in (() if ruled_out else self.parts)
            if (
                parts := [
                    part
                    for part in children(node, _CONDITIONAL)
                    if "properties" in resolved(part, guide.modern.follow)
                ]
            )
        ]
        self.varies = bool(self.forks or self.conditionals)
        self._fixed = max((len(node.get("prefixItems", ())) for node, _ in self.parts), default=0)

    def _collect(self, ruled_out: frozenset[int]) -> None:
        pending, seen = list(self.heads), set(ruled_out)
        pending.sort(key=lambda head: head[1])
        while pending:
            node, firm = pending.pop()
            if type(node) is not dict or id(node) in seen:
                continue
            seen.add(id(node))
            self.parts.append((node, firm))
            certain = [self.guide.modern.follow(node), *node.get("allOf", ())]
            pending += [(part, firm) for part in certain]
            # Those that may not apply wait, so that a node met both ways counts as certain.
            pending[:0] = [(part, False) for part in optional_parts(node)]
            if not node.get("properties"):  # beside properties, a branch only refines them
                branches = (branch for union in UNIONS for branch in node.get(union, ()))
                self._alternatives += [b for b in branches if id(b) not in ruled_out]

    def _is_closed(self) -> bool:
        for node, _ in self.parts:
            if (
                node.get("additionalProperties", node.get("unevaluatedProperties", False))
                is not False
            ):
                return False
        if not any(node.get("properties") for node, _ in self.parts):
            return self.is_root and not any("patternProperties" in node for node, _ in self.parts)
        return not self._is_free("object", "properties")

    def _is_free(self, kind: str, *keywords: str) -> bool:
        """Whether some alternative takes such a container and says nothing of its members."""
        if self.is_root or any(firm and any(map(node.get, keywords)) for node, firm in self.parts):
            return False
        return any(self._says_nothing(node, kind, keywords, set()) for node in self._alternatives)

    def _says_nothing(
        self, node: Any, kind: str, keywords: tuple[str, ...], seen: set[int]
    ) -> bool:
        if type(node) is not dict or id(node) in seen:
            return node is not False
        seen.add(id(node))
        literals = literals_of(node)
        if kind not in declared_types(node) or any(map(node.get, (*keywords, *UNIONS))):
            return False
        if literals is not None and kind not in map(type_of, literals):
            return False
        if kind == "object" and node.get("additionalProperties") is False:
            return False
        parts = (self.guide.modern.follow(node), *node.get("allOf", ()))
        return all(self._says_nothing(part, kind, keywords, seen) for part in parts)

    @cached_property
    def wants_integers(self) -> bool:
        types = {name for node, _ in self.parts for name in types_of(node)}
        literals = (value for node, _ in self.parts for value in literals_of(node) or ())
        return "integer" in types or any(type(value) is int for value in literals)

    @cached_property
    def takes_fractions(self) -> bool:
        return any("number" in types_of(node) for node, _ in self.parts)

    def requires(self, name: str) -> bool:
        return any(firm and name in node.get("required", ()) for node, firm in self.parts)

    def chosen_by(self, value: Any) -> "Place":
        """This place without the branches and conditionals that the value fails."""
        failed: set[int] = set()
        for branches in self.forks:
            own = [id(branch) for branch in branches if not self.guide.fits(branch, value)]
            failed.update(own if len(own) < len(branches) else ())
        for node, parts in self.conditionals:
            own = [id(part) for part in parts if not self.guide.fits(part, value)]
            failed.update(own if own and self.guide.fits(node, value) else ())
        if not (out := frozenset(failed)):
            return self
        if (view := self._views.get(out)) is None:
            view = Place(self.guide, self.heads, out, self.is_root)
            if len(self._views) < 100:
                self._views[out] = view
        return view

    def below(self, step: str | int) -> "Place":
        key = min(step, self._fixed) if type(step) is int else step
        if (found := self._below.get(key)) is None:
            found = self.guide.place(
                self._items(key) if isinstance(key, int) else self._members(key)
            )
            if type(key) is int or key in self.declared:
                self._below[key] = found
        return found

    def _members(self, name: str) -> list[Applying]:
        heads = []
        for node, firm in self.parts:
            own = [node["properties"][name]] if name in node.get("properties", ()) else []
            own += pattern_schemas(node, name) if "patternProperties" in node else []
            rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
            heads += [(schema, firm) for schema in own or ([] if rest is None else [rest])]
        return [*heads, (True, False)] if self._frees_members else heads

    def _items(self, index: int) -> list[Applying]:
        heads = []
        for node, firm in self.parts:
            fixed = node.get("prefixItems", ())
            if index < len(fixed) or "items" in node:
                heads.append((fixed[index] if index < len(fixed) else node["items"], firm))
        return [*heads, (True, False)] if self._is_free("array", "items", "prefixItems") else heads

    @cached_property
    def _frees_members(self) -> bool:
        return self._is_free("object", "properties", "additionalProperties")

    def conform(self, value: Any) -> list[Issue] | None:
        """Mends the numbers in a container in place, and returns what is wrong in it."""
        issues = None
        place = self.chosen_by(value) if self.varies else self
        if type(value) is dict:
            if place.closed and not place.declared.issuperset(value):
                issues = place.undeclared(value)
            steps: Any = value
        else:
            steps = range(len(value))
        for step in steps:
            if type(item := value[step]) not in _NEEDS_A_LOOK:
                continue
            below = place._below.get(step) or place.below(step)
            if type(item) is float:
                value[step], found = below.number(item)
            else:
                found = below.conform(item)
            if found:
                for issue in found:
                    issue.steps = (step, *issue.steps)
                issues = issues or []
                issues += found
        return issues

    def number(self, number: float) -> tuple[int | float, list[Issue] | None]:
        if not math.isfinite(number):
            return number, [
                Issue((), "number", "expected a finite number, but this one is too large")
            ]
        if not (number.is_integer() and self.wants_integers) or self.takes_fractions:
            return number, None
        if abs(number) <= _EXACT_FLOATS:
            return int(number), None
        return number, [
            Issue((), "number", "expected so large an integer in plain digits, with no . or e")
        ]

    def undeclared(self, value: Json) -> list[Issue]:
        unknown = [
            key
            for key in value
            if key not in self.declared
            and not any(pattern_schemas(node, key) for node, _ in self.parts)
        ]
        return [
            self.unknown_key(key, value, suggest=index < 20) for index, key in enumerate(unknown)
        ]

    def unknown_key(self, key: str, value: Json, suggest: bool = True) -> Issue:
        unused = self.declared.difference(value) if suggest else None
        near = _meant(key[:200], unused) if unused else None
        return Issue((key,), UNKNOWN_KEY, "is not a known property", near=near)
