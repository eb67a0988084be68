"""One module for each output format. They make the text, and `cli/` prints it."""

from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING

import msgspec

from schemalint.errors import UsageError
from schemalint.linting.findings import Finding
from schemalint.text import counted

if TYPE_CHECKING:
    from schemalint.commands.check import Outcome


class Style(msgspec.Struct, frozen=True):
    """How the user wants the outcome of a check shown."""

    form: str = "text"
    statistics: bool = False
    notes: bool = False
    skipped: bool = False
    diff: bool = False
    colour: bool = False
    terminal: bool = False

    def __post_init__(self) -> None:
        if self.statistics and self.form not in ("text", "concise", "json"):
            raise UsageError("--statistics goes with --format text or json")

    @property
    def module(self) -> str:
        if self.diff or self.statistics:
            return "diff" if self.diff else "statistics"
        return "findings_markdown" if self.form == "markdown" else self.form

    @property
    def needs_excerpts(self) -> bool:
        return self.module in ("text", "sarif")

    def shows(self, finding: Finding) -> bool:
        return self.notes or finding.severity != "note"


def render(outcome: "Outcome", style: Style) -> Iterable[str | bytes]:
    chunks: Iterable[str | bytes] = import_module(f"{__name__}.{style.module}").render(
        outcome, style
    )
    return chunks


def complaints(outcome: "Outcome") -> Iterator[str]:
    yield from map(str, outcome.unreadable)
    if not (outcome.complete or outcome.unreadable):
        skipped = counted(count := outcome.skipped_files(), "file")
        hint = f" ({skipped} skipped; see --show-skipped)" if count else ""
        yield f"found no tools to check{hint}"


def remarks(outcome: "Outcome", style: Style) -> Iterator[str]:
    for edit in outcome.edits:
        if edit.refusal:
            yield f"{edit.file}: not fixed, since {edit.refusal}"
        elif not (style.diff or edit.failure):
            yield f"fixed {edit.file}"
        elif edit.comparison and edit.comparison.masks_a_change():
            yield f"{edit.file}: the patch masks values, so it does not apply; use --fix"
    for skipped in outcome.skipped:
        if style.skipped or skipped.notable:
            yield f"skipped {skipped.path}: {skipped.reason}"
    yield from outcome.remarks
