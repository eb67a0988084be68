import json

import pytest
from pydantic import BaseModel

from schemalint import Toolset
from tests.support import INTEGER, NULL, STRING, closed, errors, obj, sent, tool

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


def converted(schema, target="openai-strict", **options):
    toolset = Toolset(tool(schema), target, **options)
    assert errors(toolset.tools, target) == []
    return toolset, sent(toolset)[1]["properties"]


def restored(toolset, arguments):
    return toolset.validate("act", json.dumps(arguments)).arguments


def test_omitted_null_and_a_value_stay_apart():
    class act(BaseModel):
        assignee: str | None = None

    toolset = Toolset(act, "openai-strict")
    for meant, as_sent in [
        ({}, {"assignee": None, "set_to_null": []}),
        ({"assignee": None}, {"assignee": None, "set_to_null": ["assignee"]}),
        ({"assignee": "kim"}, {"assignee": "kim", "set_to_null": []}),
    ]:
        assert toolset.encode("act", meant) == as_sent and restored(toolset, as_sent) == meant
    assert restored(toolset, {"assignee": "kim", "set_to_null": ["assignee"]}) is None


def test_a_repeated_key_is_a_problem():
    toolset, _ = converted(closed(m={"type": "object", "additionalProperties": INTEGER}))
    call = toolset.validate("act", {"m": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]})
    assert [(p.pointer, p.message) for p in call.problems] == [
        ("/m", 'the key "a" is given twice; give it once')
    ]


def test_an_extra_key_cannot_overwrite_a_declared_one():
    toolset, _ = converted(obj(a=STRING) | {"additionalProperties": STRING})
    assert restored(toolset, {"a": None, "other_properties": [{"key": "a", "value": "x"}]}) is None


def test_what_is_not_enforced_is_told_and_checked_and_never_clamped():
    amount = INTEGER | {"minimum": 1, "description": "Cents"}
    toolset, fields = converted(closed(amount=amount), "anthropic-strict")
    assert fields["amount"] == INTEGER | {"description": "Cents. At least 1."}
    assert [(c.pointer, c.kind) for c in toolset.changes] == [
        ("/properties/amount", "checked-locally")
    ]
    assert restored(toolset, {"amount": -50}) is None


def test_a_string_and_an_object_carried_as_a_string_stay_apart():
    toolset, _ = converted(closed(a={"anyOf": [STRING, {"type": "object"}]}))
    assert toolset.encode("act", {"a": "{}"}) == {"a": "{}"}
    assert toolset.encode("act", {"a": {}}) == {"a": {"json": "{}"}}


def test_the_never_branch_that_zod_writes_is_dropped():
    _, fields = converted(closed(a={"anyOf": [{"anyOf": [{"not": {}}, STRING]}, NULL]}))
    assert fields["a"] == {"type": ["string", "null"]}


def test_a_key_that_only_a_failed_branch_declares_is_undeclared():
    toolset, _ = converted(
        closed(a={"anyOf": [obj(["n"], n=INTEGER), obj(note=STRING)]}), "anthropic"
    )
    assert restored(toolset, {"a": {"n": 1}}) == {"a": {"n": 1}}
    assert restored(toolset, {"a": {"n": "garbage"}}) is None


def test_a_key_of_a_condition_that_does_not_apply_is_not_let_through_unchecked():
    conditional = {"if": {"required": ["pay"]}, "then": obj(cents=INTEGER)}
    toolset, _ = converted(obj(pay=STRING) | conditional, "anthropic")
    assert restored(toolset, {"cents": 1}) and restored(toolset, {"cents": []}) is None


def test_keys_that_only_a_root_condition_names_can_be_given():
    toolset, fields = converted({"type": "object", "dependentRequired": {"a": ["b"]}})
    assert list(fields) == ["a", "b"] and toolset.encode("act", {"b": 1}) == {"a": None, "b": "1"}


def test_a_root_that_is_no_object_is_wrapped():
    toolset, fields = converted({"type": "array", "items": INTEGER}, "anthropic")
    assert list(fields) == ["value"] and restored(toolset, {"value": [1]}) == [1]


def test_an_empty_root_takes_no_arguments():
    toolset, fields = converted({"type": "object"})
    assert fields == {} and restored(toolset, {}) == {} and restored(toolset, {"a": 1}) is None


def test_siblings_of_a_reference_count_as_the_draft_says():
    schema = obj(n={"$ref": "#/definitions/N", "maximum": 1}) | {"definitions": {"N": INTEGER}}
    assert converted(schema, "openai")[1]["n"] == INTEGER | {"maximum": 1}
    assert converted(schema | DRAFT_7, "openai")[1]["n"] == INTEGER


def test_references_are_kept_or_inlined_as_asked_and_unused_ones_go():
    schema = obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": STRING, "B": STRING}}
    assert sent(converted(schema, "anthropic")[0])[1]["$defs"] == {"A": STRING}
    assert sent(converted(schema, "anthropic", inline_refs=True)[0])[1] == obj(a=STRING)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"type": "int"}, INTEGER),
        ({"type": "any"}, {}),
        ({"type": "STRING", "nullable": True}, {"type": ["string", "null"]}),
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"items": [STRING], "additionalItems": False}, {"items": False, "prefixItems": [STRING]}),
    ],
)
def test_slips_and_older_forms(written, meant):
    assert converted(obj(a=written), "anthropic")[1]["a"] == meant


def test_an_older_drafts_free_annotation_does_not_become_invalid():
    assert (
        converted(obj(a=STRING | {"deprecated": "Use b."}) | DRAFT_7, "anthropic")[1]["a"] == STRING
    )


def test_a_valid_mcp_tool_goes_as_written():
    schema = obj(a={"type": "array", "items": [STRING]}, b={"$ref": "#/properties/a"}) | DRAFT_7
    toolset, _ = converted(schema, "mcp")
    assert sent(toolset)[1] == schema and toolset.changes == []


def test_members_that_cannot_be_spelt_get_labels():
    toolset, fields = converted(closed(a={"enum": ["it's", 'it"s', "a\nb"]}))
    assert fields["a"]["enum"] == ["it's", "it[double quote]s", "a[line break]b"]
    assert restored(toolset, {"a": "it[double quote]s"}) == {"a": 'it"s'}


def test_only_the_longest_enum_gives_way_to_the_limit():
    long = [f"v{n}" for n in range(1200)]
    toolset, fields = converted(closed(a={"enum": long}, b={"enum": ["x", "y"]}))
    assert "enum" not in fields["a"] and '"v1199"' in fields["a"]["description"]
    assert fields["b"]["enum"] == ["x", "y"] and restored(toolset, {"a": "v", "b": "x"}) is None


@pytest.mark.parametrize("target", ["openai-strict", "vertex-openapi", "moonshot"])
def test_any_depth_fits_the_limit_and_round_trips(target):
    schema, value = STRING, "leaf"
    for _ in range(45):
        schema, value = closed(a=schema), {"a": value}
    toolset, _ = converted(schema, target)
    assert restored(toolset, toolset.encode("act", value)) == value


def test_geminis_loops_get_an_optional_step():
    node = obj(["next"], next={"anyOf": [STRING, {"$ref": "#/$defs/N"}]})
    toolset, _ = converted(obj(a={"$ref": "#/$defs/N"}) | {"$defs": {"N": node}}, "gemini")
    assert restored(toolset, {"a": {"next": "x"}}) and restored(toolset, {"a": {}}) is None


def test_a_loosened_condition_goes_whole_rather_than_refuse_more():
    _, fields = converted(obj(a=STRING | {"not": {"pattern": r"\p{Lu}"}}), "openai")
    assert "not" not in fields["a"] and r"\p{Lu}" in fields["a"]["description"]


def test_references_to_files_are_bundled(write):
    write(
        "tools/parts/place.yaml",
        "type: object\nproperties:\n  row: {$ref: '#/$defs/N'}\n$defs: {N: {type: int}}",
    )
    path = write("tools/act.json", tool(obj(at={"$ref": "parts/place.yaml"})))
    toolset = Toolset(path.parent, "anthropic")
    assert list(sent(toolset)[1]["$defs"]) == ["place", "N"] and len(toolset.tools) == 1
    assert restored(toolset, {"at": {"row": 1}}) and restored(toolset, {"at": {"row": []}}) is None


def test_inlining_leaves_no_discriminator_that_names_a_lost_definition():
    tagged = {"propertyName": "kind", "mapping": {"a": "#/$defs/A"}}
    schema = obj(pet={"oneOf": [{"$ref": "#/$defs/A"}], "discriminator": tagged})
    toolset, _ = converted(schema | {"$defs": {"A": obj(kind=STRING)}}, "openai")
    assert "$defs" not in json.dumps(toolset.tools)


def test_merging_does_not_let_unevaluated_keys_in_unsaid():
    first = obj(a=STRING) | {"unevaluatedProperties": False}
    toolset, _ = converted({"type": "object", "allOf": [first, obj(b=STRING)]}, "anthropic")
    assert "checked-locally" in {change.kind for change in toolset.changes}
    assert restored(toolset, {"a": "x"}) and restored(toolset, {"b": "x"}) is None
