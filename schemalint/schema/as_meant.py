"""Respells a schema where the validator would read it otherwise than its author did."""

from collections.abc import Iterator
from typing import Any

import msgspec

from schemalint import jsondata
from schemalint.jsondata import Json
from schemalint.schema import formats, patterns
from schemalint.schema.references import Schema
from schemalint.schema.values import possible_types
from schemalint.schema.walk import children, reachable

# A schema whose JSON has none of these needs no respelling.
_SIGNS = (b'"pattern', b'"format"', b'"base64"')
_CONDITIONS = frozenset(("not", "if"))


def as_meant(root: Any, draft: int, python: bool) -> Any:
    """The schema to compile a validator from. Its subschemas keep their places and order."""
    encoded = jsondata.encode(root)
    if type(root) is not dict or not any(sign in encoded for sign in _SIGNS):
        return root
    schema = Schema(msgspec.json.decode(encoded))
    for node, _, _ in schema.nodes:
        _respell_formats(node, draft)
        _respell_patterns(node, python)
    # Formats are checked loosely, except where that would reject more. Under "oneOf", a looser
    # "date" would also match date-times, so both branches would fit and the value would fail.
    for node in _telling_strings_apart(schema):
        if type(name := node.get("format")) is str:
            node["format"] = formats.STANDARD_NAMES.get(name, name)
    return schema.root


def _respell_formats(node: Json, draft: int) -> None:
    if draft in (6, 7) and node.get("contentEncoding") == "base64":
        del node["contentEncoding"]
        node.pop("contentMediaType", None)  # it describes the decoded text, not this string
        node["format"] = formats.BASE64
    if node.get("format") == "email" and "@" in str(node.get("pattern")):
        del node["format"]  # Zod 4 checks only the pattern, and lets its user choose that


def _respell_patterns(node: Json, python: bool) -> None:
    if type(pattern := node.get("pattern")) is str:
        node["pattern"] = patterns.for_validator(pattern, python)
    if type(named := node.get("patternProperties")) is dict:
        respelt = node["patternProperties"] = {}
        for pattern, schema in named.items():
            spelling = patterns.for_validator(pattern, python)
            while spelling in respelt:  # another key means the same, and both must stay
                spelling += "(?:)"
            respelt[spelling] = schema


def _telling_strings_apart(schema: Schema) -> Iterator[Json]:
    """All that is under `not` or `if`, or under a `oneOf` with several branches for strings."""
    starts: list[Json] = []
    for node, _, _ in schema.nodes:
        starts += children(node, _CONDITIONS)
        branches = children(node, frozenset({"oneOf"}))
        for_strings = [b for b in branches if "string" in possible_types(b, schema.target_of)]
        if len(for_strings) > 1:
            starts += for_strings
    return reachable(starts, schema.successors)
