"""Regular expressions: the features that they use, and how to enforce lenient ones."""

import math
import re
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jsonschema_rs

from schemalint.jsondata import Json, section

FEATURES = {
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
_ESCAPE = r"\\(?:[pPu]\{[^}]*\}|.)"
_TOKEN = rf"""(?sx) {_ESCAPE} | \[\^?(?:\\.|[^\]\\])*\] | \(\?(?:<?[=!]|P=|[a-zA-Z-]+[:)])?
    | (?:\{{(?:\d+,?\d*|,\d+)\}} | [*+?])\?? | ."""
_FEATURE_TOKENS = {
    "lookaround": r"\(\?<?[=!]",
    "backreference": r"\\[1-9k]|\(\?P=",
    "word-boundary": r"\\[bB]",
    "unicode-property": r"(?s)(\[(\\.|[^\\])*?)?\\[pP].*",
    "inline-flags": r"\(\?[a-zA-Z-]+[:)]",
    "lazy-quantifier": r"(\{.*\}|[*+?])\?",
    "large-range": r"\{(\d*,)?(?!100\b)[1-9]\d\d+,?\d*\}\??",
}
_PLAIN_SPELLING = {r"\A": "^", r"\Z": "$", r"\z": "$", "{": r"\{", "}": r"\}", r"\e": r"\x1b"}


def patterns_in(node: Json) -> list[str]:
    own = [node["pattern"]] if type(node.get("pattern")) is str else []
    return [*own, *section(node, "patternProperties")]


@lru_cache(maxsize=1024)
def features(pattern: str) -> tuple[str, ...]:
    """The names, from FEATURES, of what a pattern uses."""
    tokens = re.findall(_TOKEN, pattern)
    special = {token for token in tokens if len(token) > 1}
    found = {
        name
        for name, form in _FEATURE_TOKENS.items()
        if any(re.fullmatch(form, token) for token in special)
    }
    depth, alternatives = 0, False
    for before, token in zip(["", *tokens], tokens, strict=False):
        depth += token.startswith("(") - (token[-1] == ")" and token[0] != "\\")
        alternatives |= token == "|" and not depth
        if before == ")" and token[0] == "{" and len(token) > 1:
            found.add("group-range")
    if alternatives or tokens[:1] != ["^"] or tokens[-1:] != ["$"]:
        found.add("unanchored")
    if not _compiles_in_python(pattern):
        found.add("not-python")
    return tuple(name for name in FEATURES if name in found)


def features_at(node: Json, pattern: str) -> tuple[str, ...]:
    """A pattern's features, with those that come of the keywords beside it."""
    keyed = node.get("patternProperties")
    if type(keyed) is dict and len(keyed) > 1 and pattern in keyed:
        return (*features(pattern), "several")
    if "maxLength" in node and re.search(r"\{\d*,\d+\}", pattern):
        return (*features(pattern), "repeats-and-length")
    return features(pattern)


def _compiles_in_python(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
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


def respell(pattern: str) -> str:
    """The same pattern without the forms that only some engines take."""
    respelt = "".join(map(_respell_token, re.findall(_TOKEN, pattern)))
    if "\\k" in respelt:
        return respelt
    return re.sub(r"(?<!\\)\(\?P?<\w+>", "(", respelt)


def _respell_token(token: str) -> str:
    if token == "[^]":
        return r"[\s\S]"
    if token.startswith("{,"):
        return "{0" + token[1:]
    if not token.startswith("[") or len(token) < 3:
        return _PLAIN_SPELLING.get(token, token)
    # A hyphen beside a class such as \w cannot make a range, so it stands for itself.
    parts = ["", *re.findall(f"(?s){_ESCAPE}|.", token), ""]
    is_class = [bool(re.match(r"\\[dDwWsSpP]", part)) for part in parts]
    return "".join(
        r"\-" if part == "-" and (is_class[i - 1] or is_class[i + 1]) else part
        for i, part in enumerate(parts)
    )


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> tuple[str, Callable[[Any], bool]] | None:
    for spell in (str, respell):
        spelling = spell(pattern)
        try:
            validator = jsonschema_rs.validator_for({"pattern": spelling}, offline=True)
        except ValueError:
            continue
        return spelling, validator.is_valid
    return None


def enforceable(pattern: str) -> str | None:
    """The pattern as the validator takes it, or None if it is no regular expression."""
    compiled = _compiled(pattern)
    return compiled[0] if compiled else None


def matches(pattern: str, text: str) -> bool:
    compiled = _compiled(pattern)
    return compiled is not None and compiled[1](text)
