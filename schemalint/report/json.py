"""Findings as JSON, one a line."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from schemalint.commands.check import Outcome
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding, as_json
from schemalint.report import Style
from schemalint.secrets import redact, redact_json
from schemalint.text import encodable

_encode_lines = msgspec.json.Encoder().encode_lines


def members(values: Iterable[Any]) -> Iterator[bytes]:
    """The inside of a JSON list, in batches so that a long one is never held whole."""
    rest, separator = iter(values), b"\n"
    while batch := list(islice(rest, 5000)):
        yield separator + _redacted_lines(batch)[:-1].replace(b"\n", b",\n")
        separator = b",\n"


def encoded(value: Any) -> bytes:
    return _redacted_lines([value])[:-1]


def _redacted_lines(values: list[Any]) -> bytes:
    """JSON Lines without secrets. One quick search of all the text nearly always finds none."""
    lines = _encode_lines(values)
    distinct = b',"'.join(set(lines.split(b',"'))).decode()  # most members are repeated
    if redact(distinct) == distinct:
        return lines
    return _encode_lines([redact_json(msgspec.json.decode(line)) for line in lines.splitlines()])


def findings_member(findings: list[Finding], errors: list[InputError]) -> Iterator[bytes]:
    """The findings, and what could not be read, as members of an object."""
    yield b'"findings": ['
    yield from members(map(as_json, findings))
    if errors:
        yield b'\n], "unreadable": ['
        yield from members(map(_unreadable, errors))
    yield b"\n]"


def _unreadable(error: InputError) -> Json:
    line, column = error.position or (None, None)
    file = error.file and encodable(error.file)
    return {"line": line, "column": column, "file": file, "message": encodable(error.reason)}


def render(outcome: Outcome, style: Style) -> Iterator[bytes]:
    yield b"{"
    yield from findings_member(outcome.findings, outcome.unreadable)
    if style.skipped:
        yield b', "skipped": ['
        yield from members({"file": encodable(s.path), "reason": s.reason} for s in outcome.skipped)
        yield b"\n]"
    yield b', "summary": %s}\n' % msgspec.json.encode(outcome.summary())
