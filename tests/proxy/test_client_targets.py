"""For a client's target, the proxy keeps a malformed tool, and says what is still cut."""

import pytest

import schemalint
from schemalint.mcp.proxy.tools import ProxiedTools
from tests.support import STRING, obj


def listed(tools, target="gemini-cli", prefix=""):
    warnings = []
    proxied = ProxiedTools([target], None, prefix, warnings.append)
    result = proxied.add_page(tools, None)
    proxied.check_whole_list()
    return result, warnings


def act(schema=None, **fields):
    return {"name": "act", "inputSchema": schema or obj(a=STRING), **fields}


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        ({"type": "object", "properties": obj(a=STRING)}, STRING),
        (obj(a={"type": "file", "description": "A file"}), {"description": 'A file. "type": "file".'}),
        (obj(a="a name"), {"description": '"a name"'}),
        (obj(a={"$ref": "#/$defs/Lost"}), {"description": '"$ref": "#/$defs/Lost".'}),
        (obj(a=STRING | {"pattern": "("}), STRING | {"description": '"pattern": "(".'}),
        (obj(a={"type": "int", "enum": 3}), {"type": "integer", "description": '"enum": 3.'}),
    ],
)  # fmt: skip
def test_what_is_invalid_in_a_schema_goes_into_words(schema, sent):
    [tool], [warning] = listed([act(schema)])
    assert tool["inputSchema"]["properties"] == {"a": sent}
    assert warning.startswith('"act" is malformed, so the proxy ')
    assert schemalint.lint([tool], "gemini-cli") == []


@pytest.mark.parametrize(
    "fields",
    [
        {"outputSchema": [STRING]},
        {"outputSchema": STRING},
        {"annotations": {"readOnlyHint": "yes"}},
        {"title": 5},
        {"description": ["Acts."]},
    ],
)
def test_a_field_that_would_cost_the_whole_list_is_left_out(fields):
    [tool], [warning] = listed([act(icons=[], **fields)])
    assert tool == act(icons=[]) and f'left out its "{next(iter(fields))}"' in warning


def test_a_tool_without_a_schema_gets_one():
    assert listed([{"name": "act"}])[0] == [act({"type": "object"})]


def test_a_sound_tool_is_listed_as_it_is():
    tool = act(outputSchema=obj(b=STRING), annotations={"readOnlyHint": True})
    assert listed([tool]) == ([tool], [])


def test_what_a_client_will_still_cut_is_named():
    _, [warning] = listed([act(description="a" * 5000)], "claude-code", "mcp__notes__")
    assert warning.startswith('in "act", claude-code never shows the model')
    assert "4,096" in warning


@pytest.mark.parametrize(("prefix", "longest"), [("", 58), ("tracker", 52)])
def test_a_given_prefix_takes_the_place_of_the_shortest(prefix, longest):
    names = ["a" * longest, "a" * (longest + 1)]
    tools, _ = listed([act(name=name) for name in names], "cursor", prefix)
    assert tools[0]["name"] == names[0] and len(tools[1]["name"]) <= longest
