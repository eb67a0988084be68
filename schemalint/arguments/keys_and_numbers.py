"""Walks a value beside its schema, for what a validator does not do.

It finds unknown keys, and turns `5.0` into `5` where an integer is due.
"""

import math
import re
from collections.abc import Container
from decimal import Decimal
from functools import lru_cache
from itertools import filterfalse, islice
from typing import Any

from schemalint import limits
from schemalint.arguments import wording
from schemalint.arguments.applicable_schemas import Place
from schemalint.arguments.call import UNKNOWN_KEY, Issue
from schemalint.cache import cached_property
from schemalint.jsondata import Json
from schemalint.text import nearest

MOST_SUGGESTIONS = 20
_NEEDS_A_LOOK = frozenset((dict, list, float))
_EXACT_FLOATS = 2**53  # above this, a float stands for several integers
# Only a number with many digits, or a tiny one, can lose its fraction to a float.
_MAY_BE_ROUNDED = rb"(?<![\w.])(?=[\d.]{17}|[\d.]++[eE]-)\d++(?:\.\d++)?(?:[eE][-+]?\d++)?(?![\w-])"


class RoundedNumbers:
    """The whole floats that stand for a number in `text` whose digits say otherwise."""

    def __init__(self, text: bytes, as_written: bool) -> None:
        self._text, self._as_written = text, as_written

    def __contains__(self, number: object) -> bool:
        return isinstance(number, float) and abs(number) in self._floats

    @cached_property
    def _floats(self) -> set[float]:
        # In a field of JSON text, a number may come after an escaped line break.
        written = set(re.findall(_MAY_BE_ROUNDED, re.sub(rb"\\[nrt]", b" ", self._text)))
        rounded = {float(digits) for digits in written if _is_rounded(digits.decode())}
        # Another parser may have made this float of the next integer.
        return rounded if self._as_written else {*rounded, _EXACT_FLOATS}


def _is_rounded(digits: str) -> bool:
    if (number := float(digits)) == 0:  # its exponent may be more than a Decimal takes
        return Decimal(digits.lower().partition("e")[0]) != 0
    return number.is_integer() and Decimal(digits) != int(number)


def check_members(
    place: Place, value: Any, rounded: Container[float] | None, is_valid: bool
) -> list[Issue] | None:
    """What is wrong in an object or list, whose whole floats it turns into integers.

    Without `rounded` it cannot tell which floats are whole, so it takes none for an integer.
    """
    issues = None
    if type(value) is dict:
        if place.varies:
            place = place.chosen_by(value, is_valid)
        if place.closed and not place.declared.issuperset(value):
            issues = _unknown_keys(place, value)
        steps: Any = value
    elif _NEEDS_A_LOOK.isdisjoint(map(type, value)):
        return None
    else:
        place, steps = place.chosen_by(value, is_valid), range(len(value))
    for step in steps:
        if type(item := value[step]) not in _NEEDS_A_LOOK:
            continue
        below = place.below(step)
        if type(item) is float:
            value[step], found = check_number(below, item, rounded)
        else:
            found = check_members(below, item, rounded, is_valid)
        if found:
            for issue in found:
                issue.steps = (step, *issue.steps)
            issues = issues or []
            issues += found
            if rounded is None or len(issues) >= limits.PROBLEMS:
                break
    return issues


def check_number(
    place: Place, number: float, rounded: Container[float] | None
) -> tuple[int | float, list[Issue] | None]:
    if not math.isfinite(number):
        message = wording.TOO_LARGE
    elif not (number.is_integer() and place.wants_integers):
        return number, None
    elif rounded is None or abs(number) > _EXACT_FLOATS or number in rounded:
        message = "expected an integer in plain digits, with no . or e"
    else:
        return int(number), None
    return number, [Issue((), "number", message)]


def _unknown_keys(place: Place, value: Json) -> list[Issue]:
    undeclared = filterfalse(place.declared.__contains__, value)
    unknown = islice(
        (key for key in undeclared if not place.matches_a_pattern(key)), limits.PROBLEMS
    )
    return [Issue((key,), UNKNOWN_KEY, wording.UNKNOWN) for key in unknown]


def meant_key(place: Place, value: Json, key: str) -> str | None:
    """The unused property that an unknown key resembles."""
    return _nearest(key[:200], frozenset(name for name in place.declared if name not in value))


@lru_cache(maxsize=256)  # a model tends to repeat its mistakes
def _nearest(key: str, unused: frozenset[str]) -> str | None:
    return nearest(key, sorted(unused), 0.6)
