"""A request with a field of the wrong kind gets our own error or none, and never a traceback."""

import pytest

import schemalint
from tests.support import STRING, obj

TOOLS = [{"type": "function", "function": {"name": "find", "parameters": obj(q=STRING)}}]


def with_past_call(kind):
    call = {"id": "c1", "type": kind, "function": {"name": "find", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c1", "content": "none"}
    return {"tools": TOOLS, "messages": [{"role": "assistant", "tool_calls": [call]}, result]}


@pytest.mark.parametrize("kind", [[{}], {"a": 1}, 5])
def test_a_past_call_whose_type_is_no_text_is_still_converted(kind):
    sent = schemalint.prepare(with_past_call(kind), "openai-strict").request
    [call] = sent["messages"][0]["tool_calls"]
    assert (call["type"], call["function"]["arguments"]) == (kind, '{"q":null}')


def test_a_past_call_may_be_named_with_half_a_surrogate_pair():
    call = {"type": "function_call", "call_id": "c1", "name": "a\ud800", "arguments": "{}"}
    tools = [{"type": "function", **TOOLS[0]["function"]}]
    sent = schemalint.prepare({"input": [call], "tools": tools}, "openai").request
    assert sent["input"][0]["name"].isascii()


@pytest.mark.parametrize("strict", [{"a": None}, [1]])
def test_an_output_is_not_strict_unless_it_says_true(strict):
    output = {"name": "answer", "schema": obj(q=STRING), "strict": strict}
    request = {"messages": [], "response_format": {"type": "json_schema", "json_schema": output}}
    assert "open-object" not in {finding.rule for finding in schemalint.lint(request, "openai")}
    assert schemalint.prepare(request, "openai").request == request


def test_a_tool_choice_whose_mode_is_no_text_is_left_for_the_provider():
    tools = [{"type": "function", **TOOLS[0]["function"]}]
    choice = {"type": "allowed_tools", "mode": {}, "tools": [{"type": "function", "name": "find"}]}
    request = {"input": "Hi", "tools": tools, "tool_choice": choice}
    assert schemalint.prepare(request, "bedrock").request["tool_choice"] == choice
