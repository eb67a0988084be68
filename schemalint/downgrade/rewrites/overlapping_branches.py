"""Values that fit several branches of an `anyOf` at once, and take keys from more than one.

Closing each branch to undeclared keys would forbid such a value, so it gets a branch of its own.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import combinations, compress
from typing import Any

from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.widen import any_of, asks_only, is_free, other_values, shown_union, widen
from schemalint.jsondata import Json, canonical, same, without
from schemalint.schema.draft2020 import Draft2020, name_in
from schemalint.schema.keywords import ANNOTATIONS, CONSTRAINTS, CONTAINERS
from schemalint.schema.merge import MAYBE, flatten, schema_for_key
from schemalint.schema.values import MOST_COMPARED, Follow, are_disjoint, are_tagged, possible_types
from schemalint.schema.walk import walk

_PLAIN = frozenset(("type", "properties", "required", "items"))
_MOST_STEPS = 2000  # into two branches, before they are taken to mix
_DEEPEST_MERGE = 4
_Pair = tuple[Any, Any, tuple[str, ...]]  # two schemas, and the types to compare them at
_Seen = dict[tuple[Any, ...], tuple[Any, Any]]
_ADVICE = "Only to combine several of the other forms, with all that each one needs."


def with_mixes(rewriter: Rewriter, branches: list[Any], pointer: str) -> list[Any]:
    """The branches, and one more for each kind of container that can mix them."""
    types = [rewriter.possible_types(branch) for branch in branches]
    kept, added = branches, []
    for kind in CONTAINERS:
        rivals = [branch for branch, own in zip(branches, types, strict=True) if kind in own]
        if len(rivals) < 2 or len(group := _known_mixing(rewriter, rivals, kind)) < 2:
            continue
        mix, replaces_group = _mix_of(rewriter, group, kind, pointer)
        added.append(mix)
        if replaces_group:
            joined = set(map(id, group))
            kept = [branch for branch in kept if id(branch) not in joined]
    return [*kept, *added]


def _mix_of(rewriter: Rewriter, group: list[Any], kind: str, pointer: str) -> tuple[Json, bool]:
    """A branch for the values that mix those of a group, and whether it takes their place."""
    follow = rewriter.follow
    flat = [flatten(branch, follow) for branch in group]
    # Spelt out, such a mix would hold itself, or be larger than all its branches together.
    unwieldy = len(group) > MOST_COMPARED or _recurs(group, rewriter.normalised)
    if not unwieldy and rewriter.policy.narrows and all(map(_requires_nothing, flat)):
        message = "joined the branches that can be given together"
        rewriter.record_change(pointer, "checked-locally", message)
        return {"type": kind, MAYBE: group}, True
    if not unwieldy and len(group) == 2 and _merge_whole(group[0], group[1], follow):
        rewriter.record_change(
            pointer, "equivalent", "added a branch for a value that fits two at once"
        )
        both = [without(branch, *ANNOTATIONS) for branch in flat]
        return {"allOf": both, "description": "Both forms at once."}, False
    rewriter.record_change(
        pointer, "checked-locally", "added a branch for a value that fits several"
    )
    pooled = {} if unwieldy else _pooled(flat, kind, follow)
    return {"type": kind, "description": _ADVICE} | pooled, False


def _recurs(group: list[Any], normalised: Draft2020) -> bool:
    nodes = walk({"anyOf": group}) if normalised.recursive else ()
    return any(name_in(node.get("$ref", "")) in normalised.recursive for node, _, _ in nodes)


def _known_mixing(rewriter: Rewriter, rivals: list[Any], kind: str) -> list[Any]:
    """Unrolling meets the same union many times, and comparing its branches takes long."""
    if (key := (_mixing, kind, canonical(rivals))) not in rewriter.derived:
        mixing = set(map(id, _mixing(rivals, kind, rewriter.follow)))
        rewriter.derived[key] = [id(branch) in mixing for branch in rivals]
    return list(compress(rivals, rewriter.derived[key]))


def _mixing(rivals: list[Any], kind: str, follow: Follow) -> list[Any]:
    """The branches that can share a value with another, where closing either would refuse it."""
    if are_tagged(rivals, follow) or any(_takes_all(flatten(b, follow)) for b in rivals):
        return []
    lacks_place = partial(_lacks_place, kind=kind, follow=follow, cleared={})
    if len(rivals) > MOST_COMPARED:
        return [branch for branch in rivals if lacks_place(branch, True)]
    found: set[int] = set()
    for a, b in combinations(rivals, 2):
        pair = {id(a), id(b)}
        if pair - found and lacks_place(a, b) and lacks_place(b, a):
            found |= pair
    return [branch for branch in rivals if id(branch) in found]


def _takes_all(node: Any) -> bool:
    if type(node) is not dict:
        return bool(node)
    free = [key for key in ("additionalProperties", "items") if is_free(node.get(key))]
    return is_free(without(node, "type", *free))


def _lacks_place(ours: Any, theirs: Any, kind: str, follow: Follow, cleared: _Seen) -> bool:
    """Whether closing `ours` would forbid a key that `theirs` declares, in a value that fits both.

    `cleared` gains the pairs of subschemas that are found to hold no such key.
    """
    pending: list[_Pair] = [(ours, theirs, (kind,))]
    seen: _Seen = {}
    for a, b, kinds in pending:
        left, right = (n["$ref"] if asks_only(n, "$ref") else id(n) for n in (a, b))
        if left == right or (key := (left, right, kinds)) in seen or key in cleared:
            continue
        seen[key] = (a, b)  # alive, so that their ids stay theirs
        shared = possible_types(a, follow) & possible_types(b, follow) & set(kinds)
        if not shared or are_disjoint(a, b, follow):
            continue
        if len(seen) > _MOST_STEPS or (below := _pairs_below(a, b, kinds, shared, follow)) is None:
            return True
        pending += below
    cleared |= seen
    return False


def _pairs_below(
    a: Any, b: Any, kinds: tuple[str, ...], shared: frozenset[str], follow: Follow
) -> list[_Pair] | None:
    """What to compare next, or None if closing `a` itself forbids a key of `b`."""
    a, b = flatten(a, follow), flatten(b, follow)
    if a is False or b is False or is_free(a):
        return []
    b = {} if b is True else b
    if (left := _branches(a)) or _branches(b):
        return [(x, b, kinds) for x in left] or [(a, y, kinds) for y in _branches(b)]
    a, b = widen(a, follow), widen(b, follow)
    if "object" in shared and _closing_forbids(a, b):
        return None
    return [(x, y, CONTAINERS) for x, y in _members(a, b, shared)]


def _branches(node: Json) -> list[Any]:
    """The branches of a union that is shown as one, each with what stands beside it."""
    if not (union := shown_union(node)):
        return []
    rest = without(node, union)
    return [b if is_free(rest) else {"allOf": [rest, b]} for b in node[union]]


def _names(node: Json) -> list[str]:
    return [*node.get("properties", ()), *node.get("required", ())]


def _closing_forbids(ours: Json, theirs: Json) -> bool:
    if not ours.get("properties") or ours.get("additionalProperties") is not None:
        return False
    if "unevaluatedProperties" in ours:
        return False
    invites = other_values(theirs, bool(theirs.get("properties"))) is not False
    return invites or not set(_names(ours)).issuperset(_names(theirs))


def _members(a: Json, b: Json, kinds: frozenset[str]) -> Iterator[tuple[Any, Any]]:
    """The pairs of schemas that apply to one member of a container."""
    if "array" in kinds:
        ours, theirs = ([*n.get("prefixItems", ()), n.get("items", True)] for n in (a, b))
        for index in range(max(len(ours), len(theirs))):
            yield ours[min(index, len(ours) - 1)], theirs[min(index, len(theirs) - 1)]
    if "object" in kinds:
        for name in dict.fromkeys([*_names(a), *_names(b)]):
            yield schema_for_key(a, name), schema_for_key(b, name)
        yield other_values(a, bool(a.get("properties"))), other_values(b, bool(b.get("properties")))


def _asks(node: Json) -> set[str]:
    return {key for key in node if (key in CONSTRAINTS or key == MAYBE) and node[key] != []}


def _requires_nothing(node: Json) -> bool:
    return _asks(node) == {"type", "properties"} and node["type"] == "object"


def _merge_whole(a: Any, b: Any, follow: Follow, depth: int = _DEEPEST_MERGE) -> bool:
    """Whether merging two schemas leaves a place for each key that either one takes."""
    if (possible_types(a, follow) & possible_types(b, follow)).isdisjoint(CONTAINERS):
        return True
    if type(a) is not dict or type(b) is not dict:
        return a is b
    if same(without(a, *ANNOTATIONS), without(b, *ANNOTATIONS)):
        return True
    a, b = flatten(a, follow), flatten(b, follow)
    if not (depth and a and b and _PLAIN.issuperset(_asks(a) | _asks(b))):
        return False
    if a.get("type") == b.get("type") == "array":
        return _merge_whole(a.get("items", True), b.get("items", True), follow, depth - 1)
    ours, theirs = a.get("properties"), b.get("properties")
    if not (ours and theirs and a.get("type") == b.get("type") == "object"):
        return False
    shared = set(_names(a)).intersection(_names(b))
    return all(
        _merge_whole(ours.get(name, True), theirs.get(name, True), follow, depth - 1)
        for name in shared
    )


def _pooled(group: list[Json], kind: str, follow: Follow) -> Json:
    """Keywords that allow whatever fits two or more of the group."""
    if kind == "array":
        return {"items": any_of([item for branch in group for item in _items(branch, follow)])}
    counts = Counter(name for branch in group for name in branch.get("required", ()))
    # Of any two branches, one requires a key that all but one require.
    return {MAYBE: group, "required": [n for n, count in counts.items() if count >= len(group) - 1]}


def _items(node: Any, follow: Follow, depth: int = _DEEPEST_MERGE) -> list[Any]:
    """The schemas that an array's items may have."""
    if "array" not in possible_types(node, follow):
        return []
    if type(node := flatten(node, follow)) is not dict or not depth:
        return [True]
    if branches := _branches(node):
        return [item for branch in branches for item in _items(branch, follow, depth - 1)]
    return [*node.get("prefixItems", ()), node.get("items", True)]
