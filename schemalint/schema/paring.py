"""What is left of a schema for a client that reads it into a small type of its own.

Such a client keeps the structure and the descriptions. It guesses a missing type from the other
keywords, and leaves `{}` where they give no hint.
"""

from typing import Any

from schemalint.jsondata import Json, encode, section, to_steps
from schemalint.schema.keywords import BOUNDS, TYPES, literals_of
from schemalint.schema.walk import reachable, walk

COMBINING = ("$ref", "anyOf", "oneOf", "allOf")
_DEFINITIONS = ("$defs", "definitions")
_KEPT = ("$ref", "description", "enum", "minItems", "required")
_HINTS = {  # in the order in which they count
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items", "prefixItems"),
    "string": ("enum", "const", "format"),
    "number": (*BOUNDS, "multipleOf"),
}


def _declared_types(node: Json) -> list[str]:
    written = node.get("type")
    return [name for name in (written if type(written) is list else [written]) if name in TYPES]


def _guessed_types(node: Json) -> list[str]:
    if _declared_types(node) or not node.keys().isdisjoint(COMBINING):
        return []
    return [name for name, hints in _HINTS.items() if not node.keys().isdisjoint(hints)][:1]


def is_emptied(node: Json) -> bool:
    """Whether nothing is left of a node, not even its description."""
    has_type = _declared_types(node) or _guessed_types(node)
    return not has_type and node.keys().isdisjoint(COMBINING)


def is_mistaken_for_text(node: Json) -> bool:
    """Whether a node gets the type "string", though it lists values of other types."""
    members = literals_of(node) or ()
    return any(type(member) is not str for member in members) and _guessed_types(node) == ["string"]


def size(root: Json, descriptions: bool = True) -> int:
    """The bytes of compact JSON that are left, without the definitions that nothing uses."""
    pared = _pared(root, descriptions)
    tables = {key: pared.pop(key) for key in _DEFINITIONS if key in pared}

    def referred_by(node: Json) -> list[tuple[str, ...]]:
        texts = (str(below.get("$ref")) for below, _, _ in walk(node))
        places = (tuple(map(str, to_steps(text[1:])[:2])) for text in texts if text[:2] == "#/")
        return [place for place in places if place[-1] in section(tables, place[0])]

    used = reachable(referred_by(pared), lambda at: referred_by(section(tables, *at)), key=tuple)
    for place in used:
        pared.setdefault(place[0], {})[place[-1]] = tables[place[0]][place[-1]]
    return len(encode(pared))


def _pared(node: Any, descriptions: bool) -> Any:
    if type(node) is list:
        return [_pared(member, descriptions) for member in node]
    if type(node) is not dict:
        return {"type": "string"}
    if is_emptied(node):
        return {}
    types = _declared_types(node) or _guessed_types(node)
    out = _implied_by(types) | {key: node[key] for key in _KEPT if node.get(key) is not None}
    if "const" in node:
        out["enum"] = [node["const"]]
    if not descriptions:
        out.pop("description", None)
    return out | _pared_children(node, descriptions)


def _implied_by(types: list[str]) -> Json:
    out: Json = {"type": types[0] if len(types) == 1 else types} if types else {}
    if "object" in types:
        out["properties"] = {}
    if "array" in types:
        out["items"] = {"type": "string"}
    return out


def _pared_children(node: Json, descriptions: bool) -> Json:
    out: Json = {}
    for key, held in node.items():
        if key in ("properties", *_DEFINITIONS) and type(held) is dict:
            out[key] = {name: _pared(child, descriptions) for name, child in held.items()}
        elif key == "additionalProperties" and type(held) is bool:
            out[key] = held
        elif key in ("items", "additionalProperties", *COMBINING[1:]):
            out[key] = _pared(held, descriptions)
    return out
