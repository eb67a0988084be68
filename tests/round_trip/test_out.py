"""A history, and the tools that it declares, as the provider gets them."""

import copy
import json

import pytest

import schemalint
from schemalint import ConversionError, jsondata
from schemalint.toolset.prepare import prepare_in_transit
from schemalint.wire.apis import get_api
from schemalint.wire.registry import get_wire
from schemalint.wire.results import Result
from tests.round_trip import readers
from tests.round_trip.exchanges import (
    APIS,
    LABELS,
    PLAIN,
    TARGETS,
    Called,
    as_sent,
    prepared_for,
    reply_of,
    request_for,
    seen_in,
    stream_of,
)
from tests.support import errors, obj
from tests.toolset.test_prepare import entry

CHAT, RESPONSES, ANTHROPIC, GEMINI = APIS[:4]
MEANT = Called("set labels", {"labels": {"a": "b"}})
ENTRIES = {"labels": [{"key": "a", "value": "b"}], "count": None}
every_api = pytest.mark.parametrize("api", APIS)


def turn(api, *parts):
    """The model's turn and its results, as an app sends them back."""
    wire = get_wire(api)
    reading = wire.read(reply_of(api, parts))
    return reading.messages + wire.results([Result(call, ["Done."]) for call in reading.calls])


def history_of(api, prepared):
    return prepared.request[get_api(api).history_key][1:]


def values_in(history):
    """With JSON text read, so that its spacing does not count."""

    def read(fields):
        texts = {k: v for k, v in fields.items() if type(v) is str and v.startswith("{")}
        return fields | {key: json.loads(text) for key, text in texts.items()}

    return json.loads(json.dumps(history), object_hook=read)


def test_a_remembered_message_follows_the_tools_and_its_own_edits():
    def names_sent(message, *tools):
        listed = [{"type": "function", "function": tool} for tool in tools]
        request = {"model": "m", "messages": [message], "tools": listed}
        [sent] = schemalint.prepare(request, "openai").request["messages"]
        return [call["function"]["name"] for call in sent["tool_calls"]]

    plain, awkward = ({"name": name, "parameters": obj()} for name in ("find", "get weather"))
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
    message = {"role": "assistant", "tool_calls": [call]}
    assert names_sent(message, plain, awkward) == ["find"]
    call["function"]["name"] = "get weather"
    assert names_sent(message | {"tool_calls": (call,)}, plain, awkward) == ["get_weather"]
    for extra in ({}, {"seed": 2**70}, {"own": object()}):
        assert names_sent(message | extra, plain, awkward) == ["get_weather"]
        assert names_sent(message | extra, plain) == ["get_weather"]  # it is listed no more


@every_api
def test_past_calls_and_their_results_are_as_the_model_knows_them(api):
    calls = [MEANT, Called("get weather", {"city": "Oslo"}), Called("find", {"city": "Rome"})]
    request = request_for(api, history=turn(api, "On it.", *calls))
    before = copy.deepcopy(request)
    prepared = schemalint.prepare(request, TARGETS[api], api=api)
    sent = [as_sent(prepared, *call[:2]) for call in calls]
    assert values_in(history_of(api, prepared)) == values_in(turn(api, "On it.", *sent))
    assert request == before
    own_target = TARGETS[api] if type(TARGETS[api]) is str else TARGETS[api][0]
    assert not errors(prepared.request, own_target)


@every_api
def test_a_conversation_gives_the_same_bytes_on_every_turn(api):
    history, earlier = [], b""
    for number in range(1, 4):
        history += turn(api, Called("set labels", {"count": number, "labels": {"é": "b"}}))
        sent = jsondata.encode(history_of(api, prepared_for(api, history=copy.deepcopy(history))))
        assert sent.startswith(earlier[:-1]) and len(sent) > len(earlier)
        earlier = sent


@every_api
def test_a_call_that_is_converted_already_or_invalid_keeps_its_arguments(api):
    converted = as_sent(prepared_for(api), *MEANT[:2])
    history = turn(api, converted)
    assert history_of(api, prepared_for(api, history=history)) == history
    for arguments in (converted.arguments, {"labels": {"a": 1}}, {}):
        prepared = prepared_for(api, history=turn(api, Called("set labels", arguments)))
        assert history_of(api, prepared) == turn(api, Called(converted.name, arguments))


def test_a_value_that_reads_both_ways_is_original_only_in_transit():
    request = request_for(
        CHAT, {"put": obj(["v"], v={})}, None, turn(CHAT, Called("put", {"v": "1"}))
    )
    assert schemalint.prepare(request, "openai-strict").request["messages"] == request["messages"]
    sent = prepare_in_transit(request, "openai-strict", api=CHAT).request["messages"][1]
    assert json.loads(sent["tool_calls"][0]["function"]["arguments"]) == {"v": '"1"'}


@every_api
def test_a_past_answer_is_converted_but_no_text_of_the_users(api):
    text = json.dumps(MEANT.arguments)
    asked = json.loads(json.dumps(request_for(api)).replace('"Go"', json.dumps(text)))
    [question] = asked[get_api(api).history_key]
    prepared = prepared_for(api, {}, LABELS, [*turn(api, text), question, *turn(api, "No.")])
    sent = json.dumps(prepared.output.encode(MEANT.arguments), separators=(",", ":"))
    assert history_of(api, prepared) == [*turn(api, sent), question, *turn(api, "No.")]


@pytest.mark.parametrize("api", readers.SDK_APIS)
def test_a_history_may_hold_an_sdks_objects(api):
    readers.serve(api, reply=reply_of(api, ["Hm.", MEANT]))
    reply = readers.ask(api)
    history = {
        CHAT: lambda: [reply.choices[0].message],
        RESPONSES: lambda: reply.output,
        ANTHROPIC: lambda: [{"role": "assistant", "content": reply.content}],
        GEMINI: lambda: [reply.candidates[0].content],
    }.get(api, lambda: reply.steps)()
    sent = jsondata.encode(history_of(api, prepared_for(api, history=history))).decode()
    assert "set_labels" in sent and "key" in sent and "set labels" not in sent


def test_a_tool_that_is_listed_no_more_keeps_the_name_it_was_sent_under():
    history = turn(CHAT, Called("old.tool", {}))
    history[1]["name"] = "old.tool"
    prepared = schemalint.prepare({"model": "m", "messages": history}, "openai")
    call, result = prepared.request["messages"]
    assert call["tool_calls"][0]["function"]["name"] == result["name"] == "old_tool"


def test_reasoning_and_signatures_stay():
    thinking = {"type": "thinking", "thinking": "set labels", "signature": "c2ln"}
    history = turn(ANTHROPIC, MEANT)
    history[0]["content"].insert(0, thinking)
    assert (
        history_of(ANTHROPIC, prepared_for(ANTHROPIC, history=history))[0]["content"][0] is thinking
    )


def test_a_continued_request_has_its_results_renamed_and_its_reply_restored():
    result = {"type": "function_call_output", "call_id": "c", "name": "set labels", "output": "ok"}
    request = request_for(RESPONSES) | {"previous_response_id": "r0", "input": [result]}
    prepared = schemalint.prepare(request, "openai-strict")
    assert prepared.request["input"] == [result | {"name": "set_labels"}]
    reply = reply_of(RESPONSES, [Called("set_labels", ENTRIES)])
    assert seen_in(RESPONSES, prepared.restore(reply))[1] == [MEANT]


LATE = entry(RESPONSES, LABELS, "set labels")
DECLARATIONS = [
    {"type": "additional_tools", "role": "developer", "tools": [LATE]},
    {"type": "tool_search_output", "execution": "client", "call_id": "s", "tools": [LATE]},
    {"type": "configuration_update", "tools": {"add": [{"definition": LATE}]}},
]


@pytest.mark.parametrize("declaration", DECLARATIONS)
@pytest.mark.parametrize("times", [1, 2])
def test_a_tool_that_the_history_declares_is_converted(declaration, times):
    history = [declaration] * times + turn(RESPONSES, MEANT)
    prepared = prepared_for(RESPONSES, {"find": PLAIN}, None, history)
    sent = json.dumps(prepared.request["input"])
    assert sent.count("set_labels") == times + 1 and "set labels" not in sent
    assert json.loads(prepared.request["input"][-2]["arguments"]) == ENTRIES
    assert [tool["name"] for tool in prepared.request["tools"]] == ["find"]
    assert not errors(prepared.request, "openai-strict")
    reply = reply_of(RESPONSES, [Called("set_labels", ENTRIES)])
    assert seen_in(RESPONSES, prepared.restore(reply))[1] == [MEANT]
    assert prepared.toolset.calls(reply)[0].arguments == MEANT.arguments
    assert "set labels" in {change.tool for change in prepared.changes}


def test_each_past_call_goes_by_the_definition_of_its_time():
    other = entry(
        RESPONSES,
        obj(
            ["labels"],
            labels={
                "type": "object",
                "properties": {"a": {"type": "string"}, "b": {"type": "string"}},
            },
        ),
        "set labels",
    )
    update = {"type": "configuration_update", "tools": {"replace": [{"definition": other}]}}
    history = [*turn(RESPONSES, MEANT), update, *turn(RESPONSES, MEANT)]
    items = history_of(RESPONSES, prepared_for(RESPONSES, history=history))
    calls = [json.loads(item["arguments"]) for item in items if "arguments" in item]
    assert calls == [ENTRIES, {"labels": {"a": "b", "b": None}}]


def test_a_tool_that_later_requests_will_not_show_is_not_reshaped_for_strict_mode():
    found = DECLARATIONS[1] | {"tools": [entry(RESPONSES, LABELS, "label", strict=False)]}
    request = {"model": "m", "previous_response_id": "r0", "input": [found]}
    assert schemalint.prepare(request, "openai-strict").request == request


def test_anthropic_names_tools_in_searches_and_in_system_messages():
    def conversation(name, tool):
        found = [{"type": "tool_reference", "tool_name": name}]
        search = {"type": "tool_search_tool_search_result", "tool_references": found}
        added = {"type": "tool_addition", "tool": {"type": "tool_definition", "definition": tool}}
        removed = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": name}}
        return [
            {
                "role": "assistant",
                "content": [{"type": "tool_search_tool_result", "content": search}],
            },
            {"role": "user", "content": [{"type": "tool_result", "content": found}]},
            {"role": "system", "content": [added, removed]},
        ]

    own = conversation("set labels", entry(ANTHROPIC, PLAIN, "a.b"))
    sent = conversation("set_labels", entry(ANTHROPIC, PLAIN, "a_b", strict=True))
    prepared = prepared_for(ANTHROPIC, history=own)
    assert history_of(ANTHROPIC, prepared) == sent
    assert prepared.restore(sent[0] | {"stop_reason": "end_turn"})["content"] == own[0]["content"]


def test_the_tools_that_openais_search_finds_make_the_round_trip():
    prepared = prepared_for(RESPONSES)
    found = {
        "type": "tool_search_output",
        "execution": "server",
        "tools": prepared.request["tools"],
    }
    [item] = prepared.restore(reply_of(RESPONSES, []) | {"output": [found]})["output"]
    assert [(tool["name"], tool["parameters"]) for tool in item["tools"][:1]] == [
        ("set labels", LABELS)
    ]
    again = history_of(RESPONSES, prepared_for(RESPONSES, history=[item]))[0]["tools"]
    assert [tool["parameters"] for tool in again] == [t["parameters"] for t in found["tools"]]


def namespace(name, *tools):
    return {"type": "namespace", "name": name, "description": "Tools.", "tools": list(tools)}


@pytest.mark.parametrize("is_late", [False, True])
def test_namespaces_are_flattened_for_a_target_that_skips_them(is_late):
    tools = [namespace(name, entry(RESPONSES, PLAIN, "find")) for name in ("crm", "web")]
    call, result = turn(RESPONSES, Called("find", {"city": "Oslo"}))
    request = request_for(RESPONSES, {"find": PLAIN}, None, [call | {"namespace": "web"}, result])
    if is_late:
        request["input"].insert(0, DECLARATIONS[0] | {"tools": tools})
    else:
        request["tools"] += tools
        assert schemalint.prepare(request, "openai").request == request
    assert "unsupported-tool-type" in {f.rule for f in schemalint.lint(request, "llama-cpp")}

    prepared = schemalint.prepare(request, "llama-cpp")
    assert [tool["name"] for tool in prepared.request["tools"]] == [
        "find",
        "crm__find",
        "web__find",
    ]
    assert history_of(RESPONSES, prepared) == [call | {"name": "web__find"}, result]
    assert schemalint.lint(prepared.request, "llama-cpp") == []
    sent = [Called("crm__find", {"city": "x"}), Called("find", {"city": "y"})]
    *_, last = events = list(prepared.restore_stream(stream_of(RESPONSES, sent)))
    for reply in (prepared.restore(reply_of(RESPONSES, sent)), last["response"]):
        named = [(item.get("namespace"), item["name"]) for item in reply["output"]]
        assert named == [("crm", "find"), (None, "find")]
    assert "crm__" not in json.dumps(events)


REMOTE = obj(a={"$ref": "https://example.com/a.json"})


def test_in_transit_a_tool_that_cannot_be_converted_goes_as_written_unless_it_is_refused():
    request = request_for(CHAT, {"far": REMOTE, "find": PLAIN})
    prepared = prepare_in_transit(request, "ollama", api=CHAT)
    assert prepared.request["tools"][0] == request["tools"][0]
    assert [(change.tool, change.kind) for change in prepared.losses] == [("far", "unconverted")]
    prepared = prepare_in_transit(request, "llama-cpp", api=CHAT)
    assert prepared.request["tools"] == request["tools"][1:]
    assert [(change.tool, change.kind) for change in prepared.losses] == [("far", "left-out")]
    with pytest.raises(ConversionError):
        prepare_in_transit(request, "llama-cpp", api=CHAT, on_error="raise")


ENUM = {"responseMimeType": "text/x.enum", "responseSchema": {"type": "STRING", "enum": ["a"]}}


@pytest.mark.parametrize(
    ("api", "target", "request_"),
    [
        (CHAT, "openai", {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}),
        (CHAT, "openai", request_for(CHAT, {"find": PLAIN}, None, turn(CHAT, Called("find", {})))),
        (CHAT, "llama-cpp", request_for(CHAT, {}, REMOTE)),
        (GEMINI, "gemini", {"contents": [], "generationConfig": ENUM}),
    ],
)
def test_in_transit_a_request_that_needs_no_change_or_has_no_way_back_is_itself(
    api, target, request_
):
    prepared = prepare_in_transit(request_, target, api=api)
    assert prepared.request is request_ and not prepared.needs_restoring


@pytest.mark.parametrize("api", [GEMINI, "gemini-interactions"])
def test_one_result_may_stand_in_place_of_the_history(api):
    key, [*_, result] = get_api(api).history_key, turn(api, MEANT)
    result = result["parts"][0] if api == GEMINI else result
    prepared = schemalint.prepare(request_for(api) | {key: result}, TARGETS[api], api=api)
    assert prepared.request[key] == json.loads(json.dumps(result).replace("set l", "set_l"))


def test_an_output_schema_that_the_history_sets_holds_from_there_on():
    def update(**form):
        return {"type": "configuration_update", "text": {"format": form}}

    text = json.dumps(MEANT.arguments)
    later = update(type="json_schema", name="labels", schema=LABELS)
    prepared = prepared_for(
        RESPONSES, {}, None, [*turn(RESPONSES, text), later, *turn(RESPONSES, text)]
    )
    before, sent, after = history_of(RESPONSES, prepared)
    assert sent["text"]["format"]["schema"] == prepared.output.schema != LABELS
    assert [json.loads(m["content"][0]["text"]) for m in (before, after)] == [
        MEANT.arguments,
        ENTRIES,
    ]
    reply = reply_of(RESPONSES, [json.dumps(ENTRIES)])
    assert json.loads(seen_in(RESPONSES, prepared.restore(reply))[0]) == MEANT.arguments
    assert not prepared_for(RESPONSES, {}, LABELS, [update(type="text")]).needs_restoring
