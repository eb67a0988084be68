"""Finer points of the rewrites, each of which the round trips alone would not notice."""

import operator
import random

import pytest

from schemalint import Output, Toolset, validate
from schemalint.schema.merge import merge
from tests.support import INTEGER, NULL, STRING, closed, obj, sent, tool

MAP = {"type": "object", "additionalProperties": INTEGER}


def shown(node, target="openai-strict", **root):
    return sent(Toolset(tool(closed(a=node) | root), target))[1]["properties"]["a"]


def test_samples_in_the_original_shape_move_to_the_description():
    node = shown(MAP | {"default": {"k": 1}, "examples": [{"k": 2}]})
    assert node.keys() == {"type", "items", "description"}
    assert node["description"].endswith('Default: {"k": 1}. For example: {"k": 2}.')


def test_a_one_of_beside_properties_stays_only_if_the_target_takes_it():
    either = [{"required": ["x"]}, {"required": ["y"]}]
    node = obj(x=STRING, y=STRING) | {"oneOf": either}
    assert shown(node, "openai") == node
    assert shown(node, "llguidance") == obj(x=STRING, y=STRING) | {
        "anyOf": either,
        "description": "It must fit exactly one of the forms.",
    }


def test_a_one_of_whose_branch_accepts_more_becomes_any_of():
    loosened = {"properties": {"x": {"pattern": "^(?=a)"}}}
    node = shown(obj(x=STRING) | {"oneOf": [loosened, {"required": ["x"]}]}, "openai")
    assert "oneOf" not in node and len(node["anyOf"]) == 2


def test_where_objects_are_closed_by_default_patterns_invite_their_keys_outright():
    node = shown(closed(x=STRING) | {"patternProperties": {"^k$": INTEGER}}, "xai")
    assert node["additionalProperties"] == INTEGER and "patternProperties" not in node


def test_one_pattern_is_enforced_on_a_maps_keys_only_if_no_other_key_is_allowed():
    keyed = {"type": "object", "patternProperties": {"^k": INTEGER}}
    assert shown(keyed)["items"]["properties"]["key"] == STRING
    only = shown(keyed | {"additionalProperties": False})
    assert only["items"]["properties"]["key"] == STRING | {"pattern": "^k"}


def test_an_if_with_no_consequence_is_dropped_without_a_word():
    assert shown(STRING | {"if": {"minLength": 1}}) == STRING


def test_a_condition_is_described_two_levels_deep():
    inner = obj(["id"], id=INTEGER)
    node = shown({"type": "array", "items": inner, "contains": inner})
    assert "must be an object with id (required; an integer)" in node["description"]
    limit = {"properties": {"y": {"maximum": 3}}}
    node = shown(obj(x=STRING, y=INTEGER) | {"dependentSchemas": {"x": limit}}, "anthropic-strict")
    assert node["description"] == "With x: y is any value (at most 3)."


@pytest.mark.parametrize(
    "node",
    [
        {"enum": [{"k": 1}, "x"]},
        {"type": "array", "items": STRING, "enum": ["x"]},
        STRING | {"enum": ["x", "x"], "minLength": 1},
    ],
)
def test_members_that_a_target_takes_stay_as_written(node):
    assert shown(node, "anthropic") == node


def test_only_a_format_of_enum_without_members_is_dropped():
    assert shown(STRING | {"format": "date-time"}, "gemini-openapi")["format"] == "date-time"
    assert "format" not in shown(STRING | {"format": "enum"}, "gemini-openapi")
    assert shown(STRING | {"format": "enum", "enum": ["x"]}, "gemini-openapi")["format"] == "enum"


def test_giving_members_a_type_is_the_only_change_listed():
    changes = Toolset(tool(closed(a={"enum": ["x"]})), "openai-strict").changes
    assert [change.message for change in changes] == ["gave the members' types"]


def test_merging_keeps_what_it_cannot_join_and_sees_what_no_value_satisfies():
    assert merge({"const": 1}, {"const": True}) is False
    assert merge({"enum": [1, 2]}, {"enum": [3]}) is False
    assert merge(STRING, INTEGER) is False
    assert merge({"pattern": "a"}, {"pattern": "b"}) == {
        "pattern": "a",
        "allOf": [{"pattern": "b"}],
    }


def test_feedback_names_the_place_where_the_model_wrote_the_value():
    schema = obj(m=MAP) | {"additionalProperties": INTEGER}
    wrong = [{"key": "k", "value": 1}, {"key": "l", "value": []}]
    call = Toolset(tool(schema), "openai-strict").validate(
        "act", {"m": wrong, "other_properties": wrong}
    )
    assert sorted(problem.pointer for problem in call.problems) == ["/l", "/m/l"]
    assert "m[1].value" in call.feedback and "other_properties[1].value" in call.feedback


def test_a_branch_is_picked_by_its_tag_whatever_else_is_wrong():
    first = obj(["kind"], kind={"const": "a"}, x=INTEGER, y=INTEGER, z=INTEGER)
    second = obj(["kind"], kind={"const": "b"}, m=MAP)
    toolset = Toolset(tool(closed(u={"anyOf": [first, second]})), "openai-strict")
    call = toolset.validate("act", {"u": {"kind": "b", "m": [{"key": "k", "value": 1}]}})
    assert call.arguments == {"u": {"kind": "b", "m": {"k": 1}}}
    assert not toolset.validate("act", {"u": {"kind": [], "m": None}}).ok


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": "object"}, {"any": [1]}),
        ({}, "text"),
        (obj(a=STRING) | {"type": ["object", "null"]}, None),
    ],
)
def test_an_answer_keeps_the_values_that_arguments_cannot_have(schema, value):
    assert list(Output(schema, "openai-strict").encode(value)) == ["value"]


def test_recursion_is_spelt_out_twice_if_that_is_short_and_else_once():
    def depth(*names):
        node = obj(**{name: {"$ref": "#/$defs/N"} for name in names})
        text = str(shown({"$ref": "#/$defs/N"}, "gemini-openapi", **{"$defs": {"N": node}}))
        return text.count("'k0': ")

    assert depth("k0") == 2
    assert depth(*(f"k{n}" for n in range(12))) == 1


@pytest.mark.parametrize("seed", range(3))
def test_what_a_long_union_remembers_never_changes_the_branch_that_it_picks(seed, monkeypatch):
    rng = random.Random(seed)
    members = [STRING, INTEGER, {"const": 1}, {"const": True}, {"enum": ["a", "b"]}, obj(z=STRING)]
    branches = [
        {
            "type": "object",
            "properties": {key: rng.choice(members) for key in (f"k{n}", *rng.sample("pqr", 2))},
            "required": [f"k{n}"],
            "additionalProperties": False,
        }
        for n in range(12)
    ]
    toolset = Toolset(tool(obj(x={"anyOf": branches})), "openai-strict")
    keys, items = [*"pqr?", "k1", "k2", "k3"], [None, 1, 1.0, 2, True, "a", "c", {"z": None}, []]
    sent = [
        {k: rng.choice(items) for k in rng.sample(keys, rng.randint(1, 3))} for _ in range(3000)
    ]
    codec = toolset._catalogue.entries[0].conversion.codec.member("x")[0]
    remembered = list(map(codec._pick, sent))
    assert 0 < len(codec._picked) < len(sent)
    monkeypatch.setattr(codec, "_listed", {})
    assert all(map(operator.is_, remembered, map(codec._pick, sent)))


def test_a_list_or_null_is_not_worded_like_a_list_of_nulls():
    schema = obj(a={"anyOf": [{"type": "array", "items": INTEGER}, NULL]})
    assert "a list (each item an integer) or null" in validate(schema, '{"a": 1}').feedback


def test_a_const_that_its_enum_rules_out_leaves_no_empty_enum():
    schema = obj(a=STRING | {"const": "a", "enum": ["b"]})
    assert "enum" not in str(Toolset(tool(schema), ["xai", "gemini-openapi"]).tools)
