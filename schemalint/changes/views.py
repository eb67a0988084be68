"""Which keys are known in an object depends on the branches that it fits. This lists the cases.

A view is what `Place.chosen_by` gives for every value of a case. Branches that can fit in any
combination have too many views. So there, one key is taken at a time, and only the branches that
bear on that key are told apart.
"""

from collections.abc import Iterator
from typing import Any

from schemalint.arguments.applicable_schemas import Place
from schemalint.arguments.subschemas import IndexedUnion
from schemalint.changes.budget import Budget
from schemalint.changes.cases import Case
from schemalint.changes.terms import Terms
from schemalint.jsondata import Json
from schemalint.schema.keywords import CONTAINERS, words
from schemalint.schema.merge import MAYBE
from schemalint.schema.walk import reachable

_Outcome = tuple[Case, frozenset[int]]  # with the ids of the subschemas that are ruled out
_DECLARES_MORE = words(
    """$ref allOf anyOf oneOf if dependentSchemas dependentRequired items prefixItems
    additionalProperties patternProperties unevaluatedProperties"""
)
_MORE_THAN_NAMES = _DECLARES_MORE - {"$ref", "allOf", "additionalProperties"} | {MAYBE}


class Views:
    """With `only`, a view is right for those keys and for undeclared ones, and no others."""

    def __init__(
        self, place: Place, terms: Terms, budget: Budget, only: frozenset[str] | None = None
    ) -> None:
        self._place, self._terms, self._budget, self._only = place, terms, budget, only
        self._firm = {
            name: child
            for part, is_firm in place.parts
            for name, child in part.get("properties", {}).items()
            if is_firm
        }
        self._forks = [
            union
            for union in place.forks
            if not all(self._only_refines(branch.node) for branch in union.branches)
        ]
        self._conditionals = [
            (node, parts)
            for node, parts in place.conditionals
            if not all(self._only_refines(p) or (self._firm and self._is_aside(p)) for p in parts)
        ]

    def overlapping(self) -> int:
        """How many subschemas may fit or fail whatever the others do."""
        untagged = (union for union in self._forks if not union.shared_tags)
        branches = [branch for union in untagged for branch in union.by_type.get("object", ())]
        return sum(branch.only_keys is None for branch in branches) + len(self._conditionals)

    def _is_aside(self, node: Any) -> bool:
        """Whether it only declares properties, and none of those in question."""
        if self._only is None or type(node) is not dict:
            return False
        follow = self._terms.shapes.follow
        found = reachable(
            [node], lambda n: [follow(n), *n.get("allOf", ())] if type(n) is dict else []
        )
        parts = [part for part in found if type(part) is dict]
        self._budget.spend(5 * len(parts))
        return any(part.get("properties") for part in parts) and all(
            _MORE_THAN_NAMES.isdisjoint(part)
            and part.get("additionalProperties", False) is False
            and self._only.isdisjoint([*part.get("properties", ()), *part.get("required", ())])
            for part in parts
        )

    def _only_refines(self, node: Any) -> bool:
        """Whether the same keys are known with and without it, as with `{"required": ["a"]}`."""
        if type(node) is not dict or not _DECLARES_MORE.isdisjoint(node):
            return False
        firm = self._firm
        return (
            bool(firm)
            and firm.keys() >= {*node.get("properties", ()), *node.get("required", ())}
            and all(
                self._terms.of(firm[name]).types.isdisjoint(CONTAINERS)
                for name in node.get("properties", ())
            )
        )

    def of(self, case: Case) -> Iterator[tuple[Case, Place]]:
        """Narrower cases that cover this one, each with its view."""
        return self._decided(case, frozenset(), self._place, self._forks)

    def _decided(
        self, case: Case, ruled_out: frozenset[int], view: Place, forks: list[IndexedUnion]
    ) -> Iterator[tuple[Case, Place]]:
        # A union inside a branch that is ruled out makes no difference.
        live = view.unions()
        union = next((union for union in forks if union in live), None)
        if union is None:
            for narrower, failed in self._conditions(case, self._conditionals):
                yield narrower, self._without(ruled_out | failed) if failed else view
            return
        rest = [other for other in forks if other is not union]
        for narrower, others in self._choices(case, union):
            more = ruled_out | others
            yield from self._decided(narrower, more, self._without(more), rest)

    def _without(self, ruled_out: frozenset[int]) -> Place:
        self._budget.spend(30 + len(ruled_out) // 5)
        return self._place.without(ruled_out)

    def _choices(self, case: Case, union: IndexedUnion) -> Iterator[_Outcome]:
        nodes = [branch.node for branch in union.branches]
        aside = {id(node): node for node in nodes if self._is_aside(node)}
        others = {"anyOf": list(aside.values())}  # of these it only matters whether any fits
        apart = [node for node in nodes if id(node) not in aside] + ([others] if aside else [])
        for narrower, failed in self._fitting(case, apart):
            if len(failed) < len(apart):
                ids = frozenset(map(id, failed))
                yield narrower, ids.union(aside) if id(others) in ids else ids
                continue
            yield narrower, frozenset()
            # Where no branch fits, the one that the tag names is chosen all the same.
            for branch in union.by_type["object"] if union.shared_tags else ():
                for name in union.shared_tags:
                    tag = {"required": [name], "properties": {name: {"enum": branch.tags[name]}}}
                    if tagged := narrower.assuming([(self._terms.of(tag), True)]):
                        yield tagged, frozenset(map(id, nodes)) - {id(branch.node)}

    def _conditions(
        self, case: Case, conditionals: list[tuple[Json, list[Json]]]
    ) -> Iterator[_Outcome]:
        """A conditional part that fails is ruled out, if the node that holds it fits."""
        if not conditionals:
            yield case, frozenset()
            return
        node, parts = conditionals[0]
        for narrower, failed in self._fitting(case, [node, *parts]):
            own = frozenset() if failed and failed[0] is node else frozenset(map(id, failed))
            for narrowest, more in self._conditions(narrower, conditionals[1:]):
                yield narrowest, own | more

    def _fitting(self, case: Case, nodes: list[Any]) -> Iterator[tuple[Case, list[Any]]]:
        """Each way in which a value can fit some of the nodes, with those that it fails."""
        terms = list(map(self._terms.of, nodes))
        pending: list[tuple[Case, int, list[Any]]] = [(case, 0, [])]
        while pending:
            case, start, failed = pending.pop()
            for index in range(start, len(nodes)):
                if (verdict := case.verdict(terms[index])) is None:
                    break
                if not verdict:
                    failed.append(nodes[index])
            else:
                yield case, failed
                continue
            for truth in (False, True):
                narrower = case.assuming([(terms[index], truth)])
                if narrower and narrower.is_open():
                    pending.append((narrower, index, [*failed]))
