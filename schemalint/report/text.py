"""Findings for a person at a terminal."""

from collections import Counter
from collections.abc import Callable, Iterator
from unicodedata import east_asian_width

import click

from schemalint.commands.check import Outcome
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.report import Style
from schemalint.sources.checking import Excerpt
from schemalint.text import clip, counted, printable

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "frame": "blue"}
Paint = Callable[[str, str], str]


def painter(colour: bool) -> Paint:
    if colour:
        return lambda text, kind: click.style(text, fg=_COLOURS[kind], bold=True)
    return lambda text, kind: text


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    paint = painter(style.colour)
    for finding in outcome.findings:
        if style.shows(finding):
            excerpt = outcome.excerpts.get((finding.file, finding.line, finding.column))
            yield _finding(finding, excerpt, paint)
    if outcome.files:
        yield from (f"{printable(line)}\n" for line in _summary(outcome, style.notes))


def place_of(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line, finding.column) if part)


def context_of(finding: Finding) -> str:
    return ", ".join(filter(None, (clip(finding.tool or "", 70), clip(finding.pointer or "", 160))))


def _finding(finding: Finding, excerpt: Excerpt | None, paint: Paint) -> str:
    number = str(finding.line or "")
    gutter, bar = " " * max(len(number), 2), paint("|", "frame")
    head = paint(f"{finding.severity}[{finding.rule}]", finding.severity)
    context = f"  ({context})" if (context := context_of(finding)) else ""
    text = (
        f"{head}: {printable(finding.message)}\n"
        f"{gutter}{paint('-->', 'frame')} {printable(place_of(finding) + context)}\n"
    )
    if excerpt:
        key = printable(excerpt.text[: excerpt.marked])
        width = len(key) if key.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in key)
        text += (
            f"{gutter} {bar}\n"
            f"{number:>2} {bar} {excerpt.indent}{printable(excerpt.text)}\n"
            f"{gutter} {bar} {' ' * len(excerpt.indent)}{paint('^' * width, finding.severity)}\n"
        )
    fix = " (--fix does this)" if finding.fixable else ""
    return f"{text}{gutter} {paint('=', 'frame')} help: {printable(finding.help)}{fix}\n\n"


def _summary(outcome: Outcome, notes: bool) -> Iterator[str]:
    counts: Counter[tuple[str, str]] = Counter()
    for (targets, severity), count in Counter(
        (f.targets, f.severity) for f in outcome.findings
    ).items():
        counts.update({(target, severity): count for target in targets})
    width = max(map(len, outcome.targets), default=0)
    for target in outcome.targets:
        tally = ", ".join(counted(counts[target, severity], severity) for severity in SEVERITIES)
        yield f"{target:{width}}  {tally}"
    summary = outcome.summary()
    tally = ", ".join(counted(summary[f"{severity}s"], severity) for severity in SEVERITIES)
    tools, files = counted(summary["tools"], "tool"), counted(summary["files"], "file")
    yield f"Checked {tools} in {files}: {tally}."
    if summary["notes"] and not notes:
        yield "Use --notes to show the notes."
    if fixable := sum(f.fixable for f in outcome.findings if f.severity != "note"):
        yield f"{counted(fixable, 'finding')} can be fixed with --fix."
    if outcome.baselined:
        yield f"{counted(outcome.baselined, 'finding')} in the baseline not shown."
    if outcome.skipped:
        yield f"Skipped {counted(outcome.skipped, 'file')} with no tools."
    if outcome.unreadable:
        yield f"Could not read {counted(len(outcome.unreadable), 'input')}."
