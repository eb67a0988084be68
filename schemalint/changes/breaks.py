"""Words what changed, from the issues that the validator has with an example."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from schemalint.arguments.applicable_schemas import Place
from schemalint.arguments.call import UNKNOWN_KEY, Issue
from schemalint.changes import renames
from schemalint.changes.difference import Difference, in_schema
from schemalint.changes.shapes import Shapes
from schemalint.changes.spots import Spot
from schemalint.changes.version import Version
from schemalint.jsondata import lookup, type_of
from schemalint.schema.keywords import FOR_TYPE, TYPES, words
from schemalint.text import quoted, series, show

_KINDS = {
    "string": "a string",
    "number": "a fraction",
    "integer": "an integer",
    "boolean": "a boolean",
    "null": "null",
    "object": "an object",
    "array": "a list",
}
_LIMITS = FOR_TYPE["number"] | words(
    "minLength maxLength minItems maxItems minProperties maxProperties pattern format uniqueItems"
)


def describe(
    old: Version, new: Version, shapes: Shapes, examples: list[tuple[Any, list[Issue]]]
) -> Iterator[Difference]:
    """Each change once, with the example that shows it beside the fewest others."""
    breaks: dict[tuple[str, str], _Break] = {}
    for example, issues in sorted(examples, key=lambda pair: len(pair[1])):
        for issue in issues:
            found = _Break(old, new, shapes, example, issue)
            breaks.setdefault((found.pointer, issue.cause), found)
    # A renamed property that is required would otherwise be told twice.
    renamed = {found.successor() for found in breaks.values()}
    for found in breaks.values():
        if found.issue.steps not in renamed:
            steps = found.issue.steps
            yield in_schema("breaking", found.pointer, steps, found.message(), found.example)


class _Break:
    def __init__(
        self, old: Version, new: Version, shapes: Shapes, example: Any, issue: Issue
    ) -> None:
        self.example, self.issue, self._shapes = example, issue, shapes
        self.old, self.new = (Spot.within(each, example, issue.steps) for each in (old, new))
        self._is_output = new.is_output
        self._is_of_key = issue.cause in (UNKNOWN_KEY, "required")
        is_named = self._is_of_key and (_is_declared(self.old) or _is_declared(self.new))
        self.pointer = self.new.declaration() if is_named else self.new.pointer(issue.cause)

    @property
    def _is_removed(self) -> bool:
        if not self._is_of_key or not _is_declared(self.old) or _is_declared(self.new):
            return False
        # An output's new branch may lack a property that the other branches still have.
        holder = reduce(Place.below, self.issue.steps[:-1], self.new.version.places.root)
        return not (self._is_output and self.issue.steps[-1] in holder.declared)

    def successor(self) -> tuple[str | int, ...] | None:
        """The steps to the property that a removed one looks renamed to."""
        before, after = self.old.holder, self.new.holder
        if not (self._is_removed and before and after):
            return None
        gone, added = self._only_in(before, after), self._only_in(after, before)
        name = renames.renamed_to(str(self.issue.steps[-1]), gone, added)
        return None if name is None else (*after.steps, name)

    def _only_in(self, holder: Spot, other: Spot) -> dict[str, renames.Likeness]:
        spots = {n: holder.below(n) for n in holder.names if n not in other.place.declared}
        return {
            name: renames.Likeness(
                spot.said("description"), {self._shapes.of(node) for node, _ in spot.place.heads}
            )
            for name, spot in spots.items()
        }

    def message(self) -> str:
        subject, cause = self.new.subject, self.issue.cause
        if self._is_removed:
            successor = self.successor()
            return f"{subject} was removed{renames.hint(str(successor[-1]) if successor else None)}"
        if cause == "required":
            return f"{subject} {self._requirement()}"
        if cause == UNKNOWN_KEY:
            return self._unknown_key()
        if change := self._limit() or self._values():
            return f"{subject} {change}"
        which = "old" if self._is_output else "new"
        return f"{subject} can fail the {which} schema: {self.issue.message.removesuffix('.')}"

    def _requirement(self) -> str:
        if self._is_output:
            return "may now be missing"
        name, parts = self.issue.steps[-1], (self.new.holder or self.new).place.parts
        is_always = any(firm and name in node.get("required", ()) for node, firm in parts)
        when = "" if is_always else " in calls like the example"
        return f"is now required{when}" if _is_declared(self.old) else f"is new, and required{when}"

    def _unknown_key(self) -> str:
        holder = (self.new.holder or self.new).subject
        if _is_declared(self.old):
            return f"{self.new.subject} cannot stand beside the other keys of the example"
        if not self._is_output:
            return f"{holder} no longer takes keys of any name, such as {show(self.old.steps[-1])}"
        added = f"{self.new.subject} is new" if _is_declared(self.new) else f"{holder} is now open"
        return f"{added}, and the old schema allows no other keys"

    def _limit(self) -> str | None:
        keyword = self.issue.cause
        if keyword not in _LIMITS:
            return None
        if self.old.said(keyword) == self.new.said(keyword):
            return None
        before, after = (quoted(spot.said(keyword), "or") for spot in (self.old, self.new))
        if before == after:  # as far as they are shown
            return f"has another {keyword}"
        if before and after:
            return f"has {keyword} {after}, where it had {before}"
        return f"now has {keyword} {after}" if after else f"no longer has {keyword} {before}"

    def _values(self) -> str | None:
        """The types or the listed values that the example's side has and the other lacks."""
        wide, narrow = (self.new, self.old) if self._is_output else (self.old, self.new)
        verb = "may now be" if self._is_output else "no longer takes"
        value = lookup(self.example, self.issue.steps)
        lost = wide.literals_beyond(narrow)
        if self.issue.cause == "enum" and value in lost:
            return f"{verb} {quoted(lost, 'or')}"
        if not narrow.takes(type_of(value)):
            kinds = [kind for kind in TYPES if wide.takes(kind)]
            return f"{verb} {_kinds([kind for kind in kinds if not narrow.takes(kind)])}"
        if self.issue.cause != "enum":
            return None
        only = "is no longer only" if self._is_output else "now takes only"
        return f"{only} {quoted(narrow.literals(), 'or')}"


def _is_declared(spot: Spot) -> bool:
    return spot.holder is not None and spot.steps[-1] in spot.holder.place.declared


def _kinds(kinds: list[str]) -> str:
    named = {kind: _KINDS[kind] for kind in kinds}
    if "number" in named and "integer" in named:
        del named["integer"]
        named["number"] = "a number"
    return series(list(named.values()), "or") or "every value that it did"
