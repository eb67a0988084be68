"""Searches for a text that matches some patterns and none of some others.

States are made only as the search reaches them, and each costs steps of the budget. Which
characters a class holds is asked of the validator's own engine, so the two cannot disagree.
"""

import re
import string
import sys
from bisect import bisect
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from schemalint.changes.budget import Budget
from schemalint.schema import patterns
from schemalint.schema.pattern_dialects import tokens_of
from schemalint.schema.plain_patterns import Branches, NoPlainSpelling, Piece, counts, parse

# A thread is a place in the pattern, and the lookaheads that it still waits for: whether each
# has to match, and the state that it is in. A state is all the threads that are alive.
_Looks = frozenset[tuple[bool, "_State"]]
_State = frozenset[tuple[int, _Looks]]

_ANY = r"[\s\S]"
_MATCH = 0  # the place after the pattern, which stays where it is whatever follows
_NO_LOOKS: _Looks = frozenset()
_ASCII = string.ascii_lowercase + string.digits + string.ascii_uppercase + "-_." + string.printable
_SPACES = "\x85\xa0\u1680\u180e\u2000\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"
_CODE = r"\\[ux]\{([0-9a-fA-F]+)\}|\\u([0-9a-fA-F]{4})|\\x([0-9a-fA-F]{2})"
_PROPERTY = r"\\[pP](\{[^}]*\}|[A-Z])"
_ATOM = r"(?s)\[.*\]|\\[pPux].+|\\[^bBAzZGKRXck1-9]|[^\\()]"


class _Place(NamedTuple):
    kind: str  # "atom", "fork", "start" or "look"
    next: tuple[int, ...]
    atom: str = ""
    look: tuple[bool, int] = (True, 0)  # whether it has to match, and where it starts


class Automaton:
    """Unless it `is_exact`, it leaves out something such as a lookbehind, and only guesses."""

    def __init__(self, pattern: str, budget: Budget) -> None:
        self.is_exact, self._budget = True, budget
        self._places = [_Place("atom", (_MATCH,), _ANY)]
        self._moves: dict[tuple[_State, str], _State] = {}
        try:
            first = self._branches(parse(tokens_of(pattern)), _MATCH)
        except NoPlainSpelling:
            self.is_exact, first = False, _MATCH
        anywhere = self._repeated(Piece(_ANY, None, "*"), first)
        self.atoms = {place.atom for place in self._places if place.kind == "atom"}
        self.start = self._closure([(anywhere, _NO_LOOKS)], at_start=True)

    def _add(self, place: _Place) -> int:
        self._budget.spend()
        self._places.append(place)
        return len(self._places) - 1

    def _branches(self, branches: Branches, after: int) -> int:
        starts = []
        for pieces in branches:
            start = after
            for piece in reversed(pieces):
                start = self._repeated(piece, start)
            starts.append(start)
        return self._add(_Place("fork", tuple(starts)))

    def _repeated(self, piece: Piece, after: int) -> int:
        least, most = counts(piece.repeat)
        self._budget.spend(most or least)
        start = after
        if most is None:
            start = self._add(_Place("fork", ()))
            self._places[start] = _Place("fork", (self._once(piece, start), after))
        for _ in range((most or least) - least):
            start = self._add(_Place("fork", (self._once(piece, start), after)))
        for _ in range(least):
            start = self._once(piece, start)
        return start

    def _once(self, piece: Piece, after: int) -> int:
        token = piece.token
        if token in ("(", "(?:"):
            return self._branches(piece.branches or [], after)
        if token in ("(?=", "(?!"):
            look = (token == "(?=", self._branches(piece.branches or [], _MATCH))
            return self._add(_Place("look", (after,), look=look))
        if token == "^":
            return self._add(_Place("start", (after,)))
        if token == "$":  # no character follows
            look = (False, self._add(_Place("atom", (_MATCH,), _ANY)))
            return self._add(_Place("look", (after,), look=look))
        if _is_one_character(token):
            return self._add(_Place("atom", (after,), token))
        self.is_exact = False
        return self._branches(piece.branches or [], after) if token.endswith(":") else after

    def _closure(self, threads: Iterable[tuple[int, _Looks]], at_start: bool = False) -> _State:
        """Moves each thread on until it needs a character."""
        pending, seen = list(threads), set()
        while pending:
            if (thread := pending.pop()) in seen:
                continue
            self._budget.spend()
            seen.add(thread)
            place, looks = self._places[thread[0]], thread[1]
            if place.kind == "look":
                wanted, first = place.look
                looks |= {(wanted, self._closure([(first, _NO_LOOKS)], at_start))}
            if place.kind != "atom" and (at_start or place.kind != "start"):
                pending += [(following, looks) for following in place.next]
        if (_MATCH, _NO_LOOKS) in seen:
            return _MATCHED
        return frozenset(thread for thread in seen if self._places[thread[0]].kind == "atom")

    def move(self, state: _State, character: str) -> _State:
        if (found := self._moves.get((state, character))) is None:
            threads = []
            self._budget.spend(len(state))
            for index, looks in state:
                place = self._places[index]
                if _holds(place.atom, character):
                    moved = [(wanted, self.move(look, character)) for wanted, look in looks]
                    if not any(look == _SETTLED[not wanted] for wanted, look in moved):
                        waiting = frozenset(pair for pair in moved if pair[1] != _SETTLED[pair[0]])
                        threads.append((place.next[0], waiting))
            found = self._moves[state, character] = self._closure(threads)
        return found


_MATCHED: _State = frozenset([(_MATCH, _NO_LOOKS)])
_SETTLED: dict[bool, _State] = {True: _MATCHED, False: frozenset()}  # whatever follows


def _accepts(state: _State) -> bool:
    """Whether the pattern matches if the text ends here."""
    return any(
        index == _MATCH and all(_accepts(look) == wanted for wanted, look in looks)
        for index, looks in state
    )


@lru_cache(maxsize=1024)
def _is_one_character(token: str) -> bool:
    is_nested = token[0] == "[" and re.search(r"\[|&&|--|~~", re.sub(r"\\.", "", token[1:]))
    if token[0] == "[" and is_nested:  # engines differ on where such a class ends
        return False
    return bool(re.fullmatch(_ATOM, token)) and patterns.compiled(f"^{token}$") is not None


@lru_cache(maxsize=2**16)
def _holds(atom: str, character: str) -> bool:
    if atom.isalnum():
        return atom == character
    return patterns.matches_as_spelt(f"^{atom}$", character)


@cache
def _all_characters() -> str:
    """In order, without the surrogates, which no JSON text holds alone."""
    return "".join(map(chr, [*range(0xD800), *range(0xE000, sys.maxunicode + 1)]))


@cache
def _edges_of(name: str) -> list[str]:
    """Each character that differs from the one before it in a Unicode property, such as `{L}`."""

    def edges(text: str) -> Iterator[str]:
        if not all(patterns.matches_as_spelt(rf"\{sign}{name}", text) for sign in "pP"):
            return
        if len(text) == 2:
            yield text[1]
        else:
            yield from edges(text[: len(text) // 2 + 1])
            yield from edges(text[len(text) // 2 :])

    return list(edges(_all_characters()))


def alphabet(atoms: set[str]) -> list[str]:
    """A character from each group that the atoms tell apart."""
    text = "".join(sorted(atoms))
    named = {int("".join(digits), 16) for digits in re.findall(_CODE, text)} | set(map(ord, text))
    # A range starts at a character that the pattern names, or just after one.
    edges = {code + step for code in {*named, *map(ord, _SPACES)} for step in (0, 1)}
    codes = sorted({*range(0x81), 0xE000, *edges}.difference(range(0xD800, 0xE000), [0x110000]))
    starts = list(map(chr, codes))
    properties = list(map(_edges_of, set(re.findall(_PROPERTY, text))))
    # A property has thousands of edges, but within one range only a few differ from each other.
    within: dict[tuple[int, ...], str] = {}
    for edge in sorted(set[str]().union(*properties)):
        sides = (bisect(own, edge) % 2 for own in properties)
        within.setdefault((bisect(starts, edge), *sides), edge)
    groups: dict[tuple[bool, ...], str] = {}
    for character in dict.fromkeys([*_ASCII, "é", *starts, *within.values()]):
        groups.setdefault(tuple([_holds(atom, character) for atom in atoms]), character)
    return list(groups.values())


def shortest_text(
    wanted: Sequence[tuple[Automaton, bool]],
    characters: list[str],
    lengths: tuple[int, float],
    budget: Budget,
) -> str | None:
    """The first text of such a length that each automaton accepts, or does not, as wanted."""
    least, most = lengths
    machines, truths = [machine for machine, _ in wanted], [truth for _, truth in wanted]
    lost = [_SETTLED[not truth] for truth in truths]
    pending = deque([("", tuple(machine.start for machine in machines))])
    seen = set()
    while pending:
        text, states = pending.popleft()
        if len(text) >= least and list(map(_accepts, states)) == truths:
            return text
        for character in characters if len(text) < most else ():
            budget.spend(1 + len(machines))
            moved = tuple([m.move(s, character) for m, s in zip(machines, states, strict=True)])
            key = (moved, min(len(text) + 1, least))
            if key not in seen and not any(map(frozenset.__eq__, moved, lost)):
                seen.add(key)
                pending.append((text + character, moved))
    return None
