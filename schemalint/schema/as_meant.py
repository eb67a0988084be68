"""Respells a schema where the validator would read it otherwise than its author did."""

from collections.abc import Iterator
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.jsondata import Json
from schemalint.schema import formats, patterns
from schemalint.schema.references import Schema
from schemalint.schema.values import possible_types
from schemalint.schema.walk import children

_SIGNS = (b'"pattern', b'"format"', b'"base64"')
_CONDITIONS = frozenset(("not", "if"))


def as_meant(root: Any, draft: int, python: bool) -> Any:
    """A schema with the same subschemas in the same order, for the validator alone."""
    encoded = jsondata.encode(root)
    if type(root) is not dict or not any(sign in encoded for sign in _SIGNS):
        return root
    schema = Schema(msgspec.json.decode(encoded))
    for node, _, _ in schema.nodes:
        _respell_formats(node, draft)
        _respell_patterns(node, python)
    # There a wider format would let fewer values through, as in a date or else a date-time.
    for node in _telling_strings_apart(schema):
        if type(name := node.get("format")) is str:
            node["format"] = formats.STANDARD_NAMES.get(name, name)
    return schema.root


def _respell_formats(node: Json, draft: int) -> None:
    if draft in (6, 7) and node.get("contentEncoding") == "base64":
        del node["contentEncoding"]
        node.pop("contentMediaType", None)  # it speaks of the decoded text
        node["format"] = formats.BASE64
    if node.get("format") == "email" and "@" in str(node.get("pattern")):
        del node["format"]  # Zod 4 goes by the pattern alone, which its user may choose


def _respell_patterns(node: Json, python: bool) -> None:
    if type(pattern := node.get("pattern")) is str:
        node["pattern"] = patterns.for_validator(pattern, python)
    if type(named := node.get("patternProperties")) is dict:
        respelt = node["patternProperties"] = {}
        for pattern, schema in named.items():
            spelling = patterns.for_validator(pattern, python)
            while spelling in respelt:  # two ways to write one pattern
                spelling += "(?:)"
            respelt[spelling] = schema


def _telling_strings_apart(schema: Schema) -> Iterator[Json]:
    """The subschemas in a condition, and the branches of a `oneOf` that has several for strings."""
    pending: list[Any] = []
    for node, _, _ in schema.nodes:
        pending += children(node, _CONDITIONS)
        branches = children(node, frozenset({"oneOf"}))
        for_strings = [b for b in branches if "string" in possible_types(b, schema.target_of)]
        pending += for_strings if len(for_strings) > 1 else ()
    seen = set()
    for node in pending:
        if type(node) is dict and id(node) not in seen:
            seen.add(id(node))
            pending += [*children(node), schema.target_of(node)]
            yield node
