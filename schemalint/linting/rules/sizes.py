"""Limits on one schema, and budgets that a whole request shares."""

from typing import Any

from schemalint.jsondata import Json, encode
from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.target_set import TargetSet
from schemalint.schema import measure, paring
from schemalint.schema.references import Schema, once_per_schema
from schemalint.text import series
from schemalint.wire.tools import Declaration

Uses = list[tuple[Declaration, int]]
_PARAMETERS = {"optional": "optional parameters", "unions": "parameters with a union type"}


def _over(
    targets: TargetSet,
    rule: Rule,
    amount: int,
    what: str,
    value: str | None = None,
    convert: str | None = "make it fit",
    **place: Any,
) -> Hits:
    """A hit if `amount` is over some target's limit. `place` has further fields of the hit."""
    if amount <= targets.limit(rule, value):
        return ()
    help = f"keep within {targets.limit_passed(rule, amount, value):,}"
    return (Hit(f"{amount:,} {what}", help, None, value, amount, convert, **place),)


TOO_DEEP = Rule("too-deep", rewrites.LIMIT_DEPTH, values=("objects", "schemas"), measure="limit")


@TOO_DEEP.on_many
def too_deep(subject: Subject) -> Hits:
    nodes, targets = subject.schema.nodes, subject.targets
    for value in TOO_DEEP.values:
        limit = targets.limit(TOO_DEEP, value)
        depth, pointer = measure.depth_beyond(nodes, limit, objects_only=value == "objects")
        what = f"levels of nested {value}"
        yield from _over(targets, TOO_DEEP, depth, what, value, pointer=pointer)


TOO_MANY_PROPERTIES = Rule("too-many-properties", rewrites.LIMIT_PROPERTIES, measure="limit")


@TOO_MANY_PROPERTIES.on_many
def too_many_properties(subject: Subject) -> Hits:
    most = max(measure.property_counts(subject.schema.nodes).values())
    return _over(subject.targets, TOO_MANY_PROPERTIES, most, "properties in one schema")


TOO_MANY_ENUM_VALUES = Rule("too-many-enum-values", rewrites.LIMIT_ENUM_VALUES, measure="limit")


@TOO_MANY_ENUM_VALUES.on_count
def too_many_enum_values(subject: Subject) -> Hits:
    if "enum" not in subject.schema.keywords:
        return ()
    count = measure.enum_values(subject.schema.nodes)
    return _over(subject.targets, TOO_MANY_ENUM_VALUES, count, "enum values in one schema")


TOO_MUCH_TEXT = Rule("too-much-text", rewrites.LIMIT_TEXT, measure="limit")


@TOO_MUCH_TEXT.on_count
def too_much_text(subject: Subject) -> Hits:
    size = measure.text_size(subject.schema.nodes)
    return _over(subject.targets, TOO_MUCH_TEXT, size, "characters in names and literals")


SCHEMA_TOO_LARGE = Rule("schema-too-large", rewrites.LIMIT_BYTES, measure="limit")


@SCHEMA_TOO_LARGE.on_count
def schema_too_large(subject: Subject) -> Hits:
    size = len(encode(subject.schema.root))
    # A conversion keeps what it cannot send in descriptions, so it rarely saves bytes.
    return _over(subject.targets, SCHEMA_TOO_LARGE, size, "bytes in one schema", convert=None)


COMPACTED_SCHEMA = Rule("compacted-schema", rewrites.MOVE_OVERFLOW, measure="limit")


@COMPACTED_SCHEMA.on_schema
def compacted_schema(subject: Subject) -> Hits:
    size, limit = paring.size(subject.schema.root), subject.targets.limit(COMPACTED_SCHEMA)
    if size > limit:
        is_enough = paring.size(subject.schema.root, descriptions=False) <= limit
        lost = "the descriptions" if is_enough else "the descriptions and the deep levels"
        text, help = f"{lost} of a schema of {size:,} bytes", f"keep within {limit:,}"
        yield Hit(text, help, amount=size, convert="move them to the tool's description")


TOO_MANY_BRANCHES = Rule("too-many-branches", rewrites.NEST_BRANCHES, measure="limit")


@TOO_MANY_BRANCHES.on_node(having("anyOf"))
def too_many_branches(node: Json, shape: Shape, subject: Subject) -> Hits:
    count = len(node["anyOf"]) if type(node["anyOf"]) is list else 0
    return _over(subject.targets, TOO_MANY_BRANCHES, count, 'branches in one "anyOf"')


LONG_ENUM = Rule("long-enum", rewrites.LIMIT_LONG_ENUM, measure="limit")


@LONG_ENUM.on_node(having("enum"))
def long_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not (size := measure.long_enum_text(node)):
        return ()
    what = f"characters in an enum of more than {measure.LONG_ENUM} values"
    return _over(subject.targets, LONG_ENUM, size, what)


TOO_COMPLEX = Rule("too-complex", rewrites.BUDGET_ONE_TOOL, values=_PARAMETERS, measure="limit")


@TOO_COMPLEX.on_many
def too_complex(subject: Subject) -> Hits:
    convert = "send the tool without strict mode"
    for value, count in _parameter_counts(subject.schema).items():
        what = f"{_PARAMETERS[value]} in one tool"
        yield from _over(subject.targets, TOO_COMPLEX, count, what, value, convert)


@once_per_schema
def _parameter_counts(schema: Schema) -> dict[str, int]:
    optional, unions = measure.parameter_counts(schema.nodes, definitions=False)
    return {"optional": optional, "unions": unions}


TOO_MANY_STRICT_TOOLS = Rule(
    "too-many-strict-tools", rewrites.BUDGET_TOOLS, measure="limit", request_wide=True
)


@TOO_MANY_STRICT_TOOLS.on_budget(lambda subject: not subject.tool.output)
def too_many_strict_tools(uses: Uses, targets: TargetSet) -> Hits:
    tools = [tool for tool, use in uses if use]
    what, convert = "strict tools in one request", "send the rest without strict mode"
    for hit in _over(targets, TOO_MANY_STRICT_TOOLS, len(tools), what, convert=convert):
        first_over = tools[targets.limit(TOO_MANY_STRICT_TOOLS)]
        hit.path, hit.file = first_over.path, first_over.file
        yield hit


TOO_MANY_OPTIONAL = Rule(
    "too-many-optional", rewrites.BUDGET_OPTIONAL, measure="limit", request_wide=True
)


@TOO_MANY_OPTIONAL.on_budget(lambda subject: _parameter_counts(subject.schema)["optional"])
def too_many_optional(uses: Uses, targets: TargetSet) -> Hits:
    return _over_budget(TOO_MANY_OPTIONAL, "optional", uses, targets)


TOO_MANY_UNIONS = Rule(
    "too-many-unions", rewrites.BUDGET_UNIONS, measure="limit", request_wide=True
)


@TOO_MANY_UNIONS.on_budget(lambda subject: _parameter_counts(subject.schema)["unions"])
def too_many_unions(uses: Uses, targets: TargetSet) -> Hits:
    return _over_budget(TOO_MANY_UNIONS, "unions", uses, targets)


def _over_budget(rule: Rule, kind: str, uses: Uses, targets: TargetSet) -> Hits:
    users = sorted((entry for entry in uses if entry[1]), key=lambda entry: -entry[1])
    total = sum(use for _, use in users)
    reported_alone = total > targets.limit(TOO_COMPLEX, kind)  # if it is all from one tool
    if not users or (len(users) == 1 and reported_alone):
        return ()
    names = series([f"{tool.name} ({use})" for tool, use in users], most=5)
    what = f"{_PARAMETERS[kind]} in one request, from {names}"
    first, _ = users[0]
    convert = "send some tools without strict mode"
    return _over(targets, rule, total, what, None, convert, path=first.path, file=first.file)
