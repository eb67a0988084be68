"""Compares two versions of one schema.

One version is the source of values, and the other judges them. Calls were written for the old
version and meet the new one. Outputs come from the new version and meet readers of the old one.
"""

import re
from typing import Any

from schemalint import jsondata, limits
from schemalint.arguments.call import Issue
from schemalint.changes import breaks, renames
from schemalint.changes.budget import OutOfSteps
from schemalint.changes.difference import Difference, in_schema
from schemalint.changes.goals import Doubt, Goal, Witness
from schemalint.changes.notes import Notes
from schemalint.changes.search import TOO_MANY, Search
from schemalint.changes.shapes import SIGNIFICANT, Shapes
from schemalint.changes.spots import Spot
from schemalint.changes.terms import Terms
from schemalint.changes.version import Version
from schemalint.errors import ConversionError, InputError
from schemalint.schema.values import ANY_TYPE
from schemalint.wire.tools import ABSENT, Declaration

_OUT_OF_STEPS = Doubt(f"the comparison passed its limit of {limits.COMPARISON_STEPS:,} steps")
_TO_ANOTHER_FILE = rb'"\$\w*[rR]ef":"(?!#)'
_OF_A_PLAIN_OBJECT = frozenset(("type", "properties", "required", "additionalProperties"))
_STOPS = (_OUT_OF_STEPS, TOO_MANY)
_UNCONFIRMED = Doubt("the validator did not confirm the one break that was found")


def compare_schemas(old: Declaration, new: Declaration) -> list[Difference]:
    """The differences, which have yet to be told their tool."""
    if _is_written_alike(old, new):
        return []
    try:
        # A reader minds an unknown key only where its schema forbids it.
        return _Comparison(_read("old", old, not old.output), _read("new", new, True)).differences()
    except (ConversionError, InputError) as error:
        reason = error.reason
    except ValueError as error:  # no validator can be built
        reason = str(error).partition("\n")[0]
    except RecursionError:
        reason = "it nests too deeply, or its references only lead to one another"
    return [in_schema("unproven", "", (), f"cannot compare the schema: {reason}")]


def _is_written_alike(old: Declaration, new: Declaration) -> bool:
    before, after = (b"" if t.schema is ABSENT else jsondata.encode(t.schema) for t in (old, new))
    if before != after or old.dialect != new.dialect:
        return False
    # The same text may refer to files that differ.
    return not (old.home or new.home) or not re.search(_TO_ANOTHER_FILE, before)


def _read(which: str, tool: Declaration, closed: bool) -> Version:
    try:
        return Version(tool, closed)
    except ConversionError as error:
        place = f" at {error.pointer}" if error.pointer else ""
        raise ConversionError(f"in the {which} version{place}, {error.reason}") from None


class _Comparison:
    def __init__(self, old: Version, new: Version) -> None:
        self._old, self._new = old, new
        self._source, self._judge = (new, old) if new.is_output else (old, new)
        self._shapes = Shapes((old, new))
        self._search = Search(Terms(self._shapes))

    def differences(self) -> list[Difference]:
        notes, of = Notes(self._old, self._new, self._search), self._shapes.of
        if of(self._old.normalised.root) == of(self._new.normalised.root):
            return list(notes.of_annotations())
        examples, doubts = self._judged()
        broken = list(breaks.describe(self._old, self._new, self._shapes, examples))
        taken = {difference.pointer for difference in broken}
        # A break settles the doubts about its own place, but not those about the whole.
        unproven = {
            each.pointer: each
            for each, found in zip(map(self._unproven, doubts), doubts, strict=True)
            if each.pointer not in taken or found.doubt in _STOPS
        }
        self._search.budget.refill(share=0.25)
        harmless = [] if unproven else list(notes.of_constraints())
        return [
            *broken,
            *unproven.values(),
            *(note for note in harmless if not any(_is_about(each, note) for each in broken)),
            *notes.of_annotations(),
        ]

    def _judged(self) -> tuple[list[tuple[Any, list[Issue]]], list[Witness]]:
        """The candidates that are confirmed, each with its issues, and those left in doubt."""
        examples, doubts = [], []
        for found in self._candidates():
            if issues := [] if found.doubt in _STOPS else self._confirmed(found.value):
                examples.append((found.value, issues))
            # A guess may be refused for another change than the one that it is in doubt about.
            place = found.doubt.steps if found.doubt else ()
            if not any(issue.steps[: len(place)] == place for issue in issues):
                doubts.append(found)
        return examples, doubts

    def _candidates(self) -> list[Witness]:
        """Values that the source takes and the judge refuses: as invalid, or for an unknown key."""
        terms, source, judge = self._search.terms, self._source, self._judge
        if self._only_offers_more():
            return []
        holds = [terms.of(source.normalised.root)]
        if not source.is_output and holds[0].types == ANY_TYPE:  # arguments are an object
            holds.append(terms.of({"type": "object"}))
        taken = Goal(tuple(holds), known_to=source.places.root, every=True)
        goals = [taken.failing(terms.of(judge.normalised.root))]
        if judge.closed:
            goals.append(taken._replace(unknown_to=judge.places.root))
        return [found for goal in goals for found in self._solved(goal)]

    def _only_offers_more(self) -> bool:
        """Whether properties were added or made optional, and no more. Most changes are such."""
        old, new, of = self._source.normalised.root, self._judge.normalised.root, self._shapes.of
        before, after = old.get("properties", {}), new.get("properties", {})
        return (
            self._source.places.root.closed
            and (old.keys() | new.keys()) & SIGNIFICANT <= _OF_A_PLAIN_OBJECT
            and old.get("type") == new.get("type") == "object"
            and {*new.get("required", ())} <= {*old.get("required", ())} <= before.keys()
            and all(name in after and of(node) == of(after[name]) for name, node in before.items())
        )

    def _solved(self, goal: Goal) -> list[Witness]:
        try:
            return self._search.solve(goal)
        except OutOfSteps:
            # One break may still be in reach, although not all of them are.
            self._search.budget.refill(share=0.25)
        try:
            first = self._search.solve(goal._replace(every=False))
        except OutOfSteps:
            first = []
        return [*first, Witness(None, _OUT_OF_STEPS)]

    def _confirmed(self, value: Any) -> list[Issue]:
        """What the judge has against a value, if the source takes it."""
        return [] if self._source.issues(value) else self._judge.issues(value)

    def _unproven(self, found: Witness) -> Difference:
        doubt = found.doubt or _UNCONFIRMED
        spot = Spot.within(self._new, found.value, doubt.steps)
        message = f"cannot tell whether {spot.subject} is compatible: {doubt.reason}"
        return in_schema("unproven", spot.pointer(), doubt.steps, message)


def _is_about(broken: Difference, note: Difference) -> bool:
    """Whether a break has already told of the same place, or of its new name."""
    return broken.pointer == note.pointer or broken.message.endswith(
        renames.hint(note.property or "")
    )
