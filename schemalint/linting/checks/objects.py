"""Objects, arrays and untyped nodes, as constrained decoding needs them."""

import re

from schemalint.jsondata import Json, escape, section
from schemalint.linting.registry import (
    CONVERT,
    Hit,
    Hits,
    Shape,
    Subject,
    having,
    node_check,
    shape_check,
)
from schemalint.schema import measure, patterns
from schemalint.schema.keywords import IN_PLACE, REFERENCES, names_in, words
from schemalint.text import nearest, quoted, show

# A node in one of these places only refines another, and its keyword has a finding of its own.
_REFINING = words(
    """not if then else allOf dependentSchemas dependencies propertyNames contains
    additionalProperties patternProperties unevaluatedProperties unevaluatedItems contentSchema"""
)
_TYPED_BY = ("type", "anyOf", "any_of", "oneOf", "allOf", "ref", *REFERENCES)
_CARRY = f"{CONVERT} carry it as JSON text"


def _is_object(shape: Shape) -> bool:
    return "object" in shape.types


@shape_check("array-without-items")
def array_without_items(shape: Shape) -> Hits:
    if "array" in shape.types and not shape.has("items"):
        help = 'add "items" with the schema of the elements, or {} for any'
        yield Hit('an array without "items"', help, "items", absent=True, fixable=True)


@shape_check("missing-type")
def missing_type(shape: Shape) -> Hits:
    if not shape.role or shape.role in _REFINING or shape.has(*_TYPED_BY):
        return
    value = "enum" if shape.has("enum") else "const" if shape.has("const") else "none"
    help = f'add a "type", or {_CARRY}' if value == "none" else 'add the "type" of its values'
    subject = 'a schema without "type"' if value == "none" else f'"{value}" without "type"'
    yield Hit(subject, help, "type", value, absent=True)


@shape_check("open-object")
def unclosed_object(shape: Shape) -> Hits:
    if _is_object(shape) and not shape.has("additionalProperties"):
        help = 'add "additionalProperties": false'
        if shape.role and not shape.has("properties"):
            help = f"declare its properties and close it, or {_CARRY}"
        subject = 'an object without "additionalProperties": false'
        yield Hit(subject, help, "additionalProperties", absent=True)


def _may_invite(shape: Shape) -> bool:
    return _is_object(shape) and shape.has("additionalProperties")


@node_check("open-object", _may_invite)
def open_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if node["additionalProperties"] in (True, {}):
        help = f"declare the keys and set it to false, or {CONVERT} carry the other keys"
        yield Hit("an object that allows any other key", help, "additionalProperties")


@node_check("map-object", _may_invite)
def map_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(values := node["additionalProperties"]) is dict and values:
        help = f"use a list of key and value objects, or {CONVERT} do it and map it back"
        yield Hit('a map (a schema as "additionalProperties")', help, "additionalProperties")


@node_check("empty-object", lambda shape: _is_object(shape) and bool(shape.role))
def empty_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not node.get("properties") and not shape.has("additionalProperties", *_TYPED_BY[1:]):
        help = f"declare its properties, or {_CARRY}"
        yield Hit("an object with no properties", help, "properties", absent=True)


@node_check("implicitly-closed", lambda shape: _is_object(shape) and bool(shape.role))
def implicitly_closed(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not node.get("properties") and not shape.has("additionalProperties", *_TYPED_BY[1:]):
        help = 'add "additionalProperties": true, or the model can only send {}'
        yield Hit("a free-form object", help, "additionalProperties", absent=True)


@node_check("optional-property", lambda shape: shape.has("properties") and _is_object(shape))
def optional_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    if names := measure.optional_names(node):
        several = len(names) > 1
        them = "them" if several else "it"
        help = f"require {them} and allow null, or {CONVERT} do it and map null back"
        text = f"the optional {'properties' if several else 'property'} {quoted(names, most=4)}"
        yield Hit(text, help, "required", absent="required" not in node, names=tuple(names))


@node_check("optional-first", lambda shape: shape.has("properties") and shape.has("required"))
def optional_first(node: Json, shape: Shape, subject: Subject) -> Hits:
    if (early := measure.misplaced_optional(node)) is not None:
        help = f"list the required properties first, or {CONVERT} do it"
        yield Hit(f"the optional {show(early)} before a required property", help, "properties")


@node_check("undeclared-required", having("required"))
def undeclared_required(node: Json, shape: Shape, subject: Subject) -> Hits:
    declared = section(node, "properties")
    names = [name for name in names_in(node["required"]) if name not in declared]
    if not names:
        return
    keyed = section(node, "patternProperties")
    explained = shape.role in ("not", "if") or all(
        any(patterns.matches(pattern, name) for pattern in keyed) for name in names
    )
    if not explained and node.get("additionalProperties") is not False:
        combined = shape.role in IN_PLACE or shape.has(*IN_PLACE, *REFERENCES)
        explained = combined and subject.schema.property_names.issuperset(names)
    near = nearest(names[0], [name for name in declared if name not in node["required"]])
    help = (
        f"did you mean {show(near)}?"
        if near
        else 'declare it in "properties", or do not require it'
    )
    text = f'{quoted(names, most=4)} in "required" but not in "properties"'
    yield Hit(text, help, "required", "nearby" if explained else "nowhere", names=tuple(names))


@node_check("property-key", having("properties"))
def property_key(node: Json, shape: Shape, subject: Subject) -> Hits:
    place = "nested" if shape.role else "root"
    allows = subject.panel.test("property-key", place)
    if all(map(allows, section(node, "properties"))):
        return
    for name in node["properties"]:
        if not allows(name):
            help = f'use up to 64 letters, digits and "_", or {CONVERT} rename it and map it back'
            below = f"/properties/{escape(name)}"
            yield Hit(f"the property key {show(name, 80)}", help, None, place, name, below=below)


@node_check("invalid-header", having("x-mcp-header"))
def invalid_header(node: Json, shape: Shape, subject: Subject) -> Hits:
    header = node["x-mcp-header"]
    if invalid_header not in (derived := subject.schema.derived):
        marked = [(n, at) for n, at, _ in reversed(subject.schema.nodes) if "x-mcp-header" in n]
        first_with = {str(n["x-mcp-header"]).lower(): n for n, _ in marked}
        derived[invalid_header] = first_with, {id(n): at for n, at in marked}
    first_with, pointers = derived[invalid_header]
    if type(header) is not str or not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", header, re.ASCII):
        help = "name it with an HTTP token"
    elif not shape.types or not {"string", "integer", "boolean", "null"}.issuperset(shape.types):
        help = "use it only on a string, an integer or a boolean"
    elif not re.fullmatch("(/properties/[^/]*)+", pointers[id(node)]):
        help = 'use it only on a property that is reached through "properties" alone'
    elif first_with[header.lower()] is not node:
        help = "give each property its own header name"
    else:
        return
    yield Hit(f'"x-mcp-header": {show(header)}', help, "x-mcp-header")
