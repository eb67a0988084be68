"""The servers of a client's config are checked as the one request that the client sends."""

import pytest

from tests.mcp.configs import FILES, command_entry, write_config
from tests.mcp.running import mcp_tool
from tests.support import STRING, obj

pytestmark = pytest.mark.usefixtures("client_home")


@pytest.fixture
def errors(write, findings):
    def run(client, names_by_server, *options, **fields):
        entries = {}
        for server, names in names_by_server.items():
            write(f"{server}.list", [mcp_tool(name, title=str(n)) for n, name in enumerate(names)])
            entries[server] = command_entry(client, f"{server}.list", **fields)
        found = findings("--mcp-config", write_config(write, client, entries), *options)
        return [finding for finding in found if finding["severity"] == "error"]

    return run


def numbered(count):
    return [f"t{number}" for number in range(count)]


def test_too_many_tools_are_reported_by_server(errors):
    servers = {"a": numbered(50), "b": numbered(80), "c": numbered(6)}
    [found] = errors("claude-code", servers, "-t", "openai")
    assert (found["file"], found["tool"]) == ("<mcp b>", None)
    assert found["subject"] == "136 tools: 80 in <mcp b>, 50 in <mcp a> and 6 in <mcp c>"


def test_disabled_tools_are_neither_counted_nor_checked(errors):
    servers = {"a": [*numbered(50), "a b"], "b": numbered(51)}
    assert {f["rule"] for f in errors("windsurf", servers)} == {"invalid-name", "too-many-tools"}
    assert errors("windsurf", servers, disabledTools=["a b", "t50"]) == []


@pytest.mark.parametrize("client", FILES)
def test_two_servers_may_have_a_tool_of_one_name(errors, client):
    assert errors(client, {"a": ["find"], "b": ["find"]}, "-t", "anthropic") == []
    [found] = errors(client, {"a": ["find"], "b": ["find", "find"]}, "-t", "anthropic")
    assert (found["rule"], found["file"]) == ("duplicate-name", "<mcp b>")


@pytest.mark.parametrize(
    ("client", "prefix"), [("claude-code", "mcp__my_shop__"), ("opencode", "my_shop_")]
)
def test_a_name_is_as_long_as_the_client_makes_it(errors, client, prefix):
    fits = "t" * (64 - len(prefix))
    [found] = errors(client, {"my shop": [fits, f"{fits}t"]}, "-t", "bedrock")
    assert found["tool"] == f"{fits}t" and f'"{prefix}"' in found["message"]


@pytest.mark.parametrize("client", ["codex", "gemini-cli", "vscode"])
def test_no_provider_sees_a_name_that_the_client_mends(errors, client):
    assert errors(client, {"a": ["t" * 70, "a.b"]}, "-t", "bedrock") == []


def test_the_projects_prefix_goes_before_the_clients(write, errors):
    write("schemalint.toml", 'name-prefix = "x_"')
    assert errors("claude-code", {"shop": ["t" * 62]}, "-t", "bedrock") == []


def test_respelt_names_collide_only_within_a_server(errors):
    assert errors("opencode", {"a": ["x.y"], "b": ["x_y"]}) == []
    [found] = errors("opencode", {"a": ["x"], "b": ["x.y", "x_y"]})
    assert (found["rule"], found["file"]) == ("duplicate-name", "<mcp b>")


@pytest.mark.parametrize("client", sorted(FILES.keys() - {"zed"}))
def test_the_clients_target_applies_unless_others_are_named(write, cli, client):
    write("listed", [mcp_tool("act")])
    path = write_config(write, client, {"a": command_entry(client, "listed")})
    assert cli("check", "--mcp-config", path).stdout.startswith(client)
    assert cli("check", "--mcp-config", path, "-t", "xai").stdout.startswith("xai  0")


@pytest.mark.parametrize("client", FILES)
def test_names_that_collide_across_servers(errors, client):
    found = errors(client, {"a": ["b_c"], "a_b": ["c", "d"]})
    expected = (
        [("duplicate-name", "<mcp a_b>", "c")] if client in ("gemini-cli", "opencode") else []
    )
    assert [(f["rule"], f["file"], f["tool"]) for f in found] == expected
    assert all('"b_c" of <mcp a>' in f["message"] for f in found)


def test_no_provider_sees_what_codex_mends_in_a_schema(write, findings):
    schema = obj(tags={"type": "array"}, word=STRING | {"pattern": r"^\p{L}+$"})
    write("listed", [mcp_tool("act", schema)])
    for client, refusals in (("codex", 0), ("zed", 2)):
        path = write_config(write, client, {"a": command_entry(client, "listed")})
        assert [f["severity"] for f in findings("--mcp-config", path)].count("error") == refusals


def test_advice_on_a_dropped_constraint_keeps_it_on_the_server(write, findings):
    write("listed", [mcp_tool("act", obj(word=STRING | {"maxLength": 9}))])
    path = write_config(write, "codex", {"a": command_entry("codex", "listed")})
    [found] = [f for f in findings("--mcp-config", path) if f["keyword"] == "maxLength"]
    assert found["help"] == (
        "say it in the description too, or let `schemalint proxy` move it to the description"
    )
