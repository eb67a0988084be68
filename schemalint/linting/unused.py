"""Finds the definitions that nothing uses."""

import msgspec

from schemalint.schema import graph
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Schema, is_foreign, once_per_schema
from schemalint.schema.walk import Node, ancestors

_DYNAMIC = frozenset({"$dynamicRef", "$recursiveRef"})


class Unused(msgspec.Struct, frozen=True):
    nodes: set[int]  # the ids of the subschemas that apply to no value
    # By id, the definitions of which no part is used. Those inside another such one, and those in
    # other files, are left out.
    definitions: dict[int, Node]


_NOTHING = Unused(set(), {})


@once_per_schema
def unused_in(schema: Schema) -> Unused:
    if DEFINITIONS.isdisjoint(schema.keywords):
        return _NOTHING
    # Which definition a dynamic reference reaches depends on the value being validated.
    if not _DYNAMIC.isdisjoint(schema.keywords):
        return _NOTHING
    definitions = [
        (node, pointer, role) for node, pointer, role in schema.nodes if role in DEFINITIONS
    ]
    if _are_plainly_used(definitions, schema):
        return _NOTHING
    used = graph.used_nodes(schema)
    unused = {id(node) for node, _, _ in schema.nodes} - used
    return Unused(unused, _outermost(_wholly_unused(definitions, used, schema)))


def _are_plainly_used(definitions: list[Node], schema: Schema) -> bool:
    """A quick test. If each is referred to and there is no loop, the root reaches them all."""
    targets = {id(reference.target) for reference in schema.references.values()}
    return all(id(node) in targets for node, _, _ in definitions) and not graph.cycles(schema)


def _wholly_unused(definitions: list[Node], used: set[int], schema: Schema) -> list[Node]:
    """A reference into a definition, as to "#/$defs/a/properties/b", uses a part of it."""
    reached = [ref.target_pointer for ref in schema.references.values() if id(ref.node) in used]
    partly_used = {above for pointer in reached for above in ancestors(pointer)}
    return [
        (node, pointer, role)
        for node, pointer, role in definitions
        if id(node) not in used and pointer not in partly_used and not is_foreign(pointer)
    ]


def _outermost(nodes: list[Node]) -> dict[int, Node]:
    pointers = {pointer for _, pointer, _ in nodes}
    return {
        id(node): (node, pointer, role)
        for node, pointer, role in nodes
        if pointers.isdisjoint(ancestors(pointer))
    }
