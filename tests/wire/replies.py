"""A reply with two calls and some text, whole and streamed, in each API."""

import json

import schemalint
from schemalint.wire.apis import get_api

APIS = {
    "openai-chat": "openai",
    "openai-responses": "openai",
    "anthropic-messages": "anthropic",
    "gemini-generate-content": "gemini",
    "bedrock-converse": "bedrock",
    "gemini-interactions": "gemini",
}
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}


def whole(api, calls):
    """`calls` are (id, name, arguments)."""
    if api == "openai-chat":
        listed = [
            {
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(value)},
            }
            for id, name, value in calls
        ]
        message = {"role": "assistant", "content": "On it."} | (
            {"tool_calls": listed} if calls else {}
        )
        return {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
    if api == "openai-responses":
        items = [
            {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(value)}
            for id, name, value in calls
        ]
        return {
            "status": "completed",
            "output": [{"type": "reasoning", "id": "r", "summary": []}, *items],
        }
    if api == "anthropic-messages":
        blocks = [{"type": "tool_use", "id": id, "name": name, "input": v} for id, name, v in calls]
        return {
            "role": "assistant",
            "content": [dict(THINKING), *blocks],
            "stop_reason": "tool_use" if calls else "end_turn",
        }
    if api == "gemini-generate-content":
        parts = [
            {"functionCall": {"id": id, "name": name, "args": value}, "thoughtSignature": "c2ln"}
            for id, name, value in calls
        ]
        content = {"role": "model", "parts": [{"text": "On it."}, *parts]}
        return {"candidates": [{"content": content, "finishReason": "STOP"}]}
    if api == "gemini-interactions":
        steps = [
            {"type": "function_call", "id": id, "name": name, "arguments": value}
            for id, name, value in calls
        ]
        text = {"type": "model_output", "content": [{"type": "text", "text": "On it."}]}
        return {
            "id": "i1",
            "status": "requires_action" if calls else "completed",
            "steps": [{"type": "thought", "signature": "c2ln"}, text, *steps],
        }
    blocks = [{"toolUse": {"toolUseId": id, "name": name, "input": v}} for id, name, v in calls]
    message = {"role": "assistant", "content": [{"text": "On it."}, *blocks]}
    return {"output": {"message": message}, "stopReason": "tool_use" if calls else "end_turn"}


def saying(api, text):
    """A reply that ends normally with `text`."""
    reply = json.loads(json.dumps(whole(api, [])).replace('"On it."', json.dumps(text)))
    if api == "openai-responses":
        part = {"type": "output_text", "text": text, "annotations": []}
        reply["output"].append({"type": "message", "role": "assistant", "content": [part]})
    elif api == "anthropic-messages":
        reply["content"].append({"type": "text", "text": text})
    return reply


def _halves(calls, interleaved):
    """(index of the call, piece of its text)."""
    texts = [json.dumps(value) for _, _, value in calls]
    pieces = [(half, n, t[5:] if half else t[:5]) for n, t in enumerate(texts) for half in (0, 1)]
    return [(n, text) for _, n, text in (sorted(pieces) if interleaved else pieces)]


def streamed(api, calls):
    return list(_STREAMS[api](calls, _halves(calls, interleaved=True)))


def _chat(calls, pieces):
    def chunk(delta, reason=None):
        choice = {"index": 0, "delta": delta, "finish_reason": reason}
        return {"object": "chat.completion.chunk", "choices": [choice]}

    yield chunk({"role": "assistant", "content": "On "})
    yield chunk({"content": "it."})
    for index, (id, name, _) in enumerate(calls):
        head = {"index": index, "id": id, "type": "function"}
        yield chunk({"tool_calls": [head | {"function": {"name": name, "arguments": ""}}]})
    for index, text in pieces:
        yield chunk({"tool_calls": [{"index": index, "function": {"arguments": text}}]})
    yield chunk({}, "stop")
    yield {"choices": [], "usage": {"total_tokens": 1}}


def _responses(calls, pieces):
    final = whole("openai-responses", calls)
    yield {"type": "response.created", "response": {"status": "in_progress", "output": []}}
    for index, item in enumerate(final["output"]):
        started = item | {"arguments": ""} if index else item
        yield {"type": "response.output_item.added", "output_index": index, "item": started}
    for index, text in pieces:
        yield {
            "type": "response.function_call_arguments.delta",
            "output_index": index + 1,
            "delta": text,
        }
    for index, item in enumerate(final["output"]):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": final}


def _anthropic(calls, pieces):
    def delta(index, kind, **fields):
        return {"type": "content_block_delta", "index": index, "delta": {"type": kind, **fields}}

    yield {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": {}}}
    empty = {"type": "thinking", "thinking": "", "signature": ""}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield delta(0, "thinking_delta", thinking="Hm.")
    yield delta(0, "signature_delta", signature="c2ln")
    for index, (id, name, _) in enumerate(calls, 1):
        block = {"type": "tool_use", "id": id, "name": name, "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": block}
    yield from (delta(index + 1, "input_json_delta", partial_json=text) for index, text in pieces)
    yield from ({"type": "content_block_stop", "index": index} for index in range(len(calls) + 1))
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if calls else "end_turn"},
        "usage": {},
    }
    yield {"type": "message_stop"}


def _gemini(calls, pieces):
    parts = whole("gemini-generate-content", calls)["candidates"][0]["content"]["parts"]
    for part in [{"text": "On "}, {"text": "it."}, *parts[1:]]:
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}}]}
    yield {"candidates": [{"finishReason": "STOP"}]}


def _bedrock(calls, pieces):
    yield {"messageStart": {"role": "assistant"}}
    yield {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "On it."}}}
    for index, (id, name, _) in enumerate(calls, 1):
        start = {"toolUse": {"toolUseId": id, "name": name}}
        yield {"contentBlockStart": {"contentBlockIndex": index, "start": start}}
    for index, text in pieces:
        yield {
            "contentBlockDelta": {
                "contentBlockIndex": index + 1,
                "delta": {"toolUse": {"input": text}},
            }
        }
    yield from ({"contentBlockStop": {"contentBlockIndex": n}} for n in range(len(calls) + 1))
    yield {"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}}


def _interactions(calls, pieces):
    def step(kind, index, **fields):
        return {"event_type": f"step.{kind}", "index": index, **fields}

    yield {
        "event_type": "interaction.created",
        "interaction": {"id": "i1", "status": "in_progress"},
    }
    yield step("start", 0, step={"type": "thought"})
    yield step("delta", 0, delta={"type": "thought_signature", "signature": "c2ln"})
    yield step("start", 1, step={"type": "model_output"})
    yield from (step("delta", 1, delta={"type": "text", "text": text}) for text in ("On ", "it."))
    for index, (id, name, _) in enumerate(calls, 2):
        yield step(
            "start", index, step={"type": "function_call", "id": id, "name": name, "arguments": {}}
        )
    for index, text in pieces:
        yield step("delta", index + 2, delta={"type": "arguments_delta", "arguments": text})
    yield from (step("stop", index) for index in range(len(calls) + 2))
    status = "requires_action" if calls else "completed"
    yield {"event_type": "interaction.completed", "interaction": {"id": "i1", "status": status}}


_STREAMS = dict(
    zip(APIS, (_chat, _responses, _anthropic, _gemini, _bedrock, _interactions), strict=True)
)


def toolset_for(api, tools):
    return schemalint.Toolset(tools, APIS[api], api=api)


def fed(toolset, events):
    stream = toolset.stream()
    for event in events:
        stream.feed(event)
    return stream


def question(api):
    if api == "gemini-interactions":
        return {"type": "user_input", "content": [{"type": "text", "text": "Go"}]}
    if api == "gemini-generate-content":
        return {"role": "user", "parts": [{"text": "Go"}]}
    return {"role": "user", "content": [{"text": "Go"}] if "bedrock" in api else "Go"}


def history_errors(api, toolset, messages):
    """What `lint` has against a request that sends `messages` back."""
    tools = {"tools": toolset.tools}
    body = {"model": "m", get_api(api).history_key: [question(api), *messages]}
    body |= {"toolConfig": tools} if "bedrock" in api else tools
    findings = schemalint.lint(body, APIS[api], api=api)
    return [finding.message for finding in findings if finding.severity == "error"]
