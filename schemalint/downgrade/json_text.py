"""The last resort: a value carried as a string of JSON."""

import json
from typing import TYPE_CHECKING, Any

from schemalint import jsondata
from schemalint.downgrade.codec import Codec, Decoding, Encoding, Fault, Part
from schemalint.downgrade.describe import as_json
from schemalint.jsondata import Json
from schemalint.schema.keywords import CONSTRAINTS
from schemalint.text import clip

if TYPE_CHECKING:
    from schemalint.downgrade.reshape import Reshaper


class JsonText(Codec):
    label = "json"

    def decode(self, sent: Any, decoding: Decoding) -> Any:
        if type(sent) is not str:
            return sent
        try:
            return jsondata.parse(sent.encode())
        except ValueError as error:
            try:
                if decoding.rescue:
                    return decoding.rescue(sent)
            except ValueError:
                pass
            return Fault(f"expected a string of valid JSON, but it is not: {error}", decoding)

    def encode(self, value: Any, encoding: Encoding) -> Any:
        return json.dumps(value, ensure_ascii=False)


JSON_TEXT = JsonText()


def as_text(reshaper: "Reshaper", node: Any, at: str, why: str, sketch: str | None = None) -> Part:
    own: Json = node if type(node) is dict else {}
    shown = {"type": "string"} | {key: own[key] for key in ("title", "description") if key in own}
    sketch = sketch or reshaper.describer.sketch(node)
    example = r' Put quotes around a string: "\"text\"".' if sketch == "any value" else ""
    reshaper.say(shown, f"Write this as JSON text: {sketch}.{example}")
    if own.get("default") is not None:
        reshaper.say(shown, f"Default: {clip(as_json(own['default']), 200)}.")
    reshaper.note(at, "reversible", f"carried as JSON text, since {why}")
    asked = CONSTRAINTS.intersection(key for key, value in own.items() if value not in (True, {}))
    if asked - {"type"}:
        reshaper.note(at, "checked-locally", "what the JSON text holds is checked on return")
    return Part(reshaper.sift(shown, at), JSON_TEXT)
