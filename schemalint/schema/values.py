"""What can be told about a schema's values without running a validator."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

from schemalint.jsondata import TYPE_NAMES, Json, same, section, type_of
from schemalint.schema.keywords import TYPES, UNIONS, literals_of, names_in, types_of
from schemalint.schema.walk import members_of

ANY_TYPE = frozenset(TYPES)
_TRAITS = TYPE_NAMES | {int: "number", dict: "complex", list: "complex"}
MOST_COMPARED = 64  # branches of a union, each with each
Follow = Callable[[Json], Any]  # gives the target of a node's reference, or None


def declared_types(node: Json) -> frozenset[str]:
    """The types that `type` allows, with "integer" wherever there is "number"."""
    types = ANY_TYPE.intersection(types_of(node)) or ANY_TYPE
    if node.get("nullable") is True:
        types |= {"null"}
    return types | {"integer"} if "number" in types else types


def fewest_types(types: list[str]) -> list[str]:
    """The same types, without "integer" where "number" covers it."""
    return [name for name in types if name != "integer" or "number" not in types]


def type_of_members(members: list[Any]) -> str | list[str]:
    """The `type` for an enum of these."""
    types = fewest_types(list(dict.fromkeys(TYPE_NAMES[type(member)] for member in members)))
    return types[0] if len(types) == 1 else types


def as_object(schema: Any) -> Any:
    """A schema that may be `true` or `false`, as an object."""
    return ({} if schema else {"not": {}}) if type(schema) is bool else schema


def is_never(node: Json) -> bool:
    """Whether a node is `{"not": {}}`, as generators write `false`."""
    return node.get("not") in ({}, True)


def possible_types(
    node: Any, follow: Follow, known: dict[int, Any] | None = None, depth: int = 100
) -> frozenset[str]:
    """The types that a valid value can have. It may err only towards too many."""
    if type(node) is not dict or not depth:
        return frozenset() if node is False else ANY_TYPE
    known = {} if known is None else known
    if id(node) not in known:
        known[id(node)] = ANY_TYPE  # for a cycle to find
        types = frozenset() if is_never(node) else declared_types(node)
        if (literals := literals_of(node)) is not None:
            types &= set(map(type_of, literals))
        for part in (follow(node), *members_of("allOf", node.get("allOf", []))):
            types &= possible_types(part, follow, known, depth - 1)
        for union in UNIONS:
            if type(branches := node.get(union)) is list:
                types &= frozenset().union(
                    *(possible_types(b, follow, known, depth - 1) for b in branches)
                )
        known[id(node)] = types
    found: frozenset[str] = known[id(node)]
    return found


def resolved(node: Any, follow: Follow) -> Json:
    """A node with the keywords of what it refers to laid under its own."""
    merged: Json = {}
    for _ in range(32):
        if type(node) is not dict:
            break
        merged, node = node | merged, follow(node)
    return merged


def are_disjoint(a: Any, b: Any, follow: Follow, depth: int = 3) -> bool:
    """Whether no value fits both, as far as types, literals and tags show."""
    shared = possible_types(a, follow) & possible_types(b, follow)
    if not shared:
        return True
    a, b = resolved(a, follow), resolved(b, follow)
    ours, theirs = literals_of(a), literals_of(b)
    if ours is not None and theirs is not None:
        return not any(same(x, y) for x in ours for y in theirs)
    if shared != {"object"} or not depth:
        return False
    return any(
        are_disjoint(_schema_of(a, name), _schema_of(b, name), follow, depth - 1)
        for name in {*names_in(a.get("required")), *names_in(b.get("required"))}
    )


def _schema_of(node: Json, name: str) -> Any:
    others = True if "patternProperties" in node else node.get("additionalProperties", True)
    return section(node, "properties").get(name, others)


def are_tagged(branches: list[Any], follow: Follow) -> bool:
    """Whether all are objects that require one key, each with strings of its own for it."""
    nodes = [resolved(branch, follow) for branch in branches]
    if not nodes or any(node.get("type") != "object" for node in nodes):
        return False
    for name in set.intersection(*(set(names_in(node.get("required"))) for node in nodes)):
        own = [literals_of(resolved(_schema_of(node, name), follow)) or [None] for node in nodes]
        tags = [tag for literals in own for tag in literals]
        if all(type(tag) is str for tag in tags) and len(set(tags)) == len(tags):
            return True
    return False


def all_disjoint(branches: list[Any], follow: Follow) -> bool:
    """Whether a `oneOf` of these means the same as an `anyOf`."""
    if len(branches) > MOST_COMPARED:
        return are_tagged(branches, follow)
    return all(are_disjoint(a, b, follow) for a, b in combinations(branches, 2))


def literal_traits(members: list[Any]) -> dict[str, Any]:
    """What about an enum's members a provider might object to, each with the first that has it."""
    traits = {}
    for member in reversed(members):
        if type(member) is not str:
            traits[_TRAITS[type(member)]] = member
            continue
        if not member:
            traits["empty"] = member
        if "\n" in member:
            traits["newline"] = member
        if '"' in member:
            traits["quote"] = member
        if "/" in member:
            traits["slash"] = member
    return traits
