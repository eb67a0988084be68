"""What both ways of rewriting share: the record, and keywords that move to the description."""

import sys
from collections.abc import Iterable
from functools import partial
from typing import Any

from schemalint.downgrade.changes import Kind, Note
from schemalint.downgrade.codec import Part
from schemalint.downgrade.describe import Describer, as_json, with_notes
from schemalint.downgrade.names import rename
from schemalint.downgrade.policy import Policy
from schemalint.jsondata import Json, escape, same
from schemalint.schema import patterns
from schemalint.schema.draft2020 import Draft2020
from schemalint.schema.keywords import BOUNDS, CONSTRAINTS, COUNTS, STANDARD, types_of
from schemalint.schema.values import as_object
from schemalint.text import clip, show

# Once a keyword goes, these would say something else, or nothing.
_DEPENDENTS = {
    "if": ("then", "else"),
    "contains": ("minContains", "maxContains"),
    "maxContains": ("contains", "minContains"),
    "minContains": ("contains", "maxContains"),
    "patternProperties": ("additionalProperties",),
}
_OPENAPI_OWN = ("example", "propertyOrdering")


class Rewriter:
    def __init__(self, modern: Draft2020, policy: Policy) -> None:
        self.policy = policy
        self.definitions: Json = {}  # as shown, with the root under "#"
        self.use(modern)

    def use(self, modern: Draft2020) -> None:
        """Starts afresh on a schema."""
        self.modern, self.follow, self.origins = modern, modern.follow, modern.origins
        self.notes: list[Note] = []
        self.loosened = 0  # how many times the schema has come to accept more

    def run(self, root: Json) -> Part:
        """Rewrites a root that is a plain object, and the definitions that it needs."""
        raise NotImplementedError

    def note(self, at: str, kind: Kind, message: str) -> None:
        self.notes.append((at, kind, message))
        self.loosened += kind == "checked-locally"

    @property
    def describer(self) -> Describer:
        return Describer(self.follow)

    def closed_object(self, properties: Json) -> Json:
        closed = {"additionalProperties": False} if self.policy.can_close else {}
        return {"type": "object", "properties": properties, "required": list(properties), **closed}

    def say(self, out: Json, *sentences: str) -> None:
        out["description"] = with_notes(out.get("description"), list(sentences))

    def note_any_of(self, out: Json, same_meaning: bool, at: str) -> None:
        """Records that `out` has `anyOf` where it had `oneOf`."""
        if same_meaning:
            self.note(
                at, "equivalent", 'wrote "oneOf" as "anyOf", since no value fits two branches'
            )
        else:
            self.say(out, "It must fit exactly one of the forms.")
            self.note(at, "checked-locally", 'wrote "oneOf" as "anyOf"')

    def tell(self, out: Json, keywords: Iterable[str], at: str) -> None:
        """Moves keywords from `out` into its description."""
        present = [keyword for keyword in keywords if keyword in out]
        if not present:
            return
        moving = [key for keyword in present for key in (keyword, *_DEPENDENTS.get(keyword, ()))]
        moving = [key for key in dict.fromkeys(moving) if key in out]
        sentences = []
        for keyword in moving:
            sentence = self._sentence(keyword, out)
            if sentence:
                sentences.append(sentence)
                kind: Kind = "checked-locally" if keyword in CONSTRAINTS else "equivalent"
                self.note(at, kind, f'moved "{keyword}" to the description')
            elif keyword not in ("then", "else", "minContains", "maxContains"):
                self.note(at, "equivalent", f"dropped {show(keyword)}, which constrains nothing")
        for keyword in moving:
            del out[keyword]
        if sentences:
            self.say(out, *sentences)

    def _sentence(self, keyword: str, out: Json) -> str | None:
        value = out[keyword]
        if keyword in CONSTRAINTS:
            return self.describer.sentence(keyword, out)
        if keyword == "default":
            return f"Default: {clip(as_json(value), 200)}."
        if keyword in ("examples", "example") and value != []:
            examples = value[:3] if keyword == "examples" else [value]
            return f"For example: {', '.join(clip(as_json(example), 200) for example in examples)}."
        return "Deprecated." if keyword == "deprecated" and value is True else None

    def sift(self, out: Json, at: str) -> Json:
        """Respells or moves each keyword of `out` that the target objects to."""
        plain = self.policy.plain
        if plain.issuperset(out):
            return out
        out.pop("$schema", None)
        moving = [key for key in list(out) if key not in plain and not self._stays(key, out, at)]
        if moving:
            least = out.get("minItems") if not self.policy.drops("minItems") else None
            self.tell(out, moving, at)
            if least and "minItems" in moving:  # as much of the bound as the target takes
                out["minItems"] = self.policy.facts.allowance("large-bound", "minItems")
        return out

    def _stays(self, keyword: str, out: Json, at: str) -> bool:
        policy, value = self.policy, out[keyword]
        if keyword == "$ref":
            return True
        if keyword == "const" and policy.drops(keyword):
            del out[keyword]
            out["enum"] = [value] if any(same(value, m) for m in out.get("enum", [value])) else []
            self.note(at, "equivalent", 'wrote "const" as an "enum" of one value')
            return True
        if policy.drops(keyword):
            return False
        if keyword == "format":
            textual = "string" in types_of(out) or "type" not in out or not policy.openapi
            return not (textual and policy.avoids("unsupported-format", value)) and value != "enum"
        if keyword == "pattern":
            return self._pattern_stays(out, at)
        if keyword == "patternProperties":
            return all(self._takes_pattern(out, pattern) for pattern in value)
        if keyword in COUNTS or keyword in BOUNDS:
            return not policy.avoids("large-bound", keyword, int(min(abs(value), sys.maxsize)))
        # Where a decoder compiles the schema, an unknown keyword is a risk and never a gain.
        return (
            keyword in STANDARD
            or not policy.reshapes
            or (policy.openapi and keyword in _OPENAPI_OWN)
        )

    def _takes_pattern(self, node: Json, pattern: str) -> bool:
        if "unsupported-pattern" not in self.policy.facts.by_rule:
            return True
        return not any(
            self.policy.avoids("unsupported-pattern", f)
            for f in patterns.features_at(node, pattern)
        )

    def _pattern_stays(self, out: Json, at: str) -> bool:
        written = out["pattern"]
        for spell in (patterns.enforceable, patterns.respell):
            spelling = spell(written) or written
            if self._takes_pattern(out, spelling):
                if spelling != written:
                    out["pattern"] = spelling
                    self.note(at, "equivalent", f"respelt the pattern as {show(spelling)}")
                return True
        return False

    def new_keys(self, names: Iterable[str], place: str, at: str) -> dict[str, str]:
        """The new name of each property key that the target refuses at the root or below it."""
        if not self.policy.checks_keys[place]:
            return {}
        renamed = rename(names, partial(self.policy.allows_key, place), "field")
        for old, new in renamed.items():
            self.note(
                f"{at}/properties/{escape(old)}", "reversible", f"renamed the key to {show(new)}"
            )
        return renamed

    def renamed_property(self, shown: Any, old: str) -> Json:
        """A property's schema, telling the name that other descriptions may use for it."""
        out: Json = dict(as_object(shown))
        if "$ref" in out and self.policy.avoids("beside-ref", "description"):
            out = {"anyOf": [out]}
        self.say(out, f"Stands for {as_json(old)}.")
        return out
