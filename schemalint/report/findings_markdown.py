"""Findings as Markdown, for a pull request or a step summary."""

from collections.abc import Iterator

from schemalint.commands.check import Outcome
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.report import Style, complaints
from schemalint.report.markdown import code, escape, table
from schemalint.report.text import context_of, counts_by_target, kinds_of, place_of, totals_of
from schemalint.text import clip, counted, printable

# GitHub takes a step summary of up to 1 MiB.
_MOST_KINDS = 100
_MOST_PLACES = 10
_LONGEST_TEXT = 500


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    yield f"### schemalint: {_verdict(outcome)}\n\n"
    if outcome.files:
        yield " ".join(map(escape, totals_of(outcome, style))) + "\n\n"
    if counts := counts_by_target(outcome):
        rows = ([code(target), *(f"{n:,}" for n in own)] for target, own in counts.items())
        yield from table(["target", *(f"{severity}s" for severity in SEVERITIES)], rows)
        yield "\n"
    if problems := list(complaints(outcome)):
        yield "#### Not checked\n\n"
        yield from (f"- {_text(problem)}\n" for problem in problems[:_MOST_KINDS])
        yield "\n"
    groups = kinds_of(outcome, style)
    for group in groups[:_MOST_KINDS]:
        yield from _section(group)
    if more := sum(map(len, groups[_MOST_KINDS:])):
        yield f"And {counted(more, 'more finding')}, which `--format concise` lists.\n"


def _verdict(outcome: Outcome) -> str:
    return ("passed", "failed", "could not check everything")[outcome.exit_status()]


def _section(group: list[Finding]) -> Iterator[str]:
    first = group[0]
    yield f"#### {first.severity.capitalize()}: {code(first.rule)}\n\n"
    yield f"{_text(first.message)}\n\n"
    for finding in group[:_MOST_PLACES]:
        context = f" ({_text(context)})" if (context := context_of(finding)) else ""
        own = "" if finding.subject == first.subject else f": {_text(finding.subject)}"
        yield f"- {code(place_of(finding))}{context}{own}\n"
    if len(group) > _MOST_PLACES:
        yield f"- and {len(group) - _MOST_PLACES:,} more\n"
    yield f"\nHelp: {_help(first.help)}\n\n"


def _text(text: str) -> str:
    return escape(clip(printable(text), _LONGEST_TEXT))  # a clipped secret is hard to recognise


def _help(help: str) -> str:
    """Help puts commands in backticks, as in "let `schemalint convert` do it"."""
    parts = clip(printable(help), _LONGEST_TEXT).split("`")
    return "".join(code(part) if index % 2 else escape(part) for index, part in enumerate(parts))
