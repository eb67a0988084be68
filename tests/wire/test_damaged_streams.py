"""Valid streams of every API, damaged at random. Nothing may run that was not sent."""

import json
import random
from collections import Counter
from contextlib import suppress

import pytest

from tests.support import INTEGER, STRING, obj, tool
from tests.wire.replies import APIS, fed, history_errors, toolset_for

SCHEMA = obj(port=STRING, days=INTEGER)
TOOLS = [tool(SCHEMA, "find_tide"), tool(SCHEMA, "drop_logs")]
VALUES = [{"port": "Oban"}, {"days": 30}, {"port": "Mull }{", "days": 2}, {}]
SEEDS = 400


def valid_steps(rng):
    """The calls, and a stream of them as (kind, index, id, name or text), in no API's form."""
    values = rng.sample(VALUES, rng.randint(1, 3))
    calls = [(rng.choice(["find_tide", "drop_logs"]), value) for value in values]
    queues = []
    for index, (name, value) in enumerate(calls):
        text = json.dumps(value) if value or rng.random() < 0.5 else ""
        cuts = sorted(rng.sample(range(len(text) + 1), min(len(text), rng.randint(0, 3))))
        pieces = [text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        own = (index, f"c{index}")
        queues.append(
            [
                ("start", *own, name),
                *(("piece", *own, p) for p in pieces),
                ("stop", *own, (name, text)),
            ]
        )
    if rng.random() < 0.7:
        return calls, [*(step for queue in queues for step in queue), END]
    steps = [queue.pop(0) for queue in queues]
    while queues := [queue for queue in queues if queue]:
        steps.append(rng.choice(queues).pop(0))
    return calls, [*steps, END]


END = ("end", None, None, None)


def damage(steps, rng):
    steps, at = list(steps), rng.randrange(len(steps))
    kind, index, id, text = steps[at]
    match rng.choice(
        ["split", "repeat", "drop", "swap", "move", "index", "indexes", "id", "ids", "cut"]
    ):
        case "split" if kind == "piece":
            steps[at : at + 1] = [(kind, index, id, part) for part in (text[:1], text[1:])]
        case "repeat":
            steps.insert(rng.randint(at, len(steps)), steps[at])
        case "drop":
            del steps[at]
        case "swap":
            steps[at : at + 2] = steps[at : at + 2][::-1]
        case "move":
            steps.insert(rng.randrange(len(steps)), steps.pop(at))
        case "index":
            steps[at] = (kind, rng.choice([None, 0, 1, 2, 7]), id, text)
        case "indexes":
            new = rng.choice([None, 0])
            steps = [(kind, new, id, text) for kind, _, id, text in steps]
        case "id":
            steps[at] = (kind, index, rng.choice([None, "", "c0", "c1", "x y", "x" * 99]), text)
        case "ids":
            new = rng.choice([None, "", "same"])
            steps = [(kind, index, new, text) for kind, index, _, text in steps]
        case "cut":
            del steps[at:]
    return steps


def well_formed_readings(steps):
    """The calls of a sound reply that the damaged stream could be, since no reader can tell."""
    starts = [
        (at, index, name) for at, (kind, index, _, name) in enumerate(steps) if kind == "start"
    ]
    indexes = [index for _, index, _ in starts]
    found = Counter()
    for number, (at, index, name) in enumerate(starts):
        later = [step for step in steps[at:] if step[0] == "piece"]
        following = starts[number + 1][0] if number + 1 < len(starts) else None
        by_index = [text for _, own, _, text in later if own == index]
        # A server may number its fragments anew, or not at all.
        in_turn = [
            text
            for kind, own, _, text in steps[at:following]
            if kind == "piece" and (own == index or own not in indexes)
        ]
        strays = [s for s in steps if s[0] == "piece" and s[3] and s[1] not in indexes]
        texts = {"".join(in_turn)} | ({"".join(by_index)} if not strays else set())
        for text in texts - ({""} if strays else set()):
            with suppress(ValueError):
                found[name, json.dumps(json.loads(text or "{}"))] += 1
    return found


def chat(kind, index, id, text):
    piece = {"index": index}
    if kind == "start":
        piece |= {"id": id, "function": {"name": text, "arguments": ""}}
    elif kind == "piece":
        piece |= {"function": {"arguments": text}}
    delta = {"tool_calls": [piece]} if kind in ("start", "piece") else {}
    return {"choices": [{"delta": delta, "finish_reason": "tool_calls" if kind == "end" else None}]}


def responses(kind, index, id, text):
    if kind == "end":
        return {"type": "response.completed", "response": {"status": "completed", "output": []}}
    if kind == "piece":
        event = {"type": "response.function_call_arguments.delta", "item_id": id and f"fc_{id}"}
        return event | {"output_index": index, "delta": text}
    name, arguments = (text, "") if kind == "start" else text
    item = {"type": "function_call", "id": id and f"fc_{id}", "call_id": id, "name": name}
    event = {"type": f"response.output_item.{'added' if kind == 'start' else 'done'}"}
    return event | {"output_index": index, "item": item | {"arguments": arguments}}


def anthropic(kind, index, id, text):
    if kind == "end":
        return {"type": "message_delta", "delta": {"stop_reason": "tool_use"}}
    return {"index": index} | {
        "start": {"type": "content_block_start", "content_block": {"type": "tool_use", "id": id, "name": text, "input": {}}},
        "piece": {"type": "content_block_delta", "delta": {"type": "input_json_delta", "partial_json": text}},
        "stop": {"type": "content_block_stop"},
    }[kind]  # fmt: skip


def gemini(kind, index, id, text):
    """A call comes whole, so it is sent where the others stop."""
    parts = []
    if kind == "stop":
        call = {"id": id, "name": text[0], "args": json.loads(text[1] or "{}")}
        parts = [{"functionCall": call, "thoughtSignature": "c2ln"}]
    end = {"finishReason": "STOP"} if kind == "end" else {}
    return {"candidates": [{"content": {"role": "model", "parts": parts}} | end]}


def bedrock(kind, index, id, text):
    place = {"contentBlockIndex": index}
    return {
        "start": {"contentBlockStart": place | {"start": {"toolUse": {"toolUseId": id, "name": text}}}},
        "piece": {"contentBlockDelta": place | {"delta": {"toolUse": {"input": text}}}},
        "stop": {"contentBlockStop": place},
        "end": {"messageStop": {"stopReason": "tool_use"}},
    }[kind]  # fmt: skip


def interactions(kind, index, id, text):
    return {"index": index} | {
        "start": {"event_type": "step.start", "step": {"type": "function_call", "id": id, "name": text, "arguments": {}}},
        "piece": {"event_type": "step.delta", "delta": {"type": "arguments_delta", "arguments": text}},
        "stop": {"event_type": "step.stop"},
        "end": {"event_type": "interaction.completed", "interaction": {"id": "i", "status": "requires_action"}},
    }[kind]  # fmt: skip


EVENTS = dict(zip(APIS, (chat, responses, anthropic, gemini, bedrock, interactions), strict=True))


def ran(api, steps):
    toolset, calls = toolset_for(api, TOOLS), []
    turn = fed(toolset, [EVENTS[api](*step) for step in steps]).read()
    messages = toolset.run(turn, lambda call: calls.append((call.name, call.arguments)))
    assert history_errors(api, toolset, messages) == [], steps
    return turn, calls


@pytest.mark.parametrize("api", APIS)
def test_a_valid_stream_gives_its_calls(api):
    for seed in range(SEEDS // 4):
        calls, steps = valid_steps(random.Random(seed))
        assert sorted(ran(api, steps)[1], key=str) == sorted(calls, key=str), steps


@pytest.mark.parametrize("api", APIS)
def test_a_damaged_stream_runs_only_what_was_sent(api):
    for seed in range(SEEDS):
        rng = random.Random(seed)
        calls, valid = valid_steps(rng)
        steps = damage(valid, rng)
        turn, done = ran(api, steps)
        sent = Counter((name, json.dumps(value)) for name, value in calls)
        if api == "gemini-generate-content":  # a call that comes twice is a sound reply too
            sent += Counter((s[3][0], s[3][1] or "{}") for s in steps if s[0] == "stop")
        allowed = sent | well_formed_readings(steps)
        assert Counter((name, json.dumps(value)) for name, value in done) <= allowed, (valid, steps)
        assert turn.status != "done" or not any(kind == "stop" for kind, *_ in steps), steps
