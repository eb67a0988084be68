"""One run of `schemalint convert`."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from schemalint.commands.inputs import Progress, Scope
from schemalint.downgrade.changes import Change
from schemalint.sources.writing import write_atomically
from schemalint.targets import get_targets
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.options import Options


class Task(NamedTuple):
    api: str | None = None
    inline_refs: bool = False
    lossless: bool = False
    null_is_omitted: bool = False
    output: str | None = None


class Conversion(NamedTuple):
    to_print: bytes  # empty if it went to a file
    changes: Sequence[Change]
    remarks: list[str]


def convert(scope: Scope, task: Task, progress: Progress) -> Conversion:
    options = Options(
        get_targets(scope.flags["targets"]),
        api=task.api,
        model=scope.model,
        inline_refs=task.inline_refs or None,
        lossless=task.lossless,
        null_is_omitted=task.null_is_omitted,
    )
    file = None if task.output == "-" else task.output
    catalogue = Catalogue(scope.request(file), options, lambda tools: progress(tools, "tools"))
    text = msgspec.json.format(catalogue.encoded, indent=2) + b"\n"
    if file:
        write_atomically(file, text)
    return Conversion(b"" if file else text, catalogue.changes, scope.remarks)
