"""Restoring a call for a receiver that checks it for itself."""

import pytest

from schemalint import Toolset

SCHEMA = {
    "type": "object",
    "properties": {
        "ids": {"type": "array", "items": {"type": "integer"}},
        "name": {"type": "string", "pattern": "^[a-z]+$"},
        "weights": {"type": "object", "additionalProperties": {"type": "integer"}},
    },
    "additionalProperties": False,
}


def restore(arguments, target="anthropic"):
    toolset = Toolset({"name": "find", "input_schema": SCHEMA}, target)
    return toolset._catalogue.by_name["find"].restore(arguments)


@pytest.mark.parametrize(
    "arguments",
    [{"name": "ABC"}, {"wait": True}, {"name": None}, {"ids": "[1]", "name": "ABC"}, {"args": {}}],
)
def test_an_invalid_call_goes_on_as_it_is_with_feedback(arguments):
    result = restore(arguments)
    assert (result.restored, result.arguments) == (True, arguments)
    assert "Correct this" in result.feedback


def test_json_text_is_read_where_that_makes_the_call_valid():
    result = restore({"ids": '["1", 2]'})
    assert (result.arguments, result.feedback) == ({"ids": [1, 2]}, "")
    assert restore({"ids": "[1]", "wait": True}).arguments == {"ids": [1], "wait": True}


def test_only_a_call_that_cannot_be_restored_is_refused():
    entry = {"key": "a", "value": 1}
    sent = {"ids": None, "name": "ABC", "weights": [entry], "wait": True}
    restored = {"name": "ABC", "weights": {"a": 1}, "wait": True}
    assert restore(sent, "openai-strict").arguments == restored
    result = restore(sent | {"weights": [entry, entry]}, "openai-strict")
    assert (result.restored, result.arguments) == (False, None)
    assert "twice" in result.feedback
