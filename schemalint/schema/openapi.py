"""The OpenAPI dialect of schemas: what is valid in it, and how JSON Schema says the same."""

import re

from schemalint.jsondata import Json
from schemalint.schema.keywords import COUNTS, NUMBERED_TYPES, OPENAPI_SPELLINGS, TYPES, types_of


def metaschema() -> Json:
    """The metaschema of what a protocol-buffer parser takes. Any field may be null."""
    schema = {"$ref": "#"}
    names = [*TYPES, *map(str.upper, TYPES), *map(str.title, TYPES), "TYPE_UNSPECIFIED", None]
    fields: Json = {
        "type": {
            "anyOf": [
                {"enum": [*names, *NUMBERED_TYPES]},
                {"type": "array", "items": {"enum": names}},
            ]
        },
        "properties": {"type": ["object", "null"], "additionalProperties": schema},
        "items": schema,
        "anyOf": {"type": ["array", "null"], "items": schema},
        "required": {"type": ["array", "string", "null"], "items": {"type": "string"}},
        "enum": {"type": ["array", "null"]},
        "nullable": {"type": ["boolean", "null"]},
    }
    for keyword in ("title", "description", "format", "pattern"):
        fields[keyword] = {"type": ["string", "null"]}
    # A number may be written as text.
    for keyword in ("minimum", "maximum", *sorted(COUNTS)):
        fields[keyword] = {"type": ["number", "string", "null"], "pattern": r"^-?[\d.]+$"}
    fields |= {old: fields[new] for old, new in OPENAPI_SPELLINGS.items() if new in fields}
    return {"type": ["object", "boolean", "null"], "properties": fields}


def read_spellings(node: Json) -> None:
    """Rewrites a node's protocol-buffer spellings in place, such as "any_of" to "anyOf"."""
    for old in [keyword for keyword in node if keyword in OPENAPI_SPELLINGS]:
        value = node.pop(old)
        if old == "ref" and type(value) is str:
            value = value.replace("#/defs/", "#/$defs/", 1)
        node[OPENAPI_SPELLINGS[old]] = value
    if type(node.get("type")) is int and (named := types_of(node)):
        node["type"] = named[0]
    if node.get("format") == "enum":
        del node["format"]
    members = node.get("enum")
    if types_of(node) == ("integer",) and type(members) is list:
        node["enum"] = list(map(_as_integer, members))


def _as_integer(member: object) -> object:
    """The dialect writes the members of an integer's enum as text."""
    return int(str(member)) if re.fullmatch(r"-?[0-9]{1,30}", str(member)) else member


def read_nullable(node: Json) -> None:
    """Rewrites `nullable` in place as JSON Schema. The node must be otherwise valid."""
    if node.pop("nullable") is not True:
        return
    if not node.keys().isdisjoint(("$ref", "allOf", "oneOf", "const", "not")):
        outer = ("title", "description", "default", "$defs", "definitions", "$schema", "$id")
        inner = {key: node.pop(key) for key in list(node) if key not in outer}
        node["anyOf"] = [inner, {"type": "null"}]
        return
    if "type" in node and "null" not in (types := types_of(node)):
        node["type"] = [*types, "null"]
    if "enum" in node and None not in node["enum"]:
        node["enum"] = [*node["enum"], None]
    if "anyOf" in node:
        node["anyOf"] = [*node["anyOf"], {"type": "null"}]
