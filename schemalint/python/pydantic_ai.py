"""Readers for Pydantic AI's tools, definitions and toolsets."""

from typing import Any

from msgspec.structs import replace
from pydantic_ai import toolsets as kinds
from pydantic_ai.exceptions import ModelRetry, ToolFailed

from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.cache import memo_of
from schemalint.errors import InputError
from schemalint.jsondata import Json
from schemalint.python.framework_results import plain_output
from schemalint.python.functions import null_defaults
from schemalint.python.parser import PydanticParser
from schemalint.python.tool import PythonTool, definition_for, guarded, obstacle_among
from schemalint.wire.tools import Definition


def read_definition(theirs: Any) -> list[PythonTool]:
    return [PythonTool(definition_of(theirs))]


def definition_of(theirs: Any) -> Definition:
    """Ours, for a ToolDefinition."""
    schema = theirs.parameters_json_schema
    return definition_for(theirs.name, theirs.description, schema, theirs.strict)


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
    handler = OwnHandler(function, False, (ModelRetry, ToolFailed), obstacle, plain_output)
    binding = replace(binding_of(made, schema), handler=handler, origin=function)
    return [PythonTool(definition_for(tool.name, tool.description, schema, tool.strict), binding)]


def binding_of(made: Any, schema: Json) -> Binding:
    """`made` is a tool's FunctionSchema, and `schema` what the model is offered for it."""
    if getattr(made.validator, "title", None) == "any":  # as that of Tool.from_schema is
        return Binding()
    # The fields of a function's only parameter are lifted to the root.
    keys = () if made.single_arg_name else tuple(schema.get("properties", ()))
    parsers = memo_of(made)  # an agent asks again for each request to the model
    if (parser := parsers.get((made.validator, keys))) is None:
        parser = PydanticParser.of_validator(made.validator, {key: (key,) for key in keys})
        parsers[made.validator, keys] = parser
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
        instead = "its .wrapped, " if hasattr(toolset, "wrapped") else ""
        raise InputError(
            f"the tools of a {kind.__name__} are known only during a run; pass {instead}a list "
            "of ToolDefinitions, or convert them with schemalint.integrations.pydantic_ai"
        )
    tools = read_toolset(toolset.wrapped)
    if kind is kinds.ApprovalRequiredToolset:
        return _guarded(tools, "it needs approval")
    return [_renamed(tool, toolset) for tool in tools]


def _guarded(tools: list[PythonTool], obstacle: str) -> list[PythonTool]:
    return [guarded(tool, obstacle) for tool in tools]


def _renamed(tool: PythonTool, toolset: Any) -> PythonTool:
    assert isinstance(tool.definition, Definition)  # as all the readers here give
    name = tool.definition.name
    if hasattr(toolset, "prefix"):
        name = f"{toolset.prefix}_{name}"
    else:
        name = next((new for new, old in toolset.name_map.items() if old == name), name)
    return replace(tool, definition=replace(tool.definition, name=name))
