"""The differences between two versions of some tools, in each format."""

import shlex
from collections.abc import Callable, Iterable, Iterator

import msgspec
from msgspec.structs import asdict, replace

from schemalint import report
from schemalint.commands.check import Outcome
from schemalint.commands.diff.run import Comparison, Reported, acceptance_of
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.report import Style, markdown
from schemalint.report.json import members
from schemalint.report.text import Paint, block, context_of, painter, place_of
from schemalint.secrets import redact_json
from schemalint.text import clip, counted, encodable, printable, show

_LONGEST_EXAMPLE = 400  # characters; JSON has the whole of it
_MOST_ROWS = 200  # of one table, since GitHub refuses a summary of over 1 MiB


def render(comparison: Comparison, style: Style) -> Iterable[str | bytes]:
    return _RENDERERS.get(style.form, _as_check_does)(comparison, style)


def _example(each: Reported) -> str:
    """Empty if it has none. An output may be null, so None does not tell."""
    difference = each.difference
    if difference.verdict != "breaking" or difference.pointer is None:
        return ""
    return show(redact_json(difference.example), _LONGEST_EXAMPLE)


def _example_label(each: Reported) -> str:
    return "now possible" if each.difference.output else "worked before"


def _with_example(each: Reported) -> str:
    return f"; {_example_label(each)}: {text}" if (text := _example(each)) else ""


def _help(each: Reported) -> str:
    return f"if that is meant, pass --accept {shlex.quote(acceptance_of(each.difference))}"


def _summary(comparison: Comparison) -> str:
    (before, after), (was, now) = comparison.tools, comparison.sizes
    counts = {label: count for label, count in comparison.counts().items() if count}
    tally = ", ".join(f"{count:,} {label}" for label, count in counts.items())
    size = f"{now:,} bytes" + (f" ({now - was:+,})" if now != was else "")
    compared = f"Compared {counted(before, 'tool')} with {after:,}"
    return f"{compared}: {tally or 'no differences'}. They now take {size}."


def _text(comparison: Comparison, style: Style) -> Iterator[str]:
    paint = painter(style.colour)
    passing = [each for each in comparison.reported if not each.fails]
    for each in comparison.reported:
        if each.fails:
            yield _block(each, comparison, paint)
    for each in passing:
        label = paint(each.label, "warning" if each.is_accepted else "note")
        tool, message = clip(each.difference.tool, 70), each.difference.message
        yield f"{label}: {printable(tool)}: {printable(message)}\n"
    yield ("\n" if passing else "") + _summary(comparison) + "\n"


def _block(each: Reported, comparison: Comparison, paint: Paint) -> str:
    """As `check` shows a finding, with the example above the help."""
    f = replace(each.finding, help=_help(each))
    excerpt = comparison.excerpts.get((f.file, f.line, f.column))
    example = _example(each)
    remark = f"{_example_label(each)}: {printable(example)}" if example else ""
    return block([f], excerpt, paint, remark=remark)


def _concise(comparison: Comparison, style: Style) -> Iterator[str]:
    for each in comparison.reported:
        f = each.finding
        line = f"{place_of(f)}: {each.label}: {f.message} ({context_of(f)}){_with_example(each)}"
        yield printable(line) + "\n"
    yield _summary(comparison) + "\n"


def _json(comparison: Comparison, style: Style) -> Iterator[bytes]:
    yield b'{"differences": ['
    yield from members(map(_as_json, comparison.reported))
    sides = {"tools": comparison.tools, "bytes": comparison.sizes}
    summary: Json = {key: {"old": old, "new": new} for key, (old, new) in sides.items()}
    yield b'\n], "summary": %s}\n' % msgspec.json.encode(comparison.counts() | summary)


def _as_json(each: Reported) -> Json:
    f = each.finding
    place = {"file": f.file and encodable(f.file), "line": f.line, "column": f.column}
    return asdict(each.difference) | place | {"accepted": each.is_accepted}


def _markdown(comparison: Comparison, style: Style) -> Iterator[str]:
    failing = [each for each in comparison.reported if each.fails]
    passing = [each for each in comparison.reported if not each.fails]
    yield f"### {_heading(comparison)}\n\n{_summary(comparison)}\n"
    if failing:
        yield "\n"
        yield from _table(failing, with_examples=True)
        yield "\nTo accept a change on purpose, pass `--accept TOOL` or `--accept TOOL:PROPERTY`.\n"
    if passing:
        yield f"\n<details><summary>{counted(len(passing), 'change')} to know of</summary>\n\n"
        yield from _table(passing, with_examples=False)
        yield "\n</details>\n"


def _heading(comparison: Comparison) -> str:
    counts = comparison.counts()
    if counts["breaking"]:
        return "These changes break callers"
    if counts["unproven"]:
        return "These changes may break callers"
    return "Every break is accepted" if counts["accepted"] else "No caller breaks"


def _table(reported: list[Reported], with_examples: bool) -> Iterator[str]:
    head = ["Verdict", "Tool", "Change", "Where", "Example"]
    rows = [
        [
            each.label,
            markdown.code(clip(each.difference.tool, 70)),
            markdown.escape(clip(each.difference.message, 300)),
            markdown.code(clip(place_of(each.finding), 160)),
            markdown.code(_example(each)),
        ]
        for each in reported[:_MOST_ROWS]
    ]
    width = len(head) if with_examples else len(head) - 1
    yield from markdown.table(head[:width], (row[:width] for row in rows))
    if len(reported) > _MOST_ROWS:
        yield f"\nAnd {len(reported) - _MOST_ROWS:,} more.\n"


def _as_check_does(comparison: Comparison, style: Style) -> Iterable[str | bytes]:
    """Annotations and alerts are for what fails. JUnit has room for the rest too."""
    findings = list(map(_as_finding, comparison.reported))
    outcome = Outcome(
        findings,
        [finding for finding in findings if finding.severity == "error"],
        files=dict.fromkeys(comparison.files, 0),
        labels=comparison.labels,
        excerpts=comparison.excerpts,
    )
    return report.render(outcome, replace(style, notes=style.form == "junit"))


def _as_finding(each: Reported) -> Finding:
    if not each.fails:
        return replace(each.finding, severity="note", help=f"none needed, since it is {each.label}")
    return replace(
        each.finding, message=each.finding.message + _with_example(each), help=_help(each)
    )


_RENDERERS: dict[str, Callable[[Comparison, Style], Iterable[str | bytes]]] = {
    "text": _text,
    "concise": _concise,
    "json": _json,
    "markdown": _markdown,
}
