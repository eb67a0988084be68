"""The issue of a value that fails one keyword."""

from typing import Any

from schemalint.arguments.call import Issue
from schemalint.downgrade.describe import bound_phrase
from schemalint.jsondata import Json, Steps, type_of
from schemalint.schema import patterns
from schemalint.schema.keywords import COUNTS, FOR_TYPE, literals_of, types_of, words
from schemalint.schema.values import declared_types
from schemalint.text import nearest, quoted, series, show

MISSING = "is required, but missing"
UNEXPLAINED = "does not fit the schema"
TOO_LARGE = "expected a finite number, but this one is too large"
UNKNOWN = "is not a known property"
# The keywords, other than "type", that judge a value as a whole and hold no subschema.
ASSERTIONS = (
    words("enum const pattern format contentEncoding uniqueItems") | FOR_TYPE["number"] | COUNTS
)
_MOST_COMPARED = 2_000  # members of an enum, to suggest the nearest
# A name alone does not tell a model how to write a time.
_SAMPLES = {
    "date-time": "2025-01-31T09:30:00Z",
    "date": "2025-01-31",
    "time": "09:30:00",
    "duration": "P1DT2H30M",
    "uri": "https://example.com/page",
}


def failed(keyword: str, node: Json, value: Any) -> Issue:
    if keyword == "type":
        wanted = series(sorted(types_of(node), key=lambda name: name == "null"), "or")
        wants = declared_types({"type": node["type"]})
        return Issue((), keyword, f"expected {wanted}, got {shown(value)}", wants)
    if keyword in ("enum", "const"):
        return not_among(literals_of({keyword: node[keyword]}) or [], value)
    return Issue((), keyword, _message(keyword, node[keyword], value))


def _message(keyword: str, asked: Any, value: Any) -> str:
    if keyword in FOR_TYPE["number"]:
        return f"expected {bound_phrase(keyword, asked)}, got {show(value)}"
    if keyword in COUNTS:
        return f"expected {bound_phrase(keyword, asked)}, got {len(value)}"
    if keyword == "uniqueItems":
        return "expected no item to repeat"
    if keyword == "pattern" and patterns.gives_up(asked, value):
        return "passes the limit on the time to match its pattern; send simpler text"
    if keyword == "pattern":
        return f"expected text that matches /{asked}/, got {show(value)}"
    like = f' (like "{_SAMPLES[asked]}")' if asked in _SAMPLES else ""
    return f"expected the format {asked}{like}, got {show(value)}"


def not_allowed(cause: str, value: Any) -> Issue:
    return Issue((), cause, f"is not allowed here, got {shown(value)}")


def not_among(options: list[Any], value: Any, steps: Steps = ()) -> Issue:
    texts = [option for option in options[:_MOST_COMPARED] if type(option) is str]
    near = nearest(value, texts, 0.6) if type(value) is str else None
    one_of = "one of " * (len(options) > 1)
    message = with_hint(f"expected {one_of}{quoted(options, 'or', 12)}, got {show(value)}", near)
    types = frozenset(map(type_of, options))
    return Issue(steps, "enum", message, frozenset() if type_of(value) in types else types)


def wrong_key(key: Any, message: str) -> str:
    return f"has the wrong key {show(key)}: {message}"


def with_hint(message: str, near: str | None) -> str:
    return f"{message}; did you mean {show(near)}?" if near else message


def shown(value: Any) -> str:
    kind = type_of(value)
    if kind in ("object", "array"):
        return f"an {kind}"
    return "null" if value is None else f"the {kind} {show(value)}"
