import json
import random
import re

import pytest
from pydantic import BaseModel, Field

from schemalint import validate
from schemalint.schema import patterns
from schemalint.schema.pattern_dialects import respell


@pytest.mark.parametrize(
    ("pattern", "features"),
    [
        ("^[a-z]{1,64}$", ()),
        (r"^[(?=]\(?=\\b[\b]$", ()),
        ("^(?<!a)b$", ("lookaround",)),
        (r"^(a)\1\b$", ("backreference", "word-boundary")),
        (r"^[\p{L}]$", ("unicode-property", "not-python")),
        ("^(ab){2}c{1,500}$", ("large-range", "group-range")),
        ("^a|b$", ("unanchored",)),
    ],
)
def test_features(pattern, features):
    assert patterns.features(pattern) == set(features)


@pytest.mark.parametrize(
    ("pattern", "plain"),
    [(r"[\w-.]", r"[\w\-.]"), (r"\A(?<y>a){,3}\Z", "^(a){0,3}$"), ("{a}[a-z]", r"\{a\}[a-z]")],
)
def test_respelling(pattern, plain):
    assert respell(pattern) == plain


def accepts(pattern, text):
    return validate({"pattern": pattern}, json.dumps(text), repair=False).ok


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        # JavaScript
        (r"^\<a\_b\>\ \ö\-\'", "<a_b> ö-'", "a_b ö-'"),
        (r"^[\<\é-\ü]$", "ö", "\\"),
        (r"^https\:\/\/", "https://a", "http://a"),
        (r"^[a[\]{]$", "[", "b"),
        (r"\bfoo\b", "请foo你", "food"),
        (r"^(?=.)a]\0$", "a]\0", "a]0"),
        (r"^(?<n>a|b)\k<n>1$", "bb1", "ab1"),
        (r"^\ud83d[\ude00-\ude4f]$", "😀", "🚀"),
        (r"^[\ud800-\udbff][\udc00-\udfff]$", "🚀", "a"),
        # Python
        (r"^(x)?(?P<word>\w+)-(?P=word)$", "ö-ö", "ö-o"),
        (r"\A[^\W_]+\d\Z", "é\u0663", "_1"),
        (r"^[^]]+$", "a[", "a]"),
        (r"^[[:alpha:]]+$", "abc", "a]"),
        (r"(?s)^a.b$", "a\nb", "ab"),
        ("(?x) ^a b$  # not [this\n", "ab", "a b"),
        (r"(?m)\Aa$", "a\nb", "b\na"),
        (r"(?a)^\w$", "a", "é"),
        (r"^(?>a*)(?#greedy)b?a?\N{DIGIT ONE}\101$", "aa1A", "aa1"),
    ],
)
def test_a_pattern_means_what_it_does_in_its_language(pattern, good, bad):
    assert accepts(pattern, good) and not accepts(pattern, bad)


def test_a_pydantic_tool_has_pythons_patterns():
    class City(BaseModel):
        name: str = Field(pattern=r"^\w{1,60}$")

    assert validate(City, {"name": "Köln"}).ok and not validate(City, {"name": "a b"}).ok
    assert not validate(City.model_json_schema(), {"name": "Köln"}).ok


def test_two_spellings_of_one_key_pattern_both_apply():
    schema = {"patternProperties": {"^<": {"minimum": 1}, r"^\<": {"maximum": 1}}}
    assert [validate(schema, {"<": number}).ok for number in range(3)] == [False, True, False]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_pythons_engine_agrees_on_random_patterns():
    rng = random.Random(0)
    atoms = r"a é \w \W \d \s . \< \é [^\W_] []a] [^]] [a[b] ] \101 (?s:.) (?i:a) (?>a*) (a|b)"
    texts = ["".join(rng.choices("aAb1é\u0663 _<[]\n\r", k=rng.randint(1, 3))) for _ in range(60)]
    for _ in range(150):
        pieces = (rng.choice(atoms.split()) + rng.choice(["", "", "*", "{,2}"]) for _ in range(2))
        pattern = rf"\A{''.join(pieces)}\Z"
        for text in texts:
            assert patterns.matches(pattern, text) == bool(re.search(pattern, text)), pattern


COSTLY, TEXT = r"^(?:(?=a)(a+)+\1b|a+c)", "a" * 30 + "c"


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"not": {"pattern": COSTLY}}, TEXT),
        ({"if": {"pattern": COSTLY}, "then": False}, TEXT),
        ({"oneOf": [{"pattern": COSTLY}, {"type": "string"}]}, TEXT),
        ({"contains": {"pattern": COSTLY}, "minContains": 0, "maxContains": 0}, [TEXT]),
        ({"patternProperties": {COSTLY: False}}, {TEXT: 1}),
    ],
)
def test_a_match_that_is_given_up_lets_nothing_pass(schema, value):
    assert patterns.gives_up(COSTLY, TEXT)
    assert not validate(schema, json.dumps(value)).ok
