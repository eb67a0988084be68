"""Finds the fullest reshaping that stays within a target's size limits."""

import sys
from collections.abc import Callable
from typing import Any

from schemalint.downgrade.names import unused_name
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.reshape import DEEPEST
from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json
from schemalint.schema import measure
from schemalint.schema.draft2020 import reference_to
from schemalint.schema.keywords import DEFINITIONS, HOLD_SCHEMAS
from schemalint.schema.walk import Node, map_children, walk

_SHALLOWER = (DEEPEST, 20, 14, 10, 8, 6, 5, 4, 3, 2, 1, 0)


class Attempt:
    """How much of a schema to spell out. Each retreat gives up a little."""

    def __init__(self, policy: Policy, inline: bool) -> None:
        self.policy, self.inline = policy, inline
        self.deepest, self.longest_enum = DEEPEST, sys.maxsize
        self._far_over = False

    def retreat(self, reached: int) -> bool:
        """Makes the next attempt smaller than one that `reached` a depth. False if it cannot be."""
        if self.inline and self.policy.takes_references:
            self.inline = False
            return True
        shallower = [depth for depth in _SHALLOWER if depth < min(self.deepest, reached)]
        self.deepest = shallower[0] if shallower else 0
        return bool(shallower)

    def excess(self, shown: Json) -> str | None:
        """The limit that a result passes, if any."""
        nodes, allowance = walk(shown), self.policy.facts.allowance
        amounts: dict[tuple[str, str | None], Callable[[int], int]] = {
            ("too-deep", "objects"): lambda limit: measure.depth_beyond(nodes, limit, True)[0],
            ("too-deep", "schemas"): lambda limit: measure.depth_beyond(nodes, limit, False)[0],
            ("too-many-properties", None): lambda _: measure.property_total(nodes),
            ("too-many-enum-values", None): lambda _: measure.enum_values(nodes),
            ("too-much-text", None): lambda _: measure.text_size(nodes),
        }
        for (rule, value), amount in amounts.items():
            if (limit := allowance(rule, value)) is not None and (found := amount(limit)) > limit:
                self._far_over = found > 4 * limit
                return rule
        # Wrappers and lists of entries add levels, which a second downgrade would count.
        return "too-deep" if measure.depth_beyond(nodes, DEEPEST, False)[0] else None

    def shrink(self, shown: Json, rule: str, reached: int) -> bool:
        """Prepares the next attempt after one that passed a limit. False if there is none."""
        if rule in ("too-many-enum-values", "too-much-text") and not (
            self.inline and self.policy.takes_references
        ):
            shorter = self._without_longest_enums(walk(shown))
            if shorter is not None:
                self.longest_enum = shorter
                return True
        return self.retreat(reached // 3 + 1 if self._far_over else reached)

    def _without_longest_enums(self, nodes: list[Node]) -> int | None:
        sizes = sorted(
            len(set(map(repr, n["enum"])) - {"None"}) for n, _, _ in nodes if "enum" in n
        )
        sizes = [size for size in sizes if 0 < size <= self.longest_enum]
        over = measure.enum_values(nodes) - (
            self.policy.facts.allowance("too-many-enum-values") or 0
        )
        longest = None
        while sizes and (longest is None or over > 0):
            longest = sizes.pop()
            over -= longest
        return None if longest is None else longest - 1


def hoist_deep_objects(rewriter: Rewriter, limit: int) -> None:
    """Moves objects past the depth limit into definitions, each of which is measured anew."""
    definitions = rewriter.definitions
    pending, applied = list(definitions), HOLD_SCHEMAS - DEFINITIONS

    def visit(node: Any, level: int) -> Any:
        if type(node) is not dict or HOLD_SCHEMAS.isdisjoint(node):
            return node
        level += bool(node.get("properties"))
        if level > limit:
            name = unused_name(f"nested_{len(definitions)}", definitions)
            definitions[name] = node
            pending.append(name)
            rewriter.note("", "equivalent", f"moved a deep object to {reference_to(name)}")
            return {"$ref": reference_to(name)}
        return map_children(node, lambda child: visit(child, level), applied)

    for name in pending:
        definitions[name] = visit(definitions[name], 0)
