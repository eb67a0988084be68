"""Annotations that may not stand beside `$ref` or `anyOf`. Constraints have moved before."""

from schemalint.downgrade.codec import Part
from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.rewriter import Rewriter
from schemalint.jsondata import without
from schemalint.linting import rewrites
from schemalint.schema.keywords import is_null


def isolated(rewriter: Rewriter, part: Part, pointer: str) -> Part:
    downgraded, policy = part.downgraded, rewriter.policy
    if (
        "$ref" in downgraded
        and len(downgraded) > 1
        and rewrites.ISOLATE_REFERENCE in policy.rewrites
    ):
        rewriter.record_change(pointer, "equivalent", 'put the reference alone in an "anyOf"')
        downgraded = {"anyOf": [{"$ref": downgraded["$ref"]}]} | without(downgraded, "$ref")
    if "anyOf" in downgraded and rewrites.ISOLATE_ANY_OF in policy.rewrites:
        moving = [
            k for k in downgraded if k != "anyOf" and policy.calls_for(rewrites.ISOLATE_ANY_OF, k)
        ]
        if moving:
            rewriter.record_change(
                pointer, "equivalent", 'moved annotations into a branch of "anyOf"'
            )
            branch = min(downgraded["anyOf"], key=is_null)
            # In place, since a union's codec knows its branches by identity.
            branch |= laid_over(branch, {key: downgraded.pop(key) for key in moving})
            branch |= isolated(rewriter, Part(branch), pointer).downgraded
    return Part(downgraded, part.codec)
