"""Converted streams, split and cut anywhere, as the real SDKs read them once they are restored."""

import copy
import json
import random

import pytest

from tests.round_trip import readers
from tests.round_trip.exchanges import (
    APIS,
    LABELS,
    Called,
    as_sent,
    assembled,
    prepared_for,
    reply_of,
    seen_in,
    stream_of,
    text_of,
)

CASES = dict.fromkeys(APIS, 40) | {"gemini-interactions": 6}  # whose SDK reads slowly
WORDS = ["a", "key", "value", 'q"\\', "}{", "上海", "😀", "x y\n", ""]
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("api", APIS)]


def labels(rng):
    pairs = {rng.choice(WORDS): rng.choice(WORDS) for _ in range(rng.randrange(4))}
    return {"labels": pairs} | rng.choice([{}, {"count": rng.randrange(1, 99)}])


def splitter(rng):
    def split(text):
        cuts = sorted({rng.randrange(len(text) + 1) for _ in range(rng.choice([0, 2, 30]))})
        pieces = (text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True))
        return [piece for piece in pieces if piece]

    return split


def random_turn(rng, prepared):
    """The text, and the calls both as the app means them and as the model sends them."""
    names = rng.choices(["set labels", "get weather", "find"], [2, 1, 1], k=rng.randint(1, 4))
    meant = [
        Called(n, labels(rng) if "labels" in n else {"city": rng.choice(WORDS)}) for n in names
    ]
    sent = [as_sent(prepared, call.name, call.arguments) for call in meant]
    return rng.choice([[], ["On it, with {these}."]]), meant, sent


def through(api, prepared, events):
    before = copy.deepcopy(events)
    restored = list(prepared.restore_stream(events))
    assert events == before
    if api in readers.SDK_APIS and restored:
        return readers.read(api, restored)
    return seen_in(api, assembled(api, restored))[:2]


def test_a_stream_that_is_split_anywhere_gives_what_the_whole_reply_does(api):
    rng, prepared = random.Random(1), prepared_for(api)
    for _ in range(CASES[api]):
        text, meant, sent = random_turn(rng, prepared)
        events = stream_of(api, text + sent, split=splitter(rng))
        assert through(api, prepared, events) == ("".join(text), meant)
        whole = prepared.restore(reply_of(api, text + sent))
        assert seen_in(api, whole)[:2] == ("".join(text), meant)


def test_a_call_that_reaches_the_limit_anywhere_is_left_out(api):
    rng, prepared = random.Random(2), prepared_for(api)
    for _ in range(CASES[api]):
        text, meant, sent = random_turn(rng, prepared)
        last = as_sent(prepared, "set labels", labels(rng))
        written = text_of(last)
        if api != "gemini-generate-content":  # which has no argument text
            last = last._replace(arguments=written[: rng.randrange(len(written))])
        events = stream_of(api, [*text, *sent, last], is_cut=True, split=splitter(rng))
        assert through(api, prepared, events) == ("".join(text), meant)
        restored = assembled(api, prepared.restore_stream(events))
        assert seen_in(api, restored)[2] == seen_in(api, assembled(api, events))[2]


def test_a_stream_that_breaks_off_anywhere_shows_no_converted_shape(api):
    rng, prepared, dropped = random.Random(3), prepared_for(api), 0
    for _ in range(CASES[api]):
        text, meant, sent = random_turn(rng, prepared)
        events = stream_of(api, text + sent, split=splitter(rng))
        said, calls = through(api, prepared, events[: rng.randint(1, len(events))])
        assert "".join(text).startswith(said)
        assert [call.name for call in calls] == [call.name for call in meant[: len(calls)]]
        for call, original in zip(calls, meant, strict=False):
            assert call == original or (call is calls[-1] and call.name != "set labels")
        dropped += len(calls) < len(meant)
    assert dropped > CASES[api] / 5


def test_an_answer_is_whole_and_restored_or_else_left_out(api):
    rng, prepared = random.Random(4), prepared_for(api, {}, LABELS)
    for _ in range(CASES[api]):
        value = labels(rng)
        text = json.dumps(prepared.output.encode(value), indent=rng.choice([None, 1]))
        events = stream_of(api, [text], split=splitter(rng))
        assert json.loads(through(api, prepared, events)[0]) == value
        said = through(api, prepared, events[: rng.randint(1, len(events))])[0]
        assert not said or json.loads(said) == value
        cut = stream_of(api, [text[: rng.randrange(1, len(text))]], True, splitter(rng))
        assert through(api, prepared, cut) == ("", [])
