"""The table of tools by targets."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import msgspec

from schemalint.commands.compat import Table
from schemalint.report.json import encoded, members
from schemalint.text import clip, printable

_LABELS = {"as-is": "as is", "converted": "convert", "local-checks": "checks", "cannot": "CANNOT"}
_LEGEND = (
    "as is: works unchanged. convert: works once converted. "
    "checks: works once converted, with local checks. CANNOT: cannot work.\n"
)


def _lines(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    body = [
        [escape(clip(row.tool, 64)), *(_LABELS[row.targets[name].status] for name in table.targets)]
        for row in table.rows
    ]
    counts = Counter(
        name for r in table.rows for name, c in r.targets.items() if c.status == "as-is"
    )
    total = ["works as is", *(f"{counts[name]}/{len(body)}" for name in table.targets)]
    whole = ["all in one request", *(_LABELS[cell.status] for cell in table.request.values())]
    sizes = ["bytes sent", *(f"{size:,}" if size else "-" for size in table.sizes.values())]
    return [["tool", *map(escape, table.targets)], *body, total, whole, sizes]


def _reasons(table: Table) -> list[str]:
    rows = [*(row.targets for row in table.rows), table.request]
    cells = (cell for row in rows for cell in row.values())
    return list(dict.fromkeys(cell.reason or "" for cell in cells if cell.status == "cannot"))


def _text(table: Table) -> Iterator[str]:
    lines = _lines(table, printable)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip() + "\n"
    yield "\n" + _LEGEND
    yield from (f"{printable(reason)}\n" for reason in _reasons(table))


def _plain_markdown(text: str) -> str:
    # Entities, since a backslash would still leave a bare address or a mention live.
    return re.sub(
        r"[^\w ,'\"-]|(?<![^\W_])_|_(?![^\W_])", lambda m: f"&#{ord(m[0])};", printable(text)
    )


def _markdown(table: Table) -> Iterator[str]:
    head, *body = _lines(table, _plain_markdown)
    for line in (head, ["---"] * len(head), *body):
        yield f"| {' | '.join(line)} |\n"
    yield "\n" + _LEGEND
    yield from (f"\n- {_plain_markdown(reason)}\n" for reason in _reasons(table))


def _json(table: Table) -> Iterator[bytes]:
    yield b'{"targets": %s, "tools": [' % msgspec.json.encode(table.targets)
    yield from members(table.rows)
    whole = {
        name: msgspec.to_builtins(cell) | {"bytes": table.sizes[name]}
        for name, cell in table.request.items()
    }
    yield b'\n], "request": %s}\n' % encoded(whole)


RENDERERS: dict[str, Callable[[Table], Iterator[str | bytes]]] = {
    "text": _text,
    "markdown": _markdown,
    "json": _json,
}
