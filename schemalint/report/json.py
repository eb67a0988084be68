"""Findings as JSON, one a line."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import msgspec

from schemalint.commands.check import Outcome
from schemalint.report import Style

_encode_lines = msgspec.json.Encoder().encode_lines


def members(values: Iterable[Any]) -> Iterator[bytes]:
    """The inside of a JSON list, in batches so that a long one is never held whole."""
    rest, separator = iter(values), b"\n"
    while batch := list(islice(rest, 2000)):
        yield separator + _encode_lines(batch)[:-1].replace(b"\n", b",\n")
        separator = b",\n"


def render(outcome: Outcome, style: Style) -> Iterator[bytes]:
    yield b'{"findings": ['
    yield from members(outcome.findings)
    unreadable = [
        dict(zip(("line", "column"), error.position or (None, None), strict=True))
        | {"file": error.file, "message": error.reason}
        for error in outcome.unreadable
    ]
    if unreadable:
        yield b'\n], "unreadable": ['
        yield from members(unreadable)
    yield b'\n], "summary": %s}\n' % msgspec.json.encode(outcome.summary())
