"""Keywords, formats and patterns that a provider refuses or ignores."""

import sys

from schemalint.jsondata import Json, escape
from schemalint.linting.checks.sense import meant_keyword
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
from schemalint.linting.target_set import limit_text
from schemalint.schema import graph, patterns
from schemalint.schema.keywords import (
    BOUNDS,
    CONSTRAINTS,
    COUNTS,
    DEFINITIONS,
    is_null,
)
from schemalint.schema.values import all_disjoint
from schemalint.text import show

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


@node_check("unenforced-keyword", having("anyOf"), "anyOf")
def unenforced_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if not _is_nullable_idiom(node):
        help = "validate the arguments on return, or send the tool in strict mode"
        yield Hit('"anyOf"', help, "anyOf", "anyOf")


@node_check("nullable-union", having("anyOf"))
def nullable_union(node: Json, shape: Shape, subject: Subject) -> Hits:
    if _is_nullable_idiom(node):
        help = "nothing is needed, beyond validating the arguments on return"
        yield Hit('"anyOf" with null, without enforcing it', help, "anyOf")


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
    for pattern in patterns.patterns_in(node):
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


@shape_check("type-list")
def type_list(shape: Shape) -> Hits:
    if shape.type_list:
        help = f'use "nullable": true or "anyOf", or {CONVERT} do it'
        yield Hit('a list as "type"', help, "type")


_GIVE_A_TYPE = f"give it a type, or {CONVERT} rewrite it"


@node_check("boolean-schema", lambda shape: shape.has("items") and not shape.has("prefixItems"))
def boolean_items(node: Json, shape: Shape, subject: Subject) -> Hits:
    if type(node["items"]) is bool:
        yield Hit(f'{show(node["items"])} as the schema of "items"', _GIVE_A_TYPE, "items", "items")


@node_check("boolean-schema", having("properties"), "properties")
def boolean_property(node: Json, shape: Shape, subject: Subject) -> Hits:
    declared = node["properties"]
    for name in declared if type(declared) is dict else ():
        if type(child := declared[name]) is bool:
            below = f"/properties/{escape(name)}"
            yield Hit(f"{show(child)} as a schema", _GIVE_A_TYPE, None, "properties", below=below)
