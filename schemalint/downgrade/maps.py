"""Maps, as lists of keys and values."""

from typing import TYPE_CHECKING, Any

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
from schemalint.downgrade.json_text import as_text
from schemalint.jsondata import Json, Steps
from schemalint.schema.merge import merge, without
from schemalint.text import show

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper

OTHER_KEYS = (
    "additionalProperties",
    "patternProperties",
    "unevaluatedProperties",
    "propertyNames",
)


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


def lower_map(reshaper: "Reshaper", node: Json, others: Any, at: str) -> Part:
    names = merge({"type": "string"}, node.get("propertyNames", True))
    key = reshaper.lower(names, at) or Part({"type": "string"})
    value = reshaper.lower(others, at) or as_text(reshaper, False, at, "no value satisfies it")
    out = without(node, "properties", "required", "propertyNames", "minProperties", "maxProperties")
    keyed = out.get("patternProperties") or {}
    if len(keyed) == 1 and out.get("additionalProperties") is False and "pattern" not in key.shown:
        # The one pattern is simply what every key has to match.
        key = reshaper.lower(merge(names, {"pattern": next(iter(keyed))}), at) or key
    elif keyed:
        reshaper.tell(out, ["patternProperties"], at)
    entry = reshaper.closed_object({"key": key.shown, "value": value.shown})
    out = without(out, *OTHER_KEYS) | {"type": "array", "items": entry}
    for ours, theirs in (("minItems", "minProperties"), ("maxItems", "maxProperties")):
        if theirs in node:
            out[ours] = node[theirs]
    reshaper.say(out, "One entry for each key.")
    reshaper.note(at, "reversible", "sent the keys and values as a list of entries")
    return Part(reshaper.sift(out, at), Entries(key.codec, value.codec))
