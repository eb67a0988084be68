"""Findings as SARIF 2.1.0, for code scanning."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import msgspec

from schemalint import __version__
from schemalint.commands.check import Outcome
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.report import Style
from schemalint.report.json import members
from schemalint.report.text import context_of
from schemalint.targets import rule_pages
from schemalint.text import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(outcome: Outcome, style: Style) -> Iterator[bytes]:
    findings = [f for f in outcome.findings if style.shows(f)]
    pages = rule_pages()
    rules = [
        {
            "id": rule,
            "shortDescription": {"text": pages[rule].what},
            "fullDescription": {"text": pages[rule].why},
        }
        for rule in sorted({finding.rule for finding in findings})
    ]
    notifications = [
        {"level": "error", "message": _message(str(error))} for error in outcome.unreadable
    ]
    run = {
        "tool": {"driver": {"name": "schemalint", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [
            {"executionSuccessful": not notifications, "toolExecutionNotifications": notifications}
        ],
        "results": [],
    }
    log = msgspec.json.encode({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})
    head, _, tail = log.rpartition(b"[]")
    yield head + b"["
    yield from members(map(_result, findings))
    yield b"\n]" + tail + b"\n"


@lru_cache(maxsize=4096)
def _message(text: str) -> Json:
    # In a SARIF message, brackets make a link and braces a placeholder.
    text = re.sub(r"[\[\]\\]", r"\\\g<0>", printable(text))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


@lru_cache(maxsize=64)
def _artifact(file: str) -> Json:
    relative = file if file.startswith("<") else os.path.relpath(file)
    return {"uri": quote(relative.replace(os.sep, "/"))}


def _result(finding: Finding) -> Json:
    physical: Json = {"artifactLocation": _artifact(finding.file or ".")}
    if finding.line:
        physical["region"] = {"startLine": finding.line, "startColumn": finding.column}
    logical = [{"fullyQualifiedName": context_of(finding)}]
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(f"{finding.message}. Help: {finding.help}"),
        "locations": [{"physicalLocation": physical, "logicalLocations": logical}],
        "properties": {"targets": finding.targets},
    }
