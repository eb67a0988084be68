"""The same calls, valid or not, go to real servers directly and through the proxy.

test_real_servers.py says how to install the servers.
"""

import json
import subprocess
from pathlib import Path

import pytest

from tests.mcp.running import SDK_SERVER
from tests.proxy.test_real_servers import (
    ENTITIES,
    THOUGHT,
    call,
    installed,
    needs_node,
    proxied,
    typescript,
)

pytestmark = [needs_node, pytest.mark.slow]
ZOD_SERVER = [
    "node",
    "--input-type=module",
    "-e",
    Path(__file__).with_name("server.mjs").read_text("utf-8"),
]
ADDED = {"wait_for_previous": True}  # by Gemini CLI, to every call

# For each server: the calls that it takes, and then those that it refuses.
CALLS = {
    "zod": (
        [
            call("act", action="create", title="A"),
            call("act", action="close", id=7, **ADDED),
            call("lookup", code="ABC"),
            call("lenient", limit="many"),
            call("lenient", limit=1, label="  abc  "),
            call("lenient", limit=0.1, label="\ud83d"),
            call("tag.set", tags={"a": 1}),
            call("locate"),
            call("cut"),
        ],
        [call("act"), call("act", action="close"), call("lookup", code="1"), call("nothing")],
    ),
    "python": (
        [call("map.draw", labels={"Rome": 3}, **ADDED), call("map.draw", labels={}, zoom=True)],
        [call("map.draw", labels={}, zoom=0), call("map.draw")],
    ),
    "mcp-server-everything": (
        [call("get-sum", a=2, b=3.5, **ADDED), call("get-structured-content", location="Chicago")],
        [call("get-sum", a=2), call("get-structured-content", location="Rome")],
    ),
    "mcp-server-filesystem": (
        [call("read_text_file", path="a.txt", **ADDED), call("list_directory", path=".")],
        [call("read_text_file", path="gone.txt"), call("read_text_file", path=["a.txt"])],
    ),
    "mcp-server-memory": (
        [call("create_entities", **ENTITIES, **ADDED), call("read_graph", all=1)],
        [call("create_entities", entities=[{}])],
    ),
    "mcp-server-sequential-thinking": (
        [call("sequentialthinking", **THOUGHT | ADDED | {"thoughtNumber": "1"})],
        [call("sequentialthinking", **THOUGHT | {"thoughtNumber": 0})],
    ),
    "mcp-server-time": (
        [call("convert_time", source_timezone="UTC", time="12:00", target_timezone="UTC", **ADDED)],
        [call("get_current_time"), call("get_current_time", timezone="Nowhere")],
    ),
    "mcp-server-git": (
        [call("git_status", repo_path=".", **ADDED)],
        [call("git_status"), call("git_log", repo_path=".", max_count="many")],
    ),
}


def command(server, folder, monkeypatch):
    if server in ("zod", "python"):
        return ZOD_SERVER if server == "zod" else SDK_SERVER
    monkeypatch.setenv("MEMORY_FILE_PATH", str(folder / "memory.jsonl"))
    words = [installed(server), "."] if "filesystem" in server else [installed(server)]
    return ["sh", "-c", 'cd "$0" && rm -f memory.jsonl && exec "$@"', str(folder), *words]


def has_failed(answer):
    return "code" in answer or answer.get("isError", False)


@pytest.mark.parametrize("server", CALLS)
def test_what_succeeds_directly_succeeds_through_the_proxy(server, write, monkeypatch):
    folder = write("a.txt", "Hello").resolve().parent
    subprocess.run([installed("git"), "init", "-q"], check=True)
    started, (taken, refused) = command(server, folder, monkeypatch), CALLS[server]
    requests = [("listTools", {}), *taken, *refused]  # once listed, results are validated too
    _, *direct = typescript(1, started, requests)
    assert [*map(has_failed, direct)] == [False] * len(taken) + [True] * len(refused)
    for targets in (["anthropic", "openai", "gemini"], ["openai-strict"]):
        _, *through = typescript(1, proxied(started, targets), requests)
        assert through[: len(taken)] == direct[: len(taken)]
        for ours, theirs in zip(through[len(taken) :], direct[len(taken) :], strict=True):
            assert has_failed(ours) and ours.get("code") == theirs.get("code")
            assert ours.get("content", [])[:1] == theirs.get("content", [])[:1]


@pytest.mark.parametrize("major", [1, 2])
def test_a_model_in_strict_mode_can_call_a_root_union(major):
    entries = [{"key": "action", "value": '"close"'}, {"key": "id", "value": "7"}]
    requests = [("listTools", {}), call("act", other_properties=entries), call("locate")]
    listed, closed, located = typescript(major, proxied(ZOD_SERVER, ["openai-strict"]), requests)
    assert list(listed["tools"][0]["inputSchema"]["properties"]) == ["other_properties"]
    assert json.loads(closed["content"][0]["text"])["arrived"] == {"action": "close", "id": 7}
    assert "draft-07" not in json.dumps(listed) and not has_failed(located)
