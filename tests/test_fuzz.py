"""The fuzzing targets, on seeded input and on what fuzzing has found."""

import random

import pytest

import schemalint
from tests import fuzz
from tests.support import ROOT

SAMPLES = [path.read_bytes() for path in sorted((ROOT / "examples/tools").iterdir())]
SAMPLES.append(b"```json\n{'q': 'maps', n: \"5\",}\n```")


def mutated(seed):
    rng = random.Random(seed)
    data = bytearray(rng.choice(SAMPLES))
    for _ in range(rng.randint(1, 3)):
        data[rng.randrange(len(data))] = rng.choice(b'{}[]",:\\ \n\t&*0\xc3')
    return bytes(data)


@pytest.mark.parametrize(
    ("target", "inputs"),
    [(fuzz.positions, mutated), (fuzz.repair, mutated), (fuzz.streams, fuzz.seeded_bytes)],
)
def test_seeded_input(target, inputs):
    for seed in range(1000):
        target(inputs(seed))  # each asserts its own invariant


@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("anthropic-messages", [{"type": "content_block_stop", "index": []}]),
        ("openai-responses", [{"type": None}]),
        ("bedrock-converse", [{"contentBlockDelta": {"delta": {"text": 7}}}]),
        ("gemini-generate-content", [{"candidates": [{"content": {"parts": [{"text": [0]}]}}]}]),
    ],
)
def test_a_malformed_event_is_a_clear_error_and_spoils_the_stream(api, events):
    stream = schemalint.Toolset([], "openai", api=api).stream()
    with pytest.raises(schemalint.InputError, match=api):
        for event in events:
            stream.feed(event)
        stream.calls()
    with pytest.raises(schemalint.InputError):
        stream.reply()
