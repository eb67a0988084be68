"""Puts a folder of saved tool lists through the real clients, and prints the table of docs/mcp.md.

python -m tests.clients.corpus FOLDER [RECORDINGS]

What each client sent is kept in the folder RECORDINGS, and used again if it is there.
"""

import json
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import schemalint
from tests.clients import losses
from tests.clients.harness import run

# A client, the API that it is to use, and a model that tells lint the same.
SETUPS = {
    "Codex": ("codex", None, None),
    "Gemini CLI": ("gemini-cli", None, None),
    "OpenCode, GPT": ("opencode", "openai-responses", "gpt-5"),
    "OpenCode, Gemini": ("opencode", "gemini-generate-content", "gemini-2.5-flash"),
    "OpenCode, Claude": ("opencode", "anthropic-messages", "claude-sonnet-4-5"),
}
BATCH = 1700  # tools in one run; Codex takes no more than 2,048
# A finding of one of these rules accounts for any loss in its tool.
SWEEPING = ("compacted-schema", "invalid-schema", "property-key")
# So does one about these keywords, since what they hold goes with them.
HOLDING = ("$ref", "items", "additionalProperties", "prefixItems", "oneOf", "anyOf", "allOf")


def numbered(tools):
    """The tools under distinct names, each with its number at the start of its description."""
    taken, result = set(), []
    for number, tool in enumerate(tools):
        name = f"n{number}_{tool['name']}" if tool["name"].lower() in taken else tool["name"]
        taken.add(name.lower())
        result.append(tool | {"name": name, "description": f"#{number} {tool.get('description')}"})
    return result


def sent(setup, tools, proxy=()):
    """What the model gets of each tool that arrives, by its number."""
    client, api, _ = setup
    batches = (tools[start : start + BATCH] for start in range(0, len(tools), BATCH))
    declared = (each for some in batches for each in run(client, some, api=api, proxy=proxy).tools)
    ours = (each for each in declared if (each.description or "").startswith("#"))
    return {int(each.description[1:].split()[0]): each for each in ours}


def findings_of(setup, tools):
    client, _, model = setup
    found = {tool["name"]: [] for tool in tools}
    for finding in schemalint.lint(tools, client, model=model):
        found.get(finding.tool, []).append(finding)
    return list(found.values())


def direct(setup, tools):
    """As `sent`. A tool with an error may cost the whole list, so each kind of those goes apart."""
    kinds = {}
    for tool, findings in zip(tools, findings_of(setup, tools), strict=True):
        errors = {(f.rule, f.value) for f in findings if f.severity == "error"}
        errors -= {("duplicate-name", None)}
        kinds.setdefault(frozenset(errors if setup[0] != "codex" else ()), []).append(tool)
    return {number: each for some in kinds.values() for number, each in sent(setup, some).items()}


def is_foreseen(keyword, findings):
    for finding in findings:
        is_about_it = finding.keyword in (keyword, *HOLDING) or finding.rule in SWEEPING
        if is_about_it and finding.severity != "note":
            return True
    return False


def judge(setup, tools, alone, proxied):
    """For each column of the table, the tools that it counts, with what is wrong."""
    columns = {name: {} for name in ("vanish", "lose", "missed", "false", "gone", "unsaid")}
    for number, findings in enumerate(findings_of(setup, tools)):
        tool, name = tools[number], tools[number]["name"]
        if number not in alone:
            columns["vanish"][name] = [finding.rule for finding in findings]
            if not any(f.severity == "error" or f.pointer is None for f in findings):
                columns["missed"][name] = "vanishes"
        else:
            if lost := losses.lost(tool, alone[number]):
                columns["lose"][name] = lost
            if missed := [each for each in lost if not is_foreseen(each[0], findings)]:
                columns["missed"][name] = missed
            # Of two tools with one name, lint blames the second, and a client may keep that.
            errors = [f for f in findings if f.severity == "error" and f.rule != "duplicate-name"]
            if errors:
                columns["false"][name] = errors
        if number not in proxied:
            columns["gone"][name] = [finding.rule for finding in findings]
        elif unsaid := losses.unsaid(tool, proxied[number]):
            columns["unsaid"][name] = unsaid
    return columns


def recorded(path, make):
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    return pickle.loads(path.read_bytes())


def main(folder, recordings):
    lists = (json.loads(path.read_bytes()) for path in sorted(Path(folder).glob("*.json")))
    tools = numbered([tool for listed in lists for tool in listed["tools"]])
    print(f"{len(tools):,} tools\n")
    print("| Client | Vanish | Lose something | Not foreseen | False errors | Gone | Unsaid |")
    for label, setup in SETUPS.items():
        alone = recorded(recordings / f"{label}.alone", lambda s=setup: direct(s, tools))
        proxied = recorded(
            recordings / f"{label}.proxied", lambda s=setup: sent(s, tools, ["-t", s[0]])
        )
        columns = judge(setup, tools, alone, proxied)
        print(f"| {label} | {' | '.join(f'{len(each):,}' for each in columns.values())} |")
        for column in ("missed", "false", "gone", "unsaid"):
            for name, what in list(columns[column].items())[:12]:
                print(f"  {column}: {name}: {what!s:.200}", file=sys.stderr)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else scratch))
