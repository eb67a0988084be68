"""What gateways and vendors add to a reply: usage, native reasons, events and their own tools."""

import pytest

import schemalint
from schemalint import Toolset
from tests.wire.replies import APIS, fed, saying, streamed, toolset_for, whole
from tests.wire.test_history import assert_sendable
from tests.wire.test_turns import FIND, ONE, ending, every_api

CHAT = toolset_for("openai-chat", FIND)
USAGES = [
    {"choices": [], "usage": {"total_tokens": 9}},
    {"choices": [{"delta": {"content": ""}, "finish_reason": None}], "usage": {"total_tokens": 9}},
]


def chunk(delta, **fields):
    return {"choices": [{"index": 0, "delta": delta, **fields}]}


def calling(arguments, id="c1", name="find", index=0):
    function = {"name": name, "arguments": arguments}
    return {"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]}


def outcome(turn):
    return turn.status, [call.ok for call in turn.calls]


def holder_of(reply):
    return (reply.get("choices") or reply.get("candidates") or [reply])[0]


@pytest.mark.parametrize("usage", USAGES)
@pytest.mark.parametrize(
    ("deltas", "expected"),
    [
        ([], ("failed", [])),
        ([{"content": " \n"}], ("failed", [])),
        ([{"reasoning": "Let me see"}], ("failed", [])),
        ([{"content": "<think>Let me see"}], ("failed", [])),
        ([{"content": "Six."}], ("done", [])),
        ([calling("")], ("calls", [False])),
        ([calling(None)], ("calls", [False])),
        ([calling('{"q": "a"')], ("calls", [False])),
        ([{"function_call": {"name": "find", "arguments": ""}}], ("calls", [False])),
        ([calling("{}")], ("calls", [True])),
        ([calling('{"q": "a"}'), calling("", "c2", index=1)], ("calls", [True, False])),
    ],
)
def test_a_usage_chunk_is_no_stop_reason(usage, deltas, expected):
    assert outcome(fed(CHAT, [*map(chunk, deltas), usage]).read()) == expected


def test_a_usage_chunk_does_not_end_free_text():
    toolset = toolset_for("openai-chat", [FIND, {"type": "custom", "custom": {"name": "sql"}}])
    piece = {"index": 0, "id": "c1", "custom": {"name": "sql", "input": "DELETE FROM logs"}}
    begun = chunk({"tool_calls": [piece]})
    assert not fed(toolset, [begun, USAGES[0]]).calls()[0].ok
    assert fed(toolset, [begun, chunk({}, finish_reason="tool_calls")]).calls()[0].ok


OWN_REASONS = [
    *(("anthropic-messages", r) for r in ("end_turn", "pause_turn", "refusal", "stop_sequence")),
    *(
        ("anthropic-messages", r)
        for r in ("model_context_window_exceeded", "tool_use", "brand_new")
    ),
    *(("gemini-generate-content", r) for r in ("STOP", "OTHER", "SPII", "MAX_TOKENS", 1, 2)),
    *(("gemini-generate-content", r) for r in ("TOO_MANY_TOOL_CALLS", "MALFORMED_FUNCTION_CALL")),
    *(("bedrock-converse", r) for r in ("guardrail_intervened", "malformed_model_output")),
    *(("openai-responses", r) for r in ("completed", "failed", "incomplete")),
]


@pytest.mark.parametrize("calls", [[], [("c1", "find", {})]])
@pytest.mark.parametrize(("provider", "reason"), OWN_REASONS)
def test_a_native_reason_is_read_like_the_providers_own(provider, reason, calls):
    direct = outcome(toolset_for(provider, FIND).read(ending(provider, reason, calls)))
    native = {"native_finish_reason": reason}
    for fields in (native, {"provider_specific_fields": native}):
        for api in APIS:
            reply = whole(api, calls)
            holder_of(reply).update(fields)
            assert outcome(toolset_for(api, FIND).read(reply)) == direct, api
        *events, _, usage = streamed("openai-chat", calls)
        last = chunk({}, finish_reason="stop", **fields)
        assert outcome(fed(CHAT, [*events, last, usage]).read()) == direct


def test_a_native_fault_stands_whatever_follows():
    first = chunk(calling("{}"), native_finish_reason="MAX_TOKENS")
    last = chunk({}, finish_reason="tool_calls", native_finish_reason="STOP")
    assert outcome(fed(CHAT, [first, last]).read()) == ("calls", [False])
    assert CHAT.read(ending("openai-chat", "length")).status == "failed"
    cut = ending("openai-chat", "length")
    holder_of(cut)["native_finish_reason"] = "stop"
    assert CHAT.read(cut).status == "failed"
    holder_of(cut)["native_finish_reason"] = "pause_turn"
    assert CHAT.read(cut).status == "continue"


@pytest.mark.parametrize("api", ["openai-chat", "anthropic-messages", "bedrock-converse"])
@pytest.mark.parametrize(
    ("reason", "status", "runs"),
    [("stop", "done", True), ("MAX_TOKENS", "failed", False), ("SAFETY", "refused", False)],
)
def test_another_providers_word_is_understood(api, reason, status, runs):
    toolset = toolset_for(api, FIND)
    assert toolset.read(ending(api, reason)).status == status
    assert toolset.calls(ending(api, reason, ONE))[0].ok == runs


def test_an_incomplete_response_is_never_done():
    reply = saying("openai-responses", "Six.")
    reply |= {"status": "incomplete", "incomplete_details": {"reason": "stop"}}
    assert toolset_for("openai-responses", FIND).read(reply).status == "failed"


@pytest.mark.parametrize(
    ("number", "name", "fields"),
    [
        (0, "FINISH_REASON_UNSPECIFIED", {}),
        (1, "STOP", {}),
        (2, "MAX_TOKENS", {}),
        (3, "SAFETY", {}),
        (5, "OTHER", {}),
        (9, "SPII", {}),
        (10, "MALFORMED_FUNCTION_CALL", {}),
        (9, "MALFORMED_FUNCTION_CALL", {"createTime": "2027-01-02T00:00:00Z"}),  # Vertex
        (99, "BRAND_NEW", {}),
    ],
)
@pytest.mark.parametrize("calls", [[], ONE])
def test_geminis_numbers_mean_what_its_names_do(number, name, fields, calls):
    api = "gemini-generate-content"
    toolset = toolset_for(api, FIND)
    expected = outcome(toolset.read(ending(api, name, calls)))
    unset = {"promptFeedback": {"blockReason": 0}} | fields
    assert outcome(toolset.read(ending(api, number, calls) | unset)) == expected
    *events, last = streamed(api, calls)
    events = [*(ending(api, 0, reply=_with_reason(e)) for e in events), last | fields]
    holder_of(last)["finishReason"] = number
    assert outcome(fed(toolset, events).read()) == expected


def _with_reason(event):
    holder_of(event)["finishReason"] = None
    return event


def test_an_unspecified_block_reason_is_none():
    api, feedback = "gemini-generate-content", {"blockReason": "BLOCK_REASON_UNSPECIFIED"}
    assert (
        toolset_for(api, FIND).read(whole(api, []) | {"promptFeedback": feedback}).status == "done"
    )


@every_api
@pytest.mark.parametrize(
    "extra",
    [
        {"type": "codex.rate_limits", "rate_limits": {"allowed": True}},
        {"type": "keepalive", "sequence_number": 4},
        {"type": "ping"},
        {"event_type": "quota", "metadata": {"left": 3}},
        {"object": "tool.progress", "tool": "terminal"},
        {"choices": [], "cost": "0"},
        {"usageMetadata": {"trafficType": "ON_DEMAND"}},
        {"modelVersion": "m", "responseId": "r"},
        {},
        "[DONE]",
    ],
)
def test_a_vendors_event_changes_nothing_wherever_it_stands(api, extra):
    toolset = toolset_for(api, FIND)
    for calls, expected in (([], ("done", [])), (ONE, ("calls", [True]))):
        events = [each for event in streamed(api, calls) for each in (extra, event)]
        assert outcome(fed(toolset, [*events, extra]).read()) == expected


@every_api
def test_an_unknown_event_that_may_matter_is_not_passed_over(api):
    toolset, (first, *rest) = toolset_for(api, FIND), streamed(api, ONE)
    failure = {"type": "gateway.error", "message": "upstream reset"}
    assert outcome(fed(toolset, [first, failure, *rest]).read()) == ("calls", [False])
    with pytest.raises(schemalint.InputError):
        fed(toolset, [first, {"delta": calling('{"n": 1}')}])
    with pytest.raises(schemalint.InputError, match="no event of"):
        fed(toolset, [{"response": "Hello", "done": True}]).read()


def test_a_response_may_be_queued_before_it_is_created():
    queued = {"type": "response.queued", "response": {"status": "queued"}}
    events = [queued, *streamed("openai-responses", ONE)]
    assert fed(toolset_for("openai-responses", FIND), events).calls()[0].ok


X_SEARCH = {"type": "custom_tool_call", "id": "ctc_1", "name": "x_user_search", "input": "{}"}


@pytest.mark.parametrize("id", ["xs_call-1", "call_1"])
def test_xais_own_search_is_no_call(id):
    toolset = Toolset([FIND, {"type": "x_search"}], "xai", api="openai-responses")
    reply = saying("openai-responses", "No strike.")
    reply["output"].insert(1, search := X_SEARCH | {"call_id": id, "status": "completed"})
    events = [
        {"type": "response.output_item.added", "output_index": 1, "item": search | {"input": ""}},
        {"type": "response.custom_tool_call_input.delta", "output_index": 1, "delta": "{}"},
        {"type": "response.output_item.done", "output_index": 1, "item": search},
        {"type": "response.completed", "response": reply},
    ]
    for turn in (toolset.read(reply), fed(toolset, events).read()):
        assert outcome(turn) == ("done", []) and search in toolset.run(turn)
    reply["output"].pop()
    assert toolset.read(reply).status != "done"


SERVED_IN_CHAT = [
    calling('{"query": "strike"}', "srvtoolu_1", "web_search")["tool_calls"][0],
    {"index": 0, "id": "w1", "type": "web_search", "web_search": {"search_result": []}},
]


@pytest.mark.parametrize("served", SERVED_IN_CHAT)
@pytest.mark.parametrize("reason", ["stop", "tool_calls"])
@pytest.mark.parametrize("ours", [[], calling('{"q": "a"}', index=1)["tool_calls"]])
def test_a_tool_that_a_chat_server_ran_is_no_call(served, reason, ours):
    message = {"role": "assistant", "content": "No strike.", "tool_calls": [served, *ours]}
    reply = {"choices": [{"message": message, "finish_reason": reason}]}
    events = [chunk(message), chunk({}, finish_reason=reason)]
    for turn in (CHAT.read(reply), fed(CHAT, events).read()):
        assert outcome(turn) == (("calls", [True]) if ours else ("done", []))
        assert_sendable("openai-chat", CHAT, CHAT.run(turn, lambda call: "found"))


def test_a_call_that_the_server_answered_does_not_run_again():
    result = {"role": "tool", "tool_call_id": "c1", "content": "found"}
    answer = {"role": "assistant", "content": "Six."}
    events = [*map(chunk, [calling("{}"), result, answer]), chunk({}, finish_reason="stop")]
    listed = {"choices": [{"messages": [calling("{}"), result, answer], "finish_reason": "stop"}]}
    for turn in (fed(CHAT, events).read(), CHAT.read(listed)):
        assert (turn.status, CHAT.run(turn)) == ("done", [answer])


@pytest.mark.parametrize(
    ("api", "path", "result"),
    [
        ("anthropic-messages", ["content"], {"type": "tool_result", "tool_use_id": "c1"}),
        ("bedrock-converse", ["output", "message", "content"], {"toolResult": {"toolUseId": "c1"}}),
        ("openai-responses", ["output"], {"type": "function_call_output", "call_id": "c1"}),
        ("gemini-generate-content", ["candidates", 0, "content", "parts"], {"functionResponse": {"id": "c1", "name": "find"}}),
        ("gemini-interactions", ["steps"], {"type": "function_result", "call_id": "c1"}),
    ],
)  # fmt: skip
def test_a_call_with_its_result_in_the_reply_does_not_run(api, path, result):
    parts = reply = whole(api, [*ONE, ("c2", "find", {"n": 2})])
    for step in path:
        parts = parts[step]
    parts.insert(-1, result)
    assert [call.arguments for call in toolset_for(api, FIND).calls(reply)] == [{"n": 2}]


def thinking(api, text):
    """A reply that ends normally after reasoning, with no answer."""
    if api == "openai-chat":
        message = {"role": "assistant", "content": "", "reasoning": text}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}
    if api == "openai-responses":
        item = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": text}]}
        return {"status": "completed", "output": [item]}
    if api == "anthropic-messages":
        return {"content": [{"type": "thinking", "thinking": text}], "stop_reason": "end_turn"}
    if api == "bedrock-converse":
        content = [{"reasoningContent": {"reasoningText": {"text": text}}}]
        return {"output": {"message": {"content": content}}, "stopReason": "end_turn"}
    if api == "gemini-interactions":
        step = {"type": "thought", "summary": [{"type": "text", "text": text}]}
        return {"status": "completed", "steps": [step]}
    content = {"parts": [{"text": text, "thought": True}]}
    return {"candidates": [{"content": content, "finishReason": "STOP"}]}


@every_api
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('I should look.[{"name": "find", "parameters": {"q": "a"}}]', ("calls", [False])),
        ('So I call {"name": "find", "arguments": {"q": "a"}} now', ("calls", [False])),
        ('Use find.{"q": "a"}', ("calls", [False])),
        ("There is no need to find anything.", ("done", [])),
    ],
)
def test_a_call_left_in_the_reasoning_is_asked_for_again(api, text, expected):
    assert outcome(toolset_for(api, FIND).read(thinking(api, text))) == expected
