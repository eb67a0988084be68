"""`explain` ends in something to do."""

import json
import os
import shlex

import pytest
import rtoml

from schemalint.mcp.client_config import ClientConfig
from tests.mcp.configs import FILES, command_entry, write_config
from tests.mcp.running import KEY, PLAIN_SERVER, mcp_tool, web_server
from tests.support import INTEGER, ROOT, STRING, obj, tool

pytestmark = pytest.mark.usefixtures("client_home")
LIST = {"type": "array"}
NO_ITEMS = "Invalid schema for function 'act': array schema missing items."
MADE_UP = "made-up-7Qx9"


@pytest.fixture
def explain(cli):
    return lambda *arguments: json.loads(cli("explain", *arguments, "--format", "json").stdout)


def first(answer):
    finding = answer["findings"][0]
    return finding["targets"], finding["rule"], finding["pointer"]


@pytest.mark.parametrize("error", ["400 Bad Request", "Provider returned error", "Oh dear."])
def test_a_vague_error_gets_what_check_finds(write, cli, explain, error):
    write("a.json", [tool(obj(), "good"), tool(obj(tags=LIST))])
    answer = explain(error, "a.json", "-t", "openai")
    assert first(answer) == (["openai"], "array-without-items", "/properties/tags")
    done = cli("explain", error, "a.json", "-t", "openai")
    assert not answer["certain"] and "likely" in done.stdout and "may not be" not in done.stdout


def test_a_vague_error_does_not_take_two_files_for_one_request(write, explain):
    for name in "ab":
        write(f"{name}.json", [tool(obj()), tool(obj(), name)])
    assert explain("400 Bad Request", ".", "-t", "anthropic")["findings"] == []


def test_a_plain_word_of_the_error_is_not_the_keyword_at_fault(write, explain):
    write("a.json", tool(obj(a={"not": STRING})))
    assert explain("Schema keyword 'zork' is not supported", "a.json")["findings"] == []


def test_an_output_schema_in_an_old_draft_gets_an_entry(write, explain):
    output = obj(a=STRING) | {"$schema": "http://json-schema.org/draft-07/schema#"}
    write("listed", [mcp_tool("act", outputSchema=output)])
    path = write_config(write, "claude-desktop", {"shop": command_entry("", "listed")})
    error = "has an invalid outputSchema: JSON Schema declares an unsupported dialect"
    [cure] = explain(error, "--mcp-config", path)["entries"]
    assert "--exclude" not in cure["text"]


def test_an_error_of_another_kind_is_not_put_down_to_a_tool(write, cli):
    write("bad.json", tool(obj(tags=LIST)))
    write("good.json", tool(obj()))
    bad, good = (
        cli("explain", "429: Rate limit reached", path, "-t", "openai")
        for path in ("bad.json", "good.json")
    )
    assert (bad.exit_code, good.exit_code) == (1, 1) and "may not be about tools" in good.stdout
    assert "another cause" in bad.stdout and "may not be about tools" not in bad.stdout


ROOT_UNION = "input_schema does not support oneOf, allOf, or anyOf at the top level"
NOT_AN_OBJECT = """schema must be a JSON Schema of 'type: "object"', got 'type: null'."""


@pytest.mark.parametrize(
    ("error", "model", "options", "target"),
    [
        (NOT_AN_OBJECT + " https://api.deepseek.com/chat/completions", "m", [], "deepseek"),
        (NOT_AN_OBJECT, "deepseek-chat", [], "deepseek"),
        (NOT_AN_OBJECT, "gpt-5", [], "openai"),
        (NOT_AN_OBJECT, "gpt-5", ["-t", "xai"], "xai"),
        (f"An error occurred (ValidationException): {NOT_AN_OBJECT}", "m", [], "bedrock"),
        (f"litellm.BadRequestError: BedrockException - {ROOT_UNION}", "m", [], "bedrock"),
    ],
)
def test_the_provider_that_is_shown_goes_first(write, explain, error, model, options, target):
    function = {"name": "act", "parameters": {"anyOf": [obj(a=STRING), obj(b=STRING)]}}
    if ROOT_UNION in error:
        function["parameters"]["type"] = "object"
    tools = [{"type": "function", "function": function}]
    write("a.json", {"model": model, "messages": [], "tools": tools})
    assert first(explain(error, "a.json", *options))[0] == [target]


def test_a_server_that_is_named_after_a_provider_is_no_sign_of_it(explain):
    assert explain(NO_ITEMS.replace("act", "mcp__bedrock__act"))["sender"] == []


@pytest.mark.parametrize(
    ("error", "tools", "options", "rule"),
    [
        (
            "Invalid schema for function 'act': In context=('properties', 'n'), 'minimum' is not permitted.",
            {"name": "act", "parameters": obj(n=INTEGER | {"minimum": 1})},
            [],
            "unsupported-keyword",
        ),
        (
            "Invalid 'tools': array too long. Expected an array with maximum length 20, but got an array with length 21 instead.",
            [tool(obj(), f"t{n}") for n in range(21)],
            [],
            "too-many-tools",
        ),
        (
            "Invalid 'tools[0].function.name': string does not match pattern. Expected a string that matches the pattern '^[a-z_]+$'.",
            tool(obj(), "a-b"),
            [],
            "invalid-name",
        ),
        (NO_ITEMS, tool(obj(tags=LIST)), ["-t", "anthropic"], "array-without-items"),
        (
            "Our gateway says: multipleOf is not supported",
            tool(obj(n=INTEGER | {"multipleOf": 2})),
            ["-t", "anthropic"],
            "unsupported-keyword",
        ),
    ],
)
def test_a_contradiction_comes_with_the_target_file_that_ends_it(
    write, cli, explain, findings, error, tools, options, rule
):
    write("a.json", tools)
    answer = explain(error, "a.json", *options)
    assert "contradicts" in cli("explain", error, "a.json", *options).stdout
    write("mine.toml", answer["target_file"])

    def refusals(target):
        return [
            f
            for f in findings("a.json", "-t", target)
            if f["rule"] == rule and f["severity"] == "error"
        ]

    assert not refusals(first(answer)[0][0])
    assert [f["path"] for f in refusals("mine.toml")] == [answer["findings"][0]["path"]]


def test_what_the_facts_foresee_is_no_contradiction(write, explain):
    write("a.json", tool(obj(tags=LIST)))
    answer = explain(NO_ITEMS, "a.json", "-t", "openai")
    assert answer["certain"] and answer["target_file"] is None


def pasted(client, text):
    return rtoml.loads(text)["mcp_servers"] if client == "codex" else json.loads(f"{{{text}}}")


@pytest.mark.slow
@pytest.mark.parametrize("client", FILES)
def test_the_entry_to_paste_cures_the_error(write, cli, explain, client):
    write("listed", [mcp_tool("act", obj(tags=LIST))])
    entry = command_entry(client, "listed", env={"PYTHONPATH": str(ROOT)}, timeout=9)
    path = write_config(write, client, {"my shop": entry})
    [cure] = explain(NO_ITEMS, "--mcp-config", path)["entries"]
    assert cure["text"] in cli("explain", NO_ITEMS, "--mcp-config", path).stdout
    write_config(write, client, entries := pasted(client, cure["text"]))
    listed = ClientConfig(path).listed("my shop")
    command = listed.server.command
    assert os.path.isabs(command[0]) and entries["my shop"]["timeout"] == 9
    assert client == "zed" or command[command.index("-t") + 1].startswith(f"{client},")
    assert not listed.use.prefix or listed.use.prefix in command
    done = cli("check", "--mcp-config", path, "-t", "openai")
    assert done.exit_code == 0 and "Checked 1 tool" in done.stdout, done.output


@pytest.mark.slow
@pytest.mark.parametrize("client", ["claude-code", "codex", "opencode"])
def test_the_entry_for_a_server_at_a_url(write, cli, explain, monkeypatch, client):
    monkeypatch.setenv("SHOP_KEY", KEY.split()[-1])
    fields = {
        "claude-code": {"type": "http", "headers": {"Authorization": "Bearer ${SHOP_KEY}"}},
        "codex": {"bearer_token_env_var": "SHOP_KEY", "env_http_headers": {"A": "NOT_SET"}},
        "opencode": {"type": "remote", "headers": {"Authorization": "Bearer {env:SHOP_KEY}"}},
    }[client]
    with web_server() as (address, _):
        path = write_config(write, client, {"shop": {"url": f"{address}/mcp"} | fields})
        before = cli("check", "--mcp-config", path, "-t", "gemini-openapi")
        [cure] = explain("Request contains an invalid argument", "--mcp-config", path)["entries"]
        assert "***" not in cure["text"] and "sesame" not in cure["text"]
        write_config(write, client, pasted(client, cure["text"]))
        after = cli("check", "--mcp-config", path, "-t", "gemini-openapi")
    assert (before.exit_code, after.exit_code) == (1, 0), after.output


@pytest.mark.parametrize("client", ["claude-code", "codex", "opencode", "zed"])
@pytest.mark.parametrize("form", ["text", "json"])
def test_an_entry_shows_no_value_that_may_be_a_secret(write, cli, monkeypatch, client, form):
    monkeypatch.setenv("SHOP", MADE_UP + "0")
    write("listed", [mcp_tool("act", obj(tags=LIST))])
    arguments = [
        f"{MADE_UP}1",
        f"--id={MADE_UP}2",
        "--token",
        "sesame",
        "--auth",
        "sesame",
        "Authorization: sesame",
    ]
    arguments += [f"db://me:sesame@host/{MADE_UP}3?a=sesame", json.dumps({"a": f"{MADE_UP}4"})]
    env = {"A": f"{MADE_UP}5", "PASSWORD": "sesame", "B": "${SHOP}", "C": f"${{D:-{MADE_UP}6}}"}
    entry = command_entry(client, "listed", *arguments, env=env | {"LOG": "quiet"})
    entry["oauth"] = {"clientSecret": "sesame", "scopes": [f"{MADE_UP}7"]}
    path = write_config(write, client, {"shop": entry})
    shown = cli("explain", NO_ITEMS, "--mcp-config", path, "--format", form).output
    assert "7Qx9" not in shown and "sesame" not in shown
    assert all(word in shown for word in ("${SHOP}", "quiet", "--token", "--id=***"))


def test_a_proxy_that_is_there_already_gets_the_target(write, explain):
    write("listed", [mcp_tool("act", obj(kind=STRING | {"const": "a"}))])
    arguments = ["-m", "schemalint", "proxy", "-t", "anthropic", "--", *PLAIN_SERVER, "listed"]
    entry = {"command": PLAIN_SERVER[0], "args": arguments, "env": {"PYTHONPATH": str(ROOT)}}
    path = write_config(write, "claude-desktop", {"shop": entry})
    [cure] = explain('Unknown name "const": Cannot find field.', "--mcp-config", path)["entries"]
    words = pasted("claude-desktop", cure["text"])["shop"]["args"]
    assert words == [*arguments[:3], "-t", "claude-desktop,gemini-openapi", *arguments[3:]]


def test_a_server_from_the_command_line_gets_whole_paths(write, explain):
    write("listed", [mcp_tool("act", obj(tags=LIST))])
    [cure] = explain(NO_ITEMS, "--mcp", shlex.join([*PLAIN_SERVER, "listed"]))["entries"]
    assert pasted("", cure["text"])["NAME"]["args"][-1] == os.path.abspath("listed")


def test_too_many_tools_get_the_clients_own_setting(write, cli):
    write("listed", [mcp_tool(f"t{n}") for n in range(70)])
    path = write_config(write, "codex", {name: command_entry("codex", "listed") for name in "ab"})
    error = "Invalid 'tools': array too long. Expected an array with maximum length 128"
    shown = cli("explain", error, "--mcp-config", path).stdout
    assert "70 in <mcp a> and 70 in <mcp b>" in shown and '"disabled_tools"' in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("client", "fields", "settings"),
    [
        ("codex", {"disabled_tools": ["db.drop[1]"]}, {}),
        ("codex", {"enabled_tools": ["act", "db.get2x"]}, {}),
        ("gemini-cli", {"excludeTools": ["db.drop[1]"]}, {}),
        ("windsurf", {"disabledTools": ["db.drop[1]"]}, {}),
        ("opencode", {}, {"tools": {"shop_db_drop_1_": False}}),
    ],
)
def test_a_new_name_neither_enables_a_tool_nor_disables_one(
    write, cli, explain, client, fields, settings
):
    write("listed", [mcp_tool("act", obj(tags=LIST)), mcp_tool("db.get2x"), mcp_tool("db.drop[1]")])
    entry = command_entry(client, "listed", env={"PYTHONPATH": str(ROOT)}, **fields)
    path = write_config(write, client, {"shop": entry}, **settings)
    shown = cli("explain", NO_ITEMS, "--mcp-config", path).stdout
    assert 'excludes "db.drop[1]"' in shown and 'renames "db.get2x" to "db_get2x"' in shown
    [cure] = explain(NO_ITEMS, "--mcp-config", path)["entries"]
    write_config(write, client, pasted(client, cure["text"]), **settings)
    listed = json.loads(cli("snapshot", "--mcp-config", path).stdout)["tools"]
    assert [each["name"] for each in listed] == ["act", "db_get2x"]


def test_an_approval_follows_its_tool_to_the_new_name(write, explain):
    write("listed", [mcp_tool("act", obj(tags=LIST)), mcp_tool("db.drop")])
    ask = {"approval_mode": "prompt"}
    entry = command_entry("codex", "listed", tools={"db.drop": ask})
    path = write_config(write, "codex", {"shop": entry})
    [cure] = explain(NO_ITEMS, "--mcp-config", path)["entries"]
    assert pasted("codex", cure["text"])["shop"]["tools"] == {"db_drop": ask}
