"""Forms for an output's properties that strict mode's budgets count less, or not at all."""

from typing import Any

from schemalint.downgrade.budgets import Budget, Parameter, Plan
from schemalint.downgrade.codec import (
    Codec,
    Decoding,
    Encoding,
    Fault,
    Part,
    decode,
    encode,
    locate,
)
from schemalint.downgrade.describe import laid_over
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites.fields import Fields
from schemalint.downgrade.rewrites.json_text import in_words
from schemalint.downgrade.rewrites.optional import require, require_all
from schemalint.downgrade.widen import asks_only
from schemalint.jsondata import Json, Steps, without
from schemalint.schema.keywords import ANNOTATIONS, is_null, types_of
from schemalint.schema.measure import optional_names
from schemalint.schema.values import as_object
from schemalint.text import quoted


class OneItem(Codec):
    """A value sent as the only item of a list. `Fields` reads the empty list as null."""

    def __init__(self, inner: Codec | None) -> None:
        self.inner = inner

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not list:
            return decode(self.inner, sent, decoding)
        if len(sent) != 1:
            return Fault(f"expected at most one item, but got {len(sent)}", decoding)
        return decode(self.inner, sent[0], decoding)

    def encode(self, value: Any, encoding: Encoding) -> Any:
        sent = encode(self.inner, value, encoding)
        return None if sent is None else [sent]

    def locate(self, sent: Any, steps: Steps) -> Steps:
        if type(sent) is not list:
            return locate(self.inner, sent, steps)
        return (0, *locate(self.inner, sent[0], steps)) if len(sent) == 1 else ()


def lower_member(rewriter: Rewriter, node: Any, pointer: str, name: str) -> Part | None:
    """One property of the object at `pointer`. A choice of types with no share is JSON text."""
    fitting, key = rewriter.attempt.fitting, (pointer, name)
    if fitting and fitting.plan and key in fitting.choices and fitting.plan[key] != "unions":
        origin = rewriter.normalised.origins.get(id(node), pointer)
        return in_words(rewriter, as_object(node), origin, "strict mode takes no more unions")
    return rewriter.lower(node, pointer)


def note_entries(rewriter: Rewriter, value: Json, pointer: str, name: str) -> None:
    """Notes the value of a map's entries, which only JSON text can take out of the budget."""
    if rewriter.attempt.fitting and _is_union(value):
        rewriter.parameters.append(Parameter((pointer, name), ("unions",), is_choice=True))


def note_properties(rewriter: Rewriter, out: Json, fields: Fields, pointer: str) -> None:
    """Notes the properties of an object that the budgets count."""
    optional = set(optional_names(out))
    for name, key in fields.sent_as.items():
        downgraded = out["properties"][key]
        is_union, value = _is_union(downgraded), _without_null(downgraded)
        if is_union or key in optional:
            omits = key in optional and key in fields.may_omit_null
            budgets = _budgets(rewriter, is_union, can_drop_null=omits and value is not None)
            is_list = "array" in types_of(value or {})
            is_choice = is_union and value is None
            rewriter.parameters.append(Parameter((pointer, name), budgets, is_choice, is_list))


def _budgets(rewriter: Rewriter, is_union: bool, can_drop_null: bool) -> tuple[Budget, ...]:
    if rewriter.policy.requires_all:
        return ("unions",)
    if not is_union:
        return ("optional", "unions")
    return ("unions", "optional") if can_drop_null else ("unions",)


def follow_plan(rewriter: Rewriter, plan: Plan, out: Json, fields: Fields, pointer: str) -> None:
    """Makes each property of an object draw on no budget but the one that the plan gives it."""
    shares = {
        key: plan[pointer, name] for name, key in fields.sent_as.items() if (pointer, name) in plan
    }
    if rewriter.policy.requires_all:
        require_all(rewriter, out, fields, pointer)
    elif going := [key for key in optional_names(out) if shares.get(key, "optional") != "optional"]:
        require(rewriter, out, fields, going, pointer)
    _drop_nulls(rewriter, out, fields, pointer)
    _send_as_lists(rewriter, out, fields, [key for key in shares if shares[key] is None], pointer)
    for key in fields.optional | fields.listed:  # its new form says how to give no value
        if out["properties"][key].get("default", True) is None:
            out["properties"][key] = without(out["properties"][key], "default")


def _drop_nulls(rewriter: Rewriter, out: Json, fields: Fields, pointer: str) -> None:
    """Where null is as good as left out, an optional property needs no union with it."""
    downgraded, dropped = out.get("properties", {}), []
    for key in filter(fields.may_omit_null.__contains__, optional_names(out)):
        if _is_union(downgraded[key]) and (value := _without_null(downgraded[key])):
            downgraded[key] = value
            dropped.append(key)
    if dropped:
        fields.null_is_omitted.update(dropped)
        rewriter.record_effect("reversible")  # since `encode` has work to do
        rewriter.record_change(
            pointer, "narrowed", f"null for {quoted(dropped)} is sent as left out"
        )


def _send_as_lists(
    rewriter: Rewriter, out: Json, fields: Fields, keys: list[str], pointer: str
) -> None:
    """Sends a value or null as a list of one item or none, which is no union."""
    downgraded, listed = out.get("properties", {}), []
    for key in keys:
        if _is_union(downgraded[key]) and (value := _without_null(downgraded[key])):
            downgraded[key], fields.codecs[key] = _as_list(
                rewriter, value, fields.codecs.get(key), pointer
            )
            listed.append(key)
    if listed:
        fields.listed = set(listed)
        message = f"sent {quoted(listed)} as a list of one item, or of none for null"
        rewriter.record_change(pointer, "reversible", f"{message}, to fit strict mode's budgets")
        message = "that such a list has no second item is checked on return"
        rewriter.record_change(pointer, "checked-locally", message)


def _as_list(rewriter: Rewriter, value: Json, codec: Codec | None, pointer: str) -> Part:
    outer = {keyword: held for keyword, held in value.items() if keyword in ANNOTATIONS}
    downgraded = {"type": "array", "items": without(value, *outer)} | outer
    rewriter.append_description(downgraded, "Give one item, or [] for no value.")
    return rewriter.finish(Part(downgraded, OneItem(codec)), pointer)


def _is_union(downgraded: Any) -> bool:
    return type(downgraded) is dict and ("anyOf" in downgraded or len(types_of(downgraded)) > 1)


def _without_null(downgraded: Any) -> Json | None:
    """A node that no longer takes null by a union. None if it would still be a union."""
    if type(downgraded) is not dict:
        return None
    if "anyOf" in downgraded:
        values = [branch for branch in downgraded["anyOf"] if not is_null(branch)]
        if len(values) != 1 or not asks_only(downgraded, "anyOf"):
            return None
        value = _without_null(values[0])
        return value and laid_over(value, without(downgraded, "anyOf"))
    if not _is_union(downgraded):
        return downgraded
    types = [name for name in types_of(downgraded) if name != "null"]
    if len(types) > 1:
        return None
    value = downgraded | {"type": types[0]}
    if "enum" in value:
        value["enum"] = [member for member in value["enum"] if member is not None]
    return value
