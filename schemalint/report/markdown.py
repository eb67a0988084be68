"""Writes GitHub's Markdown, in which a user's text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from schemalint.text import printable

_MARKUP = r"""
      [^\w ,;'"/()=?%.:-]          # any character that is not known to be harmless
    | [.:](?=\S)                   # as in an address or an emoji's name
    | (?<![^\W_])_ | _(?![^\W_])   # an underscore, unless it is inside a word
    | ^[=-] | ^[ ](?=[ =-])        # what starts a list, a code block or a heading's underline
    | (?<=\d)[.)](?=\s)            # what starts a numbered list
"""


def escape(text: str) -> str:
    """Text with no secret in it, and nothing that Markdown would take for markup."""
    # As character references, since a backslash would still leave a bare address a link.
    return re.sub(_MARKUP, lambda found: f"&#{ord(found[0])};", printable(text), flags=re.VERBOSE)


def code(text: str) -> str:
    """Text in a fixed-width font. It is as safe as `escape`, in a table too."""
    text = printable(text)
    if re.fullmatch(r"[\w$./:@-]+(?: \w+)*", text):
        return f"`{text}`"
    return f"<code>{escape(text)}</code>" if text else ""


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """The lines of a table. Each cell is Markdown already."""
    for row in (head, ["---"] * len(head), *rows):
        yield f"| {' | '.join(row)} |\n"
