"""Splits a formula into cases, in each of which some plain terms hold and others fail."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import combinations

from schemalint.changes.budget import Budget
from schemalint.changes.terms import PLAIN_FOR, Term, Terms
from schemalint.schema.keywords import FOR_TYPE

Claim = tuple[Term, bool]  # that the value fits the term, or that it does not


class Case:
    """What is assumed of a value of one type. It is never changed once it is made."""

    def __init__(self, kind: str, terms: Terms, budget: Budget) -> None:
        self.kind, self._terms, self._budget = kind, terms, budget
        self.holds: list[Term] = []  # plain terms only
        self.fails: list[Term] = []
        self.opaque: list[Term] = []
        self.required = frozenset[str]()
        self._assumed: dict[Term, bool] = {}
        self._choices: list[Claim] = []  # that can be met in several ways

    def assuming(self, claims: Iterable[Claim]) -> "Case | None":
        """This case with more claims, or None if they plainly contradict it."""
        case = copy(self)
        case.holds, case.fails, case.opaque = [*self.holds], [*self.fails], [*self.opaque]
        case._assumed, case._choices = self._assumed.copy(), [*self._choices]
        self._budget.spend(10 + len(self._assumed) // 100)
        return case if all(case._assume(*claim) for claim in claims) else None

    def _assume(self, term: Term, truth: bool) -> bool:
        if (verdict := self.verdict(term)) is not None:
            return verdict == truth
        self._assumed[term] = truth
        if term.operator == "not":
            return self._assume(term.parts[0], not truth)
        if term.operator == ("all" if truth else "any"):
            return all(self._assume(part, truth) for part in term.parts)
        if term.operator == "opaque":
            self.opaque.append(term)
        elif term.operator != "plain":
            self._choices.append((term, truth))
        elif truth:
            self.holds.append(term)
            self.required |= term.required
        else:
            self.fails.append(term)
        return True

    def verdict(self, term: Term) -> bool | None:
        """Whether the value fits a term, if that can be told at a glance."""
        assumed = self._assumed.get(term)
        return self._worked_out(term) if assumed is None else assumed

    def _worked_out(self, term: Term) -> bool | None:
        self._budget.spend()
        if self.kind not in term.types:
            return False
        if term.operator == "plain":
            if PLAIN_FOR[self.kind].isdisjoint(term.node):
                return True
            return False if self.kind == "object" and self._excludes(term) else None
        if term.operator == "opaque":
            return FOR_TYPE[self.kind].isdisjoint(term.node) or None
        return _combined(term, [self.verdict(part) for part in term.parts])

    def _excludes(self, term: Term) -> bool:
        outline = self._terms.outline
        return any(outline(held).excludes(outline(term), self.required) for held in self.holds)

    def is_open(self) -> bool:
        """False if a choice plainly has no way left."""
        return all(self._worked_out(term) in (None, truth) for term, truth in self._choices)

    def split(self) -> Iterator["Case"]:
        """Cases with no choice left, which together cover this one."""
        choices = []
        for term, truth in self._choices:
            if (verdict := self._worked_out(term)) is None:
                choices.append((term, truth))
            elif verdict != truth:
                return
        rest = copy(self)
        if not choices:
            rest.fails = [term for term in self.fails if self._worked_out(term) is None]
            yield rest
            return
        # What holds rules out most of what might fail, so it is chosen first.
        chosen = min(choices, key=lambda claim: (not claim[1], len(self._open(claim[0]))))
        rest._choices = [claim for claim in choices if claim != chosen]
        for claims in self._ways(*chosen):
            if case := rest.assuming(claims):
                yield from case.split()

    def _open(self, term: Term) -> list[Term]:
        return [part for part in term.parts if self.verdict(part) is None]

    def _ways(self, term: Term, truth: bool) -> Iterator[list[Claim]]:
        if term.operator != "one":
            tried: list[Claim] = []
            for part in self._open(term):
                yield [*tried, (part, truth)]
                if part.operator == "not":  # so that `then` comes with its `if`, which says more
                    tried.append((part, not truth))
            return
        live = [part for part in term.parts if self.verdict(part) is not False]
        if truth:
            for index, part in enumerate(live):
                others = live[:index] + live[index + 1 :]
                yield [(part, True), *((other, False) for other in others)]
        else:
            yield [(part, False) for part in live]
            yield from ([(a, True), (b, True)] for a, b in combinations(live, 2))


def _combined(term: Term, verdicts: list[bool | None]) -> bool | None:
    fitting, is_settled = verdicts.count(True), None not in verdicts
    if term.operator == "not":
        return not fitting if is_settled else None
    if term.operator == "all":
        return False if False in verdicts else is_settled or None
    if term.operator == "any" and fitting:
        return True
    if fitting > 1:
        return False
    return fitting == 1 if is_settled else None
