"""Spells a reshaped schema in the OpenAPI dialect."""

from schemalint.downgrade.describe import with_notes
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json, distinct
from schemalint.schema.keywords import is_null, types_of
from schemalint.schema.merge import without


def spell(node: Json, policy: Policy) -> Json:
    out = dict(node)
    if "properties" in out:
        out["properties"] = {
            name: spell(child, policy) for name, child in out["properties"].items()
        }
    for keyword in ("items", "additionalProperties"):
        if type(out.get(keyword)) is dict:
            out[keyword] = spell(out[keyword], policy)
    if "anyOf" in out:
        return _spell_union(out, policy)
    types = types_of(out)
    out["type"] = next((name for name in types if name != "null"), "null").upper()
    if len(types) > 1:
        out["nullable"] = True
        if "enum" in out:
            out["enum"] = [member for member in out["enum"] if member is not None]
    return out


def _spell_union(out: Json, policy: Policy) -> Json:
    branches = distinct(spell(branch, policy) for branch in out["anyOf"] if not is_null(branch))
    outer = without(out, "anyOf")
    if branches and any(map(is_null, out["anyOf"])):
        outer["nullable"] = True
    if len(branches) <= 1:
        return _laid_over(branches[0] if branches else {"type": "NULL"}, outer)
    if policy.avoids("beside-any-of", "description"):
        return {"anyOf": [_laid_over(branches[0], outer), *branches[1:]]}
    return {"anyOf": branches} | outer


def _laid_over(branch: Json, outer: Json) -> Json:
    if "description" in branch and "description" in outer:
        outer = outer | {"description": with_notes(outer["description"], [branch["description"]])}
    return branch | outer
