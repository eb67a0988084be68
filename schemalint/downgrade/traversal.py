"""The one walk over a schema. At each node, it applies the rewrites that the facts call for."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from schemalint.downgrade.changes import Kind, SchemaChange
from schemalint.downgrade.codec import Link, Part
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Attempt, Rewriter
from schemalint.downgrade.rewrites import (
    keywords,
    layers,
    literals,
    patterns,
    server_quirks,
    siblings,
)
from schemalint.downgrade.rewrites.json_text import in_words, nothing
from schemalint.downgrade.rewrites.size_limits import was_hoisted
from schemalint.downgrade.rewrites.types import lower_typed
from schemalint.downgrade.rewrites.unions import lower_union, union_to_show
from schemalint.downgrade.widen import CONDITIONAL, asks_only
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.schema import graph
from schemalint.schema.draft2020 import ROOT, Draft2020, name_in
from schemalint.schema.keywords import FOR_TYPE, SCALARS, TYPED
from schemalint.schema.merge import MAYBE, flatten, merge
from schemalint.schema.values import is_never

# The rewrites of single keywords, in the order in which they are tried.
KEYWORD_REWRITES = (
    keywords.DESCRIBE_FORMAT,
    keywords.DROP_ENUM_FORMAT,
    keywords.DESCRIBE_BOUND,
    patterns.RESPELL_PATTERN,
    server_quirks.RESPELL_SHAPE,
)

_MOST_NESTING = 50  # of subschemas being lowered, before a definition waits its turn
_COMBINING = frozenset((*CONDITIONAL, MAYBE, "$ref", "enum", "const"))
_NOT_A_LEAF = {name: TYPED - FOR_TYPE[name] | _COMBINING | {"contentSchema"} for name in SCALARS}


class TooLarge(Exception):
    """This attempt makes too many subschemas, or nests them too deeply."""


@lru_cache(maxsize=256)
def _sieve(policy: Policy) -> keywords.Sieve:
    return keywords.Sieve(policy, KEYWORD_REWRITES)


class Traversal(Rewriter):
    def __init__(self, normalised: Draft2020, policy: Policy, attempt: Attempt) -> None:
        super().__init__(normalised, policy, attempt)
        self.deepest_reached = 0
        self.has_unrolled = False
        self._sieve, self._origins = _sieve(policy), normalised.origins
        self._depth = self._nesting = 0
        self._room = graph.inlining_allowance(normalised.schema)
        self._opened: list[str] = [ROOT]  # the references being spelt out
        self._effects_of: dict[str, frozenset[Kind]] = {}  # of the finished definitions
        self._assumed: set[str] = set()
        self._waiting: list[str] = []
        self._changes_in_definitions: list[SchemaChange] = []

    def run(self, root: Any, as_object: bool) -> Part:
        """Lowers the root, and each definition that it needs."""
        link = self.links[ROOT] = Link()
        part = self._lower_compound(root, "", root=True) if as_object else self.lower(root, "")
        link.part = self.finish(part, "") if part else nothing(self, "")
        self._effects_of[ROOT] = frozenset(self.effects)
        for name in self._waiting:
            self._lower_definition(name)
        self.changes += self._changes_in_definitions
        for step in self.postponed:
            step()
        self.postponed.clear()
        return link.part

    def misjudged(self) -> dict[str, frozenset[Kind]]:
        """The definitions that turned out to have more effects than was assumed of them."""
        found = {name: self._effects_of[name] for name in self._assumed}
        known = {name: self.attempt.effects.get(name, frozenset()) for name in found}
        return {name: own | known[name] for name, own in found.items() if own - known[name]}

    def lower(self, node: Any, pointer: str) -> Part | None:
        if type(node) is not dict:
            return self.lower({}, pointer) if node else None
        pointer = self._origins.get(id(node), pointer)
        declared = node.get("type")
        if type(declared) is str and declared in SCALARS and _NOT_A_LEAF[declared].isdisjoint(node):
            out = node.copy()
            if not self._sieve.plain.issuperset(out):
                self._sieve.sift(self, out, pointer)
            return Part(out)
        opened = len(self._opened)
        self._room -= 1
        if self._room < 0 or (self._depth > graph.DEEPEST_INLINING and self._is_made_up(node)):
            raise TooLarge
        self._depth += 1
        self._nesting += 1
        if self._depth > self.deepest_reached:
            self.deepest_reached = self._depth
        try:
            if _COMBINING.isdisjoint(node) and self._depth <= self.attempt.deepest:
                part = lower_typed(self, node, pointer)
            else:
                part = self._lower_compound(node, pointer)
        finally:
            self._depth -= 1
            self._nesting -= 1
            del self._opened[opened:]
        return part and self.finish(part, pointer)

    def _is_made_up(self, node: Json) -> bool:
        """Whether a node stands where it does by a rewrite, which could go on for ever."""
        return len(self._opened) > 1 or id(node) not in self._origins

    def keeping_shape(self, build: Callable[[], Part | None]) -> Part | None:
        room, part = self._room, super().keeping_shape(build)
        if part is None and not self.verbatim:
            self._room = room
        return part

    def finish(self, part: Part, pointer: str) -> Part:
        downgraded = part.downgraded
        if part.codec:
            keywords.describe_samples(self, part, pointer)
        if not self._sieve.plain.issuperset(downgraded):
            self._sieve.sift(self, downgraded, pointer)
        if "type" not in downgraded and rewrites.SHIELD_UNTYPED in self.policy.rewrites:
            server_quirks.shield_untyped(self, downgraded, pointer)
        if "$ref" in downgraded or "anyOf" in downgraded:
            return siblings.isolated(self, part, pointer)
        return part

    def _lower_compound(self, node: Json, pointer: str, root: bool = False) -> Part | None:
        if _COMBINING.isdisjoint(node):
            return self._lower_plain(node, pointer, root)
        if "$ref" in node:
            if not self._keeps(name_in(node["$ref"])):
                return self._inline(node, pointer, root)
            if asks_only(node, "$ref"):
                return Part(dict(node), self._refer(name_in(node["$ref"])))
        if any(key in node and not layers.takes(self.policy, key) for key in ("$ref", "allOf")):
            return self._merge(node, pointer, root)
        return self._lower_layered(node, pointer, root)

    def _lower_layered(
        self, node: Json, pointer: str, root: bool, merged: bool = False
    ) -> Part | None:
        """Keeps the conditions that the target takes, if the values can keep their shape."""
        if self.verbatim:
            return self._lower_combined(node, pointer, root)
        if layers.could_keep(self.policy, node, root) and (
            part := self.keeping_shape(lambda: self._lower_combined(node, pointer, root))
        ):
            return part
        if not merged and ("$ref" in node or "allOf" in node):
            return self._merge(node, pointer, root)
        return self._lower_combined(node, pointer, root)

    def _lower_combined(self, node: Json, pointer: str, root: bool) -> Part | None:
        if is_never(node) and not layers.keeps(self, "not"):
            self.record_change(pointer, "equivalent", 'read "not": {} as allowing no value')
            return None
        if ("enum" in node or "const" in node) and not literals.can_stay(self, node, root):
            if not root:
                return literals.lower_literals(self, node, pointer)
            node = literals.described_root(self, node)
        if "$ref" in node:
            self._refer(name_in(node["$ref"]))
        if not root and (union := union_to_show(self, node)):
            return self._cut_short(node, pointer) or lower_union(self, node, union, pointer)
        return self._lower_plain(layers.folded(self, node, pointer, root), pointer, root)

    def _lower_plain(self, node: Json, pointer: str, root: bool) -> Part | None:
        return self._cut_short(node, pointer) or lower_typed(self, node, pointer, root)

    def _cut_short(self, node: Json, pointer: str, name: str | None = None) -> Part | None:
        if self._depth <= self.attempt.deepest or SCALARS.issuperset(self.possible_types(node)):
            return None
        self.has_unrolled |= bool(self.normalised.recursive)  # widening follows references too
        return in_words(self, node, pointer, "the schema would grow too deep or too large", name)

    def _keeps(self, name: str) -> bool:
        """Whether references to a definition stay references."""
        if was_hoisted(self.policy, name):
            return True
        if name not in self.normalised.recursive or name in self.attempt.inlined:
            return not self.attempt.inline
        if name == ROOT and self.policy.calls_for(rewrites.UNROLL_RECURSION, "root"):
            return False
        return not self.attempt.unrolls

    def _inline(self, node: Json, pointer: str, root: bool) -> Part | None:
        self.record_change(pointer, "equivalent", "inlined the reference")
        name, target = name_in(node["$ref"]), self.follow(node)
        inner_at = self._origins.get(id(target), pointer) if asks_only(node, "$ref") else pointer
        before = len(self._opened)
        self._opened.append(node["$ref"])
        flat = merge(without(node, "$ref"), target)
        if flat is False:
            return None
        return (
            self._end_of_unrolling(flat, pointer, before)
            or self._cut_short(flat, pointer, name)
            or self._lower_compound(flat, inner_at, root)
        )

    def _merge(self, node: Json, pointer: str, root: bool) -> Part | None:
        what = "inlined the reference" if "$ref" in node else 'merged "allOf"'
        self.record_change(pointer, "equivalent", what)
        members = node.get("allOf", ())
        if len(members) == 1 and type(members[0]) is dict and asks_only(node, "allOf"):
            return self._lower_compound(members[0] | without(node, "allOf"), pointer, root)
        before = len(self._opened)
        flat = flatten(node, self.follow, self._opened)
        if flat is False:
            return None
        return self._end_of_unrolling(flat, pointer, before) or self._lower_layered(
            flat, pointer, root, True
        )

    def _end_of_unrolling(self, flat: Json, pointer: str, before: int) -> Part | None:
        """The node in words, if a reference opened since `before` has been spelt out enough."""
        earlier = self._opened[:before]
        for reference in self._opened[before:]:
            self.has_unrolled |= reference in earlier
            if earlier.count(reference) >= self.attempt.repeats:
                why = "the recursion goes on from here"
                return in_words(self, flat, pointer, why, name_in(reference))
        return None

    def _refer(self, name: str) -> Link | None:
        """Has a definition lowered, and takes on its effects. Gives its codec, if it needs one."""
        if name not in self.links:
            self.links[name] = Link()
            if self._nesting > _MOST_NESTING:
                self._waiting.append(name)
            else:
                self._lower_definition(name)
        if name not in self._effects_of:
            self._assumed.add(name)
        none = frozenset[Kind]()
        effects = self._effects_of.get(name, none) | self.attempt.effects.get(name, none)
        for kind in effects:
            self.record_effect(kind)
        return self.links[name] if "reversible" in effects else None

    def _lower_definition(self, name: str) -> None:
        """A definition is lowered once, whatever refers to it, so it starts afresh."""
        outer = self._depth, self._opened, self.verbatim, self.changes, self.effects
        self._depth, self._opened, self.verbatim = 0, [""], False
        self.changes, self.effects = [], []
        definition = self.normalised.definitions[name]
        pointer = self._origins.get(id(definition), "")
        self.links[name].part = self.lower(definition, pointer) or nothing(self, pointer)
        self._effects_of[name] = frozenset(self.effects)
        self._changes_in_definitions += self.changes
        self._depth, self._opened, self.verbatim, self.changes, self.effects = outer
