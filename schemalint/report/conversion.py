"""The changes that `schemalint convert` lists."""

from collections.abc import Iterable, Iterator

from schemalint.downgrade.changes import Change
from schemalint.text import printable


def render_changes(changes: Iterable[Change]) -> Iterator[str]:
    for change in changes:
        place = f"{change.tool} {change.pointer or ''}".rstrip()
        yield printable(f"{change.kind}: {place}: {change.message}") + "\n"
