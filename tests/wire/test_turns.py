"""When a turn is done, and which calls of an odd reply may run."""

import copy
import json
import random

import pytest

import schemalint
from schemalint import Image, Namespace, ToolError, Toolset, limits
from schemalint.wire.fragments import Fragments
from schemalint.wire.replies import arguments_object
from tests.support import INTEGER, STRING, obj, tool
from tests.wire.replies import APIS, fed, streamed, toolset_for, whole
from tests.wire.test_history import assert_sendable

FIND = tool(obj(q=STRING, n=INTEGER), "find")
ONE = [("c1", "find", {"q": "maps"})]
every_api = pytest.mark.parametrize("api", APIS)


def ending(api, reason, calls=(), reply=None):
    reply = reply or whole(api, calls)
    holder = (reply.get("choices") or reply.get("candidates") or [reply])[0]
    keys = ("finish_reason", "finishReason", "stop_reason", "stopReason", "status")
    holder[next(key for key in keys if key in holder)] = reason
    return reply


@pytest.mark.parametrize(
    ("api", "reason", "status"),
    [
        ("openai-chat", "stop", "done"),
        ("openai-chat", "length", "failed"),
        ("openai-chat", "content_filter", "refused"),
        ("openai-chat", "tool_calls", "calls"),
        ("openai-responses", "completed", "done"),
        ("openai-responses", "failed", "failed"),
        ("openai-responses", "queued", "failed"),
        ("anthropic-messages", "stop_sequence", "done"),
        ("anthropic-messages", "pause_turn", "continue"),
        ("anthropic-messages", "compaction", "continue"),
        ("anthropic-messages", "refusal", "refused"),
        ("anthropic-messages", "server_timeout", "failed"),
        ("anthropic-messages", "tool_use", "calls"),
        ("gemini-generate-content", "STOP", "done"),
        ("gemini-generate-content", "SAFETY", "refused"),
        ("gemini-generate-content", "OTHER", "failed"),
        ("gemini-generate-content", "MALFORMED_FUNCTION_CALL", "calls"),
        ("bedrock-converse", "guardrail_intervened", "refused"),
        ("bedrock-converse", "malformed_tool_use", "calls"),
        ("gemini-interactions", "completed", "done"),
        ("gemini-interactions", "requires_action", "calls"),
        ("gemini-interactions", "incomplete", "failed"),
    ],
)
def test_status_of_a_reply_with_no_call(api, reason, status):
    toolset = toolset_for(api, FIND)
    turn = toolset.read(ending(api, reason))
    assert (turn.status, turn.reason) == (status, reason)
    assert [call.ok for call in turn.calls] == [False] * (status == "calls")
    assert_sendable(api, toolset, toolset.run(turn))


@every_api
@pytest.mark.parametrize("reason", [None, "brand_new"])
def test_an_unknown_end_is_not_done_and_runs_no_empty_call(api, reason):
    toolset = toolset_for(api, FIND)
    assert toolset.read(ending(api, reason)).status == "failed"
    assert not toolset.calls(ending(api, reason, [("c1", "find", {})]))[0].ok
    assert toolset.calls(whole(api, [("c1", "find", {})]))[0].ok


@every_api
def test_an_error_is_never_done(api):
    toolset, error = toolset_for(api, FIND), {"error": {"type": "overloaded"}}
    assert (toolset.read(error).status, toolset.read(error).reason) == ("failed", "overloaded")
    for calls in ([], ONE):
        events = streamed(api, calls)
        turn = fed(toolset, [*events[:-2], error, *events[-2:]]).read()
        assert turn.status != "done" and not any(call.ok for call in turn.calls)
    assert toolset.stream().read().status == "failed"


@pytest.mark.parametrize("api", sorted(APIS.keys() - {"openai-chat", "gemini-generate-content"}))
def test_a_stream_that_begins_again_runs_nothing(api):
    events, toolset = streamed(api, ONE), toolset_for(api, FIND)
    assert fed(toolset, events[:1] + events).calls()[0].ok
    again = fed(toolset, events[:-1] + streamed(api, [("c2", "find", {"n": 1})])).read()
    assert again.status == "calls" and not any(call.ok for call in again.calls)


@every_api
def test_another_apis_reply_or_event_raises(api):
    toolset = toolset_for(api, FIND)
    for other in APIS.keys() - {api}:
        with pytest.raises(schemalint.InputError, match=other):
            toolset.read(whole(other, ONE))
        for begun in ([], streamed(api, ONE)[:1]):
            with pytest.raises(schemalint.InputError, match=other):
                fed(toolset, [*begun, streamed(other, ONE)[1]])


def test_a_chunk_is_no_reply_and_a_new_kind_of_event_is_passed_over():
    with pytest.raises(schemalint.InputError, match="whole reply"):
        toolset_for("openai-chat", FIND).read(streamed("openai-chat", ONE)[0])
    first, *rest = streamed("anthropic-messages", ONE)
    assert (
        fed(toolset_for("anthropic-messages", FIND), [first, {"type": "news"}, *rest]).calls()[0].ok
    )


def chat_saying(text, **fields):
    message = {"role": "assistant", "content": text, **fields}
    return {"choices": [{"finish_reason": "stop", "message": message}]}


@pytest.mark.parametrize(
    "text",
    [
        'Sure.\n<tool_call>\n{"arguments": {"q": "x"}, "name": "find"}\n</tool_call>',
        "<tool_call>find<arg_key>q</arg_key><arg_value>x</arg_value></tool_call>",
        '<function=find>{"q": "x"}</function>',
        '<function_calls>\n<invoke name="find">\n<parameter name="q">x</parameter>',
        '<minimax:tool_call><invoke name="find">',
        '<\uff5cDSML\uff5cinvoke name="find">',
        '[TOOL_CALLS]find[ARGS]{"q": "x"}',
        '[TOOL_CALLS] [{"name": "find", "arguments": {}}]',
        '<|python_tag|>{"name": "find", "parameters": {}}',
        "<|tool_calls_section_begin|><|tool_call_begin|>functions.find:0<|tool_call_argument_begin|>{}",
        "<\uff5ctool\u2581call\u2581begin\uff5c>function<\uff5ctool\u2581sep\uff5c>find\n```json\n{}\n```",
        '<|channel|>commentary to=functions.find <|constrain|>json<|message|>{"q":"x"}',
        "<|tool_call>call:find{q:x}<tool_call|>",
        '```tool_code\nprint(default_api.find(q="x"))\n```',
        '{"name": "find", "parameters": {"q": "x"}}',
        'I will look.\n{\n  "type": "function",\n  "name": "find",\n  "arguments": {}\n}',
        '[find(q="x")]',
        'Action: find\nAction Input: {"q": "x"}',
    ],
)
def test_a_call_left_in_the_text_is_asked_for_again(text):
    toolset = toolset_for("openai-chat", FIND)
    turn = toolset.read(chat_saying(text))
    assert turn.status == "calls" and [(c.name, c.ok) for c in turn.calls] == [("find", False)]
    said, answer = toolset.run(turn, {})
    assert (
        said["content"] == text
        and answer["role"] == "user"
        and "real tool call" in answer["content"]
    )
    assert toolset.read(chat_saying(None, reasoning_content=text)).status == "calls"


@pytest.mark.parametrize(
    "text",
    [
        "I used find, and the function find(q) gave nothing.",
        'Write it so:\n```xml\n<tool_call>{"name": "find", "arguments": {}}</tool_call>\n```',
        "Servers emit `<function=find>` for this.",
        '<tool_call>{"name": "other", "arguments": {}}</tool_call>',
        "The <tool_call> tag wraps each use of find.",
        '{"name": "find", "length": 4}',
        '{"name": "find", "parameters": {"type": "object", "properties": {}}}',
        "find(q=1) would fail, since q is text.",
        "<find>\n<summary>More</summary>\n</find>\nThat is the page.",
    ],
)
def test_an_answer_that_only_speaks_of_a_tool_is_done(text):
    turn = toolset_for("openai-chat", FIND).read(chat_saying(text))
    assert (turn.status, turn.text) == ("done", text)


@pytest.mark.parametrize("api", ["openai-chat", "gemini-generate-content"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_call_in_another_choice_is_not_run_and_not_done(api, stream):
    key, toolset = "choices" if "chat" in api else "candidates", toolset_for(api, FIND)
    first, second = (streamed(api, calls) if stream else [whole(api, calls)] for calls in ([], ONE))
    moved = [event | {key: [c | {"index": 1} for c in event[key]]} for event in second]
    if stream:
        turn = fed(toolset, first + moved).read()
    else:
        turn = toolset.read({key: first[0][key] + moved[0][key]})
    assert turn.status == "calls" and not turn.calls[0].ok


def pieces(*listed):
    events = [{"choices": [{"delta": {"tool_calls": [piece]}}]} for piece in listed]
    return [*events, {"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}]


def piece(arguments, name=None, id=None, index=0):
    return {"index": index, "id": id, "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ([piece("", "fi", "a"), piece("", "nd"), piece('{"n":1}')], [{"n": 1}]),
        ([piece("", None, "a"), piece('{"n"', "find"), piece(":1}")], [{"n": 1}]),
        ([piece("{}", "find", "a"), piece('{"n":1}', "find", "a")], [{"n": 1}]),
        ([piece('{"n":1}', "find", "a"), piece('{"n":1}', "find", "a")], [{"n": 1}]),
        ([piece('{"n":1}', "find", "a"), piece("", "find", "a")], [{"n": 1}]),
        ([piece('{"n":1}', "find", "a"), piece('{"n":1}', "find", "b")], [{"n": 1}, {"n": 1}]),
        ([piece('{"n":3}', "find", "a"), piece('{"n":30}', "find", "a")], [None, {"n": 30}]),
        ([piece("", "find", "a"), piece('{"n"', "find", "b"), piece(":1}", "find", "c")], [{"n": 1}]),
        ([piece("", "find", "a"), piece('{"n"', index=1), piece(":1}", index=2)], [{"n": 1}]),
        ([piece({"n": 1}, "find", index=None), piece({"n": 2}, "find", index=None)], [{"n": 1}, {"n": 2}]),
        ([piece("", "find", "a"), piece("", "find", "b", 1), piece('{"n":1}', index=5)], [None, None]),
        ([piece("{}", "find", "a"), piece('{"n":1}', index=1)], [None]),
        ([piece('{"q":"\ud83d', "find", "a"), piece('\ude00"}')], [{"q": "😀"}]),
    ],
)  # fmt: skip
def test_fragments_with_one_reading_are_recovered_and_the_rest_refused(listed, expected):
    calls = fed(toolset_for("openai-chat", FIND), pieces(*listed)).calls()
    assert [call.arguments for call in calls] == expected


def test_the_last_event_of_a_response_may_omit_a_streamed_call():
    calls = [*ONE, ("c2", "find", {"n": 2})]
    *events, last = copy.deepcopy(streamed("openai-responses", calls))
    del last["response"]["output"][1]
    found = fed(toolset_for("openai-responses", FIND), [*events, last]).calls()
    assert [(call.id, call.name, call.arguments) for call in found] == calls


def test_a_tool_is_known_only_in_its_own_namespace():
    toolset = Toolset([Namespace("crm", [FIND])], "openai")
    names = ["crm__find", "crm.find", "find", " crm__find\n"]
    calls = toolset.calls(whole("openai-chat", [(name, name, {}) for name in names]))
    assert [call.ok for call in calls] == [True, True, False, True]


def responding(*output):
    return {"object": "response", "status": "completed", "output": list(output)}


def item(kind, **fields):
    return {"type": kind, "id": "i1", "call_id": "c1", "status": "completed", **fields}


SHELL = item("shell_call", action={"commands": ["ls"], "max_output_length": 99})
SHOT = Image(b"\x89PNG", "image/png")


@pytest.mark.parametrize(
    ("declared", "called", "output", "expected"),
    [
        ("shell", SHELL, "a.txt", {"output": [{"stdout": "a.txt", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}], "max_output_length": 99}),
        ("local_shell", item("local_shell_call", action={"type": "exec", "command": ["ls"], "env": {}}), "a", {"output": "a"}),
        ("apply_patch", item("apply_patch_call", operation={"type": "delete_file", "path": "a"}), "Gone", {"status": "completed", "output": "Gone"}),
        ("computer", item("computer_call", action={"type": "screenshot"}, pending_safety_checks=[]), SHOT, {"output": {"type": "computer_screenshot", "image_url": SHOT.url}}),
        ("tool_search", item("tool_search_call", execution="client", arguments={"q": "x"}), [{"type": "apply_patch"}], {"tools": [{"type": "apply_patch"}]}),
        ("mcp", {"type": "mcp_approval_request", "id": "i1", "server_label": "s", "name": "n", "arguments": "{}"}, True, {"approve": True}),
    ],
)  # fmt: skip
def test_a_built_in_tool_that_the_client_runs(declared, called, output, expected):
    toolset = toolset_for("openai-responses", [FIND, {"type": declared}])
    turn = toolset.read(responding(called))
    assert [(call.name, call.ok) for call in turn.calls] == [(declared, True)]
    messages = toolset.run(turn, {declared: lambda **arguments: output})
    assert expected.items() <= messages[1].items()
    failed = toolset.run(turn, lambda call: ToolError("No."))
    assert "No." in str(failed) and not failed[1].get("approve")
    if declared != "local_shell":  # whose "call_id" the SDK's type lacks
        assert_sendable("openai-responses", toolset, messages)
        assert_sendable("openai-responses", toolset, failed)
    assert not toolset_for("openai-responses", FIND).calls(responding(called))[0].ok


def test_a_hosted_shell_is_passed_over_and_a_users_shell_is_another_tool():
    toolset = toolset_for("openai-responses", [tool(obj(), "shell"), {"type": "shell"}])
    hosted = SHELL | {"environment": {"type": "container_reference", "container_id": "c"}}
    assert toolset.calls(responding(hosted)) == []
    with pytest.raises(schemalint.UsageError, match=r"built-in\.shell"):
        toolset.run(responding(SHELL), {"shell": lambda **arguments: "wrong"})


def test_a_member_of_a_built_in_toolset_is_answered_under_its_name():
    toolset = toolset_for("anthropic-messages", [FIND, {"type": "browser_toolset_20260801"}])
    reply = whole("anthropic-messages", ONE)
    reply["content"][1]["toolset_name"] = "browser"
    messages = toolset.run(reply, {"find": lambda q: "wrong", "browser.find": lambda q: "right"})
    [result] = messages[1]["content"]
    assert (result["content"], result["toolset_name"]) == ("right", "browser")


def test_geminis_computer_use():
    computer = {"computerUse": {"excludedPredefinedFunctions": ["navigate"]}}
    toolset = toolset_for("gemini-generate-content", [FIND, computer])
    reply = whole(
        "gemini-generate-content", [(n, n, {"x": 1}) for n in ("click", "navigate", "erase")]
    )
    turn = toolset.read(reply)
    assert [(c.namespace, c.ok) for c in turn.calls] == [
        ("computer_use", True),
        (None, False),
        (None, False),
    ]
    response = toolset.run(turn, {"click": lambda x: [{"url": "u"}, SHOT]})[1]["parts"][0][
        "functionResponse"
    ]
    assert (
        response["response"] == {"url": "u"}
        and response["parts"][0]["inlineData"]["data"] == SHOT.base64
    )


def test_a_turn_belongs_to_its_toolset():
    turn = toolset_for("openai-chat", FIND).read(whole("openai-chat", ONE))
    with pytest.raises(schemalint.UsageError, match="other tools"):
        toolset_for("openai-chat", tool(obj(), "find")).run(turn, print)


def test_many_calls_may_share_an_index():
    listed = [p for n in range(200) for p in (piece("", "find", f"c{n}"), piece(f'{{"n":{n}}}'))]
    calls = fed(toolset_for("openai-chat", FIND), pieces(*listed)).calls()
    assert [call.arguments for call in calls] == [{"n": n} for n in range(200)]


def test_a_fragment_with_too_many_takers_stops_every_call():
    begun = [piece('{"n":', "find", f"c{n}", n) for n in range(limits.UNFINISHED_CALLS + 1)]
    calls = fed(toolset_for("openai-chat", FIND), pieces(*begun, piece("1}", index=None))).calls()
    assert len(calls) == len(begun) and not any(call.ok for call in calls)


def test_fragments_know_when_they_are_complete():
    rng = random.Random(0)
    for _ in range(500):
        text = json.dumps({"q": "".join(rng.choices('"\\{} a', k=6)), "o": {}}) + rng.choice(" }x")
        fragments, end = Fragments(), 0
        while end < len(text):
            fragments.add(text[end : (end := end + rng.randint(1, 4))])
            if rng.random() < 0.7:
                assert fragments.is_complete == (arguments_object(text[:end]) is not None), text[
                    :end
                ]


def test_a_call_is_found_after_any_number_of_openings():
    text = "<function " * 2000 + "<function=find>{}"
    assert toolset_for("openai-chat", FIND).read(chat_saying(text)).status == "calls"


@pytest.mark.parametrize(
    ("api", "event"),
    [
        ("anthropic-messages", {"type": "message_start", "message": "x"}),
        ("openai-responses", {"type": "response.created", "response": "x"}),
    ],
)
def test_an_event_of_the_wrong_shape_is_an_input_error(api, event):
    with pytest.raises(schemalint.InputError):
        toolset_for(api, FIND).stream().feed(event)
