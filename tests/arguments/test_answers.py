import pytest

from schemalint.arguments.checker import Checker
from schemalint.downgrade.convert import Original
from schemalint.wire.tools import Declaration
from tests.support import INTEGER, obj


def check(schema, raw):
    declared = Declaration("report", None, schema)
    return Checker(declared, Original(declared), answer=True).check(raw)


@pytest.mark.parametrize("raw", ["", " \n", None, "null", "None", b""])
def test_an_empty_answer_is_not_an_empty_object(raw):
    assert not check(obj(a=INTEGER), raw).ok


def test_no_answer_is_not_null():
    assert check({"type": "null"}, "null").ok and not check({"type": "null"}, None).ok


@pytest.mark.parametrize(("raw", "value"), [("5.0", 5), ("```json\n[1,]\n```", [1]), ('"a"', "a")])
def test_an_answer_may_be_of_any_type(raw, value):
    assert repr(check({"type": ["integer", "array", "string"]}, raw).arguments) == repr(value)


def test_feedback_speaks_of_an_answer():
    assert check(obj(a=INTEGER), "[]").feedback == (
        "The answer is not valid. Correct this and answer again:\n"
        "- the answer: expected object, got an array"
    )
