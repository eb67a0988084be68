"""Finds a string for a case, from samples or else from the automata of its patterns."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from schemalint import limits
from schemalint.changes import samples
from schemalint.changes.automata import Automaton, alphabet, shortest_text
from schemalint.changes.budget import Budget
from schemalint.changes.cases import Case
from schemalint.changes.goals import Doubt, Witness
from schemalint.changes.terms import Term
from schemalint.changes.version import OF_PYDANTIC
from schemalint.schema import formats, patterns, validators
from schemalint.text import quoted

_Rules = frozenset[tuple[str, bool]]  # each with whether the string has to pass it
_BASE64 = "^(?:[a-zA-Z0-9+/]{4})*(?:[a-zA-Z0-9+/]{2}==|[a-zA-Z0-9+/]{3}=)?$"


class _Strings(NamedTuple):
    least: int = 0
    most: float = math.inf
    patterns: _Rules = frozenset()
    formats: _Rules = frozenset()
    excluded: frozenset[str] = frozenset()

    def holds(self, text: str) -> bool:
        return (
            self.least <= len(text) <= self.most
            and text not in self.excluded
            and all(
                patterns.matches_as_spelt(pattern, text) == truth
                for pattern, truth in self.patterns
            )
            and all(_format_test(name)(text) == truth for name, truth in self.formats)
        )

    def with_format(self, name: str, truth: bool) -> "_Strings":
        if name == formats.BASE64:  # the one format that a pattern says all of
            return self._replace(patterns=self.patterns | {(_BASE64, truth)})
        return self._replace(formats=self.formats | {(name, truth)})

    def is_contradictory(self) -> bool:
        # A format is also checked by the letter, under another name. That takes fewer strings.
        by_the_letter = {(formats.STANDARD_NAMES.get(name), truth) for name, truth in self.formats}
        return (
            self.least > self.most
            or any((rule, not truth) in self.patterns for rule, truth in self.patterns)
            or any(
                (name, False) in self.formats or (name, False) in by_the_letter
                for name, truth in self.formats
                if truth
            )
        )


def fits(term: Term, text: str) -> bool:
    """By the keywords other than `type` and `enum`."""
    return _narrowed(_Strings(), term).holds(text)


@cache
def _format_test(name: str) -> Callable[[str], bool]:
    return validators.compile_schema({"format": name}, formats=True).is_valid


def _narrowed(strings: _Strings, term: Term) -> _Strings:
    node = term.node
    if "format" in node:
        strings = strings.with_format(node["format"], True)
    return _Strings(
        max(strings.least, int(node.get("minLength", 0))),
        min(strings.most, node.get("maxLength", math.inf)),
        strings.patterns | {(node["pattern"], True)} if "pattern" in node else strings.patterns,
        strings.formats,
    )


def _ways_to_fail(strings: _Strings, term: Term) -> Iterator[_Strings]:
    node = term.node
    if "enum" in node:
        listed = {value for value in node["enum"] if type(value) is str}
        yield strings._replace(excluded=strings.excluded | listed)
    if "pattern" in node:
        yield strings._replace(patterns=strings.patterns | {(node["pattern"], False)})
    if "minLength" in node:
        yield strings._replace(most=min(strings.most, node["minLength"] - 1))
    if "maxLength" in node:
        yield strings._replace(least=max(strings.least, int(node["maxLength"]) + 1))
    if "format" in node:
        yield strings.with_format(node["format"], False)


class StringFinder:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._automata: dict[str, Automaton] = {}

    def find(self, case: Case) -> Iterator[Witness]:
        strings = _Strings()
        for term in case.holds:
            strings = _narrowed(strings, term)
        hints = [text for term in case.holds for text in samples.given_in(term.node)]
        return self._failing(strings, case.fails, hints)

    def _failing(self, strings: _Strings, fails: list[Term], hints: list[str]) -> Iterator[Witness]:
        self._budget.spend(5)
        if strings.is_contradictory():
            return
        if fails:
            for narrower in _ways_to_fail(strings, fails[0]):
                yield from self._failing(narrower, fails[1:], hints)
        elif found := self._string_among(strings, hints):
            yield found

    def _string_among(self, strings: _Strings, hints: list[str]) -> Witness | None:
        if strings.most == 0:
            return Witness("") if strings.holds("") else None
        if strings.least > limits.EXAMPLE_LENGTH:
            return Witness("", Doubt(f"an example would need {strings.least:,} characters"))
        names = sorted(name for name, truth in strings.formats if truth)
        plain = samples.texts(strings.least, len(strings.excluded))
        for text in (*samples.of_formats(names, strings.least), *hints, *plain):
            self._budget.spend(2 + len(text) // 100)
            if strings.holds(text):
                return Witness(text, size=1 + len(text) // 100)
        return self._searched(strings, names)

    def _searched(self, strings: _Strings, names: list[str]) -> Witness | None:
        """`names` are the formats that the string has to have."""
        rules = [(self._automaton(pattern), truth) for pattern, truth in sorted(strings.patterns)]
        if strings.excluded:
            rules.append((self._automaton(_one_of(strings.excluded)), False))
        # With fewer rules there are more strings. So if even then there is none, that is a proof.
        exact = [rule for rule in rules if rule[0].is_exact]
        if (shortest := self._shortest(exact, strings)) is None:
            return None
        if strings.holds(shortest):
            return Witness(shortest)
        return self._guessed(strings, rules, names) or Witness("", Doubt(self._obstacle(strings)))

    def _guessed(
        self, strings: _Strings, rules: list[tuple[Automaton, bool]], names: list[str]
    ) -> Witness | None:
        """With the patterns that are not exact too, and with those of typical values."""
        typical = [(self._automaton(pattern), True) for pattern in samples.patterns_of(names)]
        fewer = [(machine, truth) for machine, truth in rules if truth or machine.is_exact]
        for chosen in (rules, fewer):
            text = self._shortest(chosen + typical, strings)
            if text is not None and strings.holds(text):
                return Witness(text)
        return None

    def _obstacle(self, strings: _Strings) -> str:
        rough = sorted({p for p, _ in strings.patterns if not self._automaton(p).is_exact})
        if rough or not strings.formats:
            named = quoted(rough or sorted({pattern for pattern, _ in strings.patterns}), most=2)
            return f"the syntax of {named} cannot be compared"
        names = sorted({name.removeprefix("schemalint:") for name, _ in strings.formats})
        if unchecked := [name for name in names if name in OF_PYDANTIC]:
            return f"only the tool itself can check the format {quoted(unchecked, 'or')}"
        return f"the format {quoted(names, 'or')} can only be tried with samples"

    def _shortest(self, rules: list[tuple[Automaton, bool]], strings: _Strings) -> str | None:
        atoms = {atom for machine, _ in rules for atom in machine.atoms}
        self._budget.spend(50 * len(atoms))
        lengths = (strings.least, strings.most)
        return shortest_text(rules, alphabet(atoms), lengths, self._budget)

    def _automaton(self, pattern: str) -> Automaton:
        if pattern not in self._automata:
            self._automata[pattern] = Automaton(pattern, self._budget)
        return self._automata[pattern]


def _one_of(texts: frozenset[str]) -> str:
    spelt = ("".join(rf"\u{{{ord(c):x}}}" for c in text) for text in sorted(texts))
    return f"^(?:{'|'.join(spelt)})$"
