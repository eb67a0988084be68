"""The real clients take the entry that `explain` prints, and show the tools that `check` counts."""

import json
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from unittest import mock

import pytest
import rtoml

from tests.clients import harness
from tests.mcp.running import environment, mcp_tool
from tests.support import ROOT, obj

FILES = {
    "codex": (".codex/config.toml", "mcp_servers"),
    "gemini-cli": (".gemini/settings.json", "mcpServers"),
    "opencode": (".config/opencode/opencode.json", "mcp"),
}
ERROR = "Invalid schema for function 'act': array schema missing items."


def with_a_tool_disabled(client, settings):
    entry = settings[FILES[client][1]]["s"]
    entry["environment" if client == "opencode" else "env"] = {"PYTHONPATH": str(ROOT)}
    if client == "opencode":
        settings["permission"]["s_is_off"] = "deny"
    else:
        entry["disabled_tools" if client == "codex" else "excludeTools"] = ["is.off"]
    return settings


def set_up_and_cure(client, set_up, setup):
    launch = set_up(setup)
    path, key = setup.home / FILES[client][0], FILES[client][1]
    language = rtoml if client == "codex" else json
    settings = with_a_tool_disabled(client, language.loads(path.read_text()))
    path.write_text(language.dumps(settings))
    command = [sys.executable, "-m", "schemalint", "explain", ERROR, "--mcp-config", str(path)]
    env = environment() | {"HOME": str(setup.home)}
    shown = subprocess.check_output(command, cwd=setup.home / "work", env=env, text=True)
    assert "Searched 1 tool." in shown
    text = shown.split("with this:\n\n")[1].split("\n\n")[0]
    settings[key] = rtoml.loads(text)[key] if client == "codex" else json.loads(f"{{{text}}}")
    path.write_text(language.dumps(settings))
    return launch


def set_up_twice(client, set_up, setup):
    launch = set_up(setup)
    path, key = setup.home / FILES[client][0], FILES[client][1]
    settings = json.loads(path.read_text())
    settings[key]["s_b"] = settings[key]["s"]
    if client == "gemini-cli":
        settings["tools"]["core"].append("mcp_s_b_*")
    path.write_text(json.dumps(settings))
    return launch


@contextmanager
def changed(change, client, url):
    set_up = partial(change, client, harness.CLIENTS[client])
    with mock.patch.dict(harness.CLIENTS, {client: set_up}):
        yield url


@pytest.mark.slow
@pytest.mark.parametrize("client", FILES)
def test_the_pasted_entry_mends_the_tool_and_keeps_another_disabled(client):
    tools = [mcp_tool("act", obj(tags={"type": "array"})), mcp_tool("is.off")]
    run = harness.run(client, tools, between=partial(changed, set_up_and_cure, client))
    [seen] = [tool for tool in run.tools if tool.name.endswith(("act", "off"))]
    assert seen.name.endswith("act") and "items" in seen.schema["properties"]["tags"], run.output


@pytest.mark.slow
@pytest.mark.parametrize("client", ["gemini-cli", "opencode"])
def test_a_tool_is_lost_when_two_servers_names_collide(client):
    tools = [mcp_tool("b_c"), mcp_tool("c")]
    run = harness.run(client, tools, between=partial(changed, set_up_twice, client))
    names = sorted(tool.name.removeprefix("mcp_") for tool in run.tools)
    assert names == ["s_b_b_c", "s_b_c", "s_c"], run.output
