"""For LangChain: `create_agent(model, tools, middleware=[ConvertTools("openai-strict")])`.

The agent's state keeps the original names and arguments, so that approvals and other middleware
work as they did. They are converted each time that they go to the model.
"""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Unpack

from schemalint.errors import ConversionError
from schemalint.integrations import require
from schemalint.integrations.conversion import (
    CUT_OFF_FEEDBACK,
    TargetNames,
    check_options,
    compile_tools,
    report_unfinished,
)
from schemalint.python.tool import lineage
from schemalint.toolset.notices import reported
from schemalint.toolset.options import ToolsetOptions

require("langchain")

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.tools import BaseTool
from langgraph.prebuilt.tool_node import ToolCallRequest

from schemalint.integrations.langchain_streams import StreamedCalls, listening

_FEEDBACK = "schemalint_feedback"  # in a message's metadata: by id, for each call that cannot run
_HELD = "Nothing was run, since another call in the same reply was invalid. Make this call again."
_STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "status")
_OPENAI_EXTRAS = ("defer_loading", "async")  # those that langchain-openai sends
_LIMITS = ("length", "max_tokens", "MAX_TOKENS", "model_context_window_exceeded", "incomplete")


class ConvertTools(AgentMiddleware):
    """Converts an agent's tools for `target`. The options are those of `Toolset`.

    List it last, so that other middleware sees the original tools.
    """

    def __init__(self, target: TargetNames, **options: Unpack[ToolsetOptions]) -> None:
        check_options(target, options)
        self.target, self.options = target, options

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        exchange = _Exchange(request, self.target, self.options)
        with listening(exchange.streamed):
            return exchange.restored(handler(exchange.converted()))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        exchange = _Exchange(request, self.target, self.options)
        with listening(exchange.streamed):
            return exchange.restored(await handler(exchange.converted()))

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Any]
    ) -> Any:
        return _refusal(request) or handler(request)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return _refusal(request) or await handler(request)


def _refusal(request: ToolCallRequest) -> ToolMessage | None:
    call = request.tool_call
    asking = (
        message
        for message in reversed(request.state["messages"])
        if any(made["id"] == call["id"] for made in getattr(message, "tool_calls", ()))
    )
    if (message := next(asking, None)) and (feedback := _feedback(message, call)):
        return _answer(call, feedback)
    return None


def _answer(call: ToolCall, feedback: str) -> ToolMessage:
    return ToolMessage(feedback, tool_call_id=call["id"], name=call["name"], status="error")


def _answered_once(messages: list[Any]) -> list[Any]:
    """Without a second answer to a refused call, as when a person goes on to reject it."""
    kept: list[Any] = []
    refused: dict[str, str] = {}
    places: dict[str, int] = {}
    for message in messages:
        if isinstance(message, AIMessage):
            refused, places = message.response_metadata.get(_FEEDBACK, {}), {}
        elif isinstance(message, ToolMessage) and refused:
            place = places.setdefault(message.tool_call_id, len(kept))
            if place < len(kept):
                kept[place] = message
                continue
        kept.append(message)
    return kept


def _feedback(message: AIMessage, call: ToolCall) -> str | None:
    recorded: dict[str, str] = message.response_metadata.get(_FEEDBACK, {})
    return recorded.get(str(call["id"]))


def _is_ours(tool: Any) -> bool:
    """Neither a provider's own tool, nor one that takes free text."""
    return (
        isinstance(tool, BaseTool)
        and "provider_tool_definition" not in (tool.extras or {})
        and (tool.metadata or {}).get("type") != "custom_tool"
    )


class _Exchange:
    """One request to the model, and its response."""

    def __init__(self, request: ModelRequest, target: TargetNames, options: ToolsetOptions) -> None:
        tools: list[Any] = request.tools
        ours = [tool for tool in tools if _is_ours(tool)]
        others = [
            tool.get("function", tool).get("name") if isinstance(tool, dict) else tool.name
            for tool in tools
            if not _is_ours(tool)
        ]
        self.request, self.streamed = request, StreamedCalls()
        self.compiled = compile_tools(ours, target, options, others)  # by the original name
        # The model may call a tool by its original name too, if a prompt gave it that.
        self.called = self.compiled | {tool.sent.name: tool for tool in self.compiled.values()}

    def converted(self) -> ModelRequest:
        tools: list[Any] = self.request.tools
        return self.request.override(
            tools=[
                self._tool(tool) if _is_ours(tool) else tool
                for tool in tools
                if not _is_ours(tool) or tool.name in self.compiled
            ],
            messages=list(map(self._message, _answered_once(self.request.messages))),
            tool_choice=self._name(self.request.tool_choice),
        )

    def _name(self, name: Any) -> Any:
        is_ours = isinstance(name, str) and name in self.compiled
        return self.compiled[name].sent.name if is_ours else name

    def _tool(self, tool: BaseTool) -> Any:
        """As a dict in the model's own form, the only one from which LangChain takes `strict`."""
        compiled, extras = self.compiled[tool.name], dict(tool.extras or {})
        sent = compiled.sent
        if examples := extras.get("input_examples"):
            extras["input_examples"] = list(map(compiled.encode, examples))
        renamed = tool.model_copy(
            update={"name": sent.name, "args_schema": sent.schema, "extras": extras}
        )
        strict = {"strict": True} if sent.strict else {}
        if ("langchain_anthropic", "ChatAnthropic") in lineage(type(self.request.model)):
            from langchain_anthropic import convert_to_anthropic_tool

            return {**convert_to_anthropic_tool(renamed), "input_schema": sent.schema, **strict}
        function = {"name": sent.name, "description": tool.description, "parameters": sent.schema}
        if not strict:  # with no envelope, so that LangChain can still make it strict where needed
            return renamed if extras else function
        passed = {key: extras[key] for key in _OPENAI_EXTRAS if key in extras}
        return {"type": "function", "function": function | strict, **passed}

    def _message(self, message: Any) -> Any:
        if isinstance(message, ToolMessage):
            return message.model_copy(update={"name": self._name(message.name)})
        if isinstance(message, AIMessage) and message.tool_calls:
            calls = [self._call(call, message) for call in message.tool_calls]
            return message.model_copy(update={"tool_calls": calls})
        return message

    def _call(self, call: ToolCall, message: AIMessage) -> ToolCall:
        arguments = call["args"]
        if call["name"] in self.compiled and not _feedback(message, call):
            with suppress(ConversionError):  # a call from before the tool changed goes as it is
                arguments = self.compiled[call["name"]].encode(arguments)
        return {**call, "name": self._name(call["name"]), "args": arguments}

    def restored(self, response: ModelResponse) -> ModelResponse:
        result = [self._restore(m) if isinstance(m, AIMessage) else m for m in response.result]
        answers = [a for m in result if isinstance(m, AIMessage) for a in self._early_answers(m)]
        return replace(response, result=result + answers)

    def _early_answers(self, message: AIMessage) -> list[ToolMessage]:
        """Answers to all calls, if one is refused and the run would end with their results.

        LangChain ends it after `return_direct` tools whether they failed or not. With no call left
        to run, it asks the model again.
        """
        tools = {tool.name: tool for tool in self.request.tools if isinstance(tool, BaseTool)}
        calls = [call for call in message.tool_calls if call["name"] in tools]
        would_end = all(tools[call["name"]].return_direct for call in calls)
        if not (would_end and any(_feedback(message, call) for call in calls)):
            return []
        return [_answer(call, _feedback(message, call) or _HELD) for call in calls]

    def _restore(self, message: AIMessage) -> AIMessage:
        # What LangChain could not parse may be repaired, and otherwise needs feedback too.
        unparsed = [call for call in message.invalid_tool_calls if call["name"] in self.called]
        made: list[Any] = [*message.tool_calls, *unparsed]
        calls, feedback = list[ToolCall](), dict[str, str]()
        for sent in made:
            if sent["name"] in self.called:
                call, problem = self._restore_call(sent, message, is_last=sent is made[-1])
                feedback |= {str(sent["id"]): problem} if problem else {}
                calls.append(call)
            else:
                calls.append(sent)
        metadata = message.response_metadata | ({_FEEDBACK: feedback} if feedback else {})
        invalid = [call for call in message.invalid_tool_calls if call not in unparsed]
        return message.model_copy(
            update={
                "tool_calls": calls,
                "invalid_tool_calls": invalid,
                "response_metadata": metadata,
            }
        )

    def _restore_call(self, sent: Any, message: AIMessage, is_last: bool) -> tuple[ToolCall, str]:
        """The call in its original form, and the feedback if it cannot run."""
        given = self.streamed.arguments_of(sent)
        call = self.called[sent["name"]].check(given)
        reasons = [reason for key in _STOP_KEYS if (reason := message.response_metadata.get(key))]
        is_unstarted = given == "" and not reasons  # the stream ended before its arguments
        is_cut_off = is_last and (is_unstarted or any(reason in _LIMITS for reason in reasons))
        problem, arguments = CUT_OFF_FEEDBACK if is_cut_off else call.feedback, call.arguments
        if is_cut_off:
            report_unfinished(call.name)
        else:
            reported(call)
        if problem:
            arguments = sent["args"] if isinstance(sent["args"], dict) else {}
        return ToolCall(type="tool_call", id=sent["id"], name=call.name, args=arguments), problem
