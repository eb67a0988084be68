"""Joins two 2020-12 schemas into one that accepts exactly what both do."""

from typing import Any

from schemalint.jsondata import Json, same
from schemalint.schema import patterns
from schemalint.schema.keywords import CONSTRAINTS, IN_PLACE, TYPES, literals_of
from schemalint.schema.values import Follow, declared_types, fewest_types

# Schemas that may also apply. They constrain nothing, but the keys that they name are declared.
MAYBE = "\0maybe"

_KEYS = ("properties", "patternProperties", "additionalProperties")
_ITEMS = ("prefixItems", "items")
# The keywords of a group read one another, so they move together.
_GROUPS = (_KEYS, _ITEMS, ("if", "then", "else"), ("contains", "minContains", "maxContains"))
_EVALUATING = IN_PLACE | {*_KEYS, *_ITEMS, "contains", "$ref"}
_TIGHTER = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
    "uniqueItems": max,
}


def without(node: Json, *keywords: str) -> Json:
    out = node.copy()
    for keyword in keywords:
        if keyword in out:
            del out[keyword]
    return out


def merge(outer: Any, inner: Any) -> Any:
    """The outer one's annotations win. What cannot be joined is left in `allOf`."""
    if outer is False or inner is False:
        return False
    if inner is True or outer is True or not inner:
        return inner if outer is True else outer
    unevaluated = "unevaluatedProperties" in inner or "unevaluatedItems" in inner
    if unevaluated and not _EVALUATING.isdisjoint(outer):
        return outer | {"allOf": [*outer.get("allOf", ()), inner]}
    out, leftover, settled = inner | outer, Json(), set[str]()
    for group in _GROUPS:
        if any(key in outer for key in group) and any(key in inner for key in group):
            settled.update(group)
            joined = _join_group(group, outer, inner)
            if joined is None:
                joined = {key: outer[key] for key in group if key in outer}
                leftover |= {key: inner[key] for key in group if key in inner}
            out = {k: v for k, v in out.items() if k not in group or k in joined} | joined
    for keyword in (keyword for keyword in inner if keyword in outer and keyword not in settled):
        ours, theirs = outer[keyword], inner[keyword]
        if keyword == "type":
            if not (types := _shared_types(outer, inner)):
                return False
            out["type"] = types[0] if len(types) == 1 else types
        elif keyword in _TIGHTER:
            out[keyword] = _TIGHTER[keyword](ours, theirs)
        elif keyword == "required":
            out[keyword] = list(dict.fromkeys([*theirs, *ours]))
        elif keyword in ("allOf", MAYBE):
            out[keyword] = [*ours, *theirs]
        elif keyword in ("enum", "const"):
            others = literals_of({keyword: theirs}) or []
            kept = [
                x for x in literals_of({keyword: ours}) or () if any(same(x, y) for y in others)
            ]
            if not kept:
                return False
            out[keyword] = kept if keyword == "enum" else kept[0]
        elif keyword in CONSTRAINTS and not same(ours, theirs):
            leftover[keyword] = theirs
    if leftover:
        out["allOf"] = [*out.get("allOf", ()), leftover]
    return out


def _shared_types(a: Json, b: Json) -> list[str]:
    shared = declared_types(a) & declared_types(b)
    return fewest_types([name for name in TYPES if name in shared])


def _join_group(group: tuple[str, ...], outer: Json, inner: Json) -> Json | None:
    if group is _ITEMS and "prefixItems" not in outer and "prefixItems" not in inner:
        return {"items": merge(outer["items"], inner["items"])}
    if group is not _KEYS:
        return None
    for a, b in ((outer, inner), (inner, outer)):
        if "patternProperties" in a and b.get("additionalProperties", True) not in (True, {}):
            return None
    joined: Json = {}
    if "additionalProperties" in outer or "additionalProperties" in inner:
        joined["additionalProperties"] = merge(*(n.get(_KEYS[2], True) for n in (outer, inner)))
    if "patternProperties" in outer or "patternProperties" in inner:
        ours, theirs = (node.get("patternProperties", {}) for node in (outer, inner))
        joined["patternProperties"] = {
            pattern: merge(ours.get(pattern, True), theirs.get(pattern, True))
            for pattern in theirs | ours
        }
    if "properties" in outer or "properties" in inner:
        names = inner.get("properties", {}) | outer.get("properties", {})
        both = {name: merge(_own_schema(outer, name), _own_schema(inner, name)) for name in names}
        joined["properties"] = both
    return joined


def _own_schema(node: Json, name: str) -> Any:
    if name in node.get("properties", ()):
        return node["properties"][name]
    return True if pattern_schemas(node, name) else node.get("additionalProperties", True)


def pattern_schemas(node: Json, name: str) -> list[Any]:
    keyed = node.get("patternProperties", {})
    return [schema for pattern, schema in keyed.items() if patterns.matches(pattern, name)]


def schema_for_key(node: Json, name: str) -> Any:
    """All that a node's own keywords say about the value under one key."""
    schema = _own_schema(node, name)
    for other in pattern_schemas(node, name):
        schema = merge(schema, other)
    return schema


def flatten(node: Any, follow: Follow, opened: list[str] | None = None) -> Any:
    """A node with its `$ref` and `allOf` merged in. `opened` gains each reference followed."""
    if type(node) is not dict or ("$ref" not in node and "allOf" not in node):
        return node
    parts, out = list(node.get("allOf", ())), without(node, "$ref", "allOf")
    if "$ref" in node:
        parts.insert(0, follow(node))
        if opened is not None:
            opened.append(node["$ref"])
    for part in parts:
        out = merge(out, flatten(part, follow, opened))
    return out
