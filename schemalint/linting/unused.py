"""The definitions that nothing uses."""

from schemalint.schema.graph import used_nodes
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Schema, is_foreign
from schemalint.schema.walk import Node, walk

_DYNAMIC = frozenset({"$dynamicRef", "$recursiveRef"})


def unused_nodes(schema: Schema) -> set[int]:
    """The ids of the subschemas that apply to no value."""
    # Which definition a dynamic reference reaches is known only with the value at hand.
    if DEFINITIONS.isdisjoint(schema.keywords) or not _DYNAMIC.isdisjoint(schema.keywords):
        return set()
    if unused_nodes not in schema.derived:
        schema.derived[unused_nodes] = {id(n) for n, _, _ in schema.nodes} - used_nodes(schema)
    unused: set[int] = schema.derived[unused_nodes]
    return unused


def unused_definitions(schema: Schema) -> list[Node]:
    """The schema's own definitions of which no part is used, the outermost ones only."""
    unused, found = unused_nodes(schema), list[Node]()
    for node, pointer, role in schema.nodes if unused else ():
        if role not in DEFINITIONS or id(node) not in unused or is_foreign(pointer):
            continue
        inside_last = found and pointer.startswith(f"{found[-1][1]}/")
        if not inside_last and all(id(part) in unused for part, _, _ in walk(node)):
            found.append((node, pointer, role))
    return found
