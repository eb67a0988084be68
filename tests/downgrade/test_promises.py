"""The four promises of a downgrade, over generated schemas and values, for every target."""

import json
import random

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import schemalint
from schemalint.jsondata import same
from schemalint.targets import target_names
from tests.generate import Schemas, candidate
from tests.support import as_json_schema, errors, sent


def hold_promises(target, rng):
    schema = Schemas(rng).root()
    tool = {"name": "do.it", "description": "Does it.", "input_schema": schema}
    before = json.dumps(tool)
    values = [candidate(rng, schema, schema) for _ in range(8)]
    try:
        toolset = schemalint.Toolset([tool], target, formats=False)
    except schemalint.ConversionError as error:
        assert "no value satisfies" in error.reason or "lead to one another" in error.reason
        return
    name, shown, strict = sent(toolset)
    held_to = target if strict else target.partition("-strict")[0]

    # 1. No lint error, and a second downgrade changes nothing.
    assert errors(toolset.tools, held_to) == []
    assert schemalint.Toolset(toolset.tools, held_to).tools == toolset.tools

    # 2. Every valid call can be made, and comes back as it was.
    original = jsonschema.Draft202012Validator(schema)
    as_shown = jsonschema.Draft202012Validator(as_json_schema(shown))
    for value in filter(original.is_valid, values):
        if not schemalint.validate(schema, json.dumps(value), False, False, extra="forbid").ok:
            continue  # it has a key that is neither declared nor invited
        encoded = toolset.encode(name, value)
        assert as_shown.is_valid(encoded)
        call = toolset.validate(name, json.dumps(encoded), repair=False)
        assert call.ok and same(call.arguments, value)

    # 3. Whatever the shown schema lets through is checked against the original.
    for value in (candidate(rng, as_shown.schema, as_shown.schema) for _ in range(4)):
        call = toolset.validate(name, json.dumps(value))
        assert original.is_valid(call.arguments) if call.ok else call.feedback

    # 4. Every change is listed, and the input is untouched.
    if shown != schema and "openapi" not in target:
        assert any(change.pointer is not None for change in toolset.changes)
    assert json.dumps(tool) == before


@pytest.mark.parametrize("target", target_names())
@settings(
    max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(seed=st.integers(0, 2**32))
def test_the_four_promises(target, seed):
    hold_promises(target, random.Random(seed))
