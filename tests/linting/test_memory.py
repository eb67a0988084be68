"""What `lint` remembers never shows in what it reports."""

import copy
import random

import pytest
from pydantic import BaseModel

import schemalint
from schemalint.library import linting as library
from schemalint.linting import engine
from schemalint.linting.engine import Linter
from schemalint.python.objects import read_objects
from schemalint.targets import get_targets
from tests.generate import Schemas
from tests.support import STRING, obj, tool


def afresh(tools, targets=()):
    return Linter(get_targets(targets)).lint(read_objects(tools))


def chat_tool(name, schema, **outside):
    return {"type": "function", "function": {"name": name, "parameters": schema}} | outside


def call(id):
    function = {"name": "t0", "arguments": "{}"}
    return {
        "role": "assistant",
        "tool_calls": [{"id": id, "type": "function", "function": function}],
    }


def result(id):
    return {"role": "tool", "tool_call_id": id, "content": "ok"}


def test_known_tools_in_any_order_and_envelope():
    rng, targets = random.Random(0), ["openai-strict", "anthropic-strict"]
    schemas = [Schemas(random.Random(seed)).root() for seed in range(12)]
    tools = [chat_tool(f"t{n}", s, strict=True) for n, s in enumerate(schemas)]
    tools += [tool(schema, f"t{n}") for n, schema in enumerate(schemas)]
    for _ in range(12):
        some = rng.sample(tools, rng.randint(2, 14))
        declared = [{"functionDeclarations": [{"name": n, "parameters": schemas[0]} for n in "ab"]}]
        for each in (some, {"tools": some}, some + declared):
            assert schemalint.lint(each, targets) == afresh(each, targets)


def test_a_conversation_that_grows_and_is_trimmed():
    rng, messages = random.Random(0), [{"role": "user", "content": "Hi"}]
    body = {"model": "gpt-5", "tools": [chat_tool("t0", obj(a={"type": "array"}))]}
    for _ in range(60):
        messages.append(rng.choice([call, result])(rng.choice("abc")))
        if rng.random() < 0.2:
            del messages[rng.randrange(len(messages))]
        request = body | {"messages": messages}
        before = copy.deepcopy(request)
        assert schemalint.lint(request) == afresh(request) and request == before


def test_a_turn_examines_no_tool_again(monkeypatch):
    body = {"model": "gpt-5", "tools": [chat_tool(f"t{n}", obj(a=STRING)) for n in range(3)]}
    schemalint.lint(body | {"messages": [call("a"), result("a")]})
    monkeypatch.setattr(engine, "check_tool", None)
    found = schemalint.lint(body | {"messages": [call("a"), result("a"), call("b")]})
    assert [(f.rule, f.path) for f in found] == [("unanswered-call", "/messages/2/tool_calls/0")]
    assert schemalint.lint(body | {"tools": body["tools"][1:], "messages": []}) == []


def test_a_change_in_place_is_seen():
    request = {"model": "gpt-5", "messages": [call("a"), result("a")]}
    assert schemalint.lint(request) == []
    request["messages"][1]["tool_call_id"] = "b"
    assert {f.rule for f in schemalint.lint(request)} == {"unanswered-call", "orphan-result"}


def test_sdk_objects_and_late_tools_in_a_history():
    class Item(BaseModel):
        type: str = "additional_tools"
        tools: list = [{"type": "function", "name": "a.b", "strict": False}]

    request = {"model": "gpt-5", "input": [{"role": "user", "content": "Hi"}, Item(), "junk"]}
    assert [f.path for f in schemalint.lint(request)] == ["/input/1/tools/0/name"]


@pytest.mark.parametrize(
    "value", [{"messages": [{}, result("a")]}, obj(a={"type": "int"}) | {"input": [1, 2]}]
)
def test_what_its_first_message_does_not_show_to_be_a_request(value):
    assert schemalint.lint(value) == afresh(value) != []


def test_a_message_that_is_not_json_is_refused():
    with pytest.raises(schemalint.InputError):
        schemalint.lint({"model": "m", "messages": [result("a"), {"content": float("nan")}]})


def test_many_model_names_leave_little_behind():
    for number in range(300):
        schemalint.lint(tool(obj()) | {"strict": True}, "bedrock", model=f"model-{number}")
    assert len(get_targets("bedrock")[0]._compiled) < 40
    assert library._linter.cache_info().currsize <= 256
