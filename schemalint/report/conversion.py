"""The output of `schemalint convert`."""

from collections.abc import Iterator

import msgspec

from schemalint.text import printable
from schemalint.toolset.catalogue import Catalogue


def render_tools(catalogue: Catalogue) -> bytes:
    return msgspec.json.format(catalogue.encoded, indent=2) + b"\n"


def render_changes(catalogue: Catalogue) -> Iterator[str]:
    for change in catalogue.changes:
        place = f"{change.tool} {change.pointer or ''}".rstrip()
        yield printable(f"{change.kind}: {place}: {change.message}") + "\n"
