"""Keywords that may not stand side by side."""

from schemalint.jsondata import Json, objects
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
from schemalint.schema import graph
from schemalint.schema.keywords import (
    DEFINITIONS,
    IDENTIFIERS,
)
from schemalint.text import quoted, series, show

# The root holds the definitions and its dialect whatever else it is.
_ALWAYS_ALLOWED = DEFINITIONS | IDENTIFIERS


@shape_check("misplaced-keyword")
def misplaced_keyword(shape: Shape) -> Hits:
    for keyword, owner in (("properties", "object"), ("items", "array")):
        if shape.has(keyword) and shape.types and owner not in shape.types:
            help = f'remove it, or make the type "{owner}"'
            yield Hit(f'"{keyword}" on type {quoted(shape.types)}', help, keyword, keyword)


def _beside(keyword: str, rule: str, shape: Shape, subject: Subject, help: str) -> Hits:
    siblings = [k for k in shape.keywords if k != keyword and k not in _ALWAYS_ALLOWED]
    objected = [sibling for sibling in siblings if subject.panel.verdicts(rule, sibling)]
    for sibling in objected if shape.role else ():
        yield Hit(
            f'{series([show(k) for k in objected])} beside "{keyword}"', help, keyword, sibling
        )


@node_check("beside-ref", lambda shape: shape.has("$ref") and len(shape.keywords) > 1)
def beside_ref(node: Json, shape: Shape, subject: Subject) -> Hits:
    reference = subject.schema.references.get(id(node))
    help = f'inline the definition, or put the reference alone in an "anyOf", or {CONVERT} do it'
    for hit in _beside("$ref", "beside-ref", shape, subject, help):
        hit.fixable = reference is not None and graph.can_inline(subject.schema, reference)
        yield hit


@node_check("beside-any-of", lambda shape: shape.has("anyOf") and len(shape.keywords) > 1)
def beside_any_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    help = f"move what stands beside it into each branch, or {CONVERT} do it"
    return _beside("anyOf", "beside-any-of", shape, subject, help)


@node_check("nested-all-of", having("allOf"))
def nested_all_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    members = [member for _, member in objects(node["allOf"])]
    nested = [key for key in ("$ref", "anyOf", "allOf") if any(key in m for m in members)]
    if len(members) > 1 and nested:
        yield Hit(
            f'{quoted(nested)} in an "allOf" of several members',
            f"merge its members into one schema, or {CONVERT} do it",
            "allOf",
        )
