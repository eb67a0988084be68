"""Regular expressions: the features that they use, and the spelling that enforces them."""

import math
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import jsonschema_rs

from schemalint import limits
from schemalint.jsondata import Json, section
from schemalint.schema import plain_patterns
from schemalint.schema.pattern_dialects import is_misread, is_python, respell, spell_out, tokens_of

_FEATURE_TOKENS = {
    "lookaround": r"\(\?<?[=!]",
    "backreference": r"\\[1-9]|\\k.*|\(\?P=.*",
    "word-boundary": r"\\[bB]",
    "unicode-property": r"(?s)(\[(\\.|[^\\])*?)?\\[pP].*",
    "inline-flags": r"\(\?[a-zA-Z-]+[:)]",
    "lazy-quantifier": r"(\{.*\}|[*+?])\?",
    "large-range": r"\{(\d*,)?(?!100\b)[1-9]\d\d+,?\d*\}\??",
}
ENGINE_OPTIONS = jsonschema_rs.FancyRegexOptions(
    backtrack_limit=limits.PATTERN_STEPS, size_limit=limits.PATTERN_BYTES
)


def patterns_in(node: Json) -> list[str]:
    own = [node["pattern"]] if type(node.get("pattern")) is str else []
    return [*own, *section(node, "patternProperties")]


@lru_cache(maxsize=1024)
def features(pattern: str) -> frozenset[str]:
    """What a pattern uses, as values of the rule unsupported-pattern."""
    tokens = tokens_of(pattern)
    special = {token for token in tokens if len(token) > 1}
    found = {
        name
        for name, form in _FEATURE_TOKENS.items()
        if any(re.fullmatch(form, token) for token in special)
    }
    if any(a == ")" and b[0] == "{" and len(b) > 1 for a, b in pairwise(tokens)):
        found.add("group-range")
    if not _is_anchored(tokens):
        found.add("unanchored")
    if not compiles_in_python(pattern):
        found.add("not-python")
    return frozenset(found)


def _is_anchored(tokens: list[str]) -> bool:
    """Whether the pattern has to match a whole text. `^a|b$` does not."""
    depth = 0
    for token in tokens:
        depth += token.startswith("(") - (token[-1] == ")" and token[0] != "\\")
        if token == "|" and not depth:
            return False
    return tokens[:1] == ["^"] and tokens[-1:] == ["$"]


@lru_cache(maxsize=1024)
def grammar_features(pattern: str) -> frozenset[str]:
    """More of the same, which only a grammar compiler minds."""
    return frozenset(plain_patterns.features(tokens_of(pattern)))


def features_at(node: Json, pattern: str) -> frozenset[str]:
    """A pattern's features, with those that come of the keywords beside it."""
    keyed = node.get("patternProperties")
    if type(keyed) is dict and len(keyed) > 1 and pattern in keyed:
        return features(pattern) | {"several"}
    if "maxLength" in node and re.search(r"\{\d*,\d+\}", pattern):
        return features(pattern) | {"repeats-and-length"}
    return features(pattern)


def compiles_in_python(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, ValueError, OverflowError, RecursionError):
        return False
    return True


@lru_cache(maxsize=1024)
def lengths(pattern: str) -> tuple[int, float]:
    """The least and the greatest length of a text that matches, as far as Python can tell."""
    found = features(pattern)
    if "not-python" in found:
        return 0, math.inf
    with warnings.catch_warnings(action="ignore"):
        shortest, longest = re._parser.parse(pattern).getwidth()  # type: ignore[attr-defined]
    return shortest, math.inf if "unanchored" in found or "inline-flags" in found else longest


@lru_cache(maxsize=256)
def compiled(spelling: str) -> jsonschema_rs.Validator | None:
    """A validator of strings, for a pattern that is taken as it stands."""
    try:
        return jsonschema_rs.validator_for(
            {"pattern": spelling}, offline=True, pattern_options=ENGINE_OPTIONS
        )
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def enforceable(pattern: str) -> str | None:
    """The pattern in JSON Schema's syntax, or None if it is no regular expression."""
    if not is_misread(pattern) and compiled(pattern):
        return pattern
    spelling = respell(pattern)
    return spelling if compiled(spelling) else None


def spellings(pattern: str) -> Iterator[str]:
    """Patterns that match the same texts, from the nearest to the plainest."""
    yield enforceable(pattern) or pattern
    yield (respelt := respell(pattern))
    # Where \w and its kin cover every script, no short class is equal to them.
    if not (is_python(pattern) and "shorthand-class" in grammar_features(pattern)):
        for anchored in (False, True):
            if plain := plain_patterns.spelling(tokens_of(respelt), anchored):
                yield plain


@lru_cache(maxsize=1024)
def for_validator(pattern: str, python: bool = False) -> str:
    """The spelling in which the validator reads the pattern as its author's language does."""
    spelling = spell_out(pattern, python)
    return spelling if compiled(spelling) else enforceable(pattern) or pattern


def matches(pattern: str, text: str, python: bool = False) -> bool:
    return matches_as_spelt(for_validator(pattern, python), text)


def matches_as_spelt(spelling: str, text: str) -> bool:
    validator = compiled(spelling)
    return validator is not None and validator.is_valid(text)


def gives_up(pattern: str, text: str) -> bool:
    """Whether matching passes the limit on backtracking, so that the value is refused."""
    validator = compiled(for_validator(pattern))
    errors = validator.iter_errors(text) if validator else ()
    mismatch = jsonschema_rs.ValidationErrorKind.Pattern
    return any(not isinstance(error.kind, mismatch) for error in errors)
