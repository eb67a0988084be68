"""The tags of a Python union. One that is left out would leave the branch to chance."""

from collections import defaultdict

from schemalint import jsondata
from schemalint.downgrade.changes import SchemaChange
from schemalint.jsondata import Json, canonical, section
from schemalint.schema.keywords import UNIONS, literals_of, names_in
from schemalint.schema.references import Schema
from schemalint.schema.values import are_tagged, resolved
from schemalint.schema.walk import reachable
from schemalint.text import show


def may_have_tags(schema_json: bytes) -> bool:
    """A quick test, since a tag is a literal and most schemas have none."""
    return b'"const"' in schema_json or b'"enum"' in schema_json


def with_required_tags(root: Json) -> tuple[Json, list[SchemaChange]]:
    """A copy of a schema in which each union's tag is required and has no default."""
    schema = Schema(jsondata.copy(root))
    pointers = {id(node): pointer for node, pointer, _ in schema.nodes}
    unions = (node for node, _, _ in schema.nodes if not node.keys().isdisjoint(UNIONS))
    found = [tag for union in unions for tag in _tags(_objects(union, schema), schema)]
    changes: list[SchemaChange] = []
    for branch, name in found:
        required = names_in(branch.get("required"))
        if name not in required:
            branch["required"] = [*required, name]
            branch["properties"][name].pop("default", None)
            message = f"made {show(name)} required, since it tells the branches of a union apart"
            changes.append((pointers[id(branch)], "narrowed", message))
    return schema.root, changes


def _objects(union: Json, schema: Schema) -> list[Json]:
    """The branches that have properties, through references and inner unions."""

    def inner_nodes(node: Json) -> list[Json]:
        branches = (branch for keyword in UNIONS for branch in node.get(keyword, ()))
        return [inner for inner in (schema.target_of(node), *branches) if type(inner) is dict]

    nodes = reachable([union], inner_nodes)
    return [node for node in nodes if section(node, "properties") and node is not union]


def _tags(branches: list[Json], schema: Schema) -> list[tuple[Json, str]]:
    """Each branch with the name of a property whose literals tell it from another branch."""
    if are_tagged(branches, schema.target_of):  # by a key that is required already
        return []
    pinned: dict[str, list[tuple[Json, set[bytes]]]] = defaultdict(list)
    for branch in branches:
        for name, child in branch["properties"].items():
            if literals := literals_of(resolved(child, schema.target_of)):
                pinned[name].append((branch, set(map(canonical, literals))))
    return [
        (branch, name)
        for name, holders in pinned.items()
        if not set.intersection(*(literals for _, literals in holders))
        for branch, _ in holders
    ]
