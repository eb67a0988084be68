"""Limits on one schema, and budgets that a whole request shares."""

from collections.abc import Callable

from schemalint.jsondata import Json
from schemalint.linting.registry import (
    CONVERT,
    Hit,
    Hits,
    Shape,
    Subject,
    budget_check,
    having,
    node_check,
    size_check,
)
from schemalint.linting.target_set import TargetSet, limit_text
from schemalint.schema import measure
from schemalint.text import series

_LONG_ENUM = 250
_PARAMETERS = (
    ("too-many-optional", "optional", "optional parameters"),
    ("too-many-unions", "unions", "parameters with a union type"),
)


def _over(
    panel: TargetSet, rule: str, amount: int, what: str, how: str, value: str | None = None
) -> Hits:
    if amount > panel.limit(rule, value):
        help = f"keep within {limit_text(panel, rule, amount, value)}, or {how}"
        yield Hit(f"{amount:,} {what}", help, None, value, amount)


def _size_hits(
    subject: Subject, rule: str, amount: int, what: str, value: str | None = None
) -> Hits:
    return _over(subject.panel, rule, amount, what, f"{CONVERT} make it fit", value)


@size_check("too-deep")
def too_deep(subject: Subject) -> Hits:
    nodes = subject.schema.nodes
    for value in ("objects", "schemas"):
        limit = subject.panel.limit("too-deep", value)
        depth, pointer = measure.depth_beyond(nodes, limit, objects_only=value == "objects")
        if depth:
            for hit in _size_hits(subject, "too-deep", depth, f"levels of nested {value}", value):
                hit.pointer = pointer
                yield hit


@size_check("too-many-properties")
def too_many_properties(subject: Subject) -> Hits:
    if len(subject.schema.nodes) <= subject.panel.limit("too-many-properties"):
        return ()
    most = max(measure.property_counts(subject.schema.nodes).values())
    return _size_hits(subject, "too-many-properties", most, "properties in one schema")


@size_check("too-many-enum-values")
def too_many_enum_values(subject: Subject) -> Hits:
    if "enum" not in subject.schema.keywords:
        return ()
    count = measure.enum_values(subject.schema.nodes)
    return _size_hits(subject, "too-many-enum-values", count, "enum values in one schema")


@size_check("too-much-text")
def too_much_text(subject: Subject) -> Hits:
    schema = subject.schema
    if subject.tool.size <= subject.panel.limit("too-much-text") and not schema.files:
        return ()
    size = measure.text_size(schema.nodes)
    return _size_hits(subject, "too-much-text", size, "characters in names and literals")


@node_check("long-enum", having("enum"))
def long_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["enum"]) is list and len(node["enum"]) > _LONG_ENUM:
        size = sum(len(member) for member in node["enum"] if type(member) is str)
        what = f"characters in an enum of more than {_LONG_ENUM} values"
        yield from _size_hits(subject, "long-enum", size, what)


@size_check("too-complex")
def too_complex(subject: Subject) -> Hits:
    nodes, panel = subject.schema.nodes, subject.panel
    if len(nodes) <= panel.limit("too-complex", "unions"):
        return
    counts = measure.parameter_counts(nodes, definitions=False)
    for (_, value, what), count in zip(_PARAMETERS, counts, strict=True):
        how = f"{CONVERT} send the tool without strict mode"
        yield from _over(panel, "too-complex", count, f"{what} in one tool", how, value)


@budget_check("too-many-strict-tools")
def too_many_strict_tools(subjects: list[Subject], panel: TargetSet) -> Hits:
    tools = [subject.tool for subject in subjects if not subject.tool.output]
    how = f"{CONVERT} send the rest without strict mode"
    for hit in _over(
        panel, "too-many-strict-tools", len(tools), "strict tools in one request", how
    ):
        first_over = tools[panel.limit("too-many-strict-tools")]
        hit.path, hit.file = first_over.path, first_over.file
        yield hit


def _parameter_budget(index: int) -> Callable[[list[Subject], TargetSet], Hits]:
    rule, _, what = _PARAMETERS[index]

    def check(subjects: list[Subject], panel: TargetSet) -> Hits:
        uses = [(measure.parameter_counts(s.schema.nodes, False)[index], s.tool) for s in subjects]
        uses = sorted((use for use in uses if use[0]), key=lambda use: -use[0])
        if len(uses) < 2 and "too-complex" in panel.rules:
            return  # one tool's own finding says it
        users = series([f"{tool.name} ({count})" for count, tool in uses], most=5)
        total, how = (
            sum(count for count, _ in uses),
            f"{CONVERT} send some tools without strict mode",
        )
        for hit in _over(panel, rule, total, f"{what} in one request, from {users}", how):
            hit.path, hit.file = uses[0][1].path, uses[0][1].file
            yield hit

    return budget_check(rule)(check)


too_many_optional = _parameter_budget(0)
too_many_unions = _parameter_budget(1)
