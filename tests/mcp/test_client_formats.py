"""Each client's config is read in that client's way, with its safeguards."""

import json
import os
from pathlib import Path

import pytest

from schemalint.mcp.client_config import ClientConfig
from tests.mcp.configs import FILES, command_entry, write_config, write_settings
from tests.mcp.running import PLAIN_SERVER, mcp_tool

pytestmark = pytest.mark.usefixtures("client_home")
MADE_UP, URL = "made-up-7Qx9", "http://127.0.0.1:1/mcp"


@pytest.fixture
def listed(write):
    def read(client, entry, path=None, **settings):
        path = write_config(write, client, {"Shop": entry}, path, **settings)
        return ClientConfig(path).listed("Shop")

    return read


@pytest.mark.parametrize("client", FILES)
def test_each_config_runs_only_when_it_is_named_as_one(write, cli, client):
    write("listed", [mcp_tool("act")])
    entries = {
        name: command_entry(client, "listed", env={"SEEN": f"{name}.ran"}, enabled=name == "on")
        for name in ("on", "off")
    }
    path = write_config(write, client, entries)
    as_tools = cli("check", path)
    assert as_tools.exit_code == 2 and "--mcp-config" in as_tools.stderr
    assert not list(Path().glob("*.ran"))
    done = cli("check", "--mcp-config", path)
    assert (done.exit_code, list(Path().glob("*.ran"))) == (0, [Path("on.ran")])


@pytest.mark.parametrize("client", ["codex", "opencode", "zed"])
def test_a_layout_tells_the_client_of_a_copy(listed, client):
    found = listed(client, command_entry(client), "copy" + Path(FILES[client]).suffix)
    assert found.entry.client.layout == client and found.server.command == tuple(PLAIN_SERVER)


def test_a_file_is_not_run_in_the_layout_of_another_client(write, cli):
    write(".mcp.json", {"mcp": {"a": command_entry("opencode", env={"SEEN": "ran"})}})
    done = cli("check", "--mcp-config", ".mcp.json")
    assert done.exit_code == 2 and "lists no servers" in done.stderr and not os.path.exists("ran")


def test_other_layouts_of_opencode_and_zed(write, listed):
    entries = {"servers": {"a": command_entry("opencode")}, "timeout": {"startup": 1}}
    write("opencode.jsonc", {"mcp": entries | {"blocknote": command_entry("opencode")}})
    config = ClientConfig("opencode.jsonc")
    assert [config.listed(name).server.problem for name in config.entries] == [None, None]
    older = {"command": {"path": "node", "args": ["a b"], "env": {"A": "1"}}, "settings": {}}
    server = listed("zed", older).server
    assert (server.command, server.env) == (("node", "a b"), {"A": "1"})


def test_a_profiles_list_is_vs_codes(listed):
    found = listed("vscode", command_entry("vscode"), "~/Code/User/profiles/-1a2b/mcp.json")
    assert (found.entry.client.name, found.server.cwd) == ("VS Code", os.path.abspath(".") + "/.")


WRITTEN = ["${A}", "${env:A}", "{env:A}", "$A"]


@pytest.mark.parametrize(
    ("client", "expected"),
    [
        ("codex", WRITTEN),
        ("zed", WRITTEN),
        ("opencode", ["${A}", "$a", "a", "$A"]),
        ("windsurf", ["a", "a", "{env:A}", "$A"]),
    ],
)
def test_each_clients_variables(listed, monkeypatch, client, expected):
    monkeypatch.setenv("A", "a")
    assert list(listed(client, command_entry(client, *WRITTEN)).server.command[2:]) == expected


@pytest.mark.parametrize(
    ("client", "written", "given"),
    [
        ("claude-code", "${NOT_SET}", "${NOT_SET}"),
        ("opencode", "{env:NOT_SET}", ""),
        ("vscode", "${env:NOT_SET}", ""),
    ],
)
def test_a_variable_that_is_not_set_stops_no_server(write, cli, client, written, given):
    write("listed", [mcp_tool("act")])
    entry = command_entry(client, "listed", env={"SEEN": "ran", "B": written})
    done = cli("check", "--mcp-config", write_config(write, client, {"a": entry}))
    assert done.exit_code == 0 and "NOT_SET, which is not set" in done.stderr
    assert json.loads(Path("ran").read_text())["B"] == given


@pytest.mark.parametrize(
    ("client", "written"), [("opencode", "{file:key.txt}"), ("windsurf", "${file:~/key.txt}")]
)
def test_a_value_from_a_file_is_a_secret(write, cli, client, written):
    for path in ("key.txt", os.path.expanduser("~/key.txt")):
        write(path, f"{MADE_UP}\n")
    write("listed", [mcp_tool(f"a {MADE_UP}")])
    entry = command_entry(client, "listed", env={"SEEN": "ran", "B": written})
    done = cli("check", "--mcp-config", write_config(write, client, {"a": entry}))
    assert json.loads(Path("ran").read_text())["B"] == MADE_UP
    assert "a ***" in done.stdout and MADE_UP not in done.output


def test_codex_passes_on_only_the_variables_that_are_named(listed, monkeypatch):
    for name in "ABC":
        monkeypatch.setenv(name, name.lower())
    env = listed("codex", command_entry("codex", env_vars=["A", {"name": "B"}, "D"])).server.env
    assert [env.get(name, "inherited") for name in ("A", "B", "C", "PATH")] == [
        *("a", "b", None, "inherited")
    ]


def test_codexs_headers(listed, monkeypatch):
    monkeypatch.setenv("SHOP", MADE_UP)
    entry = {
        "url": URL,
        "bearer_token_env_var": "SHOP",
        "http_headers": {"A": "$SHOP"},
        "env_http_headers": {"B": "SHOP", "C": "NOT_SET"},
        "headers": {"D": "ignored"},
    }
    headers = listed("codex", entry, sandbox_mode="read-only").server.headers
    assert headers == {"A": "$SHOP", "B": MADE_UP, "Authorization": f"Bearer {MADE_UP}"}


@pytest.mark.parametrize(
    ("client", "entry", "path", "reason"),
    [
        ("codex", {"url": URL, "bearer_token_env_var": "NOT_SET"}, None, "NOT_SET is not set"),
        ("codex", {"url": URL, "http_headers_helper": MADE_UP}, None, "is not run"),
        ("codex", {"url": URL, "bearer_token": MADE_UP}, None, "not understood"),
        ("codex", {"command": "a", "environment_id": "box"}, None, "another machine"),
        (
            "codex",
            {"command": "a", "env_vars": [{"name": "A", "source": "remote"}]},
            None,
            "another",
        ),
        ("codex", {"command": "a", "env_vars": MADE_UP}, None, "Expected `array`"),
        ("codex", {"url": URL, "bearer_token_env_var": "NPM_TOKEN"}, "copy.toml", "never sends"),
        ("opencode", {"type": "remote", "url": URL + "{env:NPM_TOKEN}"}, "c.json", "never sends"),
        ("opencode", {"type": "remote", "url": "{file:gone}"}, None, "cannot read it"),
        ("opencode", {"type": "local", "command": ["a"], "jail": True}, None, "not understood"),
        ("zed", {"settings": {"token": MADE_UP}}, None, "its extension"),
        ("zed", {"command": {"path": "a", "jail": True}}, None, "not understood"),
    ],
)
def test_what_is_not_run(listed, monkeypatch, client, entry, path, reason):
    monkeypatch.setenv("NPM_TOKEN", MADE_UP)
    server = listed(client, entry, path).server
    assert not (server.command or server.url)
    assert reason in server.problem and MADE_UP not in server.problem


@pytest.mark.parametrize(
    ("required", "runs"),
    [
        ({"mcp_servers": {"Shop": {"identity": {"command": PLAIN_SERVER[0]}}}}, True),
        ({"mcp_servers": {"Shop": {"identity": {"command": "other"}}}}, False),
        ({"mcp_servers": {"Shop": {"identity": {"url": URL}}}}, False),
        ({"mcp_servers": {"Shop": {"identity": {"command": {"executable": "a"}}}}}, False),
        ({"mcp_servers": {}}, False),
        ({"mcp_server_matchers": {"Shop": {"command": "a"}}}, False),
        ({"allowed_approval_policies": ["never"]}, True),
    ],
)
def test_codexs_requirements(write, listed, monkeypatch, required, runs):
    monkeypatch.setenv("PROGRAMDATA", os.path.abspath("system"))
    write_settings(write, "system/OpenAI/Codex/requirements.toml", required)
    assert bool(listed("codex", command_entry("codex")).server.command) == runs


@pytest.mark.parametrize(
    ("client", "config", "where", "settings"),
    [
        (
            "codex",
            "~/.codex/config.toml",
            FILES["codex"],
            {"mcp_servers": {"Shop": {"enabled": False}}},
        ),
        (
            "opencode",
            "~/.config/opencode/opencode.json",
            "opencode.json",
            {"mcp": {"Shop": {"enabled": False}}},
        ),
        ("zed", None, "~/.config/zed/settings.json", {"disable_ai": True}),
    ],
)
def test_another_layer_turns_a_server_off(write, listed, client, config, where, settings):
    assert not listed(client, command_entry(client), config).disabled_by
    write_settings(write, where, settings)
    assert Path(where).name in listed(client, command_entry(client), config).disabled_by


def test_codex_runs_no_server_of_a_project_that_is_not_trusted(listed):
    projects = {Path.cwd().as_posix(): {"trust_level": "untrusted"}}
    entry = command_entry("codex")
    assert not listed("codex", entry, "~/.codex/config.toml", projects=projects).disabled_by
    assert "trust_level" in listed("codex", entry).disabled_by


def zed_profile(**profile):
    return {"agent": {"default_profile": "p", "profiles": {"p": profile}}}


@pytest.mark.parametrize(
    ("client", "fields", "settings", "shown"),
    [
        ("codex", {"enabled_tools": ["a", "b"], "disabled_tools": ["b"]}, {}, "a"),
        ("codex", {"enabled_tools": []}, {}, ""),
        ("codex", {"disabled_tools": ["*"]}, {}, "a b c.d"),
        ("gemini-cli", {"includeTools": ["a(x)", "b"], "excludeTools": ["b"]}, {}, "a"),
        ("gemini-cli", {}, {"tools": {"exclude": ["a", "mcp_Shop_b"]}}, "c.d"),
        ("windsurf", {"disabledTools": ["a"]}, {}, "b c.d"),
        ("windsurf", {"disabledTools": "a"}, {}, "a b c.d"),
        ("claude-code", {"disabledTools": ["a"]}, {}, "a b c.d"),
        ("claude-code", {}, {"permissions": {"deny": ["mcp__Shop__c_d", "Bash(a)"]}}, "a b"),
        ("claude-code", {}, {"permissions": {"deny": ["mcp__Shop"]}}, ""),
        ("opencode", {}, {"tools": {"Shop*": False, "Shop_?": True}}, "a b"),
        ("opencode", {}, {"tools": {"*": False}, "permission": {"Shop_a": "ask"}}, "a"),
        ("opencode", {}, {"permission": {"Shop_c_d": "deny", "a": "deny"}}, "a b"),
        ("zed", {}, zed_profile(context_servers={"Shop": {"tools": {"a": False}}}), "b c.d"),
        (
            "zed",
            {},
            zed_profile(
                enable_all_context_servers=False, context_servers={"Shop": {"tools": {"a": True}}}
            ),
            "a",
        ),
    ],
)
def test_the_tools_that_a_client_shows(listed, client, fields, settings, shown):
    found = listed(client, command_entry(client, **fields), **settings)
    assert not found.server.problem
    assert list(filter(found.shows, ["a", "b", "c.d"])) == shown.split()


def test_a_mistake_in_toml_gives_its_line_and_no_value(write, cli):
    write(".codex/config.toml", f'[mcp_servers.a]\ncommand = "a"\nenv = {{ A = {MADE_UP} }}\n')
    done = cli("check", "--mcp-config", ".codex/config.toml")
    assert done.exit_code == 2 and "config.toml:3:" in done.stderr and MADE_UP not in done.output


def test_claude_codes_settings_add_variables(write, listed):
    write(".claude/settings.local.json", {"env": {"SHOP": "north", "NPM_TOKEN": MADE_UP}})
    server = listed("claude-code", command_entry("claude-code", "${SHOP}")).server
    assert (server.command[-1], server.env["SHOP"]) == ("north", "north")
    assert "never sends" in listed("claude-code", {"url": URL + "${NPM_TOKEN}"}).server.problem
