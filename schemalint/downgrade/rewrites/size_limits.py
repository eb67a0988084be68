"""Finds the fullest rewriting that stays within a target's size limits."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from schemalint.downgrade.names import unused_name
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Attempt, Rewriter
from schemalint.jsondata import Json, encode
from schemalint.linting import rewrites
from schemalint.linting.rewrites import Rewrite
from schemalint.schema import measure
from schemalint.schema.draft2020 import reference_to
from schemalint.schema.keywords import DEFINITIONS, HOLD_SCHEMAS
from schemalint.schema.walk import Node, map_children, walk

_DEPTHS = (32, 20, 14, 10, 8, 6, 5, 4, 3, 2, 1, 0)


class Limit(NamedTuple):
    switch: Rewrite
    value: str | None
    what: str
    measure: Callable[[list[Node], int], int]  # given the limit, within which it need not be exact
    at_most: Callable[[bytes], int]  # a quick upper bound, from the schema as JSON


OBJECT_DEPTH = Limit(
    rewrites.LIMIT_DEPTH,
    "objects",
    "levels of nested objects",
    lambda nodes, most: measure.depth_beyond(nodes, most, objects_only=True)[0],
    lambda text: text.count(b'"properties"'),
)
_ENUM_VALUES = Limit(
    rewrites.LIMIT_ENUM_VALUES,
    None,
    "enum values",
    lambda nodes, _: measure.enum_values(nodes),
    lambda text: text.count(b",") + text.count(b"["),
)
_ON_ENUMS = (
    _ENUM_VALUES,
    Limit(rewrites.LIMIT_TEXT, None, "characters", lambda nodes, _: measure.text_size(nodes), len),
    Limit(
        rewrites.LIMIT_LONG_ENUM,
        None,
        "characters in one enum",
        lambda nodes, _: max(measure.long_enum_text(node) for node, _, _ in nodes),
        len,
    ),
)
_LIMITS = (
    OBJECT_DEPTH,
    Limit(
        rewrites.LIMIT_DEPTH,
        "schemas",
        "levels of nested schemas",
        lambda nodes, most: measure.depth_beyond(nodes, most, objects_only=False)[0],
        lambda text: text.count(b"{"),
    ),
    Limit(
        rewrites.LIMIT_PROPERTIES,
        None,
        "properties",
        lambda nodes, _: measure.property_total(nodes),
        lambda text: len(text) // len('"":{},'),
    ),
    *_ON_ENUMS,
    Limit(rewrites.LIMIT_BYTES, None, "bytes", lambda nodes, _: len(encode(nodes[0][0])), len),
)


class Excess(NamedTuple):
    limit: Limit
    allowed: int
    found: int


@lru_cache(maxsize=256)
def _allowances(policy: Policy) -> list[tuple[Limit, int]]:
    allowances = ((limit, policy.allowance(limit.switch, limit.value)) for limit in _LIMITS)
    return [(limit, allowed) for limit, allowed in allowances if allowed is not None]


def excess(policy: Policy, downgraded: Json, text: bytes) -> Excess | None:
    """The first limit that a schema passes, if any. `text` is the schema as JSON."""
    nodes = None
    for limit, allowed in _allowances(policy):
        if len(text) > allowed and limit.at_most(text) > allowed:
            nodes = nodes or walk(downgraded)
            if (found := limit.measure(nodes, allowed)) > allowed:
                return Excess(limit, allowed, found)
    return None


def shrink(attempt: Attempt, policy: Policy, downgraded: Json, over: Excess, reached: int) -> bool:
    """Prepares the attempt after one that passed a limit. False if there is none."""
    can_share = attempt.inline and policy.takes_references
    if over.limit in _ON_ENUMS and not can_share:
        surplus = over.found - over.allowed if over.limit is _ENUM_VALUES else 1
        if (
            longest := _longest_to_keep(walk(downgraded), attempt.longest_enum, surplus)
        ) is not None:
            attempt.longest_enum = longest
            _inline_again(attempt)
            return True
    return retreat(attempt, policy, reached // 3 + 1 if over.found > 4 * over.allowed else reached)


def retreat(attempt: Attempt, policy: Policy, reached: int) -> bool:
    """Makes the next attempt smaller than one that `reached` a depth. False if it cannot be."""
    if attempt.inline and policy.takes_references:
        attempt.inline, attempt.shares = False, True
        return True
    shallower = [depth for depth in _DEPTHS if depth < min(attempt.deepest, reached)]
    attempt.deepest = shallower[0] if shallower else 0
    _inline_again(attempt)
    return bool(shallower)


def _inline_again(attempt: Attempt) -> None:
    """With less to spell out, the references may fit inline after all."""
    attempt.inline, attempt.shares = attempt.inline or attempt.shares, False


def _longest_to_keep(nodes: list[Node], longest: int, surplus: int) -> int | None:
    """The length past which enums have to go, for at least `surplus` members to go."""
    sizes = sorted(len(set(map(repr, n["enum"])) - {"None"}) for n, _, _ in nodes if "enum" in n)
    sizes = [size for size in sizes if 0 < size <= longest]
    going = None
    while sizes and surplus > 0:
        going = sizes.pop()
        surplus -= going
    return None if going is None else going - 1


def was_hoisted(policy: Policy, name: str) -> bool:
    """Whether an earlier downgrade made this definition, which would be too deep if inlined."""
    is_limited = policy.takes_references and rewrites.LIMIT_DEPTH in policy.rewrites
    return is_limited and bool(re.fullmatch(r"nested_\d+_*", name))


def hoist_deep_objects(rewriter: Rewriter, downgraded: Json, limit: int) -> None:
    """Moves objects past the depth limit into definitions, each of which is measured anew."""
    definitions = downgraded.setdefault("$defs", {})
    pending, applied = list(definitions), HOLD_SCHEMAS - DEFINITIONS

    def visit(node: Any, level: int) -> Any:
        if type(node) is not dict or HOLD_SCHEMAS.isdisjoint(node):
            return node
        level += bool(node.get("properties"))
        if level > limit:
            name = unused_name(f"nested_{len(definitions) + 1}", definitions)
            definitions[name] = node
            pending.append(name)
            message = f"moved a deep object to {reference_to(name)}"
            rewriter.record_change("", "equivalent", message)
            return {"$ref": reference_to(name)}
        node |= map_children(node, lambda child: visit(child, level), applied)
        return node  # the same one, since a union's codec knows its branches by identity

    visit(downgraded, 0)
    for name in pending:
        visit(definitions[name], 0)
