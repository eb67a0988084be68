"""The targets of MCP clients, and lists of tools that no client takes."""

import json

import pytest

import schemalint
from schemalint.linting.engine import Linter
from schemalint.python.objects import read_objects
from schemalint.schema import paring
from schemalint.targets import get_target, get_targets
from tests.support import INTEGER, STRING, errors, obj


def mcp_tool(name="act", schema=None, **fields):
    return {"name": name, "description": "Acts.", "inputSchema": schema or obj(), **fields}


def found(tools, targets, prefix=""):
    findings = Linter(get_targets(targets), prefix=prefix).lint(read_objects(tools))
    return [(finding.rule, *finding.targets) for finding in findings]


@pytest.mark.parametrize(
    ("client", "prefix"),
    [
        ("claude-code", "mcp__my_issue_tracker__"),
        ("claude-desktop", ""),
        ("cursor", "my issue_tracker"),
        ("gemini-cli", "mcp_my_issue_tracker_"),
        ("opencode", "my_issue_tracker_"),
        ("vscode", "mcp_my_issue_trac_"),
    ],
)
def test_a_clients_prefix(client, prefix):
    assert get_target(client).naming.prefix_for("my issue_tracker") == prefix


def test_the_shortest_prefix_counts_until_one_is_given():
    assert found([mcp_tool("a" * 58)], "cursor") == []
    assert found([mcp_tool("a" * 59)], "cursor") == [("name-too-long", "cursor")]
    assert found([mcp_tool("a" * 55)], "cursor", "four") == []
    assert found([mcp_tool("a" * 56)], "cursor", "four") == [("name-too-long", "cursor")]


def test_one_clients_prefix_does_not_count_for_another_target():
    assert found([mcp_tool("a" * 60)], "bedrock,claude-code,gemini-cli") == [
        ("name-too-long", "gemini-cli")
    ]


@pytest.mark.parametrize(("client", "longest"), [("cursor", 58), ("gemini-cli", 57)])
def test_a_conversion_leaves_room_for_the_prefix(client, longest):
    tools = [mcp_tool("a" * longest), mcp_tool("a" * (longest + 1))]
    converted = schemalint.Toolset(tools, client).tools
    assert converted[0]["name"] == "a" * longest and found(converted, client) == []


def test_a_client_sees_a_reserved_name_before_its_prefix_and_a_provider_after():
    tools = [mcp_tool("write_file"), mcp_tool("web_search")]
    assert found(tools, "gemini-cli,xai", "mcp_s_") == [("reserved-name", "gemini-cli")]


@pytest.mark.parametrize(
    ("client", "names"),
    [
        ("opencode", ["a.b", "a_b"]),
        ("gemini-cli", [f"{'a' * 30}{middle}{'z' * 30}" for middle in "12"]),
        ("vscode", ["a" * 60 + end for end in "12"]),
    ],
)
def test_names_that_collide_once_a_client_has_changed_them(client, names):
    tools = list(map(mcp_tool, names))
    assert ("duplicate-name", client) in found(tools, f"{client},codex")
    assert found(schemalint.Toolset(tools, client).tools, client) == []


@pytest.mark.parametrize(
    ("model", "keywords"),
    [
        (None, ["format", "minItems", "$ref"]),
        ("a-model-of-ours", ["format", "minItems", "$ref"]),
        ("openai/gpt-5", ["format", "minItems"]),
        ("google/gemini-3-pro", ["minItems", "$ref"]),
        ("claude-sonnet-4-6", []),
    ],
)
def test_opencode_follows_the_model(model, keywords):
    dates = {"type": "array", "minItems": 1, "items": {"$ref": "#/properties/a"}}
    tool = mcp_tool(schema=obj(a=STRING | {"format": "date"}, b=dates))
    assert [f.keyword for f in schemalint.lint([tool], "opencode", model=model)] == keywords


def test_only_the_longest_descriptions_move_out_of_a_large_schema():
    long, short = "Long. " * 900, "Short."
    rows = {"type": "array", "items": obj(a=STRING | {"description": long})}
    schema = obj(rows=rows, n=INTEGER | {"description": short, "maximum": 9})
    toolset = schemalint.Toolset([mcp_tool(schema=schema)], "codex")
    [sent] = toolset.tools
    assert f"- rows[].a: {long.strip()}" in sent["description"]
    assert sent["inputSchema"]["properties"]["n"]["description"] == "Short. At most 9."
    assert found([sent], "codex") == []


def test_a_schema_that_is_too_large_even_then_goes_whole_in_the_description():
    branch = obj(**{f"field_{n}": STRING for n in range(100)})
    schema = obj(["a"], a=obj(x=branch, y=branch, z=branch), b=INTEGER)
    toolset = schemalint.Toolset([mcp_tool(schema=schema)], "codex")
    [sent] = toolset.tools
    assert json.loads(sent["description"].partition("JSON Schema: ")[2]) == schema
    assert list(sent["inputSchema"]["properties"]["a"]["properties"]) == ["x", "y", "z"]
    assert paring.size(sent["inputSchema"]) <= 5000
    assert toolset.validate("act", '{"a": {"x": {"field_1": "v"}}}').ok
    assert not toolset.validate("act", '{"a": {"x": {"field_1": []}}}').ok


BARE = {"name": "bare", "description": "Has no schema."}


@pytest.mark.parametrize("target", [None, "mcp", "openai", "gemini", "codex"])
@pytest.mark.parametrize(
    ("tools", "rule"),
    [
        ([mcp_tool(), BARE], "missing-schema"),
        ({"tools": [BARE, mcp_tool()]}, "missing-schema"),
        ({"jsonrpc": "2.0", "id": 1, "result": {"tools": [BARE]}}, "missing-schema"),
        ([BARE | {"annotations": {"readOnlyHint": True}}], "missing-schema"),
        ([BARE | {"inputSchema": None}], "missing-schema"),
        ([mcp_tool(outputSchema=[STRING])], "invalid-output-schema"),
    ],
)
def test_a_saved_tool_that_no_client_reads_never_passes(tools, rule, target):
    assert [name for name, _ in errors(tools, target)] == [rule]


def test_no_schema_is_still_no_arguments_where_an_api_says_so():
    assert errors([BARE], "mcp") and errors([BARE], "cursor")
    assert not errors([BARE], "openai")
    assert not errors([{"type": "function", "function": BARE}, mcp_tool()], "openai")


SAMPLE, HI = [{"crop": "wheat"}], [{"role": "user", "content": "Hi"}]


@pytest.mark.parametrize(
    "body",
    [
        {"contents": [], "generationConfig": {"responseJsonSchema": SAMPLE}},
        {"contents": [], "generationConfig": {"responseSchema": SAMPLE}},
        {"input": "Hi", "text": {"format": {"type": "json_schema", "name": "a", "schema": SAMPLE}}},
        {"messages": HI, "output_config": {"format": {"type": "json_schema", "schema": SAMPLE}}},
    ],
)
def test_an_output_schema_that_is_a_list_never_passes(body):
    assert ("root-not-object", "") in errors(body | {"model": "m"}, None)


@pytest.mark.parametrize("server", ["vllm", "SGLang"])
def test_a_server_leads_to_its_default_engine(server):
    with pytest.raises(schemalint.UsageError, match='did you mean "xgrammar"'):
        get_target(server)
