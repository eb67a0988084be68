"""Replies of one call or a closing text, whole and streamed, with all that frameworks insist on.

A call is (id, name, arguments), where a string is sent as it is.
"""

import json


def _text(arguments):
    return arguments if type(arguments) is str else json.dumps(arguments)


def _pieces(text):
    return [text[start : start + 9] for start in range(0, len(text), 9)]


class Chat:
    @staticmethod
    def whole(call, is_cut_off):
        message, reason = {"role": "assistant", "content": "Done."}, "stop"
        if call:
            function = {"name": call[1], "arguments": _text(call[2])}
            listed = [{"id": call[0], "type": "function", "function": function}]
            message |= {"content": None, "tool_calls": listed}
            reason = "length" if is_cut_off else "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return {"object": "chat.completion", "created": 1, "choices": [choice]}

    @staticmethod
    def add_call(reply, call):
        added = Chat.whole(call, False)["choices"][0]["message"]["tool_calls"]
        reply["choices"][0]["message"]["tool_calls"] += added

    @staticmethod
    def events(reply):
        def chunk(delta, reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": reason}
            return reply | {"object": "chat.completion.chunk", "choices": [choice]}

        [choice] = reply["choices"]
        yield chunk({"role": "assistant", "content": choice["message"]["content"]})
        for call in choice["message"].get("tool_calls", ()):
            head = call | {"index": 0, "function": call["function"] | {"arguments": ""}}
            yield chunk({"tool_calls": [head]})
            for piece in _pieces(call["function"]["arguments"]):
                yield chunk({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]})
        yield chunk({}, choice["finish_reason"])


class Responses:
    @staticmethod
    def whole(call, is_cut_off):
        part = {"type": "output_text", "text": "Done.", "annotations": []}
        item = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
        if call:
            item = {"type": "function_call", "id": f"fc_{call[0]}", "call_id": call[0]}
            item |= {"name": call[1], "arguments": _text(call[2])}
        end = {"status": "completed"}
        if call and is_cut_off:
            end = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        item["status"] = end["status"]
        return {"object": "response", "created_at": 1, "output": [item], **end}

    @staticmethod
    def events(reply):
        [item] = reply["output"]
        at = {"output_index": 0, "item_id": item["id"]}
        if "arguments" in item:
            started, kind, text = {"arguments": ""}, "function_call_arguments", item["arguments"]
        else:
            started, kind, text = {"content": []}, "output_text", item["content"][0]["text"]
            at |= {"content_index": 0, "logprobs": []}
        events = [
            ("created", {"response": reply | {"status": "in_progress", "output": []}}),
            ("output_item.added", at | {"item": item | started}),
            *[(f"{kind}.delta", at | {"delta": piece}) for piece in _pieces(text)],
            ("output_item.done", at | {"item": item}),
            (reply["status"], {"response": reply}),
        ]
        for number, (name, fields) in enumerate(events):
            yield {"type": f"response.{name}", "sequence_number": number, **fields}


class Messages:
    @staticmethod
    def whole(call, is_cut_off):
        block, reason = {"type": "text", "text": "Done."}, "end_turn"
        if call:
            block = {"type": "tool_use", "id": call[0], "name": call[1], "input": call[2]}
            reason = "max_tokens" if is_cut_off else "tool_use"
        reply = {"type": "message", "role": "assistant", "content": [block], "stop_reason": reason}
        return reply | {"usage": {"input_tokens": 1, "output_tokens": 1}}

    @staticmethod
    def events(reply):
        [block] = reply["content"]
        if "input" in block:
            started, pieces = block | {"input": {}}, _pieces(_text(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces]
        else:
            started, deltas = block | {"text": ""}, [block | {"type": "text_delta"}]
        yield {"type": "message_start", "message": reply | {"content": [], "stop_reason": None}}
        yield {"type": "content_block_start", "index": 0, "content_block": started}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        end = {"stop_reason": reply["stop_reason"]}
        yield {"type": "message_delta", "delta": end, "usage": reply["usage"]}
        yield {"type": "message_stop"}
