"""Servers in a client's config, and in the project's."""

import json
import os
import shlex
from pathlib import Path

import pytest

from schemalint.mcp.client_config import ClientConfig
from tests.mcp.running import PLAIN_SERVER, mcp_tool

PYTHON, SCRIPT = PLAIN_SERVER


def plain(*arguments, **fields):
    return {"command": PYTHON, "args": [SCRIPT, *arguments], **fields}


def seen(folder="."):
    return json.loads(Path(folder, "seen").read_text())


def files_with_errors(done):
    findings = json.loads(done.stdout)["findings"]
    return sorted({f["file"] for f in findings if f["severity"] == "error"})


@pytest.fixture
def check(write, cli):
    write("bad.json", [mcp_tool("a.b")])
    return lambda *arguments: cli("check", "--format", "json", *arguments)


@pytest.mark.parametrize(
    "around",
    [
        lambda servers: {"mcpServers": servers, "preferences": {}},
        lambda servers: {"servers": servers, "inputs": []},
        lambda servers: {"editor.tabSize": 2, "mcp": {"servers": servers}},
        lambda servers: {"projects": {Path.cwd().as_posix(): {"mcpServers": servers}, "/x": {}}},
    ],
)
def test_each_clients_layout(write, check, around):
    servers = {
        "one": plain("bad.json", autoApprove=[]),
        "two": plain("bad.json", type="stdio"),
        "off": plain("bad.json", disabled=True),
        "no tools": plain(),
    }
    write("client.json", around(servers))
    done = check("--mcp-config", "client.json")
    assert (done.exit_code, files_with_errors(done)) == (1, ["<mcp one>", "<mcp two>"])
    assert "off, which is disabled" in done.stderr
    assert files_with_errors(check("--mcp-config", "client.json", "--server", "off")) == [
        "<mcp off>"
    ]
    assert 'did you mean "two"' in check("--mcp-config", "client.json", "--server", "twoo").stderr


def test_variables_comments_and_an_env_file(write, check, monkeypatch):
    monkeypatch.setenv("A", "from outside")
    monkeypatch.setenv("MCP_INPUT_API_KEY", "typed")
    arguments = {
        "${A}": "from outside",
        "${env:A}/${A:-x}": "from outside/from outside",
        "${NOT_SET_HERE:-a default}": "a default",
        "${input:api-key}${input:port}": "typed80",
        "${workspaceFolder}${/}x": os.path.abspath("app/x"),
        "${workspaceFolderBasename}": "app",
        "${userHome}": os.path.expanduser("~"),
        "Authorization:${OWN}": "Authorization:from outside!",  # as mcp-remote is given it
        "$A ${1} ${A%x}": "$A ${1} ${A%x}",
    }
    env = {"SEEN": "seen", "OWN": "${A}!", "A": None, "PORT": 80, "B": "wins"}
    inputs = [{"id": "api-key", "password": True}, {"id": "port", "default": "80"}]
    config = {"inputs": inputs, "servers": {"a": plain(*arguments, env=env, envFile=".env")}}
    write("app/.env", '\ufeff# Keys\r\nexport C="x y" # why\r\nB=loses\r\n')
    write("app/.vscode/mcp.json", f"\ufeff// Servers\r\n{json.dumps(config)[:-1]}, /* more */ }}")
    check("--mcp-config", "app/.vscode/mcp.json")
    got = seen("app")
    assert (got["args"], got["cwd"]) == (list(arguments.values()), os.path.abspath("app"))
    assert [got.get(name) for name in ("A", "B", "C", "PORT")] == [None, "wins", "x y", "80"]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"command": "npx -y a"}, ("npx", "-y", "a")),
        ({"command": "npx -y", "args": ["a b"]}, ("npx", "-y", "a b")),
        ({"command": r"C:\Program Files\a.exe", "args": []}, (r"C:\Program Files\a.exe",)),
        ({"command": r"C:\Program Files\My App\a.exe"}, (r"C:\Program Files\My App\a.exe",)),
        ({"command": "/opt/my app/a", "args": ["b"]}, ("/opt/my app/a", "b")),
    ],
)
def test_a_command_is_a_path_or_a_whole_line(write, entry, words):
    write("c.json", {"mcpServers": {"a": entry}})
    assert ClientConfig("c.json").listed("a").server.command == words


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (plain(env={"A": "hunter2 ${NOT_SET_HERE}"}), "NOT_SET_HERE is not set"),
        (plain("${input:my-key}"), "MCP_INPUT_MY_KEY, which stands for ${input:my-key},"),
        (plain("${command:pick}"), "only the editor knows"),
        (plain(envFile="none.env"), "none.env: cannot read it"),
        (plain(cwd="nowhere"), "nowhere"),
        (plain(env={"A": ["hunter2"]}), "$.env"),
        (plain(env={"A": "hunter2\0"}), "cannot start"),
        ({"url": "ws://127.0.0.1:0/hunter2", "type": "ws"}, 'not "ws"'),
        ({"url": "hunter2"}, "not a valid http or https URL"),
        ({"url": "http://127.0.0.1:0", "headersHelper": "hunter2"}, "is not run"),
        ("hunter2", 'either "command" or "url"'),
    ],
)
def test_one_faulty_entry_fails_the_run_but_the_others_are_read(write, check, entry, message):
    write("c.json", {"mcpServers": {"faulty": entry, "sound": plain("bad.json")}})
    done = check("--mcp-config", "c.json")
    assert (done.exit_code, files_with_errors(done)) == (2, ["<mcp sound>"])
    assert "<mcp faulty>" in done.stderr and message in done.stderr and "hunter2" not in done.output


@pytest.mark.parametrize("path", ["mcp.json", "."])
def test_a_list_met_as_a_path_gets_a_hint_and_is_never_run(write, cli, path):
    write("mcp.json", {"mcpServers": {"a": plain(env={"SEEN": "seen", "KEY": "hunter2"})}})
    done = cli("check", path)
    assert done.exit_code == 2 and "--mcp-config mcp.json" in done.stderr
    assert not os.path.exists("seen") and "hunter2" not in done.output


def test_the_projects_own_servers(write, check, monkeypatch):
    line = json.dumps(f"SEEN=seen {shlex.join(PLAIN_SERVER)} bad.json")
    words = json.dumps([*PLAIN_SERVER, "bad.json"])
    config = (
        f'[servers.a]\ncommand = {line}\nenv = {{ B = "${{A}}" }}\n[servers.b]\ncommand = {words}'
    )
    write("schemalint.toml", config)
    monkeypatch.setenv("A", "1")
    assert files_with_errors(check("bad.json")) == ["bad.json"] and not os.path.exists("seen")
    assert files_with_errors(check()) == ["<mcp a>", "<mcp b>", "bad.json"] and seen()["B"] == "1"
    monkeypatch.chdir(write("below/x", "").parent)
    assert files_with_errors(check("--server", "b")) == ["<mcp b>"]


def test_a_config_in_a_folder_that_is_checked_starts_nothing(write, check):
    line = json.dumps(f"SEEN={os.path.abspath('seen')} {shlex.join(PLAIN_SERVER)}")
    write("vendored/schemalint.toml", f"[servers.a]\ncommand = {line}")
    write("vendored/a.json", [mcp_tool("a")])
    assert (check().exit_code, check("vendored").exit_code) == (2, 2)
    assert not os.path.exists("seen")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('command = "a"\nurl = "b"', 'either "command" or "url"'),
        ('command = "a"\nenviron = {}', "environ"),
        ('command = "a"\nheaders = { A = "hunter2" }', '"headers"'),
        ('url = "http://127.0.0.1:0"\nheaders = { A = hunter2 }', "line 3"),
    ],
)
def test_a_mistake_in_the_projects_config(write, check, table, message):
    write("schemalint.toml", f"[servers.a]\n{table}\n")
    done = check()
    assert done.exit_code == 2 and message in done.stderr and "hunter2" not in done.output


def test_a_name_that_is_too_long_only_with_the_clients_prefix_is_explained(write, cli):
    write("a.json", [mcp_tool("short"), mcp_tool("t" * 60)])
    write("list.json", {"mcpServers": {"my shop": plain("a.json")}})
    error = "Invalid 'tools[7].function.name': string too long. Expected a string with maximum length 64"
    result = cli("explain", error, "--mcp-config", "list.json", "--format", "json")
    [found] = json.loads(result.stdout)["findings"]
    assert found["tool"] == "t" * 60 and '"mcp__my_shop__"' in found["message"]
