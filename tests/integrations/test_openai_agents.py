import asyncio
import json
import sys
from typing import Annotated

import agents
import openai
import pytest
from agents import Agent, RunContextWrapper, Runner, function_tool
from agents.mcp import MCPServerStdio
from pydantic import AfterValidator

from schemalint import ConversionError, UsageError
from schemalint.integrations.openai_agents import ConvertedAgent, convert_tools
from tests.integrations.scenario import NAME, RESTORED, SCRIPT, SENT_NAME, VALID, check_requests

pytestmark = pytest.mark.usefixtures("provider")


def label(
    ctx: RunContextWrapper[list], labels: dict[str, int], limit: int = 5, note: str | None = None
):
    ctx.context.append((labels, limit, note))
    return "labelled"


def labelling(**options):
    return function_tool(label, name_override=NAME, strict_mode=False, **options)


def run(tools, model=agents.OpenAIResponsesModel, approve=False, target="openai-strict"):
    """What the tools added to the context, and the calls that waited for approval."""

    async def go():
        async with openai.AsyncOpenAI() as client:
            agent = Agent("a", tools=convert_tools(tools, target), model=model("m", client))
            result = await Runner.run(agent, "Go", context=[])
            waiting = result.interruptions
            if approve:
                state = result.to_state()
                state.approve(waiting[0])
                result = await Runner.run(agent, state)
            return result.context_wrapper.context, waiting

    return asyncio.run(go())


@pytest.mark.parametrize("model", [agents.OpenAIResponsesModel, agents.OpenAIChatCompletionsModel])
def test_the_loop(provider, model, caplog):
    provider.script += SCRIPT
    tool = labelling()
    before = json.dumps(tool.params_json_schema)
    assert run([tool], model) == ([({"bug": 2}, 5, None)], [])
    check_requests(provider.requests)
    assert [(r.kind, r.tool) for r in caplog.records if r.name == "schemalint"] == [
        ("refusal", NAME)
    ]
    assert (tool.name, json.dumps(tool.params_json_schema)) == (NAME, before)


def test_a_default_can_be_left_out_of_a_tool_that_the_sdk_made_strict(provider):
    @function_tool
    def page(ctx: RunContextWrapper[list], size: int = 20):
        ctx.context.append(size)

    provider.script.append(("page", {"size": None}))
    assert run([page])[0] == [20]


def test_an_approved_call_runs_restored(provider):
    provider.script.append((SENT_NAME, VALID))
    ran, waiting = run([labelling(needs_approval=True)], approve=True)
    assert len(waiting) == 1 and ran == [({"bug": 2}, 5, None)]


@pytest.mark.parametrize(("key", "waits"), [("bug", False), ("secret", True)])
def test_an_approval_policy_judges_restored_arguments(provider, key, waits):
    async def policy(context, arguments, call_id):
        return "secret" in arguments["labels"]

    @function_tool(strict_mode=False, needs_approval=policy)
    def tag(ctx: RunContextWrapper[list], labels: dict[str, int]):
        ctx.context.append(labels)

    provider.script.append(("tag", {"labels": [{"key": key, "value": 1}]}))
    ran, waiting = run([tag])
    assert (ran, len(waiting)) == (([], 1) if waits else ([{key: 1}], 0))


def test_a_value_that_validation_changes_still_waits_for_approval(provider):
    @function_tool(needs_approval=lambda context, arguments, call_id: arguments["n"] > 10)
    def pay(ctx: RunContextWrapper[list], n: Annotated[int, AfterValidator(abs)]):
        ctx.context.append(n)

    provider.script.append(("pay", {"n": -99}))
    ran, waiting = run([pay])
    assert not ran and waiting


def test_guardrails_see_restored_arguments(provider):
    seen = []

    def check(data):
        seen.append((data.context.tool_name, json.loads(data.context.tool_arguments)))
        return agents.ToolGuardrailFunctionOutput.allow()

    provider.script.append((SENT_NAME, VALID))
    guardrails = {
        "tool_input_guardrails": [agents.tool_input_guardrail(check)],
        "tool_output_guardrails": [agents.tool_output_guardrail(check)],
    }
    assert run([labelling(**guardrails)])[0] and seen == [(NAME, RESTORED)] * 2


def test_hosted_tools_and_namespaces_stay():
    search = agents.WebSearchTool()
    grouped = agents.tool_namespace(name="crm", description="CRM", tools=[labelling()])
    converted = convert_tools([search, labelling(), *grouped], "openai-strict")
    assert converted[0] is search
    assert [tool.qualified_name for tool in converted[1:]] == [SENT_NAME, f"crm.{SENT_NAME}"]


def test_what_cannot_be_converted_is_refused_or_logged(caplog):
    broken = agents.FunctionTool("a", "", {"$ref": "#/nowhere"}, None, strict_json_schema=False)
    with pytest.raises(ConversionError):
        convert_tools([broken], "openai-strict")
    assert len(convert_tools([broken, labelling()], "openai-strict", on_error="skip")) == 1
    assert "left-out: a: conversion" in caplog.text
    with pytest.raises(UsageError, match="JSON Schema"):
        convert_tools([labelling()], "gemini-openapi")


@pytest.mark.parametrize("target", ["anthropic", "bedrock", "gemini", "mcp", ["openai", "gemini"]])
def test_any_target_gives_a_bare_schema(target):
    tools = convert_tools([labelling(), function_tool(lambda: 1, name_override="ping")], target)
    assert [list(tool.params_json_schema["properties"]) for tool in tools] == [list(VALID), []]


def converted_agent(client, model=agents.OpenAIResponsesModel, **fields):
    return ConvertedAgent("a", model=model("m", client), target="openai-strict", **fields)


def run_streamed(model, tool):
    async def go():
        async with openai.AsyncOpenAI() as client:
            agent = converted_agent(client, model, tools=[tool]).clone(name="b")
            result = Runner.run_streamed(agent, "Go", context=ran)
            async for _ in result.stream_events():
                pass

    ran = []
    asyncio.run(go())
    return ran


@pytest.mark.parametrize("model", [agents.OpenAIResponsesModel, agents.OpenAIChatCompletionsModel])
def test_a_streamed_run(provider, model):
    provider.script += SCRIPT
    assert run_streamed(model, labelling()) == [({"bug": 2}, 5, None)]
    check_requests(provider.requests)


@pytest.mark.parametrize("text", ['{"labels": [{"key": "bug", "value": 2}', ""])
def test_a_streamed_call_that_was_cut_off_does_not_run(provider, text):
    provider.script, provider.is_cut_off = [(SENT_NAME, text)], True
    assert run_streamed(agents.OpenAIChatCompletionsModel, labelling()) == []


def purge(ctx: RunContextWrapper[list], only: str | None = None):
    ctx.context.append(only)


def ping(ctx: RunContextWrapper[list]):
    ctx.context.append("pinged")


@pytest.mark.parametrize("start", [run_streamed, lambda model, tool: run([tool], model)[0]])
@pytest.mark.parametrize(
    ("function", "text", "is_cut_off", "ran"),
    [
        (purge, "", True, []),
        (purge, " ", True, []),
        (purge, "{}", False, [None]),
        (ping, "", False, ["pinged"]),
    ],
)
def test_no_text_is_not_taken_for_no_arguments(provider, start, function, text, is_cut_off, ran):
    provider.script, provider.is_cut_off = [(function.__name__, text)], is_cut_off
    tool = function_tool(function, strict_mode=False)
    assert start(agents.OpenAIChatCompletionsModel, tool) == ran


ONLY = {"type": "object", "properties": {"only": {"type": "string"}}}


@pytest.mark.parametrize("target", ["openai", "openai-strict", "anthropic", "gemini"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"anyOf": [ONLY, {"type": "object", "properties": {"age": {"type": "integer"}}}]},
        {"allOf": [ONLY]},
        {"$ref": "#/$defs/Only", "$defs": {"Only": ONLY}},
        {"patternProperties": {"^only": {"type": "string"}}},
        {"additionalProperties": {}},
    ],
)
def test_no_text_is_refused_wherever_the_parameters_are_declared(provider, target, parameters):
    async def record(context, arguments):
        context.context.append(arguments)

    provider.script, provider.is_cut_off = [("purge", "")], True
    schema = {"type": "object", **parameters}
    tool = agents.FunctionTool("purge", "", schema, record, strict_json_schema=False)
    assert run([tool], agents.OpenAIChatCompletionsModel, target=target)[0] == []


def test_responses_says_that_a_call_with_no_text_is_whole(provider):
    provider.script = [("purge", "")]
    assert run([function_tool(purge, strict_mode=False)])[0] == [None]


SERVER = """
from mcp.server import MCPServer

server = MCPServer("issues")

@server.tool(name="issues.label")
def label(labels: dict[str, int], limit: int = 5, note: str = "none"):
    return f"labelled {labels} {limit} {note}"

server.run()
"""


def test_an_mcp_servers_tools_are_converted_and_keep_their_approvals(provider):
    asked = []

    def policy(context, server, tool):
        asked.append(tool.name)
        return True

    async def go():
        command = {"command": sys.executable, "args": ["-c", SERVER]}
        server = MCPServerStdio(command, client_session_timeout_seconds=60)
        async with openai.AsyncOpenAI() as client, server:
            config = {"convert_schemas_to_strict": True}
            agent = converted_agent(client, mcp_servers=[server], mcp_config=config)
            provider.script += SCRIPT
            await Runner.run(agent, "Go")
            check_requests(provider.requests)
            assert "labelled {'bug': 2} 5 none" in str(provider.requests.pop())

            provider.script.append((SENT_NAME, VALID))
            agent = agent.clone(mcp_config={"tool_needs_approval": policy})
            stored = (await Runner.run(agent, "Go")).to_state().to_json()
            assert set(asked) == {NAME} and len(provider.requests) == 3
            state = await agents.RunState.from_json(agent, stored)
            state.approve(*state.get_interruptions())
            await Runner.run(agent, state)
            assert "labelled {'bug': 2} 5 none" in str(provider.requests[-1])

    asyncio.run(go())


def test_an_agent_with_a_wrong_target_shows_at_once():
    with pytest.raises(UsageError, match="openai-strict"):
        ConvertedAgent("a", target="openai-strcit")


def test_an_agent_as_a_tool_keeps_its_inner_approvals(provider):
    async def go():
        async with openai.AsyncOpenAI() as client:
            inner = converted_agent(client, tools=[labelling(needs_approval=True)])
            outer = converted_agent(client, tools=[inner.as_tool("ask.inner", "Ask.")])
            state = (await Runner.run(outer, "Go", context=ran)).to_state()
            assert not ran
            state.approve(*state.get_interruptions())
            await Runner.run(outer, state)

    provider.script, ran = [("ask_inner", {"input": "Label it."}), (SENT_NAME, VALID)], []
    asyncio.run(go())
    assert ran == [({"bug": 2}, 5, None)]
