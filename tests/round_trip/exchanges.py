"""Requests, replies and streams in each API, complete enough for the real SDKs to read."""

import json
from typing import NamedTuple

import schemalint
from schemalint.wire.apis import get_api
from tests.support import INTEGER, STRING, obj
from tests.toolset.test_prepare import entry, output_fields
from tests.wire.replies import question

TARGETS = {
    "openai-chat": "openai-strict",
    "openai-responses": "openai-strict",
    "anthropic-messages": "anthropic-strict",
    "gemini-generate-content": "gemini-openapi",
    "gemini-interactions": ["gemini", "openai-strict"],
    "bedrock-converse": "bedrock-strict",
}
APIS = list(TARGETS)
MAP = {"type": "object", "additionalProperties": STRING}
# Every target above renames "set labels", and sends its map in another shape.
LABELS = obj(["labels"], labels=MAP, count={"type": "integer", "minimum": 1})
PLAIN = obj(["city"], city=STRING) | {"additionalProperties": False}
SCHEMAS = {"set labels": LABELS, "get weather": PLAIN, "find": PLAIN}
COUNTED = obj(["n"], n=INTEGER | {"minimum": 1, "not": {"const": 13}}) | {
    "additionalProperties": False
}


class Called(NamedTuple):
    name: str
    arguments: object  # a value, or text as it is on the wire
    id: str = ""


def request_for(api, schemas=SCHEMAS, output=None, history=(), **flags):
    key = "parametersJsonSchema"
    tools = [entry(api, schema, name, key, **flags) for name, schema in schemas.items()]
    body = {"model": "m", get_api(api).history_key: [question(api), *history]}
    if tools:
        body |= {"toolConfig": {"tools": tools}} if "bedrock" in api else {"tools": tools}
    return body | (output_fields(api, output, **flags) if output else {})


def prepared_for(api, *arguments, **fields):
    return schemalint.prepare(request_for(api, *arguments, **fields), TARGETS[api], api=api)


def as_sent(prepared, name, arguments):
    toolset = prepared.toolset
    return Called(toolset.sent_name(name), toolset.encode(name, arguments))


def text_of(part):
    if isinstance(part, str):
        return part
    value = part.arguments
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _numbered(parts):
    return [p._replace(id=f"call_{n}") if isinstance(p, Called) else p for n, p in enumerate(parts)]


def _reason(api, parts, is_cut):
    has_calls = any(isinstance(part, Called) for part in parts)
    calling, ended, cut = {
        "openai-chat": ("tool_calls", "stop", "length"),
        "openai-responses": ("completed", "completed", "incomplete"),
        "gemini-generate-content": ("STOP", "STOP", "MAX_TOKENS"),
        "gemini-interactions": ("requires_action", "completed", "incomplete"),
    }.get(api, ("tool_use", "end_turn", "max_tokens"))
    return cut if is_cut else calling if has_calls else ended


def _block(api, part, number=0, status="completed"):
    if isinstance(part, str):
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": status}
        return {
            "openai-responses": item | {"content": [_output_text(part)]},
            "anthropic-messages": {"type": "text", "text": part},
            "gemini-interactions": {
                "type": "model_output",
                "content": [{"type": "text", "text": part}],
            },
        }.get(api, {"text": part})
    name, value, id = part
    function = {"name": name, "arguments": text_of(part)}
    item = {"type": "function_call", "id": f"fc_{id}", "call_id": id, "status": status}
    return {
        "openai-chat": {"id": id, "type": "function", "function": function},
        "openai-responses": item | function,
        "anthropic-messages": {"type": "tool_use", "id": id, "name": name, "input": value},
        "gemini-generate-content": {
            "functionCall": {"id": id, "name": name, "args": value},
            "thoughtSignature": "c2ln",
        },
        "gemini-interactions": {
            "type": "function_call",
            "id": id,
            "name": name,
            "arguments": value,
        },
        "bedrock-converse": {"toolUse": {"toolUseId": id, "name": name, "input": value}},
    }[api]


def _output_text(text):
    return {"type": "output_text", "text": text, "annotations": []}


def reply_of(api, parts, is_cut=False):
    """`parts` are texts and calls. With `is_cut`, the reply reached its limit in the last."""
    parts, reason = _numbered(parts), _reason(api, parts, is_cut)
    blocks = [_block(api, part, number) for number, part in enumerate(parts)]
    if api == "openai-chat":
        calls = [block for block in blocks if "function" in block]
        text = "".join(part for part in parts if isinstance(part, str)) or None
        message = {"role": "assistant", "content": text} | ({"tool_calls": calls} if calls else {})
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return _CHAT | {"object": "chat.completion", "choices": [choice]}
    if api == "openai-responses":
        if is_cut:
            blocks[-1]["status"] = "incomplete"
        details = {"reason": "max_output_tokens"} if is_cut else None
        return _RESPONSE | {"status": reason, "output": blocks, "incomplete_details": details}
    if api == "anthropic-messages":
        return _MESSAGE | {"content": blocks, "stop_reason": reason}
    if api == "gemini-generate-content":
        content = {"role": "model", "parts": blocks}
        return {"candidates": [{"content": content, "finishReason": reason}]}
    if api == "gemini-interactions":
        return {"id": "i1", "status": reason, "steps": blocks}
    return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": reason}


_CHAT = {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
_RESPONSE = {"id": "r1", "object": "response", "created_at": 1, "model": "m", "output": []}
_MESSAGE = {
    "id": "m1",
    "type": "message",
    "role": "assistant",
    "model": "m",
    "content": [],
    "usage": {"input_tokens": 1, "output_tokens": 1},
}


def in_threes(text):
    return [text[start : start + 3] for start in range(0, len(text), 3)]


def stream_of(api, parts, is_cut=False, split=in_threes):
    parts = _numbered(parts)
    pieces = [split(text_of(part)) for part in parts]
    return list(_STREAMS[api](parts, pieces, _reason(api, parts, is_cut), is_cut))


def chunk(delta, reason=None, index=0):
    return _CHAT | {"choices": [{"index": index, "delta": delta, "finish_reason": reason}]}


def _chat(parts, pieces, reason, is_cut):
    yield chunk({"role": "assistant", "content": ""})
    index = -1
    for part, own in zip(parts, pieces, strict=True):
        if isinstance(part, str):
            yield from (chunk({"content": piece}) for piece in own)
            continue
        index += 1
        head = _block("openai-chat", part._replace(arguments=""))
        yield chunk({"tool_calls": [{"index": index} | head]})
        for piece in own:
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, reason)
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield _CHAT | {"choices": [], "usage": usage}


def _responses(parts, pieces, reason, is_cut):
    final = reply_of("openai-responses", parts, is_cut)
    events = [("created", {"response": _RESPONSE | {"status": "in_progress"}})]
    for index, (part, own, item) in enumerate(zip(parts, pieces, final["output"], strict=True)):
        at, begun = {"output_index": index, "item_id": item["id"]}, {"status": "in_progress"}
        if isinstance(part, str):
            at |= {"content_index": 0}
            inner = [("content_part.added", {"part": _output_text("")})]
            inner += [("output_text.delta", {"delta": piece, "logprobs": []}) for piece in own]
            inner += [("output_text.done", {"text": part, "logprobs": []})]
            inner += [("content_part.done", {"part": _output_text(part)})]
            begun["content"] = []
        else:
            inner = [("function_call_arguments.delta", {"delta": piece}) for piece in own]
            inner += [("function_call_arguments.done", {"arguments": item["arguments"]})]
            begun["arguments"] = ""
        events.append(("output_item.added", {"output_index": index, "item": item | begun}))
        events += [(kind, at | fields) for kind, fields in inner]
        events.append(("output_item.done", {"output_index": index, "item": item}))
    events.append((reason, {"response": final}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def _emptied(api, part):
    return _block(api, "" if isinstance(part, str) else part._replace(arguments={}))


def _anthropic(parts, pieces, reason, is_cut):
    yield {"type": "message_start", "message": _MESSAGE}
    for index, (part, own) in enumerate(zip(parts, pieces, strict=True)):
        block = _emptied("anthropic-messages", part)
        yield {"type": "content_block_start", "index": index, "content_block": block}
        kind, key = ("text", "text") if isinstance(part, str) else ("input_json", "partial_json")
        for piece in own if isinstance(part, str) else ["", *own]:
            delta = {"type": f"{kind}_delta", key: piece}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 1}}
    yield {"type": "message_stop"}


def _gemini(parts, pieces, reason, is_cut):
    listed = []
    for part, own in zip(parts, pieces, strict=True):
        is_text = isinstance(part, str)
        listed += [_block("gemini-generate-content", one) for one in (own if is_text else [part])]
    *earlier, last = [{"content": {"role": "model", "parts": [part]}} for part in listed] or [{}]
    yield from ({"candidates": [candidate]} for candidate in earlier)
    yield {"candidates": [last | {"finishReason": reason}]}


def _interactions(parts, pieces, reason, is_cut):
    head = {"id": "i1", "status": "in_progress"}
    yield {"event_type": "interaction.created", "interaction": head}
    for index, (part, own) in enumerate(zip(parts, pieces, strict=True)):
        is_text = isinstance(part, str)
        step = {"type": "model_output"} if is_text else _emptied("gemini-interactions", part)
        yield {"event_type": "step.start", "index": index, "step": step}
        kind, key = ("text", "text") if is_text else ("arguments_delta", "arguments")
        for piece in own:
            yield {"event_type": "step.delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"event_type": "step.stop", "index": index}
    yield {"event_type": "interaction.completed", "interaction": head | {"status": reason}}


def _bedrock(parts, pieces, reason, is_cut):
    yield {"messageStart": {"role": "assistant"}}
    for index, (part, own) in enumerate(zip(parts, pieces, strict=True)):
        at, is_text = {"contentBlockIndex": index}, isinstance(part, str)
        if not is_text:
            start = {"toolUse": {"toolUseId": part.id, "name": part.name}}
            yield {"contentBlockStart": at | {"start": start}}
        for piece in own:
            delta = {"text": piece} if is_text else {"toolUse": {"input": piece}}
            yield {"contentBlockDelta": at | {"delta": delta}}
        yield {"contentBlockStop": at}
    yield {"messageStop": {"stopReason": reason}}


_STREAMS = dict(
    zip(APIS, (_chat, _responses, _anthropic, _gemini, _interactions, _bedrock), strict=True)
)


def seen_in(api, reply):
    """The text and the calls that a reader of the API finds in a reply, and its stop reason."""
    reading = schemalint.wire.registry.get_wire(api).read(reply)
    calls = [Called(call.name, _value(call.arguments)) for call in reading.calls if call.record]
    return "".join(reading.texts), calls, reading.reason


def _value(arguments):
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments


def assembled(api, events):
    assembler = schemalint.wire.registry.get_wire(api).assembler()
    for event in events:
        assembler.feed(event)
    return assembler.reply()
