"""Unions with more branches than a target takes. Values keep their shape."""

from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema.walk import walk


def nest_branches(rewriter: Rewriter, downgraded: Json) -> None:
    """Writes a long "anyOf" as one of shorter ones."""
    most = max(rewriter.policy.allowance(rewrites.NEST_BRANCHES) or 0, 2)
    for node, pointer, _ in walk(downgraded):
        while len(branches := node.get("anyOf", ())) > most:
            starts = range(0, len(branches), most)
            node["anyOf"] = [{"anyOf": branches[start : start + most]} for start in starts]
            original = rewriter.pointer_as_written(pointer)
            rewriter.record_change(original, "equivalent", 'grouped the branches of a long "anyOf"')
