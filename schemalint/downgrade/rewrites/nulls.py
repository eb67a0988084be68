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


def admits_null(rewriter: Rewriter, shown: Json) -> bool:
    """It may err only towards yes."""
    if "null" not in shown.get("type", "null"):  # a name, or a list of them
        return False
    return _NULL in shown.get("anyOf", ()) or "null" in rewriter.possible_types(shown)


def with_null_type(policy: Policy, shown: Json) -> Json | None:
    """A node that also takes null, if the target has a way to say so without a union."""
    declared = shown.get("type")
    if type(declared) is str and policy.null_in_type and _BEYOND_TYPE.isdisjoint(shown):
        return shown if declared == "null" else shown | {"type": [declared, "null"]}
    if not _COMBINING.isdisjoint(shown):
        return None
    types, members = types_of(shown), literals_of(shown)
    if members is not None and None not in members:
        if not policy.null_in_enum:
            return None
        shown = without(shown, "const") | {"enum": [*members, None]}
    if not types or "null" in types:
        return shown
    takes_list = policy.null_in_type if members is None else policy.null_in_enum
    return shown | {"type": [*types, "null"]} if takes_list else None


def nullable(rewriter: Rewriter, part: Part, at: str) -> Part:
    shown = part.shown
    if (out := with_null_type(rewriter.policy, shown)) is not None:
        return Part(out, part.codec)
    if rewriter.policy.drops("anyOf"):
        raise ConversionError("the target has no way to allow null here", None, at)
    if not asks_only(shown, "anyOf"):
        outer = {key: value for key, value in shown.items() if key in ANNOTATIONS}
        shown = {"anyOf": [without(shown, *ANNOTATIONS)]} | outer
    if not any(is_null(branch) and _BEYOND_TYPE.isdisjoint(branch) for branch in shown["anyOf"]):
        shown = shown | {"anyOf": [*shown["anyOf"], dict(_NULL)]}
    return rewriter.finish(Part(shown, part.codec), at)
