"""Keywords such as `not`, `if` and `contains`, which lay a further schema over a value.

They speak of the value as written, so they stay only where no rewrite changes its shape.
Elsewhere the node declares whatever they may, and the description says what they ask for.
"""

from functools import partial
from typing import Any

from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.json_text import nothing
from schemalint.downgrade.widen import CONDITIONAL, asks_only, widen
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.schema.keywords import SCALARS, TYPES, UNIONS, literals_of, types_of, words
from schemalint.schema.merge import MAYBE
from schemalint.schema.values import all_disjoint, declared_types, fewest_types
from schemalint.schema.walk import map_held

_IN_PLACE = frozenset(CONDITIONAL) - {"dependentRequired"}
ON_MEMBERS = words(
    """patternProperties propertyNames unevaluatedProperties prefixItems contains unevaluatedItems
    contentSchema"""
)
LAYERS = _IN_PLACE | ON_MEMBERS
_NEGATING = ("not", "if", "contains")  # where a subschema that accepts more can refuse more
_UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")


def takes(policy: Policy, keyword: str) -> bool:
    """Whether the target takes a keyword beside a node's own constraints."""
    on = policy.rewrites
    match keyword:
        case "$ref":
            return rewrites.ISOLATE_REFERENCE not in on
        case "anyOf" | "oneOf":
            alone = policy.always_rewrites or rewrites.ISOLATE_ANY_OF in on
            return not (alone or policy.drops("anyOf"))
        case "allOf" if rewrites.MERGE_ALL_OF in on:
            return False
        case "patternProperties" | "unevaluatedProperties" if (
            policy.narrows or not policy.can_close
        ):
            return False
    return not policy.drops(keyword)


def keeps(rewriter: Rewriter, keyword: str) -> bool:
    return rewriter.verbatim and takes(rewriter.policy, keyword)


def has_compound_literals(node: Json) -> bool:
    """Whether its `enum` or `const` may hold objects or arrays, which are values as written."""
    members = literals_of(node)
    return members is not None and (
        not SCALARS.issuperset(types_of(node)) or not {dict, list}.isdisjoint(map(type, members))
    )


def could_keep(policy: Policy, node: Json, root: bool) -> bool:
    """Whether a node has a condition that the target would take."""
    if not root and any(asks_only(node, union) for union in UNIONS):
        return False  # a union by itself is no layer
    layered = (key for key in node if key in _IN_PLACE or key == "$ref")
    return any(takes(policy, key) for key in layered) or has_compound_literals(node)


def folded(rewriter: Rewriter, node: Json, pointer: str, root: bool) -> Json:
    """The node without the conditions that cannot stay."""
    going = [key for key in CONDITIONAL if key in node and not keeps(rewriter, key)]
    if going or (MAYBE in node and "$ref" not in node):
        return fold(rewriter, node, going, pointer, root)
    return without(node, MAYBE) if MAYBE in node else node


def fold(rewriter: Rewriter, node: Json, keywords: list[str], pointer: str, root: bool) -> Json:
    """Widens a node to what its optional parts declare, and describes some of those parts."""
    deep = rewriter.policy.shows_every_key
    widens = deep or root or MAYBE in node or "unevaluatedProperties" in node
    out = widen(node, rewriter.follow, root, deep) if widens else dict(node)
    types = [name for name in TYPES if name in rewriter.possible_types(node)]
    if 0 < len(types) < len(declared_types(node)):
        types = fewest_types(types)
        out["type"] = types[0] if len(types) == 1 else types
    # An object may yet keep "dependentRequired", since it only names keys.
    if going := [key for key in keywords if key in _IN_PLACE]:
        rewriter.move_to_description(out, [*going, "unevaluatedItems"], pointer)
    return out


def lower_layers(rewriter: Rewriter, out: Json, pointer: str) -> None:
    """Lowers the layers of a node that can stay, and describes the others."""
    if LAYERS.isdisjoint(out):
        return
    start = len(rewriter.effects)
    going = [key for key in out if key in LAYERS and not keeps(rewriter, key)]
    rewriter.move_to_description(out, going, pointer)
    lowered, going = _lower_kept(rewriter, out, pointer)
    rewriter.move_to_description(out, going, pointer)
    if len(rewriter.effects) > start:  # fewer keys or items may count as evaluated now
        rewriter.move_to_description(out, _UNEVALUATED, pointer)
    out |= {keyword: held for keyword, held in lowered.items() if keyword in out}


def _lower_kept(rewriter: Rewriter, out: Json, pointer: str) -> tuple[Json, list[str]]:
    """Each layer as it is shown, and the keywords of those that would then mean something else."""
    lowered, going = {}, []
    for keyword in [key for key in out if key in LAYERS]:
        before = len(rewriter.effects)
        lowered[keyword] = map_held(
            keyword, out[keyword], partial(_lowered, rewriter, keyword, pointer)
        )
        exact = len(rewriter.effects) == before
        if keyword in _NEGATING and not exact:
            going.append(keyword)
        elif keyword == "oneOf" and not (exact and takes_one_of(rewriter.policy, lowered[keyword])):
            if "anyOf" in out:
                going.append(keyword)
            else:
                record_any_of(rewriter, out, out.pop(keyword), pointer)
                out["anyOf"] = lowered["anyOf"] = lowered[keyword]
    return lowered, going


def _lowered(rewriter: Rewriter, keyword: str, pointer: str, node: Any) -> Any:
    if type(node) is bool and keyword not in UNIONS:
        return node
    return (rewriter.lower(node, pointer) or nothing(rewriter, pointer)).downgraded


def takes_one_of(policy: Policy, downgraded: list[Any]) -> bool:
    if policy.drops("oneOf"):
        return False
    # A grammar is built without looking through references.
    return rewrites.ONE_OF_AS_ANY_OF not in policy.rewrites or all_disjoint(
        downgraded, lambda _: None
    )


def record_any_of(rewriter: Rewriter, out: Json, branches: list[Any], pointer: str) -> None:
    """Records that `out` has `anyOf` where it had `oneOf` of these branches."""
    if all_disjoint(branches, rewriter.follow):
        message = 'wrote "oneOf" as "anyOf", since no value fits two branches'
        rewriter.record_change(pointer, "equivalent", message)
    else:
        rewriter.append_description(out, "It must fit exactly one of the forms.")
        rewriter.record_change(pointer, "checked-locally", 'wrote "oneOf" as "anyOf"')
