"""Cycles and sizes in the graph that references make of a schema."""

import math
from collections.abc import Callable, Iterable, Iterator

from schemalint import limits
from schemalint.errors import LimitError
from schemalint.jsondata import Json, section
from schemalint.schema.keywords import IN_PLACE, UNIONS, is_null, names_in
from schemalint.schema.references import Reference, Schema, is_foreign
from schemalint.schema.walk import children

Edges = Callable[[Json], Iterable[Json]]
DEEPEST_INLINING = 60  # subschemas; at up to three levels of JSON each, near the nesting limit


def in_place(node: Json) -> Iterable[Json]:
    """The subschemas that apply to the very same value."""
    return children(node, IN_PLACE)


def unavoidable(node: Json) -> Iterator[Json]:
    """The subschemas that no optional property, empty array or null branch leads out of."""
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
    """The subschemas, joined by `edges` and by references, in strongly connected groups."""

    def __init__(self, schema: Schema, edges: Edges = children) -> None:
        self.schema = schema
        self._next: dict[int, list[Json]] = {}
        for node, _, _ in schema.nodes:
            target = schema.target_of(node)
            self._next[id(node)] = [*edges(node), *([target] if type(target) is dict else ())]
        self.group: dict[int, int] = {}  # by node id; a group comes after all that it reaches
        self._order: list[Json] = []
        self._find_groups()

    def _find_groups(self) -> None:
        # Tarjan's algorithm, without recursion.
        low: dict[int, int] = {}
        open_nodes: list[Json] = []
        for start, _, _ in self.schema.nodes:
            trail: list[tuple[Json, int, Iterator[Json]]] = []
            node: Json | None = None if id(start) in low else start
            while node is not None or trail:
                if node is not None:
                    low[id(node)] = len(low)
                    trail.append((node, low[id(node)], iter(self._next.get(id(node), ()))))
                    open_nodes.append(node)
                current, number, rest = trail[-1]
                node = next((child for child in rest if id(child) not in low), None)
                if node is None:
                    trail.pop()
                    for child in self._next.get(id(current), ()):
                        if id(child) not in self.group:
                            low[id(current)] = min(low[id(current)], low[id(child)])
                    while low[id(current)] == number and id(current) not in self.group:
                        self._order.append(open_nodes.pop())
                        self.group[id(self._order[-1])] = number

    def together(self, a: Json, b: object) -> bool:
        return self.group.get(id(a)) == self.group.get(id(b), -1)

    def cycles(self) -> list[list[Reference]]:
        """For each knot of mutual recursion, the references that close it."""
        knots: dict[int, list[Reference]] = {}
        for reference in self.schema.references.values():
            if self.together(reference.node, reference.target):
                knots.setdefault(self.group[id(reference.node)], []).append(reference)
        return list(knots.values())

    def sizes(self) -> dict[int, int]:
        """By node id, how many subschemas it holds once references are expanded, cycles aside."""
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


def graph_of(schema: Schema, edges: Edges = children) -> Graph:
    if edges not in schema.derived:
        schema.derived[edges] = Graph(schema, edges)
    found: Graph = schema.derived[edges]
    return found


def cycles(schema: Schema, edges: Edges = children) -> list[list[Reference]]:
    return graph_of(schema, edges).cycles() if _expansions(schema) is None else []


def _expansions(schema: Schema) -> int | None:
    """At most how many references inlining follows, or None if that takes a graph to tell.

    Most schemas have a few references and no loop, which their pointers alone show.
    """
    if _expansions not in schema.derived:
        sites = [
            (f"{r.pointer}/", f"{r.target_pointer}/")
            for r in schema.references.values()
            if not r.failure
        ]
        counts: dict[str, float] = {}

        def count(target: str) -> float:
            if target not in counts:
                counts[target] = math.inf  # for a loop to find
                counts[target] = 1 + sum([count(to) for at, to in sites if at.startswith(target)])
            return counts[target]

        total = sum([count(to) for _, to in sites]) if len(sites) <= 100 else math.inf
        schema.derived[_expansions] = None if total == math.inf else int(total)
    found: int | None = schema.derived[_expansions]
    return found


def inlines_small(schema: Schema) -> bool:
    """Whether inlining every reference that is not recursive keeps the schema a sane size."""
    followed, allowed = _expansions(schema), inlining_allowance(schema)
    if followed is not None and (1 + followed) * len(schema.nodes) <= allowed:
        return True
    whole = graph_of(schema)
    return whole.sizes()[id(schema.root)] <= allowed and whole.depth() <= DEEPEST_INLINING


def is_recursive(schema: Schema, reference: Reference) -> bool:
    """Whether a reference leads to a definition that lies on a cycle."""
    if is_recursive not in schema.derived:
        knots = cycles(schema)
        schema.derived[is_recursive] = {id(ref.target) for knot in knots for ref in knot}
    return id(reference.target) in schema.derived[is_recursive]


def used_nodes(schema: Schema) -> set[int]:
    """The ids of the subschemas that can apply to some value."""
    used, pending = set[int](), [schema.root]
    for node in pending:
        if id(node) not in used:
            used.add(id(node))
            target = schema.target_of(node)
            pending += [*children(node), *([target] if type(target) is dict else ())]
    return used


def inlining_allowance(schema: Schema) -> int:
    """The most subschemas that inlining may produce."""
    return max(limits.INLINED_NODES, limits.INLINED_GROWTH * len(schema.nodes))


def can_inline(schema: Schema, reference: Reference) -> bool:
    """Whether a reference can give way to its target, with the same meaning and a sane size."""
    if can_inline not in schema.derived:
        # These keywords make a subschema's meaning depend on where it stands.
        placed = {"$anchor", "$dynamicAnchor", "$recursiveAnchor", "$dynamicRef", "$recursiveRef"}
        scoped = any(
            type(node.get("$id", node.get("id"))) is str for node, _, _ in schema.nodes[1:]
        )
        plain = not (scoped or placed & schema.keywords)
        schema.derived[can_inline] = plain and inlines_small(schema)
    whole = reference.target is schema.root
    local = not (reference.failure or whole or is_foreign(reference.target_pointer))
    return bool(schema.derived[can_inline]) and local and not is_recursive(schema, reference)


def check_limits(schema: Schema) -> None:
    """Refuses references that would exhaust a validator's stack or time."""
    # Fewer references than this cannot multiply or chain up to either limit.
    if len(schema.references) < 8:
        return
    if (
        len(schema.nodes) > limits.REFERENCE_DEPTH
        and graph_of(schema).depth() > limits.REFERENCE_DEPTH
    ):
        raise LimitError(
            f"references chain more than {limits.REFERENCE_DEPTH:,} subschemas, which is the limit"
        )
    if max(graph_of(schema, in_place).sizes().values()) > limits.REFERENCE_FAN_OUT + len(
        schema.nodes
    ):
        raise LimitError(
            f"references apply more than {limits.REFERENCE_FAN_OUT:,} subschemas to one value, "
            "which is the limit"
        )
