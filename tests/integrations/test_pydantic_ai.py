import asyncio

import pytest
from fastmcp import FastMCP
from pydantic_ai import Agent, DeferredToolRequests, RunContext, Tool, ToolDefinition
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.toolsets import ExternalToolset, FunctionToolset

from schemalint import UsageError
from schemalint.integrations.pydantic_ai import ConvertedToolset, ConvertTools
from tests.integrations import apis
from tests.integrations.scenario import NAME, SCRIPT, SENT_NAME, VALID, check_requests
from tests.support import errors, obj

RAN = [(NAME, {"bug": 2}, 5, None)]
OUTPUT = [str, DeferredToolRequests]


def label(ctx: RunContext[list], labels: dict[str, int], limit: int = 5, note: str | None = None):
    ctx.deps.append((ctx.tool_name, labels, limit, note))
    return "labelled"


@pytest.mark.parametrize("model", ["openai-chat:m", "openai-responses:gpt-6.1-sol"])
@pytest.mark.parametrize("whole_agent", [True, False])
def test_the_loop(provider, model, whole_agent, caplog):
    provider.script += SCRIPT
    tools, ran = [Tool(label, name=NAME)], []
    if whole_agent:
        agent = Agent(model, tools=tools, capabilities=[ConvertTools("openai-strict")])
    else:
        agent = Agent(model, toolsets=[ConvertedToolset(FunctionToolset(tools), "openai-strict")])
    agent.run_sync("Go", deps=ran)
    assert ran == RAN
    check_requests(provider.requests)
    assert [(r.kind, r.tool) for r in caplog.records if r.name == "schemalint"] == [
        ("refusal", NAME)
    ]


def test_anthropic_sends_arguments_as_objects(provider):
    provider.script.append((SENT_NAME, {"labels": VALID["labels"]}))
    capabilities, ran = [ConvertTools("anthropic-strict")], []
    agent = Agent(
        "anthropic:claude-sonnet-5-5",
        tools=[Tool(label, name=NAME)],
        capabilities=capabilities,
        model_settings={"max_tokens": 99, "timeout": 30},
    )
    agent.run_sync("Go", deps=ran)
    assert ran == RAN and provider.requests[0]["tools"][0]["strict"]
    assert errors(provider.requests[1], "anthropic-strict") == []


def test_approvals_and_validators_get_restored_arguments(provider):
    provider.script.append((SENT_NAME, VALID))
    seen, ran = [], []
    tool = Tool(
        label,
        name=NAME,
        requires_approval=True,
        args_validator=lambda ctx, labels, **_: seen.append(labels),
    )
    agent = Agent(
        "openai-chat:m",
        tools=[tool],
        output_type=OUTPUT,
        capabilities=[ConvertTools("openai-strict")],
    )
    first = agent.run_sync("Go", deps=ran)
    assert not ran and seen == [{"bug": 2}]
    approved = first.output.build_results(approve_all=True)
    agent.run_sync(message_history=first.all_messages(), deferred_tool_results=approved, deps=ran)
    assert ran == RAN


def test_an_external_tool_stays_as_it_is(provider):
    schema = obj(tags={"type": "object", "additionalProperties": {"type": "integer"}})
    provider.script.append(("outside", {"tags": {"a": 1}}))
    toolsets = [ExternalToolset([ToolDefinition(name="outside", parameters_json_schema=schema)])]
    agent = Agent(
        "openai-chat:m",
        toolsets=toolsets,
        output_type=OUTPUT,
        capabilities=[ConvertTools("openai-strict")],
    )
    assert agent.run_sync("Go").output.calls[0].args_as_dict() == {"tags": {"a": 1}}
    sent = provider.requests[0]["tools"][0]["function"]["parameters"]
    assert sent["properties"]["tags"]["additionalProperties"] == {"type": "integer"}


def test_a_wrong_target_shows_at_once():
    with pytest.raises(UsageError, match="openai-strict"):
        ConvertTools("openai-strcit")


def test_the_last_call_of_a_reply_that_was_cut_off_does_not_run(provider):
    provider.script, provider.is_cut_off, ran = [(SENT_NAME, VALID)], True, []
    agent = Agent(
        "openai-chat:m",
        tools=[Tool(label, name=NAME)],
        capabilities=[ConvertTools("openai-strict")],
    )
    agent.run_sync("Go", deps=ran)
    assert not ran and "length limit" in provider.requests[1]["messages"][-1]["content"]


def run_streamed(model, target):
    async def go():
        settings = {"max_tokens": 99, "timeout": 30}
        async with agent.run_stream_events("Go", deps=ran, model_settings=settings) as events:
            async for _ in events:
                pass

    agent = Agent(model, tools=[Tool(label, name=NAME)], capabilities=[ConvertTools(target)])
    ran = []
    asyncio.run(go())
    return ran


@pytest.mark.parametrize("model", ["openai-chat:m", "openai-responses:gpt-6.1-sol"])
def test_a_streamed_run(provider, model):
    provider.script += SCRIPT
    assert run_streamed(model, "openai-strict") == RAN
    check_requests(provider.requests)


@pytest.mark.parametrize("is_cut_off", [False, True])
@pytest.mark.parametrize(
    "model", ["openai-chat:m", "openai-responses:gpt-6.1-sol", "anthropic:claude-sonnet-5-5"]
)
def test_a_streamed_call_runs_unless_it_was_cut_off(provider, model, is_cut_off):
    provider.script, provider.is_cut_off = [(SENT_NAME, {"labels": VALID["labels"]})], is_cut_off
    assert run_streamed(model, "anthropic-strict") == ([] if is_cut_off else RAN)


def test_a_streamed_call_that_ends_early_does_not_run(provider):
    provider.script.append((SENT_NAME, '{"labels": [], "limit": null, "note": "Do not'))
    assert run_streamed("openai-chat:m", "openai-strict") == []
    assert "cut off" in provider.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("model", "reason", "ran"),
    [
        ("openai-chat:m", None, []),
        ("openai-chat:m", "tool_calls", [None]),
        ("openai-responses:gpt-6.1-sol", None, [None]),
        ("anthropic:claude-sonnet-5-5", None, [None]),
    ],
)
def test_a_stream_without_arguments_runs_only_if_it_ends_normally(
    provider, monkeypatch, model, reason, ran
):
    def whole(call, is_cut_off, usual=apis.Chat.whole):
        reply = usual(call, is_cut_off)
        reply["choices"][0] |= {"finish_reason": reason} if call else {}
        return reply

    def purge(only: str | None = None):
        seen.append(only)

    async def go():
        async with agent.run_stream_events("Go", model_settings={"max_tokens": 99}) as events:
            async for _ in events:
                pass

    monkeypatch.setattr(apis.Chat, "whole", whole)
    provider.script, seen = [("purge", "")], []
    agent = Agent(model, tools=[purge], capabilities=[ConvertTools("openai")])
    asyncio.run(go())
    assert seen == ran


def test_an_mcp_servers_tools_are_converted(provider):
    server, ran = FastMCP("issues"), []

    @server.tool(name=NAME)
    def served(labels: dict[str, int], limit: int = 5, note: str = "none"):
        ran.append((labels, limit, note))
        return "labelled"

    provider.script += SCRIPT
    capabilities = [ConvertTools("openai-strict")]
    Agent("openai-chat:m", toolsets=[MCPToolset(server)], capabilities=capabilities).run_sync("Go")
    assert ran == [({"bug": 2}, 5, "none")]
    check_requests(provider.requests)
