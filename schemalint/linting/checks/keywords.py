"""Keywords, formats, patterns and literals that a provider refuses or ignores."""

import sys

from schemalint.jsondata import Json, escape, objects
from schemalint.linting.checks.sense import meant_keyword
from schemalint.linting.panel import limit_text
from schemalint.linting.registry import (
    CONVERT,
    CONVERT_TELLS,
    Hit,
    Hits,
    Shape,
    Subject,
    having,
    node_check,
    shape_check,
)
from schemalint.schema import graph, patterns
from schemalint.schema.keywords import (
    BOUNDS,
    CONSTRAINTS,
    COUNTS,
    DEFINITIONS,
    IDENTIFIERS,
    UNIONS,
    is_null,
    literals_of,
)
from schemalint.schema.sound import patterns_in
from schemalint.schema.values import all_disjoint, literal_traits
from schemalint.text import quoted, series, show

_INLINED = ("$ref", *DEFINITIONS)
_ABOUT_KEYWORDS = ("unsupported-keyword", "unenforced-keyword")
_COMPANIONS = {"then": "if", "else": "if", "minContains": "contains", "maxContains": "contains"}
_HELP = {
    "oneOf": f'use "anyOf", or {CONVERT} do it',
    "allOf": f"merge its members into one schema, or {CONVERT} do it",
    "const": 'write it as an "enum" of one value',
    "additionalProperties": f"remove it, or {CONVERT} carry extra keys as a list and check them",
    "patternProperties": f"{CONVERT} carry those keys as a list and check them on return",
    "nullable": f'allow "null" in the type, or {CONVERT} do it',
}
_TRAITS = {
    "newline": "a line break",
    "quote": "a double quote",
    "empty": "the empty string",
    "number": "a number",
    "boolean": "a boolean",
    "null": "null",
    "complex": "an object or array",
}


@shape_check("unsupported-keyword")
def unsupported_keyword(shape: Shape) -> Hits:
    for keyword in shape.keywords:
        if keyword in _INLINED or shape.has(_COMPANIONS.get(keyword, "")):
            continue
        if keyword in CONSTRAINTS:
            help = _HELP.get(keyword, f"remove it, or {CONVERT_TELLS}")
        elif meant := meant_keyword(keyword):
            help = f'did you mean "{meant}"?'
        else:
            help = _HELP.get(keyword, f"remove it, or {CONVERT} do it")
        yield Hit(show(keyword), help, keyword, keyword, fixable=_is_respelt(keyword, shape))


def _is_respelt(keyword: str, shape: Shape) -> bool:
    return keyword == "const" and not shape.has("enum")


@shape_check("unenforced-keyword")
def unenforced_keyword(shape: Shape) -> Hits:
    for keyword in shape.keywords:
        if keyword not in (*_INLINED, "anyOf"):
            help = "validate the arguments on return, or send the tool in strict mode"
            help = _HELP.get(keyword, help if keyword == "pattern" else CONVERT_TELLS)
            yield Hit(show(keyword), help, keyword, keyword, fixable=_is_respelt(keyword, shape))


@node_check("unsupported-keyword", having(*_INLINED))
@node_check("unenforced-keyword", having(*_INLINED))
def reference_keyword(node: Json, shape: Shape, subject: Subject) -> Hits:
    schema = subject.schema
    for keyword in shape.keywords:
        if keyword not in _INLINED or not any(
            subject.panel.verdicts(rule, keyword) for rule in _ABOUT_KEYWORDS
        ):
            continue
        own = schema.references.get(id(node)) if keyword == "$ref" else None
        concerned = [own] if own else schema.references.values()
        fixable = all(graph.can_inline(schema, reference) for reference in concerned)
        help = "inline the definitions, so that the model sees each one where it applies"
        if not fixable:
            help = f"validate the arguments on return, and {CONVERT} inline what it can"
        if not (own and own.failure):
            yield Hit(show(keyword), help, keyword, keyword, fixable=fixable)


def _is_nullable_idiom(node: Json) -> bool:
    branches = node["anyOf"]
    return type(branches) is list and len(branches) == 2 and any(map(is_null, branches))


@node_check("unenforced-keyword", having("anyOf"))
def unenforced_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not _is_nullable_idiom(node):
        help = "validate the arguments on return, or send the tool in strict mode"
        yield Hit('"anyOf"', help, "anyOf", "anyOf")


@node_check("nullable-union", having("anyOf"))
def nullable_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if _is_nullable_idiom(node):
        help = "nothing is needed, beyond validating the arguments on return"
        yield Hit('"anyOf" with null, without enforcing it', help, "anyOf")


@node_check("split-enum", having(*UNIONS))
def split_enum(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in UNIONS:
        if sum(literals_of(branch) is not None for _, branch in objects(node.get(keyword))) > 1:
            help = f'list the values in one "enum", or {CONVERT} do it'
            yield Hit(f'constants as the branches of "{keyword}"', help, keyword)


@node_check("overlapping-one-of", having("oneOf"))
def overlapping_one_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    branches = node["oneOf"]  # a grammar is built without looking through references
    if type(branches) is list and not all_disjoint(branches, lambda _: None):
        yield Hit('a "oneOf" whose branches may overlap', _HELP["oneOf"], "oneOf")


@node_check("unsupported-format", having("format"))
def unsupported_format(node: Json, shape: Shape, subject: Subject) -> Hits:
    name = node["format"]
    if type(name) is str and ("string" in shape.types or not shape.types):
        yield Hit(f"format {show(name)}", f"remove it, or {CONVERT_TELLS}", "format", name)


@node_check("unsupported-pattern", having("pattern", "patternProperties"))
def unsupported_pattern(node: Json, shape: Shape, subject: Subject) -> Hits:
    for pattern in patterns_in(node):
        keyword = "pattern" if pattern == node.get("pattern") else "patternProperties"
        for feature in patterns.features_at(node, pattern):
            text = f"a pattern with {patterns.FEATURES[feature]}"
            yield Hit(text, f"rewrite it, or {CONVERT_TELLS}", keyword, feature)


@node_check("large-bound", having(*COUNTS, *BOUNDS))
def large_bound(node: Json, shape: Shape, subject: Subject) -> Hits:
    for keyword in shape.keywords:
        if type(bound := node[keyword]) in (int, float) and abs(bound) > subject.panel.limit(
            "large-bound", keyword
        ):
            size = int(min(abs(bound), sys.maxsize))
            limit = limit_text(subject.panel, "large-bound", size, keyword)
            help = f"keep it within {limit}, or {CONVERT_TELLS}"
            yield Hit(f'"{keyword}": {show(bound)}', help, keyword, keyword, size)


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
    traits = {trait: member for member in reversed(members) for trait in literal_traits(member)}
    for trait, member in traits.items():
        example = f" ({show(member, 30)})" if trait not in ("empty", "null") else ""
        yield Hit(f'{_TRAITS[trait]} in "{keyword}"{example}', help, keyword, trait)
    if shape.types and "string" not in shape.types:
        yield Hit(f'"{keyword}" on type {quoted(shape.types)}', help, keyword, "mistyped")


@shape_check("type-list")
def type_list(shape: Shape) -> Hits:
    if shape.type_list:
        help = f'use "nullable": true or "anyOf", or {CONVERT} do it'
        yield Hit('a list as "type"', help, "type")


@shape_check("enum-type-list")
def enum_type_list(shape: Shape) -> Hits:
    if shape.type_list and shape.has("enum"):
        help = f'use "anyOf" with one type in each branch, or {CONVERT} do it'
        yield Hit('"enum" beside a list of types', help, "enum")


@shape_check("misplaced-keyword")
def misplaced_keyword(shape: Shape) -> Hits:
    for keyword, owner in (("properties", "object"), ("items", "array")):
        if shape.has(keyword) and shape.types and owner not in shape.types:
            help = f'remove it, or make the type "{owner}"'
            yield Hit(f'"{keyword}" on type {quoted(shape.types)}', help, keyword, keyword)


_GIVE_A_TYPE = f"give it a type, or {CONVERT} rewrite it"


@node_check("boolean-schema", lambda shape: shape.has("items") and not shape.has("prefixItems"))
def boolean_items(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["items"]) is bool:
        yield Hit(f'{show(node["items"])} as the schema of "items"', _GIVE_A_TYPE, "items", "items")


@node_check("boolean-schema", having("properties"))
def boolean_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    for name, child in node["properties"].items() if type(node["properties"]) is dict else ():
        if type(child) is bool:
            below = f"/properties/{escape(name)}"
            yield Hit(f"{show(child)} as a schema", _GIVE_A_TYPE, None, "properties", below=below)


def _beside(keyword: str, rule: str, shape: Shape, subject: Subject, help: str) -> Hits:
    # The root holds the definitions and its dialect whatever else it is.
    siblings = [k for k in shape.keywords if k != keyword and k not in DEFINITIONS | IDENTIFIERS]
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
        yield Hit(f'{quoted(nested)} in an "allOf" of several members', _HELP["allOf"], "allOf")
