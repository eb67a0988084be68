"""Several choices, calls that interleave, and the habits of particular servers."""

import json
import random
from itertools import zip_longest

import pytest

import schemalint
from schemalint import RestoreError
from tests.round_trip import readers
from tests.round_trip.exchanges import (
    APIS,
    LABELS,
    Called,
    as_sent,
    assembled,
    chunk,
    prepared_for,
    reply_of,
    request_for,
    seen_in,
    stream_of,
)
from tests.wire import replies

CHAT, RESPONSES, ANTHROPIC, GEMINI = APIS[:4]
MEANT = Called("set labels", {"labels": {"a": "b"}})
SENT = '{"labels": [{"key": "a", "value": "b"}], "count": null}'
FIND = Called("find", {"city": "Oslo"})


def calls_after(api, events, prepared=None):
    restored = list((prepared or prepared_for(api)).restore_stream(events))
    return seen_in(api, assembled(api, restored))[1]


def piece(index=0, id=None, reason=None, **function):
    head = {"id": id, "type": "function"} if id else {}
    return chunk({"tool_calls": [{"index": index, "function": function} | head]}, reason)


@pytest.mark.parametrize("api", APIS)
@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1), (0, 0, 1)])
def test_calls_that_interleave_keep_their_order(api, order):
    prepared = prepared_for(api)
    meant = [(MEANT, FIND)[number] for number in order]
    sent = [(f"c{n}", *as_sent(prepared, *call[:2])[:2]) for n, call in enumerate(meant)]
    assert calls_after(api, replies.streamed(api, sent), prepared) == meant


def test_a_call_that_is_left_out_leaves_no_gap_in_the_indexes():
    events = [
        chunk({"role": "assistant"}),
        piece(0, "a", name="set_labels", arguments=SENT[:9]),
        piece(1, "b", name="find", arguments='{"city": "Oslo"}'),
        chunk({}, "length"),
    ]
    assert readers.read(CHAT, list(prepared_for(CHAT).restore_stream(events))) == ("", [FIND])
    start, *blocks, end, stop = stream_of(
        ANTHROPIC, [Called("set_labels", SENT[:9]), FIND], True, lambda text: [text]
    )
    events = [start, blocks[0], blocks[4], *blocks[1:4], *blocks[5:], end, stop]
    restored = list(prepared_for(ANTHROPIC).restore_stream(events))
    assert readers.read(ANTHROPIC, restored) == ("", [FIND])


@pytest.mark.parametrize(("api", "key"), [(CHAT, "choices"), (GEMINI, "candidates")])
def test_each_choice_is_restored_by_itself(api, key):
    prepared = prepared_for(api)
    call = as_sent(prepared, *MEANT[:2])
    turns = [([call], False), (["Hm.", call], True), ([FIND, call], False)]

    def joined(alone):
        own = [c | {"index": n} for n, one in enumerate(alone) if one for c in one[key]]
        return next(filter(None, alone)) | {key: own}

    whole = prepared.restore(joined([reply_of(api, *turn) for turn in turns]))
    events = map(joined, zip_longest(*(stream_of(api, *turn) for turn in turns)))
    for reply in (whole, assembled(api, prepared.restore_stream(events))):
        seen = [seen_in(api, {key: [one]})[:2] for one in reply[key]]
        assert seen == [("", [MEANT]), ("Hm.", []), ("", [FIND, MEANT])]


@pytest.mark.parametrize(
    "events",
    [
        [piece(0, "a", "tool_calls", name="set_labels", arguments=SENT)],
        [piece(0, "a", name="set_labels", arguments=json.loads(SENT))],
        [piece(0, "a", name="set_"), piece(name="labels"), piece(arguments=SENT)],
        [piece(0, "a", name="set labels", arguments=SENT)],
        [piece(0, "a", name="set_labels", arguments=text) for text in (SENT[:9], SENT[9:])],
        [piece(0, "a", name="set_labels"), piece(arguments=SENT[:9]), piece(arguments=SENT)],
        [piece(0, "a", name="set_labels", arguments=text) for text in ("{}", SENT)],
        [piece(0, "a", name="set_labels", arguments=text) for text in (SENT, "")],
        [piece(None, "a", name="set_labels", arguments=SENT[:9]), piece(None, arguments=SENT[9:])],
        [piece(0, "a", name="set_labels", arguments=SENT[:9]), piece(1, arguments=SENT[9:])],
        [piece(0, "a", "stop", name="set_labels"), piece(0, None, "stop", arguments=SENT)],
        [chunk({"function_call": own}) for own in ({"name": "set_labels"}, {"arguments": SENT})],
    ],
)
def test_chat_servers_send_a_call_in_many_ways(events):
    assert calls_after(CHAT, [*events, chunk({}, "stop")]) == [MEANT]


def test_a_name_that_only_changed_may_come_in_pieces():
    events = [piece(0, "a", name="get_"), piece(name="weather"), piece(arguments='{"city": "x"}')]
    restored = list(prepared_for(CHAT).restore_stream([chunk({"role": "assistant"}), *events]))
    assert readers.read(CHAT, restored) == ("", [Called("get weather", {"city": "x"})])


def test_a_signature_beside_a_chat_call_and_the_usage_stay():
    signed = {"index": 0, "extra_content": {"google": {"thought_signature": "c2ln"}}}
    events = [piece(0, "a", name="set_labels", arguments=SENT), chunk({"tool_calls": [signed]})]
    events.append(chunk({}, "stop") | {"usage": {"total_tokens": 3}})
    reply = assembled(CHAT, prepared_for(CHAT).restore_stream(events))
    [call] = reply["choices"][0]["message"]["tool_calls"]
    assert (call["extra_content"], reply["usage"]) == (signed["extra_content"], {"total_tokens": 3})


def test_a_piece_that_belongs_to_no_call_fails_the_stream():
    events = [piece(n, f"c{n}", name="set_labels", arguments=SENT[:9]) for n in (0, 1)]
    with pytest.raises(RestoreError, match="mixed up"):
        calls_after(CHAT, [*events, piece(None, arguments=SENT[9:])])


def test_responses_events_need_no_index():
    parts = [Called("set_labels", SENT), FIND]
    events = [
        {
            key: value
            for key, value in event.items()
            if key not in ("output_index", "sequence_number")
        }
        for event in stream_of(RESPONSES, parts)
        if event["type"] != "response.function_call_arguments.done"
    ]
    events.sort(key=lambda event: event["type"].endswith(("done", "completed")))  # as llama.cpp
    restored = list(prepared_for(RESPONSES).restore_stream(events))
    assert seen_in(RESPONSES, restored[-1]["response"])[1] == [MEANT, FIND]
    assert "set_labels" not in json.dumps(restored) and "value" not in json.dumps(restored)


@pytest.mark.parametrize("left_out", ["delta", "added", "delta|added", "done", "delta|done|added"])
def test_responses_servers_leave_events_out(left_out):
    kinds = tuple(left_out.split("|"))
    events = stream_of(RESPONSES, [Called("set_labels", SENT)])
    kept = [event for event in events if not event["type"].endswith(kinds)]
    restored = list(prepared_for(RESPONSES).restore_stream(kept))
    assert seen_in(RESPONSES, restored[-1]["response"])[1] == [MEANT]
    assert "set_labels" not in json.dumps(restored) and "value" not in json.dumps(restored)


def test_a_response_repeats_the_apps_own_tools_and_format():
    request = request_for(RESPONSES, output=LABELS)
    request["tool_choice"] = {"type": "function", "name": "set labels"}
    prepared = schemalint.prepare(request, "openai-strict")
    echo = {key: prepared.request[key] for key in ("tools", "tool_choice", "text")}
    reply = reply_of(RESPONSES, [FIND]) | echo
    [event] = prepared.restore_stream([{"type": "response.created", "response": reply}])
    for restored in (prepared.restore(reply), event["response"]):
        assert all(restored[key] == request[key] for key in echo)


def test_vertex_streams_arguments_value_by_value():
    def part(**call):
        return {"candidates": [{"content": {"role": "model", "parts": [{"functionCall": call}]}}]}

    prepared = prepared_for(GEMINI)
    events = [part(name=prepared.toolset.sent_name("set labels"), willContinue=True)]
    events[0]["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = "c2ln"
    for key, value in (("key", "a"), ("value", "b")):
        given = [{"jsonPath": f"$.labels[0].{key}", "stringValue": value}]
        events.append(part(partialArgs=given, willContinue=True))
    ends = [part(), {"candidates": [{"finishReason": "STOP"}]}]
    reply = assembled(GEMINI, prepared.restore_stream(events + ends))
    call = {"name": MEANT.name, "args": MEANT.arguments}
    assert reply["candidates"][0]["content"]["parts"] == [
        {"functionCall": call, "thoughtSignature": "c2ln"}
    ]
    assert list(prepared.restore_stream(events)) == []


def test_an_error_from_the_provider_comes_without_the_unfinished_call():
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
    events = [*stream_of(ANTHROPIC, [Called("set_labels", SENT)])[:5], error]
    assert list(prepared_for(ANTHROPIC).restore_stream(events)) == [events[0], error]


def test_a_stop_reason_that_we_do_not_know_takes_no_call_away():
    reply = reply_of(ANTHROPIC, [Called("set_labels", json.loads(SENT))]) | {"stop_reason": "new"}
    assert seen_in(ANTHROPIC, prepared_for(ANTHROPIC).restore(reply))[1] == [MEANT]


def test_arguments_in_another_field_do_not_become_an_empty_call():
    reply = reply_of(ANTHROPIC, [Called("set_labels", {})])
    reply["content"][0]["arguments"] = json.loads(SENT)
    with pytest.raises(RestoreError, match="not meant for them"):
        prepared_for(ANTHROPIC).restore(reply)


@pytest.mark.parametrize("api", APIS)
def test_a_call_with_no_arguments_may_have_no_pieces(api):
    prepared = prepared_for(api, {"list all": LABELS | {"required": []}})
    call = Called(prepared.toolset.sent_name("list all"), {})
    events = stream_of(api, [call, call], split=lambda text: [])
    assert calls_after(api, events, prepared) == [Called("list all", {})] * 2


@pytest.mark.parametrize("api", [ANTHROPIC, GEMINI, RESPONSES])
def test_a_call_is_whole_if_the_limit_was_reached_in_the_text_after_it(api):
    prepared = prepared_for(api)
    parts = [as_sent(prepared, *MEANT[:2]), "And th"]
    reply = reply_of(api, parts, is_cut=True)
    assert seen_in(api, prepared.restore(reply))[:2] == ("And th", [MEANT])
    events = [reply] if api == GEMINI else stream_of(api, parts, is_cut=True)
    assert calls_after(api, events, prepared) == [MEANT]


@pytest.mark.parametrize(
    ("api", "key", "reason"),
    [
        (CHAT, "choices", {"finish_reason": "stop"}),
        (GEMINI, "candidates", {"finishReason": "STOP"}),
    ],
)
def test_some_servers_give_a_stop_reason_with_every_piece_of_an_answer(api, key, reason):
    prepared = prepared_for(api, {}, LABELS)
    events = [e for e in stream_of(api, [SENT]) if e[key]][api == CHAT :]
    events = [event | {key: [event[key][0] | reason]} for event in events]
    text = seen_in(api, assembled(api, prepared.restore_stream(events)))[0]
    assert json.loads(text)["labels"] == {"a": "b"}
    with pytest.raises(RestoreError, match="cut off"):
        list(prepared.restore_stream(events[:4]))


def test_mistral_lists_an_answer_among_parts():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    first = chunk({"content": [thought, {"type": "text", "text": SENT[:9]}]})
    events = [first, chunk({"content": SENT[9:]}), chunk({}, "stop")]
    reply = assembled(CHAT, prepared_for(CHAT, {}, LABELS).restore_stream(events))
    answer = {"type": "text", "text": '{"labels":{"a":"b"}}'}
    assert reply["choices"][0]["message"]["content"] == [thought, answer]


def test_an_mcp_call_is_restored():
    tools = [{"name": "set labels", "inputSchema": LABELS}]
    prepared = schemalint.prepare({"tools": tools}, "openai-strict", api="mcp")
    call = {"method": "tools/call", "params": {"name": "set_labels", "arguments": json.loads(SENT)}}
    assert prepared.restore(call)["params"] == {"name": MEANT.name, "arguments": MEANT.arguments}


@pytest.mark.slow
@pytest.mark.parametrize("api", APIS)
def test_a_damaged_stream_is_restored_or_fails_and_shows_no_converted_call(api):
    rng, prepared, failed = random.Random(5), prepared_for(api), 0
    call = as_sent(prepared, *MEANT[:2])
    for _ in range(CASES := 100):
        events = stream_of(api, ["Hm.", call, FIND, call], split=lambda t: [t[:22], t[22:]])
        for _ in range(rng.randint(1, 2)):
            event = events.pop(position := rng.randrange(len(events)))
            events[position:position] = [event] * rng.choice([0, 2])
        passed = []
        try:
            passed.extend(prepared.restore_stream(events))
        except RestoreError:
            failed += 1
        assert call.name not in json.dumps(passed)
        calls = seen_in(api, assembled(api, passed))[1]
        assert not [own for own in calls if own.name == MEANT.name and "key" in str(own.arguments)]
    assert failed < CASES * 0.75
