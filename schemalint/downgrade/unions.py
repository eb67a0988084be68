"""Unions and null, as `anyOf`."""

from typing import TYPE_CHECKING, Any

from schemalint.downgrade.branches import Union
from schemalint.downgrade.codec import Part
from schemalint.downgrade.describe import as_json
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json, distinct
from schemalint.schema.keywords import ANNOTATIONS, is_null, literals_of, types_of
from schemalint.schema.merge import without
from schemalint.schema.values import possible_types

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper

_NULL = {"type": "null"}
_LITERAL = ANNOTATIONS | {"type", "enum", "const"}


def admits_null(shown: Json, reshaper: "Reshaper") -> bool:
    if "type" in shown:
        return shown["type"] == "null" or (type(shown["type"]) is list and "null" in shown["type"])
    if "anyOf" in shown:
        return any(admits_null(branch, reshaper) for branch in shown["anyOf"])
    return "null" in possible_types(shown, reshaper.follow)


def nullable(shown: Json, policy: Policy) -> Json:
    """A shown node that also allows null."""
    declared = shown.get("type")
    if "anyOf" in shown:
        has_null = any("null" in types_of(branch) for branch in shown["anyOf"])
        return shown if has_null else shown | {"anyOf": [*shown["anyOf"], dict(_NULL)]}
    if declared is not None:
        types = [declared] if type(declared) is str else declared
        if "null" in types:
            return shown
        if "enum" not in shown and "const" not in shown:
            return shown | {"type": [*types, "null"]}
        if policy.types_beside_enum and policy.null_in_enum:
            members = [*(literals_of(shown) or ()), None]
            return without(shown, "const") | {"type": [*types, "null"], "enum": members}
    elif "$ref" not in shown:
        return shown  # it allows anything
    outer = {key: value for key, value in shown.items() if key in ANNOTATIONS}
    return {"anyOf": [without(shown, *ANNOTATIONS), dict(_NULL)]} | outer


def join_literals(branches: list[Any]) -> tuple[list[Any], list[str]]:
    """The branches with those that are only strings joined in one enum, and what those said."""
    literal = [
        branch
        for branch in branches
        if type(branch) is dict
        and branch.keys() <= _LITERAL
        and branch.get("type", "string") == "string"
        if (members := literals_of(branch)) and all(type(member) is str for member in members)
    ]
    if len(literal) < 2:
        return branches, []
    joined = {"type": "string", "enum": distinct(m for b in literal for m in literals_of(b) or ())}
    meanings = [
        f"{', '.join(map(as_json, literals_of(branch) or ()))}: {text.rstrip('. ')}."
        for branch in literal
        if (text := branch.get("description") or branch.get("title"))
    ]
    rest = {id(branch) for branch in literal[1:]}
    return [
        joined if b is literal[0] else b for b in branches if id(b) not in rest or b is literal[0]
    ], meanings


def union_of(reshaper: "Reshaper", parts: list[Part], outer: Json, at: str) -> Part | None:
    """One node for several lowered branches. `outer` holds its annotations."""
    branches: list[Part] = []
    for part in (branch for whole in parts for branch in _spliced(reshaper, whole, outer)):
        if part not in branches:
            branches.append(part)
    if not branches:
        return None
    if len(branches) == 1 and "$ref" not in branches[0].shown:
        shown, codec = branches[0]
        if "description" in shown and "description" in outer:
            reshaper.say(outer, shown["description"])
        return Part(shown | outer, codec)
    out = {"anyOf": [branch.shown for branch in branches]} | outer
    values = [branch for branch in branches if not is_null(branch.shown)]
    if all(branch.codec is None for branch in values):
        return Part(out)
    if len(values) == 1:
        return Part(out, values[0].codec)
    reshaper.unions.append(union := Union(branches, reshaper, at))
    return Part(out, union)


def _spliced(reshaper: "Reshaper", part: Part, outer: Json) -> list[Part]:
    """The branches of a branch that is itself a union."""
    if "anyOf" not in part.shown:
        return [part]
    if "description" in part.shown:
        reshaper.say(outer, part.shown["description"])
    if type(part.codec) is Union:
        part.codec.is_spliced = True
    return Union.branches_of(part)
