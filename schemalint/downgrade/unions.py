"""Unions and null, as `anyOf`."""

from typing import TYPE_CHECKING, Any

from schemalint.downgrade.branches import Union
from schemalint.downgrade.codec import Decoding, Part
from schemalint.downgrade.describe import as_json
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json, canonical, distinct
from schemalint.schema.keywords import ANNOTATIONS, is_null, literals_of, types_of
from schemalint.schema.merge import without

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper

_NULL = {"type": "null"}
_FEW = 16  # branches, which are quicker to compare than to hash
_LITERAL = ANNOTATIONS | {"type", "enum", "const"}


def admits_null(shown: Json, reshaper: "Reshaper") -> bool:
    if "type" in shown:
        return shown["type"] == "null" or (type(shown["type"]) is list and "null" in shown["type"])
    if "anyOf" in shown:
        return any(admits_null(branch, reshaper) for branch in shown["anyOf"])
    return "null" in reshaper.types_of(shown)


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
        listed = policy.openapi or not policy.avoids("type-list")
        if listed and "enum" not in shown and "const" not in shown:
            return shown | {"type": [*types, "null"]}
        if listed and policy.types_beside_enum and policy.null_in_enum:
            members = [*(literals_of(shown) or ()), None]
            return without(shown, "const") | {"type": [*types, "null"], "enum": members}
    elif "$ref" not in shown:
        return shown  # it allows anything
    outer = {key: value for key, value in shown.items() if key in ANNOTATIONS}
    return {"anyOf": [without(shown, *ANNOTATIONS), dict(_NULL)]} | outer


def _only_literals(node: Any) -> bool:
    return type(node) is dict and node.keys() <= _LITERAL and bool(literals_of(node))


def _meanings(branches: list[Json]) -> list[str]:
    return [
        f"{', '.join(map(as_json, literals_of(branch) or [None]))}: {text.rstrip('. ')}."
        for branch in branches
        if (text := branch.get("description") or branch.get("title"))
    ]


def join_strings(branches: list[Any]) -> tuple[list[Any], list[str]]:
    """The branches with the constant strings joined in one enum, and what those meant."""
    strings = [
        branch
        for branch in branches
        if _only_literals(branch) and branch.get("type", "string") == "string"
        if all(type(member) is str for member in literals_of(branch) or ())
    ]
    if len(strings) < 2:
        return branches, []
    members = distinct(member for branch in strings for member in literals_of(branch) or ())
    joined = {id(branch) for branch in strings}
    others = [branch for branch in branches if id(branch) not in joined]
    return [{"type": "string", "enum": members}, *others], _meanings(strings)


def union_of(reshaper: "Reshaper", parts: list[Part], outer: Json, at: str) -> Part | None:
    """One node for several lowered branches. `outer` holds its annotations."""
    branches = _unrepeated([branch for part in parts for branch in _spliced(reshaper, part, outer)])
    if not branches:
        return None
    if branches != parts or len(branches) == 1:
        reshaper.note(at, "equivalent", "flattened the union")
    if len(branches) == 1 and "$ref" not in branches[0].shown:
        shown, codec = branches[0]
        if "description" in shown and "description" in outer:
            reshaper.say(outer, shown["description"])
        return Part(shown | outer, codec)
    values = [branch for branch in branches if not is_null(branch.shown)]
    if len(values) > 1 and all(_only_literals(branch.shown) for branch in values):
        return _one_enum(reshaper, branches, outer, at)
    out = {"anyOf": [branch.shown for branch in branches]} | outer
    if all(branch.codec is None for branch in values):
        return Part(out)
    if len(values) == 1:
        return Part(out, values[0].codec)
    reshaper.unions.append(union := Union(branches, reshaper, at))
    return Part(out, union)


def _unrepeated(parts: list[Part]) -> list[Part]:
    kept, alike = [], dict[bytes, list[Part]]()
    for part in parts:
        earlier = alike.setdefault(canonical(part.shown) if len(parts) > _FEW else b"", [])
        if part not in earlier:
            earlier.append(part)
            kept.append(part)
    return kept


def _one_enum(reshaper: "Reshaper", branches: list[Part], outer: Json, at: str) -> Part | None:
    members = [
        codec.decode(label, Decoding()) if codec else label
        for shown, codec in branches
        for label in literals_of(shown) or [None]
    ]
    if meanings := _meanings([branch.shown for branch in branches]):
        reshaper.say(outer, *meanings)
    reshaper.note(at, "equivalent", "joined the constant branches in one enum")
    return reshaper.lower({"enum": members} | outer, at)


def _null_apart(part: Part) -> list[Part]:
    """A branch that may get wrapped gives its null a branch of its own, so that it stays null."""
    shown, types = part.shown, types_of(part.shown)
    if len(types) != 2 or "null" not in types or part.codec is None:
        return [part]
    shown = shown | {"type": types[types[0] == "null"]}
    if "enum" in shown:
        shown["enum"] = [member for member in shown["enum"] if member is not None]
    return [Part(shown, part.codec), Part(dict(_NULL))]


def _spliced(reshaper: "Reshaper", part: Part, outer: Json) -> list[Part]:
    """The branches of a branch that is itself a union."""
    if "anyOf" not in part.shown:
        return _null_apart(part)
    if "description" in part.shown:
        reshaper.say(outer, part.shown["description"])
    if type(part.codec) is Union:
        part.codec.is_spliced = True
    return Union.branches_of(part)
