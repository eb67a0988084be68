"""What `schemalint explain` makes of a provider's error."""

from collections.abc import Iterator
from textwrap import fill

import msgspec

from schemalint.commands.explain.run import Explanation
from schemalint.commands.explain.wording import Cause
from schemalint.report import pages
from schemalint.report.json import findings_member
from schemalint.report.text import block, painter
from schemalint.targets.pages import rule_pages
from schemalint.text import counted, printable, quoted, series

_SHOWN_RULES = 3
_SHOWN_FINDINGS = 5


def render(answer: Explanation, form: str, colour: bool) -> Iterator[str | bytes]:
    if answer.rule:
        yield from [_page_json(answer.rule)] if form == "json" else pages.explain(answer.rule)
    elif form == "json":
        yield from _json(answer)
    elif answer.findings:
        yield from _findings(answer, colour)
    else:
        yield from _rules(answer)


def _page_json(rule: str) -> bytes:
    what, why = pages.what_and_why(rule)
    return msgspec.json.encode({"rule": rule, "what": what, "why": why}) + b"\n"


def _by_rule(causes: list[Cause]) -> dict[str, tuple[list[str], str]]:
    """The targets that answer in these words, and the nearest wording."""
    rules: dict[str, tuple[list[str], str]] = {}
    for cause in causes:
        names, _ = rules.setdefault(cause.rule, ([], cause.says))
        names += [target.name for target in cause.stated_by if target.name not in names]
    return rules


def _json(explanation: Explanation) -> Iterator[bytes]:
    rules = [
        {"rule": rule, "targets": targets, "says": says}
        for rule, (targets, says) in _by_rule(explanation.causes).items()
    ]
    yield b'{"rules": %s, ' % msgspec.json.encode(rules)
    yield from findings_member(explanation.findings, explanation.unreadable)
    yield b"}\n"


def _findings(explanation: Explanation, colour: bool) -> Iterator[str]:
    findings = explanation.findings
    for f in findings[:_SHOWN_FINDINGS]:
        excerpt = explanation.excerpts.get((f.file, f.line, f.column))
        yield block([f], excerpt, painter(colour), fix=f"`check -t {f.targets[0]} --fix`")
    searched = counted(explanation.tools or 0, "tool")
    if len(findings) == 1:
        yield f"Searched {searched}. This finding accounts for the error.\n"
    else:
        yield f"Searched {searched}. {len(findings):,} findings fit the error, likeliest first.\n"
    if len(findings) > _SHOWN_FINDINGS:
        yield "Use --format json to list them all.\n"
    if not explanation.causes:
        yield "Its wording is new to schemalint, so the match is by place alone.\n"
    if explanation.off_index and not explanation.names:
        yield f"The error is about {_tools(explanation)}; your client may send others as well.\n"
    yield f"For the evidence, run: schemalint explain {findings[0].rule}\n"


def _rules(explanation: Explanation) -> Iterator[str]:
    rules = list(_by_rule(explanation.causes).items())[:_SHOWN_RULES]
    if not rules:
        yield "No rule has this wording, so the error may not be about tools.\n"
        yield "To look for faults anyway, run: schemalint check -t TARGET PATH\n"
        return
    for rule, (targets, says) in rules:
        page = rule_pages()[rule]
        yield f"{rule}: {page.what}\n"
        yield fill(page.why, 100, initial_indent="  ", subsequent_indent="  ") + "\n"
        yield printable(f"  From {series(targets)}: {says}") + "\n\n"
    if explanation.names or explanation.indexes:
        yield f"The error is about {_tools(explanation)}.\n"
    if explanation.tools is None:
        yield "To find the fault, add the tools' paths, --mcp COMMAND or --mcp-config FILE.\n"
    else:
        yield f"Searched {counted(explanation.tools, 'tool')}, and none accounts for the error. "
        yield "Your client may add or change tools; try the request that it sent.\n"


def _tools(explanation: Explanation) -> str:
    if explanation.names:
        return printable(f"the tool {quoted(explanation.names)}")
    return f"tool {series(list(map(str, explanation.indexes)))} of the request, counting from 0"
