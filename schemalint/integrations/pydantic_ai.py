"""For Pydantic AI: `Agent(model, capabilities=[ConvertTools("openai-strict")])`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from msgspec import structs

from schemalint import jsondata
from schemalint.arguments.binding import Binding, framework_options
from schemalint.integrations import require
from schemalint.integrations.conversion import (
    CUT_OFF_FEEDBACK,
    NO_TEXT_FEEDBACK,
    TargetNames,
    check,
    check_options,
    compile_tools,
    may_be_unstarted,
    report_unfinished,
)
from schemalint.jsondata import Json
from schemalint.python.tool import PythonTool
from schemalint.schema.keywords import FOR_TYPE, TYPED
from schemalint.schema.walk import map_children
from schemalint.targets import get_targets
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.notices import reported
from schemalint.toolset.options import ToolsetOptions
from schemalint.wire.tools import Definition

require("pydantic-ai-slim")

from pydantic_ai import ModelResponse, ModelRetry, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from schemalint.python.pydantic_ai import binding_of, definition_of

_is_approved = ContextVar("schemalint_is_approved", default=False)  # a validator gets no context


class ConvertTools(AbstractCapability[Any]):
    """Converts all of an agent's tools for `target`. The options are those of `Toolset`."""

    def __init__(self, target: TargetNames, **options: Unpack[ToolsetOptions]) -> None:
        check_options(target, options)
        self.target, self.options = target, options

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return ConvertedToolset(toolset, self.target, self.options)

    async def wrap_tool_validate(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        with _set(_is_approved, ctx.tool_call_approved):
            return await handler(args)


@dataclass
class ConvertedToolset(WrapperToolset[Any]):
    """One toolset, converted for `target`."""

    target: TargetNames
    options: ToolsetOptions = field(default_factory=ToolsetOptions)

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools = await super().get_tools(ctx)
        ours = [_as_written(tool) for tool in tools.values() if _is_ours(tool)]
        others = [name for name, tool in tools.items() if not _is_ours(tool)]
        compiled = compile_tools(ours, self.target, self.options, others)
        if ctx.model.system == "test":  # TestModel makes up calls, and reads no descriptions
            return {n: tool for n, tool in tools.items() if n in compiled or n in others}
        converted: dict[str, ToolsetTool[Any]] = {}
        for name, tool in tools.items():
            if name in compiled:
                sent = compiled[name].sent
                definition = replace(
                    tool.tool_def,
                    name=sent.name,
                    parameters_json_schema=self._schema(sent),
                    strict=sent.strict if tool.tool_def.strict is None else bool(sent.strict),
                )
                converted[sent.name] = _ConvertedTool(
                    toolset=tool.toolset,
                    tool_def=definition,
                    max_retries=tool.max_retries,
                    args_validator=_Restorer(compiled[name], tool.args_validator),
                    args_validator_func=tool.args_validator_func,
                    source_tool=tool,
                )
            elif name in others:
                converted[name] = tool
        return converted

    def _schema(self, sent: Definition) -> Any:
        """Anthropic's SDK rewrites a strict schema, and in 1.11 fails on a list of types."""
        apis = {target.api for target in get_targets(self.target)}
        is_rewritten = sent.strict and "anthropic-messages" in apis
        return _with_single_types(sent.schema) if is_rewritten else sent.schema

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if isinstance(tool, _ConvertedTool):
            if feedback := _why_unfinished(ctx, tool.tool_def.parameters_json_schema):
                report_unfinished(tool.source_tool.tool_def.name)
                raise ModelRetry(feedback)
            written = tool.source_tool.tool_def
            name, schema = written.name, written.parameters_json_schema
            definition = replace(tool.tool_def, name=name, parameters_json_schema=schema)
            ctx, tool = replace(ctx, tool_name=name), replace(tool.source_tool, tool_def=definition)
        return await super().call_tool(name, tool_args, ctx, tool)


@dataclass(kw_only=True)
class _ConvertedTool(ToolsetTool[Any]):
    source_tool: ToolsetTool[Any]


@dataclass
class _Restorer:
    """Comes before the tool's own validator, so that hooks and approvals get its values."""

    tool: CompiledTool
    validator: Any

    def validate_json(self, input: str | bytes | bytearray, **options: Any) -> Any:
        restored = jsondata.encode(self._restored(self.tool, input, options))
        return self.validator.validate_json(restored, **options)

    def validate_python(self, input: Any, **options: Any) -> Any:
        binding = self.tool.binding
        tool = structs.replace(self.tool, binding=binding and binding.of_values())
        return self.validator.validate_python(self._restored(tool, input, options), **options)

    def _restored(self, tool: CompiledTool, arguments: Any, options: Json) -> Any:
        with _set(framework_options, {"context": options.get("context")}):
            call = reported(check(tool, arguments, _is_approved.get()))
        if not call.ok:
            raise ModelRetry(call.feedback)
        return call.arguments


@contextmanager
def _set(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _with_single_types(schema: Any) -> Any:
    """The same schema, with a union in place of each list of types, as Pydantic writes it."""
    if type(schema) is not dict:
        return schema
    node = map_children(schema, _with_single_types)
    if type(node.get("type")) is not list or "anyOf" in node:
        return node
    shared = {key: value for key, value in node.items() if key not in {*TYPED, "type", "format"}}
    return shared | {"anyOf": [_branch(node, kind) for kind in node["type"]]}


def _branch(node: Json, kind: str) -> Json:
    keywords = FOR_TYPE[kind] | {"format"} if kind == "string" else FOR_TYPE[kind]
    return {"type": kind} | {key: value for key, value in node.items() if key in keywords}


def _why_unfinished(ctx: RunContext[Any], schema: Any) -> str | None:
    """The feedback, if this call is the last of a reply that may have ended inside it."""
    reply = next((m for m in reversed(ctx.messages) if isinstance(m, ModelResponse)), None)
    if not (reply and reply.tool_calls and reply.tool_calls[-1].tool_call_id == ctx.tool_call_id):
        return None
    if reply.finish_reason == "length":
        return CUT_OFF_FEEDBACK
    # Pydantic AI makes a reason up for a stream that gave none, but not among the details.
    is_stated = (reply.provider_details or {}).get("finish_reason")
    has_ended = is_stated and reply.finish_reason in ("stop", "tool_call")
    is_unsure = not has_ended and may_be_unstarted(reply.tool_calls[-1].args, schema)
    return NO_TEXT_FEEDBACK if is_unsure else None


def _is_ours(tool: ToolsetTool[Any]) -> bool:
    """False for a tool whose calls Pydantic AI reads itself, where we cannot restore them."""
    return tool.tool_def.kind != "external" and tool.tool_def.tool_kind is None


def _as_written(tool: Any) -> PythonTool:
    definition, validator = tool.tool_def, tool.args_validator
    schema = definition.parameters_json_schema
    while hasattr(tool, "source_tool"):
        tool = tool.source_tool
    made = getattr(getattr(tool, "call_func", None), "__self__", None)
    # A toolset that wraps the function may parse other arguments than the function takes.
    is_typed = getattr(made, "validator", None) is validator
    binding = binding_of(made, schema) if is_typed else Binding()
    return PythonTool(definition_of(definition), binding)
