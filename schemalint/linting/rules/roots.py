"""Roots of the wrong shape."""

from collections.abc import Collection

from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rule import DESCRIBE, Fix, Hit, Hits, Rule, Shape
from schemalint.linting.spelling import KEYWORDS
from schemalint.linting.target_set import TargetSet
from schemalint.schema.keywords import DEFINITIONS, UNIONS
from schemalint.schema.references import Schema
from schemalint.text import outline, quoted
from schemalint.wire.tools import ABSENT, Declaration

_DECLARE = "declare every property in the root itself"
_WRAP = Hints(zod="make it a field of a z.object")

ROOT_NOT_OBJECT = Rule(
    "root-not-object", rewrites.OBJECT_ROOT, values=("no-type", "reference", "sample", "other")
)


@ROOT_NOT_OBJECT.on_fields
def root_is_no_schema(tool: Declaration, targets: TargetSet) -> Hits:
    if type(tool.schema) is not dict and tool.schema is not ABSENT:
        subject = f"{outline(tool.schema)} as the schema"
        help = 'write an object schema: {"type": "object", "properties": {...}}'
        # An output may be of any type, but what stands here still has to be a schema.
        is_sample = tool.output and not isinstance(tool.schema, bool | None)
        yield Hit(subject, help, value="sample" if is_sample else "other", convert=None, pointer="")


@ROOT_NOT_OBJECT.on_shape
def root_not_object(shape: Shape) -> Hits:
    if shape.role or (shape.types == ("object",) and not shape.type_list):
        return
    if shape.has("type"):
        what = "a list of types" if shape.type_list else f"type {quoted(shape.types) or '?'}"
        subject, convert = f"a root schema with {what}", "wrap it in one"
        yield Hit(subject, 'make it "object"', "type", "other", convert=convert, hints=_WRAP)
    else:
        subject = 'a root schema without "type": "object"'
        value = "reference" if shape.has("$ref") else "no-type"
        help = _DECLARE if shape.has("$ref", "allOf", *UNIONS) else 'add "type": "object"'
        yield Hit(subject, help, "type", value, hints=_WRAP, absent=True)


ROOT_WITHOUT_PROPERTIES = Rule("root-without-properties", rewrites.ADD_ROOT_PROPERTIES)


@ROOT_WITHOUT_PROPERTIES.on_shape
def root_without_properties(shape: Shape) -> Hits:
    if not shape.role and shape.types == ("object",) and not shape.has("properties"):
        subject, fix = 'a root schema without "properties"', Fix(_add_properties, harmless=True)
        yield Hit(subject, 'add "properties": {}', "properties", fix=fix, absent=True)


def _add_properties(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    return schema.root | {"properties": {}}


OPEN_ROOT = Rule("open-root", rewrites.ROOT_KEYS_AS_ENTRIES)


@OPEN_ROOT.on_shape
def open_root(shape: Shape) -> Hits:
    is_open = shape.has("additionalProperties") and not shape.closed
    if not shape.role and (is_open or shape.has("patternProperties")):
        keyword = "additionalProperties" if is_open else "patternProperties"
        help = "put the other keys in a property of their own"
        yield Hit("that the root takes other keys", help, keyword, convert="carry them as a list")


ROOT_KEYWORD = Rule("root-keyword", rewrites.FOLD_ROOT, values=KEYWORDS, open_values=True)


@ROOT_KEYWORD.on_shape
def root_keyword(shape: Shape) -> Hits:
    if shape.role or not shape.has("type"):  # root-not-object reports a root with no type
        return
    for keyword in shape.keywords:
        subject = f'"{keyword}" at the root'
        if keyword in ("allOf", *UNIONS):
            yield Hit(subject, _DECLARE, keyword, keyword)
        elif keyword not in DEFINITIONS:
            yield Hit(subject, "remove it", keyword, keyword, convert=DESCRIBE)
