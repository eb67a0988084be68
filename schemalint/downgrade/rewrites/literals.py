"""`enum` and `const`, with labels for the members that a target cannot spell."""

from collections.abc import Iterable
from itertools import chain, count
from typing import Any

from schemalint.downgrade.codec import Codec, Decoding, Encoding, Fault, Part, Unfit
from schemalint.downgrade.describe import as_json
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import layers
from schemalint.downgrade.rewrites.nulls import nullable
from schemalint.jsondata import Json, distinct, type_of, without
from schemalint.linting import rewrites
from schemalint.schema import paring, validators
from schemalint.schema.keywords import BEYOND_LITERALS, FOR_TYPE, literals_of, types_of
from schemalint.schema.merge import MAYBE
from schemalint.schema.values import declared_types, hashable, literal_traits, type_of_members
from schemalint.text import quoted, show

_REDUNDANT = BEYOND_LITERALS | {MAYBE}  # once the members are sifted by them
_ON_SCALARS = FOR_TYPE["string"] | FOR_TYPE["number"]
_AGAINST_TYPE_LISTS = frozenset((rewrites.SPLIT_TYPES, rewrites.SPLIT_ENUM_TYPES))
_IN_WORDS = {
    "newline": ("\n", "[line break]"),
    "quote": ('"', "[double quote]"),
    "slash": ("/", "[slash]"),
}


class Labelled(Codec):
    label = "choice"
    translates_default = True

    def __init__(self, members: Json) -> None:
        self.members = members  # by label
        self._labels = {hashable(member): label for label, member in reversed(members.items())}

    def with_default(self, downgraded: Json) -> Json:
        label = self._labels.get(hashable(downgraded.get("default")))
        return downgraded if label is None else downgraded | {"default": label}

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not str:
            return sent
        if sent in self.members:
            return self.members[sent]
        return Fault(
            f"expected one of {quoted(self.members, 'or', 12)}, got {show(sent)}", decoding
        )

    def encode(self, value: Any, encoding: Encoding) -> Any:
        label = self._labels.get(hashable(value))
        if label is None and value is not None:
            raise Unfit
        return label


def can_stay(rewriter: Rewriter, node: Json, root: bool) -> bool:
    """Whether the target takes a node's members as they are written."""
    policy, members = rewriter.policy, literals_of(node) or []
    if len(members) > rewriter.attempt.longest_enum or policy.drops("enum"):
        return False
    if (root or layers.has_compound_literals(node)) and not rewriter.verbatim:
        return False
    if not (_takes_type(policy, node) and _takes_other_keywords(rewriter, node)):
        return False
    if rewrites.LABEL_MEMBERS in policy.rewrites and _objections(policy, members, types_of(node)):
        return False
    return not _sifts(policy, node) or len(_possible_members(rewriter, node)) == len(members)


def _sifts(policy: Policy, node: Json) -> bool:
    """Whether members that the node's other keywords rule out have to go."""
    if "const" in node and "enum" in node and policy.drops("const"):
        return True  # or joining the two could leave an empty enum
    return rewrites.DROP_INVALID_MEMBERS in policy.rewrites or policy.is_strict


def _takes_other_keywords(rewriter: Rewriter, node: Json) -> bool:
    """If not, sifting the members by them is exact, and shorter than describing them."""
    others = _REDUNDANT.intersection(node) - {MAYBE}
    if not others:
        return True
    if rewriter.policy.is_strict or any(map(rewriter.policy.drops, others)):
        return False
    return rewriter.verbatim or others <= _ON_SCALARS


def _takes_type(policy: Policy, node: Json) -> bool:
    on = policy.rewrites
    if "type" not in node:
        is_misread = rewrites.SHIELD_UNTYPED in on and paring.is_mistaken_for_text(node)
        return not (policy.openapi or rewrites.ADD_TYPE in on or is_misread)
    listed = type(node["type"]) is list
    return not listed or not (policy.openapi or on & _AGAINST_TYPE_LISTS)


def _objections(policy: Policy, members: list[Any], types: Iterable[str]) -> set[str]:
    traits = [*literal_traits(members)] if members else ["no-members"]
    if types and "string" not in types:
        traits.append("mistyped")
    return {trait for trait in traits if policy.calls_for(rewrites.LABEL_MEMBERS, trait)}


def lower_literals(rewriter: Rewriter, node: Json, pointer: str) -> Part | None:
    members = _possible_members(rewriter, node)
    values = [member for member in members if member is not None]
    base = {key: value for key, value in node.items() if key not in _REDUNDANT}
    if members != literals_of(node) or len(base) < len(node) or not members:
        message = "kept only the members that the other keywords allow"
        rewriter.record_change(pointer, "equivalent", message)
    if not members:
        return None
    if _needs_describing(rewriter, values):
        out = without(node, "const") | {"enum": members, "type": type_of_members(members)}
        rewriter.move_to_description(out, ["enum"], pointer)
        return rewriter.lower(out, pointer)
    if not values:
        rewriter.record_change(pointer, "equivalent", 'wrote the only member, null, as a "type"')
        return Part(without(base, "enum", "const") | {"type": "null"})
    part = _spelt(rewriter, base, values, pointer)
    if len(values) < len(members):
        part = nullable(rewriter, rewriter.finish(part, pointer), pointer)
    if part.codec is None and any(
        part.downgraded.get(key) != node.get(key) for key in ("type", "enum")
    ):
        rewriter.record_change(pointer, "equivalent", "gave the members' types")
    return part


def _needs_describing(rewriter: Rewriter, values: list[Any]) -> bool:
    """Whether no enum that the target takes can hold these members."""
    if len(values) > rewriter.attempt.longest_enum or rewriter.policy.drops("enum"):
        return True
    return any(type(value) in (dict, list) for value in values)


def described_root(rewriter: Rewriter, root: Json) -> Json:
    """A root that declares the keys of its members, and lists those in the description."""
    keys = [key for member in literals_of(root) or () if type(member) is dict for key in member]
    declared = root.get("properties", {})
    out = root | {"properties": declared | {key: {} for key in keys if key not in declared}}
    rewriter.move_to_description(out, ["enum", "const"], "")
    return out


def _possible_members(rewriter: Rewriter, node: Json) -> list[Any]:
    members = literals_of(node) or []
    if node.get("type") == "string" and all(type(member) is str for member in members):
        members = list(dict.fromkeys(members))
    else:
        allowed = declared_types(node)
        members = distinct(member for member in members if type_of(member) in allowed)
    if BEYOND_LITERALS.isdisjoint(node) and not ("enum" in node and "const" in node):
        return members
    return list(
        filter(validators.compile_schema(rewriter.normalised.standalone(node)).is_valid, members)
    )


def _spelt(rewriter: Rewriter, base: Json, values: list[Any], pointer: str) -> Part:
    """The node with members that are all scalars, and none of them null."""
    policy, declared = rewriter.policy, type_of_members(values)
    if declared == "integer" and "number" in types_of(base):
        declared = "number"
    types = types_of({"type": declared})
    splits = len(types) > 1 and (policy.openapi or policy.rewrites & _AGAINST_TYPE_LISTS)
    refused = _objections(policy, values, [min(types)] if splits else types)
    if refused and declared == "boolean" and len(values) == 2:
        rewriter.record_change(pointer, "equivalent", "dropped an enum of both booleans")
        return Part(without(base, "enum") | {"type": "boolean"})
    if refused:
        return _labelled(rewriter, base, _labels(values, refused), pointer)
    if splits:
        by_type = [_of_type(name, values) for name in types]
        return Part(without(base, "type", "enum", "const", "format") | {"anyOf": by_type})
    downgraded = base | {"type": declared}
    return Part(
        without(downgraded, "const") | {"enum": values} if "enum" in downgraded else downgraded
    )


def _of_type(name: str, values: list[Any]) -> Json:
    allowed = declared_types({"type": name})
    return {"type": name, "enum": [value for value in values if type_of(value) in allowed]}


def _labelled(rewriter: Rewriter, base: Json, members: Json, pointer: str) -> Part:
    rewriter.record_change(pointer, "reversible", "sent the members as plain strings")
    downgraded = without(base, "const", "format") | {"type": "string", "enum": list(members)}
    codec = Labelled(members)
    return Part(codec.with_default(downgraded), codec)


def _labels(values: list[Any], refused: set[str]) -> Json:
    """Each member under a string that the target takes. One that it takes keeps its own."""
    own = {v for v in values if type(v) is str and refused.isdisjoint(literal_traits([v]))}
    taken, members = set(own), {}
    for value in values:
        if type(value) is str and value in own:
            members[value] = value
            continue
        text = (value if type(value) is str else as_json(value)) or "[empty string]"
        for trait, (character, words) in _IN_WORDS.items():
            text = text.replace(character, words) if trait in refused else text
        spellings = chain([text, f"{text} ({type_of(value)})"], (f"{text} ({n})" for n in count(2)))
        label = next(spelling for spelling in spellings if spelling not in taken)
        taken.add(label)
        members[label] = value
    return members
