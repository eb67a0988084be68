"""Restates `unevaluatedProperties` and `unevaluatedItems` in keywords that need no annotations."""

from collections.abc import Iterator
from typing import Any

from schemalint.changes.shapes import Shapes
from schemalint.jsondata import Json
from schemalint.schema.keywords import UNIONS

# A subschema for the same value, and the schemas that the value has to fit for it to count.
_Part = tuple[Json, list[Any]]


def restate_properties(node: Json, shapes: Shapes) -> Json | None:
    """None if a pattern counts only for some values."""
    rest, parts = node["unevaluatedProperties"], list(_parts(node, [], shapes))
    if any(guards and "patternProperties" in part for part, guards in parts):
        return None
    patterns = {key: True for part, _ in parts for key in part.get("patternProperties", ())}
    declaring: dict[str, list[Json]] = {}
    for part, guards in parts:
        for name in part.get("properties", ()):
            declaring.setdefault(name, []).append({"allOf": guards})
    if patterns and any(guards and "properties" in part for part, guards in parts):
        return None
    rule = {
        "properties": dict.fromkeys(declaring, True),
        "patternProperties": patterns,
        "additionalProperties": rest,
        "allOf": [{"anyOf": [*own, {"properties": {key: rest}}]} for key, own in declaring.items()],
    }
    return {"anyOf": [*_taking_all(parts, "additionalProperties", "unevaluatedProperties"), rule]}


def restate_items(node: Json, shapes: Shapes) -> Json | None:
    """None if `contains` has a say."""
    rest, parts = node["unevaluatedItems"], list(_parts(node, [], shapes))
    if any("contains" in part for part, _ in parts):
        return None
    rules = [
        {"prefixItems": [True] * len(part.get("prefixItems", ())), "items": rest, "allOf": guards}
        for part, guards in parts
    ]
    return {"anyOf": [*_taking_all(parts, "items", "unevaluatedItems"), *rules]}


def _taking_all(parts: list[_Part], additional: str, unevaluated: str) -> list[Json]:
    """The conditions under which some part leaves nothing unevaluated."""
    return [
        {"allOf": guards}
        for index, (part, guards) in enumerate(parts)
        if additional in part or (index and unevaluated in part)
    ]


def _parts(node: Any, guards: list[Any], shapes: Shapes) -> Iterator[_Part]:
    if type(node) is not dict:
        return
    yield shapes.enforced(node), guards
    inner: list[tuple[Any, list[Any]]] = [(shapes.follow(node), [])]
    inner += [(part, []) for part in node.get("allOf", ())]
    inner += [(branch, [branch]) for union in UNIONS for branch in node.get(union, ())]
    if "if" in node:
        condition = node["if"]
        inner += [(condition, [condition]), (node.get("then"), [condition])]
        inner.append((node.get("else"), [{"not": condition}]))
    for key, part in node.get("dependentSchemas", {}).items():
        inner.append((part, [{"required": [key]}]))
    for part, own in inner:
        yield from _parts(part, guards + own, shapes)
