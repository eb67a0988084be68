"""What the linter reports."""

from typing import Literal

import msgspec
from msgspec.structs import asdict

from schemalint.jsondata import Json

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One cause, for all the targets that give it the same severity."""

    rule: str
    severity: Severity
    targets: tuple[str, ...]
    tool: str | None
    pointer: str | None  # within the tool's schema, of the node that holds the keyword
    path: str  # within the whole input
    keyword: str | None
    message: str
    help: str
    fixable: bool = False
    file: str | None = None
    names: tuple[str, ...] = ()  # the properties concerned, where one finding lists several
    line: int | None = None
    column: int | None = None
    subject: str = ""  # the message, without the targets and what they do
    value: str | None = None  # which of the rule's cases it is, as the facts name it
    convertible: bool = False  # a conversion for these targets clears it


def as_json(finding: Finding) -> Json:
    """The fields that `--format json` prints."""
    return asdict(finding)
