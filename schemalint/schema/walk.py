"""Finds the subschemas of a schema, and never mistakes data or a property's name for one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, TypeGuard, TypeVar

from schemalint.jsondata import Json, escape
from schemalint.schema.keywords import DEFINITIONS, HOLD_NAMED, HOLD_SCHEMAS

# A subschema, its pointer, and the keyword that holds it ("" for a root).
Node = tuple[Json, str, str]
Item = TypeVar("Item")
_NAMED = HOLD_NAMED | DEFINITIONS


def is_schema(value: object) -> TypeGuard[Json | bool]:
    """Whether a JSON value has the form of a schema: an object, true or false."""
    return isinstance(value, dict | bool)


def walk(
    root: Json,
    pointer: str = "",
    role: str = "",
    holders: frozenset[str] = HOLD_SCHEMAS,
    with_booleans: set[int] | None = None,
) -> list[Node]:
    """Every object subschema as written, in document order, without following references.

    Boolean subschemas are not listed. The id of each node that holds one, or anything else where
    a subschema is due, is added to `with_booleans`.
    """
    found: list[Node] = [(root, pointer, role)]
    _descend(root, pointer, holders, found, set() if with_booleans is None else with_booleans)
    return found


def _descend(
    node: Json, pointer: str, holders: frozenset[str], found: list[Node], with_booleans: set[int]
) -> None:
    # This is the hottest loop in the package, so it uses no generator and makes no call for a leaf.
    is_leaf = holders.isdisjoint
    for keyword in node:
        if keyword not in holders:
            continue
        held = node[keyword]
        members: Iterable[tuple[str | int, object]]
        if type(held) is dict:
            if keyword in _NAMED:
                prefix, members, names = f"{pointer}/{keyword}/", held.items(), "".join(held)
                if "/" in names or "~" in names:
                    members = zip(map(escape, held), held.values(), strict=True)
            else:
                prefix, members = f"{pointer}/", ((keyword, held),)
        elif type(held) is list and keyword not in _NAMED:
            prefix, members = f"{pointer}/{keyword}/", enumerate(held)
        else:
            continue
        for step, child in members:
            if type(child) is dict:
                below = f"{prefix}{step}"
                found.append((child, below, keyword))
                if not is_leaf(child):
                    _descend(child, below, holders, found, with_booleans)
            else:
                with_booleans.add(id(node))


def members_of(keyword: str, held: Any) -> list[Any]:
    """The subschemas that one keyword holds, booleans included."""
    if keyword in _NAMED:
        return list(held.values()) if type(held) is dict else []
    return held if type(held) is list else [held]


def children(node: Json, keywords: frozenset[str] = HOLD_SCHEMAS - DEFINITIONS) -> Iterator[Json]:
    """The object subschemas directly under `keywords`."""
    for keyword, held in node.items():
        if keyword in keywords:
            yield from (child for child in members_of(keyword, held) if type(child) is dict)


def map_children(
    node: Json, change: Callable[[Any], Any], keywords: frozenset[str] = HOLD_SCHEMAS
) -> Json:
    """A copy of a node with each subschema directly under `keywords` changed."""
    return {
        key: map_held(key, held, change) if key in keywords else held for key, held in node.items()
    }


def map_held(keyword: str, held: Any, change: Callable[[Any], Any]) -> Any:
    """A keyword's value with each subschema changed."""
    if keyword in _NAMED:
        return {name: change(child) for name, child in held.items()}
    return [change(child) for child in held] if type(held) is list else change(held)


def reachable(
    starts: Iterable[Item],
    next_of: Callable[[Item], Iterable[Item]],
    key: Callable[[Item], Hashable] = id,
) -> Iterator[Item]:
    """`starts`, and all that `next_of` leads to from them, breadth first.

    Each item comes once, so loops are safe. Two items are the same if they have the same `key`.
    """
    pending, seen = list(starts), set()
    for item in pending:  # which grows on the way
        if (identity := key(item)) not in seen:
            seen.add(identity)
            yield item
            pending += next_of(item)


def ancestors(pointer: str) -> Iterator[str]:
    """The pointers above one, the nearest first: "/a/b", "/a" and "" for "/a/b/c"."""
    while pointer:
        pointer = pointer.rpartition("/")[0]
        yield pointer


def enclosing(pointer: str) -> Iterator[str]:
    """A pointer itself, and then its ancestors."""
    yield pointer
    yield from ancestors(pointer)
