"""Cycles and sizes in the graph that references make of a schema."""

import math
from collections.abc import Iterable, Iterator

from schemalint import limits
from schemalint.errors import LimitError
from schemalint.jsondata import Json, section
from schemalint.schema.keywords import IN_PLACE, UNIONS, is_null, names_in
from schemalint.schema.references import Edges, Reference, Schema, is_foreign, once_per_schema
from schemalint.schema.walk import children, reachable

# In subschemas. Each takes up to three levels of JSON, so this is near the limit on nesting.
DEEPEST_INLINING = 60
_MOST_QUICKLY_COUNTED = 100  # references; counting them by their pointers takes quadratic time
# With any of these, what a subschema means depends on where it stands.
_POSITIONAL = {"$anchor", "$dynamicAnchor", "$recursiveAnchor", "$dynamicRef", "$recursiveRef"}


def in_place(node: Json) -> Iterable[Json]:
    """The subschemas that apply to the very same value."""
    return children(node, IN_PLACE)


def unavoidable(node: Json) -> Iterator[Json]:
    """The subschemas that a value cannot skip by leaving out a property, or by being [] or null.

    A loop along these edges describes a value that never ends.
    """
    if node.get("nullable") is True:
        return
    properties = section(node, "properties")
    held = [properties.get(name) for name in names_in(node.get("required"))]
    held += [node.get("additionalProperties"), *children(node, frozenset({"allOf"}))]
    if node.get("minItems") or type(node.get("type")) is list:
        held.append(node.get("items"))
    branches = list(children(node, frozenset(UNIONS)))
    if not any(map(is_null, branches)):
        held += branches
    yield from (child for child in held if type(child) is dict)


class Graph:
    """A schema's subschemas, joined by `edges` and by references.

    Nodes that can all reach one another form a group (a strongly connected component).
    """

    def __init__(self, schema: Schema, edges: Edges = children) -> None:
        self.schema = schema
        self._next = {id(node): schema.successors(node, edges) for node, _, _ in schema.nodes}
        self.group: dict[int, int] = {}  # by a node's id, the number of its group
        self._order: list[Json] = []  # each group's nodes come after all that the group reaches
        lowest: dict[int, int] = {}
        for start, _, _ in schema.nodes:
            if id(start) not in lowest:
                self._find_groups(start, lowest)

    def _find_groups(self, start: Json, lowest: dict[int, int]) -> None:
        """Tarjan's algorithm, with a list in place of recursion.

        Nodes are numbered as they are entered. `lowest` has, by the id of each node entered, the
        lowest number that it is known to reach among the nodes that have no group yet.
        """
        ungrouped: list[Json] = []
        trail: list[tuple[Json, int, Iterator[Json]]] = []  # node, number, successors left

        def enter(node: Json) -> None:
            number = lowest[id(node)] = len(lowest)
            trail.append((node, number, iter(self._next.get(id(node), ()))))
            ungrouped.append(node)

        enter(start)
        while trail:
            node, number, left = trail[-1]
            unseen = next((child for child in left if id(child) not in lowest), None)
            if unseen is not None:
                enter(unseen)
                continue
            trail.pop()
            for child in self._next.get(id(node), ()):
                if id(child) not in self.group:
                    lowest[id(node)] = min(lowest[id(node)], lowest[id(child)])
            # If it reaches no earlier node, it forms a group with the ungrouped ones after it.
            while lowest[id(node)] == number and id(node) not in self.group:
                member = ungrouped.pop()
                self._order.append(member)
                self.group[id(member)] = number

    def together(self, a: Json, b: object) -> bool:
        """Whether two nodes are in one group."""
        return self.group.get(id(a)) == self.group.get(id(b), -1)

    def cycles(self) -> list[list[Reference]]:
        """For each group of mutually recursive nodes, the references within it."""
        by_group: dict[int, list[Reference]] = {}
        for reference in self.schema.references.values():
            if self.together(reference.node, reference.target):
                by_group.setdefault(self.group[id(reference.node)], []).append(reference)
        return list(by_group.values())

    def sizes(self) -> dict[int, int]:
        """By a node's id, its number of subschemas with all but recursive references inlined."""
        sizes: dict[int, int] = {}
        for node in self._order:
            below = self._next.get(id(node), ())
            target = self.schema.target_of(node)
            cut = target if self.together(node, target) else None
            total = 1 + sum(sizes.get(id(child), 0) for child in below if child is not cut)
            sizes[id(node)] = min(total, 2**62)
        return sizes

    def depth(self) -> int:
        """The length of the longest chain of subschemas that a depth-first reader follows."""
        depths: dict[int, int] = {}
        for node in self._order:
            below = (depths.get(id(child), 0) for child in self._next.get(id(node), ()))
            depths[id(node)] = 1 + max(below, default=0)
        return max(depths.values())


@once_per_schema
def _graphs(schema: Schema) -> dict[Edges, Graph]:
    """The graphs made of a schema so far."""
    return {}


def graph_of(schema: Schema, edges: Edges = children) -> Graph:
    graphs = _graphs(schema)
    if edges not in graphs:
        graphs[edges] = Graph(schema, edges)
    return graphs[edges]


def cycles(schema: Schema, edges: Edges = children) -> list[list[Reference]]:
    """For each group of mutually recursive nodes, the references within it."""
    return graph_of(schema, edges).cycles() if _expansions(schema) is None else []


@once_per_schema
def _expansions(schema: Schema) -> int | None:
    """An upper bound on the references that inlining follows. None for a loop, or too many.

    This looks only at pointers, and so spares most schemas the cost of building a graph.
    """
    sites = [
        (f"{reference.pointer}/", f"{reference.target_pointer}/")
        for reference in schema.references.values()
        if not reference.failure
    ]
    if len(sites) > _MOST_QUICKLY_COUNTED:
        return None
    counts: dict[str, float] = {}

    def count(target: str) -> float:
        if target not in counts:
            counts[target] = math.inf  # a loop comes back here, and makes the total infinite
            within = [count(to) for source, to in sites if source.startswith(target)]
            counts[target] = 1 + sum(within)
        return counts[target]

    total = sum([count(to) for _, to in sites])
    return None if total == math.inf else int(total)


def inlines_small(schema: Schema) -> bool:
    """Whether inlining every reference that is not recursive keeps the schema a sane size."""
    followed, allowed = _expansions(schema), inlining_allowance(schema)
    if followed is not None and (1 + followed) * len(schema.nodes) <= allowed:
        return True
    whole = graph_of(schema)
    return whole.sizes()[id(schema.root)] <= allowed and whole.depth() <= DEEPEST_INLINING


def is_recursive(schema: Schema, reference: Reference) -> bool:
    """Whether a reference leads to a definition that lies on a cycle."""
    return id(reference.target) in _recursive_targets(schema)


@once_per_schema
def _recursive_targets(schema: Schema) -> set[int]:
    return {id(reference.target) for cycle in cycles(schema) for reference in cycle}


def used_nodes(schema: Schema) -> set[int]:
    """The ids of the subschemas that can apply to some value."""
    return set(map(id, reachable([schema.root], schema.successors)))


def inlining_allowance(schema: Schema) -> int:
    """The most subschemas that inlining may produce."""
    return max(limits.INLINED_NODES, limits.INLINED_GROWTH * len(schema.nodes))


def can_inline(schema: Schema, reference: Reference) -> bool:
    """Whether a reference can be replaced by its target, with the same meaning and a sane size."""
    if not _allows_inlining(schema) or reference.failure:
        return False
    if reference.target is schema.root or is_foreign(reference.target_pointer):
        return False
    return not is_recursive(schema, reference)


@once_per_schema
def _allows_inlining(schema: Schema) -> bool:
    has_ids = any(type(node.get("$id", node.get("id"))) is str for node, _, _ in schema.nodes[1:])
    return not has_ids and _POSITIONAL.isdisjoint(schema.keywords) and inlines_small(schema)


def check_limits(schema: Schema) -> None:
    """Refuses references that would exhaust a validator's stack or time."""
    if len(schema.references) < 8:  # too few to chain or multiply up to either limit
        return
    deepest, widest = limits.REFERENCE_DEPTH, limits.REFERENCE_FAN_OUT
    if len(schema.nodes) > deepest and graph_of(schema).depth() > deepest:
        raise LimitError(f"references chain more than {deepest:,} subschemas, which is the limit")
    if max(graph_of(schema, in_place).sizes().values()) > widest + len(schema.nodes):
        raise LimitError(
            f"references apply more than {widest:,} subschemas to one value, which is the limit"
        )
