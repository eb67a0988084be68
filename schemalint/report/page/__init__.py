"""`compat --format html`: one file that needs no network.

Jinja writes the summary, and embeds `page.css`, `page.js` and the data from which that script
draws the matrix. Everything that a user wrote is redacted first.
"""

from base64 import b64encode
from collections.abc import Hashable, Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

import msgspec
from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from schemalint import __version__, jsondata
from schemalint.commands.compat import STATUSES, Cell, Evidence, SourceSummary, Table
from schemalint.downgrade.changes import Change
from schemalint.files.placing import on_server
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.report.compat import LABELS, source_counts
from schemalint.report.json import encoded
from schemalint.report.pages import statement
from schemalint.secrets import redact_json
from schemalint.targets import GRADES
from schemalint.text import counted, printable

# Each status has a shape of its own, so that none depends on colour.
_SYMBOLS = {"as-is": "✓", "converted": "→", "local-checks": "△", "cannot": "✕"}


def render(table: Table) -> Iterator[str]:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.keep_trailing_newline = True
    environment.filters |= {"printable": printable, "counted": counted, "number": "{:,}".format}
    style, script = _asset("page.css"), _asset("page.js")
    matrix, details = _data(table)
    return environment.from_string(_asset("page.html")).generate(
        table=table,
        sources=source_counts(table),
        labels=LABELS,
        symbols=_SYMBOLS,
        version=__version__,
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        style=Markup(style),
        script=Markup(script),
        matrix=_embedded(matrix),
        details=_embedded(details),
    )


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    """Names a script or style in a Content Security Policy, so that no other can run."""
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def _embedded(data: Json) -> Markup:
    """JSON for a <script> element, which only a "<" could end."""
    return Markup(msgspec.json.encode(data).decode().replace("<", "\\u003c"))


class _Pool:
    """Numbers the distinct values, since most targets say the same of a tool."""

    def __init__(self) -> None:
        self._indexes: dict[Hashable, int] = {}

    def index(self, value: Hashable) -> int:
        return self._indexes.setdefault(value, len(self._indexes))

    def redacted(self) -> list[msgspec.Raw]:
        return [msgspec.Raw(encoded(value)) for value in self._indexes]


def _data(table: Table) -> tuple[Json, Json]:
    """What the matrix shows, and what a cell shows when it is opened. page.js reads both."""
    pool = _Pool()

    @cache
    def schema_index(text: bytes) -> int:
        # It stays text, since JavaScript would round large numbers and reorder keys like "1".
        return pool.index(jsondata.encode(redact_json(jsondata.parse(text))).decode())

    @cache
    def evidence_index(evidence: Evidence) -> int:
        fact = evidence.fact
        fields = statement(fact), GRADES[fact.grade], fact.date, evidence.source, fact.note
        return pool.index((*fields, fact.wordings))

    def finding_indexes(
        f: Finding, evidence: tuple[Evidence, ...], source: SourceSummary
    ) -> tuple[int, ...]:
        """The problem, which targets share; how the message starts; and then the evidence."""
        f = on_server(f, source.name) if source.origin == "server" else f
        problem = pool.index((f.severity, f.rule, f.subject, f.pointer, f.help))
        start = pool.index(f.message.removesuffix(f.subject))
        return problem, start, *map(evidence_index, evidence)

    def change_index(change: Change) -> int:
        return pool.index((change.kind, change.pointer, change.message))

    def cell_data(cell: Cell, source: SourceSummary) -> list[Any]:
        assert cell.details
        sent = cell.details.sent_schema
        return [
            pool.index(cell.cause),
            [finding_indexes(*pair, source) for pair in cell.details.findings],
            list(map(change_index, cell.details.changes)),
            sent and schema_index(sent),
        ]

    tools = [
        {
            "schema": None if row.schema is None else schema_index(jsondata.encode(row.schema)),
            "cells": [cell_data(cell, table.sources[row.source]) for cell in row.cells],
        }
        for row in table.rows
    ]
    return _matrix(table), {"tools": tools, "pool": pool.redacted()}


def _matrix(table: Table) -> Json:
    return {
        "statuses": [{"id": s, "label": LABELS[s], "symbol": _SYMBOLS[s]} for s in STATUSES],
        "targets": [printable(column.target) for column in table.columns],
        "sources": [
            {
                "name": printable(s.name),
                "isServer": s.origin == "server",
                "tools": s.tools,
                "size": s.size,
            }
            for s in table.sources
        ],
        "tools": [
            {
                "name": printable(row.tool),
                "source": row.source,
                "statuses": [STATUSES.index(cell.status) for cell in row.cells],
            }
            for row in table.rows
        ],
    }
