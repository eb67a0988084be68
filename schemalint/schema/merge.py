"""Joins two 2020-12 schemas into one that accepts exactly what both do."""

import operator
from collections.abc import Callable
from functools import reduce
from itertools import groupby
from typing import Any, Literal

from schemalint.jsondata import Json, same, without
from schemalint.schema import patterns
from schemalint.schema.keywords import CONSTRAINTS, GROUPS, IN_PLACE, TYPES
from schemalint.schema.values import Follow, as_object, common_members, declared_types, fewest_types

# A keyword of our own, for schemas that may or may not apply to a value. They constrain nothing,
# but their properties count as declared.
MAYBE = "\0maybe"

_KEYS = ("properties", "patternProperties", "additionalProperties")
_ITEMS = ("prefixItems", "items")
_GROUPS = (_KEYS, _ITEMS, *GROUPS)
# The keywords whose results "unevaluatedProperties" and "unevaluatedItems" depend on.
_EVALUATING = IN_PLACE | {*_KEYS, *_ITEMS, "contains", "$ref"}


def merge(outer: Any, inner: Any) -> Any:
    """One schema for both. `outer`'s annotations win, and what cannot be joined goes in `allOf`."""
    if outer is False or inner is False:
        return False
    if outer is True:
        return inner
    if inner is True or not inner:
        return outer
    if _has_unevaluated(inner) and not _EVALUATING.isdisjoint(outer):
        return _with_leftover(outer, inner)
    return _merge_objects(outer, inner)


def _merge_objects(outer: Json, inner: Json) -> Json | Literal[False]:
    out, leftover, shared = _with_groups_joined(outer, inner)
    for keyword in shared:
        ours, theirs = outer[keyword], inner[keyword]
        if keyword in _JOINS:
            out[keyword] = _JOINS[keyword](ours, theirs)
            if keyword in ("type", "enum") and not out[keyword]:
                return False
        elif keyword in CONSTRAINTS and not same(ours, theirs):
            if keyword == "const":
                return False
            leftover[keyword] = theirs
    return _with_leftover(out, leftover) if leftover else out


def _with_groups_joined(outer: Json, inner: Json) -> tuple[Json, Json, list[str]]:
    """Joins the keywords that only make sense together, such as "if", "then" and "else".

    Returns a node with the keywords of both, the groups of `inner` that could not be joined, and
    the other keywords that both have, which are still to be joined.
    """
    out, leftover = inner | outer, Json()
    shared = [keyword for keyword in inner if keyword in outer]
    for group in _GROUPS:
        if outer.keys().isdisjoint(group) or inner.keys().isdisjoint(group):
            continue
        shared = [keyword for keyword in shared if keyword not in group]
        joined = _join_group(group, outer, inner)
        if joined is None:
            joined = _only(outer, group)
            leftover |= _only(inner, group)
        out = without(out, *set(group).difference(joined)) | joined
    return out, leftover, shared


def _has_unevaluated(node: Any) -> bool:
    return type(node) is dict and ("unevaluatedProperties" in node or "unevaluatedItems" in node)


def _only(node: Json, keywords: tuple[str, ...]) -> Json:
    return {key: node[key] for key in keywords if key in node}


def _with_leftover(node: Json, *leftovers: Json) -> Json:
    return node | {"allOf": [*node.get("allOf", ()), *leftovers]}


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
    "enum": common_members,
}


def _join_group(group: tuple[str, ...], outer: Json, inner: Json) -> Json | None:
    if group is _ITEMS and "prefixItems" not in outer and "prefixItems" not in inner:
        return {"items": merge(outer["items"], inner["items"])}
    return _join_keys(outer, inner) if group is _KEYS else None


def _join_keys(outer: Json, inner: Json) -> Json | None:
    if _limits_other_keys(outer, inner) or _limits_other_keys(inner, outer):
        return None
    joined: Json = {}
    present = outer.keys() | inner.keys()
    if "additionalProperties" in present:
        ours, theirs = (node.get("additionalProperties", True) for node in (outer, inner))
        joined["additionalProperties"] = merge(ours, theirs)
    if "patternProperties" in present:
        ours, theirs = outer.get("patternProperties", {}), inner.get("patternProperties", {})
        joined["patternProperties"] = {
            pattern: merge(ours.get(pattern, True), theirs.get(pattern, True))
            for pattern in theirs | ours
        }
    if "properties" in present:
        names = inner.get("properties", {}) | outer.get("properties", {})
        both = {name: merge(_own_schema(outer, name), _own_schema(inner, name)) for name in names}
        joined["properties"] = both
    return joined


def _limits_other_keys(node: Json, other: Json) -> bool:
    """Whether `node` limits keys that it would no longer see if it took on `other`'s patterns."""
    return "patternProperties" in other and node.get("additionalProperties", True) not in (True, {})


def _own_schema(node: Json, name: str) -> Any:
    """The schema that `properties` or `additionalProperties` gives a key."""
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
    """A node with its `$ref` and `allOf` merged in. Adds each `$ref` followed to `opened`."""
    if type(node) is not dict or ("$ref" not in node and "allOf" not in node):
        return node
    parts = list(node.get("allOf", ()))
    out = without(node, "$ref", "allOf")
    if "$ref" in node:
        parts.insert(0, follow(node))
        if opened is not None:
            opened.append(node["$ref"])
    return _merge_all(out, [flatten(part, follow, opened) for part in parts])


def _merge_all(out: Any, parts: list[Any]) -> Any:
    # Parts with an "unevaluated" keyword go last. If there are several, they stay apart in "allOf",
    # since each would otherwise take the other's properties and items as evaluated.
    closing = list(filter(_has_unevaluated, parts))
    out = _merge_in_turn(out, [part for part in parts if not _has_unevaluated(part)])
    if len(closing) == 1:
        return merge(out, closing[0])
    return _with_leftover(out, *closing) if closing and out is not False else out


def _merge_in_turn(out: Any, parts: list[Any]) -> Any:
    """Merges each part into the result of those before it."""
    for is_open, group in groupby(parts, _leaves_other_keys):
        run = list(group)
        if is_open and len(run) > 1 and out is not False:
            out = _merge_open(as_object(out), run)
        else:
            out = reduce(merge, run, out)
    return out


def _leaves_other_keys(part: Any) -> bool:
    """Whether a schema says nothing of the keys that it does not name."""
    if type(part) is not dict or not part or "patternProperties" in part or _has_unevaluated(part):
        return False
    return part.get("additionalProperties", True) is True


def _merge_open(first: Json, parts: list[Json]) -> Any:
    """Merges parts that leave other keys alone. Names are gathered once, and not at each step."""
    nodes = [first, *parts]
    out: Any = reduce(merge, map(_without_names, nodes))
    if out is False:
        return False
    offered: dict[str, list[Any]] = {}
    for part in parts:
        for name, schema in part.get("properties", {}).items():
            offered.setdefault(name, []).append(schema)
    if "properties" in out:
        out["properties"] = {
            name: _merge_in_turn(_own_schema(first, name), offered.get(name, []))
            for name in _latest_first(nodes, "properties")
        }
    if "required" in out:
        out["required"] = _latest_first(nodes, "required")
    return out


def _without_names(node: Json) -> Json:
    emptied: Json = {"properties": {}, "required": []}
    return {keyword: emptied.get(keyword, held) for keyword, held in node.items()}


def _latest_first(nodes: list[Json], keyword: str) -> list[str]:
    return list(dict.fromkeys(name for node in reversed(nodes) for name in node.get(keyword, ())))
