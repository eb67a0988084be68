"""Findings one a line, for editors and `grep`."""

from collections.abc import Iterator

from schemalint.commands.check import Outcome
from schemalint.report import Style
from schemalint.report.text import context_of, painter, place_of, summary
from schemalint.text import printable


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    paint = painter(style.colour)
    for f in filter(style.shows, outcome.findings):
        kind = paint(f"{f.severity}[{f.rule}]", f.severity)
        context = f" ({context})" if (context := context_of(f)) else ""
        yield f"{printable(place_of(f))}: {kind} {printable(f.message + context)}\n"
    yield from summary(outcome, style)
