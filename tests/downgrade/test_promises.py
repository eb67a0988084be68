"""The four promises of a downgrade, over generated schemas, values and targets.

Set SCHEMALINT_SEEDS to a larger number for a longer run.
"""

import json
import os
import random
from collections import Counter

import jsonschema
import pytest

import schemalint
from schemalint.jsondata import same
from schemalint.targets import target_names
from tests.generate import Schemas, candidate, random_target
from tests.support import as_json_schema, errors, sent

SEEDS = range(int(os.environ.get("SCHEMALINT_SEEDS", "60")))
HONEST_REFUSALS = ("no value satisfies", "lead to one another", "no way to allow null", "closed")
# The fewest cases of each kind that a run has to check, on average for each seed.
LEAST = {"schemas": 0.9, "round trips": 4, "taken": 1.5, "refused": 1}


def hold_promises(targets, rng, api=None):
    """Returns how many cases of each kind it checked."""
    schema = Schemas(rng).root()
    tool = {"name": "do.it", "description": "Does it.", "input_schema": schema}
    before = json.dumps(tool)
    try:
        toolset = schemalint.Toolset([tool], targets, api=api, formats=False)
    except schemalint.ConversionError as error:
        assert any(reason in error.reason for reason in HONEST_REFUSALS)
        return Counter()
    checked = Counter(schemas=1)
    name, shown, _ = sent(toolset)

    # 1. No lint error, and a second downgrade changes nothing.
    for change in (change for change in toolset.changes if change.kind == "not-strict"):
        gave_way = "anthropic" if "more than" in change.message else ""  # the one with budgets
        targets = [t.partition("-strict")[0] if t.startswith(gave_way) else t for t in targets]
    bare = {"name": name, "parameters": shown}
    for target in targets:
        assert errors(toolset.tools if len(targets) == 1 and not api else bare, target) == []
    assert sent(schemalint.Toolset(toolset.tools, targets, api=api))[:2] == (name, shown)

    # 2. Every valid call can be made, and comes back as it was.
    original = jsonschema.Draft202012Validator(schema)
    as_shown = jsonschema.Draft202012Validator(shown if api else as_json_schema(shown))
    for value in filter(original.is_valid, [candidate(rng, schema, schema) for _ in range(8)]):
        if not schemalint.validate(schema, json.dumps(value), False, False, extra="forbid").ok:
            continue  # it has a key that is neither declared nor invited
        encoded = toolset.encode(name, value)
        assert as_shown.is_valid(encoded)
        call = toolset.validate(name, json.dumps(encoded), repair=False)
        assert call.ok and same(call.arguments, value)
        checked["round trips"] += 1

    # 3. Whatever the shown schema lets through is checked against the original.
    lossless = not {change.kind for change in toolset.changes} - {"equivalent", "narrowed"}
    for value in (candidate(rng, as_shown.schema, as_shown.schema) for _ in range(4)):
        call = toolset.validate(name, json.dumps(value))
        assert original.is_valid(call.arguments) if call.ok else call.feedback
        checked["taken" if call.ok else "refused"] += 1
        if lossless and as_shown.is_valid(value):  # nothing was loosened without saying so
            assert original.is_valid(value)

    # 4. Every change is listed, and the input is untouched.
    if shown != schema and shown["type"] != "OBJECT":
        assert any(change.pointer is not None for change in toolset.changes)
    assert json.dumps(tool) == before
    return checked


def for_each_seed(label, run, least=LEAST):
    checked = Counter()
    for seed in SEEDS:
        try:
            checked += run(random.Random(f"{label} {seed}"))
        except Exception as error:
            error.add_note(f"seed: {label} {seed}")
            raise
    assert SEEDS and all(checked[kind] >= least[kind] * len(SEEDS) for kind in least), checked


QUICK_TARGETS = ("openai-strict", "anthropic-strict", "gemini-openapi")


@pytest.mark.parametrize(
    "target",
    [pytest.param(t, marks=() if t in QUICK_TARGETS else pytest.mark.slow) for t in target_names()],
)
def test_each_built_in_target(target):
    for_each_seed(target, lambda rng: hold_promises([target], rng))


def listed(rng):
    return hold_promises(rng.sample(target_names(), rng.randint(2, 4)), rng, api="mcp")


@pytest.mark.slow
@pytest.mark.parametrize("batch", range(3))
def test_any_list_of_targets(batch):
    for_each_seed(f"list {batch}", listed)


@pytest.mark.slow
@pytest.mark.parametrize("closing", ["llama-cpp", "xai"])
def test_targets_that_cannot_say_that_an_object_is_closed(closing):
    for_each_seed(closing, lambda rng: hold_promises([closing, "gemini-openapi"], rng))


def made_up(rng, folder, share):
    path = folder / "own.toml"
    path.write_text(random_target(rng, share))
    return hold_promises([path], rng)


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.03, 0.08, 0.15, 0.3, 0.6])
def test_any_subset_of_the_facts(share, tmp_path):
    # With many facts at once, a target often contradicts itself and takes nothing.
    least = {kind: count * (1 - share) * 0.8 for kind, count in LEAST.items()}
    for_each_seed(f"facts {share}", lambda rng: made_up(rng, tmp_path, share), least)
