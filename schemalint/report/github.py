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

    def annotation(kind: str, message: str, file: str | None, **properties: object) -> str:
        if file in outcome.labels:
            return _command(kind, f"{file}: {message}", properties)
        # An annotation's path starts at the repository, wherever the step runs.
        return _command(kind, message, {"file": file and portable(file, root), **properties})

    for error in outcome.unreadable:
        line, column = error.position or (None, None)
        yield annotation("error", error.reason, error.file, line=line, col=column)
    for f in filter(style.shows, outcome.findings):
        text = f"{f.message} ({context_of(f)}). Help: {f.help}"
        yield annotation(
            _COMMANDS[f.severity], text, f.file, line=f.line, col=f.column, title=f.rule
        )


def _command(kind: str, message: str, properties: dict[str, object]) -> str:
    settings = ",".join(
        f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for key, value in properties.items()
        if value
    )
    return f"::{kind} {settings}::{_escaped(message)}\n"


def _escaped(text: str) -> str:
    return printable(text).replace("%", "%25")
