"""What each keyword holds and means."""

from typing import Any

from schemalint.jsondata import Json


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TYPES = ("string", "number", "integer", "boolean", "null", "object", "array")
SCALARS, CONTAINERS = frozenset(TYPES[:5]), TYPES[5:]
# What people write for a type, in lower case, and the type that they mean.
TYPE_ALIASES = {
    **{name: name for name in TYPES},
    **dict.fromkeys(("int", "long", "int32", "int64"), "integer"),
    **dict.fromkeys(("float", "double", "decimal"), "number"),
    **dict.fromkeys(("str", "text"), "string"),
    **dict.fromkeys(("dict", "map"), "object"),
    **dict.fromkeys(("list", "tuple"), "array"),
    **dict.fromkeys(("any", "type_unspecified"), "any"),
    "bool": "boolean",
    "none": "null",
}

DEFINITIONS = words("$defs definitions defs")
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
IDENTIFIERS = words("$schema $id id $anchor $dynamicAnchor $recursiveAnchor $vocabulary")
UNIONS = ("anyOf", "oneOf")

# The keywords that hold an object of subschemas, each under a name.
HOLD_NAMED = words("$defs definitions properties patternProperties dependentSchemas dependencies")
# Those, and the keywords that hold one subschema or a list of them.
HOLD_SCHEMAS = HOLD_NAMED | words(
    """items prefixItems additionalItems unevaluatedItems contains additionalProperties
    unevaluatedProperties propertyNames contentSchema allOf anyOf oneOf not if then else"""
)
OPENAPI_HOLD_SCHEMAS = HOLD_SCHEMAS | {"any_of", "defs"}
# Their subschemas apply to the same value as the node that holds them.
IN_PLACE = words("allOf anyOf any_of oneOf not if then else dependentSchemas dependencies")
# They speak of the keys that "properties" does not name.
OTHER_KEYS = ("additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames")
# Keywords that only make sense together. The others depend on the first one.
GROUPS = (("if", "then", "else"), ("contains", "minContains", "maxContains"))

ANNOTATIONS = words(
    "title description default examples example deprecated readOnly writeOnly $comment"
)
BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
COUNTS = words("minLength maxLength minItems maxItems minProperties maxProperties")
_NUMERIC = frozenset(BOUNDS) | {"multipleOf"}
# The keywords that constrain only values of one type.
FOR_TYPE = {
    "string": words("minLength maxLength pattern contentEncoding contentMediaType contentSchema"),
    "number": _NUMERIC,
    "integer": _NUMERIC,
    "boolean": frozenset[str](),
    "null": frozenset[str](),
    "object": words(
        """properties required additionalProperties patternProperties propertyNames minProperties
        maxProperties dependentRequired dependentSchemas dependencies unevaluatedProperties"""
    ),
    "array": words(
        """items prefixItems additionalItems unevaluatedItems contains minContains maxContains
        minItems maxItems uniqueItems"""
    ),
}
TYPED = frozenset[str]().union(*FOR_TYPE.values())
CONSTRAINTS = TYPED | IN_PLACE - {"any_of"} | {"type", "enum", "const", "format", *REFERENCES}
BEYOND_LITERALS = CONSTRAINTS - {"type", "enum", "const", "format"}
STANDARD = CONSTRAINTS | ANNOTATIONS - {"example"} | IDENTIFIERS | {"$defs", "definitions"}
# A protocol-buffer enum may be written as its number, as Vertex's older SDK does.
NUMBERED_TYPES = dict(enumerate(("string", "number", "integer", "boolean", "array", "object"), 1))
# Protocol-buffer spellings that the OpenAPI dialect also takes.
OPENAPI_SPELLINGS = {
    "any_of": "anyOf",
    "min_items": "minItems",
    "max_items": "maxItems",
    "min_length": "minLength",
    "max_length": "maxLength",
    "min_properties": "minProperties",
    "max_properties": "maxProperties",
    "additional_properties": "additionalProperties",
    "property_ordering": "propertyOrdering",
    "ref": "$ref",
    "defs": "$defs",
}


def types_of(node: Json) -> tuple[str, ...]:
    """The names in a node's "type", in lower case. They may not be valid types."""
    declared = node.get("type")
    if type(declared) is str:
        return (declared.lower(),)
    if type(declared) is list:
        return tuple(name.lower() for name in declared if type(name) is str)
    if type(declared) is int and declared in NUMBERED_TYPES:
        return (NUMBERED_TYPES[declared],)
    return ()


def literals_of(node: Json) -> list[Any] | None:
    """The values that `const` or `enum` allow, or None if the node has neither."""
    if "const" in node:
        return [node["const"]]
    members = node.get("enum")
    return members if type(members) is list else None


def names_in(required: Any) -> list[str]:
    """The names in a `required` that may be malformed."""
    return [name for name in required if type(name) is str] if type(required) is list else []


def is_null(node: Any) -> bool:
    return type(node) is dict and types_of(node) == ("null",)
