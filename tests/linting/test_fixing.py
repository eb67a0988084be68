"""What every fix holds to, whatever its rule."""

import random

import jsonschema
import pytest
from msgspec.structs import replace

from schemalint import lint
from schemalint.linting.engine import Linter
from schemalint.linting.fixing import fixed_schema
from schemalint.python.objects import read_objects
from schemalint.targets import get_targets, target_names
from tests.generate import Schemas, candidate
from tests.support import INTEGER, STRING, closed, errors, obj, tool

A, B = {"$ref": "#/$defs/A"}, {"$ref": "#/$defs/B"}


def fixed(schema, targets, referred=(), select=list):
    request, linter = read_objects(tool(schema)), Linter(get_targets(targets))
    declared = request.tools[0]
    for _ in range(10):
        after = fixed_schema(declared, request, linter, select, referred)
        if after is declared.schema:
            return after
        declared = replace(declared, schema=after)
    raise AssertionError("the fixes never end")


def test_definitions_that_other_files_may_use_stay():
    defined = {"A": obj(b=B), "B": STRING, "C": INTEGER, "D": INTEGER}
    schema = obj(a=A, d={"$ref": "#/$defs/D"}) | {"$defs": defined}
    assert fixed(schema, "openai")["$defs"] == {"C": INTEGER}
    kept = fixed(schema, "openai", ["/$defs/A/properties/b", "/$defs/gone"])
    assert kept["properties"] == {"a": obj(b=STRING), "d": INTEGER}
    assert kept["$defs"] == {"A": obj(b=STRING), "C": INTEGER}


def test_only_the_tuple_that_another_file_refers_into_stays():
    pair = {"type": "array", "items": [STRING]}
    after = fixed(obj(a=pair, b=pair), "anthropic", ["/properties/a/items/0"])["properties"]
    assert after == {"a": pair, "b": {"type": "array", "items": {}, "prefixItems": [STRING]}}


def test_a_reference_is_not_inlined_into_a_new_error():
    union = {"anyOf": [STRING, INTEGER]}
    schema = obj(a=A | {"type": "string"}, b=B | {"type": "string"})
    after = fixed(schema | {"$defs": {"A": union, "B": STRING}}, "moonshot")
    assert after == obj(a=A | {"type": "string"}, b=STRING) | {"$defs": {"A": union}}


def test_an_error_that_only_moves_is_no_new_one():
    link = STRING | {"format": "uri"}
    schema = closed(a=A | {"title": "A"}, b=A | {"title": "B"}) | {"$defs": {"A": link}}
    assert fixed(schema, "openai-strict") == closed(
        a=link | {"title": "A"}, b=link | {"title": "B"}
    )
    inner = {"type": "array", "items": [STRING | {"pattern": "(a"}]}
    assert "prefixItems" in fixed(obj(a=inner), "openai")["properties"]["a"]


def test_an_error_elsewhere_does_not_excuse_a_new_one_of_its_kind():
    schema = closed(a={}, b={"type": "any"})
    assert fixed(schema, "openai-strict") == schema


def test_notes_and_what_is_not_selected_are_left():
    schema = obj(a=A, n={"type": "array"}) | {"$defs": {"A": STRING}}
    assert fixed(schema, "vertex-openapi")["properties"]["a"] == A
    assert fixed(schema, "openai", select=lambda findings: []) == schema


def test_an_invalid_schema_is_not_inlined():
    schema = obj(a=A | {"minLength": "x"}) | {"$defs": {"A": STRING | {"minLength": 1}}}
    assert fixed(schema, "openai") == schema


@pytest.mark.parametrize("seed", range(60))
def test_fixes_bring_no_error_and_keep_the_valid_values(seed):
    rng = random.Random(seed)
    schema, targets = Schemas(rng).root(), rng.sample(target_names(), 2)
    after = fixed(schema, targets)
    before, now = ({rule for rule, _ in errors(tool(s), targets)} for s in (schema, after))
    assert now <= before
    if after != schema and "circular-reference" not in dict(errors(tool(schema), "moonshot")):
        old, new = map(jsonschema.Draft202012Validator, (schema, after))
        for value in (candidate(rng, schema, schema) for _ in range(5)):
            assert old.is_valid(value) == new.is_valid(value)


def test_a_reference_that_contradicts_its_siblings_stays_and_is_not_offered():
    schema = obj(a=A | INTEGER) | {"$defs": {"A": STRING}}
    assert fixed(schema, "openai") == schema
    assert not any(finding.fixable for finding in lint(tool(schema), "openai"))
