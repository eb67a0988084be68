"""Optional properties, for targets that want them last, or want every property required."""

from collections.abc import Sequence

from schemalint.downgrade.codec import Part
from schemalint.downgrade.names import unused_name
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.fields import Fields
from schemalint.downgrade.rewrites.nulls import admits_null, nullable
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema.measure import optional_names
from schemalint.schema.values import literal_traits
from schemalint.text import quoted


def required_first(
    rewriter: Rewriter, declared: Json, required: Sequence[str], pointer: str
) -> Json:
    needed = set(required)
    names = sorted(declared, key=lambda name: name not in needed)
    if names == list(declared):
        return declared
    rewriter.record_change(pointer, "equivalent", "listed the required properties first")
    return {name: declared[name] for name in names}


def require_all(rewriter: Rewriter, out: Json, fields: Fields, pointer: str) -> None:
    if optional := optional_names(out):
        require(rewriter, out, fields, optional, pointer)
    elif "required" not in out and "properties" in out:
        rewriter.record_change(pointer, "equivalent", 'added an empty "required"')
        out["required"] = []


def require(
    rewriter: Rewriter, out: Json, fields: Fields, optional: list[str], pointer: str
) -> None:
    """Requires these optional properties, and lets null stand for leaving one out."""
    downgraded = out["properties"]
    message = f"made {quoted(optional)} required, with null for left out"
    rewriter.record_change(pointer, "reversible", message)
    for key in optional:
        if admits_null(rewriter, downgraded[key]):
            if key in fields.may_omit_null:
                fields.null_is_omitted.add(key)
            else:
                fields.nullable[key] = None
        downgraded[key] = nullable(rewriter, Part(downgraded[key]), pointer).downgraded
    if merged := [key for key in optional if key in fields.null_is_omitted]:
        rewriter.record_change(
            pointer, "narrowed", f"null for {quoted(merged)} comes back as left out"
        )
    fields.optional = set(optional)
    needed = fields.optional.union(out.get("required", ()))
    out["required"] = [key for key in downgraded if key in needed]


def explain_nulls(rewriter: Rewriter, out: Json, fields: Fields, root: bool) -> None:
    """Says what null means, and gives the fields that may really be null a way to say so."""
    if not fields.nullable:
        if root or not rewriter.root_has_optional:  # once is enough
            rewriter.append_description(out, "Null omits a field.")
        return
    key = fields.nulls_key = unused_name("set_to_null", out["properties"])
    clearable = list(fields.nullable)
    policy, traits = rewriter.policy, literal_traits(clearable)
    unspelt = policy.drops("enum") or rewriter.attempt.longest_enum < len(clearable)
    unspelt = unspelt or any(policy.calls_for(rewrites.LABEL_MEMBERS, trait) for trait in traits)
    names = {"type": "string"} | ({} if unspelt else {"enum": clearable})
    out["properties"][key] = {"type": "array", "items": names}
    out["required"] = [*out["required"], key]
    rewriter.append_description(out, f"Null omits a field; to clear it, use {key}.")
