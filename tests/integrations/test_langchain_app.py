"""A LangChain app, with and without ConvertTools."""

from typing import Annotated, Literal

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.tools import InjectedState, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel, field_validator

from schemalint.integrations.langchain import ConvertTools
from tests.integrations.same_app import (
    FUNCTIONS,
    NO_KEY,
    RAN,
    Before,
    SameAppThatEndsOnAResult,
    Whole,
    told,
)

GO = {"messages": [{"role": "user", "content": "Go"}]}
THREAD = {"configurable": {"thread_id": "1"}}


def agent_for(target, ends_on=(), saver=None):
    tools = [tool(function, return_direct=function.__name__ in ends_on) for function in FUNCTIONS]
    middleware = [HumanInTheLoopMiddleware({"edit": True})] if saver else []
    middleware += [ConvertTools(target)] if target else []
    model = ChatOpenAI(model="m", use_responses_api=False)
    return create_agent(model, tools, middleware=middleware, checkpointer=saver)


class TestApp(SameAppThatEndsOnAResult):
    def run(self, target, **options):
        return agent_for(target, **options).invoke(GO)["messages"][-1].content

    def pause(self, target):
        saver = InMemorySaver()
        assert agent_for(target, saver=saver).invoke(GO, THREAD)["__interrupt__"]
        return saver

    def approve(self, target, stored):
        decision = Command(resume={"decisions": [{"type": "approve"}]})
        return agent_for(target, saver=stored).invoke(decision, THREAD)["messages"][-1].content


def test_a_refused_call_that_a_person_rejects_is_answered_once(provider):
    RAN.clear()
    provider.script = [NO_KEY]
    agent = agent_for("openai-strict", ["edit"], InMemorySaver())
    agent.invoke(GO, THREAD)
    decision = Command(resume={"decisions": [{"type": "reject", "message": "Not now."}]})
    assert agent.invoke(decision, THREAD)["messages"][-1].content == "Done." and not RAN
    [answer] = told(provider.requests[-1])
    assert "Not now." in answer


class Removal(BaseModel):
    what: Before | Whole
    state: Literal["open"]

    @field_validator("state", mode="before")
    @classmethod
    def lower(cls, state):
        return state.lower()


class UsersRemoval(Removal):
    state_of_run: Annotated[dict, InjectedState]


@pytest.mark.parametrize(("schema", "state"), [(Removal, "OPEN"), (UsersRemoval, "open")])
def test_an_args_schema_decides_with_or_without_injected_arguments(provider, schema, state):
    @tool(args_schema=schema)
    def remove(what, state, state_of_run=None):
        """Remove it."""
        return f"removed {what!r} {state}"

    calls = [{"folder": "inbox", "before": "last week"}, {"folder": "spam"}]
    provider.script = [("remove", {"what": what, "state": state}) for what in calls]
    model = ChatOpenAI(model="m", use_responses_api=False)
    create_agent(model, [remove], middleware=[ConvertTools("openai")]).invoke(GO)
    refusal, result = told(provider.requests[-1])
    assert "was not run" in refusal and result == "removed Whole(folder='spam') open"
