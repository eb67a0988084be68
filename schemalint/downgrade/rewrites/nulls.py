"""Letting a shown node take null."""

from schemalint.downgrade.codec import Part
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.widen import asks_only
from schemalint.errors import ConversionError
from schemalint.jsondata import Json, without
from schemalint.schema.keywords import ANNOTATIONS, IN_PLACE, is_null, literals_of, types_of

_NULL = {"type": "null"}
_COMBINING = IN_PLACE | {"$ref"}
_BEYOND_TYPE = _COMBINING | {"enum", "const"}


def admits_null(rewriter: Rewriter, downgraded: Json) -> bool:
    """It may err only towards yes."""
    if "null" not in downgraded.get("type", "null"):  # a name, or a list of them
        return False
    return _NULL in downgraded.get("anyOf", ()) or "null" in rewriter.possible_types(downgraded)


def with_null_type(policy: Policy, downgraded: Json) -> Json | None:
    """A node that also takes null, if the target has a way to say so without a union."""
    declared = downgraded.get("type")
    if type(declared) is str and policy.null_in_type and _BEYOND_TYPE.isdisjoint(downgraded):
        return downgraded if declared == "null" else downgraded | {"type": [declared, "null"]}
    if not _COMBINING.isdisjoint(downgraded):
        return None
    types, members = types_of(downgraded), literals_of(downgraded)
    if members is not None and None not in members:
        if not policy.null_in_enum:
            return None
        downgraded = without(downgraded, "const") | {"enum": [*members, None]}
    if not types or "null" in types:
        return downgraded
    takes_list = policy.null_in_type if members is None else policy.null_in_enum
    return downgraded | {"type": [*types, "null"]} if takes_list else None


def nullable(rewriter: Rewriter, part: Part, pointer: str) -> Part:
    downgraded = part.downgraded
    if (out := with_null_type(rewriter.policy, downgraded)) is not None:
        return Part(out, part.codec)
    if rewriter.policy.drops("anyOf"):
        raise ConversionError("the target has no way to allow null here", None, pointer)
    if not asks_only(downgraded, "anyOf"):
        outer = {key: value for key, value in downgraded.items() if key in ANNOTATIONS}
        downgraded = {"anyOf": [without(downgraded, *ANNOTATIONS)]} | outer
    if not any(
        is_null(branch) and _BEYOND_TYPE.isdisjoint(branch) for branch in downgraded["anyOf"]
    ):
        downgraded = downgraded | {"anyOf": [*downgraded["anyOf"], dict(_NULL)]}
    return rewriter.finish(Part(downgraded, part.codec), pointer)
