"""Keeps openai-agents from ending a run with feedback as its final output."""

import inspect
from typing import Any

from agents import FunctionToolResult, RunContextWrapper, ToolsToFinalOutputResult

from schemalint.arguments.feedback import call_heading
from schemalint.integrations.conversion import NO_TEXT_FEEDBACK


def keep_from_ending_on_feedback(agent: Any) -> None:
    behavior = getattr(agent, "tool_use_behavior", "run_llm_again")
    if behavior != "run_llm_again" and not isinstance(behavior, _UnlessRefused):
        agent.tool_use_behavior = _UnlessRefused(behavior)


class _UnlessRefused:
    """The app's `tool_use_behavior`, unless a call that could end the run was refused."""

    def __init__(self, behavior: Any) -> None:
        self.behavior = behavior

    async def __call__(
        self, context: RunContextWrapper[Any], results: list[FunctionToolResult]
    ) -> Any:
        ending = [result for result in results if self._may_end(result)]
        if not ending or any(map(_is_feedback, ending)):
            return ToolsToFinalOutputResult(is_final_output=False)
        if not callable(self.behavior):
            return ToolsToFinalOutputResult(is_final_output=True, final_output=ending[0].output)
        decision = self.behavior(context, results)
        return await decision if inspect.isawaitable(decision) else decision

    def _may_end(self, result: FunctionToolResult) -> bool:
        if not isinstance(self.behavior, dict):
            return True
        names = self.behavior.get("stop_at_tool_names", [])
        return result.tool.name in names or result.tool.qualified_name in names


def _is_feedback(result: FunctionToolResult) -> bool:
    """Tells our feedback by its text, since a stored run keeps nothing else of a result."""
    starts = (call_heading(result.tool.name), NO_TEXT_FEEDBACK)
    return isinstance(result.output, str) and result.output.startswith(starts)
