"""Property keys that a target refuses. `Fields` maps the new ones back."""

from collections.abc import Callable
from functools import lru_cache

from schemalint.downgrade.codec import Part
from schemalint.downgrade.describe import as_json
from schemalint.downgrade.names import rename
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.fields import Fields
from schemalint.jsondata import Json, escape
from schemalint.linting import rewrites
from schemalint.schema.keywords import names_in
from schemalint.schema.values import as_object
from schemalint.targets import pattern_test
from schemalint.text import show


@lru_cache(maxsize=1024)
def _key_test(policy: Policy, place: str, invites: bool) -> Callable[[str], object]:
    values = (place, "open") if invites else (place,)
    facts = policy.facts
    return pattern_test([fact for value in values for fact in facts(rewrites.RENAME_KEY, value)])


def rename_keys(rewriter: Rewriter, out: Json, fields: Fields, place: str, pointer: str) -> None:
    allows = _key_test(rewriter.policy, place, fields.invites)
    if all(map(allows, fields.sent_as)):
        return
    undeclared = set(out.get("required", ())).difference(fields.sent_as)
    renamed = rename(
        fields.sent_as, lambda key: key not in undeclared and allows(key), "field", fields.invites
    )
    for old, new in renamed.items():
        of_key = f"{pointer}/properties/{escape(old)}"
        rewriter.record_change(of_key, "reversible", f"renamed the key to {show(new)}")
        downgraded = dict(as_object(out["properties"][old]))
        rewriter.append_description(downgraded, f"Stands for {as_json(old)}.")
        out["properties"][old] = rewriter.finish(Part(downgraded), of_key).downgraded

    def new_keys(keyed: Json) -> Json:
        return {renamed.get(name, name): held for name, held in keyed.items()}

    def new_names(names: list[str]) -> list[str]:
        return [renamed.get(name, name) for name in names]

    fields.sent_as |= renamed
    fields.renamed = {new: old for old, new in renamed.items()}
    out["properties"], fields.codecs = new_keys(out["properties"]), new_keys(fields.codecs)
    for keyword in out.keys() & {"required", "propertyOrdering"}:
        out[keyword] = new_names(names_in(out[keyword]))
    if needs := out.get("dependentRequired"):
        out["dependentRequired"] = new_keys({key: new_names(own) for key, own in needs.items()})
