"""Looks for an error's cause in the tools, from the surest way to the least sure."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from schemalint.commands.explain import claims
from schemalint.commands.explain.claims import Claim
from schemalint.commands.explain.culprits import Clues, Suspect
from schemalint.commands.explain.inputs import Inputs
from schemalint.commands.explain.senders import is_provider, with_variants
from schemalint.targets import Target, get_targets, target_names
from schemalint.wire.requests import implied_targets

Targets = tuple[Target, ...]
_REFUSING = ("refused", "breaks", "disputed")


class Contradiction(NamedTuple):
    """The provider refused what its target allows."""

    provider: Target
    claim: Claim


class SearchResult(NamedTuple):
    culprits: list[Suspect]  # likeliest first
    is_certain: bool = True
    contradiction: Contradiction | None = None
    points_elsewhere: bool = False


class CulpritSearch:
    """`sender` has the provider's targets, if anything but the wording shows who that is.

    `chosen` are the targets of the command line or the config.
    """

    def __init__(
        self, error: str, clues: Clues, inputs: Inputs, sender: Targets, chosen: Targets
    ) -> None:
        self._error, self._clues, self._inputs = error, clues, inputs
        self._sender, self._chosen = sender, chosen
        self._suspects = cache(partial(inputs.suspects, broken={c.rule for c in clues.causes}))

    def answer(self) -> SearchResult:
        """One that fits the wording but not the place is a last resort, and never certain."""
        elsewhere: list[Suspect] = []
        for answer in self._by_wording() if self._clues.causes else ():
            if not all(map(self._clues.points_away_from, answer.culprits)):
                return answer
            elsewhere = elsewhere or answer.culprits
        if elsewhere:
            return SearchResult(elsewhere, is_certain=False, points_elsewhere=True)
        return next((answer for answer in self._by_check() if answer.culprits), SearchResult([]))

    def _by_wording(self) -> Iterator[SearchResult]:
        causes = self._clues.causes
        having = _distinct(cause.targets for cause in causes)
        stating = _distinct(cause.stated_by for cause in causes)
        expected = self._sender or self._expected()
        own = tuple(target for target in expected if target in having)
        variants = tuple(target for target in with_variants(expected) if target in having)
        provider = (own or variants or self._sender or stating)[0]
        if claims.states_another_limit(self._error, causes[0], provider):
            yield self._by_claims(provider)
        yield from self._among(own)
        yield self._refusals(self._sender)
        yield from self._among(variants)
        # A client's own check may have answered, whichever provider it was about to ask.
        if self._sender and any(map(is_provider, stating)):
            yield self._by_claims(provider)
        yield from self._among(stating)
        yield from self._among(having)
        yield self._by_claims(provider)
        yield self._by_claims(provider, any_case=True)

    def _among(self, targets: Targets) -> Iterator[SearchResult]:
        """The answers for these targets. What is refused even without strict mode comes first."""
        if targets and all(target.is_strict for target in targets):
            yield self._refusals(tuple(dict.fromkeys(t.variant("ordinary") for t in targets)))
        if targets:
            yield SearchResult(self._culprits(targets))

    def _refusals(self, targets: Targets) -> SearchResult:
        return SearchResult(list(filter(_is_refused, self._culprits(targets) if targets else [])))

    def _by_check(self) -> Iterator[SearchResult]:
        """What `check` finds, for an error whose wording is new or leads to nothing."""
        clues, order_is_known = self._clues.without_causes(), self._inputs.order_is_known
        targets = self._sender or self._chosen
        likely = clues.culprits(self._suspects(targets), order_is_known)
        if likely and clues.points_at(likely[0]):
            yield SearchResult(likely, is_certain=False)
        if self._clues.names_a_value:  # no tool has that value, so none is to blame
            return
        if not self._clues.causes:
            provider = targets[0] if targets else claims.unknown_provider()
            yield self._by_claims(provider)._replace(is_certain=False)
        if not any(map(_is_refused, likely)):
            anyones = self._suspects(with_variants(targets) or _providers())
            fitting = [each for each in anyones if _is_refused(each) and clues.points_at(each)]
            yield SearchResult(clues.culprits(fitting, order_is_known), is_certain=False)
        yield SearchResult(likely, is_certain=False)

    def _by_claims(self, provider: Target, any_case: bool = False) -> SearchResult:
        """With `any_case`, a rule's other cases count too, at the place that the error names."""
        if not (claimed := claims.claims_in(self._error, self._clues, provider)):
            return SearchResult([])
        if any_case:
            claimed = [claim.for_any_case() for claim in claimed]
        by_rule = {claim.rule: claim for claim in reversed(claimed)}
        known = {_place(each) for each in self._suspects((provider,)) if _is_refused(each)}
        culprits = [
            each
            for each in self._culprits((claims.as_target(claimed, provider),))
            if each.finding.rule in by_rule and each.finding.severity == "error"
            if not any_case or self._clues.points_at(each)
        ]
        if not culprits:
            return SearchResult([])
        first = culprits[0].finding
        if _place(culprits[0]) in known and by_rule[first.rule].fact.limit is None:
            return SearchResult(culprits)
        return SearchResult(
            culprits, True, Contradiction(provider, by_rule[first.rule].narrowed_to(first))
        )

    def _culprits(self, targets: Targets) -> list[Suspect]:
        return self._clues.culprits(self._suspects(targets), self._inputs.order_is_known)

    def _expected(self) -> Targets:
        """The targets that `check` would use."""
        names: list[str] = []
        for source in self._inputs.sources:
            for request in source.requests:
                implied = [n for tool in request.tools[:1] for n in implied_targets(tool, request)]
                names += (
                    source.client.targets if source.client and source.client.targets else implied
                )
        return self._chosen or get_targets(dict.fromkeys(names))


def _distinct(lists: Iterable[list[Target]]) -> Targets:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))


def _providers() -> Targets:
    return tuple(filter(is_provider, get_targets(target_names())))


def _is_refused(suspect: Suspect) -> bool:
    return any(verdict.effect in _REFUSING for verdict in suspect.finding.verdicts)


def _place(suspect: Suspect) -> tuple[str | None, ...]:
    return suspect.finding.rule, suspect.finding.file, suspect.finding.path
