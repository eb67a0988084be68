"""What one version of a schema says at one place in a value, and where it says so."""

from typing import Any

from schemalint.arguments.applicable_schemas import Place
from schemalint.arguments.feedback import place_text
from schemalint.changes.version import Version
from schemalint.jsondata import Steps, distinct, escape, lookup
from schemalint.schema.keywords import literals_of
from schemalint.schema.values import hashable
from schemalint.text import show


class Spot:
    def __init__(
        self, version: Version, place: Place, steps: Steps = (), holder: "Spot | None" = None
    ) -> None:
        self.version, self.place, self.steps, self.holder = version, place, steps, holder

    @classmethod
    def within(cls, version: Version, value: Any, steps: Steps) -> "Spot":
        """The spot at `steps`, on the branches that the value's tags name."""
        spot = cls(version, version.places.root.chosen_by(value, is_valid=False))
        for depth, step in enumerate(steps, 1):
            spot = spot.below(step)
            try:
                spot.place = spot.place.chosen_by(lookup(value, steps[:depth]), is_valid=False)
            except LookupError:  # a key that is missing
                continue
        return spot

    def below(self, step: str | int) -> "Spot":
        return Spot(self.version, self.place.below(step), (*self.steps, step), self)

    @property
    def subject(self) -> str:
        """How a message names it."""
        if self.version.is_output:
            return f"output {show(place_text(self.steps), 90)}" if self.steps else "the output"
        return show(place_text(self.steps), 90) if self.steps else "the input"

    @property
    def names(self) -> list[str]:
        """Its properties, in the order of the text."""
        parts = self.place.parts
        lists = (node.get(word, ()) for word in ("properties", "required") for node, _ in parts)
        return list(dict.fromkeys(name for names in lists for name in names))

    def said(self, keyword: str) -> list[Any]:
        """The values that its subschemas have for a keyword."""
        return distinct(node[keyword] for node, _ in self.place.parts if keyword in node)

    def takes(self, kind: str) -> bool:
        return not self.place.heads or self.place.takes(kind)

    def literals(self) -> list[Any]:
        parts = self.place.parts
        return distinct(value for node, _ in parts for value in literals_of(node) or ())

    def literals_beyond(self, other: "Spot") -> list[Any]:
        """Those that the other does not list."""
        theirs = set(map(hashable, other.literals()))
        return [value for value in self.literals() if hashable(value) not in theirs]

    def pointer(self, keyword: str | None = None) -> str:
        """Of the subschema that has the keyword, or else of the first that applies here."""
        having = [node for node, _ in self.place.parts if keyword in node]
        for node in (*having, *(node for node, _ in self.place.heads)):
            if (pointer := self.version.pointer_of(node)) is not None:
                return pointer
        if self.holder is None:
            return ""
        return self.holder.pointer("properties" if type(self.steps[-1]) is str else "items")

    def declaration(self) -> str:
        """The pointer of a property, even where it is not declared."""
        if self.holder is None or not isinstance(name := self.steps[-1], str):
            return self.pointer()
        declaring = (n for n, _ in self.holder.place.parts if name in n.get("properties", ()))
        pointer = self.version.pointer_of(next(declaring, None))
        above = self.holder.pointer("properties") if pointer is None else pointer
        return f"{above}/properties/{escape(name)}"
