"""Lists what changed in a schema without breaking it: new properties, defaults, descriptions."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from schemalint.arguments.applicable_schemas import Place
from schemalint.cache import cached_property
from schemalint.changes.budget import OutOfSteps
from schemalint.changes.difference import Difference, in_schema
from schemalint.changes.goals import Goal
from schemalint.changes.search import Search
from schemalint.changes.spots import Spot
from schemalint.changes.terms import Term
from schemalint.changes.version import Version
from schemalint.jsondata import canonical
from schemalint.schema.keywords import CONTAINERS, SCALARS
from schemalint.schema.walk import reachable
from schemalint.text import quoted, show

_Pair = tuple[Spot, Spot]
_SHOWN = ("default", "deprecated", "readOnly", "writeOnly")
_MOST_PLACES = 20_000


class Notes:
    def __init__(self, old: Version, new: Version, search: Search) -> None:
        self._old, self._new, self._search = old, new, search
        self._has_references = any(v.normalised.schema.references for v in (old, new))

    def of_annotations(self) -> Iterator[Difference]:
        """Those that change nothing about which values are valid."""
        for old, new in self._pairs:
            for keyword in ("description", *_SHOWN):
                if change := _annotation_change(keyword, old.said(keyword), new.said(keyword)):
                    message = f"the {keyword} of {new.subject} {change}"
                    yield in_schema("compatible", new.pointer(keyword), new.steps, message)

    def of_constraints(self) -> Iterator[Difference]:
        """Those that are harmless unless the search finds otherwise."""
        for old, new in self._pairs:
            yield from self._of_properties(old, new)
            if old.steps and (change := self._of_values(old, new)):
                message = f"{new.subject} {change}"
                yield in_schema("compatible", new.pointer(), new.steps, message)

    @cached_property
    def _pairs(self) -> list[_Pair]:
        """The places that both versions have, leaving out those that are written alike."""
        roots = (Spot(self._old, self._old.places.root), Spot(self._new, self._new.places.root))
        found = reachable([roots], self._below, _subschemas)
        return list(islice(found, _MOST_PLACES))

    def _below(self, pair: _Pair) -> Iterator[_Pair]:
        old, new = pair
        before, after = _members(old.place), _members(new.place)
        for step, nodes in after.items():
            if step in before and (self._has_references or before[step] != nodes):
                yield old.below(step), new.below(step)

    def _of_properties(self, old: Spot, new: Spot) -> Iterator[Difference]:
        before, after = old.place, new.place
        changes = {name: "was added" for name in new.names if name not in before.declared}
        was_required, is_required = _required(before), _required(after)
        if self._new.is_output:
            changes |= {name: "was removed" for name in old.names if name not in after.declared}
            changes |= dict.fromkeys(is_required - was_required - changes.keys(), "is now required")
        else:
            freed = (was_required - is_required) & after.declared
            changes |= dict.fromkeys(freed, "is no longer required")
        for name, change in sorted(changes.items()):
            spot = new.below(name)
            yield in_schema(
                "compatible", spot.declaration(), spot.steps, f"{spot.subject} {change}"
            )

    def _of_values(self, old: Spot, new: Spot) -> str | None:
        """What a caller may now send as well, or what a reader will no longer get."""
        narrow, wide = (new, old) if self._new.is_output else (old, new)
        verb = "can no longer be" if self._new.is_output else "now also takes"
        less, more = self._term(narrow.place), self._term(wide.place)
        if less is more:
            return None
        kinds = [*SCALARS, *(kind for kind in CONTAINERS if kind not in less.types)]
        goal = Goal((more, self._search.terms.of({"type": kinds})), (less,))
        try:
            found = [each.value for each in self._search.solve(goal) if not each.doubt]
        except OutOfSteps:
            return None
        if not found:
            return None
        listed = wide.literals_beyond(narrow)
        if found[0] in listed:
            return f"{verb} {quoted(listed)}"
        return f"{verb} {_one_of_many(found[0], self._new.is_output)}"

    def _term(self, place: Place) -> Term:
        terms = self._search.terms
        firm = [terms.of(node) for node, is_firm in place.heads if is_firm]
        if firm or not place.heads:
            return terms.join("all", firm)
        return terms.join("any", [terms.of(node) for node, _ in place.heads])


def _one_of_many(value: Any, is_output: bool) -> str:
    if value is None:
        return "null"
    return f"{show(value)}, for example" if is_output else f"values such as {show(value)}"


def _subschemas(pair: _Pair) -> tuple[frozenset[int], ...]:
    """The same for each use of a definition, so that it is listed once."""
    return tuple(
        frozenset(id(node) for node, _ in spot.place.parts if node.keys() != {"$ref"})
        for spot in pair
    )


def _members(place: Place) -> dict[str | int, list[Any]]:
    """The subschemas of each property and item, where "*" stands for the other keys."""
    members: dict[str | int, list[Any]] = {}
    for node, _ in place.parts:
        steps = [*node.get("properties", {}).items(), *enumerate(node.get("prefixItems", ()))]
        fixed = len(node.get("prefixItems", ()))
        if "items" in node and node.get("maxItems") != fixed:
            steps.append((fixed, node["items"]))
        if type(node.get("additionalProperties")) is dict:
            steps.append(("*", node["additionalProperties"]))
        for step, child in steps:
            members.setdefault(step, []).append(child)
    return members


def _required(place: Place) -> set[str]:
    """Always, or in a branch that declares it."""
    return {
        name
        for node, firm in place.parts
        for name in node.get("required", ())
        if firm or name in node.get("properties", ())
    }


def _annotation_change(keyword: str, before: list[Any], after: list[Any]) -> str | None:
    """A value that only comes with a new branch is no change."""
    if before == after == [] or (before and {*map(canonical, before)} <= {*map(canonical, after)}):
        return None
    if keyword not in _SHOWN:
        return "changed" if before and after else "was added" if after else "was removed"
    was = f"was {quoted(before, 'or')}" if before else "was not set"
    return f"is now {quoted(after, 'or')}, and {was}" if after else f"{was}, and is no longer set"
