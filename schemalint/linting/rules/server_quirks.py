"""What trips servers that read a schema with a parser of their own, and not as JSON Schema."""

import re
from typing import Any

from schemalint.jsondata import Json, escape, objects, same, section
from schemalint.linting import rewrites
from schemalint.linting.rule import DESCRIBE, Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.target_set import TargetSet
from schemalint.schema import paring
from schemalint.schema.keywords import BOUNDS, CONSTRAINTS, UNIONS, is_null, names_in
from schemalint.schema.references import Schema, is_foreign
from schemalint.text import outline, show
from schemalint.wire.tools import Request

LARGEST_INTEGER = 2**63 - 1

EMPTY_SCHEMA = Rule("empty-schema", rewrites.DESCRIBE_EMPTY)


@EMPTY_SCHEMA.on_shape
def empty_schema(shape: Shape) -> Hits:
    if shape.role and not shape.keywords:
        yield Hit("{}, which it takes to allow objects only", 'give it a "type" or a "description"')


UNREADABLE_SHAPE = Rule(
    "unreadable-shape",
    rewrites.RESPELL_SHAPE,
    values=(
        *("empty-union", "boolean-branch", "closed-tuple", "integer-range", "root-types"),
        *("description", "required-alone", "required-empty", "described-twice"),
        *("hollow-object", "draft-tuple", "root-property", "root-properties", "root-required"),
    ),
)


@UNREADABLE_SHAPE.on_node(having(*UNIONS))
def unreadable_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in (key for key in UNIONS if type(node.get(key)) is list):
        if not node[keyword]:
            help = "list its branches, or remove it"
            yield Hit(f'an empty "{keyword}"', help, keyword, "empty-union", convert=None)
        elif any(type(branch) is bool for branch in node[keyword]):
            text = f'a boolean as a branch of "{keyword}"'
            yield Hit(text, "write a schema in its place", keyword, "boolean-branch")


@UNREADABLE_SHAPE.on_node(having("prefixItems"), "closed-tuple")
def closed_tuple(node: Json, shape: Shape, subject: Subject) -> Hits:
    if node.get("items") is False:
        text = '"items": false beside "prefixItems"'
        yield Hit(text, 'remove it, and limit the length with "maxItems"', "items", "closed-tuple")


@UNREADABLE_SHAPE.on_node(
    lambda shape: bool(shape.role) and shape.has(*UNIONS, "allOf"), "hollow-object"
)
def hollow_object(node: Json, shape: Shape, subject: Subject) -> Hits:
    if is_hollow(node):
        keyword = next(key for key in (*UNIONS, "allOf") if key in node)
        text = f'"{keyword}" on an object with no properties of its own'
        yield Hit(text, 'move "type" into each branch', keyword, "hollow-object")


def is_hollow(node: Json) -> bool:
    """Whether an object could be taken for an empty one, if its branches are not looked at."""
    is_silent = not node.get("properties") and "additionalProperties" not in node
    return is_silent and node.get("type") == "object"


@UNREADABLE_SHAPE.on_node(
    lambda shape: shape.has("anyOf") and shape.has("description"), "described-twice"
)
def described_twice(node: Json, shape: Shape, subject: Subject) -> Hits:
    if described_branch(node):
        text = "the description of a union with null whose other branch has one too"
        yield Hit(text, "join the two", "description", "described-twice")


def described_branch(node: Json) -> Json | None:
    """The one branch besides null, if both it and the union have a description."""
    branches = [branch for _, branch in objects(node.get("anyOf"))]
    others = [branch for branch in branches if not is_null(branch)]
    is_nullable = len(others) == 1 < len(branches)
    is_twice = is_nullable and node.get("description") and others[0].get("description")
    return others[0] if is_twice else None


@UNREADABLE_SHAPE.on_node(having("items"), "draft-tuple")
def draft_tuple(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["items"]) is list:
        help = 'give "items" one schema for every element'
        yield Hit('"items" as a list', help, "items", "draft-tuple")


@UNREADABLE_SHAPE.on_node(
    lambda shape: "integer" in shape.types and shape.has(*BOUNDS), "integer-range"
)
def integer_range(node: Json, shape: Shape, subject: Subject) -> Hits:
    bounds = [keyword for keyword in BOUNDS if keyword in node]
    if all(fills_64_bits(node[keyword]) for keyword in bounds):
        text = "an integer whose only bounds are at or past the ends of 64 bits"
        yield Hit(text, "remove them", bounds[0], "integer-range", convert=DESCRIBE)


def fills_64_bits(bound: Any) -> bool:
    return type(bound) in (int, float) and not -LARGEST_INTEGER <= bound < LARGEST_INTEGER


@UNREADABLE_SHAPE.on_node(lambda shape: shape.type_list and not shape.role, "root-types")
def root_types(node: Json, shape: Shape, subject: Subject) -> Hits:
    yield Hit("a list of types at the root", 'make it "object"', "type", "root-types")


@UNREADABLE_SHAPE.on_node(
    lambda shape: shape.has("description") and bool(shape.role), "description"
)
def description(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not isinstance(node["description"], str | None):
        text = f"{show(node['description'], 30)} as a description"
        yield Hit(text, "write a string", "description", "description", convert=None)


@UNREADABLE_SHAPE.on_node(lambda shape: shape.has("required") and "object" in shape.types)
def required_alone(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["required"]) is list and not node.get("properties"):
        help = "declare what it names" if node["required"] else "remove it"
        value = "required-empty" if "properties" in node else "required-alone"
        yield Hit('"required" on an object with no properties', help, "required", value)


@UNREADABLE_SHAPE.on_node(lambda shape: not shape.role, "root-property")
def root_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    members = section(node, "properties").items()
    for name, held in ((name, held) for name, held in members if not isinstance(held, dict | list)):
        text, below = f"{outline(held)} as the schema of a parameter", f"/properties/{escape(name)}"
        convert = "rewrite it" if type(held) is bool else None
        yield Hit(text, "write an object", None, "root-property", convert=convert, below=below)


@UNREADABLE_SHAPE.on_node(lambda shape: not shape.role, "root-properties", "root-required")
def root_members(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(declared := node.get("properties", {})) is not dict:
        text = f'{outline(declared)} as the root\'s "properties"'
        yield Hit(text, "write an object", "properties", "root-properties", convert=None)
    if (required := node.get("required", [])) != names_in(required):
        text = f'{outline(required)} as the root\'s "required"'
        yield Hit(text, "write a list of names", "required", "root-required", convert=None)


GUESSED_TYPE = Rule("guessed-type", rewrites.SHIELD_UNTYPED, values=("any", "literal", "items"))


@GUESSED_TYPE.on_node(lambda shape: bool(shape.role) and not shape.has(*paring.COMBINING))
def guessed_type(node: Json, shape: Shape, subject: Subject) -> Hits:
    if paring.is_emptied(node) and node.get("description"):
        text, help = "the description of a schema without a type", 'add a "type"'
        yield Hit(text, help, "description", "any", convert="write it as a union")
    elif paring.is_mistaken_for_text(node):
        text = 'values without "type", which it takes for strings'
        yield Hit(text, 'add the "type" of its values', "type", "literal", absent=True)
    elif shape.role == "items" and CONSTRAINTS.isdisjoint(node):
        text = "items without a type, which it takes for strings"
        yield Hit(text, 'add a "type"', "type", "items", convert=None, absent=True)


UNSUPPORTED_REFERENCE = Rule("unsupported-reference", rewrites.NAME_DEFINITIONS)


@UNSUPPORTED_REFERENCE.on_references
def unsupported_reference(subject: Subject) -> Hits:
    for reference in subject.schema.references.values():
        text = reference.node[reference.keyword]
        is_local = not (reference.failure or is_foreign(reference.target_pointer))
        if is_local and reference.keyword == "$ref" and not re.fullmatch("#/[^~%]*", text):
            help = 'point to a definition with a plain name, as in "#/$defs/Node"'
            subject_text = f"the reference {show(text, 80)}, which is no plain path"
            yield Hit(subject_text, help, "$ref", pointer=reference.pointer)


SHARED_DEFINITION = Rule("shared-definition", rewrites.NAME_DEFINITIONS, request_wide=True)


@SHARED_DEFINITION.on_request
def shared_definition(request: Request, targets: TargetSet) -> Hits:
    first: dict[str, tuple[Any, Any]] = {}  # by reference: the tool's name, and what it leads to
    for tool in (tool for tool in request.tools if type(tool.schema) is dict):
        references = Schema(tool.schema, tool.home).references.values()
        local = [r for r in references if not (r.failure or is_foreign(r.target_pointer))]
        for text, reference in {r.node[r.keyword]: r for r in reversed(local)}.items():
            name, target = first.setdefault(text, (tool.name, reference.target))
            if not same(target, reference.target):
                subject = f"the reference {show(text, 80)}, which it reads as in {show(name)}"
                help = "give definitions that differ different names"
                yield Hit(subject, help, "$ref", pointer=reference.pointer, tool=tool)


LONG_SCHEMA_DESCRIPTION = Rule("long-schema-description", measure="limit")


@LONG_SCHEMA_DESCRIPTION.on_node(having("description"))
def long_schema_description(node: Json, shape: Shape, subject: Subject) -> Hits:
    length = len(node["description"]) if type(node["description"]) is str else 0
    if length > subject.targets.limit(LONG_SCHEMA_DESCRIPTION):
        help = f"keep it within {subject.targets.limit_passed(LONG_SCHEMA_DESCRIPTION, length):,}"
        yield Hit(
            f"the end of {length:,} characters of description", help, "description", None, length
        )
