"""The last resort: a value that is only described, and goes as JSON text if it needs a type."""

import json
from typing import Any

from schemalint import jsondata
from schemalint.downgrade.codec import Codec, Decoding, Encoding, Fault, Part
from schemalint.downgrade.policy import Policy
from schemalint.downgrade.rewriter import Reshaped, Rewriter
from schemalint.jsondata import Json
from schemalint.schema.draft2020 import ROOT
from schemalint.schema.keywords import CONSTRAINTS

_BRIEF = 100  # characters; a shorter sketch is repeated, and a longer one is referred to by name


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


def as_text(
    rewriter: Rewriter, node: Json, pointer: str, why: str, sketch: str | None = None
) -> Part:
    rewriter.record_change(pointer, "reversible", f"carried as JSON text, since {why}")
    sketch = sketch or rewriter.describer.sketch(node)
    example = r' Quote a string: "\"text\"".' if sketch == "any value" else ""
    downgraded = _described(rewriter, node, f"Write as JSON text: {sketch}.{example}")
    asked = CONSTRAINTS.intersection(key for key, value in node.items() if value not in (True, {}))
    if asked - {"type"}:
        message = "what the JSON text holds is checked on return"
        rewriter.record_change(pointer, "checked-locally", message)
    return rewriter.finish(Part({"type": "string"} | downgraded, JSON_TEXT), pointer)


def in_words(
    rewriter: Rewriter, node: Json, pointer: str, why: str, name: str | None = None
) -> Part:
    """A node that is only described. `name` is its definition's, which is spelt out just once."""
    if rewriter.verbatim and rewriter.policy.needs_types:
        raise Reshaped  # before the definition counts as spelt out
    label = "the whole" if name == ROOT else name
    if name in rewriter.sketched:
        sketch = f"{label}, as defined elsewhere here"
    elif len(sketch := rewriter.describer.sketch(node)) > _BRIEF and name and not rewriter.verbatim:
        rewriter.sketched.add(name)
        sketch = f"{label}, which is {sketch}"
    if rewriter.policy.needs_types:
        return as_text(rewriter, node, pointer, why, sketch)
    rewriter.record_change(pointer, "checked-locally", f"only described it, since {why}")
    return rewriter.finish(Part(_described(rewriter, node, f"This is {sketch}.")), pointer)


def can_say_nothing(policy: Policy) -> bool:
    return not (policy.drops("not") or policy.needs_types)


def nothing(rewriter: Rewriter, pointer: str) -> Part:
    """A node for a place that has to have one, though no value satisfies it."""
    if not can_say_nothing(rewriter.policy):
        return in_words(rewriter, {"not": {}}, pointer, "no value satisfies it")
    return Part({"not": {}})


def _described(rewriter: Rewriter, node: Json, sentence: str) -> Json:
    downgraded: Json = {key: node[key] for key in ("title", "description") if key in node}
    default = rewriter.describer.sentence("default", node) if "default" in node else None
    rewriter.append_description(downgraded, sentence, *([default] if default else []))
    return downgraded
