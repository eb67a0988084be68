"""What `schemalint explain` makes of a provider's error."""

import os
from collections.abc import Iterator
from textwrap import fill

import msgspec

from schemalint.commands.explain.claims import UNKNOWN_PROVIDER_FILE, extends_line
from schemalint.commands.explain.cures import Cure
from schemalint.commands.explain.run import Explanation, target_file_for
from schemalint.commands.explain.senders import with_variants
from schemalint.report import pages
from schemalint.report.json import encoded, findings_member
from schemalint.report.text import block, painter
from schemalint.secrets import MASK
from schemalint.targets import Target
from schemalint.targets.pages import rule_pages
from schemalint.text import counted, printable, quoted, series, show

_SHOWN_RULES = 3
_SHOWN_FINDINGS = 5
_ADD_TOOLS = "To find the fault, add the tools' paths, --mcp COMMAND or --mcp-config FILE.\n"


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


def _by_rule(explanation: Explanation) -> dict[str, tuple[list[str], str]]:
    """The targets that answer in these words, and the nearest wording."""
    rules: dict[str, tuple[list[str], str]] = {}
    for cause in explanation.causes:
        names, _ = rules.setdefault(cause.rule, ([], cause.says))
        sender = [t for t in with_variants(explanation.sender) if t in cause.targets][:1]
        names += [t.name for t in sender or cause.stated_by if t.name not in names]
    return rules


def _json(explanation: Explanation) -> Iterator[bytes]:
    rules = [
        {"rule": rule, "targets": targets, "says": says}
        for rule, (targets, says) in _by_rule(explanation).items()
    ]
    members = {
        "rules": rules,
        "sender": [target.name for target in explanation.sender],
        "certain": explanation.is_certain and bool(explanation.findings),
        "target_file": "\n".join(_target_file(explanation)) or None,
        "entries": [cure.entry._asdict() for cure in explanation.cures],
    }
    yield encoded(members)[:-1] + b", "
    yield from findings_member(explanation.findings, explanation.unreadable)
    yield b"}\n"


def _findings(explanation: Explanation, colour: bool) -> Iterator[str]:
    findings = explanation.findings
    for f in findings[:_SHOWN_FINDINGS]:
        excerpt = explanation.excerpts.get((f.file, f.line, f.column))
        yield block([f], excerpt, painter(colour), fix=f"`check -t {f.targets[0]} --fix`")
    yield f"Searched {counted(explanation.tools or 0, 'tool')}. {_verdict(explanation)}\n"
    if len(findings) > _SHOWN_FINDINGS:
        yield "Use --format json to list them all.\n"
    if explanation.off_index and not explanation.names:
        yield f"The error is about {_tools(explanation)}; your client may send others as well.\n"
    yield f"For the evidence, run: schemalint explain {findings[0].rule}\n"
    yield from _contradiction(explanation)
    for cure in explanation.cures:
        yield from _cure(cure)
    if explanation.fewer_tools:
        yield f"\nDisable a server, or leave tools out with {explanation.fewer_tools}.\n"


def _verdict(explanation: Explanation) -> str:
    count = len(explanation.findings)
    if explanation.is_unrelated:
        return "The error seems to have another cause, but the above would be refused as well."
    if not explanation.is_certain:
        which = "This is the likely cause" if count == 1 else "These are likely causes, best first"
        why = "the error is vague, or its wording is new to schemalint"
        if explanation.points_elsewhere:
            why = "the error points at another tool or place, which your client may have added"
        return f"{which}, but not certain:\n{why}."
    if count == 1:
        return "This finding accounts for the error."
    return f"{count:,} findings fit the error, likeliest first."


def _target_file(explanation: Explanation) -> list[str]:
    """The lines that add to a target what the error shows."""
    if not explanation.contradiction or explanation.contradiction.claim.models:
        return []
    provider, claim = explanation.contradiction
    return [claim.line()] if _is_the_teams(provider) else [extends_line(provider), claim.line()]


def _is_the_teams(provider: Target) -> bool:
    return bool(provider.path and os.path.isfile(provider.path))


def _contradiction(explanation: Explanation) -> Iterator[str]:
    if not explanation.contradiction:
        return
    provider = explanation.contradiction.provider
    if not (lines := _target_file(explanation)):
        yield "It depends on the model, so give `check` and `convert` yours with --model.\n"
        return
    file = target_file_for(provider)
    step = f"Save this as {file}, and use -t {file}"
    if _is_the_teams(provider):
        step = f"Add this fact to {file}"
    if file == UNKNOWN_PROVIDER_FILE:
        yield "\nThe error does not show its provider; if schemalint knows it, name it with -t."
    else:
        yield "\n" + printable(f"The error contradicts schemalint's facts about {provider.name}.")
    yield "\n" + printable(f"{step}, so that `check`, `convert` and `proxy` follow it:") + "\n\n"
    yield from (f"{printable(line)}\n" for line in lines)


def _cure(cure: Cure) -> Iterator[str]:
    server, file, text = cure.entry
    where = f"its entry in {file}" if file else "its entry in your client's config"
    yield "\n" + printable(f"To make {server} work as it is, replace {where} with this:")
    yield f"\n\n{text}\n\n"
    if cure.left_out:
        yield printable(f"It leaves out {quoted(cure.left_out)}, which cannot be mended.") + "\n"
    if cure.kept_disabled:
        names = quoted(cure.kept_disabled)
        yield printable(f"It excludes {names}, which a new name would enable again.") + "\n"
    if cure.renamed:
        names = series([f"{show(old, 128)} to {show(new)}" for old, new in cure.renamed.items()])
        yield printable(f"It renames {names}.") + "\n"
        yield "Use the new names in any permissions that you keep outside this entry.\n"
    if MASK in text:
        yield f"Copy the value of each {MASK} from the old entry.\n"
    yield "Then restart the client.\n"


def _rules(explanation: Explanation) -> Iterator[str]:
    rules = list(_by_rule(explanation).items())[:_SHOWN_RULES]
    if not rules:
        yield from _unknown(explanation)
        return
    sender = [target.name for target in with_variants(explanation.sender)]
    for rule, (targets, says) in rules:
        page = rule_pages()[rule]
        yield f"{rule}: {page.what}\n"
        yield fill(page.why, 100, initial_indent="  ", subsequent_indent="  ") + "\n"
        whose = f"From {series(targets)}"
        if sender and set(sender).isdisjoint(targets):
            whose = f"From {sender[0]}; the nearest known wording is"
        yield printable(f"  {whose}: {says}") + "\n\n"
    if explanation.names or explanation.indexes:
        yield f"The error is about {_tools(explanation)}.\n"
    if explanation.tools is None:
        yield _ADD_TOOLS
    else:
        yield f"Searched {counted(explanation.tools, 'tool')}, and none accounts for the error. "
        yield "Your client may add or change tools; try the request that it sent.\n"


def _unknown(explanation: Explanation) -> Iterator[str]:
    if explanation.sender and explanation.tools is None:
        yield printable(f"The error comes from {explanation.sender[0].name}.") + "\n"
    if explanation.names:
        yield f"No rule has this wording. The error is about {_tools(explanation)}.\n"
    elif explanation.tools is None and not explanation.is_unrelated:
        yield "No rule has this wording.\n"
    else:
        yield "No rule has this wording, so the error may not be about tools.\n"
    if explanation.tools is None:
        yield _ADD_TOOLS
    else:
        yield f"Searched {counted(explanation.tools, 'tool')}, and none accounts for the error. "
        yield "Name the provider with -t, or try the request that was sent.\n"


def _tools(explanation: Explanation) -> str:
    if explanation.names:
        return printable(f"the tool {quoted(explanation.names)}")
    return f"tool {series(list(map(str, explanation.indexes)))} of the request, counting from 0"
