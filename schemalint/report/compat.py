"""The output of `schemalint compat`: a row for each target, and the tools that need attention."""

from collections.abc import Callable, Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

import msgspec

from schemalint.commands.compat import Cell, Column, Row, Status, Table
from schemalint.jsondata import Json
from schemalint.report import markdown
from schemalint.report.json import encoded, members
from schemalint.report.text import files_and_servers
from schemalint.text import clip, counted, printable, series

WIDTH = 100
LABELS: dict[Status, str] = {
    "as-is": "as is",
    "converted": "convert",
    "local-checks": "less enforced",
    "cannot": "cannot send",
}
_HEADINGS: dict[Status, str] = {
    "cannot": "Cannot be sent",
    "local-checks": "Less is enforced once converted, so validate the calls",
    "converted": "Refused or cut down as written, but fine once converted",
}
_MOST_IN_MARKDOWN = 100  # entries under one heading; GitHub takes a summary of up to 1 MiB

_Reasons = tuple[tuple[str, str], ...]  # each with the targets that it holds for


class _Entry(NamedTuple):
    """Some tools that have the same status for the same reasons."""

    source: str  # their server or file, where that has to be said
    tools: list[str]
    reasons: _Reasons


def source_counts(table: Table) -> str:
    servers = sum(source.origin == "server" for source in table.sources)
    return files_and_servers(len(table.sources) - servers, servers)


def _title(table: Table) -> str:
    return f"{counted(len(table.rows), 'tool')} in {source_counts(table)}"


def _target_rows(table: Table) -> list[list[str]]:
    rows = [["target", "one request", *LABELS.values(), "bytes"]]
    for column in table.columns:
        counts = [f"{count:,}" if count else "-" for count in column.counts()]
        size = f"{column.size:,}" if column.size else "-"
        rows.append([column.target, LABELS[column.request.status], *counts, size])
    return rows


def _server_rows(table: Table) -> list[list[str]]:
    servers = [source for source in table.sources if source.origin == "server"]
    rows = [[server.name, f"{server.tools:,}", f"{server.size:,}"] for server in servers]
    return [["server", "tools", "bytes"], *rows] if rows else []


def _sections(table: Table) -> Iterator[tuple[str, list[_Entry]]]:
    """Each heading that has tools under it, the gravest first."""
    for status, heading in _HEADINGS.items():
        tools: dict[tuple[str, _Reasons], list[str]] = {}
        for row in table.rows:
            if reasons := _reasons(table, row.cells, status):
                tools.setdefault((_source_name(row, table), reasons), []).append(
                    clip(printable(row.tool), 64)
                )
        entries = [_Entry(source, names, reasons) for (source, reasons), names in tools.items()]
        if reasons := _reasons(table, list(map(_request_cell, table.columns)), status):
            entries.insert(0, _Entry("", ["all the tools in one request"], reasons))
        if entries:
            yield heading, entries


def _request_cell(column: Column) -> Cell:
    """The whole request's cell, unless what is said of its tools explains it already."""
    request = column.request
    if request.status == "cannot":
        is_explained = any(cell.reason == request.reason for cell in column.tools)
    else:
        is_explained = any(cell.status == request.status for cell in column.tools)
    return Cell("as-is") if is_explained else request


def _reasons(table: Table, cells: list[Cell], status: Status) -> _Reasons:
    targets: dict[str, list[str]] = {}
    for column, cell in zip(table.columns, cells, strict=True):
        if cell.status == status:
            targets.setdefault(cell.cause, []).append(column.target)
    return tuple(
        (clip(printable(cause), 400), _some_of(table, own)) for cause, own in targets.items()
    )


def _some_of(table: Table, targets: list[str]) -> str:
    others = [column.target for column in table.columns if column.target not in targets]
    if len(targets) <= max(len(others), 3):
        return ", ".join(targets)
    return f"every target but {series(others, most=99)}" if others else "every target"


def _source_name(row: Row, table: Table) -> str:
    """Empty if there is only one source, or if the tool has a file to itself."""
    source = table.sources[row.source]
    is_clear = len(table.sources) == 1 or (source.origin == "file" and source.tools == 1)
    return "" if is_clear else source.name


def _text(table: Table) -> Iterator[str]:
    yield f"{_title(table)}\n\n"
    yield from _aligned(_target_rows(table), words=2)
    if servers := _server_rows(table):
        yield "\n"
        yield from _aligned(servers, words=1)
    for heading, entries in _sections(table):
        yield f"\n{heading}\n"
        for source, tools, reasons in entries:
            names = ", ".join(tools)
            yield from _wrapped(f"{names} ({source})" if source else names, "  ", "  ")
            for reason, targets in reasons:
                yield from _wrapped(f"{targets}: {reason}", "    - ", "      ")


def _aligned(rows: list[list[str]], words: int) -> Iterator[str]:
    """A table whose first `words` columns are text, and whose others are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    room = WIDTH - sum(width + 2 for width in widths[1:])
    names = [clip(printable(row[0]), room) for row in rows]
    widths[0] = max(map(len, names))
    for name, row in zip(names, rows, strict=True):
        cells = [
            text.ljust(width) if index < words else text.rjust(width)
            for index, (text, width) in enumerate(zip([name, *row[1:]], widths, strict=True))
        ]
        yield "  ".join(cells) + "\n"


def _wrapped(text: str, first: str, later: str) -> Iterator[str]:
    # Each line is made safe again, since a break can bring "::" to the start of one.
    lines = wrap(printable(text), WIDTH - len(later) - 5, break_on_hyphens=False)
    for index, line in enumerate(lines):
        yield f"{later if index else first}{printable(line)}\n"


def _markdown(table: Table) -> Iterator[str]:
    yield f"### Compatibility of {_title(table)}\n\n"
    yield from _markdown_table(_target_rows(table))
    if servers := _server_rows(table):
        yield "\n"
        yield from _markdown_table(servers)
    for heading, entries in _sections(table):
        yield f"\n#### {heading}\n\n"
        for source, tools, reasons in entries[:_MOST_IN_MARKDOWN]:
            names = series([markdown.code(tool) for tool in tools], most=20)
            yield f"- {names} ({markdown.code(source)})\n" if source else f"- {names}\n"
            yield from (f"  - {markdown.escape(f'{own}: {reason}')}\n" for reason, own in reasons)
        if more := sum(len(entry.tools) for entry in entries[_MOST_IN_MARKDOWN:]):
            yield f"- and {more:,} more, which `--format html` shows\n"


def _markdown_table(rows: Sequence[list[str]]) -> Iterator[str]:
    return markdown.table(rows[0], ([markdown.code(name), *rest] for name, *rest in rows[1:]))


def _json(table: Table) -> Iterator[bytes]:
    targets = [column.target for column in table.columns]
    yield b'{"targets": %s, "tools": [' % msgspec.json.encode(targets)
    yield from members(
        {
            "tool": row.tool,
            "file": row.file,
            "targets": dict(zip(targets, map(_cell_as_json, row.cells), strict=True)),
        }
        for row in table.rows
    )
    yield b"\n]"
    if servers := [source for source in table.sources if source.origin == "server"]:
        listed = [{"server": s.name, "tools": s.tools, "bytes": s.size} for s in servers]
        yield b', "servers": %s' % encoded(listed)
    whole = {c.target: _cell_as_json(c.request) | {"bytes": c.size} for c in table.columns}
    yield b', "request": %s}\n' % encoded(whole)


def _cell_as_json(cell: Cell) -> Json:
    if cell.reason is None:
        return {"status": cell.status}
    return {"status": cell.status, "reason": cell.reason}


RENDERERS: dict[str, Callable[[Table], Iterator[str | bytes]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
