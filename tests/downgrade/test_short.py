"""What is sent is short, and clear to a model."""

import json

import pytest

from schemalint import ConversionError, Toolset
from tests.support import INTEGER, NULL, STRING, closed, errors, obj, sent, tool

MAYBE_TEXT = {"anyOf": [STRING, NULL], "default": None}


def shown(schema, target="openai-strict", **options):
    return sent(Toolset(tool(schema, "get_weather"), target, **options))[1]


def size(value):
    return len(json.dumps(value, separators=(",", ":")))


def test_what_tells_the_model_nothing_is_left_out():
    fields = {"city_name": STRING | {"title": "City Name"}, "unit": MAYBE_TEXT | {"title": "Scale"}}
    schema = obj(["city_name"], **fields) | {"title": "get_weatherArguments", "$schema": "x:y"}
    toolset = Toolset(tool(schema, "get_weather"), "anthropic-strict")
    assert sent(toolset)[1] == obj(
        ["city_name"], city_name=STRING, unit={"type": ["string", "null"], "title": "Scale"}
    ) | {"additionalProperties": False}
    assert len(toolset.changes) == 5


@pytest.mark.parametrize(
    ("title", "stays"), [("GetWeather", False), ("Weather", False), ("Today's forecast", True)]
)
def test_the_roots_title_stays_if_it_adds_to_the_name(title, stays):
    assert ("title" in shown(closed(a=STRING) | {"title": title})) == stays


def test_a_schema_that_needs_no_rewrite_is_not_shortened():
    schema = obj(unit=MAYBE_TEXT | {"title": "Unit"})
    assert shown(schema, "anthropic") == schema


def test_a_required_property_keeps_its_default_and_both_descriptions():
    unit = {
        "anyOf": [STRING | {"description": "Inner."}, NULL],
        "description": "Outer",
        "default": None,
    }
    assert shown(closed(unit=unit), "anthropic-strict")["properties"]["unit"] == {
        "type": ["string", "null"], "description": "Outer. Inner.", "default": None,
    }  # fmt: skip


def test_the_meaning_of_null_is_said_once_and_with_the_way_to_clear_a_field():
    root = shown(obj(a=obj(b=STRING), c=obj(d=MAYBE_TEXT)))
    assert (
        root["description"] == "Null omits a field."
        and "description" not in root["properties"]["a"]
    )
    assert (
        root["properties"]["c"]["description"]
        == "Null omits a field; to clear it, use set_to_null."
    )
    assert shown(closed(a=obj(b=STRING)))["properties"]["a"]["description"] == "Null omits a field."


def test_null_can_be_taken_as_omitted():
    toolset = Toolset(
        tool(obj(a=MAYBE_TEXT, b=obj(c=MAYBE_TEXT))), "openai-strict", null_is_omitted=True
    )
    assert "set_to_null" not in json.dumps(toolset.tools)
    assert toolset.encode("act", {"a": None, "b": {"c": None}}) == {"a": None, "b": {"c": None}}
    assert toolset.validate("act", {"a": None, "b": {"c": None}}).arguments == {"b": {}}
    assert any("comes back as left out" in change.message for change in toolset.changes)


def test_a_key_that_an_object_invites_is_never_taken_for_one_that_was_added():
    toolset = Toolset(tool(obj(**{"@id": STRING}) | {"additionalProperties": STRING}), "anthropic")
    [key] = sent(toolset)[1]["properties"]
    assert key.startswith("id_") and toolset.validate("act", {"id": "b"}).arguments == {"id": "b"}
    assert toolset.encode("act", {"@id": "a", key: "b"}) == {key: "a", f"~{key}": "b"}


@pytest.mark.parametrize(
    ("constraints", "sentence"),
    [
        (STRING | {"maxLength": 4, "minLength": 4}, "Exactly 4 characters."),
        (STRING | {"minLength": 1, "maxLength": 4}, "At least 1 character. At most 4 characters."),
        (INTEGER | {"minimum": 3, "maximum": 3}, "Exactly 3."),
        (INTEGER | {"exclusiveMinimum": 0}, "Greater than 0."),
        (INTEGER | {"exclusiveMaximum": 9, "multipleOf": 3}, "Less than 9. A multiple of 3."),
        (INTEGER | {"not": {"enum": [1, 2]}}, "Not 1 or 2."),
        (STRING | {"pattern": "^(?!x)"}, "Must match the regular expression /^(?!x)/."),
        (STRING | {"deprecated": True, "minLength": 0}, "Deprecated."),
        ({"type": "array", "items": STRING, "minItems": 2, "maxItems": 2}, "Exactly 2 items."),
        ({"type": "array", "items": STRING, "uniqueItems": True}, "No item may repeat."),
        ({"type": "array", "items": STRING, "contains": {"const": "x"}}, 'At least 1 of the items must be "x".'),
        ({"type": "array", "items": STRING, "contains": STRING, "maxContains": 1}, "Exactly 1 of the items must be a string."),
        ({"type": "array", "prefixItems": [STRING, INTEGER], "items": False}, "Items in order: a string, then an integer. At most 2 items."),
        (obj(a=STRING, b=STRING) | {"not": {"required": ["a", "b"]}}, "Do not give a and b together."),
        (obj(a=STRING, b=STRING) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, "Give exactly one of a or b."),
        (obj(a=STRING, b=STRING) | {"dependentRequired": {"a": ["b"]}}, "With a, also give b."),
        (obj(a=STRING) | {"dependentSchemas": {"a": {"required": ["b"]}}}, "With a: b is given."),
        (obj(a=STRING) | {"propertyNames": {"maxLength": 2}}, "Each key is any value (at most 2 characters)."),
        (
            obj(a=STRING, b=STRING) | {"if": {"properties": {"a": {"const": "x"}}}, "then": {"required": ["b"]}, "else": {"properties": {"b": False}}},
            'If a is "x", then b is given, otherwise b is left out.',
        ),
        (
            obj(a=STRING) | {"anyOf": [{"properties": {"a": {"minLength": 2}}}, {"required": ["a", "b"]}]},
            "At least one of these holds: (1) a is any value (at least 2 characters); (2) a and b are given.",
        ),
    ],
)  # fmt: skip
def test_what_a_constraint_says_in_words(constraints, sentence):
    assert (
        shown(closed(x=constraints), "anthropic-strict")["properties"]["x"]["description"]
        == sentence
    )


def test_a_label_says_what_it_stands_for():
    members = shown(closed(a={"enum": ['"', "'", "\n"]}))["properties"]["a"]["enum"]
    assert members == ["[double quote]", "'", "[line break]"]
    members = shown(closed(a={"enum": ["1", 1, ""]}), "gemini-openapi")["properties"]["a"]["enum"]
    assert members == ["1", "1 (integer)", "[empty string]"]


@pytest.mark.parametrize(
    "days",
    [{"enum": [1, 7]}, {"anyOf": [{"const": 1}, {"const": 7}]}, {"anyOf": [{"enum": [1, 7]}, NULL]}],
)  # fmt: skip
def test_a_default_is_shown_as_its_label(days):
    assert (
        shown(closed(a=days | {"default": 7}), "gemini-openapi")["properties"]["a"]["default"]
        == "7"
    )


@pytest.mark.parametrize("target", ["openai-strict", "anthropic"])
@pytest.mark.parametrize(
    "schema",
    [
        {"type": "object", "propertes": {"city": STRING}},
        {"type": "object", "Properties": {"city": STRING}, "required": ["city"]},
        {"type": "object", "properties": {}, "parameters": {"city": STRING}},
        {"$ref": "#/$defs/A", "$defs": {"A": {"type": "object", "property": {"city": STRING}}}},
    ],
)
def test_misspelt_properties_raise(schema, target):
    with pytest.raises(ConversionError, match='did you mean "properties"'):
        Toolset(tool(schema), target)


def expressions(count):
    node = {"$ref": "#/$defs/Expression"}
    kinds = {f"K{n}": closed(op={"const": f"op{n}"}, left=node, right=node) for n in range(count)}
    union = {"anyOf": [INTEGER, *({"$ref": f"#/$defs/{name}"} for name in kinds)]}
    return closed(e=node) | {"$defs": kinds | {"Expression": union}}


@pytest.mark.parametrize("target", ["anthropic-strict-5.6", "gemini-openapi", "xai"])
@pytest.mark.parametrize("count", [1, 3, 10, 40])
def test_unrolled_recursion_stays_under_ten_times_the_original(count, target):
    schema, value = expressions(count), 1
    for _ in range(4):
        value = {"op": "op0", "left": value, "right": 2}
    toolset = Toolset(tool(schema), target)
    assert size(sent(toolset)[1]) < 10 * size(schema) and errors(toolset.tools, target) == []
    assert f"op{count - 1}" in json.dumps(toolset.tools)  # the first level is still spelt out
    assert toolset.validate("act", toolset.encode("act", {"e": value})).arguments == {"e": value}
