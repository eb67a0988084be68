"""The definitions that nothing uses."""

from collections.abc import Iterator

import msgspec

from schemalint.schema import graph
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Schema, is_foreign
from schemalint.schema.walk import Node

_DYNAMIC = frozenset({"$dynamicRef", "$recursiveRef"})


class Unused(msgspec.Struct, frozen=True):
    nodes: set[int]  # the ids of the subschemas that apply to no value
    definitions: dict[int, Node]  # by id: the outermost of its own of which no part is used


_NOTHING = Unused(set(), {})


def unused_in(schema: Schema) -> Unused:
    # Which definition a dynamic reference reaches is known only with the value at hand.
    if DEFINITIONS.isdisjoint(schema.keywords) or not _DYNAMIC.isdisjoint(schema.keywords):
        return _NOTHING
    if unused_in not in schema.derived:
        schema.derived[unused_in] = _find(schema)
    unused: Unused = schema.derived[unused_in]
    return unused


def _find(schema: Schema) -> Unused:
    defined = [entry for entry in schema.nodes if entry[2] in DEFINITIONS]
    targets = {id(reference.target) for reference in schema.references.values()}
    # With no loop, a chain of references to each definition can only start at the root.
    if all(id(node) in targets for node, _, _ in defined) and not graph.cycles(schema):
        return _NOTHING
    used = graph.used_nodes(schema)
    reached = [r.target_pointer for r in schema.references.values() if id(r.node) in used]
    entered = {above for pointer in reached for above in _enclosing(pointer)}
    idle = {
        pointer: (node, pointer, role)
        for node, pointer, role in defined
        if id(node) not in used and pointer not in entered and not is_foreign(pointer)
    }
    outermost = {id(e[0]): e for at, e in idle.items() if idle.keys().isdisjoint(_enclosing(at))}
    return Unused({id(node) for node, _, _ in schema.nodes} - used, outermost)


def _enclosing(pointer: str) -> Iterator[str]:
    while pointer := pointer.rpartition("/")[0]:
        yield pointer
