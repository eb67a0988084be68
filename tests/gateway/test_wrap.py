"""`schemalint.wrap` with the real SDKs: the round trip, and its failures."""

import json

import anthropic
import openai
import pydantic
import pytest
from google.genai import errors as genai_errors

import schemalint
from schemalint.gateway import exchange
from tests.clients.provider import Model, Reply, json_reply, reply_to
from tests.gateway.sdks import (
    FLAT,
    MESSAGES,
    SDKS,
    anthropic_client,
    call_in,
    genai_client,
    openai_client,
    reply_of,
)
from tests.gateway.support import (
    ARGUMENTS,
    CHAT,
    HELLO,
    NAME,
    SENT_ARGUMENTS,
    SENT_NAME,
    TARGET,
    UNRESTORABLE,
    calling,
    records,
)
from tests.support import obj

every_api = pytest.mark.parametrize("api", SDKS)
both_ways = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])
QUICKLY = {"retry-after-ms": "1"}


def wrapped(mock, target=TARGET, **options):
    return schemalint.wrap(openai_client(mock.url, max_retries=0), target, **options)


def chat_with(schema, name="act"):
    function = {"name": name, "parameters": schema}
    return CHAT | {"tools": [*CHAT["tools"], {"type": "function", "function": function}]}


@every_api
@both_ways
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
def test_the_app_sees_originals_and_the_provider_conversions(mock, api, stream, is_async):
    given = SDKS[api].client(mock.url, is_async)
    client = schemalint.wrap(given, TARGET)
    assert type(client) is type(given)
    assert call_in(reply_of(api, client, stream, is_async)) == (NAME, ARGUMENTS)
    [[sent]] = [seen.tools for seen in mock.seen]
    assert sent.name == SENT_NAME and sent.schema["properties"]["labels"]["type"] == "array"


@every_api
def test_the_given_client_stays_as_it_is(mock, api):
    given = SDKS[api].client(mock.url)
    reply_of(api, given)  # so that it has made its resources
    reply_of(api, schemalint.wrap(given, TARGET))
    reply_of(api, given)
    assert [seen.tools[0].name for seen in mock.seen] == [NAME, SENT_NAME, NAME]


@every_api
def test_the_sdk_retries_a_call_that_cannot_be_restored(mock, api, caplog):
    model = calling(UNRESTORABLE, SENT_ARGUMENTS)
    mock.answer = lambda seen: (r := model(seen))._replace(headers=(*r.headers, *QUICKLY.items()))
    client = schemalint.wrap(SDKS[api].client(mock.url), TARGET)
    assert call_in(reply_of(api, client)) == (NAME, ARGUMENTS) and len(mock.seen) == 2
    assert [record[:2] for record in records(caplog)] == [("refusal", NAME)]
    assert "bug" not in caplog.text


@both_ways
def test_a_gemini_stream_that_fails_at_once_is_retried_too(mock, is_async):
    mock.answer = calling(UNRESTORABLE, SENT_ARGUMENTS)
    client = schemalint.wrap(genai_client(mock.url), TARGET)
    assert call_in(reply_of("gemini-generate-content", client, True, is_async)) == (NAME, ARGUMENTS)


@both_ways
@pytest.mark.parametrize(
    ("api", "error"),
    [
        ("openai-chat", openai.APIError),
        ("anthropic-messages", anthropic.APIError),
        ("gemini-generate-content", genai_errors.APIError),
    ],
)
def test_a_stream_fails_with_the_sdks_own_error(mock, api, error, is_async):
    mock.answer = calling(UNRESTORABLE)
    client = schemalint.wrap(SDKS[api].client(mock.url, is_async), TARGET)
    with pytest.raises(error, match=NAME):
        reply_of(api, client, True, is_async)


class Tally(pydantic.BaseModel):
    labels: dict[str, int]
    note: str = "none"


def answering_with_a_tally(seen):
    return reply_to(seen, text=json.dumps(SENT_ARGUMENTS | {"note": "none"}))


@pytest.mark.parametrize(
    "parsed",
    [
        lambda c: (
            c.chat.completions.parse(model="m", messages=HELLO, response_format=Tally)
            .choices[0]
            .message.parsed
        ),
        lambda c: c.responses.parse(model="m", input="Hi", text_format=Tally).output_parsed,
    ],
)
def test_parse_gives_the_users_type(mock, parsed):
    mock.answer = answering_with_a_tally
    assert parsed(wrapped(mock)) == Tally(**ARGUMENTS)
    assert b'"key"' in mock.seen[0].content


def test_parse_in_google_genai(mock):
    mock.answer = answering_with_a_tally
    config = {
        "response_mime_type": "application/json",
        "response_json_schema": Tally.model_json_schema(),
    }
    client = schemalint.wrap(genai_client(mock.url), TARGET)
    reply = client.models.generate_content(model="m", contents="Hi", config=config)
    assert Tally(**reply.parsed) == Tally(**ARGUMENTS)


def test_the_sdks_stream_helpers(mock):
    with wrapped(mock).chat.completions.stream(**CHAT) as stream:
        assert call_in(stream.get_final_completion()) == (NAME, ARGUMENTS)
    with wrapped(mock).responses.stream(**FLAT) as stream:
        assert call_in(stream.get_final_response()) == (NAME, ARGUMENTS)
    with schemalint.wrap(anthropic_client(mock.url), TARGET).messages.stream(**MESSAGES) as stream:
        assert call_in(stream.get_final_message()) == (NAME, ARGUMENTS)


def test_raw_and_streaming_responses(mock):
    completions = wrapped(mock).chat.completions
    raw = completions.with_raw_response.create(**CHAT)
    assert call_in(raw.parse()) == (NAME, ARGUMENTS) and raw.elapsed.total_seconds() > 0
    assert int(raw.headers["content-length"]) == len(raw.content)
    with completions.with_streaming_response.create(**CHAT, stream=True) as response:
        lines = list(response.iter_lines())
    assert NAME in "".join(lines) and lines[-2] == "data: [DONE]"
    assert response.elapsed.total_seconds() > 0


def test_tokens_are_counted_for_what_would_be_sent(mock):
    mock.answer = lambda seen: json_reply({"input_tokens": 5})
    request = {key: MESSAGES[key] for key in ("model", "messages", "tools")}
    counted = schemalint.wrap(anthropic_client(mock.url), TARGET).messages.count_tokens(**request)
    assert counted.input_tokens == 5 and mock.seen[0].tools[0].name == SENT_NAME


def test_with_no_target_each_api_is_taken_for_its_own_provider(mock):
    mock.answer = Model(SENT_NAME, ARGUMENTS, "anthropic")
    client = schemalint.wrap(anthropic_client(mock.url))
    assert call_in(reply_of("anthropic-messages", client)) == (NAME, ARGUMENTS)


def test_a_toolsets_options_apply(mock):
    mock.answer = calling(SENT_ARGUMENTS)
    schema = obj(["labels"], labels={"type": "array", "items": obj(), "uniqueItems": True})
    client = wrapped(mock, lossless=True, on_error="raise")
    with pytest.raises(openai.BadRequestError, match="without loss"):
        client.chat.completions.create(**chat_with(schema))
    assert not mock.seen


@pytest.mark.parametrize("options", [{"target": "opnai"}, {"extra": "yes"}, {"on_error": "warn"}])
def test_a_wrong_option_fails_at_once(mock, options):
    with pytest.raises(schemalint.UsageError):
        wrapped(mock, **options)


def test_wrapping_again_replaces_the_target(mock):
    mock.answer = calling(ARGUMENTS)
    assert call_in(reply_of("openai-chat", schemalint.wrap(wrapped(mock), "openai"))) == (
        NAME,
        ARGUMENTS,
    )


def test_a_tool_that_cannot_be_converted_costs_no_other_and_is_logged_once(mock, caplog):
    client, request = wrapped(mock), chat_with({"type": "array"}, "broken")
    for _ in range(2):
        assert call_in(client.chat.completions.create(**request)) == (NAME, ARGUMENTS)
    request = chat_with(obj(a={"$ref": "#/nowhere"}), "dangling")
    for _ in range(2):
        assert call_in(client.chat.completions.create(**request)) == (NAME, ARGUMENTS)
    assert [tool for _, tool, _ in records(caplog)] == ["dangling"]


def test_observe_changes_nothing_and_says_what_it_would(mock, caplog):
    mock.answer = calling(ARGUMENTS)
    clients = openai_client(mock.url, max_retries=0), wrapped(mock, observe=True)
    direct, observed = (c.chat.completions.with_raw_response.create(**CHAT) for c in clients)
    assert mock.seen[0] == mock.seen[1] and direct.content == observed.content
    assert records(caplog) == [("change", NAME, "conversion")] and caplog.records[-1].observed


def test_a_providers_refusal_is_logged_with_its_finding(mock, caplog):
    mock.answer = Model(target="openai")
    with pytest.raises(openai.BadRequestError):
        wrapped(mock, "openai", observe=True).chat.completions.create(**CHAT)
    assert records(caplog)[-1] == ("provider-refusal", NAME, "invalid-name")

    orphan = {"role": "tool", "tool_call_id": "c1", "content": "private words"}
    with pytest.raises(openai.BadRequestError):
        wrapped(mock).chat.completions.create(**CHAT | {"messages": [*HELLO, orphan]})
    assert records(caplog)[-1] == ("provider-refusal", None, "orphan-result")
    assert "/messages/1" in caplog.text and "private" not in caplog.text


def test_no_finding_is_blamed_for_an_empty_account(mock, caplog):
    mock.answer = lambda seen: json_reply({"error": {"message": "credit balance is low"}}, 400)
    with pytest.raises(openai.BadRequestError):
        wrapped(mock, observe=True).chat.completions.create(**CHAT)
    assert "provider-refusal" not in caplog.text


def test_a_background_request_goes_as_written(mock, caplog):
    wrapped(mock).responses.create(**FLAT, background=True)
    assert mock.seen[0].tools[0].name == NAME
    assert records(caplog) == [("unconverted", None, "background")]


@pytest.mark.parametrize("odd", ['"odd": NaN', '"odd": "\\ud83d"', '"odd": 1, "odd": 1'])
def test_a_reply_that_only_a_lenient_parser_reads_is_restored(mock, odd):
    mock.answer = lambda seen: Reply(f"{{{odd}, ".encode() + calling()(seen).content[1:])
    reply = wrapped(mock).chat.completions.create(**CHAT)
    assert call_in(reply) == (NAME, ARGUMENTS)
    assert repr(reply.odd) == repr(json.loads(f"{{{odd}}}")["odd"])


@pytest.mark.parametrize("kind", ["application/json", "text/plain"])
def test_a_stream_with_the_wrong_content_type_is_restored(mock, kind):
    mock.answer = lambda seen: calling()(seen)._replace(headers=[("content-type", kind)])
    assert call_in(reply_of("openai-chat", wrapped(mock), True)) == (NAME, ARGUMENTS)


def test_a_fault_of_ours_lets_the_request_go_but_no_converted_reply(mock, monkeypatch, caplog):
    def fail(*_, **__):
        raise KeyError("private")

    client = wrapped(mock)
    monkeypatch.setattr(schemalint.Prepared, "restore", fail)
    with pytest.raises(openai.InternalServerError, match="KeyError"):
        client.chat.completions.create(**CHAT)
    monkeypatch.setattr(exchange, "prepare_in_transit", fail)
    assert call_in(client.chat.completions.create(**CHAT))[0] == NAME == mock.seen[1].tools[0].name
    assert records(caplog) == [("failure", None, "internal"), ("unconverted", None, "internal")]
    assert "private" not in caplog.text
