"""Finds a number for a case, in exact arithmetic."""

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from schemalint.changes.budget import Budget
from schemalint.changes.cases import Case
from schemalint.changes.goals import Doubt, Witness
from schemalint.changes.terms import Term

_Test = Callable[[Fraction, Fraction], bool]
_BOUNDS: dict[str, _Test] = {
    "minimum": operator.ge,
    "maximum": operator.le,
    "exclusiveMinimum": operator.gt,
    "exclusiveMaximum": operator.lt,
}
_OPPOSITES = dict(zip(_BOUNDS, reversed(_BOUNDS), strict=True))
_TRIES = 100  # beyond one for each number that is ruled out by name
_FINEST = 20  # decimal places


class _Range(NamedTuple):
    bounds: tuple[tuple[str, Fraction], ...] = ()
    step: Fraction | None = None  # the number is a multiple of this,
    not_steps: tuple[Fraction, ...] = ()  # and of none of these
    excluded: frozenset[Fraction] = frozenset()

    def holds(self, number: Fraction) -> bool:
        return (
            all(_BOUNDS[keyword](number, bound) for keyword, bound in self.bounds)
            and not (self.step and number % self.step)
            and all(number % step for step in self.not_steps)
            and number not in self.excluded
        )

    def ends(self) -> tuple[Fraction | None, Fraction | None]:
        lows = [bound for keyword, bound in self.bounds if keyword.endswith("inimum")]
        highs = [bound for keyword, bound in self.bounds if keyword.endswith("aximum")]
        return max(lows, default=None), min(highs, default=None)


def fits(term: Term, number: float) -> bool:
    """By the keywords other than `type` and `enum`."""
    return _narrowed(_Range(), term).holds(_exact(number))


def find(case: Case, budget: Budget) -> Iterator[Witness]:
    start = _Range(step=Fraction(1)) if case.kind == "integer" else _Range(not_steps=(Fraction(1),))
    for term in case.holds:
        start = _narrowed(start, term)
    return _failing(start, case.fails, budget)


def _exact(number: float) -> Fraction:
    """0.1 is a tenth, and not the float nearest to that."""
    return Fraction(number) if number == int(number) else Fraction(repr(number))


def _narrowed(span: _Range, term: Term) -> _Range:
    node, step = term.node, span.step
    bounds = [(keyword, _exact(node[keyword])) for keyword in _BOUNDS if keyword in node]
    if "multipleOf" in node:
        own = _exact(node["multipleOf"])
        step = own * (step / own).numerator if step else own  # their least common multiple
    return span._replace(bounds=(*span.bounds, *bounds), step=step)


def _failing(span: _Range, fails: list[Term], budget: Budget) -> Iterator[Witness]:
    if (found := _number_in(span, budget)) is None:
        return
    if not fails:
        yield found
        return
    for narrower in _ways_to_fail(span, fails[0]):
        yield from _failing(narrower, fails[1:], budget)


def _ways_to_fail(span: _Range, term: Term) -> Iterator[_Range]:
    node = term.node
    if "enum" in node:
        listed = {_exact(value) for value in node["enum"] if type(value) in (int, float)}
        yield span._replace(excluded=span.excluded | listed)
    for keyword, opposite in _OPPOSITES.items():
        if keyword in node:
            yield span._replace(bounds=(*span.bounds, (opposite, _exact(node[keyword]))))
    if "multipleOf" in node:
        yield span._replace(not_steps=(*span.not_steps, _exact(node["multipleOf"])))


def _number_in(span: _Range, budget: Budget) -> Witness | None:
    low, high = span.ends()
    if low is not None and high is not None and low >= high:
        return Witness(_as_json(low)) if span.holds(low) else None
    if span.step and any(span.step % other == 0 for other in span.not_steps):
        return None
    tries = _TRIES + len(span.excluded)
    finer = (Fraction(1, 10**places) for places in range(1, _FINEST))
    for step in [span.step] if span.step else [Fraction(1, 2), *finer]:
        tried = 0
        for number in islice(_multiples(step, low, high), tries):
            budget.spend(10)
            if span.holds(number):
                return Witness(_as_json(number))
            tried += 1
        if span.step and tried < tries:
            return None  # those were all that there are
    return Witness(0, Doubt("no number was found within these bounds and steps"))


def _multiples(step: Fraction, low: Fraction | None, high: Fraction | None) -> Iterator[Fraction]:
    """All between the ends, starting at the one nearest to 1."""
    first = -math.inf if low is None else math.ceil(low / step)
    last = math.inf if high is None else math.floor(high / step)
    up = int(max(first, min(max(1 // step, 1), last)))
    down = up - 1
    while up <= last or first <= down <= last:
        for count in (up, down):
            if first <= count <= last:
                yield count * step
        up, down = up + 1, down - 1


def _as_json(number: Fraction) -> float:
    return int(number) if number.denominator == 1 or abs(number) > 2**53 else float(number)
