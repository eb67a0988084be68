import shutil
import subprocess
import sys

import pytest
from google.genai import types
from mcp import types as mcp_types

import schemalint
from schemalint.python.objects import read_objects
from schemalint.wire.requests import read_requests, read_stream
from tests.support import ROOT, STRING, obj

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


@pytest.mark.parametrize(
    ("body", "api"),
    [
        ({"model": "gpt-6-sol", "input": "Hi"}, "openai-responses"),
        ({"model": "gemini-3.8-flash", "input": "Hi"}, "gemini-interactions"),
        (
            {"model": "gemini-3.8-flash", "input": "Hi", "instructions": "Be brief"},
            "openai-responses",
        ),
        ({"model": "tuned", "input": [{"type": "user_input"}]}, "gemini-interactions"),
        ({"generation_config": {"tool_choice": "any"}}, "gemini-interactions"),
        ({"model": "m", "messages": []}, "openai-chat"),
        ({"type": "realtime"}, "openai-realtime"),
    ],
)
def test_requests_whose_tools_look_alike_are_told_apart(body, api):
    assert read_objects(body | {"tools": [{"type": "function", **PLAIN}]}).api == api


def test_a_realtime_session_is_read():
    session = {"model": "gpt-realtime", "tools": [{"type": "function", **PLAIN}]}
    request = read_objects({"type": "session.update", "session": session})
    assert (request.model, request.tools[0].path) == ("gpt-realtime", "/session/tools/0")


@pytest.mark.parametrize(
    ("label", "key"),
    [
        ("custom_id", "body"),
        ("custom_id", "params"),
        ("key", "request"),
        ("recordId", "modelInput"),
    ],
)
def test_each_request_of_a_batch_is_read(label, key):
    lines = [
        {label: str(n), key: {"model": "m", "messages": [], "tools": [PLAIN]}} for n in range(2)
    ]
    assert [request.prefix for request in read_stream(lines)] == [f"/0/{key}", f"/1/{key}"]
    assert read_requests({"requests": lines})[1].prefix == f"/requests/1/{key}"
    with pytest.raises(schemalint.InputError, match="batch"):
        schemalint.lint(lines[0])


def test_an_api_recognises_its_own_tools_and_requests(tmp_path):
    """One module, and its line in the list, is all that a new API takes."""
    shutil.copytree(ROOT / "schemalint", tmp_path / "schemalint")
    shutil.copytree(ROOT / "rules", tmp_path / "rules")
    listing = tmp_path / "schemalint/wire/apis.py"
    new = 'Api("new", "new", "openai", wrapper_key="skill", body_keys=("chat",))'
    listing.write_text(listing.read_text().replace("]\nAPIS = ", f"{new}]\nAPIS = "))
    module = 'from .base import Wire\nclass New(Wire):\n    name = "new"\nWIRE = New()\n'
    listing.with_name("new.py").write_text(module)
    script = f"""from schemalint.python.objects import read_objects
request = read_objects({{"chat": [], "tools": [{{"skill": {PLAIN}}}]}})
print(request.api, request.tools[0].api, request.tools[0].name)"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "new new find\n"


def test_a_type_may_be_its_number_in_geminis_own_dialect():
    numbered = {"type": 6, "properties": {"q": {"type": 1}}}
    tools = {"functionDeclarations": [PLAIN | {"parameters": numbered}]}
    assert schemalint.lint(tools, "vertex-openapi") == []
    assert not schemalint.Toolset(tools, "gemini").validate("find", {"q": []}).ok
    assert (
        schemalint.lint(PLAIN | {"parameters": numbered}, "anthropic")[0].rule == "invalid-schema"
    )


def test_a_bare_schema_is_named_by_its_title():
    assert read_objects(SCHEMA | {"title": "find"}).tools[0].name == "find"


@pytest.mark.parametrize("key", ["input_shema", "inputschema", "schema", "paramaters"])
def test_a_near_miss_is_an_error(key):
    with pytest.raises(schemalint.InputError, match=f'/0/{key}: "{key}" is not a field'):
        schemalint.lint([{"name": "find", key: SCHEMA}])
