"""Keywords that may not stand side by side."""

from schemalint.jsondata import Json, objects
from schemalint.linting import inlining, rewrites
from schemalint.linting.rule import Fix, Hit, Hits, Rule, Shape, Subject, having
from schemalint.linting.spelling import KEYWORDS
from schemalint.schema.keywords import DEFINITIONS, IDENTIFIERS, SCALARS
from schemalint.text import quoted, series, show

# These say nothing about a value, so they may stand beside anything.
_ALWAYS_ALLOWED = DEFINITIONS | IDENTIFIERS


MISPLACED_KEYWORD = Rule(
    "misplaced-keyword", rewrites.DROP_MISPLACED, values=("properties", "items")
)


@MISPLACED_KEYWORD.on_shape
def misplaced_keyword(shape: Shape) -> Hits:
    for keyword, owner in (("properties", "object"), ("items", "array")):
        if shape.has(keyword) and shape.types and owner not in shape.types:
            help = f'remove it unless the type should be "{owner}"'
            yield Hit(f'"{keyword}" on type {quoted(shape.types)}', help, keyword, keyword)


def _beside(
    keyword: str,
    rule: Rule,
    shape: Shape,
    subject: Subject,
    help: str,
    fix: Fix | None = None,
    what: str = "",
) -> Hits:
    """A hit for each keyword that some target does not take beside `keyword`, below the root."""
    if not shape.role:
        return
    siblings = [k for k in shape.keywords if k != keyword and k not in _ALWAYS_ALLOWED]
    objected = [sibling for sibling in siblings if subject.targets.verdicts(rule, sibling)]
    for sibling in objected:
        text = f"{series([show(k) for k in objected])} beside {what or show(keyword)}"
        yield Hit(text, help, keyword, sibling, fix=fix)


BESIDE_REF = Rule("beside-ref", rewrites.ISOLATE_REFERENCE, values=KEYWORDS, open_values=True)


@BESIDE_REF.on_node(lambda shape: shape.has("$ref") and len(shape.keywords) > 1)
def beside_ref(node: Json, shape: Shape, subject: Subject) -> Hits:
    reference = subject.schema.references.get(id(node))
    fix = inlining.INLINE if reference and inlining.can_inline(subject.schema, reference) else None
    help = 'inline the definition, or put the reference alone in an "anyOf"'
    return _beside("$ref", BESIDE_REF, shape, subject, help, fix)


BESIDE_ANY_OF = Rule("beside-any-of", rewrites.ISOLATE_ANY_OF, values=KEYWORDS, open_values=True)


@BESIDE_ANY_OF.on_node(lambda shape: shape.has("anyOf") and len(shape.keywords) > 1)
def beside_any_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    help = "move what stands beside it into each branch"
    return _beside("anyOf", BESIDE_ANY_OF, shape, subject, help)


BESIDE_TYPE_LIST = Rule("beside-type-list", rewrites.SPLIT_TYPES, values=KEYWORDS, open_values=True)


@BESIDE_TYPE_LIST.on_node(lambda shape: len(shape.types) > 1 and len(shape.keywords) > 1)
def beside_type_list(node: Json, shape: Shape, subject: Subject) -> Hits:
    is_nullable_scalar = len(shape.types) == 2 and "null" in shape.types
    if shape.has("enum") and is_nullable_scalar and SCALARS.issuperset(shape.types):
        return ()  # the usual spelling of an enum that may be null
    help = 'use "anyOf" with one type in each branch'
    return _beside("type", BESIDE_TYPE_LIST, shape, subject, help, what="several types")


NESTED_ALL_OF = Rule("nested-all-of", rewrites.MERGE_ALL_OF)


@NESTED_ALL_OF.on_node(having("allOf"))
def nested_all_of(node: Json, shape: Shape, subject: Subject) -> Hits:
    members = [member for _, member in objects(node["allOf"])]
    nested = [key for key in ("$ref", "anyOf", "allOf") if any(key in m for m in members)]
    if len(members) > 1 and nested:
        yield Hit(
            f'{quoted(nested)} in an "allOf" of several members',
            "merge its members into one schema",
            "allOf",
        )
