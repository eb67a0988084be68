"""Joins two 2020-12 schemas into one that accepts exactly what both do."""

import operator
from collections.abc import Callable
from typing import Any

from schemalint.jsondata import Json, same, without
from schemalint.schema import patterns
from schemalint.schema.keywords import CONSTRAINTS, GROUPS, IN_PLACE, TYPES
from schemalint.schema.values import Follow, declared_types, fewest_types

# Schemas that may also apply. They constrain nothing, but the keys that they name are declared.
MAYBE = "\0maybe"

_KEYS = ("properties", "patternProperties", "additionalProperties")
_ITEMS = ("prefixItems", "items")
_GROUPS = (_KEYS, _ITEMS, *GROUPS)
_EVALUATING = IN_PLACE | {*_KEYS, *_ITEMS, "contains", "$ref"}


def merge(outer: Any, inner: Any) -> Any:
    """The outer one's annotations win. What cannot be joined is left in `allOf`."""
    if outer is False or inner is False:
        return False
    if inner is True or outer is True or not inner:
        return inner if outer is True else outer
    if _reads_evaluated(inner) and not _EVALUATING.isdisjoint(outer):
        return _with_leftover(outer, inner)
    out, leftover, shared = _with_groups_joined(outer, inner)
    for keyword in shared:
        ours, theirs = outer[keyword], inner[keyword]
        if keyword in _JOINS:
            out[keyword] = _JOINS[keyword](ours, theirs)
        elif keyword in CONSTRAINTS and not same(ours, theirs):
            if keyword == "const":
                return False
            leftover[keyword] = theirs
    if any(keyword in shared and not out[keyword] for keyword in ("type", "enum")):
        return False
    return _with_leftover(out, leftover) if leftover else out


def _with_groups_joined(outer: Json, inner: Json) -> tuple[Json, Json, list[str]]:
    """Both in one node, the groups of `inner` that do not fit, and the other keywords of both."""
    out, leftover = inner | outer, Json()
    shared = [keyword for keyword in inner if keyword in outer]
    for group in _GROUPS:
        if not (outer.keys().isdisjoint(group) or inner.keys().isdisjoint(group)):
            shared = [keyword for keyword in shared if keyword not in group]
            if (joined := _join_group(group, outer, inner)) is None:
                joined, leftover = _only(outer, group), leftover | _only(inner, group)
            out = {k: v for k, v in out.items() if k not in group or k in joined} | joined
    return out, leftover, shared


def _reads_evaluated(node: Any) -> bool:
    return type(node) is dict and ("unevaluatedProperties" in node or "unevaluatedItems" in node)


def _only(node: Json, keywords: tuple[str, ...]) -> Json:
    return {key: node[key] for key in keywords if key in node}


def _with_leftover(node: Json, leftover: Json) -> Json:
    return node | {"allOf": [*node.get("allOf", ()), leftover]}


def _shared_types(ours: Any, theirs: Any) -> str | list[str]:
    shared = declared_types({"type": ours}) & declared_types({"type": theirs})
    types = fewest_types([name for name in TYPES if name in shared])
    return types[0] if len(types) == 1 else types


# How two values of one keyword become one.
_JOINS: dict[str, Callable[[Any, Any], Any]] = {
    **dict.fromkeys(("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"), max),
    **dict.fromkeys(("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"), min),
    **dict.fromkeys(("allOf", MAYBE), operator.add),
    "uniqueItems": max,
    "type": _shared_types,
    "required": lambda ours, theirs: list(dict.fromkeys([*theirs, *ours])),
    "enum": lambda ours, theirs: [x for x in ours if any(same(x, y) for y in theirs)],
}


def _join_group(group: tuple[str, ...], outer: Json, inner: Json) -> Json | None:
    if group is _ITEMS and "prefixItems" not in outer and "prefixItems" not in inner:
        return {"items": merge(outer["items"], inner["items"])}
    return _join_keys(outer, inner) if group is _KEYS else None


def _join_keys(outer: Json, inner: Json) -> Json | None:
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
    parts = list(node.get("allOf", ()))
    out: Any = without(node, "$ref", "allOf")
    if "$ref" in node:
        parts.insert(0, follow(node))
        if opened is not None:
            opened.append(node["$ref"])
    parts = [flatten(part, follow, opened) for part in parts]
    # A part that speaks of unevaluated members must not come to see those of another part.
    readers = list(filter(_reads_evaluated, parts))
    for part in sorted(parts, key=_reads_evaluated) if readers else parts:
        apart = len(readers) > 1 and _reads_evaluated(part) and out is not False
        out = _with_leftover(out, part) if apart else merge(out, part)
    return out
