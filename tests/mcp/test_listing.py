"""How `check` introduces itself to a server."""

import json
import os
import shlex
import shutil
import sys

import pytest

from schemalint.mcp import listing

pytestmark = pytest.mark.slow
SERVER = """
import json, sys
def say(**message): print(json.dumps(message), flush=True)
def ask(method):
    say(id="q", method=method)
    return json.loads(input())
def tools(*names): return {"tools": [{"name": n, "inputSchema": {"type": "object"}} for n in names]}
for request in map(json.loads, sys.stdin):
    id, method, params = request.get("id"), request["method"], request.get("params", {})
"""


def names(write, cli, behaviour):
    write("server.py", SERVER + behaviour)
    done = cli("convert", "-t", "mcp", "--mcp", shlex.join([sys.executable, "server.py"]))
    assert done.exit_code == 0, done.stderr
    return {tool["name"] for tool in json.loads(done.stdout)}


def test_the_usual_capabilities_are_declared_and_their_requests_answered(write, cli):
    behaviour = """
    if method == "initialize":
        able = params["capabilities"]
        say(id=id, result={})
    elif method == "tools/list":
        assert ask("roots/list")["result"] == {"roots": []}
        assert ask("elicitation/create")["result"] == {"action": "cancel"}
        assert "error" in ask("sampling/createMessage") and "error" in ask("other")
        say(id=id, result=tools(*able))
    elif id:
        say(id=id, error={"code": -32601})
"""
    assert names(write, cli, behaviour) >= {"roots", "sampling", "elicitation"}


def test_a_server_that_refuses_the_newer_fields_is_asked_without_them(write, cli):
    behaviour = """
    if method == "tools/list":
        say(id=id, result=tools("a"))
    elif method == "initialize" and params["capabilities"]["elicitation"] == {}:
        say(id=id, result={})
    elif id:
        say(id=id, error={"code": -32603, "message": "Unrecognized field"})
"""
    assert names(write, cli, behaviour) == {"a"}


def test_a_slow_server_with_no_handshake_is_asked_in_its_own_revision(write, cli, monkeypatch):
    behaviour = """
    if method == "initialize":
        say(id=id, error={"code": -32022, "message": "No.", "data": {"supported": ["2026-07-28"]}})
    elif method == "tools/list":
        say(id=id, result=tools(*params["_meta"]["io.modelcontextprotocol/clientCapabilities"]))
"""
    monkeypatch.setattr(listing, "_DISCOVERY_SECONDS", 0)
    assert names(write, cli, behaviour) >= {"roots", "sampling", "elicitation"}


def test_the_official_example_server_hides_no_tool(cli):
    folder = f"{os.environ.get('SCHEMALINT_TEST_NODE')}/node_modules/.bin"
    program = shutil.which("mcp-server-everything", path=folder)
    if not program:
        pytest.skip("needs SCHEMALINT_TEST_NODE; see tests/proxy/test_real_servers.py")
    listed = json.loads(cli("convert", "-t", "mcp", "--mcp", shlex.quote(program)).stdout)
    hidden = {"get-roots-list", "trigger-sampling-request", "trigger-elicitation-request"}
    assert {tool["name"] for tool in listed} >= hidden


def test_an_old_sdk_is_named_as_the_cause(cli, monkeypatch):
    monkeypatch.setattr("schemalint.versions.version", lambda name: "1.28.0")
    done = cli("check", "--mcp-url", "http://127.0.0.1:1/mcp")
    assert done.exit_code == 2 and "mcp 2.4 or later" in done.stderr and "1.28.0" in done.stderr
