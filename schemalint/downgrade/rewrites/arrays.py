"""Arrays, and tuples as arrays whose order is only described."""

from typing import Any

from schemalint.downgrade.codec import Codec, Decoding, Encoding, Part, Unfit
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import layers
from schemalint.downgrade.widen import any_of
from schemalint.jsondata import Json, Steps, same, without
from schemalint.linting import rewrites
from schemalint.schema.keywords import types_of


class Items(Codec):
    keeps_shape = True

    def __init__(self, item: Codec) -> None:
        self.item = item

    def member(self, key: str) -> tuple[Codec | None, bool]:
        return self.item, False

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not list:
            return sent
        decode = self.item.decode
        return [decode(item, decoding) for item in sent]

    def encode(self, value: Any, encoding: Encoding) -> Any:
        if type(value) is list:
            return [self.item.encode(item, encoding) for item in value]
        if value is not None:
            raise Unfit
        return None

    def locate(self, sent: Any, steps: Steps) -> Steps:
        if type(sent) is list and steps and type(steps[0]) is int and steps[0] < len(sent):
            return (steps[0], *self.item.locate(sent[steps[0]], steps[1:]))
        return steps


def lower_array(rewriter: Rewriter, node: Json, pointer: str) -> Part:
    out, policy = dict(node), rewriter.policy
    if "prefixItems" in out and not layers.keeps(rewriter, "prefixItems"):
        _even_out_tuple(rewriter, out, pointer)
    if "items" not in out:
        wanted = policy.needs_types or rewrites.ADD_ITEMS in policy.rewrites
        if not (wanted and "array" in types_of(out)):
            return Part(out)
        loosens = "unevaluatedItems" in rewriter.normalised.schema.keywords
        rewriter.record_change(
            pointer, "checked-locally" if loosens else "equivalent", 'added "items"'
        )
        rewriter.move_to_description(out, ["unevaluatedItems"], pointer)
    items = out.get("items", {})
    if type(items) is bool:
        refused = policy.calls_for(rewrites.SPELL_BOOLEAN, "items") and "prefixItems" not in out
        if not (refused or policy.needs_types):
            return Part(out)
        rewriter.record_change(pointer, "equivalent", 'wrote the schema of "items" as an object')
    item = rewriter.lower(items, pointer)
    if item is None:
        most = len(out.get("prefixItems", ()))
        out["maxItems"], item = min(most, out.get("maxItems", most)), Part({"type": "string"})
        message = "allowed no further items, since no value can be one"
        rewriter.record_change(pointer, "equivalent", message)
    out["items"] = item.downgraded
    return Part(out, item.codec and Items(item.codec))


def _even_out_tuple(rewriter: Rewriter, out: Json, pointer: str) -> None:
    """Gives every position the same schema, which allows what any position did."""
    fixed, rest = out["prefixItems"], out.get("items", True)
    ends = out.get("unevaluatedItems") is False and out.keys().isdisjoint(("items", "contains"))
    if rest is False or ends:
        out["maxItems"] = min(out.get("maxItems", len(fixed)), len(fixed))
    schemas = fixed if out.get("maxItems", len(fixed) + 1) <= len(fixed) else [*fixed, rest]
    out["items"] = any_of(schemas)
    texts = [type(s) is dict and (s.get("description") or s.get("title")) for s in fixed]
    if all(texts):
        in_order = "; ".join(str(text).rstrip(".") for text in texts)
        rewriter.append_description(out, f"In order: {in_order}.")
    if type(out["items"]) is dict and all(same(out["items"], schema) for schema in schemas):
        del out["prefixItems"]
        rewriter.record_change(
            pointer, "equivalent", "wrote the tuple as a list of one kind of item"
        )
    else:
        if out["items"] is schemas[0] and type(schemas[0]) is dict:
            out["items"] = without(schemas[0], "title", "description")
        rewriter.move_to_description(out, ["prefixItems"], pointer)
    rewriter.move_to_description(out, ["unevaluatedItems"], pointer)
