import asyncio
import copy
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

import schemalint
from schemalint import Namespace, ToolError, Toolset
from tests.support import INTEGER, STRING, obj, tool
from tests.wire.replies import APIS, fed, history_errors, streamed, whole

FIND = tool(obj(q=STRING, n=INTEGER), "find")
GOOD = [("c1", "find", {"q": "maps"}), ("c2", "find", {"q": "globes"})]
MIXED = [GOOD[0], ("c2", "find", {"n": "many"})]
every_api = pytest.mark.parametrize("api", APIS)


def toolset_for(api, tools=FIND):
    return Toolset(tools, APIS[api], api=api)


@every_api
def test_run_answers_every_call_in_a_conversation_that_lints_clean(api):
    toolset, reply, ran = toolset_for(api), whole(api, MIXED), []
    before = copy.deepcopy(reply)
    messages = toolset.run(
        reply, {"find": lambda **arguments: ran.append(arguments) or {"hits": 1}}
    )
    assert ran == [{"q": "maps"}] and reply == before
    assert "expected integer" in json.dumps(messages)
    assert history_errors(api, toolset, messages) == []


@every_api
def test_a_stream_gives_what_the_whole_reply_does(api):
    toolset, events = toolset_for(api), streamed(api, GOOD)
    before = copy.deepcopy(events)
    stream = fed(toolset, events)
    assert [(call.id, call.arguments) for call in stream.calls()] == [(id, v) for id, _, v in GOOD]
    assert toolset.run(stream.reply(), repr_of_query) == toolset.run(
        whole(api, GOOD), repr_of_query
    )
    assert events == before


def repr_of_query(call):
    return call.arguments["q"]


@every_api
def test_a_stream_that_ends_early_is_never_wrongly_ok(api):
    toolset, events = toolset_for(api), streamed(api, GOOD)
    for length in range(len(events)):
        for call in toolset.calls(fed(toolset, events[:length]).reply()):
            assert (call.id, "find", call.arguments) in GOOD if call.ok else call.feedback


@every_api
def test_a_reply_that_is_cut_off_has_no_ok_last_call(api):
    reply = whole(api, GOOD)
    marks = {"stop_reason": "max_tokens", "stopReason": "max_tokens", "status": "incomplete"}
    reply |= {key: mark for key, mark in marks.items() if key in reply}
    reply["incomplete_details"] = {"reason": "max_output_tokens"}
    reply.get("choices", [{}])[0]["finish_reason"] = "length"
    reply.get("candidates", [{}])[0]["finishReason"] = "MAX_TOKENS"
    last = toolset_for(api).calls(reply)[-1]
    assert not last.ok and last.arguments is None and "length limit" in last.feedback


def test_a_failed_reply_has_no_ok_call():
    reply = whole("anthropic-messages", GOOD) | {"stop_reason": "schema_enforcement_failed"}
    assert [call.ok for call in toolset_for("anthropic-messages").calls(reply)] == [False, False]


def test_geminis_malformed_call_is_not_taken_for_the_end():
    toolset = toolset_for("gemini-generate-content")
    [message] = toolset.run({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}, {})
    assert "Make the call again" in message["parts"][0]["text"]


def test_vertex_streams_arguments_by_path():
    def event(**call):
        return {"candidates": [{"content": {"parts": [{"functionCall": call}]}}]}

    def piece(path, **value):
        return event(partialArgs=[{"jsonPath": path, **value}], willContinue=True)

    toolset = Toolset(tool(obj(stops={"type": "array"}), "go"), "gemini")
    events = [
        event(name="go", willContinue=True),
        piece("$.stops[0].name", stringValue="Ro"),
        piece("$.stops[0].name", stringValue="me"),
        piece("$.stops[1]", numberValue=0),
        event(),
    ]
    assert fed(toolset, events).calls()[0].arguments == {"stops": [{"name": "Rome"}, 0]}
    assert not fed(toolset, events[:-1]).calls()[0].ok


def test_a_providers_own_call_is_passed_over():
    served = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {}}
    assert toolset_for("anthropic-messages").calls({"role": "assistant", "content": [served]}) == []


def test_only_a_tool_error_reaches_the_model(caplog):
    def find(q):
        raise ToolError("No maps.") if q == "maps" else KeyError("password")

    api = "anthropic-messages"
    _, answer = toolset_for(api).run(whole(api, GOOD), {"find": find})
    first, second = answer["content"]
    assert first == {
        "type": "tool_result",
        "tool_use_id": "c1",
        "content": "No maps.",
        "is_error": True,
    }
    assert second["is_error"] and "password" not in second["content"] and "password" in caplog.text


@pytest.mark.parametrize("handlers", [{}, {"find": asyncio.sleep}])
def test_a_missing_or_async_handler_is_the_callers_mistake(handlers):
    with pytest.raises(schemalint.UsageError):
        toolset_for("openai-chat").run(whole("openai-chat", GOOD), handlers)


def test_another_apis_reply_is_not_taken_for_the_end():
    with pytest.raises(schemalint.InputError, match="api="):
        toolset_for("openai-chat").calls(whole("openai-responses", GOOD))


@pytest.mark.parametrize("kind", ["async", "threaded"])
def test_arun_can_run_calls_concurrently(kind):
    meeting, barrier = asyncio.Barrier(2), threading.Barrier(2)

    async def awaiting(q):
        await asyncio.wait_for(meeting.wait(), 20)
        return q

    def blocking(q):
        barrier.wait(20)
        return q

    handlers = {"find": awaiting if kind == "async" else blocking}
    toolset, reply = toolset_for("openai-chat"), whole("openai-chat", GOOD)
    messages = asyncio.run(toolset.arun(reply, handlers, concurrent=True))
    assert [message["content"] for message in messages[1:]] == ["maps", "globes"]


@pytest.mark.parametrize(
    ("api", "required", "named"),
    [
        ("openai-chat", "required", {"type": "function", "function": {"name": "a_b"}}),
        ("openai-responses", "required", {"type": "function", "name": "a_b"}),
        ("anthropic-messages", {"type": "any"}, {"type": "tool", "name": "a_b"}),
        ("bedrock-converse", {"any": {}}, {"tool": {"name": "a_b"}}),
        (
            "gemini-generate-content",
            {"functionCallingConfig": {"mode": "ANY"}},
            {"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["a_b"]}},
        ),
    ],
)
def test_tool_choice(api, required, named):
    toolset = toolset_for(api, tool(obj(), "a b"))
    assert (toolset.tool_choice("required"), toolset.tool_choice(name="a b")) == (required, named)


def test_a_tool_choice_that_does_not_exist_raises():
    assert Toolset(FIND, "anthropic").tool_choice("none") == {"type": "none"}
    for toolset, mode in [
        (Toolset(FIND, "bedrock"), "none"),
        (Toolset(FIND, "mcp"), "auto"),
        (Toolset(FIND, "anthropic", model="claude-opus-5-6"), "required"),
        (Toolset(FIND, "openai"), "any"),
    ]:
        with pytest.raises(schemalint.UsageError):
            toolset.tool_choice(mode)


def test_an_mcp_request_gets_a_json_rpc_response():
    request = {"id": 0, "method": "tools/call", "params": {"name": "find", "arguments": {"q": "x"}}}
    [response] = Toolset(FIND, "mcp").run(request, {"find": lambda q: {"hits": 1}})
    assert (response["id"], response["result"]["structuredContent"]) == (0, {"hits": 1})
    assert Toolset([], "mcp").run(request, {})[0]["error"]["code"] == -32602


def test_results_take_any_output():
    class Page(BaseModel):
        cursor: str | None = None

    api = "gemini-generate-content"
    toolset = toolset_for(api)
    pairs = zip(toolset.calls(whole(api, GOOD)), [Page(), {"$ref": "#/a"}], strict=True)
    responses = [
        part["functionResponse"]["response"] for part in toolset.results(pairs)[0]["parts"]
    ]
    assert responses == [{"output": {"cursor": None}}, {"output": '{"$ref":"#/a"}'}]


def test_namespaces_keep_two_servers_apart():
    toolset = Toolset([Namespace("github", [FIND]), Namespace("jira", [FIND])], "openai")
    reply = whole("openai-chat", [("c1", "jira__find", {})])
    [call] = toolset.calls(reply)
    assert (call.namespace, call.name) == ("jira", "find")
    handlers = {"github.find": lambda: "wrong", "jira.find": lambda: "right"}
    assert toolset.run(reply, handlers)[1]["content"] == "right"
    assert not toolset.validate("find", {}).ok


def test_a_responses_namespace_stays_one():
    inner = {"type": "function", "name": "find", "parameters": obj(), "strict": False}
    group = {"type": "namespace", "name": "crm", "description": "CRM", "tools": [inner]}
    toolset = Toolset([group], "openai", api="openai-responses")
    item = {
        "type": "function_call",
        "call_id": "c",
        "name": "find",
        "arguments": "{}",
        "namespace": "crm",
    }
    assert toolset.tools == [group] and toolset.calls({"output": [item]})[0].namespace == "crm"


def test_one_toolset_serves_many_threads():
    toolset = Toolset(tool(obj(rows={"type": "array", "items": obj(n=INTEGER)})), "openai-strict")

    def work(n):
        good = toolset.validate("act", {"rows": [{"n": n}, {"n": None}]})
        return good.arguments, toolset.validate("act", {"rows": [{"n": []}]}).problems[0].pointer

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, range(400)))
    assert results == [({"rows": [{"n": n}, {}]}, "/rows/0/n") for n in range(400)]
