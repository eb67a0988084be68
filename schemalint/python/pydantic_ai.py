"""Readers for Pydantic AI's tools, definitions and toolsets."""

from typing import Any

from msgspec.structs import replace
from pydantic_ai import toolsets as kinds
from pydantic_ai.exceptions import ModelRetry, ToolFailed

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.python import PythonTool, entry_for, obstacle_among
from schemalint.python.functions import null_defaults
from schemalint.python.outputs import plain_output
from schemalint.python.parser import PydanticParser


def read_definition(definition: Any) -> list[PythonTool]:
    schema = definition.parameters_json_schema
    return [
        PythonTool(entry_for(definition.name, definition.description, schema, definition.strict))
    ]


def read_tool(tool: Any) -> list[PythonTool]:
    made, function = tool.function_schema, tool.function
    schema = made.json_schema
    obstacle = obstacle_among(
        takes_ctx=tool.takes_ctx,
        requires_approval=tool.requires_approval,
        prepare=tool.prepare,
        args_validator=tool.args_validator,
        **{"*args": made.var_positional_field},
    )
    own = OwnHandler(function, False, (ModelRetry, ToolFailed), obstacle, plain_output)
    entry = entry_for(tool.name, tool.description, schema, tool.strict)
    return [PythonTool(entry, binding_of(made, schema), own, function)]


def binding_of(made: Any, schema: Json) -> Binding:
    """`made` is a tool's FunctionSchema, and `schema` what the model is offered for it."""
    if getattr(made.validator, "title", None) == "any":  # as that of Tool.from_schema is
        return Binding()
    # The fields of a function's only parameter are lifted to the root.
    keys = () if made.single_arg_name else tuple(schema.get("properties", ()))
    parser = PydanticParser.of_validator(made.validator, {key: (key,) for key in keys})
    return Binding(parser, null_defaults(made.function, schema).intersection(keys))


def read_toolset(toolset: Any) -> list[PythonTool]:
    kind = type(toolset)
    if kind.get_tools is kinds.FunctionToolset.get_tools:
        tools = [found for tool in toolset.tools.values() for found in read_tool(tool)]
        is_plain = kind.call_tool is kinds.FunctionToolset.call_tool
        return tools if is_plain else _guarded(tools, "its toolset has its own call_tool")
    if kind is kinds.ExternalToolset:
        return [found for tool in toolset.tool_defs for found in read_definition(tool)]
    if kind is kinds.CombinedToolset:
        return [found for inner in toolset.toolsets for found in read_toolset(inner)]
    if kind not in (kinds.PrefixedToolset, kinds.RenamedToolset, kinds.ApprovalRequiredToolset):
        instead = "its .wrapped, " * hasattr(toolset, "wrapped")
        raise InputError(
            f"the tools of a {kind.__name__} are known only during a run; pass {instead}a list "
            "of ToolDefinitions, or convert them with schemalint.integrations.pydantic_ai"
        )
    tools = read_toolset(toolset.wrapped)
    if kind is kinds.ApprovalRequiredToolset:
        return _guarded(tools, "it needs approval")
    return [_renamed(tool, toolset) for tool in tools]


def _guarded(tools: list[PythonTool], obstacle: str) -> list[PythonTool]:
    return [replace(tool, own=OwnHandler(obstacle=obstacle)) for tool in tools]


def _renamed(tool: PythonTool, toolset: Any) -> PythonTool:
    entry = jsondata.parse(tool.entry)
    name = entry["name"]
    if hasattr(toolset, "prefix"):
        name = f"{toolset.prefix}_{name}"
    else:
        name = next((new for new, old in toolset.name_map.items() if old == name), name)
    return replace(tool, entry=jsondata.encode(entry | {"name": name}))
