"""Schemas that are not valid, and roots of the wrong shape."""

from schemalint.jsondata import Json, lookup, section, to_pointer
from schemalint.linting.registry import (
    CONVERT,
    CONVERT_TELLS,
    Hit,
    Hits,
    Shape,
    Subject,
    having,
    node_check,
    schema_check,
    shape_check,
    tool_check,
)
from schemalint.linting.target_set import TargetSet
from schemalint.schema import drafts, patterns, validity
from schemalint.schema.autocorrect import can_upgrade, slips_in
from schemalint.schema.keywords import DEFINITIONS, HOLD_NAMED, TYPES, UNIONS
from schemalint.text import clip, nearest, quoted, show
from schemalint.wire.tools import ABSENT, Declaration

_DIALECTS = {"2020-12": drafts.LATEST, "openapi": validity.OPENAPI}


@schema_check("invalid-schema")
def invalid_schema(subject: Subject) -> Hits:
    schema = subject.schema
    hits: dict[tuple[str | None, str | None], Hit] = {}
    for name in subject.panel.dialects:
        dialect = _DIALECTS.get(name, schema.draft)
        if not validity.is_valid_throughout(schema, dialect):
            for fault in validity.faults(schema, dialect):
                hit = _explained(fault, dialect)
                if fault.keyword == "properties" and _holds_a_whole_schema(fault.node):
                    if fault.steps != ("type",):
                        continue
                    subject.misplaced += (f"{fault.pointer}/properties/",)
                    hit.subject = 'a whole schema inside "properties"'
                    hit.help = "move its keywords up one level"
                if hit.fixable and not any(
                    s.keyword == hit.keyword for s in slips_in(fault.node, schema.draft)
                ):
                    hit.fixable = can_upgrade(schema)  # it is right in the draft that it declares
                hit = hits.setdefault((hit.pointer, hit.keyword), hit)
                hit.only = frozenset({name, *(hit.only or ())})
    return hits.values()


def _holds_a_whole_schema(node: Json) -> bool:
    inner = section(node, "properties")
    return inner.get("type") == "object" and type(inner.get("properties")) is dict


def _explained(fault: validity.InvalidKeyword, dialect: int) -> Hit:
    node, pointer, keyword, steps = fault.node, fault.pointer, fault.keyword, fault.steps
    for slip in slips_in(node, dialect or drafts.LATEST):
        if slip.keyword == keyword:
            return Hit(slip.subject, slip.help, keyword, slip.kind, pointer=pointer, fixable=True)
    value = node[keyword]
    if keyword in HOLD_NAMED and steps:
        name, held = str(steps[0]), lookup(value, steps[:1])
        if name in ("type", "required", "description", "additionalProperties"):
            help = f'move it out of "{keyword}" if it is a keyword, or give it a schema'
        else:
            help = f"write a schema, such as {show({'type': held if held in TYPES else 'string'})}"
        subject = f"{show(name)}: {show(held, 30)}, where a schema is due"
        return Hit(
            subject, help, None, "not-a-schema", pointer=pointer + to_pointer([keyword, name])
        )
    subject = f'"{keyword}": {show(value, 40)}'
    if keyword == "type":
        near = nearest(value, TYPES) if type(value) is str else None
        help = f"write {show(near)}" if near else f"use one of {quoted(TYPES, 'or')}"
        return Hit(subject, help, keyword, "type", pointer=pointer)
    help = f"correct it: {clip(validity.explain(fault, dialect), 120)}"
    return Hit(subject, help, keyword, "other", pointer=pointer)


@node_check("invalid-pattern", having("pattern", "patternProperties"))
def invalid_pattern(node: Json, shape: Shape, subject: Subject) -> Hits:
    for pattern in patterns.patterns_in(node):
        if "not-python" in patterns.features(pattern) and patterns.enforceable(pattern) is None:
            keyword = "pattern" if pattern == node.get("pattern") else "patternProperties"
            text = f"the pattern {show(pattern)}, which is no regular expression"
            yield Hit(text, "close each bracket, and escape what is meant literally", keyword)


@tool_check("root-not-object")
def root_is_no_schema(tool: Declaration, panel: TargetSet) -> Hits:
    if type(tool.schema) is not dict and tool.schema is not ABSENT:
        help = 'write an object schema: {"type": "object", "properties": {...}}'
        yield Hit(f"{show(tool.schema, 30)} as the schema", help, value="other", pointer="")


@shape_check("root-not-object")
def root_not_object(shape: Shape) -> Hits:
    if shape.role or (shape.types == ("object",) and not shape.type_list):
        return
    if shape.has("type"):
        what = "a list of types" if shape.type_list else f"type {quoted(shape.types) or '?'}"
        help = f'make it "object", or {CONVERT} wrap it in one'
        yield Hit(f"a root schema with {what}", help, "type", "other")
    else:
        value = "reference" if shape.has("$ref") else "no-type"
        help = 'add "type": "object"'
        if shape.has("$ref", "allOf", *UNIONS):
            help = f"declare the properties in the root itself, or {CONVERT} do it"
        yield Hit('a root schema without "type": "object"', help, "type", value, absent=True)


@shape_check("root-without-properties")
def root_without_properties(shape: Shape) -> Hits:
    if not shape.role and shape.types == ("object",) and not shape.has("properties"):
        subject = 'a root schema without "properties"'
        yield Hit(subject, 'add "properties": {}', "properties", absent=True, fixable=True)


@shape_check("root-keyword")
def root_keyword(shape: Shape) -> Hits:
    # A root with no type has its own finding.
    for keyword in shape.keywords if not shape.role and shape.has("type") else ():
        help = f"remove it, or {CONVERT_TELLS}"
        if keyword in ("allOf", *UNIONS):
            help = f"declare every property in the root itself, or {CONVERT} do it"
        if keyword not in DEFINITIONS:
            yield Hit(f'"{keyword}" at the root', help, keyword, keyword)
