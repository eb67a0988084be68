"""The record of what was rewritten."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from schemalint.errors import ConversionError

Kind = Literal[
    "equivalent",
    "reversible",
    "checked-locally",
    "narrowed",
    "not-strict",
    "left-out",
    "unconverted",
]
LOSSY: tuple[Kind, ...] = ("checked-locally", "not-strict", "left-out")
# After these, a valid value as written may no longer fit the schema as sent.
RESHAPING: tuple[Kind, ...] = ("reversible", "narrowed")


class Change(msgspec.Struct, frozen=True, gc=False):
    tool: str
    pointer: str | None  # within the original schema; None if it concerns the tool itself
    kind: Kind
    message: str


# A change before its tool is named.
SchemaChange = tuple[str | None, Kind, str]


def not_strict(why: ConversionError) -> SchemaChange:
    return why.pointer, "not-strict", f"sent without strict mode: {why.reason}"


def unconverted(tool: str, pointer: str | None, why: str) -> Change:
    return Change(
        tool, pointer, "unconverted", f"sent as written, since it cannot be converted: {why}"
    )


def require_lossless(changes: Iterable[SchemaChange]) -> None:
    for pointer, kind, message in changes:
        if kind in LOSSY:
            raise ConversionError(f"it cannot be converted without loss: {message}", None, pointer)
