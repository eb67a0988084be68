"""For the OpenAI Agents SDK: `ConvertedAgent(name, tools=..., target="openai-strict")`."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Unpack

from schemalint import jsondata
from schemalint.arguments.binding import Binding
from schemalint.arguments.call import Call
from schemalint.integrations import require
from schemalint.integrations.conversion import (
    NO_TEXT_FEEDBACK,
    TargetNames,
    check,
    check_options,
    compile_tools,
    may_be_unstarted,
    report_unfinished,
)
from schemalint.python.tool import PythonTool, definition_for
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.notices import reported
from schemalint.toolset.options import ToolsetOptions

require("openai-agents")

from agents import Agent, FunctionTool, RunContextWrapper, TContext, Tool
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_function_tool_approval

from schemalint.integrations.agents_endings import keep_from_ending_on_feedback
from schemalint.python.functions import read_like


@dataclasses.dataclass(kw_only=True)
class ConvertedAgent(Agent[TContext]):
    """An agent whose function tools and MCP servers' tools are converted on each turn."""

    target: TargetNames
    options: ToolsetOptions = dataclasses.field(
        default_factory=ToolsetOptions
    )  # those of `Toolset`

    def __post_init__(self) -> None:
        super().__post_init__()  # type: ignore[no-untyped-call]
        check_options(self.target, self.options)
        # The SDK's own rewrite would hide the server's schema, which calls are checked against.
        self.mcp_config = self.mcp_config | {"convert_schemas_to_strict": False}
        keep_from_ending_on_feedback(self)

    async def get_all_tools(self, run_context: RunContextWrapper[TContext]) -> list[Tool]:
        return convert_tools(await super().get_all_tools(run_context), self.target, **self.options)


def convert_tools(
    tools: Iterable[Tool], target: TargetNames, **options: Unpack[ToolsetOptions]
) -> list[Tool]:
    """Copies of the function tools that suit `target`, and the others as they are.

    The options are those of `Toolset`.
    """
    tools = list(tools)
    by_namespace: dict[str, list[PythonTool]] = {}
    for tool in tools:
        if isinstance(tool, FunctionTool):
            by_namespace.setdefault(_namespace(tool), []).append(_as_written(tool))
    others = [tool.name for tool in tools if not isinstance(tool, FunctionTool)]
    compiled = {
        namespace: compile_tools(members, target, options, () if namespace else others)
        for namespace, members in by_namespace.items()
    }
    converted: list[Tool] = []
    for tool in tools:
        if not isinstance(tool, FunctionTool):
            converted.append(tool)
        elif own := compiled[_namespace(tool)].get(tool.name):
            converted.append(_Restorer(tool, own).converted())
    return converted


def _namespace(tool: FunctionTool) -> str:
    return tool.qualified_name.removesuffix(tool.name)


def _as_written(tool: FunctionTool) -> PythonTool:
    """The SDK's strict mode requires every parameter, though its parser knows the defaults."""
    schema, binding = tool.params_json_schema, Binding()
    if found := read_like(getattr(tool, "__wrapped__", None), schema):
        function, binding = found
        schema = schema | {"required": function.schema.get("required", [])}
    definition = definition_for(tool.name, tool.description, schema, tool.strict_json_schema)
    return PythonTool(definition, binding.of_values())


class _Restorer:
    """Stands between the runner and each of a tool's callbacks that is given its arguments."""

    def __init__(self, tool: FunctionTool, compiled: CompiledTool) -> None:
        self.tool, self.compiled, self.sent = tool, compiled, compiled.sent

    def converted(self) -> FunctionTool:
        # Set afterwards, since the constructor would rewrite a strict schema in its own way.
        tool = copy.copy(self.tool)
        tool.name, tool.params_json_schema = self.sent.name, self.sent.schema
        tool.strict_json_schema, tool.on_invoke_tool = bool(self.sent.strict), self.invoke
        if callable(tool.needs_approval):
            tool.needs_approval = self.needs_approval
        tool.tool_input_guardrails = self._guarding(tool.tool_input_guardrails)
        tool.tool_output_guardrails = self._guarding(tool.tool_output_guardrails)
        return tool

    async def invoke(self, context: ToolContext[Any], arguments: str) -> Any:
        # Only the Responses API's own items say that they are whole.
        is_whole = context.tool_call and context.tool_call.status == "completed"
        if may_be_unstarted(arguments, self.sent.schema) and not is_whole:
            report_unfinished(self.tool.name)
            return _refused(context, NO_TEXT_FEEDBACK)
        with self._restored(context, arguments) as call:
            if not reported(call).ok:
                return _refused(context, call.feedback)
            return await self.tool.on_invoke_tool(context, context.tool_arguments)

    async def needs_approval(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        call = check(self.compiled, arguments)
        if not call.ok:  # as the SDK does with arguments that it cannot show to the policy
            return True
        # Unlike the policy alone, this also asks where validation would change a value.
        approval = await evaluate_function_tool_approval(self.tool, context, _text(call), call_id)
        return approval.outcome != "invoke"

    def _guarding(self, guardrails: list[Any] | None) -> list[Any] | None:
        def guard(guardrail: Any) -> Any:
            async def run(data: Any) -> Any:
                with self._restored(data.context, data.context.tool_arguments):
                    return await guardrail.run(data)

            return dataclasses.replace(guardrail, guardrail_function=run, name=guardrail.get_name())

        return guardrails and list(map(guard, guardrails))

    @contextmanager
    def _restored(self, context: ToolContext[Any], arguments: str) -> Iterator[Call]:
        # With any policy, a call that does not fit the converted tool runs only once approved.
        call = check(self.compiled, arguments, bool(self.tool.needs_approval))
        as_sent = context.tool_name, context.tool_arguments
        context.tool_name = self.tool.name
        context.tool_arguments = _text(call) if call.ok else arguments
        try:
            yield call
        finally:
            context.tool_name, context.tool_arguments = as_sent


def _refused(context: ToolContext[Any], feedback: str) -> str:
    keep_from_ending_on_feedback(context.agent)  # which `convert_tools` sees only here
    return feedback


def _text(call: Call) -> str:
    return jsondata.encode(call.arguments).decode()
