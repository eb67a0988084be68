"""A schema as a formula: "all", "any", "one" and "not" over nodes that have only plain keywords.

Equal formulas are one object, so what two versions share is told by `is`.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Literal

from schemalint.arguments.subschemas import Branch
from schemalint.cache import cached_property
from schemalint.changes import unevaluated
from schemalint.changes.shapes import Shapes
from schemalint.jsondata import Json, type_of
from schemalint.schema.keywords import FOR_TYPE, IN_PLACE, literals_of, words
from schemalint.schema.values import ANY_TYPE, are_tagged, declared_types, hashable, resolved

# "plain" has keywords and no parts. Of "opaque" nothing is known but that it equals itself.
Operator = Literal["plain", "all", "any", "one", "not", "opaque"]
_CONTAINS = words("contains minContains maxContains")
_RESTATED = words("dependentRequired unevaluatedProperties unevaluatedItems const") | IN_PLACE
_NOT_ASSERTED = words("contentEncoding contentMediaType contentSchema additionalItems")
# The plain keywords that bear on each type. Here "number" means one that is not an integer.
PLAIN_FOR = {
    kind: own - _RESTATED - _NOT_ASSERTED | ({"enum", "format"} if kind == "string" else {"enum"})
    for kind, own in FOR_TYPE.items()
}
_PLAIN = frozenset(["type"]).union(*PLAIN_FOR.values()) - _CONTAINS
_COMPOUND = _RESTATED | _CONTAINS | {"$ref"}


class Term:
    def __init__(self, operator: Operator, node: Json, parts: tuple["Term", ...] = ()) -> None:
        self.operator, self.node, self.parts = operator, node, parts
        self.types = ANY_TYPE  # that a value may have; too many, perhaps, but never too few
        self.literals: dict[Hashable, Any] | None = None
        if operator == "plain":
            self.types = declared_types(node)
            if "enum" in node:
                self.literals = {hashable(value): value for value in node["enum"]}
                self.types &= frozenset(map(type_of, node["enum"]))
        elif operator == "all":
            self.types = ANY_TYPE.intersection(*(part.types for part in parts))
        elif operator in ("any", "one"):
            self.types = frozenset[str]().union(*(part.types for part in parts))

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(self.node.get("required", ()))


class Outline:
    """What tells a plain term for objects from another at a glance."""

    def __init__(self, term: Term, shapes: Shapes) -> None:
        self._properties, self._follow = term.node.get("properties", {}), shapes.follow
        self.required, self.only_keys = term.required, Branch(term.node, shapes.follow).only_keys
        self._tags: dict[str, frozenset[Hashable] | None] = {}

    def tag(self, name: str) -> frozenset[Hashable] | None:
        """The scalars that a property is limited to, if it is."""
        if name not in self._tags:
            values = literals_of(resolved(self._properties.get(name), self._follow))
            is_tag = values and not any(type(value) in (dict, list) for value in values)
            self._tags[name] = frozenset(map(hashable, values or ())) if is_tag else None
        return self._tags[name]

    def excludes(self, other: "Outline", present: frozenset[str]) -> bool:
        """Whether no object fits both, given that it has the keys in `present`."""
        shared = self._properties.keys() & other._properties.keys()
        for name in (shared & present) | (shared & other.required):
            if (ours := self.tag(name)) and (theirs := other.tag(name)) and ours.isdisjoint(theirs):
                return True
        if self.only_keys is not None and not self.only_keys >= other.required:
            return True
        return other.only_keys is not None and not other.only_keys >= present


class Terms:
    """Makes the terms of both versions."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes = shapes
        self._by_shape: dict[int, Term] = {}
        self._joined: dict[Hashable, Term] = {}
        self._outlines: dict[Term, Outline] = {}
        self.anything, self.nothing = Term("all", {}), Term("any", {})

    def of(self, node: Any) -> Term:
        if type(node) is not dict:
            return self.anything if node else self.nothing
        shape = self.shapes.of(node)
        if (term := self._by_shape.get(shape)) is None:
            term = self._by_shape[shape] = self._made(node)
        return term

    def outline(self, term: Term) -> Outline:
        if (outline := self._outlines.get(term)) is None:
            outline = self._outlines[term] = Outline(term, self.shapes)
        return outline

    def join(self, operator: Operator, parts: Iterable[Term]) -> Term:
        members = tuple(parts)
        if operator in ("all", "any"):
            neutral = self.anything if operator == "all" else self.nothing
            members = tuple(dict.fromkeys(part for part in members if part is not neutral))
            if not members:
                return neutral
        if len(members) == 1 and operator != "not":
            return members[0]
        key = (operator, *sorted(map(id, members)))
        if key not in self._joined:
            self._joined[key] = Term(operator, {}, members)
        return self._joined[key]

    def _made(self, node: Json) -> Term:
        enforced = self.shapes.enforced(node)
        has_containers = any(type(value) in (dict, list) for value in node.get("enum", ()))
        if _COMPOUND.isdisjoint(node) and not has_containers:
            return self.anything if _PLAIN.isdisjoint(enforced) else Term("plain", enforced)
        plain = {key: enforced[key] for key in enforced if key in _PLAIN and key != "enum"}
        return self.join("all", [self.of(plain), *self._literals(node), *self._compounds(node)])

    def _literals(self, node: Json) -> Iterator[Term]:
        lists = [node["enum"]] if "enum" in node else []
        for values in [*lists, [node["const"]]] if "const" in node else lists:
            scalars = {"enum": [value for value in values if type(value) not in (dict, list)]}
            containers = [_exactly(value) for value in values if type(value) in (dict, list)]
            yield self.join("any", map(self.of, filter(_is_possible, [scalars, *containers])))

    def _compounds(self, node: Json) -> Iterator[Term]:
        of, join = self.of, self.join
        if "$ref" in node:
            yield of(self.shapes.follow(node))
        yield from map(of, node.get("allOf", ()))
        if "anyOf" in node:
            yield self._union("any", node["anyOf"])
        if "oneOf" in node:
            is_tagged = are_tagged(node["oneOf"], self.shapes.follow)
            yield self._union("any" if is_tagged else "one", node["oneOf"])
        if "not" in node:
            yield join("not", [of(node["not"])])
        if "if" in node:
            yield self._implication(of(node["if"]), of(node.get("then", True)))
            yield join("any", [of(node["if"]), of(node.get("else", True))])
        if "contains" in node:
            yield self._alone("plain", {key: node[key] for key in _CONTAINS if key in node})
        yield from self._dependents(node)
        yield from self._unevaluated(node)

    def _dependents(self, node: Json) -> Iterator[Term]:
        needs = [
            (key, {"required": keys}) for key, keys in node.get("dependentRequired", {}).items()
        ]
        for key, schema in [*needs, *node.get("dependentSchemas", {}).items()]:
            has_key = self.of({"type": "object", "required": [key]})
            yield self._implication(has_key, self.of(schema))

    def _unevaluated(self, node: Json) -> Iterator[Term]:
        for keyword, restate in (
            ("unevaluatedProperties", unevaluated.restate_properties),
            ("unevaluatedItems", unevaluated.restate_items),
        ):
            if keyword in node:
                restated = restate(node, self.shapes)
                yield self._alone("opaque", node, keyword) if not restated else self.of(restated)

    def _implication(self, condition: Term, consequence: Term) -> Term:
        return self.join("any", [self.join("not", [condition]), consequence])

    def _alone(self, operator: Operator, node: Json, keyword: str = "") -> Term:
        """A term for a node that `of` would take apart."""
        key = (operator, keyword, self.shapes.of(node))
        return self._joined.setdefault(key, Term(operator, {keyword: True} if keyword else node))

    def _union(self, operator: Operator, branches: list[Any]) -> Term:
        """Branches that only list values become one `enum`, since there may be thousands."""
        parts = list(map(self.of, branches))
        listed = [values for values in map(_listed, parts) if values is not None]
        values = [value for own in listed for value in own]
        if len(listed) == len(parts) > 1 and len(set(map(hashable, values))) == len(values):
            return self.of({"enum": values})
        return self.join(operator, parts)


def _listed(term: Term) -> list[Any] | None:
    """The values of a term that has nothing but `enum` and `type`."""
    parts = term.parts if term.operator == "all" else (term,)
    if any(p.operator != "plain" or _PLAIN & p.node.keys() - {"type", "enum"} for p in parts):
        return None
    lists = [part.literals for part in parts if part.literals is not None]
    if len(lists) != 1:
        return None
    return [value for value in lists[0].values() if type_of(value) in term.types]


def _is_possible(node: Json) -> bool:
    return node.get("enum") != []


def _exactly(value: Any) -> Json:
    """The schema that only this object or list fits."""
    if type(value) is list:
        items = [{"const": item} for item in value]
        return {"type": "array", "prefixItems": items, "items": False, "minItems": len(value)}
    members = {key: {"const": item} for key, item in value.items()}
    closed = {"required": list(value), "additionalProperties": False}
    return {"type": "object", "properties": members, **closed}
