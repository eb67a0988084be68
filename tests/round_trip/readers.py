"""The real SDKs, reading events that a transport in memory serves."""

import json
from functools import cache

import anthropic
import httpx2
import openai
from google import genai

from schemalint.wire.registry import get_wire
from tests.round_trip.exchanges import Called

_served = {}
_MESSAGES = [{"role": "user", "content": "Go"}]


def serve(api, events=None, reply=None, status=200, headers=None):
    """Sets what the clients below get. Returns a list that their requests are added to."""
    wire, lines = get_wire(api), []
    for event in events or ():
        name = wire.event_name(event)
        lines.append((f"event: {name}\n" if name else "") + f"data: {json.dumps(event)}\n\n")
    kind = "application/json" if events is None else "text/event-stream"
    body = json.dumps(reply) if events is None else "".join(lines)
    _served.update(status=status, headers={"content-type": kind} | (headers or {}), body=body)
    _served["requests"] = []
    return _served["requests"]


def _answer(request):
    _served["requests"].append(request)
    return httpx2.Response(_served["status"], headers=_served["headers"], text=_served["body"])


@cache
def client_for(api):
    http = httpx2.Client(transport=httpx2.MockTransport(_answer))
    if api.startswith("gemini"):
        options = {"httpx_client": http, "base_url": "http://127.0.0.1"}
        return genai.Client(api_key="x", http_options=options)
    kind = openai.OpenAI if api.startswith("openai") else anthropic.Anthropic
    return kind(api_key="x", base_url="http://127.0.0.1", http_client=http, max_retries=1)


def ask(api, stream=False):
    """The SDK's own reply, or its stream of events."""
    client, streams = client_for(api), {"stream": True} if stream else {}
    if api == "openai-chat":
        return client.chat.completions.create(model="m", messages=_MESSAGES, **streams)
    if api == "openai-responses":
        return client.responses.create(model="m", input="Go", **streams)
    if api == "anthropic-messages":
        return client.messages.create(model="m", messages=_MESSAGES, max_tokens=9, **streams)
    if api == "gemini-interactions":
        return client.interactions.create(model="m", input="Go", **streams)
    method = client.models.generate_content_stream if stream else client.models.generate_content
    return method(model="m", contents="Go")


def read(api, events):
    """The text and the calls that the SDK puts together. Arguments are as far as they parse."""
    serve(api, events)
    return _READERS[api](client_for(api))


def _called(name, text):
    try:
        return Called(name, json.loads(text or "{}"))
    except ValueError:
        return Called(name, text)


def _chat(client):
    with client.chat.completions.stream(model="m", messages=_MESSAGES) as stream:
        list(stream)
        message = stream.current_completion_snapshot.choices[0].message
    functions = [call.function for call in message.tool_calls or ()]
    return message.content or "", [_called(own.name, own.arguments) for own in functions]


def _responses(client):
    """The deltas, the finished items and the last event all have to agree."""
    items, texts, finished = {}, {}, {}
    with client.responses.stream(model="m", input="Go") as stream:
        for number, event in enumerate(stream):
            assert event.sequence_number == number
            if event.type == "response.output_item.added":
                assert event.output_index == len(items)
                items[event.output_index] = event.item
            elif event.type.endswith(".delta"):
                texts[event.output_index] = event.snapshot
            elif event.type == "response.output_item.done":
                finished[event.output_index] = _said(event.item)
                assert _said(event.item)[1] == texts.get(event.output_index, "")
            elif event.type.endswith(".done"):
                holder = getattr(event, "part", event)
                said = holder.arguments if "arguments" in event.type else holder.text
                assert said == texts.get(event.output_index, "")
            elif event.type in ("response.completed", "response.incomplete"):
                assert list(map(_said, event.response.output)) == list(finished.values())
    said = [(getattr(item, "name", None), texts.get(index, "")) for index, item in items.items()]
    calls = [_called(name, text) for name, text in said if name]
    return "".join(text for name, text in said if not name), calls


def _said(item):
    if item.type == "function_call":
        return item.name, item.arguments
    return None, "".join(part.text for part in item.content)


def _anthropic(client):
    with client.messages.stream(model="m", messages=_MESSAGES, max_tokens=9) as stream:
        list(stream)
        blocks = stream.current_message_snapshot.content
    calls = [Called(block.name, block.input) for block in blocks if block.type == "tool_use"]
    return "".join(block.text for block in blocks if block.type == "text"), calls


def _gemini(client):
    chunks = list(client.models.generate_content_stream(model="m", contents="Go"))
    parts = [part for chunk in chunks for part in chunk.parts or ()]
    calls = [Called(call.name, call.args) for part in parts if (call := part.function_call)]
    return "".join(part.text or "" for part in parts), calls


def _interactions(client):
    steps = []
    for event in client.interactions.create(model="m", input="Go", stream=True):
        if event.event_type == "step.start":
            assert event.index == len(steps)
            steps.append([getattr(event.step, "name", None), ""])
        elif event.event_type == "step.delta":
            is_text = event.delta.type == "text"
            steps[event.index][1] += event.delta.text if is_text else event.delta.arguments
    calls = [_called(name, text) for name, text in steps if name]
    return "".join(text for name, text in steps if not name), calls


_READERS = {
    "openai-chat": _chat,
    "openai-responses": _responses,
    "anthropic-messages": _anthropic,
    "gemini-generate-content": _gemini,
    "gemini-interactions": _interactions,
}
SDK_APIS = list(_READERS)
