"""What a schema says of each place in a value, gathered from the subschemas that apply there."""

from collections import deque
from typing import Any

from schemalint.arguments.subschemas import Branch, IndexedUnion, Subschemas
from schemalint.cache import cached_property
from schemalint.downgrade.widen import optional_parts
from schemalint.jsondata import Json, Steps, type_of
from schemalint.schema.keywords import OTHER_KEYS, UNIONS, literals_of, types_of
from schemalint.schema.measure import optional_names
from schemalint.schema.values import declared_types, possible_types, resolved
from schemalint.schema.walk import children

# A schema that applies at some place in a value: for certain, or only in some cases.
Applying = tuple[Any, bool]
_CONDITIONAL = frozenset(("then", "else", "dependentSchemas"))
_MOST_REMEMBERED = 10_000


class Places:
    """The places of one schema. With `forbid`, objects are closed unless they say otherwise."""

    def __init__(self, subschemas: Subschemas, forbid: bool, is_tool: bool = True) -> None:
        self.subschemas, self.forbid = subschemas, forbid
        self._places: dict[Any, Place] = {}
        # A tool that declares no property takes none, where any other such object is free.
        self.root = Place(self, [(subschemas.normalised.root, True)], frozenset(), is_root=is_tool)

    def place(self, heads: list[Applying]) -> "Place":
        key = frozenset((id(node), firm) for node, firm in heads)
        if len(self._places) > _MOST_REMEMBERED:
            self._places.clear()
        if (found := self._places.get(key)) is None:
            found = self._places[key] = Place(self, heads, frozenset())
        return found


class Place:
    """What the schemas that apply at one place say, leaving out those in `ruled_out`.

    `chosen` has the only branches to look at in some unions, by the id of the union's list.
    """

    def __init__(
        self,
        places: Places,
        heads: list[Applying],
        ruled_out: frozenset[int],
        is_root: bool = False,
        chosen: dict[int, list[Any]] | None = None,
    ) -> None:
        self._places, self._subschemas = places, places.subschemas
        self.heads, self.is_root = heads, is_root
        self.parts: list[tuple[Json, bool]] = []
        self._alternatives = [node for node, firm in heads if not firm]
        self._below: dict[str | int, Place] = {}
        self._views: dict[tuple[Any, ...], Place] = {}
        self._collect(ruled_out, chosen or {})
        self.declared = frozenset(
            name
            for node, _ in self.parts
            for key in ("properties", "required")
            for name in node.get(key, ())
        )
        self.closed = places.forbid and self._is_closed()
        self.forks = [] if ruled_out or chosen else self.unions()
        self.conditionals = [] if ruled_out or chosen else self._conditionals()
        self.varies = bool(self.forks or self.conditionals)
        self._fixed = max((len(node.get("prefixItems", ())) for node, _ in self.parts), default=0)

    def unions(self) -> list[IndexedUnion]:
        """The unions in which a container has more than one branch to choose from."""
        unions = (
            self._subschemas.union(node[keyword])
            for node, _ in self.parts
            for keyword in UNIONS
            if keyword in node
        )
        return [union for union in unions if _offers_containers(union)]

    def _conditionals(self) -> list[tuple[Json, list[Json]]]:
        """Each schema with conditional subschemas that declare properties, and those subschemas."""
        found = []
        for node, _ in self.parts:
            parts = [
                part
                for part in children(node, _CONDITIONAL)
                if "properties" in resolved(part, self._subschemas.follow)
            ]
            if parts:
                found.append((node, parts))
        return found

    def _collect(self, ruled_out: frozenset[int], chosen: dict[int, list[Any]]) -> None:
        pending, seen = deque(sorted(self.heads, key=lambda head: head[1])), set(ruled_out)
        while pending:
            node, firm = pending.pop()
            if type(node) is not dict or id(node) in seen:
                continue
            seen.add(id(node))
            self.parts.append((node, firm))
            certain = [self._subschemas.follow(node), *node.get("allOf", ())]
            pending += [(part, firm) for part in certain]
            if chosen:
                node = node | {k: chosen.get(id(node[k]), node[k]) for k in UNIONS if k in node}
            # Those that may not apply wait, so that a node met both ways counts as certain.
            pending.extendleft((part, False) for part in reversed(optional_parts(node)))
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
        parts = (self._subschemas.follow(node), *node.get("allOf", ()))
        return all(self._says_nothing(part, kind, keywords, seen) for part in parts)

    @cached_property
    def wants_integers(self) -> bool:
        """Whether it takes integers, and no other number."""
        types = {name for node, _ in self.parts for name in types_of(node)}
        literals = (value for node, _ in self.parts for value in literals_of(node) or ())
        has_integers = "integer" in types or any(type(value) is int for value in literals)
        return has_integers and "number" not in types

    def takes(self, kind: str) -> bool:
        """Whether a value of that type may stand here, as far as types and literals show."""
        follow = self._subschemas.follow
        verdicts = [(kind in possible_types(node, follow), firm) for node, firm in self.heads]
        return any(ok for ok, _ in verdicts) and all(ok for ok, firm in verdicts if firm)

    def matches_a_pattern(self, key: str) -> bool:
        keyed = (node for node, _ in self.parts if "patternProperties" in node)
        return any(self._subschemas.named(node, key) for node in keyed)

    def knows(self, key: str) -> bool:
        return not self.closed or key in self.declared or self.matches_a_pattern(key)

    def may_omit(self, name: str) -> bool:
        """Whether a property is optional. One that is required wherever it is declared is not."""
        return name in self._optional

    @cached_property
    def _optional(self) -> set[str]:
        optional = {name for node, _ in self.parts for name in optional_names(node)}
        return optional.difference(*(node.get("required", ()) for node, firm in self.parts if firm))

    def holder_of(self, value: Any, steps: Steps) -> "Place":
        """The place of the container that holds the member at `steps`."""
        place = self.chosen_by(value, is_valid=False)
        for step in steps[:-1]:
            value = value[step]
            place = place.below(step).chosen_by(value, is_valid=False)
        return place

    def chosen_by(self, value: Any, is_valid: bool) -> "Place":
        """This place without the branches and conditionals that the value fails.

        In arguments that are not valid only tags choose, since every branch may fail, and slowly.
        """
        if not self.varies:
            return self
        chosen = tuple([self._chosen_branches(union, value, is_valid) for union in self.forks])
        failed = tuple([self._failed_parts(*entry, value) for entry in self.conditionals])
        if (view := self._views.get((chosen, failed))) is None:
            ruled_out = frozenset(part for parts in failed for part in parts)
            narrowed = {
                id(union.nodes): [branch.node for branch in own]
                for union, own in zip(self.forks, chosen, strict=True)
                if 0 < len(own) < len(union.nodes)
            }
            view = self
            if ruled_out or narrowed:
                view = Place(self._places, self.heads, ruled_out, self.is_root, narrowed)
            if len(self._views) < _MOST_REMEMBERED:
                self._views[chosen, failed] = view
        return view

    def without(self, ruled_out: frozenset[int]) -> "Place":
        """This place without the subschemas that have these ids."""
        return Place(self._places, self.heads, ruled_out, self.is_root) if ruled_out else self

    def _chosen_branches(
        self, union: IndexedUnion, value: Any, is_valid: bool
    ) -> tuple[Branch, ...]:
        """The branches that fit. One that the tag names is chosen, fit or not."""
        if (tagged := union.tagged(value)) and len(tagged) == 1:
            return (tagged[0],)
        candidates = union.candidates(value) if is_valid else ()
        return tuple([b for b in candidates if self._subschemas.fits(b.node, value)])

    def _failed_parts(self, node: Json, parts: list[Json], value: Any) -> tuple[int, ...]:
        fits = self._subschemas.fits
        failed = tuple([id(part) for part in parts if not fits(part, value)])
        return failed if failed and fits(node, value) else ()

    def below(self, step: str | int) -> "Place":
        key = self._fixed if type(step) is int and step > self._fixed else step
        if (found := self._below.get(key)) is None:
            found = self._places.place(
                self._items(key) if isinstance(key, int) else self._members(key)
            )
            if type(key) is int or key in self.declared:
                self._below[key] = found
        return found

    def _members(self, name: str) -> list[Applying]:
        heads = []
        declaring, keyed = self._parts_by_name
        for number in sorted({*declaring.get(name, ()), *keyed}):
            node, firm = self.parts[number]
            own = self._subschemas.named(node, name)
            rest = node.get("additionalProperties", node.get("unevaluatedProperties"))
            heads += [(schema, firm) for schema in own or ([] if rest is None else [rest])]
        return [*heads, (True, False)] if self._frees_members else heads

    @cached_property
    def _parts_by_name(self) -> tuple[dict[str, list[int]], list[int]]:
        """The numbers of the parts that declare each name, and of those that speak of any key."""
        declaring: dict[str, list[int]] = {}
        for number, (node, _) in enumerate(self.parts):
            for name in node.get("properties", ()):
                declaring.setdefault(name, []).append(number)
        numbered = enumerate(self.parts)
        return declaring, [n for n, (node, _) in numbered if not node.keys().isdisjoint(OTHER_KEYS)]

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


def _offers_containers(union: IndexedUnion) -> bool:
    return len({*union.by_type.get("object", ()), *union.by_type.get("array", ())}) > 1
