"""Keywords and formats that a provider refuses or ignores."""

import sys
from collections.abc import Collection

from schemalint.jsondata import Json, escape, lookup, section, to_steps
from schemalint.linting import inlining, rewrites, unused
from schemalint.linting.findings import Finding
from schemalint.linting.generators import Hints
from schemalint.linting.rule import DESCRIBE, Fix, Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.rules.validity import NO_TUPLE
from schemalint.linting.spelling import KEYWORDS, meant_keyword
from schemalint.schema.keywords import (
    BOUNDS,
    CONSTRAINTS,
    COUNTS,
    DEFINITIONS,
    GROUPS,
    is_null,
    words,
)
from schemalint.schema.references import Schema
from schemalint.schema.values import all_disjoint
from schemalint.schema.walk import members_of
from schemalint.text import show

NO_MAP = Hints(
    "use z.array(z.object({ key, value })) in place of z.record",
    "use a list of models with a key and a value in place of the dict",
)
_INLINED = ("$ref", *DEFINITIONS)
# The first keyword of each group. Its finding covers the others, as that of "if" covers "then".
_LEADERS = {keyword: leader for leader, *others in GROUPS for keyword in others}
_WRITE_OUT = "write the definitions out where they apply, to a fixed depth"
_VALIDATE = "validate the arguments on return, or send the tool in strict mode"
# By keyword: the `help` and the `convert` of its hit.
_INSTEAD = {
    "oneOf": ('use "anyOf"', "do it"),
    "allOf": ("merge its members into one schema", "do it"),
    "const": ('write it as an "enum" of one value', "do it"),
    "additionalProperties": ("remove it", "carry extra keys as a list and check them"),
    "patternProperties": ("declare the keys", "carry them as a list and check them on return"),
    "nullable": ('allow "null" in the type', "do it"),
}
_HINTS = {
    "oneOf": Hints(
        "use z.union in place of z.discriminatedUnion", "remove the union's discriminator"
    ),
    "allOf": Hints(zod="use .extend() in place of .and() or z.intersection"),
    "prefixItems": NO_TUPLE,
    "propertyNames": NO_MAP,
    "uniqueItems": Hints(pydantic="use a list in place of the set"),
}


def _keyword_hit(keyword: str, shape: Shape, otherwise: tuple[str, str | None]) -> Hit:
    help, convert = _INSTEAD.get(keyword, otherwise)
    fix = Fix(_const_as_enum) if keyword == "const" and not shape.has("enum") else None
    hints = _HINTS.get(keyword)
    return Hit(show(keyword), help, keyword, keyword, convert=convert, fix=fix, hints=hints)


def _const_as_enum(schema: Schema, findings: list[Finding], referred: Collection[str]) -> Json:
    for finding in findings:
        node = lookup(schema.root, to_steps(finding.pointer or ""))
        if "const" in node:  # two findings can be about one node
            node["enum"] = [node.pop("const")]
    return schema.root


def _reference_hit(keyword: str, node: Json, shape: Shape, schema: Schema, or_else: str) -> Hits:
    """The hit for "$ref" or for definitions. `or_else` is the help where inlining fails."""
    reference = schema.references.get(id(node)) if keyword == "$ref" else None
    if reference is None:
        inlines = inlining.can_inline_all(schema)
        fixable = inlines and _inlining_removes(keyword, shape, schema)
    elif reference.failure:  # the rules about references report it
        return
    else:
        inlines = fixable = inlining.can_inline(schema, reference)
    help = "inline the definitions, so that the model sees each one where it applies"
    yield Hit(
        show(keyword),
        help if inlines else or_else,
        keyword,
        keyword,
        convert="do it" if inlines else "inline what it can",
        fix=inlining.INLINE if fixable else None,
    )


def _inlining_removes(keyword: str, shape: Shape, schema: Schema) -> bool:
    """The fix removes only the root's definitions, and leaves those that were never used."""
    is_at_root = keyword in inlining.ROOT_DEFINITIONS and not shape.role
    return is_at_root and not unused.unused_in(schema).definitions


UNSUPPORTED_KEYWORD = Rule(
    "unsupported-keyword", rewrites.REMOVE_KEYWORD, values=KEYWORDS, open_values=True
)


@UNSUPPORTED_KEYWORD.on_shape
def unsupported_keyword(shape: Shape) -> Hits:
    for keyword in shape.keywords:
        if keyword in _INLINED or shape.has(_LEADERS.get(keyword, "")):
            continue
        if keyword in CONSTRAINTS:
            yield _keyword_hit(keyword, shape, ("remove it", DESCRIBE))
        elif meant := meant_keyword(keyword):
            yield _keyword_hit(keyword, shape, (f'did you mean "{meant}"?', None))
        else:
            yield _keyword_hit(keyword, shape, ("remove it", "do it"))


@UNSUPPORTED_KEYWORD.on_node(having(*_INLINED))
def unsupported_reference(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in shape.keywords:
        if keyword in _INLINED and subject.targets.verdicts(UNSUPPORTED_KEYWORD, keyword):
            yield from _reference_hit(keyword, node, shape, subject.schema, _WRITE_OUT)


UNENFORCED_KEYWORD = Rule(
    "unenforced-keyword",
    rewrites.REMOVE_UNENFORCED,
    values=KEYWORDS,
    open_values=True,
    used_only=True,
)


@UNENFORCED_KEYWORD.on_shape
def unenforced_keyword(shape: Shape) -> Hits:
    for keyword in shape.keywords:
        if keyword not in (*_INLINED, "anyOf"):
            help = _VALIDATE if keyword == "pattern" else "validate the arguments on return"
            yield _keyword_hit(keyword, shape, (help, DESCRIBE))


@UNENFORCED_KEYWORD.on_node(having(*_INLINED))
def unenforced_reference(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in shape.keywords:
        objected = keyword in _INLINED and subject.targets.verdicts(UNENFORCED_KEYWORD, keyword)
        if objected and (keyword == "$ref" or _holds_a_used_one(keyword, node, subject.schema)):
            help = "validate the arguments on return"
            yield from _reference_hit(keyword, node, shape, subject.schema, help)


def _holds_a_used_one(container: str, node: Json, schema: Schema) -> bool:
    idle = unused.unused_in(schema).definitions
    return any(id(held) not in idle for held in members_of(container, node[container]))


@UNENFORCED_KEYWORD.on_node(having("anyOf"), "anyOf")
def unenforced_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not _is_nullable_idiom(node):
        yield Hit('"anyOf"', _VALIDATE, "anyOf", "anyOf")


NULLABLE_UNION = Rule("nullable-union", used_only=True)


@NULLABLE_UNION.on_node(having("anyOf"))
def nullable_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if _is_nullable_idiom(node):
        help = "nothing is needed, beyond validating the arguments on return"
        yield Hit('"anyOf" with null, without enforcing it', help, "anyOf")


def _is_nullable_idiom(node: Json) -> bool:
    branches = node["anyOf"]
    return type(branches) is list and len(branches) == 2 and any(map(is_null, branches))


OVERLAPPING_ONE_OF = Rule("overlapping-one-of", rewrites.ONE_OF_AS_ANY_OF)


@OVERLAPPING_ONE_OF.on_node(having("oneOf"))
def overlapping_one_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    branches = node["oneOf"]
    # References are not followed, since the grammar engines do not follow them here either.
    if type(branches) is list and not all_disjoint(branches, lambda _: None):
        yield Hit('a "oneOf" whose branches may overlap', 'use "anyOf"', "oneOf")


# JSON Schema's own, and those that OpenAPI, Pydantic and Zod write.
_FORMATS = words(
    """date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 uri iri
    uri-reference iri-reference uri-template uuid json-pointer relative-json-pointer regex enum
    byte binary password uuid1 uuid3 uuid4 uuid5 uuid6 uuid7 uuid8 guid cuid cuid2 ulid url"""
)
_PLAIN_STRING = Hints("use z.string() with .describe()", "use str, with a validator")

UNSUPPORTED_FORMAT = Rule(
    "unsupported-format", rewrites.DESCRIBE_FORMAT, values=_FORMATS, open_values=True
)


@UNSUPPORTED_FORMAT.on_node(having("format"))
def unsupported_format(node: Json, shape: Shape, subject: Subject) -> Hits:
    name = node["format"]
    if type(name) is str and ("string" in shape.types or not shape.types):
        text = f"format {show(name)}"
        yield Hit(text, "remove it", "format", name, convert=DESCRIBE, hints=_PLAIN_STRING)


LARGE_BOUND = Rule(
    "large-bound", rewrites.DESCRIBE_BOUND, values={*COUNTS, *BOUNDS}, measure="limit"
)


@LARGE_BOUND.on_node(having(*LARGE_BOUND.values))
def large_bound(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in shape.keywords:
        if keyword in LARGE_BOUND.values and type(bound := node[keyword]) in (int, float):
            size = int(min(abs(bound), sys.maxsize))
            if size > subject.targets.limit(LARGE_BOUND, keyword):
                limit = subject.targets.limit_passed(LARGE_BOUND, size, keyword)
                help = f"keep it within {limit:,}"
                yield Hit(f'"{keyword}": {show(bound)}', help, keyword, keyword, size, DESCRIBE)


TYPE_LIST = Rule("type-list", rewrites.SPLIT_TYPES)


@TYPE_LIST.on_shape
def type_list(shape: Shape) -> Hits:
    if shape.type_list:
        yield Hit('a list as "type"', 'use "nullable": true or "anyOf"', "type")


BOOLEAN_SCHEMA = Rule("boolean-schema", rewrites.SPELL_BOOLEAN, values=("items", "properties"))


@BOOLEAN_SCHEMA.on_node(lambda shape: shape.has("items") and not shape.has("prefixItems"))
def boolean_items(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["items"]) is bool:
        text = f'{show(node["items"])} as the schema of "items"'
        yield Hit(text, "give it a type", "items", "items", convert="rewrite it")


@BOOLEAN_SCHEMA.on_node(lambda shape: shape.with_booleans, "properties")
def boolean_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    for name, child in section(node, "properties").items():
        if type(child) is bool:
            text, below = f"{show(child)} as a schema", f"/properties/{escape(name)}"
            yield Hit(text, "give it a type", value="properties", convert="rewrite it", below=below)
