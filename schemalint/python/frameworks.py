"""Readers for the tool objects of agent frameworks.

A tool that its framework guards, as with an approval, gets no handler that would go round that.
"""

from functools import partial
from typing import Any

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.errors import ToolError
from schemalint.jsondata import Json
from schemalint.python import PythonTool, entry_for, obstacle_among
from schemalint.python.functions import binding_like, null_defaults, read_like
from schemalint.python.hints import is_model, read_hint
from schemalint.python.outputs import plain_blocks


def read_agents_tool(tool: Any) -> list[PythonTool]:
    schema, function = tool.params_json_schema, getattr(tool, "__wrapped__", None)
    entry = entry_for(tool.name, tool.description, schema, tool.strict_json_schema)
    if namespace := tool.qualified_name.removesuffix(tool.name).removesuffix("."):
        member = {"type": "function"} | jsondata.parse(entry)
        group = {"name": namespace, "description": tool._tool_namespace_description}
        entry = jsondata.encode([{"type": "namespace", **group, "tools": [member]}])
    obstacle = obstacle_among(
        needs_approval=tool.needs_approval,
        is_enabled=tool.is_enabled is not True,
        guardrails=tool.tool_input_guardrails or tool.tool_output_guardrails,
    )
    if written := read_like(function, schema):
        own = replace(written.own, obstacle=obstacle or written.own.obstacle)
        return [replace(written, entry=entry, own=own, is_named=True)]
    own = OwnHandler(obstacle=obstacle or "it is called with the context of a run")
    return [PythonTool(entry, own=own, origin=function)]


def read_anthropic_tool(tool: Any) -> list[PythonTool]:
    from anthropic.lib.tools import ToolError as Visible

    own = OwnHandler(
        tool.call, takes_json=True, visible_errors=(Visible,), read_output=plain_blocks
    )
    binding = binding_like(tool.func, tool.input_schema)
    return [PythonTool(jsondata.encode(tool.to_dict()), binding, own, tool.func)]


def read_anthropic_built_in(tool: Any) -> list[PythonTool]:
    return [PythonTool(jsondata.encode(tool.to_dict()))]


def read_strands_tool(tool: Any) -> list[PythonTool]:
    spec, function = tool.tool_spec, getattr(tool, "__wrapped__", None)
    schema = spec["inputSchema"].get("json", spec["inputSchema"])
    entry = entry_for(spec["name"], spec.get("description"), schema)
    if written := read_like(function, schema):
        return [replace(written, entry=entry, is_named=True)]
    own = OwnHandler(obstacle="it is called with the context of a run")
    return [PythonTool(entry, own=own, origin=function)]


def read_langchain_tool(tool: Any) -> list[PythonTool]:
    from langchain_core.tools import ToolException
    from langchain_core.utils.function_calling import convert_to_openai_tool

    function = getattr(tool, "func", None) or getattr(tool, "coroutine", None)
    shown, whole = tool.tool_call_schema, tool.args_schema
    binding, injected = Binding(), []
    if isinstance(shown, dict):
        schema = dict(shown)
    elif is_model(shown) and (whole or not function):
        schema = jsondata.parse(read_hint(shown).entry())["parameters"]
        whole = tool.get_input_schema()
        injected = [name for name in whole.model_fields if name not in shown.model_fields]
        # Only the whole model has the user's validators.
        parser = read_hint(shown if injected else whole).parser
        binding = Binding(parser, null_defaults(function, schema))
    elif "function" in (sent := convert_to_openai_tool(tool)):  # of one string, or Pydantic 1
        schema = sent["function"]["parameters"]
    else:
        return [PythonTool(jsondata.encode(sent))]
    schema = {key: value for key, value in schema.items() if key not in ("title", "description")}
    is_async = function and not getattr(tool, "func", None)
    handler = partial(_ainvoke if is_async else _invoke, tool)
    obstacle = f"it takes the injected {injected[0]!r}" if injected else None
    own = OwnHandler(handler, True, (ToolException,), obstacle, plain_blocks)
    is_users = is_model(whole) and not whole.__module__.startswith(("langchain_core", "pydantic"))
    origin = whole if is_users else function or tool._run
    return [PythonTool(entry_for(tool.name, tool.description, schema), binding, own, origin)]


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
