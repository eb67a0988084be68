"""Readers for the tool objects of agent frameworks.

A tool that its framework guards, as with an approval, gets no handler that would go round that.
"""

from functools import partial
from typing import Any

from msgspec.structs import replace

from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import ToolError
from schemalint.jsondata import Json
from schemalint.python.framework_results import plain_blocks
from schemalint.python.functions import binding_like, null_defaults, read_like
from schemalint.python.hints import is_model, read_hint
from schemalint.python.tool import PythonTool, definition_for, obstacle_among


def read_agents_tool(tool: Any) -> list[PythonTool]:
    schema, function = tool.params_json_schema, getattr(tool, "__wrapped__", None)
    obstacle = obstacle_among(
        needs_approval=tool.needs_approval,
        is_enabled=tool.is_enabled is not True,
        guardrails=tool.tool_input_guardrails or tool.tool_output_guardrails,
    )
    binding = _binding_of_function(function, schema, obstacle)
    if namespace := tool.qualified_name.removesuffix(tool.name).removesuffix("."):
        return [PythonTool(_in_namespace(tool, namespace), binding)]
    definition = definition_for(tool.name, tool.description, schema, tool.strict_json_schema)
    return [PythonTool(definition, binding)]


def _in_namespace(tool: Any, namespace: str) -> Json:
    """The entry that the SDK sends for such a tool, which only the Responses API has."""
    member = {
        "type": "function",
        "name": tool.name,
        "description": tool.description or None,
        "parameters": tool.params_json_schema,
        "strict": tool.strict_json_schema or None,
    }
    description = tool._tool_namespace_description
    return {"type": "namespace", "name": namespace, "description": description, "tools": [member]}


def _binding_of_function(function: Any, schema: Json, obstacle: str | None = None) -> Binding:
    """For a framework whose tools we run by calling the function under them."""
    if (found := read_like(function, schema)) is None:
        obstacle = obstacle or "it is called with the context of a run"
        return Binding(handler=OwnHandler(obstacle=obstacle), origin=function)
    _, binding = found
    handler = replace(binding.handler, obstacle=obstacle or binding.handler.obstacle)
    return replace(binding, handler=handler)


def read_anthropic_tool(tool: Any) -> list[PythonTool]:
    from anthropic.lib.tools import ToolError as Visible

    handler = OwnHandler(
        tool.call, takes_json=True, visible_errors=(Visible,), read_output=plain_blocks
    )
    binding = binding_like(tool.func, tool.input_schema, handler)
    return [PythonTool(tool.to_dict(), binding.of_values())]


def read_anthropic_built_in(tool: Any) -> list[PythonTool]:
    return [PythonTool(tool.to_dict())]


def read_strands_tool(tool: Any) -> list[PythonTool]:
    spec, function = tool.tool_spec, getattr(tool, "__wrapped__", None)
    schema = spec["inputSchema"].get("json", spec["inputSchema"])
    definition = definition_for(spec["name"], spec.get("description"), schema)
    return [PythonTool(definition, _binding_of_function(function, schema))]


def read_langchain_tool(tool: Any) -> list[PythonTool]:
    from langchain_core.utils.function_calling import convert_to_openai_tool

    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    shown, whole = tool.tool_call_schema, tool.args_schema
    binding, injected = Binding(), []
    if isinstance(shown, dict):
        schema = dict(shown)
    elif is_model(shown) and (whole or not function):
        schema = read_hint(shown).definition().schema
        whole = tool.get_input_schema()
        injected = [name for name in whole.model_fields if name not in shown.model_fields]
        # Only the whole model has the user's validators.
        parser = read_hint(shown if injected else whole).parser
        binding = Binding(parser.of_values(), null_defaults(function, schema))
    elif "function" in (sent := convert_to_openai_tool(tool)):  # of one string, or Pydantic 1
        schema = sent["function"]["parameters"]
    else:
        return [PythonTool(sent)]
    schema = {key: value for key, value in schema.items() if key not in ("title", "description")}
    is_users = is_model(whole) and not whole.__module__.startswith(("langchain_core", "pydantic"))
    origin = whole if is_users else function or tool._run
    binding = replace(binding, handler=_langchain_handler(tool, injected), origin=origin)
    return [PythonTool(definition_for(tool.name, tool.description, schema), binding)]


def _langchain_handler(tool: Any, injected: list[str]) -> OwnHandler:
    from langchain_core.tools import ToolException

    is_async = getattr(tool, "coroutine", None) and not getattr(tool, "func", None)
    return OwnHandler(
        partial(_ainvoke if is_async else _invoke, tool),
        takes_json=True,
        visible_errors=(ToolException,),
        obstacle=f"it takes the injected {injected[0]!r}" if injected else None,
        read_output=plain_blocks,
    )


def _invoke(tool: Any, arguments: Json) -> Any:
    return _content(tool.invoke(_tool_call(tool, arguments)))


async def _ainvoke(tool: Any, arguments: Json) -> Any:
    return _content(await tool.ainvoke(_tool_call(tool, arguments)))


def _tool_call(tool: Any, arguments: Json) -> Json:
    """Given a whole call, LangChain says whether the tool failed."""
    return {"type": "tool_call", "id": tool.name, "name": tool.name, "args": arguments}


def _content(message: Any) -> Any:
    if message.status == "error":
        raise ToolError(message.text)
    return message.content
