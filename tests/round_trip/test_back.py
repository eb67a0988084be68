"""What the app gets for each kind of call and answer, whole and streamed, on every API."""

import asyncio
import copy
import json
import pickle

import anthropic
import openai
import pytest
from google.genai import errors

import schemalint
from schemalint import InputError, RestoreError, UsageError
from schemalint.toolset.reading import as_json
from schemalint.wire import failures
from schemalint.wire.registry import get_wire
from tests.round_trip import readers
from tests.round_trip.exchanges import (
    APIS,
    COUNTED,
    LABELS,
    Called,
    as_sent,
    assembled,
    prepared_for,
    reply_of,
    seen_in,
    stream_of,
)

MEANT = Called("set labels", {"labels": {"a": "b"}})
STRICT_APIS = [api for api in APIS if get_wire(api).api.has_strict]
every_api = pytest.mark.parametrize("api", APIS)


def whole(api, prepared, parts, is_cut=False):
    reply = reply_of(api, parts, is_cut)
    before = copy.deepcopy(reply)
    restored = prepared.restore(reply)
    assert reply == before
    return seen_in(api, restored)


def streamed(api, prepared, parts, is_cut=False):
    return seen_in(api, assembled(api, prepared.restore_stream(stream_of(api, parts, is_cut))))


both_ways = pytest.mark.parametrize("trip", [whole, streamed])


def altered(prepared, **fields):
    """A converted call, in which the model has written some fields otherwise."""
    call = as_sent(prepared, *MEANT[:2])
    return call._replace(arguments=call.arguments | fields)


@every_api
def test_a_call_to_an_unchanged_or_unknown_tool_is_untouched(api):
    prepared = prepared_for(api)
    parts = ["On it.", Called("find", {"city": 5, "other": None}), Called("made up", {"a": 1})]
    reply, events = reply_of(api, parts), stream_of(api, parts)
    assert prepared.restore(reply) is reply
    restorer = prepared.stream_restorer()
    for event in events:
        [passed] = restorer.feed(event)
        assert passed is event
    assert restorer.end() == []


@every_api
def test_only_a_value_whose_shape_changed_waits(api):
    prepared = prepared_for(api)
    parts = ["On it.", as_sent(prepared, "get weather", {"city": "Oslo"})]
    restorer = prepared.stream_restorer()
    assert all(len(restorer.feed(event)) == 1 for event in stream_of(api, parts))
    # Nor does one that follows it.
    events = stream_of(api, [as_sent(prepared, *MEANT[:2]), Called("find", {"city": "x" * 30})])
    restorer = prepared.stream_restorer()
    counts = [len(restorer.feed(event)) for event in events]
    assert all(counts[-12:])


@every_api
@both_ways
def test_a_call_is_restored_or_repaired(api, trip):
    prepared, notices = prepared_for(api), []
    prepared.report = notices.append
    assert trip(api, prepared, ["Hm.", altered(prepared)])[:2] == ("Hm.", [MEANT])
    assert notices == []
    [call] = trip(api, prepared, [altered(prepared, count="5")])[1]
    assert call.arguments == {"labels": {"a": "b"}, "count": 5}
    assert [(notice.kind, notice.tool) for notice in notices] == [("repair", "set labels")]


@every_api
@both_ways
def test_an_invalid_call_is_restored_for_an_app_that_checks_it_itself(api, trip):
    prepared, notices = prepared_for(api), []
    prepared.report = notices.append
    [call] = trip(api, prepared, [altered(prepared, count=0)])[1]
    assert call == Called("set labels", {"labels": {"a": "b"}, "count": 0})
    assert [notice[:3] for notice in notices] == [("invalid", "set labels", "minimum")]


@pytest.mark.parametrize("api", STRICT_APIS)
@both_ways
def test_an_invalid_call_fails_where_the_app_asked_for_strict_mode(api, trip):
    prepared = prepared_for(api, {"set labels": LABELS, "count": COUNTED}, strict=True)
    with pytest.raises(RestoreError, match=r"'set labels'.*/count: expected at least 1") as caught:
        trip(api, prepared, [altered(prepared, count=0)])
    assert (caught.value.tool, caught.value.cause) == ("set labels", "minimum")
    with pytest.raises(RestoreError, match="'count'"):
        trip(api, prepared, [Called("count", {"n": 13})])
    assert trip(api, prepared, [Called("count", {"n": 12})])[1] == [Called("count", {"n": 12})]


@pytest.mark.parametrize("api", STRICT_APIS)
def test_an_invalid_strict_call_that_streams_never_becomes_whole(api):
    prepared, passed = prepared_for(api, {"count": COUNTED}, strict=True), []
    with pytest.raises(RestoreError):
        passed.extend(prepared.restore_stream(stream_of(api, [Called("count", {"n": 13})])))
    assert '{\\"n' in json.dumps(passed) and "13}" not in json.dumps(passed)


@every_api
@both_ways
def test_a_call_that_cannot_be_restored_fails(api, trip):
    prepared, notices = prepared_for(api), []
    prepared.report = notices.append
    twice = [{"key": "a", "value": "1"}, {"key": "a", "value": "2"}]
    with pytest.raises(RestoreError, match=r"'set labels'.*given twice"):
        trip(api, prepared, [altered(prepared, labels=twice)])
    assert [notice[:3] for notice in notices] == [("refusal", "set labels", "restore")]


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses"])
@pytest.mark.parametrize("text", ['{"labels": [{"key": "a"', "[1]", "null", "no"])
@both_ways
def test_arguments_that_are_no_object_fail_when_the_reply_ended_well(api, text, trip):
    with pytest.raises(RestoreError):
        trip(api, prepared_for(api), [Called("set_labels", text)])


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses"])
def test_a_call_with_no_argument_text_is_left_to_the_apps_own_checks(api):
    reply = reply_of(api, [Called("set_labels", "")])
    restored = json.dumps(prepared_for(api).restore(reply))
    assert restored == json.dumps(reply).replace("set_labels", "set labels")


@every_api
@both_ways
def test_a_cut_off_call_is_left_out_and_the_stop_reason_stays(api, trip):
    prepared = prepared_for(api)
    first = as_sent(prepared, *MEANT[:2])
    is_text = api.startswith("openai") or (trip is streamed and "generate" not in api)
    cut = first._replace(arguments='{"labels": [' if is_text else {"labels": []})
    reason = seen_in(api, reply_of(api, [cut], is_cut=True))[2]
    assert trip(api, prepared, ["Hm.", first, cut], is_cut=True) == ("Hm.", [MEANT], reason)
    assert trip(api, prepared, [cut], is_cut=True) == ("", [], reason)


def test_a_message_keeps_no_empty_list_of_calls():
    reply = reply_of("openai-chat", [Called("set_labels", '{"la')], is_cut=True)
    [choice] = prepared_for("openai-chat").restore(reply)["choices"]
    assert choice["message"] == {"role": "assistant", "content": None}


@both_ways
def test_a_cut_off_call_whose_shape_is_its_own_stays(trip):
    api, cut = "openai-chat", Called("get_weather", '{"city": "Os')
    assert trip(api, prepared_for(api), [cut], True)[1] == [Called("get weather", cut.arguments)]


@every_api
@both_ways
def test_an_answer_is_restored(api, trip):
    prepared = prepared_for(api, {}, LABELS)
    text = json.dumps(prepared.output.encode(MEANT.arguments))
    assert json.loads(trip(api, prepared, [text])[0]) == MEANT.arguments
    assert json.loads(trip(api, prepared, [f"```json\n{text}\n```"])[0]) == MEANT.arguments
    said = trip(api, prepared, ["<think>Say {a}.</think>" + text])[0]
    assert said == '<think>Say {a}.</think>{"labels":{"a":"b"}}'
    assert trip(api, prepared, [text[:-3]], is_cut=True)[0] == ""
    assert trip(api, prepared, ["I would rather"], is_cut=True)[0] == "I would rather"
    with pytest.raises(RestoreError, match="answer for output"):
        trip(api, prepared, ["I would rather not."])


@every_api
@both_ways
def test_words_before_a_call_are_not_taken_for_the_answer(api, trip):
    prepared = prepared_for(api, output=LABELS)
    for words in ("Let me look.", "See [1] and {this}", "1. Look"):
        assert trip(api, prepared, [words, altered(prepared)])[:2] == (words, [MEANT])


@every_api
def test_words_stream_at_once_though_an_answer_would_wait(api):
    prepared = prepared_for(api, output=LABELS)
    events = stream_of(api, ["Let me look that up for you.", Called("find", {"city": "x"})])
    restorer = prepared.stream_restorer()
    counts = [len(restorer.feed(event)) for event in events]
    assert all(counts[3:]) and sum(counts) == len(events)


def types_in(value):
    if isinstance(value, list):
        return set().union(*map(types_in, value))
    is_object = hasattr(value, "model_dump")
    return {type(value)} | types_in(list(vars(value).values())) if is_object else set()


@pytest.mark.parametrize("api", readers.SDK_APIS)
def test_an_sdks_objects_come_back_in_their_own_types(api):
    prepared = prepared_for(api)
    parts = ["Hm.", altered(prepared), Called("find", {"city": "x"})]
    expected = ("Hm.", [MEANT, parts[2]])
    readers.serve(api, reply=reply_of(api, parts))
    reply = readers.ask(api)
    restored = prepared.restore(reply)
    assert types_in(restored) == types_in(reply)
    assert seen_in(api, as_json(restored))[:2] == expected
    assert seen_in(api, as_json(reply))[1] != expected[1]

    readers.serve(api, stream_of(api, parts))
    given = list(readers.ask(api, stream=True))
    events = list(prepared.restore_stream(readers.ask(api, stream=True)))
    assert types_in(events) == types_in(given)
    assert seen_in(api, assembled(api, map(as_json, events)))[:2] == expected


def test_the_value_that_googles_sdk_parses_is_restored_too():
    api = "gemini-generate-content"
    prepared = prepared_for(api, {}, LABELS)
    readers.serve(api, reply=reply_of(api, [json.dumps(prepared.output.encode(MEANT.arguments))]))
    config = prepared.request["generation_config"]
    reply = readers.client_for(api).models.generate_content(model="m", contents="x", config=config)
    assert reply.parsed != MEANT.arguments == prepared.restore(reply).parsed


def test_an_async_stream_is_restored_and_closed():
    api, closed = "anthropic-messages", []
    prepared = prepared_for(api)

    async def events(call):
        try:
            for event in stream_of(api, [call]):
                yield event
        finally:
            closed.append(True)

    async def restored(call):
        return [event async for event in prepared.restore_stream(events(call))]

    assert seen_in(api, assembled(api, asyncio.run(restored(altered(prepared)))))[1] == [MEANT]
    with pytest.raises(RestoreError):
        asyncio.run(restored(altered(prepared, labels=[1])))
    assert closed == [True, True]


def test_what_cannot_be_restored_event_by_event_is_refused():
    api = "anthropic-messages"
    prepared = prepared_for(api)
    readers.serve(api, stream_of(api, ["Hm."]))
    helper = readers.client_for(api).messages.stream(model="m", messages=[], max_tokens=1)
    with helper as stream, pytest.raises(UsageError, match="stream\\(\\) helper"):
        list(prepared.restore_stream(stream))
    with pytest.raises(InputError, match="openai-chat"):
        list(prepared.restore_stream(stream_of("openai-chat", ["Hm."])))
    with pytest.raises(InputError, match="openai-chat"):
        prepared.restore(reply_of("openai-chat", ["Hm."]))


@pytest.mark.parametrize("api", readers.SDK_APIS)
def test_each_sdk_raises_for_a_failure_in_a_stream(api):
    prepared = prepared_for(api)
    restorer, passed = prepared.stream_restorer(), []
    try:
        for event in stream_of(api, ["Hm.", altered(prepared, labels=[1])]):
            passed += restorer.feed(event)
    except RestoreError as error:
        passed += restorer.failure(error)
    readers.serve(api, passed)
    if api == "gemini-interactions":  # whose SDK leaves an error event to its caller
        assert "set labels" in list(readers.ask(api, stream=True))[-1].error.message
        return
    with pytest.raises((openai.APIError, anthropic.APIError, errors.APIError), match="set labels"):
        list(readers.ask(api, stream=True))


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic-messages"])
def test_the_sdks_retry_a_failed_reply(api):
    headers = failures.HEADERS | {"retry-after-ms": "1"}
    requests = readers.serve(api, None, get_wire(api).failure("it broke"), failures.STATUS, headers)
    with pytest.raises((openai.InternalServerError, anthropic.InternalServerError), match="broke"):
        readers.ask(api)
    assert len(requests) == 2


def test_restore_error_is_one_of_ours():
    assert issubclass(schemalint.RestoreError, schemalint.SchemalintError)


def test_a_prepared_request_can_be_restored_in_another_process():
    prepared = pickle.loads(pickle.dumps(prepared_for("openai-chat")))
    assert whole("openai-chat", prepared, [altered(prepared)])[1] == [MEANT]
