"""The official TypeScript clients, and real servers from npm and PyPI, through the proxy.

Copy package.json to a folder, run `npm install` there, and name it in SCHEMALINT_TEST_NODE.
The servers from PyPI are mcp-server-time and mcp-server-git, on the PATH.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

import schemalint
from tests.mcp.running import PROXY, SDK_SERVER, environment

NODE_FOLDER = os.environ.get("SCHEMALINT_TEST_NODE", "")
TARGETS = ["anthropic", "openai", "gemini"]
needs_node = pytest.mark.skipif(not NODE_FOLDER, reason="needs SCHEMALINT_TEST_NODE; see this file")


def installed(program):
    found = shutil.which(program) or shutil.which(program, path=f"{NODE_FOLDER}/node_modules/.bin")
    return found or pytest.skip(f"needs {program}; see this file")


def proxied(command, targets=TARGETS):
    return [*PROXY, "-t", ",".join(targets), "--", *command]


def typescript(major, command, requests):
    server = {"command": command[0], "args": command[1:], "env": environment()}
    plan = json.dumps({"major": major, "server": server, "requests": requests})
    node = ["node", "--input-type=module", "-e", Path(__file__).with_name("client.mjs").read_text()]
    done = subprocess.run(
        node, input=plan, cwd=NODE_FOLDER, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def call(name, **arguments):
    return "callTool", {"name": name, "arguments": arguments}


@needs_node
@pytest.mark.parametrize("major", [1, 2])
def test_a_typescript_client_sees_the_same_through_the_proxy(major):
    requests = [
        call("trigger-long-running-operation", duration=0.4, steps=2),
        call("trigger-sampling-request", prompt="Hi"),
        call("trigger-elicitation-request"),
        call("get-tiny-image"),
        call("get-annotated-message", messageType="error", includeImage=True),
        call("get-structured-content", location="Chicago"),
        ("listResources", {}),
        ("readResource", {"uri": "demo://resource/static/document/features.md"}),
        ("readResource", {"uri": "demo://nothing"}),
        ("getPrompt", {"name": "args-prompt", "arguments": {"city": "Rome"}}),
        ("listTools", {}),
    ]
    server = [installed("mcp-server-everything")]
    direct, through = (typescript(major, each, requests) for each in (server, proxied(server)))
    assert through[0]["progress"] == {"progress": 1, "total": 2} and "Sampled." in str(through[1])
    assert [i for i, seen in enumerate(through) if "code" in seen or seen.get("isError")] == [8]
    for tool in direct[-1]["tools"] + through[-1]["tools"]:
        del tool["inputSchema"]
        tool.get("outputSchema", {}).pop("$schema", None)
    assert through == direct


@needs_node
@pytest.mark.parametrize("major", [1, 2])
def test_a_typescript_client_calls_a_converted_tool(major):
    labels = [{"key": "Rome", "value": 3}]
    requests = [call("map_draw", labels=labels, region="x", zoom=zoom) for zoom in (2, 0)]
    drawn, refused = typescript(major, proxied(SDK_SERVER, ["openai-strict"]), requests)
    assert json.loads(drawn["content"][0]["text"]) == [{"Rome": 3}, "x", 2]
    assert refused["isError"] and "at least 1" in refused["content"][-1]["text"]


THOUGHT = {"thought": "Hm.", "nextThoughtNeeded": False, "thoughtNumber": 1, "totalThoughts": 1}
ENTITIES = {"entities": [{"name": "Ada", "entityType": "person", "observations": []}]}


@pytest.mark.parametrize(
    ("command", "name", "arguments", "expected"),
    [
        ("mcp-server-everything", "get-sum", {"a": 2, "b": 3}, "5"),
        ("mcp-server-filesystem .", "read_text_file", {"path": "a.txt"}, "Hello"),
        ("mcp-server-memory", "create_entities", ENTITIES, "Ada"),
        ("mcp-server-sequential-thinking", "sequentialthinking", THOUGHT, "thoughtNumber"),
        ("mcp-server-time", "get_current_time", {"timezone": "Asia/Tokyo"}, "+09:00"),
        ("mcp-server-git", "git_status", {"repo_path": "."}, "a.txt"),
    ],
)
def test_a_real_server_works_in_strict_mode(write, command, name, arguments, expected):
    program, *words = command.split()
    targets = ["openai-strict", *TARGETS]
    python, *words = proxied([installed(program), *words], targets)
    subprocess.run([installed("git"), "init", "-q"], check=True)
    write("a.txt", "Hello")
    env = environment() | {"MEMORY_FILE_PATH": os.path.abspath("memory.jsonl")}

    async def run():
        with anyio.fail_after(60):
            async with Client(StdioServerParameters(command=python, args=words, env=env)) as client:
                tools = {tool.name: tool for tool in (await client.list_tools()).tools}
                nulls = dict.fromkeys(tools[name].input_schema["required"])  # as a model sends them
                return [*tools.values()], await client.call_tool(name, nulls | arguments)

    tools, result = anyio.run(run)
    assert not result.is_error and expected in result.content[0].text
    assert [f for f in schemalint.lint(tools, targets) if f.severity == "error"] == []
