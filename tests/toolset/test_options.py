import json

import pytest

from schemalint import ConversionError, Toolset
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
