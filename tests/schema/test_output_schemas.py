"""An `outputSchema` in an older draft is restated in 2020-12, and allows the same values."""

import copy
import json

import jsonschema
import pytest

from schemalint.schema.drafts import URIS
from schemalint.schema.output_schemas import in_latest_draft
from tests.mcp.running import mcp_tool
from tests.support import INTEGER, STRING, obj

PAIR = {"type": "array", "items": [STRING, INTEGER]}
NAME = {"$ref": "#/definitions/Name"}
VALUES = [
    *(None, True, 0, 1, 2, 1.5, "", "a", "abc", {}, {"x": 1}, {"x": 1, "y": 1}, {"x": "a"}),
    *([], ["a"], [1], ["a", 1], ["a", "b"], ["a", 1, True], ["a", 1, "c"], ["a", 1, True, True]),
    *({"a": "a"}, {"a": {"a": 1}}),
]


def older(draft, node):
    return {"$schema": URIS[draft], **obj(["a"], a=node, b=STRING), "definitions": {"Name": STRING}}


@pytest.mark.parametrize(
    ("draft", "node"),
    [
        (7, PAIR),
        (7, PAIR | {"additionalItems": False}),
        (7, PAIR | {"additionalItems": False, "maxItems": 1}),
        (7, PAIR | {"additionalItems": {"type": "boolean"}}),
        (7, PAIR | {"additionalItems": {"type": "boolean"}, "contains": STRING}),
        (7, {"items": STRING, "additionalItems": False}),
        (7, NAME | {"minLength": 2, "description": "A name."}),
        (7, NAME | {"properties": {"x": STRING}}),
        (7, {"$ref": "#/properties/b"}),
        (7, {"$ref": "#"}),
        (7, {"dependencies": {"x": ["y"]}}),
        (7, {"dependencies": {"x": {"required": ["y"]}}}),
        (7, {"prefixItems": [INTEGER], "unevaluatedProperties": False}),
        (7, {"anyOf": [{"$id": "#n", "type": "null"}, {"items": {"$ref": "#n"}}]}),
        (6, {"if": STRING, "then": False}),
        (4, {"minimum": 1, "exclusiveMinimum": True, "maximum": 2, "exclusiveMaximum": False}),
        (4, {"const": 1}),
        (2019, PAIR | {"unevaluatedItems": False}),
        (2019, NAME | {"minLength": 2}),
    ],
)
def test_the_same_values_are_valid(draft, node):
    before = older(draft, node)
    untouched, after = copy.deepcopy(before), in_latest_draft(before)
    assert after["$schema"] == URIS[2020] and before == untouched
    jsonschema.Draft202012Validator.check_schema(after)
    old = jsonschema.validators.validator_for(before)(before)
    for result in ({"a": value} for value in VALUES):
        assert jsonschema.Draft202012Validator(after).is_valid(result) == old.is_valid(result)
        if old.is_valid(result) and "contains" not in node:  # as some clients read any schema
            assert jsonschema.Draft7Validator(after | {"$schema": URIS[7]}).is_valid(result)


def test_its_identifier_its_order_and_unused_definitions_stay():
    before = {"$id": "urn:a", **older(7, INTEGER), "x-own": 1}
    after = in_latest_draft(before)
    assert list(after) == [key for key in before if key != "definitions"] + ["$defs"]
    assert (after["$id"], after["$defs"]) == ("urn:a", {"Name": STRING})


def test_a_root_that_is_a_reference_keeps_its_type():
    root = {"$schema": URIS[7], "type": "object", "$ref": "#/definitions/A"}
    assert in_latest_draft(root | {"definitions": {"A": obj()}})["type"] == "object"
    assert in_latest_draft(root | {"definitions": {"A": {}}}) is None


@pytest.mark.parametrize(
    "schema",
    [
        "object",
        obj(a=STRING),
        older(2020, STRING),
        older(7, {"type": "text"}),
        older(7, {"$ref": "#/definitions/Gone"}),
        older(7, {"$ref": "https://example.com/a.json"}),
        older(7, {"$schema": URIS[4], "$id": "urn:b"}),
        older(2019, {"contains": STRING, "unevaluatedItems": False}),
        obj() | {"$schema": "http://json-schema.org/draft-03/schema#"},
        obj() | {"$schema": "https://example.com/dialect"},
    ],
)
def test_what_is_not_old_or_cannot_be_restated_is_left(schema):
    assert in_latest_draft(schema) is None


def test_convert_restates_it_and_says_so(write, cli):
    write("tools.json", [mcp_tool("a", outputSchema=older(7, PAIR))])
    done = cli("convert", "tools.json", "-t", "mcp,anthropic")
    assert json.loads(done.stdout)[0]["outputSchema"] == in_latest_draft(older(7, PAIR))
    assert "2020-12" in done.stderr
    assert "2020-12" not in cli("convert", "tools.json", "-t", "anthropic").output


def test_fix_restates_it_in_the_file(write, cli):
    tools = [mcp_tool(name, outputSchema=older(7, PAIR)) for name in "ab"]
    path = write("tools.json", tools)
    assert "outputSchema" in cli("check", "tools.json", "-t", "mcp", "--format", "json").stdout
    assert cli("check", "tools.json", "-t", "mcp", "--fix").exit_code == 0
    restated = in_latest_draft(older(7, PAIR))
    assert json.loads(path.read_text()) == [tool | {"outputSchema": restated} for tool in tools]
    assert "outputSchema" not in cli("check", "tools.json", "-t", "mcp", "--format", "json").stdout
