"""Structured outputs and whole requests, through the vendors' real clients on loopback."""

import copy
import json

import anthropic
import openai
import pytest
from google import genai
from google.genai import types
from pydantic import BaseModel

import schemalint
from schemalint import ConversionError, Output, prepare
from schemalint.wire.apis import get_api
from schemalint.wire.registry import get_wire
from tests.support import INTEGER, NULL, STRING, errors, obj, tool
from tests.wire.replies import APIS, question, saying, streamed
from tests.wire.test_history import bedrock_report
from tests.wire.test_turns import ending

TARGETS = APIS | {"openai-chat": "openai-strict", "openai-responses": "openai-strict"}
every_api = pytest.mark.parametrize("api", APIS)


class Report(BaseModel):
    """The week in short."""

    scores: dict[str, int] = {}
    note: str | None = None


def send(api, url, body):
    if api == "openai-chat":
        return openai.OpenAI(base_url=url, api_key="none").chat.completions.create(**body)
    if api == "openai-responses":
        return openai.OpenAI(base_url=url, api_key="none").responses.create(**body)
    if api == "anthropic-messages":
        return anthropic.Anthropic(base_url=url, api_key="none").messages.create(
            max_tokens=9, **body
        )
    with genai.Client(vertexai=False, api_key="none", http_options={"base_url": url}) as client:
        if api == "gemini-interactions":
            return client.interactions.create(**body)
        config = body.get("config") or body["generationConfig"]
        return client.models.generate_content(model="m", contents=body["contents"], config=config)


@every_api
@pytest.mark.parametrize(
    ("kind", "value", "parsed"),
    [
        (Report, {"scores": {"a": 1}}, Report(scores={"a": 1})),
        (list[Report], [{"note": "n"}, {}], [Report(note="n"), Report()]),
        (int | str, 3, 3),
        ({"anyOf": [obj(["a"], a=STRING), NULL]}, None, None),
        ({"type": "object"}, {"any": [1]}, None),
        (dict[str, int], {"a": 1}, {"a": 1}),
        (True, "x", None),
    ],
    ids=["model", "list", "union", "null", "free", "map", "true"],
)
def test_an_answer_comes_back_in_its_original_shape(server, api, kind, value, parsed):
    output = Output(kind, TARGETS[api], api=api)
    server.api, server.calls = api, []
    server.reply = saying(api, json.dumps(output.encode(value)))
    body = {"model": "m", get_api(api).history_key: [question(api)], **output.request}
    if api == "bedrock-converse":
        assert bedrock_report(body["outputConfig"], "OutputConfig") == ""
        reply, sent = server.reply, body
    else:
        reply, sent = send(api, server.url, body), server.requests[0]
    answer = output.parse(reply)
    assert (answer.ok, answer.value, answer.parsed, answer.repairs) == (True, value, parsed, [])
    [declared] = get_wire(api).outputs(sent)
    assert declared.schema | {"description": ""} == output.schema | {"description": ""}
    assert errors(sent, APIS[api]) == []


@every_api
@pytest.mark.parametrize("text", ["", " ", "null", '{"scores": {'])
def test_no_answer_is_not_an_answer_of_defaults(api, text):
    answer = Output(Report, APIS[api], api=api).parse(saying(api, text))
    assert not answer.ok and answer.value is None and answer.parsed is None
    assert "answer" in answer.feedback and "call" not in answer.feedback


@pytest.mark.parametrize(
    ("api", "reason", "cause"),
    [
        ("openai-chat", "length", "stopped"),
        ("openai-chat", "content_filter", "refused"),
        ("openai-responses", "incomplete", "stopped"),
        ("anthropic-messages", "refusal", "refused"),
        ("anthropic-messages", "schema_enforcement_failed", "stopped"),
        ("anthropic-messages", None, "stopped"),
        ("gemini-generate-content", "SAFETY", "refused"),
        ("bedrock-converse", "max_tokens", "stopped"),
        ("gemini-interactions", "incomplete", "stopped"),
    ],
)
def test_an_abnormal_end_is_never_ok(api, reason, cause):
    output = Output(INTEGER, APIS[api], api=api)
    reply = saying(api, json.dumps(output.encode(12)))
    assert output.parse(reply).value == 12
    answer = output.parse(ending(api, reason, reply=reply))
    assert not answer.ok and answer.problems[0].cause == cause
    assert bool(answer.refusal) == (cause == "refused")


def test_a_refusal_is_given_in_the_models_words():
    reply = saying("openai-responses", "")
    reply["output"][-1]["content"] = [{"type": "refusal", "refusal": "I can't."}]
    assert (
        Output(Report, "openai-strict", api="openai-responses").parse(reply).refusal == "I can't."
    )


def test_a_streamed_answer():
    output = Output(STRING, "anthropic")
    stream = output.stream()
    for event in streamed("anthropic-messages", [("c1", "find", {})]):
        stream.feed(event)
    assert output.parse(stream.reply()).problems[0].cause == "calls"


def test_anthropics_outputs_are_always_strict():
    assert Output(obj(a=STRING), "anthropic").schema["additionalProperties"] is False
    with pytest.raises(ConversionError, match="without loss"):
        Output(obj(a=STRING | {"minLength": 2}), "anthropic", lossless=True)


def test_a_name_is_made_legal():
    output = Output(obj(a=STRING), "openai-strict", name="weekly report")
    assert output.request["response_format"]["json_schema"]["name"] == "weekly_report"


MAPPED = obj(["tags"], tags={"type": "object", "additionalProperties": STRING})
ORIGINAL = {"name": "crm/find it", "description": "Finds."}
REQUESTS = {
    "openai-chat": {
        "tools": [{"type": "function", "function": ORIGINAL | {"parameters": MAPPED, "strict": True}}],
        "tool_choice": {"type": "function", "function": {"name": "crm/find it"}},
        "response_format": {"type": "json_schema", "json_schema": {"name": "r", "schema": MAPPED, "strict": True}},
    },
    "openai-responses": {
        "tools": [{"type": "web_search"}, {"type": "function", "parameters": MAPPED, "strict": True} | ORIGINAL],
        "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [{"type": "function", "name": "crm/find it"}]},
        "text": {"verbosity": "low", "format": {"type": "json_schema", "name": "r", "schema": MAPPED, "strict": True}},
    },
    "anthropic-messages": {
        "tools": [ORIGINAL | {"input_schema": MAPPED, "cache_control": {"type": "ephemeral"}}],
        "tool_choice": {"type": "tool", "name": "crm/find it", "disable_parallel_tool_use": True},
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": MAPPED}},
    },
    "gemini-generate-content": {
        "config": {
            "tools": [{"function_declarations": [ORIGINAL | {"parameters": MAPPED}]}],
            "tool_config": {"function_calling_config": {"mode": "ANY", "allowed_function_names": ["crm/find it"]}},
            "response_mime_type": "application/json",
            "response_schema": MAPPED,
        },
    },
    "bedrock-converse": {
        "toolConfig": {"tools": [{"toolSpec": ORIGINAL | {"inputSchema": {"json": MAPPED}}}], "toolChoice": {"tool": {"name": "crm/find it"}}},
        "outputConfig": {"textFormat": {"type": "json_schema", "structure": {"jsonSchema": {"schema": json.dumps(MAPPED)}}}},
    },
    "gemini-interactions": {
        "tools": [{"type": "google_search"}, {"type": "function", "parameters": MAPPED} | ORIGINAL],
        "generation_config": {"tool_choice": {"allowed_tools": {"mode": "any", "tools": ["crm/find it"]}}},
        "response_format": {"type": "text", "mime_type": "application/json", "schema": MAPPED},
    },
}  # fmt: skip


@every_api
def test_a_whole_request_is_converted_and_otherwise_left_as_it_is(server, api):
    request = {"model": "m", get_api(api).history_key: [question(api)], **REQUESTS[api]}
    before = copy.deepcopy(request)
    prepared = prepare(request)
    assert request == before and list(prepared.request) == list(request)
    assert errors(request, None) and not errors(prepared.request, None)
    text = json.dumps(prepared.request)
    assert "crm/find it" not in text and text.count(prepared.toolset.sent_name("crm/find it")) == 2
    kept = ("web_search", "verbosity", "ephemeral", "disable_parallel", "effort", "google_search")
    assert all((word in text) == (word in json.dumps(request)) for word in kept)
    value = {"tags": {"a": "b"}}
    server.api, server.calls = api, []
    server.reply = saying(api, json.dumps(prepared.output.encode(value)))
    reply = server.reply if "bedrock" in api else send(api, server.url, prepared.request)
    assert prepared.output.parse(reply).value == value
    assert any(change.kind == "reversible" for change in prepared.changes)


def test_prepare_takes_functions_and_what_is_not_json():
    def find(q: str) -> str:
        """Finds."""
        return q.upper()

    history, timeout = [{"role": "user", "content": b"bytes"}], object()
    request = {"model": "m", "messages": history, "tools": [find], "timeout": timeout}
    with pytest.raises(schemalint.UsageError, match="pass a target"):
        prepare(request)
    prepared = prepare(request | {"tool_choice": "required"}, "anthropic")
    assert prepared.request["messages"] is history and prepared.request["timeout"] is timeout
    assert prepared.request["tool_choice"] == {"type": "any"} and prepared.output is None
    assert prepared.request["tools"][0]["input_schema"]["required"] == ["q"]
    config = types.GenerateContentConfig(tools=[find], temperature=0)
    config = prepare({"model": "m", "contents": "Go", "config": config}).request["config"]
    assert types.GenerateContentConfig(**config).tools[0].function_declarations[0].name == "find"


def test_the_target_says_which_api_where_the_request_does_not():
    request = {"model": "m", "messages": [], "tools": [tool(obj())]}
    assert "function" in prepare(request, "openai").request["tools"][0]
    assert "input_schema" in prepare(request, "llguidance").request["tools"][0]
    assert prepare({"model": "m", "messages": []}).request == {"model": "m", "messages": []}


def test_legacy_functions_keep_their_form():
    request = {"model": "m", "messages": [], "functions": [{"name": "a.b", "parameters": obj()}]}
    sent = prepare(request | {"function_call": {"name": "a.b"}}, "openai-strict").request
    assert sent["functions"] == [{"name": "a_b", "parameters": obj()}]
    assert sent["function_call"] == {"name": "a_b"}


def test_tools_share_the_strict_budgets_with_the_output():
    wide = obj(**{f"p{n}": STRING for n in range(15)})
    form = {"format": {"type": "json_schema", "schema": wide}}
    request = {"model": "m", "messages": [], "tools": [tool(wide)], "output_config": form}
    prepared = prepare(request, "anthropic-strict")
    assert errors(prepared.request, "anthropic") == []
    assert [change.tool for change in prepared.changes if change.kind == "not-strict"] == ["act"]


@pytest.mark.parametrize("text", ["{} I will not.", "I cannot help.\n```json\n{}\n```"])
def test_words_beside_an_empty_object_are_no_answer(text):
    assert not Output(Report, "openai").validate(text).ok


@pytest.mark.parametrize("mark", [{"status": "incomplete"}, {"phase": "commentary"}])
def test_an_unfinished_message_is_no_answer(mark):
    reply = saying("openai-responses", "{}")
    output = Output(Report, "openai", api="openai-responses")
    assert output.parse(reply).ok
    reply["output"][-1] |= mark
    assert not output.parse(reply).ok


def test_prepare_renames_a_choice_in_an_sdks_settings():
    calling = types.FunctionCallingConfig(mode="ANY", allowed_function_names=["a b"])
    config = {
        "tools": (tool(obj(), "a b"),),
        "tool_config": types.ToolConfig(function_calling_config=calling),
    }
    sent = prepare({"contents": "Go.", "config": config}, "gemini").request["config"]
    choice = types.GenerateContentConfig(**sent).tool_config.function_calling_config
    assert choice.allowed_function_names == ["a_b"]


def test_prepare_asks_for_the_json_that_it_parses():
    schema = {"type": "STRING", "enum": ["a"]}
    config = {"response_mime_type": "text/x.enum", "response_schema": schema}
    prepared = prepare({"contents": [], "generationConfig": config})
    assert prepared.request["generationConfig"]["response_mime_type"] == "application/json"
    assert any("text/x.enum" in change.message for change in prepared.changes)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"response_format": Report}, "is a Python type"),
        ({"tool_choice": {"type": "any", "disable_parallel_tool_use": True}}, "disable_parallel"),
        ({"tool_choice": {"type": "function", "function": {"name": "bad"}}}, "not be converted"),
    ],
)
def test_prepare_passes_over_nothing_in_silence(fields, message):
    tools = [tool(obj()), tool(obj(a={"$ref": "#/nowhere"}), "bad")]
    with pytest.raises(schemalint.SchemalintError, match=message):
        prepare({"messages": [], "tools": tools} | fields, "openai", on_error="skip")
