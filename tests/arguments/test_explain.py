import json

import pytest

from schemalint import validate
from tests.support import INTEGER, STRING, obj

LATER = {"if": {"required": ["a"]}, "then": obj(b=INTEGER), "else": {"required": ["c"]}}
SEALED = {"allOf": [obj(a=INTEGER)], "unevaluatedProperties": False}


@pytest.mark.parametrize(
    ("schema", "value", "pointer", "message"),
    [
        (obj(**{"007": INTEGER}), {"007": []}, "/007", "expected integer, got an array"),
        (LATER, {"a": 1, "b": []}, "/b", "expected integer, got an array"),
        (LATER, {}, "/c", "is required, but missing"),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, "/b", "is required, but missing"),
        (SEALED, {"a": 1, "b": 1}, "/b", "is not a known property"),
        (SEALED, {"a": []}, "/a", "expected integer, got an array"),
        ({"patternProperties": {r"^\<": False}}, {"<": 1}, "/<", "is not allowed here"),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, "", "wrong key: expected at most 1"),
        ({"prefixItems": [STRING], "items": INTEGER}, ["a", 1, []], "/2", "expected integer"),
        ({"prefixItems": [STRING], "unevaluatedItems": False}, ["a", 1], "", "more items"),
        ({"contains": STRING}, [1], "", "expected an item that is a string"),
        ({"contains": STRING, "maxContains": 1}, ["a", "b"], "", "at most 1 matching item"),
        ({"contains": STRING, "minContains": 2}, ["a"], "", "at least 2 matching items"),
        ({"not": {"required": ["a"]}}, {"a": 1}, "", "Do not give a"),
        ({"oneOf": [INTEGER, {"minimum": 0}]}, 1, "", "fits more than one form"),
        ({"oneOf": [{"const": "left"}, {"const": "right"}]}, "lft", "", 'did you mean "left"'),
        ({"pattern": r"^\bö\<"}, "a", "", r"matches /^\bö\</"),
        ({"pattern": r"^(?=a)(a+)+\1$"}, "a" * 99 + "b", "", "limit on the time"),
    ],
)
def test_a_failure_gives_one_problem_at_its_place(schema, value, pointer, message):
    [problem] = validate(schema, json.dumps(value), repair=False).problems
    assert problem.pointer == pointer and message in problem.message
