"""Strings to try first, so that an example looks like a real call."""

from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from schemalint.jsondata import Json

_URLS = ("https://example.com", "http://example.com/a?b=c#d", "mailto:a@example.com")
_EMAILS = ("a@example.com", "A.b+c@example.co.uk", "a!b@example.com", "a@localhost")
_UUID = "123e4567-e89b-42d3-a456-426614174000"
# The most usual value comes first, and then others that a narrower schema may refuse.
_OF_FORMAT = {
    "date": ("2025-01-31", "2024-02-29", "2025-01-31T00:00:00Z"),
    "date-time": (
        "2025-01-31T09:30:00Z",
        "2025-01-31T09:30:00+01:00",
        "2025-01-31T09:30:00.123Z",
        "2025-01-31T09:30:00",
    ),
    "duration": ("PT1H", "P1D", "P1W", "PT0.5S", "-P1D"),
    "email": _EMAILS,
    "hostname": ("example.com", "localhost"),
    "idn-email": (*_EMAILS, "é@example.com"),
    "idn-hostname": ("example.com", "é.example.com"),
    "ipv4": ("192.0.2.1", "203.0.113.255"),
    "ipv6": ("2001:db8::1", "::ffff:192.0.2.1"),
    "iri": (*_URLS, "https://example.com/é"),
    "iri-reference": (*_URLS, "/é"),
    "json-pointer": ("/a", ""),
    "relative-json-pointer": ("0/a",),
    "time": ("09:30:00Z", "09:30:00+01:00", "09:30:00"),
    "uri": _URLS,
    "uri-reference": (*_URLS, "/a"),
    "uri-template": ("https://example.com/{a}",),
    "uuid": (_UUID, _UUID.upper(), "123e4567-e89b-02d3-0456-426614174000", _UUID.replace("-", "")),
}
# Some values of a format, for when a length or a pattern rules out the samples.
_URL_PATTERN = r"^[a-z]+://[a-z]+(\.[a-z]+)*(/[\w.-]*)*$"
_PATTERN_OF_FORMAT = {
    "date": "^[12][0-9]{3}-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])$",
    "email": r"^[\w+-]+@[a-z]+(\.[a-z]+)+$",
    "hostname": r"^[a-z]{1,20}(\.[a-z]{1,20})*$",
    "uri": _URL_PATTERN,
    "uri-reference": _URL_PATTERN,
    "uuid": "^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$",
}


def of_formats(names: list[str], least: int) -> list[str]:
    """Each is padded to at least that length, which suits an address."""
    usual = [text for name in names for text in _OF_FORMAT.get(_standard(name), ())]
    return [_padded(text, least) for text in usual]


def _padded(text: str, least: int) -> str:
    if len(text) < least and "://" in text:
        return f"{text}/".ljust(least, "a")
    return text.rjust(least, "a") if "@" in text else text.ljust(least, "a")


def variants(value: Any, number: int) -> Iterator[Any]:
    """Values like this one, and other ones for each number."""
    if type(value) in (int, float):
        yield from (value + number, value - number, value * number)
    elif type(value) is str:
        digits = str(number)
        letters = "".join(ascii_lowercase[int(digit)] for digit in digits)
        for mark in (digits, letters, letters.upper()):
            yield from (value + mark, mark + value, value[: -len(mark)] + mark)
    elif type(value) is dict:
        for key, member in value.items():
            yield from (value | {key: other} for other in variants(member, number))


def patterns_of(names: list[str]) -> list[str]:
    return [
        _PATTERN_OF_FORMAT[name] for name in map(_standard, names) if name in _PATTERN_OF_FORMAT
    ]


def _standard(name: str) -> str:
    return name.removeprefix("schemalint:")


def given_in(node: Json) -> list[str]:
    """The schema's own examples, where it asks for more than any text."""
    if "pattern" not in node:
        return []
    examples = node.get("examples")
    given = [*(examples if type(examples) is list else ()), node.get("default")]
    return [text for text in given if type(text) is str]


def texts(least: int, taken: int) -> Iterator[str]:
    """Plain texts of at least that length. `taken` is how many are known not to do."""
    unused = ascii_lowercase[taken] if taken < len(ascii_lowercase) else f"a{taken}"
    for text in ("a", "b", unused, "1", "A", "a b", "("):
        yield text.rjust(least, text[0])
