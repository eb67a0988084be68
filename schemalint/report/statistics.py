"""How often each kind of finding occurs."""

from collections.abc import Iterator

import msgspec

from schemalint.commands.check import Outcome
from schemalint.report import Style
from schemalint.report.json import members
from schemalint.report.text import count_tools, folded, summary
from schemalint.text import clip, printable


class _Row(msgspec.Struct):
    severity: str
    rule: str
    keyword: str | None
    count: int
    tools: int
    fixable: int


def render(outcome: Outcome, style: Style) -> Iterator[str | bytes]:
    as_json = style.form == "json"
    shown = outcome.findings if as_json else filter(style.shows, outcome.findings)
    groups = folded(shown, lambda f: (f.severity, f.rule, f.keyword))
    rows = [
        _Row(*kind, len(group), count_tools(group), sum(f.fixable for f in group))
        for kind, group in sorted(groups.items(), key=lambda pair: -len(pair[1]))
    ]
    if as_json:
        yield b'{"statistics": ['
        yield from members(rows)
        yield b'\n], "summary": %s}\n' % msgspec.json.encode(outcome.summary())
        return
    if rows:
        yield "findings  tools  fixable  severity  rule\n"
        yield from map(_line, rows)
        yield "\n"
    yield from summary(outcome, style)


def _line(row: _Row) -> str:
    # As --select and --ignore take it.
    name = f"{row.rule}:{printable(clip(row.keyword, 60))}" if row.keyword else row.rule
    return f"{row.count:>8,}  {row.tools:>5,}  {row.fixable:>7,}  {row.severity:8}  {name}\n"
