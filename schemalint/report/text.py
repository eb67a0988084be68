"""Findings for a person at a terminal."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import TypeVar
from unicodedata import east_asian_width

import click

from schemalint.commands.check import Outcome
from schemalint.files.excerpts import Excerpt
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.report import Style
from schemalint.text import clip, counted, printable, series

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "frame": "blue"}
_MORE_PLACES = 3
Paint = Callable[[str, str], str]
Kind = TypeVar("Kind", bound=Hashable)


def painter(colour: bool) -> Paint:
    if colour:
        return lambda text, kind: click.style(text, fg=_COLOURS[kind], bold=True)
    return lambda text, kind: text


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    """One block for each kind of finding, the gravest first."""
    groups = kinds_of(outcome, style)
    for group in groups:
        first = group[0]
        excerpt = outcome.excerpts.get((first.file, first.line, first.column))
        yield block(group, excerpt, painter(style.colour))
    yield from summary(outcome, style)
    if any(len(group) > 1 + _MORE_PLACES for group in groups):
        yield "Use --format concise to list every place.\n"


def kinds_of(outcome: Outcome, style: Style) -> list[list[Finding]]:
    """The findings to show, grouped by kind, the gravest first."""
    shown = filter(style.shows, outcome.findings)
    groups = folded(shown, lambda f: (f.severity, f.rule, f.keyword, f.value, f.targets)).values()
    return sorted(groups, key=lambda group: SEVERITIES.index(group[0].severity))


def folded(
    findings: Iterable[Finding], kind: Callable[[Finding], Kind]
) -> dict[Kind, list[Finding]]:
    groups: dict[Kind, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(kind(finding), []).append(finding)
    return groups


def count_tools(findings: list[Finding]) -> int:
    return len({(finding.file, finding.tool) for finding in findings if finding.tool is not None})


def place_of(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.file, finding.line, finding.column) if part)


def context_of(finding: Finding) -> str:
    return ", ".join(filter(None, (clip(finding.tool or "", 70), clip(finding.pointer or "", 160))))


def _located(finding: Finding) -> str:
    context = f"  ({context})" if (context := context_of(finding)) else ""
    return printable(place_of(finding) + context)


def block(
    group: list[Finding],
    excerpt: Excerpt | None,
    paint: Paint,
    fix: str = "--fix",
    remark: str = "",
) -> str:
    """The first finding in full, with any `remark` above its help, and where the next few are."""
    first, *others = group
    number = str(first.line or "")
    gutter, bar, equals = " " * max(len(number), 2), paint("|", "frame"), paint("=", "frame")
    lines = [
        f"{paint(f'{first.severity}[{first.rule}]', first.severity)}: {printable(first.message)}",
        f"{gutter}{paint('-->', 'frame')} {_located(first)}",
    ]
    if excerpt:
        key = printable(excerpt.text[: excerpt.marked])
        width = len(key) if key.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in key)
        lines += [
            f"{gutter} {bar}",
            f"{number:>2} {bar} {excerpt.indent}{printable(excerpt.text)}",
            f"{gutter} {bar} {' ' * len(excerpt.indent)}{paint('^' * width, first.severity)}",
        ]
    if remark:
        lines.append(f"{gutter} {equals} {remark}")
    lines.append(f"{gutter} {equals} help: {printable(first.help)}{_fix_note(group, fix)}")
    if others:
        tools = f" in {counted(count, 'tool')}" if (count := count_tools(group)) else ""
        which = "also at" if len(others) <= _MORE_PLACES else f"the next {_MORE_PLACES} are at"
        lines.append(f"{gutter} {equals} {counted(len(group), 'finding')}{tools}; {which}")
        for other in others[:_MORE_PLACES]:
            own = "" if other.subject == first.subject else f": {clip(other.subject, 80)}"
            lines.append(f"{gutter}     {_located(other)}{printable(own)}")
    return "\n".join(lines) + "\n\n"


def _fix_note(group: list[Finding], fix: str) -> str:
    fixable = sum(finding.fixable for finding in group)
    some = f" for {fixable:,}" if fixable < len(group) else ""
    return f" ({fix} does this{some})" if fixable else ""


def summary(outcome: Outcome, style: Style) -> Iterator[str]:
    if outcome.files:
        yield from (f"{printable(line)}\n" for line in _summary(outcome, style))


def files_and_servers(files: int, servers: int) -> str:
    """As in "2 files and 1 server"."""
    counts = {"file": files, "server": servers}
    return series([counted(count, noun) for noun, count in counts.items() if count])


def counts_by_target(outcome: Outcome) -> dict[str, list[int]]:
    """How many findings of each of the `SEVERITIES` each target has."""
    counts: Counter[tuple[str, str]] = Counter()
    kinds = Counter((finding.targets, finding.severity) for finding in outcome.findings)
    for (targets, severity), count in kinds.items():
        counts.update({(target, severity): count for target in targets})
    return {target: [counts[target, each] for each in SEVERITIES] for target in outcome.targets}


def _summary(outcome: Outcome, style: Style) -> Iterator[str]:
    width = max(map(len, outcome.targets), default=0)
    for target, counts in counts_by_target(outcome).items():
        yield f"{target:{width}}  {', '.join(map(counted, counts, SEVERITIES))}"
    yield from totals_of(outcome, style)


def totals_of(outcome: Outcome, style: Style) -> Iterator[str]:
    """The sentences that end a report."""
    totals = outcome.summary()
    tally = ", ".join(counted(totals[f"{severity}s"], severity) for severity in SEVERITIES)
    servers = sum(outcome.labels.get(name) == "server" for name in outcome.files)
    inputs = files_and_servers(totals["files"] - servers, servers)
    yield f"Checked {counted(totals['tools'], 'tool')} in {inputs}: {tally}."
    if totals["notes"] and not style.notes:
        yield "Use --notes to show the notes."
    if fixable := sum(finding.fixable for finding in outcome.findings):
        yield f"{counted(fixable, 'finding')} can be fixed with --fix."
    if outcome.baselined:
        yield f"{counted(outcome.baselined, 'finding')} in the baseline not shown."
    if skipped := outcome.skipped_files():
        hint = "" if style.skipped else "; see --show-skipped"
        yield f"Skipped {counted(skipped, 'file')}{hint}."
    if outcome.unreadable:
        yield f"Could not read {counted(len(outcome.unreadable), 'input')}."
