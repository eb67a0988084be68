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


def lower_member(rewriter: Rewriter, node: Any, at: str, name: str) -> Part | None:
    """The property `name` of the object at `at`. A choice of types with no share is JSON text."""
    fitting, key = rewriter.attempt.fitting, (at, name)
    if fitting and fitting.plan and key in fitting.choices and fitting.plan[key] != "unions":
        pointer = rewriter.modern.origins.get(id(node), at)
        return in_words(rewriter, as_object(node), pointer, "strict mode takes no more unions")
    return rewriter.lower(node, at)


def note_entries(rewriter: Rewriter, value: Json, at: str, name: str) -> None:
    """Notes the value of a map's entries, which only JSON text can take out of the budget."""
    if rewriter.attempt.fitting and _is_union(value):
        rewriter.parameters.append(Parameter((at, name), ("unions",), is_choice=True))


def note_properties(rewriter: Rewriter, out: Json, fields: Fields, at: str) -> None:
    """Notes the properties of an object that the budgets count."""
    optional = set(optional_names(out))
    for name, key in fields.sent_as.items():
        shown = out["properties"][key]
        is_union, value = _is_union(shown), _without_null(shown)
        if is_union or key in optional:
            omits = key in optional and key in fields.may_omit_null
            budgets = _budgets(rewriter, is_union, can_drop_null=omits and value is not None)
            is_list = "array" in types_of(value or {})
            is_choice = is_union and value is None
            rewriter.parameters.append(Parameter((at, name), budgets, is_choice, is_list))


def _budgets(rewriter: Rewriter, is_union: bool, can_drop_null: bool) -> tuple[Budget, ...]:
    if rewriter.policy.requires_all:
        return ("unions",)
    if not is_union:
        return ("optional", "unions")
    return ("unions", "optional") if can_drop_null else ("unions",)


def follow_plan(rewriter: Rewriter, plan: Plan, out: Json, fields: Fields, at: str) -> None:
    """Makes each property of an object draw on no budget but the one that the plan gives it."""
    shares = {key: plan[at, name] for name, key in fields.sent_as.items() if (at, name) in plan}
    if rewriter.policy.requires_all:
        require_all(rewriter, out, fields, at)
    elif going := [key for key in optional_names(out) if shares.get(key, "optional") != "optional"]:
        require(rewriter, out, fields, going, at)
    _drop_nulls(rewriter, out, fields, at)
    _send_as_lists(rewriter, out, fields, [key for key in shares if shares[key] is None], at)
    for key in fields.optional | fields.listed:  # its new form says how to give no value
        if out["properties"][key].get("default", True) is None:
            out["properties"][key] = without(out["properties"][key], "default")


def _drop_nulls(rewriter: Rewriter, out: Json, fields: Fields, at: str) -> None:
    """Where null is as good as left out, an optional property needs no union with it."""
    shown, dropped = out.get("properties", {}), []
    for key in filter(fields.may_omit_null.__contains__, optional_names(out)):
        if _is_union(shown[key]) and (value := _without_null(shown[key])):
            shown[key] = value
            dropped.append(key)
    if dropped:
        fields.null_is_omitted.update(dropped)
        rewriter.record_effect("reversible")  # since `encode` has work to do
        rewriter.record_change(at, "narrowed", f"null for {quoted(dropped)} is sent as left out")


def _send_as_lists(rewriter: Rewriter, out: Json, fields: Fields, keys: list[str], at: str) -> None:
    """Sends a value or null as a list of one item or none, which is no union."""
    shown, listed = out.get("properties", {}), []
    for key in keys:
        if _is_union(shown[key]) and (value := _without_null(shown[key])):
            shown[key], fields.codecs[key] = _as_list(rewriter, value, fields.codecs.get(key), at)
            listed.append(key)
    if listed:
        fields.listed = set(listed)
        message = f"sent {quoted(listed)} as a list of one item, or of none for null"
        rewriter.record_change(at, "reversible", f"{message}, to fit strict mode's budgets")
        message = "that such a list has no second item is checked on return"
        rewriter.record_change(at, "checked-locally", message)


def _as_list(rewriter: Rewriter, value: Json, codec: Codec | None, at: str) -> Part:
    outer = {keyword: held for keyword, held in value.items() if keyword in ANNOTATIONS}
    shown = {"type": "array", "items": without(value, *outer)} | outer
    rewriter.append_description(shown, "Give one item, or [] for no value.")
    return rewriter.finish(Part(shown, OneItem(codec)), at)


def _is_union(shown: Any) -> bool:
    return type(shown) is dict and ("anyOf" in shown or len(types_of(shown)) > 1)


def _without_null(shown: Any) -> Json | None:
    """A node that no longer takes null by a union. None if it would still be a union."""
    if type(shown) is not dict:
        return None
    if "anyOf" in shown:
        values = [branch for branch in shown["anyOf"] if not is_null(branch)]
        if len(values) != 1 or not asks_only(shown, "anyOf"):
            return None
        value = _without_null(values[0])
        return value and laid_over(value, without(shown, "anyOf"))
    if not _is_union(shown):
        return shown
    types = [name for name in types_of(shown) if name != "null"]
    if len(types) > 1:
        return None
    value = shown | {"type": types[0]}
    if "enum" in value:
        value["enum"] = [member for member in value["enum"] if member is not None]
    return value
