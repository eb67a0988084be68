import asyncio
import contextlib
import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ProviderStrategy, StructuredOutputError
from langchain.tools import ToolRuntime, tool
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from schemalint.integrations.langchain import ConvertTools
from tests.integrations.scenario import NAME, RESTORED, SCRIPT, SENT_NAME, VALID, check_requests
from tests.support import errors

GO = {"messages": [{"role": "user", "content": "Go"}]}
RAN = [({"bug": 2}, 5, None)]


@tool(NAME)
def label(
    runtime: ToolRuntime[dict], labels: dict[str, int], limit: int = 5, note: str | None = None
):
    """Label it."""
    runtime.context["ran"].append((labels, limit, note))
    return "labelled"


def agent_with(*middleware, tools=(label,), responses=False, **options):
    model = ChatOpenAI(model="m", use_responses_api=responses)
    return create_agent(
        model, tools, middleware=[*middleware, ConvertTools("openai-strict")], **options
    )


@pytest.mark.parametrize(
    ("responses", "asynchronous"), [(False, False), (True, False), (False, True)]
)
def test_the_loop(provider, responses, asynchronous, caplog):
    provider.script += SCRIPT
    agent, context = agent_with(responses=responses), {"ran": []}
    if asynchronous:
        state = asyncio.run(agent.ainvoke(GO, context=context))
    else:
        state = agent.invoke(GO, context=context)
    assert context["ran"] == RAN
    check_requests(provider.requests)
    assert [(r.kind, r.tool) for r in caplog.records if r.name == "schemalint"] == [
        ("refusal", NAME)
    ]
    [call] = state["messages"][3].tool_calls
    assert (call["name"], call["args"], state["messages"][2].status) == (NAME, RESTORED, "error")


def test_approval_goes_by_the_original_name_and_an_edit_is_converted(provider):
    provider.script.append((SENT_NAME, VALID))
    agent = agent_with(HumanInTheLoopMiddleware({NAME: True}), checkpointer=InMemorySaver())
    config, context = {"configurable": {"thread_id": "1"}}, {"ran": []}
    [waiting] = agent.invoke(GO, config, context=context)["__interrupt__"]
    assert waiting.value["action_requests"][0]["args"] == RESTORED and not context["ran"]
    edit = {"type": "edit", "edited_action": {"name": NAME, "args": {"labels": {"ui": 1}}}}
    agent.invoke(Command(resume={"decisions": [edit]}), config, context=context)
    assert context["ran"] == [({"ui": 1}, 5, None)]
    [call] = provider.requests[1]["messages"][1]["tool_calls"]
    assert type(json.loads(call["function"]["arguments"])["labels"]) is list


def test_an_invalid_call_does_not_run_even_when_approved(provider):
    provider.script.append((SENT_NAME, RESTORED | {"limt": 1}))  # which LangChain would take
    agent = agent_with(HumanInTheLoopMiddleware({NAME: True}), checkpointer=InMemorySaver())
    config, context = {"configurable": {"thread_id": "1"}}, {"ran": []}
    agent.invoke(GO, config, context=context)
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config, context=context)
    assert not context["ran"] and "was not run" in provider.requests[1]["messages"][-1]["content"]


def test_text_that_is_not_json_is_repaired_or_answered(provider):
    provider.script += [(SENT_NAME, '{"labels": ['), (SENT_NAME, json.dumps(VALID)[:-1] + ",}")]
    context = {"ran": []}
    agent_with().invoke(GO, context=context)
    assert context["ran"] == RAN and "cut off" in provider.requests[1]["messages"][-1]["content"]


def test_a_providers_fields_and_tools_are_kept(provider):
    deferred = label.model_copy(update={"extras": {"defer_loading": True}})
    agent_with(tools=[deferred, {"type": "tool_search"}], responses=True).invoke(GO)
    ours, theirs = provider.requests[0]["tools"]
    assert (ours["name"], ours["defer_loading"], theirs) == (
        SENT_NAME,
        True,
        {"type": "tool_search"},
    )
    assert ours["strict"] and ours["parameters"]["properties"]["labels"]["type"] == "array"


def test_the_last_call_of_a_reply_that_was_cut_off_does_not_run(provider):
    provider.script, provider.is_cut_off, context = [(SENT_NAME, VALID)], True, {"ran": []}
    agent_with().invoke(GO, context=context)
    assert not context["ran"] and "length limit" in provider.requests[1]["messages"][-1]["content"]


MODELS = {
    "chat": lambda: ChatOpenAI(model="m", use_responses_api=False),
    "responses": lambda: ChatOpenAI(model="m", use_responses_api=True),
    "anthropic": lambda: ChatAnthropic(model="claude-sonnet-5-5", max_tokens=99),
}


def run_streamed(model, target, tool=label):
    agent = create_agent(MODELS[model](), [tool], middleware=[ConvertTools(target)])
    context = {"ran": []}
    list(agent.stream(GO, context=context, stream_mode="messages"))
    return context["ran"]


@pytest.mark.parametrize("model", ["chat", "responses"])
def test_a_streamed_run(provider, model):
    provider.script += SCRIPT
    assert run_streamed(model, "openai-strict") == RAN
    assert provider.requests[0]["stream"]
    check_requests(provider.requests)


@pytest.mark.parametrize("is_cut_off", [False, True])
@pytest.mark.parametrize("model", MODELS)
def test_a_streamed_call_that_langchain_would_complete_does_not_run(provider, model, is_cut_off):
    text = json.dumps({"labels": VALID["labels"], "note": "Do not close"})
    provider.script, provider.is_cut_off = [(SENT_NAME, text[:-8])], is_cut_off
    assert run_streamed(model, "anthropic-strict") == []
    assert ("length limit" if is_cut_off else "cut off") in json.dumps(provider.requests[1])


@pytest.mark.filterwarnings("ignore:.*v3")
@pytest.mark.parametrize("version", ["v2", "v3"])
@pytest.mark.parametrize(("end", "ran"), [(None, RAN), (-1, [])])
def test_a_run_that_streams_events(provider, version, end, ran):
    async def go():
        events = agent_with().astream_events(GO, context=context, version=version)
        async for _ in await events if version == "v3" else events:
            pass

    provider.script, context = [(SENT_NAME, json.dumps(VALID)[:end])], {"ran": []}
    asyncio.run(go())
    assert context["ran"] == ran and provider.requests[0]["stream"] and len(provider.requests) == 2


def test_anthropic_gets_strict_tools_with_their_extras(provider):
    provider.script.append((SENT_NAME, sent := {"labels": VALID["labels"]}))
    extras = {"cache_control": {"type": "ephemeral"}, "input_examples": [RESTORED], "private": 1}
    tool = label.model_copy(update={"extras": extras})
    assert run_streamed("anthropic", "anthropic-strict", tool) == RAN
    [entry] = provider.requests[1]["tools"]
    assert entry["strict"] and entry["cache_control"] and "private" not in entry
    assert (
        entry["input_examples"]
        == [sent]
        == [provider.requests[1]["messages"][1]["content"][0]["input"]]
    )
    assert errors(provider.requests[1], "anthropic-strict") == []


def test_langchain_can_still_make_tools_strict_for_a_response_format(provider):
    @tool
    def ping(host: str):
        """Ping."""

    schema = ProviderStrategy({"title": "Answer", "type": "object", "properties": {}})
    middleware = [ConvertTools("openai")]
    agent = create_agent(MODELS["chat"](), [ping], middleware=middleware, response_format=schema)
    with contextlib.suppress(StructuredOutputError):  # the provider's "Done." is not JSON
        agent.invoke(GO)
    assert provider.requests[0]["tools"][0]["function"]["strict"]
