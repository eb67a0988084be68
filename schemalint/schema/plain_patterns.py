r"""Patterns for a grammar compiler that copies them nearly as they stand, and so takes few forms.

A plain pattern starts with `^`, ends with `$`, and spells its classes out: `\d` is `[0-9]`.
Both functions take the tokens of a pattern in JavaScript's syntax.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

_HUGE = 2000
_DEEPEST = 100  # groups within groups
_LAST_CHARACTER = 0x10FFFF

_REPEAT = re.compile(r"(?:[*+?]|\{(\d*)(,?)(\d*)\})\??")
_MEMBER = r"(?s)\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)|."
_CODE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4})"
_COMMON_IN_CLASS = re.compile(rf'{_CODE}|\\[tnr\\"\[\]]')
_COMMON = re.compile(rf"{_COMMON_IN_CLASS.pattern}|\\[$^.()|{{}}*+?]")
_CONTROLS = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13}
_ANYTHING = r"(?:[^\n]|[\n])"  # "." leaves line breaks out
EVERY_TEXT = f"^{_ANYTHING}*$"

Spans = list[tuple[int, int]]  # of code points, with both ends included
_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff"
_SHORTHANDS: dict[str, Spans] = {
    r"\d": [(48, 57)],
    r"\w": [(48, 57), (65, 90), (95, 95), (97, 122)],
    r"\s": [(0x2000, 0x200A), *((ord(space), ord(space)) for space in _SPACES)],
}


class Piece(NamedTuple):
    """A character, class or group, and how often it stands."""

    token: str  # of a group, its opening
    branches: "list[list[Piece]] | None" = None
    repeat: str = ""


Branches = list[list[Piece]]


class NoPlainSpelling(Exception):
    pass


def parse(tokens: list[str]) -> Branches:
    """The alternatives of a pattern, each as its pieces. Raises NoPlainSpelling."""
    enclosing: list[Branches] = []
    branches: Branches = [[]]
    for token in _with_whole_codes(tokens):
        pieces = branches[-1]
        if token == "|":
            branches.append([])
        elif token[0] == "(" and token[-1] != ")":
            enclosing.append(branches)
            branches = [[]]
            pieces.append(Piece(token, branches))
        elif token == ")" and enclosing:
            branches = enclosing.pop()
        elif _REPEAT.fullmatch(token) and pieces and not pieces[-1].repeat:
            pieces[-1] = pieces[-1]._replace(repeat=token)
        elif _REPEAT.fullmatch(token) or token in (")", "[", "\\") or len(enclosing) > _DEEPEST:
            raise NoPlainSpelling
        else:
            pieces.append(Piece(token))
    if enclosing:
        raise NoPlainSpelling
    return branches


def _with_whole_codes(tokens: list[str]) -> Iterator[str]:
    rest = iter(tokens)
    for token in rest:
        yield token + next(rest, "") + next(rest, "") if token == r"\x" else token


def counts(repeat: str) -> tuple[int, int | None]:
    """The least and the most times that a piece stands."""
    found = _REPEAT.fullmatch(repeat)
    if found is None or repeat[0] != "{":
        return int(repeat[:1] in ("", "+")), 1 if repeat[:1] in ("", "?") else None
    least, most = (int(digits.lstrip("0")[:12] or 0) for digits in found.group(1, 3))
    return least, most if found[3] else None if found[2] else least


def _is_optional(piece: Piece) -> bool:
    return counts(piece.repeat)[0] == 0


def _is_class(piece: Piece) -> bool:
    return piece.token[0] == "["


def _is_literal(piece: Piece) -> bool:
    return piece.token[0] not in "([.^$"


def features(tokens: list[str]) -> set[str]:
    """What keeps a pattern from being plain, as values of the rule unsupported-pattern."""
    found = set()
    if tokens[:1] == ["^"] and tokens[-1] == "$":
        tokens = tokens[1:-1]
    else:
        found.add("missing-anchor")
    try:
        found.update(_features_in(parse(tokens)))
    except NoPlainSpelling:
        found.add("irregular")
    return found - {"inner-anchor"} if "missing-anchor" in found else found


def _features_in(branches: Branches) -> Iterator[str]:
    for pieces in branches:
        for before, piece in zip([None, *pieces], pieces, strict=False):
            if piece.repeat:
                yield from _features_of_repeat(piece, before)
            if piece.branches is None:
                yield from _features_of_atom(piece)
            elif piece.token in ("(", "(?:"):
                yield from _features_in(piece.branches)
            elif piece.token[-1] == ">" and piece.token != "(?>":
                yield "named-group"


def _features_of_atom(piece: Piece) -> Iterator[str]:
    token, in_class = piece.token, _is_class(piece)
    if token in ("^", "$"):
        yield "inner-anchor"
    if token in ("]", "{", "}"):
        yield "bare-bracket"
    if token == "." or (in_class and _leaves_string(token)):
        yield "any-character"
    yield from _features_of_members(token, in_class)


def _features_of_members(token: str, in_class: bool) -> Iterator[str]:
    """For each member of a class, or for the one character that any other token stands for."""
    common = _COMMON_IN_CLASS if in_class else _COMMON
    for member in re.findall(_MEMBER, token[1:-1]) if in_class else [token]:
        if member.lower() in _SHORTHANDS:
            yield "shorthand-class"
        elif member[0] == "\\" and not common.fullmatch(member):
            yield "rare-escape"
        elif token[0] != "(" and token[:2] != "[^":
            # A class may offer white space, since it always offers a plain space with it.
            code = _code(member)
            if chr(code) in '"\\' or (code < 32 and not in_class):
                yield "escaped-in-json"


def _leaves_string(token: str) -> bool:
    """Whether a class matches the quote that ends a JSON string, or a backslash that undoes it."""
    try:
        spans = _spans_of(token)
    except NoPlainSpelling:
        return token[:2] == "[^"
    return any(first <= ord(character) <= last for first, last in spans for character in '"\\')


def _features_of_repeat(piece: Piece, before: Piece | None) -> Iterator[str]:
    least, most = counts(piece.repeat)
    inner = _optional_steps(piece.branches) if piece.branches and piece.repeat[0] != "{" else 0
    if max(least, most or 0, inner) >= _HUGE:
        yield "huge-range"
    if piece.repeat[0] in "*+" and [] in (piece.branches or ()):
        yield "empty-loop"
    if _is_literal(piece):
        if not piece.token.isascii() or re.fullmatch(_CODE, piece.token):
            yield "repeated-code"
        elif piece.token[0] == "\\" and before and _is_literal(before) and not before.repeat:
            yield "repeated-escape"


def _optional_steps(branches: Branches) -> int:
    """How many rules a grammar needs for a group: one for itself, and one for each choice."""
    steps = 1
    for piece in (piece for pieces in branches for piece in pieces):
        least, most = counts(piece.repeat)
        steps += 1 if most is None else most - least
        steps += _optional_steps(piece.branches) if piece.branches else 0
    return steps


def spelling(tokens: list[str], anchored: bool) -> str | None:
    """A pattern that matches the same texts with plain escapes and classes, if there is one.

    With `anchored` it also starts with ^ and ends with $, and has neither in between.
    """
    try:
        branches = parse(tokens)
        if not anchored:
            return _spelt(branches)
        whole = [text for pieces in branches for text in _whole_texts(pieces)]
    except NoPlainSpelling:
        return None
    return f"^{whole[0]}$" if len(whole) == 1 else f"^(?:{'|'.join(whole)})$"


def _whole_texts(pieces: list[Piece]) -> list[str]:
    """Alternatives that, as a whole text, match whatever holds a match of this branch."""
    if len(pieces) == 1 and pieces[0].token in ("(", "(?:") and not pieces[0].repeat:
        return [text for inner in pieces[0].branches or () for text in _whole_texts(inner)]
    starts, ends = pieces[:1] == [Piece("^")], pieces[-1:] == [Piece("$")]
    middle = _without_optional_ends(pieces[starts : len(pieces) - ends], starts, ends)
    if "inner-anchor" in _features_in([middle]):
        raise NoPlainSpelling
    free = f"{_ANYTHING}*"
    if not (middle or starts or ends):
        return [free]
    return [("" if starts else free) + _spelt([middle]) + ("" if ends else free)]


def _without_optional_ends(pieces: list[Piece], starts: bool, ends: bool) -> list[Piece]:
    """At an end with no anchor, an optional piece adds nothing: ".*a" is found wherever "a" is."""
    if not starts:
        pieces = list(dropwhile(_is_optional, pieces))
    while pieces and not ends and _is_optional(pieces[-1]):
        pieces.pop()
    return pieces


def _spelt(branches: Branches) -> str:
    return "|".join("".join(map(_spelt_piece, pieces)) for pieces in branches)


def _spelt_piece(piece: Piece) -> str:
    token, repeat = piece.token, piece.repeat
    if len(repeat) > 1:
        repeat = repeat.removesuffix("?")  # laziness changes where a match ends, not whether
    if token[0] == "(":
        if token not in ("(", "(?:"):
            raise NoPlainSpelling
        return f"{token}{_spelt(piece.branches or [])}){repeat}"
    return _spelt_atom(piece) + repeat


def _spelt_atom(piece: Piece) -> str:
    token, found = piece.token, set(_features_of_atom(piece))
    if _is_class(piece) or token.lower() in _SHORTHANDS:
        if token in ("[]", "[^]") or not found.isdisjoint(("shorthand-class", "rare-escape")):
            token = _spelt_class(_spans_of(token))
    elif _is_literal(piece):
        character = chr(_code(token))
        if found & {"rare-escape", "bare-bracket"}:
            token = "\\" + character if character in "]{}" else _spelt_literal(character)
        if piece.repeat and not (len(token) == 1 and token.isascii()) and character >= " ":
            token = _spelt_class([(ord(character), ord(character))])
    return token


def _spelt_literal(character: str) -> str:
    return character if character.isprintable() else _spelt_member(ord(character))


def _code(member: str) -> int:
    """The one character that a literal or a member of a class stands for."""
    if re.fullmatch(_CODE, member):
        code = int(member[2:], 16)
    elif len(member) == 2 and member[1] in _CONTROLS:
        code = _CONTROLS[member[1]]
    elif len(member) == 1 or (len(member) == 2 and not member[1].isalnum()):
        code = ord(member[-1])
    else:
        raise NoPlainSpelling
    if 0xD800 <= code <= 0xDFFF:  # half of a character
        raise NoPlainSpelling
    return code


def _spans_of(token: str) -> Spans:
    if (shorthand := _SHORTHANDS.get(token.lower())) is not None:
        return _opposite(shorthand) if token[1].isupper() else shorthand
    negated = token[:2] == "[^"
    members = re.findall(_MEMBER, token[1 + negated : -1])[::-1]
    spans: Spans = []
    while members:
        member = members.pop()
        if member.lower() in _SHORTHANDS:
            spans += _spans_of(member)
        elif len(members) > 1 and members[-1] == "-" and members[-2].lower() not in _SHORTHANDS:
            spans.append((_code(member), _code(members[-2])))
            del members[-2:]
        else:
            spans.append((_code(member), _code(member)))
    if any(first > last for first, last in spans):
        raise NoPlainSpelling
    return _opposite(spans) if negated else spans


def _opposite(spans: Spans) -> Spans:
    """The other characters, in order."""
    gaps, start = [], 0
    for first, last in sorted(spans):
        if first > start:
            gaps.append((start, first - 1))
        start = max(start, last + 1)
    return [*gaps, (start, _LAST_CHARACTER)] if start <= _LAST_CHARACTER else gaps


def _spelt_class(spans: Spans) -> str:
    others = _opposite(spans)
    if not spans:
        raise NoPlainSpelling
    if not others:
        return _ANYTHING
    negated = others[-1][1] != _LAST_CHARACTER
    members = []
    for first, last in others if negated else _opposite(others):
        ends = [first] if first == last else [first, last]
        members.append(("-" if last - first > 1 else "").join(map(_spelt_member, ends)))
    return f"[{'^' * negated}{''.join(members)}]"


def _spelt_member(code: int) -> str:
    character = chr(code)
    if character in "\\[]":
        return "\\" + character
    # Some engines read "&&" and "~~" as operations on sets.
    if character not in "-^&~" and (character.isprintable() or code > 0xFFFF):
        return character
    return rf"\x{code:02x}" if code < 0x100 else rf"\u{code:04x}"
