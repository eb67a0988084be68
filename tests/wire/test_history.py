"""What `run` returns can be sent: it fits the SDKs' input types, and passes our own lint."""

import json
import re

import pytest
from anthropic.types.beta import BetaMessage, BetaMessageParam
from google.genai import interactions, types
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam
from openai.types.responses import Response, ResponseInputItemParam

import schemalint
from schemalint import File, Image, ToolError, Toolset
from tests.support import INTEGER, STRING, cases, obj, tool
from tests.wire.replies import APIS, fed, history_errors, toolset_for, whole
from tests.wire.sdk_types import fits

FIND = tool(obj(q=STRING, n=INTEGER), "find")
PNG, PDF = Image(b"\x89PNG", "image/png"), File(b"%PDF", "application/pdf", "a.pdf")
CASES = cases("replies.jsonl")
INPUT_TYPES = {
    "openai-chat": ChatCompletionMessageParam,
    "openai-responses": ResponseInputItemParam,
    "anthropic-messages": BetaMessageParam,
    "gemini-interactions": interactions.StepParam,
}
every_api = pytest.mark.parametrize("api", APIS)


def assert_sendable(api, toolset, messages):
    json.dumps(messages, ensure_ascii=False, allow_nan=False, default=bytes.hex).encode()
    for message in messages:
        if api in INPUT_TYPES:
            assert fits(message, INPUT_TYPES[api]), message
        elif api == "gemini-generate-content":
            types.Content.model_validate_json(json.dumps(message))
    if api == "bedrock-converse":
        assert bedrock_report(messages) == ""
    assert history_errors(api, toolset, messages) == []


def bedrock_report(value, shape="Messages"):
    from botocore.session import Session
    from botocore.validate import ParamValidator

    shape = Session().get_service_model("bedrock-runtime").shape_for(shape)
    return ParamValidator().validate(value, shape).generate_report()


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reported_case(case):
    toolset, ran = Toolset(case["tools"], case["target"], api=case["api"]), []
    try:
        reply = case.get("reply") or fed(toolset, case["events"]).reply()
    except schemalint.InputError:
        assert case["expect"] == "safe"
        return
    turn = toolset.read(reply)
    messages = toolset.run(turn, lambda call: ran.append(call) or "high")
    own = {declared.get("name") for declared in case["tools"]}
    ran = [
        {"name": c.name, "arguments": c.arguments} for c in ran if c.name in own and not c.namespace
    ]
    assert ran == (case["meant"] if case["expect"] == "recovered" else [])
    assert (turn.status == "done") == (case["expect"] == "done")
    text = json.dumps(messages, ensure_ascii=False).encode().decode()
    assert all(piece in text for piece in case.get("keeps", ()))
    assert not any(piece in text for piece in case.get("drops", ()))
    assert all(piece in json.dumps(messages[-1]) for piece in case.get("result_keeps", ()))
    assert history_errors(case["api"], toolset, messages) == []


def deep(levels):
    value = {}
    for _ in range(levels):
        value = {"q": value}
    return value


@every_api
@pytest.mark.parametrize(
    "odd",
    [
        (None, "find", {}),
        ("c1", "find", {}),
        ("x" * 200, "find", {}),
        ("c2", "", {}),
        ("c2", "no.such tool/" * 9, {}),
        ("c2", " find\n", {}),
        ("c2", "find", ["maps"]),
        ("c2", "find", None),
        ("c2", "find", {"q": "\ud83d"}),
        ("c2", "find", {"n": float("nan")}),
        ("c2", "find", deep(900)),
    ],
    ids=range(11),
)
def test_an_odd_call_leaves_a_history_that_can_be_sent(api, odd):
    toolset = toolset_for(api, FIND)
    messages = toolset.run(whole(api, [("c1", "find", {"q": "maps"}), odd]), lambda call: "done")
    assert_sendable(api, toolset, messages)


@every_api
@pytest.mark.parametrize(
    "output",
    [
        "",
        " ",
        None,
        [],
        {"a": None},
        "\ud83d",
        PNG,
        ["Two:", PNG, PDF],
        ToolError(""),
        {"shot": PNG},
    ],
    ids=ascii,
)
def test_any_result_can_be_sent(api, output):
    toolset = toolset_for(api, FIND)
    reply = whole(api, [("c1", "find", {}), ("c2", "find", {})])
    assert_sendable(api, toolset, toolset.run(reply, lambda call: output))


def test_new_ids_differ_from_turn_to_turn_and_calls_keeps_the_replys_own():
    toolset, reply = (
        toolset_for("anthropic-messages", FIND),
        whole("anthropic-messages", [("a:0", "find", {})]),
    )
    first, second = (toolset.read(reply).calls[0].id for _ in range(2))
    assert first != second and re.fullmatch(r"\w{9}", first)
    assert toolset.calls(reply)[0].id == "a:0"


def test_an_invalid_call_to_a_tool_with_a_long_name_goes_back_under_that_name():
    name, api = "find_" * 20, "gemini-generate-content"
    toolset = toolset_for(api, FIND | {"name": name})
    turn, answer = toolset.run(whole(api, [("c1", name, {"n": "many"})]))
    assert turn["parts"][-1]["functionCall"]["name"] == name
    assert answer["parts"][0]["functionResponse"]["name"] == name


def test_an_id_that_the_provider_takes_is_kept():
    reply = whole("bedrock-converse", [("functions.find:0", "find", {})])
    assert toolset_for("bedrock-converse", FIND).read(reply).calls[0].id == "functions.find:0"


def test_repaired_arguments_go_back_as_the_model_should_have_sent_them():
    toolset, reply = Toolset(FIND, "openai-strict"), whole("openai-chat", [("c1", "find", {})])
    reply["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = (
        "{'q': 'x', n: null,}"
    )
    [call] = toolset.run(reply, lambda call: "")[0]["tool_calls"]
    assert json.loads(call["function"]["arguments"]) == {"q": "x", "n": None}


@pytest.mark.parametrize(
    "dump", [lambda reply: reply, lambda reply: reply.model_dump(by_alias=True)]
)
def test_output_only_fields_go_and_required_nulls_stay(dump):
    def check(api, reply):
        toolset = toolset_for(api, FIND)
        messages = toolset.run(dump(reply), lambda call: "done")
        assert_sendable(api, toolset, messages)
        return messages

    cited = {
        "type": "char_location",
        "cited_text": "a",
        "document_index": 0,
        "document_title": None,
    }
    cited |= {"start_char_index": 0, "end_char_index": 1, "file_id": "f"}
    content = [
        {"type": "text", "text": "Hi", "citations": [cited]},
        {"type": "tool_use", "id": "t", "name": "find", "input": {}},
    ]
    reply = BetaMessage.construct(role="assistant", content=content, stop_reason="tool_use")
    assert (
        check("anthropic-messages", reply)[0]["content"][0]["citations"][0]["document_title"]
        is None
    )

    output = [
        {"type": "code_interpreter_call", "id": "ci", "container_id": "c", "status": "completed", "code": None, "outputs": None},
        {"type": "compaction", "id": "cmp", "encrypted_content": "ZW5j", "created_by": "u"},
        {"type": "reasoning", "id": "rs", "summary": [], "content": [], "encrypted_content": "c2ln"},
        {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [{"type": "output_text", "text": "Hi", "annotations": []}]},
        {"type": "function_call", "id": "call_1", "call_id": "c", "name": "find", "arguments": "{}"},
    ]  # fmt: skip
    messages = check("openai-responses", Response.construct(status="completed", output=output))
    assert messages[0]["outputs"] is None and messages[2]["encrypted_content"] == "c2ln"

    message = {"role": "assistant", "content": None, "annotations": [], "audio": {"id": "a", "data": "UklG", "expires_at": 1, "transcript": "Hi"}}  # fmt: skip
    reply = ChatCompletion.construct(
        choices=[{"index": 0, "finish_reason": "stop", "message": message}]
    )
    assert check("openai-chat", reply) == [
        {"role": "assistant", "content": None, "audio": {"id": "a"}}
    ]


def test_a_turn_that_is_cut_off_in_its_reasoning_is_left_out():
    thinking = {"type": "thinking", "thinking": "Hm", "signature": ""}
    reply = {"role": "assistant", "content": [thinking], "stop_reason": "max_tokens"}
    assert toolset_for("anthropic-messages", FIND).run(reply) == []
    reply = {"status": "incomplete", "output": [{"type": "reasoning", "id": "rs", "summary": []}]}
    assert toolset_for("openai-responses", FIND).run(reply) == []


def test_a_signature_on_empty_text_moves_to_the_text_before():
    def event(**part):
        return {"candidates": [{"content": {"parts": [part]}, "finishReason": "STOP"}]}

    toolset = toolset_for("gemini-generate-content", FIND)
    turn = fed(toolset, [event(text="Hi"), event(text="", thoughtSignature="c2ln")]).read()
    assert toolset.run(turn) == [
        {"role": "model", "parts": [{"text": "Hi", "thoughtSignature": "c2ln"}]}
    ]


def test_text_and_lists_in_deltas_are_joined():
    def chunk(**delta):
        return {"choices": [{"delta": delta, "finish_reason": "stop"}]}

    def thought(text):
        return [{"type": "thinking", "thinking": [{"type": "text", "text": text}]}]

    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in "AB"]
    events = [chunk(content=""), chunk(content=thought("H")), chunk(content=thought("m"))]
    events += [chunk(content=text) for text in ("Hi \ud83d", "\ude00")]
    events += [chunk(reasoning_details=[item]) for item in sealed]
    toolset = toolset_for("openai-chat", FIND)
    [message] = toolset.run(turn := fed(toolset, events).read())
    assert message["content"] == [*thought("Hm"), {"type": "text", "text": "Hi 😀"}]
    assert message["reasoning_details"] == sealed and turn.text == "Hi 😀"
