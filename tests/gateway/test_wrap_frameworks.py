"""Frameworks that know nothing of schemalint, on a wrapped client."""

import asyncio
import json

import pydantic
import pytest

import schemalint
from tests.clients.provider import Model, reply_to
from tests.gateway.sdks import openai_client
from tests.gateway.support import ARGUMENTS, HELLO, NAME, SENT_ARGUMENTS, SENT_NAME, TARGET

pytestmark = pytest.mark.slow  # to import


class Tally(pydantic.BaseModel):
    labels: dict[str, int]
    note: str = "none"


@pytest.mark.parametrize("streaming", [False, True])
def test_langgraphs_tool_node(mock, monkeypatch, streaming):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    @tool(NAME)
    def label(labels: dict[str, int], note: str = "none") -> str:
        """Labels."""
        return f"{labels} {note}"

    mock.answer = Model(SENT_NAME, SENT_ARGUMENTS, TARGET)
    client = schemalint.wrap(openai_client(mock.url), TARGET)
    clients = {"root_client": client, "client": client.chat.completions}
    model = ChatOpenAI(model="m", api_key="x", base_url=mock.url, streaming=streaming, **clients)
    bound, graph = model.bind_tools([label]), StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([label]))
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    ids = iter(range(9))  # LangGraph takes two messages of one id for the same
    answer = mock.answer
    mock.answer = lambda seen: with_id(answer(seen), next(ids))
    *_, result, last = graph.compile().invoke({"messages": HELLO})["messages"]
    assert (result.content, last.content) == ("{'bug': 2} none", "Done.")
    [past] = mock.seen[1].body["messages"][1]["tool_calls"]
    assert past["function"]["name"] == SENT_NAME
    assert json.loads(past["function"]["arguments"]) == SENT_ARGUMENTS


def with_id(reply, number):
    def numbered(content):
        return content.replace(b'"id": "r"', b'"id": "r%d"' % number)

    is_whole = type(reply.content) is bytes
    return reply._replace(
        content=numbered(reply.content) if is_whole else map(numbered, reply.content)
    )


def test_instructor(mock):
    instructor = pytest.importorskip("instructor")
    mock.answer = Model("Tally", SENT_ARGUMENTS, TARGET)
    client = instructor.from_openai(schemalint.wrap(openai_client(mock.url), TARGET))
    tally = client.create(model="m", messages=HELLO, response_model=Tally, max_retries=0)
    assert tally.model_dump() == ARGUMENTS | {"note": "none"}


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("kind", ["OpenAIResponsesModel", "OpenAIChatCompletionsModel"])
def test_openai_agents_with_an_output_type(mock, kind, is_streamed):
    import agents

    @agents.function_tool(name_override=NAME, strict_mode=False)
    def label(labels: dict[str, int], note: str = "none") -> str:
        """Labels."""
        got.append((labels, note))
        return "ok"

    def answer(seen):
        reply = Model(SENT_NAME, SENT_ARGUMENTS, TARGET)(seen)
        is_last = seen.has_result and reply.status == 200
        return reply_to(seen, text=json.dumps(SENT_ARGUMENTS)) if is_last else reply

    async def run():
        async with schemalint.wrap(openai_client(mock.url, True), TARGET) as client:
            output = agents.AgentOutputSchema(Tally, strict_json_schema=False)
            model = getattr(agents, kind)("m", client)
            agent = agents.Agent("a", model=model, tools=[label], output_type=output)
            config = agents.RunConfig(tracing_disabled=True)
            if not is_streamed:
                return await agents.Runner.run(agent, "Hi", run_config=config)
            result = agents.Runner.run_streamed(agent, "Hi", run_config=config)
            assert [event async for event in result.stream_events()]
            return result

    got, mock.answer = [], answer
    assert asyncio.run(run()).final_output == Tally(**ARGUMENTS)
    assert got == [({"bug": 2}, "none")]
