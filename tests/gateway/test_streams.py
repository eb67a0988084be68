"""Server-sent events, however they are framed and cut."""

import json
import random

import pytest

from schemalint.gateway import streams
from schemalint.gateway.exchange import RoundTrip
from schemalint.wire.routes import route_of
from tests.clients.provider import Seen
from tests.gateway.support import ARGUMENTS, CHAT, CHAT_PATH, NAME, TARGET, UNRESTORABLE, calling

REQUEST = CHAT | {"stream": True}


def restorer():
    route = route_of(CHAT_PATH)
    return streams.RestoredBytes(RoundTrip(TARGET, False).prepare(REQUEST, route), route)


def upstream(*arguments):
    sent = RoundTrip(TARGET, False).prepare(REQUEST, route_of(CHAT_PATH)).request
    return calling(*arguments)(Seen("POST", CHAT_PATH, [], json.dumps(sent).encode())).content


def through(chunks):
    stream = restorer()
    return b"".join(map(stream.feed, chunks)) + stream.end()


def events_in(content):
    data = filter(None, map(streams.data_of, streams.Frames().feed(content + b"\n\n")))
    return [each if each == b"[DONE]" else json.loads(each) for each in data]


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_any_cuts_give_the_same_events(line_end):
    whole = b"\xef\xbb\xbf"
    whole += b": note\n\n".join(upstream()).replace(b'"choices"', b'\ndata:"choices"')
    whole, rng = whole.replace(b"\n", line_end), random.Random(0)
    expected = events_in(through(upstream()))
    pieces = [call["function"] for event in expected[:-1] for call in event["choices"][0]["delta"].get("tool_calls", ())]  # fmt: skip
    assert pieces[0]["name"] == NAME
    assert json.loads("".join(piece["arguments"] for piece in pieces)) == ARGUMENTS
    for count in (*range(50), len(whole)):
        cuts = sorted(rng.sample(range(len(whole)), count))
        chunks = [whole[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        assert events_in(through(chunks)) == expected


def test_what_is_not_changed_keeps_its_bytes():
    text = b'id: 7\r\nevent: x\r\ndata:{"choices": [ {"index": 0, "delta": {"content": "\\u00e9"}} ]}\r\n\r\n'
    whole = b": hi\n\n" + text + b"data: not JSON\n\nretry: 5\n\n" + text + b"data: [DONE]"
    assert through(whole[n : n + 1] for n in range(len(whole))) == whole


def test_nothing_follows_a_failure():
    *_, last = events_in(through(upstream(UNRESTORABLE)))
    assert NAME in last["error"]["message"]


def test_a_client_hears_from_us_while_a_long_call_is_held(monkeypatch):
    stream, frames = restorer(), upstream()
    assert stream.feed(b"".join(frames[:3])) and not stream.feed(frames[3])
    monkeypatch.setattr(streams, "_KEEP_ALIVE_SECONDS", -1)
    assert stream.feed(frames[4]) == b":\n"
