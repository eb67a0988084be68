import json
import shlex

import pytest

from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import STRING, closed, obj, tool

SCHEMAS = {
    "plain": closed(a=STRING),
    "open": obj(a=STRING),
    "ajar": obj(b=STRING),
    "bounded": closed(a={"type": "integer", "minimum": 1}),
    "a|*b*": obj(a={"$ref": "#/nowhere"}),
}


@pytest.fixture
def compat(write, cli):
    write("a.json", [tool(schema, name) for name, schema in SCHEMAS.items()])
    return lambda *arguments: cli("compat", *arguments).stdout


def test_each_tool_has_a_status(compat):
    rows = json.loads(compat("-t", "anthropic-strict", "--format", "json"))["tools"]
    statuses = [row["targets"]["anthropic-strict"]["status"] for row in rows]
    assert statuses == ["as-is", "converted", "converted", "local-checks", "cannot"]


def test_a_row_for_each_target_and_then_the_tools_that_need_attention(compat):
    title, table, cannot, weakened, converted = compat("-t", "anthropic-strict,mcp").split("\n\n")
    assert title == "5 tools in 1 file"
    assert table.splitlines()[1].split()[:7] == [
        "anthropic-strict",
        "cannot",
        "send",
        "1",
        "2",
        "1",
        "1",
    ]
    assert cannot.startswith("Cannot be sent\n  a|*b*\n    - anthropic-strict, mcp: ")
    assert weakened.endswith(
        '\n  bounded\n    - anthropic-strict: moved "minimum" to the description (at /properties/a)'
    )
    assert "\n  open, ajar\n    - anthropic-strict: an object without" in converted
    assert "plain" not in cannot + weakened + converted


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_a_tool_may_have_no_schema(write, cli, form):
    write("a.json", [{"type": "function", "function": {"name": "ping"}}])
    result = cli("compat", "--format", form)
    assert result.exit_code == 0
    assert "ping" in result.stdout


def test_a_tool_that_may_be_refused_is_not_fine_as_it_is(compat):
    rows = json.loads(compat("-t", "bedrock-strict,anthropic-strict", "--format", "json"))["tools"]
    for row in rows:
        assert len({cell["status"] for cell in row["targets"].values()}) == 1, row


def test_it_fits_100_columns(compat, write):
    write(f"{'f' * 120}.json", [tool(obj(**{"k" * 300: {"$ref": "#/x"}}), "n" * 200), tool(obj())])
    assert max(map(len, compat().splitlines())) <= 100


def test_markdown_has_the_same(compat):
    shown = compat("-t", "mcp", "--format", "markdown")
    assert "| `mcp` | cannot send | 4 | - | - | 1 |" in shown
    assert "#### Cannot be sent\n\n- <code>a&#124;&#42;b&#42;</code>\n  - mcp: " in shown


def test_it_judges_the_request_as_a_whole_and_gives_its_size(write, cli):
    write("a.json", [tool(obj(a=STRING), f"t{n}") for n in range(129)])
    arguments = ("-t", "openai", "-t", "anthropic")
    request = json.loads(cli("compat", *arguments, "--format", "json").stdout)["request"]
    sent = json.loads(cli("convert", "-t", "anthropic").stdout)
    size = len(json.dumps(sent, separators=",:"))
    assert request["anthropic"] == {"status": "as-is", "bytes": size}
    assert request["openai"]["status"] == "cannot" and "128" in request["openai"]["reason"]
    shown = cli("compat", *arguments).stdout
    assert "openai     cannot send    129" in shown and f"{size:,}\n" in shown
    assert "Cannot be sent\n  all the tools in one request\n    - openai: " in shown


def test_a_tool_whose_constraint_a_client_drops_does_not_work_as_it_is(write, cli):
    write("a.json", [tool(obj(a=STRING | {"maxLength": 5}))])
    request = json.loads(cli("compat", "-t", "codex,openai", "--format", "json").stdout)["request"]
    assert (request["codex"]["status"], request["openai"]["status"]) == ("local-checks", "as-is")


def test_a_budget_that_only_the_whole_request_passes_is_explained(write, cli):
    write("a.json", [tool(closed(a=STRING), f"t{n}") for n in range(30)])
    shown = cli("compat", "-t", "anthropic-strict").stdout
    assert "all the tools in one request\n    - anthropic-strict: sent without strict" in shown


def test_servers_are_called_servers_and_get_advice_that_fits(write, cli):
    write("listed", [mcp_tool("a", obj()), mcp_tool("b", obj())])
    entry = f"command = {[*PLAIN_SERVER, 'listed']}"
    write("schemalint.toml", f"[servers.one]\n{entry}\n[servers.two]\n{entry}")
    shown = cli("compat", "-t", "anthropic").stdout
    servers = json.loads(cli("compat", "-t", "openai", "--format", "json").stdout)["servers"]
    assert [(each["server"], each["tools"]) for each in servers] == [
        ("<mcp one>", 2),
        ("<mcp two>", 2),
    ]
    assert shown.startswith("4 tools in 2 servers\n") and "file" not in shown
    assert f"<mcp one> 2 {servers[0]['bytes']}" in " ".join(shown.split())
    assert "same name" in shown and "Namespace" not in shown
    write("a.json", tool(obj()))
    checked = cli("check", "a.json", "--mcp", shlex.join([*PLAIN_SERVER, "listed"])).stdout
    assert "Checked 3 tools in 1 file and 1 server" in checked
