"""Objects: their declared properties, and the other keys that they invite."""

from typing import Any

from schemalint.downgrade.codec import Part
from schemalint.downgrade.names import unused_name
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import layers, uncounted
from schemalint.downgrade.rewrites.fields import Fields
from schemalint.downgrade.rewrites.json_text import can_say_nothing, in_words, nothing
from schemalint.downgrade.rewrites.keys import rename_keys
from schemalint.downgrade.rewrites.maps import lower_map
from schemalint.downgrade.rewrites.optional import explain_nulls, require_all, required_first
from schemalint.downgrade.rewrites.patterns import takes_pattern
from schemalint.downgrade.widen import is_free, other_values
from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.schema.keywords import OTHER_KEYS
from schemalint.schema.merge import schema_for_key
from schemalint.schema.values import as_object
from schemalint.text import quoted, show

_ABOUT_KEYS_AS_WRITTEN = ("minProperties", "maxProperties", "dependentRequired")
_NEED_DECLARED_KEYS = (
    rewrites.DECLARE_REQUIRED,
    rewrites.CLOSE_OBJECT,
    rewrites.OPEN_OBJECT,
    rewrites.MAP_AS_ENTRIES,
    rewrites.EMPTY_OBJECT_AS_TEXT,
    rewrites.REQUIRE_ALL,
)


def lower_object(rewriter: Rewriter, node: Json, pointer: str, root: bool = False) -> Part:
    policy, declares = rewriter.policy, bool(node.get("properties")) or root
    others = other_values(node, declares)
    as_entries = others is not False and not _takes_other_keys(policy, others, root)
    if as_entries and not declares and (whole := _lower_map(rewriter, node, others, pointer)):
        return whole
    out, fields = dict(node), Fields()
    fields.invites = others is not False and not as_entries
    _lower_properties(rewriter, out, fields, pointer, root)
    if others is False and not (root or policy.can_close or out.get("properties")):
        return in_words(rewriter, node, pointer, "the target has no empty object")
    _require(rewriter, node, out, fields, pointer, root)
    if others is False:
        _close(rewriter, out, pointer, root)
    elif as_entries:
        _add_entries(rewriter, out, fields, others, pointer)
    else:
        _lower_others(rewriter, out, fields, others, pointer)
    return (
        _with_fields(rewriter, out, fields, pointer, root)
        if fields.changes_anything()
        else Part(out)
    )


def _require(
    rewriter: Rewriter, node: Json, out: Json, fields: Fields, pointer: str, root: bool
) -> None:
    """Requires the properties that may not be optional, by the target's rules or its budgets."""
    fitting = rewriter.attempt.fitting
    if not (fitting or rewriter.policy.requires_all):
        return
    if names := rewriter.attempt.null_is_omitted.among(node.get("properties", {}), root):
        fields.may_omit_null = {key for name, key in fields.sent_as.items() if name in names}
    if fitting and fitting.plan is not None:
        uncounted.follow_plan(rewriter, fitting.plan, out, fields, pointer)
        return
    if fitting:
        uncounted.note_properties(rewriter, out, fields, pointer)
    if rewriter.policy.requires_all:
        require_all(rewriter, out, fields, pointer)


def _with_fields(rewriter: Rewriter, out: Json, fields: Fields, pointer: str, root: bool) -> Part:
    """Finishes an object whose values are translated, and tells the model what it has to know."""
    if fields.nullable or fields.optional - fields.listed:
        explain_nulls(rewriter, out, fields, root)
    if fields.optional or fields.others_key:
        rewriter.move_to_description(out, _ABOUT_KEYS_AS_WRITTEN, pointer)
    if rewrites.REQUIRED_FIRST in rewriter.policy.rewrites and _is_fitted(rewriter):
        required = out.get("required", ())
        out["properties"] = required_first(rewriter, out["properties"], required, pointer)
    fields.keeps_shape = not (fields.renamed or fields.others or fields.nulls_key or fields.listed)
    return Part(out, fields)


def _is_fitted(rewriter: Rewriter) -> bool:
    fitting = rewriter.attempt.fitting
    return fitting is not None and fitting.plan is not None


def _takes_other_keys(policy: Policy, others: Any, root: bool) -> bool:
    """Whether undeclared keys can stay keys of the object."""
    on = policy.rewrites
    if root and rewrites.ROOT_KEYS_AS_ENTRIES in on:
        return False
    if policy.closes or (rewrites.MAP_AS_ENTRIES in on and not is_free(others)):
        return False
    return policy.can_close or not (policy.narrows or rewrites.EMPTY_OBJECT_AS_TEXT in on)


def _lower_map(rewriter: Rewriter, node: Json, others: Any, pointer: str) -> Part | None:
    """An object with no properties, as JSON text or entries. None if it requires some key."""
    if is_free(others):
        return in_words(rewriter, node, pointer, "any key may hold any value")
    return None if node.get("required") else lower_map(rewriter, node, others, pointer)


def _lower_properties(
    rewriter: Rewriter, out: Json, fields: Fields, pointer: str, root: bool
) -> None:
    on, required = rewriter.policy.rewrites, out.get("required", ())
    declared = _with_required(rewriter, out, pointer) if required else out.get("properties", {})
    if rewrites.REQUIRED_FIRST in on:
        declared = required_first(rewriter, declared, required, pointer)
    downgraded = _lowered(rewriter, declared, out, fields, pointer)
    if downgraded or "properties" in out:
        out["properties"] = downgraded
    elif rewriter.policy.closes or (root and rewrites.ADD_ROOT_PROPERTIES in on):
        out["properties"] = downgraded
        rewriter.record_change(pointer, "equivalent", 'added an empty "properties"')
    if downgraded and rewrites.RENAME_KEY in on:
        rename_keys(rewriter, out, fields, "root" if root else "nested", pointer)


def _with_required(rewriter: Rewriter, node: Json, pointer: str) -> Json:
    """The node's properties, with those that only `required` names if they have to be declared."""
    policy, declared = rewriter.policy, node.get("properties", {})
    missing = [name for name in node["required"] if name not in declared]
    if not missing or policy.rewrites.isdisjoint(_NEED_DECLARED_KEYS):
        return dict(declared)
    loosens = "unevaluatedProperties" in rewriter.normalised.schema.keywords
    message = f"declared {quoted(missing)}, which it requires"
    rewriter.record_change(pointer, "checked-locally" if loosens else "equivalent", message)
    added = {name: schema_for_key(node, name) for name in missing}
    return dict(declared) | {name: {} if own is True else own for name, own in added.items()}


def _lowered(rewriter: Rewriter, declared: Json, out: Json, fields: Fields, pointer: str) -> Json:
    """Each declared property, downgraded. One that no value satisfies may be left out."""
    downgraded: Json = {}
    for name, child in declared.items():
        if type(child) is not dict:
            part = _lower_boolean(rewriter, child, pointer)
        elif rewriter.attempt.fitting:
            part = uncounted.lower_member(rewriter, child, pointer, name)
        else:
            part = rewriter.lower(child, pointer)
        if part is None and (part := _unsatisfiable(rewriter, out, name, pointer)) is None:
            continue
        downgraded[name], fields.sent_as[name] = part.downgraded, name
        if part.codec:
            fields.codecs[name] = part.codec
    return downgraded


def _lower_boolean(rewriter: Rewriter, child: Any, pointer: str) -> Part | None:
    policy = rewriter.policy
    refused = policy.calls_for(rewrites.SPELL_BOOLEAN, "properties")
    refused |= policy.calls_for(rewrites.RESPELL_SHAPE, "root-property")
    if not (refused or policy.needs_types or policy.requires_all):
        return Part(child)
    rewriter.record_change(pointer, "equivalent", "wrote a boolean schema in another way")
    return rewriter.lower(child, pointer)


def _unsatisfiable(rewriter: Rewriter, node: Json, name: str, pointer: str) -> Part | None:
    """What stands for a property that no value satisfies, or None if it can go."""
    policy = rewriter.policy
    closed = policy.can_close and (policy.narrows or node.get("additionalProperties") is False)
    message = f"dropped {show(name)}, which no value satisfies"
    if name in node.get("required", ()):
        return nothing(rewriter, pointer)
    if closed and other_values(node, True) is False:
        rewriter.record_change(pointer, "equivalent", message)
    elif can_say_nothing(policy):
        return nothing(rewriter, pointer)
    else:
        rewriter.record_change(pointer, "checked-locally", message)
        rewriter.append_description(node, f"Do not give {name}.")
    return None


def _close(rewriter: Rewriter, out: Json, pointer: str, root: bool) -> None:
    """An object that invites no other key."""
    if "unevaluatedProperties" in out and not layers.keeps(rewriter, "unevaluatedProperties"):
        _spell_unevaluated(rewriter, out, False, pointer)
    if "additionalProperties" in out or "unevaluatedProperties" in out:
        return
    if rewriter.policy.narrows or (not root and _must_speak_of_others(rewriter.policy, out)):
        rewriter.record_change(pointer, "narrowed", "closed the object to undeclared keys")
        out |= {"additionalProperties": False} if rewriter.policy.can_close else {}


def _spell_unevaluated(rewriter: Rewriter, out: Json, others: Any, pointer: str) -> None:
    if layers.LAYERS.intersection(out) - layers.ON_MEMBERS or "$ref" in out:
        # What stays beside it declares further keys.
        rewriter.move_to_description(out, ["unevaluatedProperties"], pointer)
        return
    del out["unevaluatedProperties"]
    out["additionalProperties"] = others
    message = 'wrote "unevaluatedProperties" as "additionalProperties"'
    rewriter.record_change(pointer, "equivalent", message)


def _lower_others(rewriter: Rewriter, out: Json, fields: Fields, others: Any, pointer: str) -> None:
    """An object whose undeclared keys stay keys."""
    policy, keyed = rewriter.policy, out.get("patternProperties")
    keeps_patterns = layers.keeps(rewriter, "patternProperties") and all(
        takes_pattern(policy, out, pattern) for pattern in keyed or ()
    )
    if keyed and not keeps_patterns:
        rewriter.move_to_description(out, ["patternProperties", "additionalProperties"], pointer)
        out.pop("unevaluatedProperties", None)
        is_any = any(map(is_free, [others, *as_object(others).get("anyOf", ())]))
        out |= {"additionalProperties": others} if policy.can_close and not is_any else {}
    elif "unevaluatedProperties" in out and not layers.keeps(rewriter, "unevaluatedProperties"):
        _spell_unevaluated(rewriter, out, others, pointer)
    if "additionalProperties" not in out and _must_speak_of_others(policy, out):
        message = 'said what other keys hold in "additionalProperties"'
        rewriter.record_change(pointer, "equivalent", message)
        out["additionalProperties"] = True
    if type(out.get("additionalProperties")) is dict and policy.can_close:
        _lower_additional(rewriter, out, fields, pointer)


def _lower_additional(rewriter: Rewriter, out: Json, fields: Fields, pointer: str) -> None:
    policy, held = rewriter.policy, out["additionalProperties"]
    wants_true = policy.needs_types or rewrites.MAP_AS_ENTRIES in policy.rewrites
    if not (wants_true and is_free(held)):
        held, fields.others = rewriter.lower(held, pointer) or (False, None)
        if held != {} or not policy.narrows:
            out["additionalProperties"] = held
            return
    rewriter.record_change(pointer, "equivalent", 'wrote "additionalProperties" as true')
    out["additionalProperties"] = True
    if held.get("description"):
        rewriter.append_description(out, f"Each other key: {held['description']}")


def _must_speak_of_others(policy: Policy, node: Json) -> bool:
    """Whether the target would take an object that says nothing of other keys to have none."""
    empty = rewrites.EMPTY_OBJECT_AS_TEXT in policy.rewrites and not node.get("properties")
    return policy.narrows or empty


def _add_entries(rewriter: Rewriter, out: Json, fields: Fields, others: Any, pointer: str) -> None:
    """Carries the undeclared keys in one more property."""
    keywords = {key: out.pop(key) for key in OTHER_KEYS if key in out}
    entries = lower_map(rewriter, keywords | {"description": "Any other keys."}, others, pointer)
    key = fields.others_key = unused_name("other_properties", out.setdefault("properties", {}))
    out["properties"][key], fields.others = entries
    if rewriter.policy.requires_all or _is_fitted(rewriter):
        out["required"] = [*out.get("required", ()), key]
    if rewriter.policy.narrows and rewriter.policy.can_close:
        out["additionalProperties"] = False
