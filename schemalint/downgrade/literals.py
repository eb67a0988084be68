"""`enum` and `const`, with labels for the members that a target cannot spell."""

from typing import TYPE_CHECKING, Any

from schemalint.downgrade import unions
from schemalint.downgrade.codec import Codec, Decoding, Encoding, Fault, Part, Unfit
from schemalint.downgrade.describe import as_json
from schemalint.jsondata import TYPE_NAMES, Json, distinct, same, type_of
from schemalint.schema import validity
from schemalint.schema.keywords import CONSTRAINTS, literals_of
from schemalint.schema.merge import MAYBE, without
from schemalint.schema.values import declared_types, fewest_types, literal_traits
from schemalint.text import quoted, show

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper

_OTHER_CONSTRAINTS = CONSTRAINTS - {"type", "enum", "const"}
_REDUNDANT = _OTHER_CONSTRAINTS - {"format"} | {MAYBE}  # once the members are sifted by them


class Labelled(Codec):
    label = "choice"

    def __init__(self, members: Json) -> None:
        self.members = members  # by label

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not str:
            return sent
        if sent in self.members:
            return self.members[sent]
        return Fault(
            f"expected one of {quoted(self.members, 'or', 12)}, got {show(sent)}", decoding
        )

    def encode(self, value: Any, encoding: Encoding) -> Any:
        label = next((label for label, member in self.members.items() if same(member, value)), None)
        if label is None and value is not None:
            raise Unfit
        return label


def lower_literals(reshaper: "Reshaper", node: Json, at: str) -> Part | None:
    members = _possible_members(reshaper, node)
    values = [member for member in members if member is not None]
    if not members:
        return None
    reshaper.text_size += len(repr(members))
    if any(type(value) in (dict, list) for value in values) or len(values) > reshaper.longest_enum:
        return _told(reshaper, node, members, at)
    base = {key: value for key, value in node.items() if key not in _REDUNDANT}
    if members != literals_of(node) or len(base) < len(node):
        reshaper.note(at, "equivalent", "kept only the members that the other keywords allow")
    if not values:
        return Part(reshaper.sift(without(base, "enum", "const") | {"type": "null"}, at))
    part = _spelt(reshaper, base, values, at)
    if len(values) < len(members):
        part = Part(unions.nullable(part.shown, reshaper.policy), part.codec)
    if part.codec is None and part.shown.get("type") != node.get("type"):
        reshaper.note(at, "equivalent", "gave the members' types")
    return part


def _possible_members(reshaper: "Reshaper", node: Json) -> list[Any]:
    members = literals_of(node) or []
    if node.get("type") == "string" and all(type(member) is str for member in members):
        members = list(dict.fromkeys(members))
    else:
        allowed = declared_types(node)
        members = distinct(member for member in members if type_of(member) in allowed)
    if _OTHER_CONSTRAINTS.isdisjoint(node) and not ("enum" in node and "const" in node):
        return members
    return list(filter(validity.compile_schema(reshaper.modern.standalone(node)).is_valid, members))


def _told(reshaper: "Reshaper", node: Json, members: list[Any], at: str) -> Part | None:
    """The node without its members, which the description lists instead."""
    types = _types(members)
    out = without(node, "const") | {"enum": members, "type": types[0] if len(types) == 1 else types}
    reshaper.tell(out, ["enum"], at)
    return reshaper.lower(out, at)


def _types(values: list[Any]) -> list[str]:
    return fewest_types(list(dict.fromkeys(TYPE_NAMES[type(value)] for value in values)))


def _spelt(reshaper: "Reshaper", base: Json, values: list[Any], at: str) -> Part:
    policy, types = reshaper.policy, _types(values)
    if types == ["integer"] and "number" in declared_types(base) and "type" in base:
        types = ["number"]
    if types == ["boolean"] and len(values) == 2 and policy.avoids("unsupported-enum", "boolean"):
        reshaper.note(at, "equivalent", "dropped an enum of both booleans")
        return Part(reshaper.sift(without(base, "enum") | {"type": "boolean"}, at))
    refused = {
        trait for trait in literal_traits(values) if policy.avoids("unsupported-enum", trait)
    }
    if refused:
        members = _labels(values, refused)
        shown = without(base, "const", "format") | {"type": "string", "enum": list(members)}
        labels = [label for label, member in members.items() if same(member, base.get("default"))]
        if labels:
            shown["default"] = labels[0]
        reshaper.note(at, "reversible", "sent the members as plain strings")
        return Part(reshaper.sift(shown, at), Labelled(members))
    if len(types) > 1 and not policy.types_beside_enum:
        by_type = [
            {
                "type": name,
                "enum": [v for v in values if type_of(v) in declared_types({"type": name})],
            }
            for name in types
        ]
        outer = without(base, "type", "enum", "const", "format")
        return Part(reshaper.sift(outer | {"anyOf": by_type}, at))
    shown = base | {"type": types[0] if len(types) == 1 else types}
    if "enum" in shown:
        shown = without(shown, "const") | {"enum": values}
    return Part(reshaper.sift(shown, at))


def _labels(values: list[Any], refused: set[str]) -> Json:
    """Each member under a string that the target takes. One that it takes keeps its own."""
    taken = {v for v in values if type(v) is str and refused.isdisjoint(literal_traits([v]))}
    own, members = set(taken), {}
    for value in values:
        if type(value) is str and value in own:
            members[value] = value
            continue
        text = value if type(value) is str else as_json(value)
        base = label = text.replace("\n", "↵").replace('"', "'") or "(empty)"
        count = 1
        while label in taken:
            count += 1
            label = f"{base} ({type_of(value) if count == 2 else count})"
        taken.add(label)
        members[label] = value
    return members
