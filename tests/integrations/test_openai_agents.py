import asyncio
import json
from typing import Annotated

import agents
import openai
import pytest
from agents import Agent, RunContextWrapper, Runner, function_tool
from pydantic import AfterValidator

from schemalint import ConversionError, UsageError
from schemalint.integrations.openai_agents import convert_tools
from tests.integrations.scenario import NAME, RESTORED, SCRIPT, SENT_NAME, VALID, check_requests

pytestmark = pytest.mark.usefixtures("provider")


def label(
    ctx: RunContextWrapper[list], labels: dict[str, int], limit: int = 5, note: str | None = None
):
    ctx.context.append((labels, limit, note))
    return "labelled"


def labelling(**options):
    return function_tool(label, name_override=NAME, strict_mode=False, **options)


def run(tools, model=agents.OpenAIResponsesModel, approve=False):
    """What the tools added to the context, and the calls that waited for approval."""

    async def go():
        async with openai.AsyncOpenAI() as client:
            agent = Agent(
                "a", tools=convert_tools(tools, "openai-strict"), model=model("m", client)
            )
            result = await Runner.run(agent, "Go", context=[])
            waiting = result.interruptions
            if approve:
                state = result.to_state()
                state.approve(waiting[0])
                result = await Runner.run(agent, state)
            return result.context_wrapper.context, waiting

    return asyncio.run(go())


@pytest.mark.parametrize("model", [agents.OpenAIResponsesModel, agents.OpenAIChatCompletionsModel])
def test_the_loop(provider, model):
    provider.script += SCRIPT
    tool = labelling()
    before = json.dumps(tool.params_json_schema)
    assert run([tool], model) == ([({"bug": 2}, 5, None)], [])
    check_requests(provider.requests)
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
    assert "left out the tool 'a'" in caplog.text
    with pytest.raises(UsageError, match="JSON Schema"):
        convert_tools([labelling()], "gemini-openapi")


@pytest.mark.parametrize("target", ["anthropic", "bedrock", "gemini", "mcp", ["openai", "gemini"]])
def test_any_target_gives_a_bare_schema(target):
    tools = convert_tools([labelling(), function_tool(lambda: 1, name_override="ping")], target)
    assert [list(tool.params_json_schema["properties"]) for tool in tools] == [list(VALID), []]
