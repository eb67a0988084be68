"""Numbers subschemas so that two which say the same, in either version, get the same number.

Annotations, the order of members and the names of definitions make no difference.
"""

from collections.abc import Hashable, Sequence
from typing import Any

from schemalint.changes.version import Version
from schemalint.jsondata import Json, canonical
from schemalint.schema.keywords import CONSTRAINTS, HOLD_NAMED, HOLD_SCHEMAS
from schemalint.schema.merge import MAYBE

SIGNIFICANT = CONSTRAINTS - {"contentEncoding", "contentMediaType", "contentSchema"} | {MAYBE}
_UNORDERED = frozenset(("allOf", "anyOf", "oneOf", MAYBE))


class Shapes:
    def __init__(self, versions: Sequence[Version]) -> None:
        self._targets: dict[int, Any] = {}  # by the id of the node that refers
        self._enforced: dict[int, Json] = {}
        for version in versions:
            self._targets |= version.targets()
            self._enforced |= version.enforced()
        self._numbers: dict[Hashable, int] = {}
        self._known: dict[int, tuple[int, Json]] = {}  # with the node, so that its id stays its own
        self._loops: dict[int, int] = {}  # the number of each recursive definition, by its id
        self._number_loops([node for version in versions for node in version.recursive()])

    def follow(self, node: Json) -> Any:
        return self._targets.get(id(node))

    def enforced(self, node: Json) -> Json:
        """The node with its patterns and format as the validator reads them."""
        return self._enforced.get(id(node), node)

    def of(self, node: Any) -> int:
        if type(node) is not dict:
            return self._number(frozenset() if node else False)
        if (known := self._known.get(id(node))) is None:
            known = self._known[id(node)] = self._of_object(node), node
        return known[0]

    def _of_object(self, node: Json) -> int:
        said = {
            keyword: value if type(value) is str else self._of_value(keyword, value)
            for keyword, value in self.enforced(node).items()
            if keyword in SIGNIFICANT
        }
        if "$ref" in said:
            target = self.follow(node)
            number = self._loops[id(target)] if id(target) in self._loops else self.of(target)
            if len(said) == 1:
                return number
            said["$ref"] = number
        return self._number(frozenset(said.items()))

    def _of_value(self, keyword: str, value: Any) -> Hashable:
        if keyword in HOLD_NAMED:
            return frozenset([(name, self.of(child)) for name, child in value.items()])
        if keyword in _UNORDERED:
            return tuple(sorted(map(self.of, value)))
        if keyword in HOLD_SCHEMAS:
            return tuple(map(self.of, value)) if type(value) is list else self.of(value)
        if keyword in ("enum", "required", "type"):
            return frozenset([item if type(item) is str else canonical(item) for item in value])
        return canonical(value)

    def _number(self, content: Hashable) -> int:
        return self._numbers.setdefault(content, len(self._numbers))

    def _number_loops(self, definitions: list[Any]) -> None:
        """Takes all the recursive definitions to be alike, and splits them until nothing does."""
        self._loops = dict.fromkeys(map(id, definitions), self._number("loop"))
        groups = 0
        while groups < (groups := len(set(self._loops.values()))):
            self._loops = {
                id(node): self._number((self._loops[id(node)], self.of(node)))
                for node in definitions
            }
            self._known.clear()
