"""Maps, as lists of keys and values."""

from typing import Any

from schemalint.downgrade.codec import (
    Codec,
    Decoding,
    Encoding,
    Fault,
    Part,
    Unfit,
    decode,
    encode,
    locate,
)
from schemalint.downgrade.rewriter import Rewriter
from schemalint.downgrade.rewrites import uncounted
from schemalint.downgrade.rewrites.json_text import nothing
from schemalint.jsondata import Json, Steps, without
from schemalint.schema.keywords import OTHER_KEYS
from schemalint.schema.merge import merge
from schemalint.text import show

_ANY_KEY = "*"  # the name that a map's values go by in a plan for the budgets


class Entries(Codec):
    """A map, sent as a list of objects with a key and a value."""

    label = "entries"

    def __init__(self, key: Codec | None, value: Codec | None) -> None:
        self.key, self.value = key, value

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is dict:  # sent as the map that it is
            return {key: decode(self.value, item, decoding) for key, item in sent.items()}
        if type(sent) is not list:
            return sent if sent is None else Fault("expected a list of entries", decoding)
        restored = {}
        for entry in sent:
            if type(entry) is not dict or entry.keys() != {"key", "value"}:
                return Fault('expected each entry to be an object with "key" and "value"', decoding)
            key = decode(self.key, entry["key"], decoding)
            if type(key) is not str:
                return (
                    key
                    if type(key) is Fault
                    else Fault("expected each key to be a string", decoding)
                )
            if key in restored:
                return Fault(f"the key {show(key)} is given twice; give it once", decoding)
            restored[key] = decode(self.value, entry["value"], decoding)
        return restored

    def encode(self, value: Any, encoding: Encoding) -> Any:
        if type(value) is dict:
            return [
                {
                    "key": encode(self.key, key, encoding),
                    "value": encode(self.value, item, encoding),
                }
                for key, item in value.items()
            ]
        if value is not None:
            raise Unfit
        return None

    def locate(self, sent: Any, steps: Steps) -> Steps:
        for index, entry in enumerate(sent if type(sent) is list and steps else ()):
            if type(entry) is dict and decode(self.key, entry.get("key"), Decoding()) == steps[0]:
                return (index, "value", *locate(self.value, entry.get("value"), steps[1:]))
        return () if type(sent) is list else steps


def lower_map(rewriter: Rewriter, node: Json, others: Any, pointer: str) -> Part:
    rewriter.record_change(pointer, "reversible", "sent the keys and values as a list of entries")
    names = merge({"type": "string"}, node.get("propertyNames", True))
    out = without(node, "properties", "required", "propertyNames", "minProperties", "maxProperties")
    keyed = out.get("patternProperties") or {}
    closed = out.get("additionalProperties") is False
    if len(keyed) == 1 and closed and names and "pattern" not in names:
        names = names | {"pattern": next(iter(keyed))}  # simply what every key has to match
    elif keyed:
        rewriter.move_to_description(out, ["patternProperties", "additionalProperties"], pointer)
    rewriter.move_to_description(out, ["dependentRequired"], pointer)
    key = rewriter.lower(names, pointer) or Part({"type": "string"})
    value = uncounted.lower_member(rewriter, others, pointer, _ANY_KEY) or nothing(
        rewriter, pointer
    )
    uncounted.note_entries(rewriter, value.downgraded, pointer, _ANY_KEY)
    entry = rewriter.closed_object({"key": key.downgraded, "value": value.downgraded})
    out = without(out, *OTHER_KEYS) | {"type": "array", "items": entry}
    for ours, theirs in (("minItems", "minProperties"), ("maxItems", "maxProperties")):
        if theirs in node:
            out[ours] = node[theirs]
    rewriter.append_description(out, "One entry for each key.")
    return rewriter.finish(Part(out, Entries(key.codec, value.codec)), pointer)
