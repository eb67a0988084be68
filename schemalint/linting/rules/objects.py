"""Objects, arrays and untyped nodes, as constrained decoding needs them."""

import re
from collections.abc import Collection

from schemalint.jsondata import Json, escape, lookup, section, to_steps
from schemalint.linting import rewrites
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rule import Fix, Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.rules.keywords import NO_MAP
from schemalint.linting.rules.validity import NO_TUPLE
from schemalint.schema import measure, patterns
from schemalint.schema.keywords import IN_PLACE, REFERENCES, words
from schemalint.schema.references import Schema, once_per_schema
from schemalint.text import nearest, quoted, show

# A node under one of these keywords needs no type: it only adds to another node, and a target that
# objects does so to the keyword itself.
_REFINING = words(
    """not if then else allOf dependentSchemas dependencies propertyNames contains
    additionalProperties patternProperties unevaluatedProperties unevaluatedItems contentSchema"""
)
_TYPED_BY = ("type", "anyOf", "any_of", "oneOf", "allOf", "ref", *REFERENCES)
_CARRY = "carry it as JSON text"
_CLOSE = Hints("use z.strictObject", 'set extra="forbid" in model_config')
_NAME_A_TYPE = Hints(
    "use a real type in place of z.any() or z.unknown()",
    "use a real type in place of Any, and list[str] or the like in place of list",
)


def _is_object(shape: Shape) -> bool:
    return "object" in shape.types


ARRAY_WITHOUT_ITEMS = Rule("array-without-items", rewrites.ADD_ITEMS)


@ARRAY_WITHOUT_ITEMS.on_node(lambda shape: "array" in shape.types and not shape.has("items"))
def array_without_items(node: Json, shape: Shape, subject: Subject) -> Hits:
    help = 'add "items" with the schema of the elements'
    # Adding "items" would leave no element for an "unevaluatedItems" to judge.
    shadows = "unevaluatedItems" in subject.schema.keywords
    fix = None if shadows or subject.targets.refuses(MISSING_TYPE, "none") else Fix(_add_items)
    hints = NO_TUPLE if shape.has("prefixItems") else None
    yield Hit('an array without "items"', help, "items", fix=fix, hints=hints, absent=True)


def _add_items(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    for finding in findings:
        lookup(schema.root, to_steps(finding.pointer or ""))["items"] = {}
    return schema.root


MISSING_TYPE = Rule("missing-type", rewrites.ADD_TYPE, values=("none", "enum", "const"))


@MISSING_TYPE.on_shape
def missing_type(shape: Shape) -> Hits:
    if not shape.role or shape.role in _REFINING or shape.has(*_TYPED_BY):
        return
    if shape.has("enum", "const"):
        value, help = "enum" if shape.has("enum") else "const", 'add the "type" of its values'
        yield Hit(f'"{value}" without "type"', help, "type", value, absent=True)
    else:
        text, help = 'a schema without "type"', 'add a "type"'
        yield Hit(text, help, "type", "none", convert=_CARRY, hints=_NAME_A_TYPE, absent=True)


OPEN_OBJECT = Rule("open-object", rewrites.CLOSE_OBJECT)


@OPEN_OBJECT.on_shape
def unclosed_object(shape: Shape) -> Hits:
    if _is_object(shape) and not shape.has("additionalProperties"):
        subject, keyword = 'an object without "additionalProperties": false', "additionalProperties"
        if shape.role and not shape.has("properties"):
            help = "declare its properties and close it"
            yield Hit(subject, help, keyword, convert=_CARRY, absent=True)
        else:
            yield Hit(subject, f'add "{keyword}": false', keyword, hints=_CLOSE, absent=True)


def _may_allow_other_keys(shape: Shape) -> bool:
    return _is_object(shape) and shape.has("additionalProperties") and not shape.closed


@OPEN_OBJECT.on_node(_may_allow_other_keys)
def open_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if node["additionalProperties"] not in (True, {}):
        return ()
    text, help = "an object that allows any other key", "declare the keys and set it to false"
    hints = _CLOSE if shape.has("properties") else NO_MAP
    return [Hit(text, help, "additionalProperties", convert="carry the other keys", hints=hints)]


MAP_OBJECT = Rule("map-object", rewrites.MAP_AS_ENTRIES, values=("nullable",))


@MAP_OBJECT.on_node(_may_allow_other_keys)
def map_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(values := node["additionalProperties"]) is not dict or not values:
        return ()
    text, help = 'a map (a schema as "additionalProperties")', "use a list of key and value objects"
    hints = None if shape.has("properties") else NO_MAP
    value = "nullable" if "null" in shape.types and not shape.has("properties") else None
    convert = "do it and map it back"
    return [Hit(text, help, "additionalProperties", value, convert=convert, hints=hints)]


def _may_be_free_form(shape: Shape) -> bool:
    declares_keys = shape.has("additionalProperties", *_TYPED_BY[1:])
    return _is_object(shape) and bool(shape.role) and not declares_keys


EMPTY_OBJECT = Rule("empty-object", rewrites.EMPTY_OBJECT_AS_TEXT)


@EMPTY_OBJECT.on_node(_may_be_free_form)
def empty_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not node.get("properties"):
        text, help = "an object with no properties", "declare its properties"
        yield Hit(text, help, "properties", convert=_CARRY, absent=True)


IMPLICITLY_CLOSED = Rule("implicitly-closed", rewrites.OPEN_OBJECT)


@IMPLICITLY_CLOSED.on_node(_may_be_free_form)
def implicitly_closed(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not node.get("properties"):
        help = 'add "additionalProperties": true, so that the model can send more than {}'
        yield Hit("a free-form object", help, "additionalProperties", absent=True)


OPTIONAL_PROPERTY = Rule("optional-property", rewrites.REQUIRE_ALL)
_REQUIRE = Hints(
    "use .nullable() in place of .optional() or .default()", "write `T | None`, with no default"
)


@OPTIONAL_PROPERTY.on_node(lambda shape: shape.has("properties") and _is_object(shape))
def optional_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not (names := tuple(measure.optional_names(node))):
        return ()
    if len(names) > 1:
        text = f"the optional properties {quoted(names, 'and', 4)}"
        help = "require them and allow null"
    else:
        text = f"the optional property {show(names[0])}"
        help = "require it and allow null"
    convert, absent = "do it and map null back", "required" not in node
    return [
        Hit(text, help, "required", convert=convert, hints=_REQUIRE, absent=absent, names=names)
    ]


OPTIONAL_FIRST = Rule("optional-first", rewrites.REQUIRED_FIRST)


@OPTIONAL_FIRST.on_node(lambda shape: shape.has("properties") and shape.has("required"))
def optional_first(node: Json, shape: Shape, subject: Subject) -> Hits:
    if (early := measure.misplaced_optional(node)) is not None:
        help = "list the required properties first"
        yield Hit(f"the optional {show(early)} before a required property", help, "properties")


UNDECLARED_REQUIRED = Rule(
    "undeclared-required", rewrites.DECLARE_REQUIRED, values=("nowhere", "nearby")
)


@UNDECLARED_REQUIRED.on_node(having("required"))
def undeclared_required(node: Json, shape: Shape, subject: Subject) -> Hits:
    declared, required = section(node, "properties"), node["required"]
    if type(required) is not list:
        return ()
    names = [name for name in required if type(name) is str and name not in declared]
    if not names:
        return ()
    if near := nearest(names[0], measure.optional_names(node)):
        help, convert = f"did you mean {show(near)}?", None
    else:
        help, convert = 'declare it in "properties" unless it should not be required', "do it"
    text = f'{quoted(names, most=4)} in "required" but not in "properties"'
    value = "nearby" if _are_declared_nearby(names, node, shape, subject.schema) else "nowhere"
    return [Hit(text, help, "required", value, convert=convert, names=tuple(names))]


def _are_declared_nearby(names: list[str], node: Json, shape: Shape, schema: Schema) -> bool:
    """Whether the names may belong to a pattern, or to another schema for the same object."""
    if shape.role in ("not", "if"):
        return True
    key_patterns = section(node, "patternProperties")
    if all(any(patterns.matches(pattern, name) for pattern in key_patterns) for name in names):
        return True
    is_combined = shape.role in IN_PLACE or shape.has(*IN_PLACE, *REFERENCES)
    return is_combined and not shape.closed and schema.property_names.issuperset(names)


PROPERTY_KEY = Rule(
    "property-key", rewrites.RENAME_KEY, values=("root", "nested", "open"), measure="pattern"
)


@PROPERTY_KEY.on_node(having("properties"))
def property_key(node: Json, shape: Shape, subject: Subject) -> Hits:
    return _refused_keys(node, "nested" if shape.role else "root", subject)


@PROPERTY_KEY.on_node(
    lambda shape: shape.has("properties") and _may_allow_other_keys(shape), "open"
)
def key_of_open_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    return _refused_keys(node, "open", subject)


def _refused_keys(node: Json, place: str, subject: Subject) -> Hits:
    allows = subject.targets.test(PROPERTY_KEY, place)
    if all(map(allows, section(node, "properties"))):
        return
    for name in node["properties"]:
        if not allows(name):
            text, below = f"the property key {show(name, 80)}", f"/properties/{escape(name)}"
            is_plain = re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII)
            help = "give it another name" if is_plain else 'use up to 64 letters, digits and "_"'
            yield Hit(text, help, None, place, name, "rename it and map it back", below=below)


INVALID_HEADER = Rule("invalid-header")


@INVALID_HEADER.on_node(having("x-mcp-header"))
def invalid_header(node: Json, shape: Shape, subject: Subject) -> Hits:
    header = node["x-mcp-header"]
    first_with, pointers = _header_nodes(subject.schema)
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


@once_per_schema
def _header_nodes(schema: Schema) -> tuple[dict[str, Json], dict[int, str]]:
    """The first node with each header name in lower case, and by id the pointer of each node."""
    first_with: dict[str, Json] = {}
    pointers: dict[int, str] = {}
    for node, pointer, _ in schema.nodes:
        if "x-mcp-header" in node:
            first_with.setdefault(str(node["x-mcp-header"]).lower(), node)
            pointers.setdefault(id(node), pointer)
    return first_with, pointers
