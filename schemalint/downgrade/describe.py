"""Says in plain words what a schema asks for, to tell the model what is no longer enforced."""

import sys
from typing import Any

from schemalint.jsondata import Json
from schemalint.schema.keywords import CONSTRAINTS, COUNTS, UNIONS, literals_of, types_of
from schemalint.schema.merge import flatten
from schemalint.schema.values import Follow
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


def as_json(value: Any) -> str:
    return show(value, sys.maxsize)


def bound_phrase(keyword: str, limit: Any) -> str:
    if keyword in _BOUNDS:
        return f"{_BOUNDS[keyword]} {limit}"
    side = "at least" if keyword.startswith("min") else "at most"
    return f"{side} {counted(int(limit), _UNITS[keyword[3:]])}"


def with_notes(description: Any, notes: list[str]) -> str:
    """A description, word for word, followed by whole sentences."""
    text = description.rstrip() if type(description) is str else ""
    if text[-1:].isalnum():
        text += "."
    return " ".join([text, *notes] if text else notes)


class Describer:
    def __init__(self, follow: Follow) -> None:
        self.follow = follow

    def sentence(self, keyword: str, node: Json) -> str | None:
        """One keyword as a sentence, or None if it asks for nothing."""
        text = self._phrase(keyword, node, 2)
        if text is None:
            return None
        if keyword not in ("enum", "const", "pattern"):  # the model needs these whole
            text = clip(text, _WIDTH * 3 if keyword in UNIONS else _WIDTH)
        return f"{text[0].upper()}{text[1:]}."

    def sketch(self, node: Any) -> str:
        """A whole schema as a noun phrase."""
        return clip(self._sketch(node, 2), _WIDTH)

    def _sketch(self, node: Any, depth: int) -> str:
        node = flatten(node, self.follow)
        if type(node) is not dict:
            return "any value" if node else "nothing"
        if (literals := literals_of(node)) is not None:
            return series([show(literal) for literal in literals], "or", 12 * max(depth + 1, 1))
        noun = series([_NOUNS[name] for name in types_of(node)], "or")
        branches = node.get("anyOf") or node.get("oneOf")
        if branches and "properties" not in node and depth >= 0:
            sketches = (self._sketch(branch, depth - 1) for branch in branches[:8])
            return " or ".join(dict.fromkeys(sketches)) + " and so on" * (len(branches) > 8)
        if node.get("properties") or node.get("required"):
            noun = noun or "an object"
            return f"{noun} with {self._members(node, depth - 1)}" if depth > 0 else noun
        if depth < 0:
            return noun or "a value"
        if type(node.get("items")) is dict and node["items"] and "prefixItems" not in node:
            noun = f"{noun or 'a list'}, each item {self._sketch(node['items'], depth - 1)}"
        phrases = (self._phrase(key, node, depth - 1) for key in node if key not in _IN_NOUN)
        details = "; ".join(filter(None, phrases))
        return f"{noun or 'any value'} ({details})" if details else noun or "any value"

    def _members(self, node: Json, depth: int) -> str:
        declared, required = node.get("properties", {}), node.get("required", ())
        names = list(dict.fromkeys([*declared, *required]))
        sketches = {name: self._sketch(declared.get(name, True), depth - 1) for name in names[:20]}
        members = [f"{n} ({'required; ' * (n in required)}{text})" for n, text in sketches.items()]
        return ", ".join(members) + ", and more" * (len(names) > 20)

    def _condition(self, node: Any, depth: int) -> str:
        """A schema that is laid over another, as a clause."""
        node = flatten(node, self.follow)
        if depth < 0:
            return "further conditions hold"
        if type(node) is not dict or not (node.get("properties") or node.get("required")):
            only = [key for key in node if key in CONSTRAINTS] if type(node) is dict else []
            if only and set(only) <= {"not", "if", "then", "else", "dependentRequired", *UNIONS}:
                return "; ".join(filter(None, (self._phrase(key, node, depth - 1) for key in only)))
            return f"it is {self._sketch(node, depth)}"
        declared, required = node.get("properties", {}), node.get("required", [])
        flat = {name: flatten(child, self.follow) for name, child in list(declared.items())[:30]}
        tags = [n for n, child in flat.items() if type(child) is dict and literals_of(child)]
        clauses = [f"{name} is {self._sketch(flat[name], 0)}" for name in tags]
        if needed := [name for name in required if name not in tags]:
            clauses.append(f"{series(needed, most=12)} {'is' if len(needed) == 1 else 'are'} given")
        others = [name for name in flat if name not in tags]
        if "type" in node and len(others) > 2:
            if optional := [name for name in others if name not in required]:
                clauses.append(f"{series(optional, most=12)} may be given")
        else:
            clauses += [
                f"{name} is left out" if flat[name] is False else f"{name} is {sketch}"
                for name in others
                if (sketch := self._sketch(flat[name], depth - 1)) != "any value"
                if not (name in required and sketch in _NOUNS.values())
            ]
        if rest := self._phrase("not", node, depth - 1) if "not" in node else None:
            clauses.append(rest)
        return series(clauses, most=20) or "it is an object"

    def _phrase(self, keyword: str, node: Json, depth: int) -> str | None:
        value = node[keyword]
        if keyword in COUNTS or keyword in _BOUNDS:
            asks_nothing = keyword in COUNTS and keyword.startswith("min") and not value
            return None if asks_nothing else bound_phrase(keyword, value)
        match keyword:
            case "enum" | "const":
                return f"one of: {', '.join(map(as_json, literals_of(node) or ()))}"
            case "pattern":
                return f"must match the regular expression /{value}/"
            case "format" | "contentEncoding" | "contentMediaType":
                return f"{'encoding' if keyword == 'contentEncoding' else 'format'}: {value}"
            case "uniqueItems":
                return "no item may repeat" if value else None
            case "additionalProperties" | "unevaluatedProperties" | "unevaluatedItems" | "items":
                what = "items" if keyword.lower().endswith("items") else "keys"
                if value in (True, {}):
                    return None
                return (
                    f"other {what} hold {self._sketch(value, depth - 1)}"
                    if value
                    else f"no other {what}"
                )
        return self._phrase_of_applicator(keyword, node, depth) if depth >= 0 else None

    def _phrase_of_applicator(self, keyword: str, node: Json, depth: int) -> str | None:
        value, inner = node[keyword], depth - 1
        match keyword:
            case "prefixItems":
                items = (self._sketch(item, inner) for item in value)
                return f"items in order: {', then '.join(items)}"
            case "contains":
                least, most = node.get("minContains", 1), node.get("maxContains")
                amount = f"at least {least}" if most is None else f"{least} to {most}"
                return f"{amount} of the items must be {self._sketch(value, inner)}"
            case "propertyNames":
                if value is True or (value and value.keys() <= {"type"}):
                    return None
                return f"each key is {self._sketch(value, inner)}"
            case "patternProperties":
                keyed = (
                    f"a key matching /{p}/ holds {self._sketch(s, inner - 1)}"
                    for p, s in value.items()
                )
                return "; ".join(keyed) or None
            case "dependentRequired":
                return (
                    "; ".join(f"with {k}, also give {series(v)}" for k, v in value.items() if v)
                    or None
                )
            case "dependentSchemas":
                return (
                    "; ".join(f"with {k}: {self._condition(s, inner)}" for k, s in value.items())
                    or None
                )
            case "not":
                if type(value) is dict and value.keys() == {"required"} and value["required"]:
                    names = value["required"]
                    return f"do not give {series(names)}{' together' * (len(names) > 1)}"
                clause = self._condition(value, depth)
                return (
                    f"not {clause[6:]}" if clause.startswith("it is ") else f"not allowed: {clause}"
                )
            case "if" if "then" in node or "else" in node:
                parts = [
                    f"{word} {self._condition(node[key], depth)}"
                    for key, word in _IF
                    if key in node
                ]
                return ", ".join(parts)
            case "allOf":
                return "; ".join(f"also, {self._condition(member, depth)}" for member in value)
            case "anyOf" | "oneOf":
                return self._choice("exactly" if keyword == "oneOf" else "at least", value, depth)
        return None

    def _choice(self, how_many: str, branches: list[Any], depth: int) -> str:
        if all(
            type(b) is dict and b.keys() == {"required"} and len(b["required"]) == 1
            for b in branches
        ):
            return (
                f"give {how_many} one of {series([b['required'][0] for b in branches], 'or', 30)}"
            )
        cases = (f"({n}) {self._condition(b, depth - 1)}" for n, b in enumerate(branches[:30], 1))
        return f"{how_many} one of these holds: {'; '.join(cases)}"


_IF = (("if", "if"), ("then", "then"), ("else", "otherwise"))
_IN_NOUN = ("items", "allOf", *UNIONS)
