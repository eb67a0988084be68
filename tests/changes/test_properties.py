"""Verdicts on random changes, against calls that are sampled and validated."""

import json
import os
import random
from collections import Counter
from itertools import product

import pytest

import schemalint
from schemalint import limits
from schemalint.changes import search
from schemalint.changes.automata import Automaton, _accepts
from schemalint.changes.budget import Budget
from schemalint.schema import patterns
from tests.changes.mutations import mutated
from tests.generate import ANYTHING, NAMES, Schemas, candidate
from tests.schema import random_patterns

PAIRS = int(os.environ.get("SCHEMALINT_TEST_PAIRS", "200"))
SEED = int(os.environ.get("SCHEMALINT_TEST_SEED", "0"))


def takes(schema, value, extra="forbid"):
    tool = {"name": "t", "inputSchema": schema}
    return schemalint.validate(tool, json.dumps(value), repair=False, extra=extra).ok


def samples(rng, *roots):
    """Values near either schema, some with a member of another."""
    for _ in range(40):
        root = rng.choice(roots)
        try:
            value = candidate(rng, root, root)
        except (RecursionError, IndexError):  # the sampler knows only what the generator makes
            continue
        if type(value) is dict:
            yield value
            inner = rng.choice([value, *(item for item in value.values() if type(item) is dict)])
            changed = inner | {rng.choice([*NAMES, *inner]): rng.choice(ANYTHING)}
            yield (
                changed
                if inner is value
                else {k: changed if v is inner else v for k, v in value.items()}
            )


def verdict_of(differences):
    verdicts = {difference.verdict for difference in differences}
    return next((v for v in ("breaking", "unproven") if v in verdicts), "compatible")


def changed_pairs(count, seed):
    for index in range(count):
        schemas = Schemas(rng := random.Random(f"{seed} {index}"))
        pair = [root := json.loads(json.dumps(schemas.root())), mutated(schemas, root)]
        rng.shuffle(pair)
        if json.dumps(pair[0]) != json.dumps(pair[1]):
            yield rng, *pair


@pytest.mark.slow
def test_no_sampled_call_breaks_where_a_change_is_called_compatible():
    counts = Counter()
    for rng, old, new in changed_pairs(PAIRS, SEED):
        found = schemalint.diff(*({"name": "t", "inputSchema": each} for each in (old, new)))
        counts[verdict := verdict_of(found)] += 1
        for example in (each.example for each in found if each.verdict == "breaking"):
            assert takes(old, example) and not takes(new, example), json.dumps([old, new, example])
        for value in samples(rng, old, old, new) if verdict == "compatible" else ():
            if takes(old, value):
                counts["calls"] += 1
                assert takes(new, value), json.dumps([old, new, value])
    print(counts)
    assert min(counts["compatible"], counts["breaking"]) > PAIRS / 8
    assert counts["unproven"] < PAIRS / 20 and counts["calls"] > PAIRS


@pytest.mark.slow
def test_no_sampled_output_breaks_where_a_change_is_called_compatible():
    counts = Counter()
    for rng, old, new in changed_pairs(PAIRS // 2, SEED + 1):
        tools = ({"name": "t", "inputSchema": {}, "outputSchema": each} for each in (old, new))
        counts[verdict := verdict_of(schemalint.diff(*tools))] += 1
        for value in samples(rng, new, new, old) if verdict == "compatible" else ():
            if takes(new, value):
                counts["outputs"] += 1
                assert takes(old, value, "allow"), json.dumps([old, new, value])
    print(counts)
    assert min(counts["compatible"], counts["breaking"]) > PAIRS / 20
    assert counts["outputs"] > PAIRS / 2


@pytest.mark.slow
def test_one_key_at_a_time_contradicts_no_verdict_of_the_full_search(monkeypatch):
    monkeypatch.setattr(limits, "COMPARISON_STEPS", 20_000)
    counts = Counter()
    for _, old, new in changed_pairs(PAIRS, SEED + 2):
        if "Of" in json.dumps([old, new]):
            verdicts = set()
            for most in (-1, 100):
                monkeypatch.setattr(search, "_MOST_OVERLAPPING", most)
                tools = ({"name": "t", "inputSchema": each} for each in (old, new))
                verdicts.add(verdict_of(schemalint.diff(*tools)))
            assert not verdicts >= {"compatible", "breaking"}, json.dumps([old, new])
            counts[len(verdicts)] += 1
    print(counts)
    assert counts[1] > PAIRS / 5


def test_an_automaton_matches_what_the_validator_does():
    rng, counts = random.Random(SEED), Counter()
    for _ in range(PAIRS // 3):
        pattern = random_patterns.pattern(rng)
        if rng.random() < 0.4:
            pattern = f"{rng.choice(['^', '', 'a?'])}(?{rng.choice('=!')}{pattern}){rng.choice(['', '.', '.*a$'])}"
        spelling = patterns.for_validator(pattern)
        machine = Automaton(spelling, Budget())
        short = map("".join, product("a5 ", repeat=2))
        for text in (*random_patterns.texts(rng, pattern, 30), *short) if machine.is_exact else ():
            state = machine.start
            for character in text:
                state = machine.move(state, character)
            counts[matches := patterns.matches(pattern, text)] += 1
            assert _accepts(state) == matches, (pattern, text)
    assert min(counts[True], counts[False]) > PAIRS
