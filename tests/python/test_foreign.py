"""A framework's tool is read as it is declared, or refused with what to pass. Never half read.

The real frameworks are not installed. The stand-ins have their packages, names and shapes.
"""

import dataclasses
import functools

import pytest
from pydantic import BaseModel

from schemalint import InputError, Tool, Toolset, UsageError, lint
from tests.python.support import reply
from tests.support import STRING, obj


def label(key: str):
    """Label it."""
    return f"labelled {key}"


def passing_on(self, *args, **kwargs):
    return label(*args, **kwargs)


def stand_in(path, *bases, **members):
    module, _, name = path.rpartition(".")
    return type(name, bases, {"__module__": module, **members})


def wrapping(path, *bases, **members):
    wrapper = stand_in(path, *bases, __call__=passing_on, **members)()
    return functools.update_wrapper(wrapper, label)


def strands_tool(schema):
    spec = {"name": "issues.label", "description": "As declared.", "inputSchema": {"json": schema}}
    base = stand_in("strands.types.tools.AgentTool")
    return wrapping("strands.tools.decorator.DecoratedFunctionTool", base, tool_spec=spec)


def test_a_strands_tool_is_read_as_declared_and_runs():
    tool = strands_tool(schema := obj(key=STRING | {"description": "An issue."}))
    assert any('"issues.label"' in finding.message for finding in lint([tool], "anthropic"))
    toolset = Toolset([tool], "anthropic")
    assert toolset.tools == [
        {"name": "issues_label", "description": "As declared.", "input_schema": schema}
    ]
    assert "labelled A" in str(toolset.run(reply("issues_label", {"key": "A"})))


def test_a_strands_tool_with_other_parameters_than_its_function_is_not_run():
    toolset = Toolset([strands_tool(obj(other=STRING))], "anthropic")
    with pytest.raises(UsageError, match="run it in its framework"):
        toolset.run(reply("issues_label", {"other": "A"}))


def keywords_only(self, **kwargs):
    return label(**kwargs)


def typed(self, key: str):
    return label(key)


CLAUDES = dataclasses.make_dataclass("Fields", ["input_schema", "handler"])
KNOWN = {
    "as_function_tool": stand_in("dspy.adapters.Tool", BaseModel, __call__=keywords_only)(),
    "to_openai_tool": stand_in("llama_index.core.tools.BaseTool", __call__=passing_on)(),
    "get_tool_json_schema": stand_in("smolagents.tools.Tool", __call__=passing_on)(),
    "args_schema": stand_in("crewai.tools.BaseTool", BaseModel)(),
    "_get_declaration": stand_in("google.adk.tools.BaseTool")(),
    "create_sdk_mcp_server": stand_in("claude_agent_sdk.SdkMcpTool", CLAUDES)({"a": str}, label),
    "list_tools": stand_in("mcp.server.fastmcp.FastMCP")(),
}


@pytest.mark.parametrize("line", KNOWN)
def test_a_known_frameworks_tool_is_refused_with_the_line_that_works(line):
    for tools in (KNOWN[line], [KNOWN[line]], [Tool(KNOWN[line], name="a")]):
        with pytest.raises(InputError, match=f"pass `.*{line}"):
            Toolset(tools, "openai")


@pytest.mark.parametrize(
    "tool",
    [
        wrapping("acme.Action", name="issues.label"),
        wrapping("acme.Action", description="As declared.", __get__=lambda self, *_: self),
        wrapping("acme.Action", get_schema=lambda self: {}),
        wrapping("acme.FunctionTool"),
        functools.partial(wrapping("acme.FunctionTool")),
        stand_in("acme.Action", __call__=keywords_only)(),
        stand_in("acme.Action", __call__=passing_on)(),
        stand_in("acme.Action", __call__=typed, parameters=obj(key=STRING))(),
        stand_in("acme.Action", __call__=typed, args_schema=BaseModel)(),
    ],
)
def test_an_unknown_frameworks_tool_is_never_half_read(tool):
    for tools in ([tool], [Tool(tool, name="a")]):
        with pytest.raises(InputError, match="pass the JSON that the framework sends"):
            lint(tools, "openai")


@pytest.mark.parametrize(
    "function",
    [
        functools.cache(label),
        wrapping("acme.Retrying", attempts=3),
        wrapping("acme.FunctionTool").__wrapped__,
        stand_in("app.Labeller", __call__=typed, name="label", parameters=None)(),
        stand_in("app.LabelTool", __call__=typed)(),
        stand_in("acme.Action", __call__=typed, parameters={})().__call__,
    ],
)
def test_a_plain_callable_is_still_a_function(function):
    toolset = Toolset([Tool(function, name="label")], "anthropic")
    assert "labelled A" in str(toolset.run(reply("label", {"key": "A"})))
