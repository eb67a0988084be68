"""Enums and constants that a provider cannot spell or does not follow."""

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
from schemalint.schema.keywords import (
    UNIONS,
    literals_of,
)
from schemalint.schema.values import literal_traits
from schemalint.text import quoted, show

_TRAITS = {
    "newline": "a line break",
    "quote": "a double quote",
    "empty": "the empty string",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
    "complex": "an object or array",
}


@node_check("split-enum", having(*UNIONS))
def split_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in UNIONS:
        if sum(literals_of(branch) is not None for _, branch in objects(node.get(keyword))) > 1:
            help = f'list the values in one "enum", or {CONVERT} do it'
            yield Hit(f'constants as the branches of "{keyword}"', help, keyword)


@node_check("unsupported-enum", having("enum", "const", "format"))
def unsupported_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    members, keyword = literals_of(node), "const" if "const" in node else "enum"
    if not members:
        if node.get("format") == "enum":
            yield Hit(
                'format "enum" without members', "list them, or remove it", "format", "missing"
            )
        elif members is not None:
            yield Hit('an empty "enum"', "list the allowed values", keyword, "no-members")
        return
    help = f"change it, or {CONVERT} respell it and map it back"
    for trait, member in literal_traits(members).items():
        example = f" ({show(member, 30)})" if trait not in ("empty", "null") else ""
        yield Hit(f'{_TRAITS[trait]} in "{keyword}"{example}', help, keyword, trait)
    if shape.types and "string" not in shape.types:
        yield Hit(f'"{keyword}" on type {quoted(shape.types)}', help, keyword, "mistyped")


@shape_check("enum-type-list")
def enum_type_list(shape: Shape) -> Hits:
    if shape.type_list and shape.has("enum"):
        help = f'use "anyOf" with one type in each branch, or {CONVERT} do it'
        yield Hit('"enum" beside a list of types', help, "enum")
