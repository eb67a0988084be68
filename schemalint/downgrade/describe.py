"""Says in plain words what a schema asks for, to tell the model what is no longer enforced."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

from schemalint.jsondata import Json
from schemalint.schema.keywords import CONSTRAINTS, COUNTS, UNIONS, literals_of, types_of
from schemalint.schema.merge import flatten
from schemalint.schema.values import Follow, is_never
from schemalint.text import clip, counted, series, show

_WIDTH = 600
_NOUNS = {
    "string": "a string",
    "number": "a number",
    "integer": "an integer",
    "boolean": "a boolean",
    "null": "null",
    "object": "an object",
    "array": "a list",
}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "greater than",
    "exclusiveMaximum": "less than",
    "multipleOf": "a multiple of",
}
_UNITS = {"Length": "character", "Items": "item", "Properties": "key", "Contains": "matching item"}
_IN_NOUN = ("items", "allOf", *UNIONS)
_CLAUSES = frozenset(("not", "if", "then", "else", "dependentRequired", *UNIONS))


def as_json(value: Any) -> str:
    return show(value, sys.maxsize)


def bound_phrase(keyword: str, limit: Any) -> str:
    if keyword in _BOUNDS:
        return f"{_BOUNDS[keyword]} {limit}"
    side = "at least" if keyword.startswith("min") else "at most"
    return f"{side} {counted(int(limit), _UNITS[keyword[3:]])}"


def with_sentences(description: Any, sentences: Iterable[str]) -> str:
    """A description, word for word, followed by the sentences that it does not have yet."""
    text = description.rstrip() if type(description) is str else ""
    if not text:
        return " ".join(sentences)
    fresh = [sentence for sentence in sentences if f" {sentence} " not in f" {text} "]
    if not fresh:
        return text
    return " ".join([f"{text}." if text[-1].isalnum() else text, *fresh])


def laid_over(inner: Json, outer: Json) -> Json:
    """A node with another's annotations. Both descriptions are kept."""
    if "description" in inner and "description" in outer:
        both = with_sentences(outer["description"], [inner["description"]])
        return inner | outer | {"description": both}
    return inner | outer


class Describer:
    def __init__(self, follow: Follow) -> None:
        self.follow = follow

    def sentences(self, keywords: Iterable[str], node: Json) -> dict[str, str]:
        """The sentence of each keyword that says something. Two keywords may share one."""
        return {key: text for key in keywords if (text := self.sentence(key, node))}

    def sentence(self, keyword: str, node: Json) -> str | None:
        """One keyword as a sentence, or None if it says nothing."""
        remark = _REMARKS.get(keyword)
        text = remark(node[keyword]) if remark else self.phrase(keyword, node, 2)
        if not text:
            return None
        if keyword not in ("enum", "const", "pattern", "default"):  # the model needs these whole
            text = clip(text, _WIDTH * 3 if keyword in UNIONS else _WIDTH)
        return f"{text[0].upper()}{text[1:]}."

    def phrase(self, keyword: str, node: Json, depth: int) -> str | None:
        """What one constraint asks for, looking `depth` levels into its subschemas."""
        if keyword in _PHRASES:
            return _PHRASES[keyword](keyword, node)
        if keyword in _NESTED_PHRASES and depth >= 0:
            return _NESTED_PHRASES[keyword](self, keyword, node, depth)
        return None

    def sketch(self, node: Any, depth: int = 2) -> str:
        """A whole schema as a noun phrase."""
        return clip(self._sketch(flatten(node, self.follow), depth), _WIDTH)

    def _sketch(self, node: Any, depth: int) -> str:
        if type(node) is not dict or is_never(node):
            return "any value" if node is True else "nothing"
        if (literals := literals_of(node)) is not None:
            return series([show(literal) for literal in literals], "or", 12 * max(depth + 1, 1))
        branches = node.get("anyOf") or node.get("oneOf")
        if branches and "properties" not in node and depth >= 0:
            return self._alternatives(branches, depth)
        return self._typed(node, depth)

    def _alternatives(self, branches: list[Any], depth: int) -> str:
        sketches = dict.fromkeys(self.sketch(branch, depth - 1) for branch in branches[:8])
        text = " or ".join(sketches)
        return f"{text} and so on" if len(branches) > 8 else text

    def _typed(self, node: Json, depth: int) -> str:
        noun = series([_NOUNS[name] for name in types_of(node)], "or")
        if node.get("properties") or node.get("required"):
            noun = noun or "an object"
            return f"{noun} with {self._members(node, depth - 1)}" if depth > 0 else noun
        return self._detailed(noun, node, depth) if depth >= 0 else noun or "a value"

    def _detailed(self, noun: str, node: Json, depth: int) -> str:
        """The details stand in brackets, so that an "or null" after them is not about the items."""
        details = self._phrases([key for key in node if key not in _IN_NOUN], node, depth - 1)
        if type(node.get("items")) is dict and node["items"] and "prefixItems" not in node:
            items = f"each item {self.sketch(node['items'], depth - 1)}"
            noun, details = noun or "a list", f"{items}; {details}" if details else items
        return f"{noun or 'any value'} ({details})" if details else noun or "any value"

    def _phrases(self, keywords: list[str], node: Json, depth: int) -> str:
        phrases = dict.fromkeys(self.phrase(keyword, node, depth) for keyword in keywords)
        return "; ".join(filter(None, phrases))

    def _members(self, node: Json, depth: int) -> str:
        declared, required = node.get("properties", {}), node.get("required", ())
        names = list(dict.fromkeys([*declared, *required]))
        sketches = {name: self.sketch(declared.get(name, True), depth - 1) for name in names[:20]}
        members = [
            f"{name} (required; {text})" if name in required else f"{name} ({text})"
            for name, text in sketches.items()
        ]
        return ", ".join([*members, "and more"] if len(names) > 20 else members)

    def condition(self, node: Any, depth: int) -> str:
        """A schema that is laid over another, as a clause."""
        node = flatten(node, self.follow)
        if depth < 0:
            return "further conditions hold"
        if type(node) is dict and (node.get("properties") or node.get("required")):
            return series(self._clauses(node, depth), most=20) or "it is an object"
        asked = [key for key in node if key in CONSTRAINTS] if type(node) is dict else []
        if asked and _CLAUSES.issuperset(asked):
            return self._phrases(asked, node, depth - 1)
        return f"it is {self.sketch(node, depth)}"

    def _clauses(self, node: Json, depth: int) -> list[str]:
        declared, required = node.get("properties", {}), node.get("required", [])
        flat = {name: flatten(child, self.follow) for name, child in list(declared.items())[:30]}
        tags = _with_literals(flat)
        clauses = [f"{name} is {self.sketch(flat.pop(name), 0)}" for name in tags]
        if needed := [name for name in required if name not in tags]:
            clauses.append(f"{series(needed, most=12)} {'is' if len(needed) == 1 else 'are'} given")
        if "type" not in node or len(flat) <= 2:
            clauses += self._values(flat, required, depth - 1)
        elif optional := [name for name in flat if name not in required]:
            clauses.append(f"{series(optional, most=12)} may be given")
        if "not" in node and (rest := self.phrase("not", node, depth - 1)):
            clauses.append(rest)
        return clauses

    def _values(self, declared: Json, required: list[str], depth: int) -> list[str]:
        return [
            f"{name} is left out" if child is False else f"{name} is {sketch}"
            for name, child in declared.items()
            if (sketch := self.sketch(child, depth)) != "any value"
            if not (name in required and sketch in _NOUNS.values())
        ]


def _with_literals(properties: Json) -> list[str]:
    return [name for name, node in properties.items() if type(node) is dict and literals_of(node)]


def _bound(keyword: str, node: Json) -> str | None:
    value, what = node[keyword], keyword[3:]
    if node.get(f"min{what}") == node.get(f"max{what}") == value:
        return f"exactly {counted(int(value), _UNITS[what]) if what in _UNITS else value}"
    asks_nothing = keyword in COUNTS and keyword.startswith("min") and not value
    return None if asks_nothing else bound_phrase(keyword, value)


def _members(keyword: str, node: Json) -> str:
    return f"one of: {', '.join(map(as_json, literals_of(node) or ()))}"


def _examples(values: list[Any]) -> str | None:
    listed = ", ".join(clip(as_json(value), 200) for value in values[:3])
    return f"for example: {listed}" if values else None


def _others(words: Describer, keyword: str, node: Json, depth: int) -> str | None:
    what, held = "items" if keyword.lower().endswith("items") else "keys", node[keyword]
    if held in (True, {}):
        return None
    return f"other {what} hold {words.sketch(held, depth - 1)}" if held else f"no other {what}"


def _positions(words: Describer, keyword: str, node: Json, depth: int) -> str:
    return "items in order: " + ", then ".join(words.sketch(s, depth - 1) for s in node[keyword])


def _content(words: Describer, keyword: str, node: Json, depth: int) -> str | None:
    return f"the text holds {words.sketch(node[keyword], depth)}" if node[keyword] else None


def _contains(words: Describer, keyword: str, node: Json, depth: int) -> str:
    least, most = node.get("minContains", 1), node.get("maxContains")
    amount = f"at least {least}" if most is None else f"{least} to {most}"
    amount = f"exactly {least}" if least == most else amount
    return f"{amount} of the items must be {words.sketch(node[keyword], depth - 1)}"


def _key_names(words: Describer, keyword: str, node: Json, depth: int) -> str | None:
    names = node[keyword]
    asks_nothing = names is True or (type(names) is dict and names.keys() <= {"type"})
    return None if asks_nothing else f"each key is {words.sketch(names, depth - 1)}"


def _keyed(words: Describer, keyword: str, node: Json, depth: int) -> str:
    sketches = {pattern: words.sketch(held, depth - 2) for pattern, held in node[keyword].items()}
    return "; ".join(f"a key matching /{key}/ holds {text}" for key, text in sketches.items())


def _needed_keys(words: Describer, keyword: str, node: Json, depth: int) -> str:
    return "; ".join(f"with {k}, also give {series(v)}" for k, v in node[keyword].items() if v)


def _dependents(words: Describer, keyword: str, node: Json, depth: int) -> str:
    return "; ".join(f"with {k}: {words.condition(s, depth - 1)}" for k, s in node[keyword].items())


def _negation(words: Describer, keyword: str, node: Json, depth: int) -> str:
    held = node[keyword]
    if type(held) is dict and held.keys() == {"required"} and (names := held["required"]):
        return f"do not give {series(names)}{' together' if len(names) > 1 else ''}"
    clause = words.condition(held, depth)
    noun = clause.removeprefix("it is ")
    return f"not allowed: {clause}" if noun == clause else f"not {noun}"


def _conditional(words: Describer, keyword: str, node: Json, depth: int) -> str | None:
    leads = {"if": "if", "then": "then", "else": "otherwise"}
    parts = [f"{lead} {words.condition(node[k], depth)}" for k, lead in leads.items() if k in node]
    return ", ".join(parts) if len(parts) > 1 else None


def _all(words: Describer, keyword: str, node: Json, depth: int) -> str:
    return "; ".join(f"also, {words.condition(member, depth)}" for member in node[keyword])


def _choice(words: Describer, keyword: str, node: Json, depth: int) -> str:
    how_many, branches = "exactly" if keyword == "oneOf" else "at least", node[keyword]
    keys = [b["required"] for b in branches if type(b) is dict and b.keys() == {"required"}]
    if len(keys) == len(branches) and all(len(names) == 1 for names in keys):
        return f"give {how_many} one of {series([names[0] for names in keys], 'or', 30)}"
    cases = (f"({n}) {words.condition(b, depth - 1)}" for n, b in enumerate(branches[:30], 1))
    return f"{how_many} one of these holds: {'; '.join(cases)}"


_REMARKS: dict[str, Callable[[Any], str | None]] = {
    "default": lambda value: None if value is None else f"default: {as_json(value)}",
    "example": lambda value: _examples([value]),
    "examples": _examples,
    "deprecated": lambda value: "deprecated" if value is True else None,
}
_PHRASES: dict[str, Callable[[str, Json], str | None]] = {
    **dict.fromkeys((*COUNTS, *_BOUNDS), _bound),
    **dict.fromkeys(("enum", "const"), _members),
    **dict.fromkeys(("format", "contentMediaType"), lambda key, node: f"format: {node[key]}"),
    "contentEncoding": lambda key, node: f"encoding: {node[key]}",
    "pattern": lambda key, node: f"must match the regular expression /{node[key]}/",
    "uniqueItems": lambda key, node: "no item may repeat" if node[key] else None,
}
_NESTED_PHRASES: dict[str, Callable[[Describer, str, Json, int], str | None]] = {
    **dict.fromkeys(("additionalProperties", "unevaluatedProperties"), _others),
    **dict.fromkeys(("items", "unevaluatedItems"), _others),
    **dict.fromkeys(UNIONS, _choice),
    "prefixItems": _positions,
    "contains": _contains,
    "contentSchema": _content,
    "propertyNames": _key_names,
    "patternProperties": _keyed,
    "dependentRequired": _needed_keys,
    "dependentSchemas": _dependents,
    "not": _negation,
    "if": _conditional,
    "allOf": _all,
}
