import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, field_validator

import schemalint
from schemalint import Toolset, validate
from tests.generate import Schemas, candidate
from tests.support import INTEGER, STRING, cases, closed, obj, tool

CASES = cases("arguments.jsonl")
SEARCH = obj(query=STRING, limit=INTEGER, order={"enum": ["newest", "oldest"]})
seeded = settings(max_examples=300, derandomize=True, deadline=None)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("{}[]\"'`\\,: a\n"),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('{}"a', max_size=3), inner),
    max_leaves=8,
)


def problems(schema, arguments, **options):
    return [(p.pointer, p.message) for p in validate(schema, arguments, **options).problems]


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reported_case(case):
    toolset = Toolset(case["tool"], "anthropic")
    name = case.get("called_name", case["tool"]["name"])
    call = toolset.validate(name, case["arguments"])
    assert json.dumps(call.arguments, sort_keys=True) == json.dumps(
        case.get("value"), sort_keys=True
    )
    assert call.ok != bool(call.feedback) and call.raw == case["arguments"]
    assert not call.ok or bool(call.repairs) == (case["expect"] == "repairable")
    assert toolset.validate(name, case["arguments"], repair=False).ok == (case["expect"] == "valid")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("{'query': 'it\\'s \"x\"', 'limit': None}", {"query": 'it\'s "x"'}),
        ('{"query": "a\tb", "limit": ""}', {"query": "a\tb"}),
        ('{"arguments": "{\\"limit\\": \\"5.0\\"}"}', {"limit": 5}),
        ('{"limit": 1' + "0" * 30 + "}", {"limit": 10**30}),
        ('{"limit": 1, "limit": 2}', None),
        ('{"limit": NaN}', None),
        ('{"limit": 1e999}', None),
        ('{"limit": 12345678901234567890.0}', None),
        ('{"limit": 1 2}', None),
        ('{"limit":}', None),
        ('{"limit": 1}, "query": "x"}', None),
        ('{"limit": "0042"}', None),
        ('{"query": maps}', None),
        ('{"query": 5}', None),
        ('{"order": "Newest"}', None),
        ('{"unknown": null}', None),
        ("\ud800", None),
    ],
)
def test_only_what_has_one_reading_is_repaired(text, value):
    assert repr(validate(SEARCH, text, extra="forbid").arguments) == repr(value)


@pytest.mark.parametrize("value", [{"a": float("nan")}, {"a": object()}, b"\xff"])
def test_what_is_not_json_gives_a_call(value):
    assert not validate({}, value).ok


def test_a_null_in_a_map_is_not_dropped():
    assert not validate({"additionalProperties": INTEGER}, {"a": None}).ok


def test_all_problems_come_at_once_with_suggestions():
    call = Toolset(tool(SEARCH), "openai").validate(
        "act", {"qeury": "x", "limit": [], "order": "newst"}
    )
    assert sorted(call.feedback.splitlines()[1:]) == [
        "- limit: expected integer, got an array",
        '- order: expected one of "newest" or "oldest", got "newst"; did you mean "newest"?',
        '- qeury: is not a known property; did you mean "query"?',
    ]
    assert "Did you mean act?" in Toolset(tool(SEARCH), "openai").validate("acts", {}).feedback


def test_a_tagged_union_is_judged_on_the_chosen_branch():
    union = {
        "oneOf": [
            closed(kind={"const": "book"}, pages=INTEGER),
            closed(kind={"const": "film"}, minutes=INTEGER),
        ]
    }
    assert problems(union, {"kind": "film", "minutes": []}) == [
        ("/minutes", "expected integer, got an array")
    ]
    assert problems(union, {"kind": "song"}) == [
        ("/kind", 'expected one of "book" or "film", got "song"')
    ]


def test_feedback_uses_the_names_and_shapes_that_the_model_saw():
    schema = closed(**{"$m": {"type": "object", "additionalProperties": INTEGER | {"minimum": 1}}})
    call = Toolset(tool(schema, "a.b"), "anthropic-strict").validate(
        "a_b", {"m": [{"key": "k", "value": 0}]}
    )
    assert call.problems[0].pointer == "/$m/k"
    assert (
        call.feedback.startswith("a_b")
        and "- m[0].value: expected at least 1, got 0" in call.feedback
    )


def test_feedback_is_bounded():
    call = validate({"items": INTEGER}, ["x" * 5000] * 500)
    assert len(call.problems) == 500 and len(call.feedback) < 2500


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("^[a-z]+$", "abc", "abc\n"),
        (r"^\p{L}$", "é", "1"),
        (r"^[\w-.]+$", "a-b.c", "a b"),
        (r"^\d$", "1", "\u0663"),
    ],
)
def test_patterns_are_ecma_262(pattern, good, bad):
    assert [validate({"pattern": pattern}, json.dumps(text)).ok for text in (good, bad)] == [
        True,
        False,
    ]


def test_plain_validation_takes_any_schema_and_value():
    assert validate(True, "null").ok and not validate(False, "1").ok
    assert validate(SEARCH, {"other": 1}).ok
    assert repr(validate({"items": {"type": "number"}}, [5.0]).arguments) == "[5.0]"
    with pytest.raises(schemalint.SchemalintError):
        validate({"type": "banana"}, "1")


def test_a_pydantic_tool_runs_its_own_validators():
    class Pay(BaseModel):
        cents: int

        @field_validator("cents")
        @classmethod
        def round_sum(cls, cents):
            assert cents % 5 == 0, "pay in fives"
            return cents

    assert validate(Pay, {"cents": 10}).parsed == Pay(cents=10)
    [(pointer, message)] = problems(Pay, {"cents": 11})
    assert pointer == "/cents" and "pay in fives" in message


@pytest.mark.slow
@seeded
@given(st.text() | st.text("{}[]\"':,` \\nqueryTN1"))
def test_any_text_gives_a_call(text):
    call = Toolset(tool(SEARCH), "openai-strict").validate("act", text)
    assert validate(SEARCH, call.arguments, repair=False).ok if call.ok else call.feedback


@pytest.mark.slow
@seeded
@given(
    st.dictionaries(st.text('{}"ab', max_size=3), json_values),
    st.sampled_from([None, 2]),
    st.booleans(),
)
def test_a_truncation_is_never_ok(value, indent, twice):
    text = json.dumps(value, indent=indent)
    text = json.dumps(text) if twice else text
    assert validate({"type": "object"}, text).arguments == value
    assert not any(validate({"type": "object"}, text[:end]).ok for end in range(1, len(text)))


def test_every_invalid_value_gets_a_specific_problem():
    for seed in range(300):
        rng = random.Random(seed)
        schema = Schemas(rng).root()
        call = validate(schema, json.dumps(candidate(rng, schema, schema)), repair=False)
        assert call.ok or all(problem.cause != "schema" for problem in call.problems), seed


@pytest.mark.parametrize("name", ["date-time", "date", "time", "duration", "uri"])
def test_feedback_on_a_format_shows_a_value_that_passes(name):
    schema = STRING | {"format": name}
    sample = schemalint.validate(schema, '"soon"').feedback.partition("(like ")[2].partition(")")[0]
    assert schemalint.validate(schema, sample).ok
