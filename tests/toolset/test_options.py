import json
import pickle

import jsonschema
import pytest

from schemalint import ConversionError, Toolset, UsageError
from tests.support import INTEGER, STRING, closed, errors, obj, sent, tool

PLAIN = closed(q=STRING)


@pytest.mark.parametrize(
    ("target", "api", "expected"),
    [
        ("openai", None, {"type": "function", "function": {"name": "act", "parameters": PLAIN}}),
        ("openai", "openai-responses", {"type": "function", "name": "act", "parameters": PLAIN, "strict": False}),
        ("anthropic-strict", None, {"name": "act", "input_schema": PLAIN, "strict": True}),
        ("gemini", None, {"functionDeclarations": [{"name": "act", "parametersJsonSchema": PLAIN}]}),
        ("bedrock", None, {"toolSpec": {"name": "act", "inputSchema": {"json": PLAIN}}}),
        ("mcp", None, {"name": "act", "inputSchema": PLAIN}),
    ],
)  # fmt: skip
def test_envelopes(target, api, expected):
    toolset = Toolset({"name": "act", "parameters": PLAIN}, target, api=api)
    assert (toolset.tools, toolset.changes) == ([expected], [])


def test_extras_and_built_ins_stay_with_their_own_provider():
    search = {"type": "web_search_20250305", "name": "web_search"}
    tools = [search, tool(PLAIN) | {"cache_control": {"type": "ephemeral"}}]
    assert Toolset(tools, "anthropic").tools == tools
    other = Toolset(tools, "openai")
    assert "cache_control" not in json.dumps(other.tools) and len(other.tools) == 1
    assert {change.kind for change in other.changes} == {"left-out", "equivalent"}


def test_examples_are_given_in_the_shape_that_is_shown():
    example = tool(obj(**{"$top": INTEGER})) | {"input_examples": [{"$top": 1}]}
    assert Toolset(example, "anthropic").tools[0]["input_examples"] == [{"top": 1}]


def test_names_are_changed_readably_and_never_collide():
    names = ["a.b", "a_b", "a/b", "café", "查询", "x" * 70, "x" * 71]
    toolset = Toolset([tool(obj(), name) for name in names], "bedrock")
    new = [sent(toolset, index)[0] for index in range(len(names))]
    assert new[:2] == ["a_b_2", "a_b"] and new[3] == "cafe"
    assert [toolset.validate(name, {}).name for name in new] == names
    assert errors(toolset.tools, "bedrock") == []


def test_a_tool_marked_strict_stays_strict():
    assert sent(Toolset(tool(obj(a=STRING)) | {"strict": True}, "openai"))[2]


def test_tools_past_a_budget_go_out_non_strict():
    wide = obj(**{f"p{n}": STRING for n in range(15)})
    toolset = Toolset([tool(wide, "a"), tool(wide, "b"), tool(PLAIN, "c")], "anthropic-strict")
    assert [entry["strict"] for entry in toolset.tools] == [True, False, True]
    assert [change.tool for change in toolset.changes if change.kind == "not-strict"] == ["b"]
    assert errors(toolset.tools, "anthropic") == []


def test_lossless_raises_on_what_would_only_be_checked_locally():
    bounded = tool(closed(n=INTEGER | {"minimum": 1}))
    assert Toolset(bounded, "openai-strict", lossless=True).changes == []
    with pytest.raises(ConversionError, match="'act' at /properties/n"):
        Toolset(bounded, "anthropic-strict", lossless=True)


def test_a_tool_that_cannot_be_converted_raises_or_is_skipped():
    tools = [tool(obj(a={"$ref": "#/nowhere"}), "bad"), tool(PLAIN)]
    with pytest.raises(ConversionError, match="'bad' at /properties/a"):
        Toolset(tools, "openai")
    toolset = Toolset(tools, "openai", on_error="skip")
    assert (sent(toolset)[0], [skipped.tool for skipped in toolset.skipped]) == ("act", ["bad"])


@pytest.mark.parametrize("names", [["a", "a"], [f"t{n}" for n in range(129)]])
def test_duplicates_and_too_many_tools_raise(names):
    with pytest.raises(ConversionError, match=names[-1]):
        Toolset([tool(PLAIN, name) for name in names], "openai")


def test_extra_and_formats():
    dated = tool(obj(day=STRING | {"format": "date"}))
    strict, lax = (
        Toolset(dated, "anthropic"),
        Toolset(dated, "anthropic", extra="allow", formats=False),
    )
    for arguments in ({"day": "soon"}, {"dya": "2027-01-02"}):
        assert not strict.validate("act", arguments).ok
        assert lax.validate("act", arguments).arguments == arguments


def test_encode_raises_rather_than_drop_a_key():
    toolset = Toolset(tool(obj(a=STRING)), "openai-strict", extra="allow")
    for arguments in ({"b": 1}, {"a": 1}):
        with pytest.raises(ConversionError):
            toolset.encode("act", arguments)


def test_no_caller_can_change_what_another_receives():
    original = tool(obj(["a"], a=dict(STRING)))
    first = Toolset(original, "anthropic")
    first.tools[0]["input_schema"]["required"].clear()
    second = Toolset(original, "anthropic")
    original["input_schema"]["properties"]["a"]["type"] = "integer"
    assert sent(second)[1] == obj(["a"], a=STRING) and second.validate("act", {"a": "x"}).ok
    assert Toolset(original, "anthropic").validate("act", {"a": 1}).ok


def test_one_schema_suits_a_list_of_targets():
    targets = ["openai-strict", "anthropic-strict", "gemini"]
    toolset = Toolset(tool(obj(**{"$n": INTEGER | {"minimum": 1, "const": 2}})), targets)
    name, schema, strict = sent(toolset)
    assert strict and "function" in toolset.tools[0]  # the first target's API
    assert [errors({"name": name, "parameters": schema}, target) for target in targets] == [[]] * 3
    assert toolset.validate("act", {"n": 2}).arguments == {"$n": 2}


def test_targets_that_no_strict_schema_suits_get_one_without_strict_mode():
    toolset = Toolset(tool(obj(a=STRING)), ["openai-strict", "gemini-openapi"])
    assert sent(toolset)[1:] == (obj(a=STRING), False)
    assert [change.kind for change in toolset.changes] == ["not-strict"]


def test_a_tool_past_one_targets_budget_still_suits_the_other():
    wide = obj(**{f"p{n}": STRING for n in range(15)})
    toolset = Toolset(tool(wide), ["openai-strict", "anthropic-strict"], api="mcp")
    assert errors({"name": "act", "parameters": sent(toolset)[1]}, "openai-strict") == []
    assert toolset.changes[0].kind == "not-strict"


@pytest.mark.parametrize("target", ["gemini-openapi", "anthropic-strict", "bedrock"])
def test_mcp_gets_json_schema_and_keeps_its_other_fields(target):
    fields = {"title": "Act", "annotations": {"readOnlyHint": True}, "outputSchema": obj(b=STRING)}
    original = {"name": "act", "inputSchema": obj(a={"type": ["string", "null"]})} | fields
    [entry] = Toolset([original], target, api="mcp").tools
    assert entry.items() >= fields.items()
    assert jsonschema.Draft202012Validator(entry["inputSchema"]).is_valid({"a": None})


def test_an_output_schema_that_is_left_out_is_listed():
    output = {"type": "json_schema", "json_schema": {"name": "report", "schema": PLAIN}}
    request = {"model": "m", "messages": [], "tools": [tool(PLAIN)], "response_format": output}
    assert [(c.tool, c.kind) for c in Toolset(request, "openai").changes] == [
        ("report", "left-out")
    ]


def test_a_subset_of_known_tools_is_not_converted_again_and_is_the_same(monkeypatch):
    wide = obj(**{f"known{n}": STRING for n in range(15)})
    search = {"type": "web_search_20250305", "name": "web_search"}
    a, b, c, d = tool(wide, "a"), tool(wide, "b"), tool(PLAIN, "c.d"), tool(PLAIN, "c_d")
    whole = Toolset([a, b, search, c, d], "anthropic-strict")
    Toolset([b], "anthropic-strict")
    monkeypatch.setattr("schemalint.toolset.compiler.convert", None)
    part = Toolset([c, search, b], "anthropic-strict")
    assert [(e["name"], e.get("strict")) for e in part.tools] == [
        ("c_d", True), ("web_search", None), ("b", True),
    ]  # fmt: skip
    assert [e["name"] for e in whole.tools] == ["a", "b", "web_search", "c_d_2", "c_d"]
    assert (
        part.validate("c_d", {"q": "x"}).name == "c.d"
        and whole.validate("c_d", {"q": "x"}).name == "c_d"
    )


def test_a_toolset_that_has_been_used_can_be_pickled():
    schema = obj(u={"anyOf": [STRING, {"type": "object"}]}, next={"$ref": "#"})
    toolset, value = Toolset([tool(schema)], "openai-strict"), {"next": {"u": {"k": 1}}}
    encoded = toolset.encode("act", value)
    copy = pickle.loads(pickle.dumps(toolset))
    assert (copy.tools, copy.changes) == (toolset.tools, toolset.changes)
    assert copy.validate("act", encoded).arguments == value and copy.encode("act", value) == encoded


def test_an_api_whose_replies_are_not_read_says_what_to_do():
    toolset = Toolset(tool(obj()), "openai", api="openai-realtime")
    call = toolset.validate(toolset.tools[0]["name"], "{}")
    with pytest.raises(UsageError, match=r"toolset\.validate"):
        toolset.read({"type": "response.done", "response": {"output": []}})
    with pytest.raises(UsageError, match=r"toolset\.validate"):
        toolset.results([(call, "done")])


def test_names_suit_a_strict_target_file_of_ones_own(write):
    limit = '{ effect = "refused", limit = 20, grade = "D", date = "2027-01" }'
    path = write("own.toml", f'extends = "openai-strict"\nfacts.name-too-long = [{limit}]')
    toolset = Toolset({"name": "a" * 30, "parameters": {"type": "object"}}, path)
    assert len(toolset.sent_name("a" * 30)) <= 20
