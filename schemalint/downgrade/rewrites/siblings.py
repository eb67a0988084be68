"""Annotations that may not stand beside `$ref` or `anyOf`. Constraints have moved before."""

from schemalint.downgrade.codec import Part
from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import without
from schemalint.linting import rewrites
from schemalint.schema.keywords import is_null


def isolated(rewriter: Rewriter, part: Part, at: str) -> Part:
    shown, policy = part.shown, rewriter.policy
    if "$ref" in shown and len(shown) > 1 and rewrites.ISOLATE_REFERENCE in policy.rewrites:
        rewriter.record_change(at, "equivalent", 'put the reference alone in an "anyOf"')
        shown = {"anyOf": [{"$ref": shown["$ref"]}]} | without(shown, "$ref")
    if "anyOf" in shown and rewrites.ISOLATE_ANY_OF in policy.rewrites:
        moving = [k for k in shown if k != "anyOf" and policy.calls_for(rewrites.ISOLATE_ANY_OF, k)]
        if moving:
            rewriter.record_change(at, "equivalent", 'moved annotations into a branch of "anyOf"')
            branch = min(shown["anyOf"], key=is_null)
            # In place, since a union's codec knows its branches by identity.
            branch |= laid_over(branch, {key: shown.pop(key) for key in moving})
            branch |= isolated(rewriter, Part(branch), at).shown
    return Part(shown, part.codec)
