"""Formats, widened to what Pydantic and Zod accept for the types that emit them.

A tool whose `time` came from Zod refuses the offset that the standard demands, so holding calls to
the standard would leave no value that passes both. A number is not taken for a date, although
Pydantic reads it as seconds since 1970: "20270105" would be a day in August 1970.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache

import jsonschema_rs

from schemalint.schema import patterns

Test = Callable[[str], object]

_DAY = r"(?P<day>\d{4}-\d\d-\d\d)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"
_OFFSET = r"(?:[Zz]|[-+\u2212]\d\d:?\d\d)?"
_AMOUNT = r"[-+]?\d++(?:[.,]\d*+)?"
_ISO_DURATION = rf"[-+]?P(?=T?{_AMOUNT})(?:{_AMOUNT}[YMWD])*+(?:T(?:{_AMOUNT}[HMS])*+)?"
_SPAN = rf"\d*+:[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?{_OFFSET}"
_PYTHON_DURATION = rf"[-+]?(?:\d++ ?(?i:d(?:ays?)?),? ?(?:{_SPAN})?|{_SPAN})"
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_ATOM = r"[-\w!#$%&'*+/=?^`{|}~\x80-\U0010ffff]++"
_LABEL = r"(?!-)[-a-zA-Z0-9\x80-\U0010ffff]++"
_ADDRESS = rf"{_ATOM}(?:\.{_ATOM})*+@{_LABEL}(?:\.{_LABEL})*+"
_HOST_LABEL = r"(?!-)[-a-zA-Z0-9]{1,63}+(?<!-)"
# As browsers read a URL: only a scheme that names a host can be followed by something wrong.
_WEB_SCHEME = r"(?i:https?|wss?|ftp):"
_HOST = r"(?:\[[0-9a-fA-F:.]++\]|[^\x00-\x20#/:<>?@\[\\\]^|]++)"
_PORT_AND_PATH = r"(?::\d*+)?(?:[/\\?#].*)?"
_URL = (
    rf"{_WEB_SCHEME}[/\\]*+(?:[^/\\?#@]*+@)*+{_HOST}{_PORT_AND_PATH}"
    rf"|(?!{_WEB_SCHEME})[a-zA-Z][-+.a-zA-Z0-9]*+:"
    rf"(?://(?:[^/?#@]*+@)*+{_HOST}?{_PORT_AND_PATH}|(?!//).*)"
)
_CONTROLS_AND_SPACE = "".join(map(chr, range(0x21)))
_SHORT = 8
_LONGEST_REGEX = 10_000  # Python takes a microsecond or more to compile each character


def _form(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """A test for the whole text, compiled at its first use since most tools have no format."""
    compiled = cache(lambda: re.compile(pattern, re.ASCII | re.DOTALL))
    return lambda text: compiled().fullmatch(text)


_day_and_time = _form(rf"{_DAY}(?:[Tt _]{_CLOCK}{_OFFSET})?")
_midnight = _form(rf"{_DAY}[Tt _]00:00(?::00(?:[.,]0{{6}}\d*+|[.,]0++)?)?{_OFFSET}")
_url = _form(_URL)
_address = _form(rf"{_ADDRESS}|[^<>]*+<\s*+{_ADDRESS}\s*+>")
_base64 = _form(r"[a-zA-Z0-9+/]*+={0,2}")
_zone = _form(r"[^%/]+")


def _is_in_calendar(found: re.Match[str] | None) -> bool:
    return found is not None and _standard("date")(found["day"])


def _is_date_time(text: str) -> bool:
    return _is_in_calendar(_day_and_time(text))


def _is_date(text: str) -> bool:
    """Pydantic takes any way of writing midnight."""
    return _is_in_calendar(_midnight(text))


def _is_url(text: str) -> bool:
    return bool(_url(re.sub("[\t\n\r]", "", text.strip().strip(_CONTROLS_AND_SPACE))))


def _is_ipv6(text: str) -> bool:
    address, _, zone = text.partition("%")
    unpadded = re.sub(r"\b0(?=\d\d?(?:\.|$))", "", address) if "." in address else address
    return ("%" not in text or bool(_zone(zone))) and _standard("ipv6")(unpadded)


_WIDER: dict[str, Test] = {
    "date-time": _is_date_time,
    "date": _is_date,
    "time": _form(_CLOCK + _OFFSET),
    "duration": _form(f"{_ISO_DURATION}|{_PYTHON_DURATION}"),
    "email": lambda text: _address(text.strip()),
    "hostname": _form(rf"(?=.{{1,253}}\.?\Z){_HOST_LABEL}(?:\.{_HOST_LABEL})*+\.?"),
    "ipv6": _is_ipv6,
    "regex": lambda text: len(text) <= _LONGEST_REGEX and patterns.compiles_in_python(text),
    "uri": _is_url,
    "uuid": _form(rf"(?:urn:uuid:)?{_UUID}|\{{{_UUID}\}}|[0-9a-fA-F]{{32}}"),
}


@cache
def _standard(name: str) -> Callable[[str], bool]:
    schema = {"format": name}
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=True, offline=True).is_valid


def _test(name: str, wider: Test | None = None) -> Callable[[str], bool]:
    def test(text: str) -> bool:
        return _standard(name)(text) or bool(wider and wider(text))

    # A call has room for millions of the shortest texts, but only if they repeat.
    remembered = lru_cache(maxsize=4096)(test)
    return lambda text: remembered(text) if len(text) < _SHORT else test(text)


BASE64 = "schemalint:base64"  # "contentEncoding" as a format, in the drafts that assert it
STANDARD_NAMES = {name: f"schemalint:{name}" for name in _WIDER}  # for each format, not widened
FORMATS = {
    **{name: _test(name, wider) for name, wider in _WIDER.items()},
    **{alias: _test(name) for name, alias in STANDARD_NAMES.items()},
    BASE64: lambda text: len(text) % 4 == 0 and bool(_base64(text)),
}
