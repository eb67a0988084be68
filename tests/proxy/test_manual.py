"""The examples in docs/mcp.md, with stand-ins for the servers that they name."""

import json
import os
import re
import shlex
import sys

import anyio
import pytest
import yaml
from mcp import Client, StdioServerParameters

from tests.mcp.running import PLAIN_SERVER, mcp_tool, web_server
from tests.support import INTEGER, ROOT, STRING, obj

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are shell scripts")
PAGE = (ROOT / "docs/mcp.md").read_text(encoding="utf-8")
EITHER = obj(id=INTEGER, title=STRING) | {"oneOf": [{"required": ["id"]}, {"required": ["title"]}]}


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


@pytest.fixture(autouse=True)
def programs(write, monkeypatch):
    for name, command in {
        "node": PLAIN_SERVER,
        "schemalint": [sys.executable, "-m", "schemalint"],
    }.items():
        write(f"bin/{name}", f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n').chmod(0o755)
    monkeypatch.setenv("PATH", os.path.abspath("bin"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("TRACKER_KEY", "open-sesame")
    write(".gitignore", "*.js")  # built files, so no finding points into them
    write("notes.js", [mcp_tool("add_note", obj(text=STRING))])
    write("tracker.js", [mcp_tool("find_issue", EITHER)])


def test_from_the_providers_error_to_a_working_call(write, cli):
    def run(block):
        command, expected = block.split("\n", 1)
        shown = cli(*shlex.split(command)[2:]).stdout
        assert re.sub(r'"[^"]*/schemalint"', '"/usr/local/bin/schemalint"', shown) == expected
        return shown

    explain, check = blocks("shell-session")
    write(".mcp.json", config := json.loads(blocks("json")[0]))
    config["mcpServers"] |= json.loads("{" + run(explain).split("\n\n")[-2] + "}")
    write(".mcp.json", config)
    run(check)

    async def call(*each):
        entry = config["mcpServers"]["tracker"] | {"env": dict(os.environ)}
        async with Client(StdioServerParameters(**entry), read_timeout_seconds=60) as client:
            return [await client.call_tool("find_issue", arguments) for arguments in each]

    found, both = anyio.run(call, {"id": 7}, {"id": 7, "title": "Both"})
    assert json.loads(found.content[0].text)["arguments"] == {"id": 7}
    assert json.loads(both.content[0].text)["arguments"] == {"id": 7, "title": "Both"}


def test_the_servers_at_a_url(write, cli):
    with web_server() as (address, _):
        for name, text in {
            ".mcp.json": blocks("json")[1],
            "schemalint.toml": blocks("toml")[0],
        }.items():
            write(
                name,
                text.replace("https://tracker.example", address).replace("your-key", "open-sesame"),
            )
        proxied = cli("check", "--mcp-config", ".mcp.json", "-t", "anthropic")
        listed = cli("check", "--format", "json")
    assert proxied.exit_code == 0 and "4 tools" in proxied.stdout
    assert json.loads(listed.stdout)["summary"]["tools"] == 5


def test_the_arguments_for_the_hook_and_the_action(write, cli):
    hook, action = map(yaml.safe_load, blocks("yaml"))
    arguments = hook["repos"][0]["hooks"][0]["args"]
    assert shlex.split(action["steps"][-1]["with"]["args"]) == arguments
    write("notes.js", [mcp_tool("add.note")])
    [name] = {
        f["file"]
        for f in json.loads(cli("check", "--format", "json", *arguments).stdout)["findings"]
    }
    assert f"`{name}`" in PAGE
