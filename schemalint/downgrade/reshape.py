"""Rebuilds a schema for a target that constrains decoding, and so takes only some shapes."""

from typing import Any

from schemalint.downgrade import unions
from schemalint.downgrade.arrays import lower_array
from schemalint.downgrade.branches import Look, Union
from schemalint.downgrade.codec import Link, Part
from schemalint.downgrade.json_text import as_text
from schemalint.downgrade.literals import Labelled, lower_literals
from schemalint.downgrade.objects import lower_object
from schemalint.downgrade.overlapping_branches import with_mixes
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.widen import CONDITIONAL, asks_only, optional_parts, shown_union, widen
from schemalint.jsondata import Json, distinct
from schemalint.schema import graph
from schemalint.schema.draft2020 import ROOT, Draft2020, name_in
from schemalint.schema.keywords import (
    CONSTRAINTS,
    FOR_TYPE,
    SCALARS,
    TYPED,
    TYPES,
    literals_of,
    types_of,
)
from schemalint.schema.merge import MAYBE, flatten, merge, without
from schemalint.schema.values import (
    all_disjoint,
    declared_types,
    fewest_types,
    is_never,
    possible_types,
)

DEEPEST = 32  # levels of shown schema before the rest goes as JSON text
_UNROLLED = 2  # how often a definition is spelt out inside itself
_MOST_BRANCHES = 1000  # of a union, since each has to be told from every other
_MOST_NESTING = 100  # of calls, before a definition waits its turn
_CONDITIONAL = frozenset((*CONDITIONAL, MAYBE))
_FOREIGN = {name: TYPED - own for name, own in FOR_TYPE.items()}
_NOT_A_LEAF = {
    name: _FOREIGN[name] | _CONDITIONAL | {"$ref", "enum", "const", "contentSchema"}
    for name in SCALARS
}
_SAMPLES = ("default", "examples", "example")
_IMPLIED_TYPES = {
    "object": ("properties", "patternProperties", "additionalProperties"),
    "array": ("items", "prefixItems"),
}


class TooLarge(Exception):
    """This attempt makes too many nodes."""


class Reshaper(Rewriter):
    def __init__(
        self,
        modern: Draft2020,
        policy: Policy,
        inline: bool,
        deepest: int,
        longest_enum: int,
        translated: frozenset[str],
    ) -> None:
        super().__init__(modern, policy)
        self.inline, self.deepest, self.longest_enum = inline, deepest, longest_enum
        # A definition that is met before it is finished is taken to need no codec, unless it is
        # named here. `misjudged` gives those for which that was wrong.
        self.translated = translated
        self.links: dict[str, Link] = {}
        self.unions: list[Union] = []
        # What is known of definitions, each of which many references may ask about.
        self._types: dict[int, Any] = {}
        self.looks: dict[str, Look] = {}
        self._unfinished: set[str] = set()
        self._assumed: set[str] = set()
        self._waiting: list[str] = []
        self._opened: list[str] = []  # the references being spelt out
        self.text_size = 0  # at least the characters, and the number, of names and literals
        self._depth = self._nesting = self.deepest_reached = 0
        self._room = graph.inlining_allowance(modern.schema)

    def run(self, root: Json) -> Part:
        self.links[ROOT] = Link()
        self._unfinished.add(ROOT)
        self._opened.append(ROOT)
        part = self.links[ROOT].part = self._finished(lower_object(self, root, "", root=True), "")
        for name in self._waiting:
            self._lower_definition(name)
        for union in self.unions:
            union.settle()
        self.definitions = {name: link.part.shown for name, link in self.links.items()}
        return part

    def misjudged(self) -> set[str]:
        return {name for name in self._assumed if self.links[name].part.codec}

    def types_of(self, node: Any) -> frozenset[str]:
        """At least the types that a node's values can have."""
        if asks_only(node, "$ref"):
            return possible_types(self.follow(node), self.follow, self._types)
        return possible_types(node, self.follow)

    def is_small(self) -> bool:
        """Whether the result is plainly too small to come near a limit of the target's."""
        return self.policy.roomy and self.deepest_reached < 4 and self.text_size < 1000

    def lower(self, node: Any, at: str) -> Part | None:
        """The node as it is shown, or None if no value satisfies it."""
        if type(node) is not dict:
            self.note(at, "equivalent", "wrote a boolean schema in another way")
            return self._lower_typeless({}, at) if node else None
        at = self.origins.get(id(node), at)
        if _is_scalar(node) and _NOT_A_LEAF[node["type"]].isdisjoint(node):
            return Part(self.sift(node.copy(), at))
        self._room -= 1
        if self._room < 0:
            raise TooLarge
        opened = len(self._opened)
        self._depth += 1
        self._nesting += 1
        if self._depth > self.deepest_reached:
            self.deepest_reached = self._depth
        part = self._lower_compound(node, at)
        self._depth -= 1
        self._nesting -= 1
        del self._opened[opened:]
        return part and self._finished(part, at)

    def _finished(self, part: Part, at: str) -> Part:
        shown, codec = part.shown, part.codec
        if codec and not shown.keys().isdisjoint(_SAMPLES):
            # These hold values in the original shape, which the model must not copy as they are.
            stale = [key for key in _SAMPLES if shown.get(key) is not None]
            self.tell(
                shown, [k for k in stale if k != "default" or type(codec) is not Labelled], at
            )
        self.sift(shown, at)
        if "$ref" in shown and len(shown) > 1 and self.policy.avoids("beside-ref", "description"):
            self.note(at, "equivalent", 'put the reference alone in an "anyOf"')
            return Part({"anyOf": [{"$ref": shown["$ref"]}]} | without(shown, "$ref"), codec)
        return part

    def _lower_compound(self, node: Json, at: str) -> Part | None:
        if "$ref" in node or "allOf" in node:
            sole = node.get("allOf", ())
            if len(sole) == 1 and type(sole[0]) is dict and asks_only(node, "allOf"):
                self.note(at, "equivalent", 'merged "allOf"')
                return self.lower(sole[0] | without(node, "allOf"), at)
            if asks_only(node, "$ref") and self._keeps(name_in(node["$ref"])):
                return self._reference(node)
            before = len(self._opened)
            what = "inlined the reference" if "$ref" in node else 'merged "allOf"'
            self.note(at, "equivalent", what)
            inner_at = self.origins.get(id(self.follow(node)), at)
            flat = flatten(node, self.follow, self._opened)
            if flat is False:
                return None
            earlier = self._opened[:before]
            if any(earlier.count(reference) >= _UNROLLED for reference in self._opened[before:]):
                return as_text(self, flat, at, "the recursion goes on from here")
            node, at = flat, inner_at if asks_only(node, "$ref") else at
        if is_never(node):
            return None
        if "enum" in node or "const" in node:
            return lower_literals(self, node, at)
        if self._depth > self.deepest and not SCALARS.issuperset(possible_types(node, self.follow)):
            return as_text(self, node, at, "the schema would grow too deep or too large")
        if not _CONDITIONAL.isdisjoint(node):
            if union := shown_union(node):
                return self._lower_union(node, union, at)
            node = self.without_conditions(node, at)
        return self._lower_typed(node, at) if "type" in node else self._lower_typeless(node, at)

    def _keeps(self, name: str) -> bool:
        if name in self.modern.recursive:
            return self.policy.takes_references and self.policy.takes_recursion
        return not self.inline

    def _reference(self, node: Json) -> Part:
        name = name_in(node["$ref"])
        if name not in self.links:
            self.links[name] = Link()
            self._unfinished.add(name)
            if self._nesting > _MOST_NESTING:
                self._waiting.append(name)
            else:
                self._lower_definition(name)
        link = self.links[name]
        if name not in self._unfinished:
            return Part(dict(node), link if link.part.codec else None)
        if name not in self.translated:
            self._assumed.add(name)
        return Part(dict(node), link if name in self.translated else None)

    def _lower_definition(self, name: str) -> None:
        outer = self._depth, self._opened
        self._depth, self._opened = 0, []
        definition = self.modern.definitions[name]
        at = self.origins.get(id(definition), "")
        part = self.lower(definition, at) or as_text(self, False, at, "no value satisfies it")
        self.links[name].part = part
        self._unfinished.discard(name)
        self._depth, self._opened = outer

    def without_conditions(self, node: Json, at: str) -> Json:
        """The node widened to what its optional parts declare. The rest is told."""
        out = widen(node, self.follow)
        types = [name for name in TYPES if name in possible_types(node, self.follow)]
        if len(types) < len(declared_types(node)):
            out["type"] = fewest_types(types)
        self.tell(out, CONDITIONAL, at)
        return out

    def _lower_union(self, node: Json, keyword: str, at: str) -> Part | None:
        if self.policy.drops("anyOf"):
            return as_text(self, node, at, "the target has no unions")
        if len(node[keyword]) > _MOST_BRANCHES and not all(map(_is_literal, node[keyword])):
            return as_text(self, node, at, f"it has more than {_MOST_BRANCHES:,} branches")
        outer = {
            key: value for key, value in node.items() if key not in CONSTRAINTS and key != MAYBE
        }
        base = without(node, keyword, *outer)
        if not _CONDITIONAL.isdisjoint(base):
            # Only one union is multiplied out, and the others are told.
            hints, told = (
                optional_parts(base),
                {key: base[key] for key in CONDITIONAL if key in base},
            )
            base = without(base, *CONDITIONAL) | {MAYBE: hints}
            outer |= told
            self.tell(outer, CONDITIONAL, at)
        if keyword == "oneOf":
            self.note_any_of(outer, all_disjoint(node[keyword], self.follow), at)
        if base:
            self.note(at, "equivalent", f'moved what stood beside "{keyword}" into its branches')
        branches = distinct(node[keyword])
        if base:
            branches = [self._within(base, branch) for branch in branches]
        mixes = keyword == "anyOf" and len(branches) - sum(map(_is_scalar, branches)) > 1
        if mixes and self.policy.narrows:
            branches = with_mixes(self, branches, at)
        parts = [self.lower(branch, at) for branch in branches]
        if mixes and not self.policy.narrows and any(part and part.codec for part in parts):
            # The branches stay open, but none can restore the keys of another.
            parts += [self.lower(mix, at) for mix in with_mixes(self, branches, at)[len(parts) :]]
        if None in parts:
            self.note(at, "equivalent", "dropped a branch that no value satisfies")
        return unions.union_of(self, [part for part in parts if part], outer, at)

    def _within(self, base: Json, branch: Any) -> Any:
        if base.keys() == {"type"} and possible_types(branch, self.follow) <= declared_types(base):
            return branch
        return merge(branch, base)

    def _lower_typed(self, node: Json, at: str) -> Part | None:
        types = types_of(node)
        if len(types) == 1:
            return self._lower_as(node, types[0], at)
        names = [name for name in types if name != "null"]
        if SCALARS.issuperset(names) and len(names) > 1 and not self.policy.avoids("type-list"):
            own = frozenset[str]().union(*(FOR_TYPE[name] for name in names))
            return Part(without(node, "contentSchema", *TYPED - own))
        if len(names) == 1:
            part = self._lower_as(node, names[0], at)
            return Part(unions.nullable(part.shown, self.policy), part.codec)
        self.note(at, "equivalent", 'wrote the list of types as "anyOf"')
        outer = {key: value for key, value in node.items() if key not in CONSTRAINTS}
        bare = without(node, *outer)
        parts = [self._finished(self._lower_as(bare, name, at), at) for name in types]
        return unions.union_of(self, parts, outer, at)

    def _lower_as(self, node: Json, name: str, at: str) -> Part:
        """Lowers the part of a node that concerns one type."""
        if not _FOREIGN[name].isdisjoint(node):
            node = without(node, *_FOREIGN[name])
            self.note(at, "equivalent", f"dropped keywords that say nothing of type {name}")
        if name in SCALARS:
            return Part(without(node, "contentSchema") | {"type": name})
        if node["type"] != name or "format" in node:
            node = without(node, "format") | {"type": name}
        return lower_object(self, node, at) if name == "object" else lower_array(self, node, at)

    def _lower_typeless(self, node: Json, at: str) -> Part | None:
        implied = [
            name for name, keys in _IMPLIED_TYPES.items() if any(node.get(key) for key in keys)
        ]
        if not implied:
            if self.policy.needs_types or not TYPED.isdisjoint(node):
                return as_text(self, node, at, "it allows any type")
            return Part(dict(node))
        # Keywords for objects say nothing of other values, so those remain valid too.
        outer = {key: value for key, value in node.items() if key not in CONSTRAINTS}
        bare = without(node, *outer)
        parts = [
            self._finished(self._lower_as(bare | {"type": name}, name, at), at) for name in implied
        ]
        others = f"any value other than an {' or '.join(implied)}"
        parts.append(
            as_text(self, {}, at, 'it has no "type", so any other value is valid too', others)
        )
        return unions.union_of(self, parts, outer, at)


def _is_scalar(node: Any) -> bool:
    return type(node) is dict and type(node.get("type")) is str and node["type"] in SCALARS


def _is_literal(node: Any) -> bool:
    return type(node) is dict and literals_of(node) is not None
