"""Spells a lowered schema in the OpenAPI dialect."""

from typing import Any

from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json, distinct, without
from schemalint.linting import rewrites
from schemalint.schema.keywords import is_null, types_of
from schemalint.schema.walk import map_children


def spell(node: Any, policy: Policy) -> Any:
    if type(node) is not dict:
        return node
    out = map_children(node, lambda child: spell(child, policy))
    if "anyOf" in out:
        return _spell_union(out, policy)
    if types := types_of(out):
        out["type"] = next((name for name in types if name != "null"), "null").upper()
    if len(types) > 1:
        out["nullable"] = True
        if "enum" in out:
            out["enum"] = [member for member in out["enum"] if member is not None]
    return out


def _spell_union(out: Json, policy: Policy) -> Json:
    branches = distinct(branch for branch in out["anyOf"] if not is_null(branch))
    outer = without(out, "anyOf")
    if branches and any(map(is_null, out["anyOf"])):
        outer["nullable"] = True
    if len(branches) <= 1:
        return laid_over(branches[0] if branches else {"type": "NULL"}, outer)
    if policy.calls_for(rewrites.ISOLATE_ANY_OF, "nullable"):
        return {"anyOf": [laid_over(branches[0], outer), *branches[1:]]}
    return {"anyOf": branches} | outer
