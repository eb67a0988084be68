"""Measures the figures in docs/probe.md: python -m tests.servers.corpus FOLDER

FOLDER holds the results of MCP's tools/list as JSON files. Both programs have to be on the PATH.
"""

import contextlib
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from click.testing import CliRunner

import schemalint
from schemalint.cli import main
from schemalint.targets import get_target, target_names
from schemalint.wire.endpoints import DEFAULT_API, ENDPOINTS
from tests.probe.mock import enforcing, provider
from tests.servers import programs
from tests.servers.programs import chat_tool, meaningful
from tests.support import errors


def converted(tool, target):
    return schemalint.Toolset([tool], target, on_error="skip").tools


def on_llama_cpp(server, tools):
    for tool in tools:
        verdict, foreseen = server.verdict([tool]), bool(errors([tool], "llama-cpp"))
        yield f"{verdict} as written, {'with' if foreseen else 'without'} an error from lint"
        sent = converted(tool, "llama-cpp")
        yield f"{server.verdict(sent)} after conversion" if sent else "cannot be converted"


def on_ollama(server, tools):
    for tool in tools:
        findings = schemalint.lint([tool], "ollama")
        foreseen = any(finding.severity == "error" for finding in findings)
        verdict = "accepted" if server.shown([tool]) else "refused"
        yield f"{verdict} as written, {'with' if foreseen else 'without'} an error from lint"
        if any(finding.message.startswith("ollama never shows") for finding in findings):
            yield "warned of a dropped keyword"
        if sent := converted(tool, "ollama"):
            whole = meaningful(server.shown(sent)) == meaningful(sent)
            yield f"{'whole' if whole else 'damaged'} after conversion"


def learning(name, tools):
    target = get_target(name)
    options = ["--api", target.api if target.api in ENDPOINTS else DEFAULT_API]
    options += ["-t", "gemini-openapi"] if target.dialect == "openapi" else []
    with provider(enforcing(name)) as mock:
        command = ["probe", "--url", mock.url, "--model", "m", "-y", "--learn", f"{name}.toml"]
        result = CliRunner().invoke(main, command + options)
    assert result.exit_code == 0, result.output
    same = sum(set(errors([t], f"{name}.toml")) == set(errors([t], name)) for t in tools)
    size = sum(len(seen.tools) for seen in mock.seen) // 1000
    return f"{same / len(tools):.2%} the same errors, {len(mock.seen)} requests, {size} kB"


if __name__ == "__main__":
    files = sorted(Path(sys.argv[1]).glob("*.json"))
    listed = [tool for path in files for tool in json.loads(path.read_bytes())["tools"]]
    tools = [chat_tool(t["inputSchema"], t["name"], t.get("description") or "") for t in listed]
    print(f"{len(tools)} tools of {len(files)} servers")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for start, measure in ((programs.llama_cpp, on_llama_cpp), (programs.ollama, on_ollama)):
            with start(Path(folder)) as server:
                for outcome, count in sorted(Counter(measure(server, tools)).items()):
                    print(f"{start.__name__}: {count} {outcome}", flush=True)
        for name in (name for name in target_names() if not get_target(name).naming):
            print(f"--learn {name}: {learning(name, listed)}", flush=True)
