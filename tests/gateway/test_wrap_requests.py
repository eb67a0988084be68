"""`schemalint.wrap` with requests that hold or name their tools in an unusual place."""

import anthropic
import httpx2
import pytest

import schemalint
from tests.clients.provider import json_reply, reply_to
from tests.gateway.sdks import MESSAGES, anthropic_client, openai_client
from tests.gateway.support import CHAT, HELLO, NAME, SCHEMA, SENT_NAME, records
from tests.support import STRING, obj

PAIRS = {"labels": [{"key": "bug", "value": 2}]}


def claude(mock, **options):
    return schemalint.wrap(anthropic_client(mock.url), "anthropic-strict", **options)


@pytest.mark.parametrize("stream", [False, True])
def test_the_tool_runner_gets_original_shapes_on_every_turn(mock, caplog, stream):
    @anthropic.beta_tool
    def label(labels: dict[str, int]) -> str:
        """Labels."""
        got.append(labels)
        return "ok"

    got = []
    mock.answer = lambda seen: reply_to(seen, "label" if len(mock.seen) < 3 else None, PAIRS)
    request = MESSAGES | {"tools": [label], "stream": stream}
    claude(mock).beta.messages.tool_runner(**request).until_done()
    assert got == [{"bug": 2}, {"bug": 2}]
    assert all(seen.tools and "thread" not in seen.body for seen in mock.seen)
    assert records(caplog) == [("refusal", None, "thread")]


def test_a_thread_is_told_how_to_go_on(mock):
    with pytest.raises(anthropic.BadRequestError, match="continue_unthreaded"):
        claude(mock).beta.messages.thread(**MESSAGES).send()
    assert not mock.seen


def test_a_thread_stays_if_its_calls_need_no_rewriting(mock):
    tools = [{"name": "find", "input_schema": obj(["q"], q=STRING)}]
    mock.answer = reply_to
    claude(mock).beta.messages.thread(**MESSAGES | {"tools": tools}).send()
    claude(mock, observe=True).beta.messages.thread(**MESSAGES).send()
    assert [seen.body["thread"] for seen in mock.seen] == [{"type": "create"}] * 2


def test_a_result_in_a_continued_thread_is_no_orphan():
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok"}
    request = MESSAGES | {"messages": [{"role": "user", "content": [result]}]}
    continued = request | {"thread": {"type": "continue", "previous_message_id": "msg_1"}}
    rules = [{f.rule for f in schemalint.lint(body, "anthropic")} for body in (request, continued)]
    assert rules[0] - rules[1] == {"orphan-result"}


def test_context_editing_names_the_tools_as_they_are_sent(mock):
    def editing(name):
        lists = {"exclude_tools": [name, "web_search"], "clear_tool_inputs": [name]}
        kind = {"type": "clear_tool_uses_20250919"}
        return {"edits": [kind | {"clear_tool_inputs": True}, kind | lists]}

    mock.answer = reply_to
    claude(mock).beta.messages.create(**MESSAGES, context_management=editing(NAME))
    assert mock.seen[0].body["context_management"] == editing(SENT_NAME)


def test_gemini_counts_the_tokens_of_the_converted_request(mock):
    tools = [{"functionDeclarations": [{"name": "label", "parametersJsonSchema": SCHEMA}]}]
    request = {"model": "models/m", "contents": [{"parts": [{"text": "Hi"}]}], "tools": tools}
    mock.answer = lambda seen: json_reply({"totalTokens": 3})
    client = schemalint.wrap(openai_client(mock.url), "gemini-openapi")
    body = {"generateContentRequest": request}
    response = client.post("/models/m:countTokens", body=body, cast_to=httpx2.Response)
    sent = schemalint.prepare(request, "gemini-openapi").request
    assert sent != request and mock.seen[0].body == {"generateContentRequest": sent}
    assert response.json() == {"totalTokens": 3}


@pytest.mark.parametrize("names", [["a", "a"], [f"t{number}" for number in range(129)]])
def test_the_provider_judges_a_list_that_no_conversion_can_mend(mock, caplog, names):
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    mock.answer = reply_to
    client = schemalint.wrap(openai_client(mock.url), "openai-strict")
    client.chat.completions.create(**CHAT | {"tools": tools})
    assert mock.seen[0].body == {"model": "m", "messages": HELLO, "tools": tools}
    assert records(caplog) == [("unconverted", names[-1], "conversion")]


@pytest.mark.parametrize(
    ("callers", "is_strict"), [(["direct"], True), (["direct", "code_execution_20260120"], False)]
)
def test_a_tool_that_claudes_code_may_call_is_not_made_strict(mock, caplog, callers, is_strict):
    tools = [{"name": "find", "input_schema": obj(["q"], q=STRING), "allowed_callers": callers}]
    mock.answer = reply_to
    claude(mock).beta.messages.create(**MESSAGES | {"tools": tools})
    [sent] = mock.seen[0].body["tools"]
    assert (sent["strict"], sent["allowed_callers"]) == (is_strict, callers)
    assert records(caplog) == ([] if is_strict else [("not-strict", "find", "conversion")])


def test_kimis_own_search_stays_a_built_in_tool(mock):
    search = {"type": "builtin_function", "function": {"name": "$web_search"}}
    call = {"id": "c", "type": "function", "function": {"name": "$web_search", "arguments": "{}"}}
    result = {"role": "tool", "tool_call_id": "c", "name": "$web_search", "content": "{}"}
    messages = [*HELLO, {"role": "assistant", "tool_calls": [call]}, result]
    mock.answer = lambda seen: reply_to(seen, "$web_search", {"id": 1})
    client = schemalint.wrap(openai_client(mock.url), "moonshot")
    tools = [search, *CHAT["tools"]]
    reply = client.chat.completions.create(model="m", messages=messages, tools=tools)
    sent = mock.seen[0]
    assert (sent.body["tools"][0], sent.tools[1].name) == (search, SENT_NAME)
    assert sent.body["messages"] == messages
    assert reply.choices[0].message.tool_calls[0].function.name == "$web_search"


def test_a_call_with_no_argument_text_is_left_to_the_apps_own_checks(mock, caplog):
    call = {"id": "c", "type": "function", "function": {"name": SENT_NAME, "arguments": ""}}
    choice = {"finish_reason": "tool_calls", "message": {"role": "assistant", "tool_calls": [call]}}
    mock.answer = lambda seen: json_reply({"choices": [choice]})
    client = schemalint.wrap(openai_client(mock.url, max_retries=0), "openai-strict")
    [given] = client.chat.completions.create(**CHAT).choices[0].message.tool_calls
    assert (given.function.name, given.function.arguments) == (NAME, "")
    assert records(caplog) == [("invalid", NAME, "required")]
