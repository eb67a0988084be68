"""Enums and constants that a provider cannot spell or does not follow."""

from schemalint.jsondata import Json, objects
from schemalint.linting import rewrites
from schemalint.linting.rule import Hit, Hits, Rule, Shape, Subject, having
from schemalint.schema.keywords import UNIONS, literals_of
from schemalint.schema.values import literal_traits
from schemalint.text import quoted, show

_TRAITS = {
    "newline": "a line break",
    "quote": "a double quote",
    "slash": "a slash",
    "empty": "the empty string",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
    "complex": "an object or array",
}


SPLIT_ENUM = Rule("split-enum", rewrites.JOIN_CONSTANTS, used_only=True)


@SPLIT_ENUM.on_node(having(*UNIONS))
def split_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in UNIONS:
        if sum(literals_of(branch) is not None for _, branch in objects(node.get(keyword))) > 1:
            help = 'list the values in one "enum"'
            yield Hit(f'constants as the branches of "{keyword}"', help, keyword)


UNSUPPORTED_ENUM = Rule(
    "unsupported-enum",
    rewrites.LABEL_MEMBERS,
    values=(*_TRAITS, "mistyped", "missing", "no-members"),
)


@UNSUPPORTED_ENUM.on_node(having("enum", "const", "format"))
def unsupported_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    members, keyword = literals_of(node), "const" if "const" in node else "enum"
    if not members:
        if node.get("format") == "enum":
            text = 'format "enum" without members'
            yield Hit(text, "list them", "format", "missing", convert="remove it")
        elif members is not None:
            yield Hit(
                'an empty "enum"', "list the allowed values", keyword, "no-members", convert=None
            )
        return
    help, convert = "change it", "respell it and map it back"
    for trait, member in literal_traits(members).items():
        example = f" ({show(member, 30)})" if trait not in ("empty", "null") else ""
        yield Hit(
            f'{_TRAITS[trait]} in "{keyword}"{example}', help, keyword, trait, convert=convert
        )
    if shape.types and "string" not in shape.types:
        text = f'"{keyword}" on type {quoted(shape.types)}'
        yield Hit(text, help, keyword, "mistyped", convert=convert)


ENUM_TYPE_LIST = Rule("enum-type-list", rewrites.SPLIT_ENUM_TYPES)


@ENUM_TYPE_LIST.on_shape
def enum_type_list(shape: Shape) -> Hits:
    if shape.type_list and shape.has("enum"):
        help = 'use "anyOf" with one type in each branch'
        yield Hit('"enum" beside a list of types', help, "enum")
