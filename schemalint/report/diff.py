"""The edits of `check --diff`, as a patch."""

from collections.abc import Iterator
from difflib import unified_diff

from schemalint.commands.check import Outcome
from schemalint.report import Style
from schemalint.text import printable


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    for edit in outcome.edits:
        name = printable(edit.file)
        for line in unified_diff(_lines(edit.before), _lines(edit.after), name, name):
            ending = "\n" if line.endswith("\n") else "\n\\ No newline at end of file\n"
            body = line.removesuffix("\n")
            yield (printable(body.rstrip("\r").expandtabs(4)) if style.terminal else body) + ending


def _lines(text: str) -> list[str]:
    """Split at line feeds alone, as `patch` does."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
