"""Small helpers for wording messages."""

import re
from _json import encode_basestring  # `json` itself takes 2 ms to import, and is seldom needed
from collections.abc import Iterable, Sequence
from typing import Any

from schemalint.secrets import redact

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
# What starts a command to a CI runner: "::" first on a line, and "##[" or "##vso[" anywhere.
_RUNNER_COMMAND = r"^\s*:(?=:)|#(?=#(?:vso)?\[)"
# Strings that `outline` shows, since they are no one's secret and say what was meant.
_SETTING_WORDS = ("", "true", "false", "yes", "no", "null", "none", "auto", "any", "required")


def clip(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def show(value: Any, width: int = 60) -> str:
    """A value as short JSON."""
    if type(value) is str:
        text = encode_basestring(value)
    else:
        import json

        text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= width else clip(text, width)


def outline(value: Any) -> str:
    """A value from outside a schema, which may be a secret: its keys, or else only its type."""
    if type(value) is dict:
        return clip("{" + ", ".join(f"{show(key, 30)}: …" for key in list(value)[:9]) + "}", 60)
    if type(value) is str:
        return show(value) if value.lower() in _SETTING_WORDS else "a string"
    if value is None or type(value) is bool:
        return show(value)
    return "a list" if type(value) is list else "a number"


def series(words: Sequence[str], joiner: str = "and", most: int = 6) -> str:
    """Words as `a, b and c`, with the surplus counted."""
    if len(words) > most + 1:
        return f"{', '.join(words[:most])} {joiner} {len(words) - most} more"
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(values: Iterable[Any], joiner: str = "and", most: int = 6) -> str:
    words = list(values)
    words[: most + 1] = map(show, words[: most + 1])  # the others are only counted
    return series(words, joiner, most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def encodable(text: str) -> str:
    """Text that UTF-8 can hold, which a file's name may not be."""
    return text.encode(errors="backslashreplace").decode()


def whole_characters(text: str, errors: str = "surrogatepass") -> str:
    """Text with the two halves of each surrogate pair joined. `errors` is for a lone half."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", errors)


def printable(text: str) -> str:
    """Text that holds no secret, and cannot move a cursor, start a line or command a CI runner."""
    text = redact(text)
    if not text.isprintable():
        text = re.sub(_UNPRINTABLE, _escape_last, text)
    return re.sub(_RUNNER_COMMAND, _escape_last, text) if "::" in text or "##" in text else text


def _escape_last(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The choice that `word` was probably meant to be."""
    from difflib import get_close_matches

    folded = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word[:200].lower(), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def unknown(what: str, word: str, choices: Iterable[str]) -> str:
    """The complaint about a name that is not among `choices`."""
    names = sorted(choices)
    near = nearest(word, names, 0.6)
    hint = f"did you mean {show(near)}?" if near else f"choose {series(names, 'or', 15)}"
    return f"unknown {what} {show(word)}; {hint}"
