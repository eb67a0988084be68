"""Unions of objects, for targets of which one closes objects and another refuses to hear of it.

The branches are closed, but no keyword can say so. A sentence does, both for the model and for a
second downgrade, which would otherwise add a branch for the values that mix them.
"""

from typing import Any

from schemalint.downgrade.codec import Part
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.siblings import isolated
from schemalint.jsondata import Json
from schemalint.schema.keywords import SCALARS, types_of
from schemalint.schema.values import are_tagged
from schemalint.schema.walk import walk

_SENTENCE = "Give the keys of one form only."


def _lacks_keyword(policy: Policy) -> bool:
    return policy.narrows and not policy.can_close


def is_closed(policy: Policy, union: Json) -> bool:
    """Whether an `anyOf` has the sentence. Some targets want it in a branch."""
    nodes = (node for node in (union, *union["anyOf"]) if type(node) is dict)
    return _lacks_keyword(policy) and any(_SENTENCE in n.get("description", "") for n in nodes)


def close_unions(rewriter: Rewriter, downgraded: Json) -> None:
    if not _lacks_keyword(rewriter.policy):
        return
    for node, pointer, _ in walk(downgraded):
        if _could_mix(node.get("anyOf", [])) and not is_closed(rewriter.policy, node):
            original = rewriter.pointer_as_written(pointer)
            rewriter.append_description(node, _SENTENCE)
            rewriter.record_change(original, "equivalent", "said that the branches do not mix")
            isolated(rewriter, Part(node), original)


def _could_mix(branches: list[Any]) -> bool:
    rivals = [b for b in branches if not (types_of(b) and SCALARS.issuperset(types_of(b)))]
    return len(rivals) > 1 and not are_tagged(rivals, lambda _: None)
