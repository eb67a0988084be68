"""What can be told about a schema's values without running a validator."""

from collections.abc import Callable, Hashable, Iterable
from itertools import combinations
from typing import Any

from schemalint.jsondata import TYPE_NAMES, Json, section, type_of
from schemalint.schema.keywords import TYPES, UNIONS, literals_of, names_in, types_of
from schemalint.schema.references import Schema, once_per_schema
from schemalint.schema.tags import index_by_tag
from schemalint.schema.walk import members_of

ANY_TYPE = frozenset(TYPES)
_TRAITS = TYPE_NAMES | {int: "number", dict: "complex", list: "complex"}
MOST_COMPARED = 64  # the most branches of a union that are compared in pairs
_FEW = 4  # branches, whose pairs are quickly compared
Follow = Callable[[Json], Any]  # gives the target of a node's reference, or None


def declared_types(node: Json) -> frozenset[str]:
    """The types that `type` allows, with "integer" wherever there is "number"."""
    types = ANY_TYPE.intersection(types_of(node)) or ANY_TYPE
    if node.get("nullable") is True:
        types |= {"null"}
    return types | {"integer"} if "number" in types else types


def fewest_types(types: list[str]) -> list[str]:
    """The same types, without "integer" if "number" is among them."""
    return [name for name in types if name != "integer" or "number" not in types]


def type_of_members(members: list[Any]) -> str | list[str]:
    """The `type` for an enum with these members."""
    types = fewest_types(list(dict.fromkeys(TYPE_NAMES[type(member)] for member in members)))
    return types[0] if len(types) == 1 else types


def hashable(value: Any) -> Hashable:
    """A value's key in a set or a dict. Keys are equal if the values are `jsondata.same`."""
    if type(value) is dict:
        return frozenset((key, hashable(item)) for key, item in value.items())
    if type(value) is list:
        return tuple(map(hashable, value))
    return repr(value).encode() if type(value) is bool else value  # or true would be 1


def common_members(ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Those of our values that are among theirs."""
    keys = set(map(hashable, theirs))
    return [member for member in ours if hashable(member) in keys]


def as_object(schema: Any) -> Any:
    """A schema that may be `true` or `false`, as an object."""
    return ({} if schema else {"not": {}}) if type(schema) is bool else schema


def is_never(node: Json) -> bool:
    """Whether a node is `{"not": {}}`, as generators write `false`."""
    return node.get("not") in ({}, True)


def possible_types(
    node: Any, follow: Follow, known: dict[int, frozenset[str]] | None = None, depth: int = 100
) -> frozenset[str]:
    """The types that a valid value can have. It may list too many, but never too few.

    `known` keeps the results by the id of their node, and can be shared between calls.
    """
    if type(node) is not dict or not depth:
        return frozenset() if node is False else ANY_TYPE
    known = {} if known is None else known
    if id(node) not in known:
        known[id(node)] = ANY_TYPE  # the answer for a loop that comes back to this node
        types = _own_types(node)
        for part in (follow(node), *members_of("allOf", node.get("allOf", []))):
            types &= possible_types(part, follow, known, depth - 1)
        for union in UNIONS:
            if type(branches := node.get(union)) is list:
                of_each = (possible_types(b, follow, known, depth - 1) for b in branches)
                types = _offered(types, of_each)
        known[id(node)] = types
    return known[id(node)]


def types_in(schema: Schema, node: Json) -> frozenset[str]:
    """`possible_types` for one of a schema's own nodes. Each node is worked out only once."""
    return possible_types(node, schema.target_of, _known_types(schema))


@once_per_schema
def _known_types(schema: Schema) -> dict[int, frozenset[str]]:
    return {}


def _offered(types: frozenset[str], of_branches: Iterable[frozenset[str]]) -> frozenset[str]:
    """Those of the types that some branch has. It stops once it has found them all."""
    missing = types
    for own in of_branches:
        if not (missing := missing - own):
            break
    return types - missing


def _own_types(node: Json) -> frozenset[str]:
    """The types that a node allows, leaving aside its reference, `allOf` and unions."""
    types = frozenset() if is_never(node) else declared_types(node)
    literals = literals_of(node)
    return types if literals is None else types.intersection(map(type_of, literals))


def resolved(node: Any, follow: Follow) -> Json:
    """A node's keywords, plus those of the schemas along its `$ref` chain. The nearest win."""
    merged: Json = {}
    for _ in range(32):
        if type(node) is not dict:
            break
        merged, node = node | merged, follow(node)
    return merged


def are_disjoint(a: Any, b: Any, follow: Follow, depth: int = 3) -> bool:
    """Whether types, literals or tags prove that no value fits both schemas."""
    shared = possible_types(a, follow) & possible_types(b, follow)
    if not shared:
        return True
    a, b = resolved(a, follow), resolved(b, follow)
    ours, theirs = literals_of(a), literals_of(b)
    if ours is not None and theirs is not None:
        return not common_members(ours, theirs)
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
    """Whether all are objects with a required tag, and no two share a string for it."""
    nodes = [resolved(branch, follow) for branch in branches]
    if not nodes or any(node.get("type") != "object" for node in nodes):
        return False
    required = set.intersection(*(set(names_in(node.get("required"))) for node in nodes))
    literals = [_listed_values(node, required, follow) for node in nodes]
    # If the index has an entry for every literal, they are all strings and all different.
    return any(
        len(index) == sum(len(own[name]) for own in literals)
        for name, index in index_by_tag(literals, lambda own: own).items()
    )


def _listed_values(node: Json, names: set[str], follow: Follow) -> dict[str, list[Any]]:
    """Those of the properties in `names` that have an `enum` or `const`, with its values."""
    listed = {name: literals_of(resolved(_schema_of(node, name), follow)) for name in names}
    return {name: values for name, values in listed.items() if values}


def all_disjoint(branches: list[Any], follow: Follow) -> bool:
    """Whether a `oneOf` of these means the same as an `anyOf`."""
    if len(branches) > MOST_COMPARED:
        return are_tagged(branches, follow)
    if len(branches) > _FEW and (are_tagged(branches, follow) or _are_enums(branches, follow)):
        return True
    return all(are_disjoint(a, b, follow) for a, b in combinations(branches, 2))


def _are_enums(branches: list[Any], follow: Follow) -> bool:
    """Whether each branch lists its values, and no value is listed twice."""
    listed = [literals_of(resolved(branch, follow)) for branch in branches]
    values = [hashable(value) for own in listed for value in own or ()]
    return None not in listed and len(set(values)) == len(values)


def literal_traits(members: list[Any]) -> dict[str, Any]:
    """The traits of an enum's members that a provider may refuse, such as "newline" or "number".

    Each trait comes with the first member that has it.
    """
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
