"""A Pydantic AI app, with and without ConvertTools."""

import json
from dataclasses import replace
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    FunctionToolset,
    ModelMessagesTypeAdapter,
    ModelRetry,
    RunContext,
    Tool,
    ToolApproved,
)
from pydantic_ai.models import test as testing

from schemalint import ConversionError
from schemalint.integrations.pydantic_ai import ConvertTools
from schemalint.schema.walk import walk
from tests.integrations import same_app
from tests.integrations.same_app import CLEAR, EDIT, FUNCTIONS, RAN, SameApp, as_sent, told
from tests.support import errors


def agent_for(target, tools=FUNCTIONS, model="openai-chat:m", **options):
    capabilities = [ConvertTools(target)] if target else []
    return Agent(model, tools=tools, capabilities=capabilities, **options)


def guarded_agent(target):
    tools = [Tool(function, requires_approval=True) for function in FUNCTIONS]
    return agent_for(target, tools, output_type=[str, DeferredToolRequests])


class TestApp(SameApp):
    def run(self, target):
        return agent_for(target).run_sync("Go").output

    def pause(self, target):
        result = guarded_agent(target).run_sync("Go")
        return result.all_messages_json(), result.output.approvals[0].tool_call_id

    def approve(self, target, stored, arguments=None):
        history = ModelMessagesTypeAdapter.validate_json(stored[0])
        results = DeferredToolResults(approvals={stored[1]: ToolApproved(override_args=arguments)})
        agent = guarded_agent(target)
        return agent.run_sync(message_history=history, deferred_tool_results=results).output

    def overridden(self, target, call, arguments):
        script = as_sent([call], target)
        return self.outcome(script, lambda: self.approve(target, self.pause(target), arguments))

    @pytest.mark.parametrize("shape", [None, "openai-strict"])
    @pytest.mark.parametrize("call", [CLEAR, same_app.SHIP, *same_app.SCRIPTS["any JSON"]])
    def test_override_args_may_be_in_either_shape(self, call, shape):
        without = self.overridden(None, call, call[1])
        [(_, arguments)] = as_sent([call], shape)
        assert without.ran and self.overridden("openai-strict", call, arguments) == without

    def test_override_args_are_checked_too(self):
        assert self.overridden("openai-strict", EDIT, {"key": "A", "nite": None}).ran == []


@pytest.mark.parametrize("target", ["openai-strict", "anthropic-strict"])
def test_the_apps_own_test_with_test_model_passes(provider, target):
    def tested(target):
        RAN.clear()
        tools = [Tool(same_app.ship, name="parcel.ship"), same_app.store, same_app.edit]
        agent = agent_for(target, tools)
        with agent.override(model=testing.TestModel(call_tools=["parcel.ship", "store", "edit"])):
            return agent.run_sync("Go").output, sorted(RAN, key=str)

    without = tested(None)
    assert len(without[1]) == 3 and tested(target) == without


def test_test_model_shows_a_tool_that_cannot_be_converted():
    broken = Tool.from_schema(print, "broken", "", {"type": "object", "$ref": "#/nowhere"})
    with pytest.raises(ConversionError):
        agent_for("openai-strict", [broken], testing.TestModel()).run_sync("Go")


def test_anthropics_sdk_is_given_no_list_of_types(provider):
    def tag(note: str | None = None, counts: list[int] | None = None):
        return f"{note} {counts}"

    provider.script = [("tag", {"note": None, "counts": [1]})]
    agent = agent_for("anthropic-strict", [tag, *FUNCTIONS], "anthropic:claude-sonnet-5-5")
    agent.run_sync("Go", model_settings={"max_tokens": 99, "timeout": 30})
    request = provider.requests[-1]
    assert "None [1]" in json.dumps(request) and errors(request, "anthropic-strict") == []
    schemas = {tool["name"]: tool["input_schema"] for tool in request["tools"] if tool["strict"]}
    assert schemas["tag"]["properties"]["counts"] == {
        "anyOf": [{"type": "array", "items": {"type": "integer"}}, {"type": "null"}]
    }
    nodes = [node for schema in schemas.values() for node, _, _ in walk(schema)]
    assert not any(type(node.get("type")) is list for node in nodes)


@pytest.mark.parametrize("target", [None, "openai-strict"])
def test_a_validator_has_the_runs_context_and_can_ask_for_a_retry(provider, target, caplog):
    def known(city, info):
        if city not in info.context["cities"]:
            raise ModelRetry("Choose a city that we serve.")
        return city

    def visit(city: Annotated[str, AfterValidator(known)]):
        return f"visited {city}"

    provider.script = [("visit", {"city": "Rome"}), ("visit", {"city": "Oslo"})]
    agent_for(target, [visit], validation_context={"cities": ["Oslo"]}).run_sync("Go")
    refusal, result = told(provider.requests[-1])
    assert "Choose a city that we serve." in refusal and result == "visited Oslo"
    assert "ERROR" not in caplog.text


class Deletion(BaseModel):
    what: same_app.Before | same_app.Whole


def wipe(context: RunContext, request: Deletion):
    return f"wiped {request.what!r}"


async def described(context, definition):
    return replace(definition, description="Prepared.")


@pytest.mark.parametrize(
    "toolset",
    [
        FunctionToolset([Tool(wipe, name="x_wipe")]),
        FunctionToolset([Tool(wipe, name="x_wipe", prepare=described)]),
        FunctionToolset([wipe]).prefixed("x").filtered(lambda *_: True),
    ],
)
def test_the_type_decides_however_a_tool_is_offered(provider, toolset):
    calls = [{"folder": "inbox", "before": "last week"}, {"folder": "spam"}]
    provider.script = [("x_wipe", {"what": what}) for what in calls]
    agent_for("openai", [], toolsets=[toolset]).run_sync("Go")
    refusal, result = told(provider.requests[-1])
    assert "was not run" in refusal and result == "wiped Whole(folder='spam')"
