"""What has one reading is repaired, and nothing else."""

import json
import random
from datetime import date
from fractions import Fraction

import pytest
from jsonschema import Draft202012Validator
from pydantic import BaseModel

from schemalint import ConversionError, Toolset, validate
from tests.generate import Schemas, candidate
from tests.support import INTEGER, STRING, closed, obj, tool

ROWS = obj(
    code=STRING,
    ids={"type": "array", "items": INTEGER},
    count=INTEGER,
    share={"type": "number"},
    dryRun={"type": "boolean"},
    sea={"enum": ["calm", 'very "rough"']},
    pages=STRING | {"pattern": "^[0-9]+$"},
    **{"$top": INTEGER},
)
on_both_targets = pytest.mark.parametrize("target", ["anthropic", "openai-strict"])


def check(arguments, schema=ROWS, target="anthropic"):
    return Toolset(tool(schema), target).validate("act", arguments)


@pytest.mark.parametrize(
    "text",
    [
        '{"count": 1}\n\nI\'ll do that now.',
        '{"count": 1} 我来查一下。',
        '{"count": 1}}',
        'Here it is:\n```json\n{"count": 1}\n```\nShall I go on?',
    ],
)
def test_prose_round_the_arguments_is_dropped(text):
    assert check(text).arguments == {"count": 1}


@pytest.mark.parametrize(
    "tail",
    [
        " except the last",
        " Do a dry run.",
        " DRY_RUN",
        " 还要code",
        " And 5 more.",
        " True",
        ' Call it "x".',
        " Then [more].",
        " See src/main.",
        " <b>",
        "Glued",
        "'}",
        '"}',
        '""',
        "]",
        "} Done.",
    ],
)
def test_text_that_may_belong_to_the_arguments_is_not_dropped(tail):
    assert not check('{"count": 1}' + tail).ok


def test_text_before_a_fence_may_not_name_a_property():
    assert not check('With dry run:\n```json\n{"count": 1}\n```').ok


@pytest.mark.parametrize("text", ["[1] Not that one.", "[1]]", "[1][1]", "Not ```[1]```"])
def test_nothing_is_dropped_inside_a_field(text):
    assert not check({"ids": text}).ok
    assert not check({"any": text}, obj(any={}), "openai-strict").ok


def test_a_number_is_an_integer_only_if_its_digits_are():
    rng = random.Random(0)
    for _ in range(1000):
        whole = rng.choice([0, 1, 12, 2**52 + 1, 2**53, 2**53 + 1])
        fraction = rng.choice("09") * rng.randint(3, 25) + rng.choice("0059")
        digits = f"{rng.choice(['', '-'])}{whole}.{fraction}{rng.choice(['', '', 'e2', 'e-400'])}"
        exact = Fraction(digits)
        text = rng.choice(['{"ids": [%s]}', '{"ids": ["%s"]}', '{"ids": "[\\n%s]"}']) % digits
        is_exact = exact.denominator == 1 and abs(exact) <= 2**53
        assert repr(check(text).arguments) == repr({"ids": [int(exact)]} if is_exact else None), (
            text
        )


def test_a_parsed_float_that_two_integers_share_is_refused():
    assert not check(json.loads('{"count": 9007199254740993.0}')).ok


@pytest.mark.parametrize(
    ("text", "number"), [("1.500", None), ("-12.000", None), ("0.125", 0.125), ("1.50", 1.5)]
)
def test_a_point_that_may_separate_thousands_has_two_readings(text, number):
    assert check({"share": text}).arguments == (number and {"share": number})


@on_both_targets
@pytest.mark.parametrize("name", ["count", "ids", "sea", "pages", "dryRun"])
def test_the_text_null_leaves_out_what_cannot_hold_it(name, target):
    call = check({name: "null", "code": "null"}, target=target)
    assert call.arguments == {"code": "null"} and call.repairs
    assert not check({name: "null"}, ROWS | {"required": [name]}, target).ok


def test_the_text_null_is_null_where_that_is_allowed():
    assert check({"a": "null"}, closed(a={"type": ["integer", "null"]})).arguments == {"a": None}


def test_the_text_null_is_no_date_to_a_tool_with_its_own_parser():
    class Log(BaseModel):
        since: date = date(2025, 1, 1)

    assert validate(Log, {"since": "null"}).parsed == Log()
    assert not validate(Log, {"since": "null"}, repair=False).ok


def test_null_is_dropped_under_a_renamed_key():
    assert check({"top": None}).arguments == {}


def test_dropping_a_null_never_picks_another_branch():
    one_or_all = {"anyOf": [closed(id=INTEGER), closed()]}
    assert not check({"rows": {"id": None}}, obj(rows=one_or_all)).ok


def test_a_key_that_the_schema_takes_is_no_wrapper():
    by_name = {"type": "object", "additionalProperties": obj(a=INTEGER)}
    assert validate(by_name, {"input": {"a": "1"}}).arguments == {"input": {"a": 1}}


def test_a_key_that_resembles_a_property_is_no_wrapper():
    schema = obj(name=STRING, arguments={"type": "object"})
    assert not check({"args": {"name": "x"}}, schema).ok


@on_both_targets
@pytest.mark.parametrize(
    "text",
    [
        'a</code>\n<parameter name="count">5',
        "a</parameter>\n<parameter=count>\n5",
        'a<\uff5cDSML\uff5cparameter name="count" string="false">5',
        "a<arg_key>count</arg_key><arg_value>5",
        "a count</arg_key><arg_value>5",
        'a<argument name="count">5',
        'a<|"|>,count:5',
        "a</code>\n<count>5</count>",
        "a</code>\n</invoke>",
        "a</parameter>\n</function>\n</tool_call>",
    ],
)
def test_a_string_that_swallowed_markup_is_refused(text, target):
    escaped = json.dumps({"code": text}).replace("<", "\\u003c")
    for arguments in ({"code": text}, escaped):
        [problem] = check(arguments, target=target).problems
        assert (problem.pointer, problem.cause) == ("/code", "leaked-markup")


def test_a_swallowed_parameter_is_known_by_the_name_that_the_model_saw():
    assert not check({"code": 'a<parameter name="top">5'}).ok


@pytest.mark.parametrize(
    "text",
    [
        '<parameter name="count">5</parameter>',
        '<invoke name="x"><parameter name="other">5</parameter></invoke>',
        '/// <param name="ids">The rows.</param>',
        "<code>a</code>\n<ids>5</ids>",
    ],
)
def test_markup_that_loses_nothing_is_text(text):
    assert check({"code": text, "count": 1}).ok


def test_one_bare_word_is_no_prose_and_dropped_prose_is_reported():
    assert not check("{} Oban").ok
    assert "dropped the text before the value" in check('Here:\n```\n{"count": 1}\n```').repairs


def test_an_unescaped_quote_never_gives_another_value():
    rng = random.Random(0)
    pieces = ['"', '"', "}", "}", "]", "'", " ", "a", " Then", "\n", "```", ";"]
    for _ in range(3000):
        code = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        call = check(f'{{"code": "{code}"}}')
        assert not call.ok or call.arguments == {"code": code}, code


def damaged(rng, value):
    """A value with some of the mistakes that models make."""
    if rng.random() < 0.15:
        text = json.dumps(value)
        return rng.choice([text, f"{text} Or not.", "null", "", None, {"input": value}, 1.0])
    if type(value) is dict:
        return {key: damaged(rng, item) for key, item in value.items()}
    return [damaged(rng, item) for item in value] if type(value) is list else value


@pytest.mark.slow
@pytest.mark.parametrize("target", ["anthropic", "openai-strict", "gemini-openapi"])
def test_a_repaired_call_is_valid_and_a_refused_one_says_why(target):
    for seed in range(150):
        rng = random.Random(seed)
        schema = Schemas(rng).root()
        try:
            toolset = Toolset(tool(schema), target, formats=False)
            sent = toolset.encode("act", candidate(rng, schema, schema))
        except ConversionError:
            continue
        for _ in range(5):
            call = toolset.validate("act", json.dumps(damaged(rng, sent)))
            assert call.ok or all(problem.cause != "schema" for problem in call.problems), seed
            assert not call.ok or Draft202012Validator(schema).is_valid(call.arguments), seed


@pytest.mark.parametrize("kind", ["array", "object", ["array", "null"], ["object", "integer"]])
@pytest.mark.parametrize("blank", ["", " "])
def test_a_blank_is_no_list_or_object(kind, blank):
    schema = {"type": "object", "properties": {"beds": {"type": kind}}}
    assert not validate(schema, {"beds": blank}).ok
    assert validate(schema, {"beds": None}).ok


def test_nullable_allows_null_with_or_without_a_toolset():
    schema = {"type": "object", "properties": {"a": {"type": "string", "nullable": True}}}
    toolset = Toolset({"name": "f", "parameters": schema}, "anthropic")
    assert validate(schema, {"a": None}).arguments == {"a": None}
    assert toolset.validate("f", {"a": None}).arguments == {"a": None}
