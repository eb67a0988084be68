"""Valid schemas that contradict themselves, or have a keyword that does nothing."""

import math
from typing import Any

from schemalint.jsondata import TYPE_NAMES, Json, objects, same, section, type_of
from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.spelling import meant_keyword
from schemalint.schema import patterns, validators
from schemalint.schema.keywords import (
    BEYOND_LITERALS,
    BOUNDS,
    OPENAPI_SPELLINGS,
    UNIONS,
    is_null,
    literals_of,
    names_in,
)
from schemalint.schema.values import declared_types, possible_types, resolved, types_in
from schemalint.text import quoted, show

# Each lower bound, with each upper bound that it can cross.
_PAIRS = [(f"min{what}", f"max{what}") for what in ("Length", "Items", "Properties", "Contains")]
_PAIRS += [(low, high) for low in BOUNDS[::2] for high in BOUNDS[1::2]]
_JSON_SCHEMA_DIALECTS = frozenset({"2020-12", "declared"})


MISSPELT_KEYWORD = Rule("misspelt-keyword", rewrites.NORMALISE)


@MISSPELT_KEYWORD.on_node(having("nullable"))
def openapi_nullable(node: Json, shape: Shape, subject: Subject) -> Hits:
    if node["nullable"] is True and "null" not in shape.types:
        text = '"nullable", which is OpenAPI and has no effect in JSON Schema'
        yield Hit(text, 'add "null" to the types instead', "nullable", only=_JSON_SCHEMA_DIALECTS)


@MISSPELT_KEYWORD.on_shape
def misspelt_keyword(shape: Shape) -> Hits:
    for keyword in shape.keywords:
        if (meant := meant_keyword(keyword)) and not shape.has(meant):
            only = _JSON_SCHEMA_DIALECTS if keyword in OPENAPI_SPELLINGS else None
            subject = f"the unknown keyword {show(keyword)}, which has no effect"
            yield Hit(subject, f'did you mean "{meant}"?', keyword, convert=None, only=only)


def _impossible(keyword: str, why: str, help: str) -> Hit:
    return Hit(f"a schema that no value satisfies: {why}", help, keyword)


UNSATISFIABLE = Rule("unsatisfiable")


@UNSATISFIABLE.on_node(lambda shape: any(map(shape.present.issuperset, _PAIRS)))
def crossed_bounds(node: Json, shape: Shape, subject: Subject) -> Hits:
    for low, high in _PAIRS:
        least, most = node.get(low), node.get(high)
        if type(least) in (int, float) and type(most) in (int, float):
            touching = node[low] == node[high] and "exclusive" in low + high
            if touching or node[low] > node[high]:
                yield _impossible(
                    low, f'"{low}" is {least} and "{high}" is {most}', "correct a bound"
                )


@UNSATISFIABLE.on_node(
    lambda shape: shape.has("allOf") or (shape.has("type") and shape.has("$ref", *UNIONS)),
)
def crossed_types(node: Json, shape: Shape, subject: Subject) -> Hits:
    keyword = next(key for key in ("allOf", *UNIONS, "$ref") if key in node)
    if not types_in(subject.schema, node):
        yield _impossible(
            keyword, "its types exclude each other", f'make the types in "{keyword}" agree'
        )
    yield from _required_but_closed(node, keyword)


def _required_but_closed(node: Json, keyword: str) -> Hits:
    members = [node, *(member for _, member in objects(node.get("allOf")))]
    required = {name for member in members[1:] for name in names_in(member.get("required"))}
    for member in members:
        closed = member.get("additionalProperties") is False and "patternProperties" not in member
        if closed and (barred := sorted(required - section(member, "properties").keys())):
            why = f"one part requires {quoted(barred)} and another allows no such key"
            yield _impossible(keyword, why, "merge the parts into one object")


@UNSATISFIABLE.on_node(lambda shape: shape.has("pattern") and shape.has("minLength", "maxLength"))
def crossed_lengths(node: Json, shape: Shape, subject: Subject) -> Hits:
    least, most = node.get("minLength", 0), node.get("maxLength", math.inf)
    if type(node["pattern"]) is str and type(least) is int and type(most) in (int, float):
        shortest, longest = patterns.lengths(node["pattern"])
        if shortest > most or longest < least:
            yield _impossible("pattern", "its pattern needs another length", "correct one of them")


@UNSATISFIABLE.on_node(lambda shape: shape.with_booleans and shape.has("required"))
def required_but_false(node: Json, shape: Shape, subject: Subject) -> Hits:
    for name in names_in(node["required"]):
        if section(node, "properties").get(name) is False:
            yield _impossible("required", f"{show(name)} is required and forbidden", "choose one")


def _misfits(values: list[Any], node: Json, shape: Shape, subject: Subject) -> list[Any]:
    """The values that fail the node's own keywords, other than "enum" and "const"."""
    if wrong := _of_wrong_type(values, node, shape):
        return wrong
    if shape.bare:
        return []
    own = {key: node[key] for key in shape.keywords if key in BEYOND_LITERALS}
    accepts = validators.acceptor(own, subject.schema.draft)
    return [v for v in values if not accepts(v) and v is not None] if accepts else []


def _of_wrong_type(values: list[Any], node: Json, shape: Shape) -> list[Any]:
    if not shape.types or {TYPE_NAMES[type(value)] for value in values}.issubset(shape.types):
        return []  # the usual case, told quickly
    allowed = declared_types(node)
    return [value for value in values if type_of(value) not in allowed]


@UNSATISFIABLE.on_node(having("enum"))
def empty_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    if node["enum"] == []:
        yield _impossible("enum", '"enum" is empty', "list the allowed values")


INVALID_ENUM_MEMBER = Rule("invalid-enum-member", rewrites.DROP_INVALID_MEMBERS)


@INVALID_ENUM_MEMBER.on_node(having("enum", "const"))
def invalid_enum_member(node: Json, shape: Shape, subject: Subject) -> Hits:
    if wrong := _misfits(literals_of(node) or [], node, shape, subject):
        keyword = "const" if "const" in node else "enum"
        # The OpenAPI dialect writes an integer's members as text.
        is_openapi_form = shape.types == ("integer",) and type(wrong[0]) is str
        only = _JSON_SCHEMA_DIALECTS if is_openapi_form else None
        text = (
            f'{quoted(wrong, most=3)} in "{keyword}", which the rest of its schema does not allow'
        )
        yield Hit(text, "remove it unless the schema should allow it", keyword, only=only)


INVALID_DEFAULT = Rule("invalid-default", values=("null", "value"))


@INVALID_DEFAULT.on_node(having("default"))
def invalid_default(node: Json, shape: Shape, subject: Subject) -> Hits:
    default = node["default"]
    if shape.bare and TYPE_NAMES[type(default)] in shape.types and literals_of(node) is None:
        return ()
    if default is None:
        if _allows_null(node, subject):
            return ()
        help = "remove the default, or allow null"
        return [Hit("a default of null where null is not allowed", help, "default", "null")]
    if _allows(default, node, shape, subject):
        return ()
    text = f"the default {show(default, 40)}, which its own schema does not allow"
    return [Hit(text, "correct it, since a model may copy it", "default", "value")]


def _allows_null(node: Json, subject: Subject) -> bool:
    offered = type(branches := node.get("anyOf")) is list and any(map(is_null, branches))
    return offered or "null" in types_in(subject.schema, node)


def _allows(value: Any, node: Json, shape: Shape, subject: Subject) -> bool:
    follow = subject.schema.target_of
    literals = literals_of(resolved(node, follow) if "$ref" in node else node)
    if literals and not _is_among(value, literals):
        return False
    if shape.has("$ref", *UNIONS) and type_of(value) not in possible_types(node, follow):
        return False
    return not _misfits([value], node, shape, subject)


def _is_among(value: Any, literals: list[Any]) -> bool:
    if type(value) is str:
        return value in literals
    return any(same(value, literal) for literal in literals)  # `in` would take true for 1
