"""An openai-agents app, with and without ConvertedAgent or convert_tools."""

import asyncio

import agents
import openai
import pytest
from agents import Agent, Runner, RunState, ToolsToFinalOutputResult, function_tool

from schemalint.integrations.openai_agents import ConvertedAgent, convert_tools
from tests.integrations.same_app import (
    EDIT,
    FUNCTIONS,
    NO_KEY,
    PING,
    SameAppThatEndsOnAResult,
)


def first_output(context, results):
    return ToolsToFinalOutputResult(True, results[0].output)


async def awaited_first_output(context, results):
    return first_output(context, results)


class TestApp(SameAppThatEndsOnAResult):
    def agent(self, target, tools, **fields):
        if not target:
            return Agent("a", tools=tools, **fields)
        return ConvertedAgent("b", tools=tools, target=target, **fields).clone(name="a")

    def using(self, target, action, ends_on=(), behavior="run_llm_again", guarded=()):
        async def go():
            async with openai.AsyncOpenAI() as client:
                model = agents.OpenAIChatCompletionsModel("m", client)
                return await action(
                    self.agent(target, tools, model=model, tool_use_behavior=ending)
                )

        ending = {"stop_at_tool_names": ends_on} if ends_on else behavior
        tools = [
            function_tool(function, strict_mode=False, needs_approval=function.__name__ in guarded)
            for function in FUNCTIONS
        ]
        return asyncio.run(go())

    def run(self, target, **options):
        return self.using(target, lambda agent: Runner.run(agent, "Go"), **options).final_output

    def pause(self, target, guarded=("edit",), **options):
        async def start(agent):
            return (await Runner.run(agent, "Go")).to_state().to_json()

        return self.using(target, start, guarded=guarded, **options)

    def approve(self, target, stored, guarded=("edit",), **options):
        async def resume(agent):
            state = await RunState.from_json(agent, stored)
            state.approve(*state.get_interruptions())
            return (await Runner.run(agent, state)).final_output

        return self.using(target, resume, guarded=guarded, **options)

    @pytest.mark.parametrize("behavior", ["stop_on_first_tool", first_output, awaited_first_output])
    @pytest.mark.parametrize("refused", [NO_KEY[1], "", '{"key": "A'])
    def test_no_behavior_ends_on_feedback(self, behavior, refused):
        without = self.scripted([EDIT], None, behavior=behavior)
        script = [("edit", refused), EDIT]
        assert self.outcome(script, lambda: self.run("openai", behavior=behavior)) == without

    def test_a_refused_call_to_another_tool_does_not_delay_the_end(self):
        for target in (None, "openai-strict"):
            assert self.scripted([[NO_KEY, PING]], target, ends_on=["ping"]).answer == "ping ran"


class TestAppWithConvertedTools(TestApp):
    def agent(self, target, tools, **fields):
        return Agent("a", tools=convert_tools(tools, target) if target else tools, **fields)


def test_feedback_in_a_stored_run_is_not_the_answer_either(provider):
    app, options = TestApp(), {"guarded": ["ping"], "behavior": "stop_on_first_tool"}
    provider.script = [[NO_KEY, PING], EDIT]
    assert app.approve("openai", app.pause("openai", **options), **options) == "edit ran"
