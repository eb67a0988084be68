"""What the linter reports, and how a finding's message is worded."""

from collections.abc import Collection
from functools import lru_cache
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from schemalint.jsondata import Json
from schemalint.targets.facts import Effect
from schemalint.text import series

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class EffectReport(NamedTuple):
    """How a finding reports an effect. Faults of the schema itself have no verb."""

    severity: Severity
    singular: str = ""  # the verb after one target's name
    plural: str = ""


# In the order in which a message lists them.
EFFECTS: dict[Effect, EffectReport] = {
    "refused": EffectReport("error", "refuses", "refuse"),
    "breaks": EffectReport("error", "stops constraining calls on", "stop constraining calls on"),
    "disputed": EffectReport("warning", "may refuse", "may refuse"),
    "dropped": EffectReport("warning", "never shows the model", "never show the model"),
    "ignored": EffectReport("warning", "accepts but does not enforce", "accept but do not enforce"),
    "mishandled": EffectReport("warning", "handles poorly", "handle poorly"),
    "flawed": EffectReport("warning"),
    "harmless": EffectReport("note", "accepts", "accept"),
    "odd": EffectReport("note"),
}


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """What one target does about a problem."""

    target: str
    """The target's name."""
    effect: Effect
    """Such as "refused", "ignored" or "dropped"."""


class Finding(msgspec.Struct, frozen=True, gc=False):
    """One problem in one place, for all the targets that give it the same severity.

    Attributes:
        rule: The rule's name, such as "unsupported-format".
        severity: "error", "warning" or "note".
        targets: The names of the targets that it affects.
        tool: The tool's name, or None if the finding is not about a named tool.
        pointer: The JSON Pointer, within the tool's schema, of the node that holds the keyword.
        path: The JSON Pointer within the whole input.
        keyword: The keyword at fault, if there is one.
        message: What is wrong, as in 'openai-strict refuses format "uri"'.
        help: What to do about it.
        fixable: Whether `schemalint check --fix` fixes it.
        file: The file that it is in, if the input was a file.
        names: The properties concerned, where one finding lists several.
        line: The line in `file`, counted from 1.
        column: The column in that line, counted from 1.
        subject: The message without the targets and their verbs, as in 'format "uri"'.
        value: Which case of the rule it is, as target files name it, such as "uri".
        convertible: Whether converting the tool for these targets clears it.
        verdicts: What each target does about it. The message is made from these and `subject`.
        server: The MCP server that lists the tool, if `file` is that server's source code.
    """

    rule: str
    severity: Severity
    targets: tuple[str, ...]
    tool: str | None
    pointer: str | None
    path: str
    keyword: str | None
    message: str
    help: str
    fixable: bool = False
    file: str | None = None
    names: tuple[str, ...] = ()
    line: int | None = None
    column: int | None = None
    subject: str = ""
    value: str | None = None
    convertible: bool = False
    verdicts: tuple[Verdict, ...] = ()
    server: str | None = None


def as_json(finding: Finding) -> Json:
    """The fields that `--format json` prints."""
    fields = asdict(finding)
    del fields["verdicts"]
    if finding.server is None:
        del fields["server"]
    return fields


@lru_cache(maxsize=1024)
def message_start(verdicts: tuple[Verdict, ...]) -> str:
    """Who does what, as in "openai and xai refuse". Empty if no verdict has a verb."""
    clauses = []
    for effect, report in EFFECTS.items():
        names = [verdict.target for verdict in verdicts if verdict.effect == effect]
        verb = report.plural if len(names) > 1 else report.singular
        if names and verb:
            clauses.append(f"{series(names, most=99)} {verb}")
    if len(clauses) > 1:  # as in: groq may refuse, and xai handles poorly, format "uri"
        return ", and ".join(clauses) + ","
    return "".join(clauses)


def narrowed(finding: Finding, kept: Collection[str]) -> Finding:
    """The same finding for only the targets in `kept`, with its message worded for them."""
    targets = tuple(target for target in finding.targets if target in kept)
    if targets == finding.targets:
        return finding
    verdicts = tuple(verdict for verdict in finding.verdicts if verdict.target in kept)
    message = finding.message
    if message_start(finding.verdicts):  # or else it names no target
        message = f"{message_start(verdicts) or 'found'} {finding.subject}"
    return replace(finding, targets=targets, verdicts=verdicts, message=message)
