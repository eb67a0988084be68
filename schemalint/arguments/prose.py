"""Tells the sentence that a model puts round its arguments from text that may belong to them."""

import re
import unicodedata
from collections.abc import Iterable

# No digit, quote, bracket, slash or operator, since those make values. CJK has marks of its own.
_PUNCTUATION = frozenset(".,!?;-\u2013\u2014\u2026\u3001\u3002\uff01\uff0c\uff1f\u00a1\u00bf")
_APOSTROPHE = r"(?<=[^\W\d])['\u2019](?=[^\W\d])"
_LITERALS = ("true", "false", "null")


def is_prose(text: str, names: Iterable[str]) -> bool:
    """Whether it is plain words that start a sentence of their own, and name none of `names`."""
    text = re.sub(_APOSTROPHE, "", text).strip()
    first = text.lstrip("\u00a1\u00bf")[:1]
    if not first.isalpha() or first.islower() or not all(map(_is_plain, set(text))):
        return False
    if text.isalpha():  # one bare word may be a value
        return False
    said = _spaced(text)
    return not any(_spaced(name) in said for name in (*names, *_LITERALS))


def _is_plain(character: str) -> bool:
    is_letter = unicodedata.category(character)[0] in "LM"
    return is_letter or character.isspace() or character in _PUNCTUATION


def _spaced(text: str) -> str:
    """Its words between single spaces, so that `dryRun`, `dry_run` and `Dry run` are alike.

    Outside ASCII each letter is a word, since some scripts leave no space between theirs.
    """
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]", text)
    return f" {' '.join(words)} ".lower()
