"""Which rules an error is about, by the providers' wording in the targets' facts."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise
from math import log
from typing import NamedTuple

from schemalint.targets import Fact, Target

_PLACEHOLDER = r"\b(?:KEYWORD|KEY|VALUE|PROP|PATTERN|MODEL|NAME|[ANX])\b|<\w+>"
# The parts of an error that vary with the fault: quoted words, and paths such as tools[0].name.
_VARYING = r"""(?<!\w)['"`][^\s'"`]*+['"`]|(?<!\S)\S{1,200}[.\[]\d+[\].]\S*+"""
_WORD = r"\[[^\[\]\s-]*+-[^\[\]\s]*+\]|\$?[^\W\d]\w*"  # a class such as [a-z_] is one word
_ENOUGH_OF_THE_WORDING = 0.7
_ENOUGH_OF_THE_ERROR = 0.55  # where the user gave only a part of it
_NEARLY_AS_GOOD = 0.9
_ENOUGH_FOR_THE_SENDER = 0.4  # of the best score
_SHORTEST_SENTENCE = 3  # phrases

Phrases = frozenset[str]


class Cause(NamedTuple):
    """A fact whose wording the error has."""

    rule: str
    fact: Fact
    says: str
    targets: list[Target]  # that have the fact
    score: float

    @property
    def stated_by(self) -> list[Target]:
        """The targets that state the fact themselves, and do not just inherit it."""
        return [target for target in self.targets if target.parent not in self.targets]

    @property
    def names_its_value(self) -> bool:
        """Whether the provider's error has the keyword or format at fault in it."""
        listed = set(self.fact.values or ()).intersection(words_of(self.says))
        return len(listed) > 1 or bool(re.search(r"""KEY|['"]VALUE""", self.says))


class _Match(NamedTuple):
    cause: Cause
    shared: Phrases  # by the wording and the error
    is_whole: bool  # the error has all of the wording
    is_cut_from: bool  # the wording has all of the error


def words_of(text: str) -> list[str]:
    return re.findall(_WORD, text)


def phrases_of(text: str, gaps: str = "\0") -> Phrases:
    """Each pair of adjacent words, and each identifier such as `anyOf`.

    No pair spans a match of the pattern `gaps`.
    """
    phrases = set()
    for words in map(words_of, re.split(gaps, text)):
        phrases |= {" ".join(pair).lower() for pair in pairwise(words)}
        phrases |= {word.lower() for word in words if re.search(r"[_$\[]|[a-z][A-Z]", word)}
    return frozenset(phrases)


def causes_of(error: str, wordings: list[Cause], sender: Collection[Target]) -> list[Cause]:
    """Likeliest first. The error may be a part of a wording, or have it among other text.

    The wordings of the `sender`, if that is known, go before the like ones of other providers.
    """
    known = [(cause, phrases) for cause in wordings for phrases in _forms(cause.says)]
    rules = defaultdict(set)
    for cause, phrases in known:
        for phrase in phrases:
            rules[phrase].add(cause.rule)

    def weight(phrases: Phrases) -> float:
        """A phrase that many rules share says little."""
        return sum(1 / (1 + log(len(rules.get(phrase, "?")))) for phrase in phrases)

    heard, words = phrases_of(error), set(words_of(error))
    fixed = phrases_of(error, _VARYING) or heard
    length, scored = weight(fixed), []
    for cause, phrases in known:
        if shared := phrases & heard:
            whole = weight(shared) / weight(phrases)
            part = weight(shared & fixed) / length
            if whole >= _ENOUGH_OF_THE_WORDING or part >= _ENOUGH_OF_THE_ERROR:
                named = "KEYWORD" in cause.says and not words.isdisjoint(cause.fact.values or ())
                score = weight(shared) * (max(whole, part) + whole + named)
                match = _Match(
                    cause._replace(score=score), shared, shared == phrases, fixed <= shared
                )
                scored.append(match)
    scored = _of_the_sender(sorted(scored, key=lambda each: -each.cause.score), sender)
    return list(_with_words_of_their_own(scored, weight))


def _with_words_of_their_own(
    matches: list[_Match], weight: Callable[[Phrases], float]
) -> Iterator[Cause]:
    """The causes to report. One error may be about several faults.

    A weaker match is kept only if it explains words that the better matches do not.
    """
    for cause, shared, is_whole, is_cut_from in matches:
        better = [
            each.shared for each in matches if each.cause.score * _NEARLY_AS_GOOD > cause.score
        ]
        if is_cut_from or weight(shared.difference(*better)) > (
            0 if is_whole else weight(shared) / 2
        ):
            yield cause


def _of_the_sender(matches: list[_Match], sender: Collection[Target]) -> list[_Match]:
    """The matches with the sender's wordings, if the best is good enough. Otherwise all."""
    own = [each for each in matches if any(target in sender for target in each.cause.targets)]
    is_enough = own and own[0].cause.score >= matches[0].cause.score * _ENOUGH_FOR_THE_SENDER
    return own if is_enough else matches


def wordings_of(targets: Iterable[Target]) -> list[Cause]:
    holders: dict[tuple[str, Fact], list[Target]] = defaultdict(list)
    for target in targets:
        for rule, facts in target.facts.items():
            for fact in facts:
                holders[rule, fact].append(target)
    return [
        Cause(rule, fact, says, having, 0)
        for (rule, fact), having in holders.items()
        for says in fact.wordings
    ]


def _forms(says: str) -> list[Phrases]:
    """The whole wording, and its first sentence, since logs and people cut the rest off."""
    first, whole = (phrases_of(text, _PLACEHOLDER) for text in (says.partition(". ")[0], says))
    return [whole, first] if _SHORTEST_SENTENCE <= len(first) < len(whole) else [whole]
