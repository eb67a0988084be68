"""Findings as SARIF 2.1.0, for code scanning."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import blake2b
from pathlib import Path
from urllib.parse import quote

import msgspec

from schemalint import __version__
from schemalint.commands.check import Outcome
from schemalint.files.disk import portable
from schemalint.files.roots import repository_root
from schemalint.jsondata import Json
from schemalint.linting.findings import Finding
from schemalint.project.selectors import CHANGE_RULES
from schemalint.report import Style
from schemalint.report.json import members
from schemalint.report.text import context_of
from schemalint.targets.pages import rule_pages
from schemalint.text import printable

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)


def render(outcome: Outcome, style: Style) -> Iterator[bytes]:
    findings = [f for f in outcome.findings if style.shows(f)]
    rules = list(map(_rule, sorted({finding.rule for finding in findings})))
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
    yield from members(_results(findings, outcome))
    yield b"\n]" + tail + b"\n"


def _rule(name: str) -> Json:
    if name in CHANGE_RULES:
        what = why = advice = CHANGE_RULES[name]
    else:
        what, why = rule_pages()[name].what, rule_pages()[name].why
        advice = f"{why} For examples, run: schemalint explain {name}"
    texts = {"shortDescription": what, "fullDescription": why, "help": advice}
    return {"id": name, **{key: {"text": text} for key, text in texts.items()}}


@lru_cache(maxsize=4096)
def _message(text: str) -> Json:
    # In a SARIF message, brackets make a link and braces a placeholder.
    text = re.sub(r"[\[\]\\]", r"\\\g<0>", printable(text))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def _results(findings: list[Finding], outcome: Outcome) -> Iterator[Json]:
    repository, seen = repository_root(), Counter[str]()

    @cache
    def uri_of(file: str) -> str:
        return (
            quote(file, errors="surrogateescape")
            if file in outcome.labels
            else _uri(file, repository)
        )

    for f in findings:
        line, column = f.line or 1, f.column or 1  # GitHub wants a region, even for a server
        excerpt = outcome.excerpts.get((f.file, f.line, f.column))
        end = column + (excerpt.marked if excerpt else 1)
        region = {"startLine": line, "startColumn": column, "endLine": line, "endColumn": end}
        physical = {"artifactLocation": {"uri": uri_of(f.file or ".")}, "region": region}
        logical = [{"fullyQualifiedName": context_of(f)}]
        # The fingerprint holds no line number, so an alert survives reformatting.
        identity = msgspec.json.encode(
            [uri_of(f.file or "."), f.rule, f.tool, f.pointer, f.keyword]
        )
        seen[digest := blake2b(identity, digest_size=8).hexdigest()] += 1
        yield {
            "ruleId": f.rule,
            "level": f.severity,
            "message": _message(f"{f.message}. Help: {f.help}"),
            "locations": [{"physicalLocation": physical, "logicalLocations": logical}],
            "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
            "properties": {"targets": f.targets},
        }


def _uri(file: str, current: str | None) -> str:
    root = current or repository_root(os.path.dirname(file))
    path = portable(file, root or os.environ.get("GITHUB_WORKSPACE", "."))
    return Path(path).as_uri() if os.path.isabs(path) else quote(path, errors="surrogateescape")
