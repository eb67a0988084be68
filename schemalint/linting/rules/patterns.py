"""Patterns that are no regular expressions, or that a provider's engine cannot take."""

from schemalint.jsondata import Json
from schemalint.linting import rewrites
from schemalint.linting.generators import Hints
from schemalint.linting.rule import DESCRIBE, Hit, Hits, Rule, Shape, Subject, having
from schemalint.schema import patterns
from schemalint.text import show

INVALID_PATTERN = Rule("invalid-pattern")


@INVALID_PATTERN.on_node(having("pattern", "patternProperties"))
def invalid_pattern(node: Json, shape: Shape, subject: Subject) -> Hits:
    for pattern in patterns.patterns_in(node):
        if "not-python" in patterns.features(pattern) and patterns.enforceable(pattern) is None:
            keyword = _keyword_of(pattern, node)
            text = f"the pattern {show(pattern)}, which is no regular expression"
            yield Hit(text, "close each bracket, and escape what is meant literally", keyword)


_FEATURES = {
    "lookaround": "lookaround",
    "backreference": "a backreference",
    "word-boundary": "a word boundary",
    "unicode-property": "a Unicode property class",
    "inline-flags": "inline flags",
    "lazy-quantifier": "a lazy quantifier",
    "large-range": "a repeat count above 100",
    "group-range": "a counted repeat of a group",
    "unanchored": "no ^ and $ around it",
    "several": "others beside it that may match the same key",
    "repeats-and-length": 'counted repeats and a "maxLength" too',
    "not-python": "syntax that Python's re refuses",
}
_GRAMMAR_FEATURES = {
    "missing-anchor": 'no "^" as its first character, or no "$" as its last',
    "shorthand-class": r"\d, \w, \s or one of their opposites",
    "rare-escape": r"an escape that few engines take, such as \/, \- or [\.]",
    "bare-bracket": "an unescaped bracket or brace that stands for itself",
    "repeated-code": r"a repeat of a non-ASCII character, or of one written with \x or \u",
    "huge-range": "a repeat count of 2,000 or more",
    "empty-loop": "an endless repeat of a group with an empty alternative",
    "inner-anchor": '"^" or "$" in the middle',
    "repeated-escape": r"a repeated escape after other text, as in v\.?",
    "named-group": "a named group",
    "irregular": "a repeat of a repeat, half of a surrogate pair, or brackets that do not pair",
    "escaped-in-json": "a quote, backslash or control character, which JSON has to escape",
    "any-character": '"." or a class that matches a quote or a backslash too',
}
UNSUPPORTED_PATTERN = Rule(
    "unsupported-pattern", rewrites.RESPELL_PATTERN, values=_FEATURES | _GRAMMAR_FEATURES
)
_CHECK_IN_CODE = Hints("use z.string(), and check it in .refine()", "use str, with a validator")


@UNSUPPORTED_PATTERN.on_node(having("pattern", "patternProperties"), *_FEATURES)
def unsupported_pattern(node: Json, shape: Shape, subject: Subject) -> Hits:
    for pattern in patterns.patterns_in(node):
        yield from _feature_hits(node, pattern, patterns.features_at(node, pattern), _FEATURES)


@UNSUPPORTED_PATTERN.on_node(having("pattern", "patternProperties"), *_GRAMMAR_FEATURES)
def pattern_in_a_grammar(node: Json, shape: Shape, subject: Subject) -> Hits:
    for pattern in patterns.patterns_in(node):
        found = patterns.grammar_features(pattern)
        yield from _feature_hits(node, pattern, found, _GRAMMAR_FEATURES)


def _feature_hits(node: Json, pattern: str, found: frozenset[str], wording: Json) -> Hits:
    keyword = _keyword_of(pattern, node)
    hints = _CHECK_IN_CODE if keyword == "pattern" else None
    for feature in filter(found.__contains__, wording):
        text = f"a pattern with {wording[feature]}"
        yield Hit(text, "rewrite it", keyword, feature, convert=DESCRIBE, hints=hints)


def _keyword_of(pattern: str, node: Json) -> str:
    return "pattern" if pattern == node.get("pattern") else "patternProperties"
