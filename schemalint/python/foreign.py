"""Objects that are not read as tools, and what to pass in their place.

A framework's tool can often be called. Read as a function, it would lose the name and the schema
that it declares, and lint would pass a tool that the provider never sees.
"""

import inspect
from collections.abc import Mapping
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType
from typing import Any

# By the package and name of a class or of its base.
INSTEAD = {
    ("agents", "AgentBase"): "its .tools",
    ("pydantic_ai", "AbstractAgent"): "its .toolsets",
    ("langchain_core", "BaseToolkit"): "its .get_tools()",
    ("mcp", "FastMCP"): "`await server.list_tools()`, or upgrade to mcp 2",
    ("claude_agent_sdk", "SdkMcpTool"): (
        '`claude_agent_sdk.create_sdk_mcp_server("tools", tools=[tool])["instance"]`'
    ),
    ("crewai", "BaseTool"): "`schemalint.Tool(tool.args_schema, tool.name, tool.description)`",
    ("crewai", "CrewStructuredTool"): (
        "`schemalint.Tool(tool.args_schema, tool.name, tool.description)`"
    ),
    ("dspy", "Tool"): "`tool.as_function_tool()`",
    ("google", "BaseTool"): "`tool._get_declaration()`",
    ("llama_index", "BaseTool"): "`tool.metadata.to_openai_tool()`",
    ("smolagents", "Tool"): "`smolagents.models.get_tool_json_schema(tool)`",
}
_UNKNOWN = (
    "seems to be a tool of a framework that schemalint does not know; pass the JSON that the "
    "framework sends to the model, or, to read it as a plain function, its .{}"
)

_SCHEMA_NAMES = ("args_schema", "input_schema", "inputSchema", "parameters", "tool_spec")
_TEXT_NAMES = ("name", "tool_name", "description", "desc")


def why_not_a_function(value: Any) -> str | None:
    """Why a callable object's signature may not be what its tool declares, if it may not."""
    while isinstance(value, partial):
        value = value.func
    if isinstance(value, FunctionType | MethodType | BuiltinFunctionType):
        return None
    is_wrapper = hasattr(value, "__wrapped__")
    if _has(value, _SCHEMA_NAMES, Mapping | type) or (
        _looks_like_a_tool(value) if is_wrapper else _only_passes_on(value)
    ):
        return _UNKNOWN.format("__wrapped__" if is_wrapper else "__call__")
    return None


def _has(value: Any, names: tuple[str, ...], kind: Any) -> bool:
    return any(isinstance(getattr(value, name, None), kind) for name in names)


def _looks_like_a_tool(wrapper: Any) -> bool:
    """Unlike the object that a cache or a retry leaves in a function's place."""
    names = [*dir(wrapper), *(base.__name__ for base in type(wrapper).__mro__)]
    has_word = any(word in name.lower() for name in names for word in ("tool", "schema"))
    return has_word or _has(wrapper, _TEXT_NAMES, str)


def _only_passes_on(value: Any) -> bool:
    """Whether it takes only `*args` and `**kwargs`, and so declares its parameters elsewhere."""
    parameters = inspect.signature(value.__call__).parameters.values()
    return bool(parameters) and all(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in parameters)
