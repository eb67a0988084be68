"""The output of `schemalint validate --statistics`: how often each tool's calls fail, and why."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import msgspec

from schemalint.commands.calls import Checked
from schemalint.report.calls import Tally
from schemalint.report.json import encoded, members
from schemalint.text import clip, printable


class _Cause(msgspec.Struct):
    cause: str
    count: int
    rate: float  # of the tool's calls


class _Row(msgspec.Struct):
    tool: str
    calls: int
    repaired: int
    failed: int
    rate: float
    causes: list[_Cause]


def _rows(checked: Iterable[Checked], tally: Tally) -> list[_Row]:
    """The tool with the most failures first."""
    for _ in tally.counting(checked):
        pass
    causes = defaultdict(list)
    for (tool, cause), count in tally.failures.most_common():
        causes[tool].append(_Cause(cause, count, count / tally.verdicts[tool].total()))
    rows = []
    for tool, verdicts in tally.verdicts.items():
        calls, failed = verdicts.total(), verdicts["invalid"]
        rows.append(_Row(tool, calls, verdicts["repaired"], failed, failed / calls, causes[tool]))
    return sorted(rows, key=lambda row: (-row.failed, -row.calls, row.tool))


def render_text(checked: Iterable[Checked], tally: Tally) -> Iterator[str]:
    if rows := _rows(checked, tally):
        yield "    calls  repaired    failed    rate  tool and cause\n"
        for row in rows:
            counts = f"{row.calls:>9,} {row.repaired:>9,} {row.failed:>9,}"
            yield f"{counts} {row.rate:>7.1%}  {clip(printable(row.tool), 128)}\n"
            for each in row.causes:
                yield f"{each.count:>29,} {each.rate:>7.1%}    {each.cause}\n"
        yield "\n"
    yield tally.summary()


def render_json(checked: Iterable[Checked], tally: Tally) -> Iterator[bytes]:
    rows = _rows(checked, tally)
    yield b'{"statistics": ['
    yield from members(rows)
    yield b'\n], "summary": %s}\n' % encoded(tally.counts)
