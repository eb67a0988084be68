"""A client's config is run only as that client would run it."""

import json
import os
from pathlib import Path

import pytest

from schemalint.mcp.client_config import ClientConfig
from tests.mcp.running import PLAIN_SERVER, mcp_tool

PYTHON, SCRIPT = PLAIN_SERVER
GEMINI, VS_CODE = ".gemini/settings.json", ".vscode/mcp.json"
MADE_UP = "made-up-7Qx9"


pytestmark = pytest.mark.usefixtures("client_home")


@pytest.fixture(autouse=True)
def listed(write):
    write("listed", [mcp_tool("act")])


def entry(name, **fields):
    return {"command": PYTHON, "args": [SCRIPT, "listed"], "env": {"SEEN": f"{name}.ran"}} | fields


def started():
    return sorted(path.stem for path in Path().glob("*.ran"))


@pytest.fixture
def check(write, cli):
    """Lists the servers "a" and "b". The settings go in `where`, and `fields` in b's entry."""

    def run(config, where=None, settings=None, *arguments, **fields):
        files = {config: {"mcpServers": {"a": entry("a"), "b": entry("b", **fields)}}}
        if where:
            own = json.dumps(settings).replace("HERE", Path.cwd().as_posix())
            files[where] = files.get(where, {}) | json.loads(own)
        for path, value in files.items():
            write(os.path.expanduser(path), value)
        return cli("check", "--mcp-config", os.path.expanduser(config), *arguments)

    return run


@pytest.mark.parametrize(
    ("config", "where", "settings"),
    [
        ("~/.claude.json", "~/.claude.json", {"projects": {"HERE": {"disabledMcpServers": ["b"]}}}),
        (".mcp.json", "~/.claude.json", {"projects": {"HERE": {"disabledMcpServers": ["b"]}}}),
        (".mcp.json", ".claude/settings.local.json", {"disabledMcpjsonServers": ["b"]}),
        (GEMINI, GEMINI, {"mcp": {"excluded": ["B"], "allowed": []}}),
        (GEMINI, f"~/{GEMINI}", {"mcp": {"allowed": ["a"]}}),
        (GEMINI, "~/.gemini/mcp-server-enablement.json", {"b": {"enabled": False}}),
        ("copy.json", "copy.json", {"mcp": {"excluded": ["b"]}}),
    ],
)
def test_a_disabled_server_runs_only_by_name(check, config, where, settings):
    done = check(config, where, settings)
    assert (done.exit_code, started()) == (0, ["a"]) and "b, which is disabled by" in done.stderr
    check(config, where, settings, "--server", "b")
    assert started() == ["a", "b"]


def test_another_projects_or_clients_list_does_not_count(check, write):
    write(GEMINI, {"mcp": {"excluded": ["b"]}})
    check(".mcp.json", "~/.claude.json", {"projects": {"/other": {"disabledMcpServers": ["b"]}}})
    assert started() == ["a", "b"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"sandboxEnabled": True}, "sandbox"),
        ({"sandbox": {"network": {}}}, "sandbox"),
        ({"network": False}, '"network" may limit it'),
        ({"permissions": {"read": [MADE_UP]}}, '"permissions" may limit it'),
    ],
)
def test_a_limit_that_cannot_be_kept_is_no_pass(check, fields, reason):
    done = check(VS_CODE, **fields)
    assert (done.exit_code, started()) == (2, ["a"])
    assert reason in done.stderr and MADE_UP not in done.output


def test_harmless_settings_stop_nothing(check):
    fields = {"sandboxEnabled": False, "timeout": 5, "autoApprove": ["act"], "//": "Why"}
    assert check(VS_CODE, VS_CODE, {"sandbox": {}, "inputs": []}, **fields).exit_code == 0
    assert started() == ["a", "b"]


@pytest.mark.parametrize(
    ("config", "where", "settings"),
    [
        (".mcp.json", ".claude/settings.json", {"deniedMcpServers": [{"serverName": "b"}]}),
        (".mcp.json", "~/.claude/settings.json", {"allowedMcpServers": []}),
        (
            ".mcp.json",
            ".claude/settings.json",
            {"deniedMcpServers": [{"serverCommand": [*PLAIN_SERVER, "listed"]}]},
        ),
        (
            ".mcp.json",
            ".claude/settings.json",
            {"allowedMcpServers": [{"serverName": "b"}, {"serverCommand": ["other"]}]},
        ),
        (".mcp.json", ".claude/settings.json", {"deniedMcpServers": [{"publisher": "x"}]}),
        (GEMINI, GEMINI, {"mcp": {"excluded": "b"}}),
        (GEMINI, f"~/{GEMINI}", {"tools": {"sandbox": "docker"}}),
        (GEMINI, GEMINI, {"admin": {"mcp": {"enabled": False}}}),
        (VS_CODE, ".vscode/settings.json", {"chat.mcp.access": "none"}),
        ("other.json", "other.json", {"blockedServers": ["b"]}),
    ],
)
def test_a_policy_holds_even_for_a_named_server(check, config, where, settings):
    done = check(config, where, settings, "--server", "b")
    assert (done.exit_code, started()) == (2, []) and "not run, since" in done.stderr


def test_settings_that_cannot_be_read_start_nothing(check, write):
    write(".claude/settings.json", '{"disabledMcpjsonServers": ["b"')
    done = check(".mcp.json")
    assert (done.exit_code, started()) == (2, []) and "settings.json" in done.stderr


def remote(write, config, **fields):
    write(config, {"mcpServers": {"a": {"url": "http://127.0.0.1:1/mcp"} | fields}})
    return ClientConfig(config).listed("a").server


@pytest.mark.parametrize("config", [".mcp.json", "other.json"])
@pytest.mark.parametrize(
    "name", ["ANTHROPIC_API_KEY", "NPM_TOKEN", "AWS_SECRET_ACCESS_KEY", "https_proxy"]
)
@pytest.mark.parametrize(
    "fields",
    [
        {"headers": {"A": "Bearer ${NAME}"}},
        {"url": "http://127.0.0.1:1/${env:NAME:-x}"},
        {"env": {"OTHER": "${NAME}"}, "headers": {"A": "${OTHER}"}},
    ],
)
def test_a_credential_never_goes_to_a_url(write, monkeypatch, config, name, fields):
    monkeypatch.setenv(name, MADE_UP)
    server = remote(write, config, **json.loads(json.dumps(fields).replace("NAME", name)))
    assert not (server.url or server.headers) and f"never sends {name}" in server.problem


def test_other_variables_do_go_to_a_url(write, monkeypatch):
    monkeypatch.setenv("API_KEY", MADE_UP)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    fields = {"url": "${ANTHROPIC_BASE_URL}/mcp", "headers": {"A": "${API_KEY}"}}
    assert remote(write, ".mcp.json", **fields).headers == {"A": MADE_UP}
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://me:word@127.0.0.1:1")
    assert "never sends" in remote(write, ".mcp.json", **fields).problem


def test_claude_code_reads_no_env_file(write):
    write(".env", f"IN_FILE={MADE_UP}")
    server = remote(write, ".mcp.json", envFile=".env", headers={"A": "${IN_FILE}"})
    assert server.headers == {"A": "${IN_FILE}"}


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (".mcp.json", [MADE_UP, "blue", MADE_UP, "$NPM_TOKEN"]),
        (GEMINI, [None, "blue", MADE_UP, MADE_UP]),
        ("claude_desktop_config.json", [None, None, "${NPM_TOKEN}", "$NPM_TOKEN"]),
    ],
)
def test_what_a_command_inherits(check, monkeypatch, config, expected):
    monkeypatch.setenv("NPM_TOKEN", MADE_UP)
    monkeypatch.setenv("COLOUR", "blue")
    check(config, env={"SEEN": "b.ran", "BRACES": "${NPM_TOKEN}", "BARE": "$NPM_TOKEN"})
    seen = json.loads(Path("b.ran").read_text())
    assert [seen.get(name) for name in ("NPM_TOKEN", "COLOUR", "BRACES", "BARE")] == expected
