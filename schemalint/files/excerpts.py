"""The source text that a report quotes. It is kept short, since a file may hold secrets."""

import re

import msgspec
from msgspec.structs import astuple

from schemalint.files.document import Span
from schemalint.secrets import redact
from schemalint.text import clip

_LONGEST_KEY = 60
_LONGEST_VALUE = 40
_SEARCHED = 400  # characters of a value
_LEADING_NAME = r"""(?:(?:async|def|class) +)*\w+|"[^"]*"|'[^']*'|.?"""


class Excerpt(msgspec.Struct, frozen=True, gc=False):
    indent: str
    text: str
    marked: int  # how many characters of the text are the key


Excerpts = dict[tuple[str | None, int | None, int | None], Excerpt]  # by file, line and column


def excerpt_at(text: str, span: Span, line_start: int, in_schema: bool) -> Excerpt | None:
    """The offending key, and in a schema the start of its value."""
    key_start, key_end, start, end = astuple(span)
    if not in_schema:
        end = key_end
    elif "{" in text[start : min(end, start + 2)]:
        end = start + 1
    line = text[key_start : max(min(end, start + _SEARCHED), key_end)].partition("\n")[0]
    shown = redact(line.rstrip())  # first, since a clipped secret is harder to recognise
    if not shown:
        return None
    before = text[line_start:key_start] if key_start - line_start <= 40 else "…"
    indent = "… " if before.strip(" \t-") else before.expandtabs(4)
    marked = min(key_end - key_start, _LONGEST_KEY)
    return Excerpt(indent, clip(shown, marked + _LONGEST_VALUE), max(marked, 1))


def excerpt_in_code(file: str, line: int, column: int, in_schema: bool) -> Excerpt | None:
    import linecache

    text, start = linecache.getline(file, line), column - 1
    name = re.compile(_LEADING_NAME).match(text, start)
    end = name.end() if name else start
    return excerpt_at(text, Span(start, end, end, len(text)), 0, in_schema)
