import pytest
from google.genai import types
from mcp import types as mcp_types

import schemalint
from schemalint.sources.objects import read_objects
from tests.support import STRING, obj

SCHEMA = obj(["q"], q=STRING)
PLAIN = {"name": "find", "description": "Finds.", "parameters": SCHEMA}
MCP = {"name": "find", "inputSchema": SCHEMA}


@pytest.mark.parametrize(
    "tools",
    [
        PLAIN,
        [{"type": "function", "function": PLAIN}, {"type": "custom", "custom": {"name": "sql"}}],
        {"model": "m", "functions": [PLAIN]},
        [{"type": "function", **PLAIN}, {"type": "web_search"}, {"type": "brand_new"}],
        [{"type": "namespace", "name": "n", "tools": [{"type": "function", **PLAIN}]}],
        [{"name": "find", "input_schema": SCHEMA}, {"type": "bash_20250124", "name": "bash"}],
        {"tools": [{"functionDeclarations": [PLAIN]}, {"googleSearch": {}}]},
        {"function_declarations": [{"name": "find", "parameters_json_schema": SCHEMA}]},
        {
            "toolConfig": {
                "tools": [{"toolSpec": {"name": "find", "inputSchema": {"json": SCHEMA}}}]
            }
        },
        {"tools": [MCP]},
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        (mcp_types.Tool.model_validate(MCP),),
        mcp_types.ListToolsResult.model_validate({"tools": [MCP]}),
        types.Tool(function_declarations=[{"name": "find", "parameters_json_schema": SCHEMA}]),
    ],
)
def test_every_envelope_gives_the_same_tool(tools):
    assert [(tool.name, tool.schema) for tool in read_objects(tools).tools] == [("find", SCHEMA)]


def test_a_bare_schema_is_named_by_its_title():
    assert read_objects(SCHEMA | {"title": "find"}).tools[0].name == "find"


@pytest.mark.parametrize("key", ["input_shema", "inputschema", "schema", "paramaters"])
def test_a_near_miss_is_an_error(key):
    with pytest.raises(schemalint.InputError, match=f'/0/{key}: "{key}" is not a field'):
        schemalint.lint([{"name": "find", key: SCHEMA}])
