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
    """One thing that was rewritten for a target."""

    tool: str
    """The original name of the tool or the output."""
    pointer: str | None
    """A JSON Pointer within the original schema. None if it concerns the tool itself."""
    kind: Kind
    """What it does to the schema's meaning.

    - "equivalent": nothing; the same values are allowed.
    - "reversible": the model sends another name or shape, which is restored.
    - "checked-locally": the provider no longer enforces something, so it is checked on return.
    - "narrowed": the model can no longer send some values that the original allows.
    - "not-strict": it is sent without strict mode.
    - "left-out": it is not sent.
    - "unconverted": it cannot be converted, and `wrap` or the gateway sends it as written.
    """
    message: str
    """What was done, in words."""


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
