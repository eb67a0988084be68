"""Standard output and standard error."""

import os
import sys
from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TypeVar

import click

from schemalint.text import printable

Item = TypeVar("Item")


def write(chunks: Iterable[str | bytes]) -> None:
    stream = sys.stdout.buffer
    try:
        for chunk in chunks:
            stream.write(
                chunk.encode(errors="backslashreplace") if isinstance(chunk, str) else chunk
            )
    finally:
        stream.flush()  # here, where a failure is still reported


def remark(*lines: str) -> None:
    for line in lines:
        click.echo(printable(line), err=True)


def complain(*lines: str) -> None:
    for line in lines:
        click.echo(f"{click.style('error', fg='red', bold=True)}: {printable(line)}", err=True)


def wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and sys.stdout.isatty()


def progress(items: Iterable[Item], noun: str) -> Iterable[Item]:
    """The items, counted on a terminal once the work has taken half a second."""
    return _counting(items, noun) if sys.stderr.isatty() else items


def _counting(items: Iterable[Item], noun: str) -> Iterator[Item]:
    total = f" of {len(items):,}" if isinstance(items, list) else ""
    due = monotonic() + 0.5
    try:
        for count, item in enumerate(items):
            if monotonic() > due:
                due = monotonic() + 0.1
                click.echo(f"\x1b[K{count:,}{total} {noun}\r", err=True, nl=False)
            yield item
    finally:
        click.echo("\x1b[K", err=True, nl=False)
