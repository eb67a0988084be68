"""Arrays, and tuples as arrays whose order is told."""

from typing import TYPE_CHECKING, Any

from schemalint.downgrade.codec import Codec, Decoding, Encoding, Part, Unfit
from schemalint.downgrade.widen import any_of
from schemalint.jsondata import Json, Steps
from schemalint.schema.merge import without

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper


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


def lower_array(reshaper: "Reshaper", node: Json, at: str) -> Part:
    out = dict(node)
    if "prefixItems" in node:
        _even_out_tuple(reshaper, out, at)
    item = reshaper.lower(out.get("items", True), at)
    if item is None:
        out["maxItems"], item = 0, Part({"type": "string"})
        reshaper.note(at, "equivalent", "allowed no items, since no value can be one")
    out["items"] = item.shown
    if "contains" in out or "unevaluatedItems" in out:  # they speak of items in their old shape
        reshaper.tell(out, ["contains", "unevaluatedItems"], at)
    return Part(out, item.codec and Items(item.codec))


def _even_out_tuple(reshaper: "Reshaper", out: Json, at: str) -> None:
    """Gives every position the same schema, which allows what any position did."""
    fixed, rest = out["prefixItems"], out.get("items", True)
    ends = out.get("unevaluatedItems") is False and out.keys().isdisjoint(("items", "contains"))
    if rest is False or ends:
        out["maxItems"] = min(out.get("maxItems", len(fixed)), len(fixed))
    schemas = fixed if out.get("maxItems", len(fixed) + 1) <= len(fixed) else [*fixed, rest]
    out["items"] = any_of(schemas)
    texts = [type(s) is dict and (s.get("description") or s.get("title")) for s in fixed]
    if all(texts):
        reshaper.say(out, f"In order: {'; '.join(str(text).rstrip('.') for text in texts)}.")
    if type(out["items"]) is dict and all(out["items"] == schema for schema in schemas):
        del out["prefixItems"]
        reshaper.note(at, "equivalent", "wrote the tuple as a list of one kind of item")
    else:
        if out["items"] is schemas[0] and type(schemas[0]) is dict:
            out["items"] = without(schemas[0], "title", "description")
        reshaper.tell(out, ["prefixItems"], at)
