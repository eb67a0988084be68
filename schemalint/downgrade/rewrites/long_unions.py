"""Unions with more branches than a target takes. Values keep their shape."""

from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import Json
from schemalint.linting.rewrites import Rewrite
from schemalint.schema.walk import walk


def nest_branches(rewriter: Rewriter, shown: Json) -> None:
    """Writes a long "anyOf" as one of shorter ones."""
    most = max(rewriter.policy.allowance(Rewrite.NEST_BRANCHES) or 0, 2)
    written = {pointer for _, pointer, _ in rewriter.modern.schema.nodes}
    for node, pointer, _ in walk(shown):
        while len(branches := node.get("anyOf", ())) > most:
            starts = range(0, len(branches), most)
            node["anyOf"] = [{"anyOf": branches[start : start + most]} for start in starts]
            at = pointer if pointer in written else ""
            rewriter.record_change(at, "equivalent", 'grouped the branches of a long "anyOf"')
