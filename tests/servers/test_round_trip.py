"""The round trip, on the replies and streams that a real llama.cpp writes."""

import json

import pytest

import schemalint
from tests.round_trip.exchanges import assembled, request_for, seen_in
from tests.support import obj

PATHS = {
    "openai-chat": "/v1/chat/completions",
    "openai-responses": "/v1/responses",
    "anthropic-messages": "/v1/messages",
}
# The model writes at random, so the schema leaves it one value.
ONE_LABEL = {
    "type": "object",
    "propertyNames": {"enum": ["area"]},
    "additionalProperties": {"enum": ["docs"]},
    "minProperties": 1,
    "maxProperties": 1,
}


@pytest.mark.parametrize("api", PATHS)
@pytest.mark.parametrize("is_streamed", [False, True])
def test_a_call_comes_back_under_its_own_name_and_shape(llama_cpp, api, is_streamed):
    request = request_for(api, {"set labels": obj(["labels"], labels=ONE_LABEL)})
    choice = {"type": "any"} if "anthropic" in api else "required"
    request |= {"tool_choice": choice, "stream": is_streamed, "max_tokens": 400}
    if api == "openai-responses":
        request["parallel_tool_calls"] = False  # or it goes on to the limit, and says "completed"
        request["tools"] = [{"type": "namespace", "name": "mcp__s", "tools": request["tools"]}]
    # OpenAI's strict mode is there to have the name and the map changed.
    prepared = schemalint.prepare(request, ["llama-cpp", "openai-strict"], api=api)
    response = llama_cpp.client.post(
        PATHS[api], json=prepared.request, headers={"Connection": "close"}
    )
    if is_streamed:
        lines = [line[6:] for line in response.text.splitlines() if line.startswith("data: {")]
        restored = list(prepared.restore_stream(map(json.loads, lines)))
        reply = assembled(api, restored)
    else:
        reply = restored = prepared.restore(response.json())
    assert seen_in(api, reply)[1][0][:2] == ("set labels", {"labels": {"area": "docs"}})
    assert "set_labels" in response.text and "set_labels" not in json.dumps(restored)
    assert ('"namespace": "mcp__s"' in json.dumps(restored)) == (api == "openai-responses")
