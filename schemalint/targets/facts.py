"""What a provider does about one rule, and when."""

import re
from collections.abc import Callable, Iterable
from functools import reduce
from typing import Literal

import msgspec
from msgspec.structs import replace

from schemalint.text import unknown

Test = Callable[[str], object]
Strictness = Literal["on", "off", "unset"]
# The gravest first.
Effect = Literal[
    "refused",
    "breaks",
    "disputed",
    "dropped",
    "ignored",
    "mishandled",
    "flawed",
    "harmless",
    "odd",
    "accepted",
]
_AVOIDED = ("refused", "breaks", "disputed", "dropped")
GRADES = {
    "D": "vendor documentation",
    "S": "vendor SDK or specification",
    "R": "reported or recorded live result",
    "R*": "live result, from a source without an address",
    "X": "run offline",
    "P": "third-party code or writing",
    "I": "inferred",
}


class RequestKind(msgspec.Struct, frozen=True):
    """The details of a request that decide which of a target's facts apply."""

    api: str | None = None
    model: str | None = None
    strict: Strictness = "unset"
    output: bool = False  # an output schema rather than a tool


class Fact(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """What a provider does about one rule. docs/architecture.md describes the fields."""

    effect: Effect
    grade: str
    date: str | None = None
    source: str | None = None
    says: str | tuple[str, ...] = ()
    note: str | None = None
    values: tuple[str, ...] | None = None
    all_but: tuple[str, ...] | None = None
    limit: int | None = None
    aim: int | None = None
    pattern: str | None = None
    avoid: bool | None = None
    apis: tuple[str, ...] | None = None
    models: str | None = None
    unless_models: str | None = None
    strict: tuple[Strictness, ...] | None = None
    output: bool | None = None
    unless_under: tuple[str, ...] = ()
    unless_beside: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.grade not in GRADES:
            raise ValueError(unknown("grade", self.grade, GRADES))
        if self.effect in ("refused", "breaks") and self.grade in ("P", "I"):
            raise ValueError(f'grade {self.grade} is too weak for "{self.effect}"; use "disputed"')

    @property
    def avoided(self) -> bool:
        """Whether a downgrade rewrites a schema so that this fact does not object to it."""
        return self.effect in _AVOIDED if self.avoid is None else self.avoid

    @property
    def wordings(self) -> tuple[str, ...]:
        """The error messages that the provider answers with."""
        return (self.says,) if isinstance(self.says, str) else self.says

    @property
    def accepts_all(self) -> bool:
        return self.effect == "accepted" and self.values is None and self.all_but is None

    def holds_in(self, request_kind: RequestKind, matching: frozenset[str]) -> bool:
        """Whether it applies. `matching` has the target's patterns that the model's id matches."""
        return not (
            (self.apis and request_kind.api not in self.apis)
            or (self.strict and request_kind.strict not in self.strict)
            or (self.output is not None and request_kind.output != self.output)
            or (self.models and self.models not in matching)
            or (self.unless_models in matching and _is_known_model(matching))
        )

    def for_models(self, models: str | None) -> tuple["Fact", ...]:
        """This fact about a family of models, for a provider whose ids for them match `models`.

        An id that matches no pattern, such as an ARN, may still be one of the family. For such ids
        there is a second fact, in which an error is only a warning.
        """
        if models is None:
            return (self,)

        def within_family(pattern: str | None) -> str | None:
            return pattern and f"^(?=.*(?:{models})).*(?:{pattern})"

        for_known_ids = replace(
            self,
            models=within_family(self.models) or models,
            unless_models=within_family(self.unless_models),
        )
        if self.models:
            return (for_known_ids,)
        effect = "disputed" if self.effect in ("refused", "breaks") else self.effect
        return replace(self, effect=effect, unless_models="."), for_known_ids

    def covers(self, value: str | None) -> bool:
        if self.values is not None:
            return value in self.values
        return self.all_but is None or value not in self.all_but

    def spares(self, under: frozenset[str], beside: frozenset[str]) -> bool:
        """Whether it makes an exception for a node that stands under and beside these keywords."""
        return not (under.isdisjoint(self.unless_under) and beside.isdisjoint(self.unless_beside))

    def is_broken_by(self, amount: int | str | None) -> bool:
        """Whether `amount` exceeds the limit or fails the pattern. True if it has neither."""
        if self.limit is not None:
            return isinstance(amount, int) and amount > self.limit
        if self.pattern is not None:
            return isinstance(amount, str) and not re.fullmatch(self.pattern, amount)
        return True


def _is_known_model(patterns: frozenset[str]) -> bool:
    """Whether the patterns that an id matches include a specific one, not only such as "."."""
    return not all(re.search(pattern, "\0") for pattern in patterns)


def pattern_test(facts: Iterable[Fact]) -> Test:
    """A function that tells whether a text matches every fact's pattern."""
    patterns = {fact.pattern for fact in facts}
    tests: list[Test] = [re.compile(p).fullmatch for p in patterns if p is not None]
    return reduce(_both, tests) if tests else lambda text: True


def _both(first: Test, second: Test) -> Test:
    return lambda text: first(text) and second(text)
