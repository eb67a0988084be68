"""Findings as GitHub Actions annotations."""

import os
from collections.abc import Iterator

from schemalint.commands.check import Outcome
from schemalint.files.disk import portable
from schemalint.files.roots import repository_root
from schemalint.report import Style
from schemalint.report.text import context_of
from schemalint.text import printable

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def render(outcome: Outcome, style: Style) -> Iterator[str]:
    root = os.environ.get("GITHUB_WORKSPACE") or repository_root() or "."
    for error in outcome.unreadable:
        line, column = error.position or (None, None)
        yield _command(root, "error", error.reason, error.file, line=line, col=column)
    for f in outcome.findings:
        if style.shows(f):
            text = f"{f.message} ({context_of(f)}). Help: {f.help}"
            kind = _COMMANDS[f.severity]
            yield _command(root, kind, text, f.file, line=f.line, col=f.column, title=f.rule)


def _command(root: str, kind: str, message: str, file: str | None, **properties: object) -> str:
    # An annotation's path starts at the repository, wherever the step runs.
    if file and not file.startswith("<"):
        properties = {"file": portable(file, root), **properties}
    elif file:
        message = f"{file}: {message}"
    settings = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{kind} {settings}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
