"""Each rewrite is switched on by the facts that call for it, and by nothing else."""

import json

import pytest

from schemalint import ConversionError, Toolset
from tests.support import INTEGER, NULL, STRING, closed, errors, obj, sent, tool

A = {"$ref": "#/$defs/A"}
LOOP = obj(["next"], next={"anyOf": [STRING, A]})
# For a fact, a property that breaks it, and what is sent for that property.
ALONE = {
    "type-list": ({"type": ["string", "null"]}, {"anyOf": [STRING, NULL]}),
    "nested-reference": ({"$ref": "#/properties/b"}, {"$ref": "#/$defs/b"}),
    "empty-object": ({"type": "object"}, {"type": "object", "additionalProperties": True}),
    "implicitly-closed": ({"type": "object"}, {"type": "object", "additionalProperties": True}),
    "optional-first": (obj(["y"], x=STRING, y=STRING), obj(["y"], y=STRING, x=STRING)),
    "overlapping-one-of": (
        {"oneOf": [INTEGER, {"minimum": 1}]},
        {"anyOf": [INTEGER, {"minimum": 1}], "description": "It must fit exactly one of the forms."},
    ),
    "misplaced-keyword": (STRING | {"items": STRING}, STRING),
    "invalid-enum-member": (STRING | {"enum": ["x", 1]}, STRING | {"enum": ["x"]}),
    "array-without-items": ({"type": "array"}, {"type": "array", "items": {}}),
    "boolean-schema": (True, {}),
    "split-enum": ({"oneOf": [{"const": "x"}, {"const": "y"}]}, STRING | {"enum": ["x", "y"]}),
    "enum-type-list": (
        {"type": ["string", "null"], "enum": ["x", None]},
        {"anyOf": [STRING | {"enum": ["x"]}, NULL]},
    ),
    "undeclared-required": (obj(["x"]), obj(["x"], x={})),
    "beside-any-of": (
        {"anyOf": [STRING, INTEGER], "description": "D."},
        {"anyOf": [STRING | {"description": "D."}, INTEGER]},
    ),
    "beside-ref": (A | {"description": "D."}, {"anyOf": [A], "description": "D."}),
    "nested-all-of": ({"allOf": [A, {"minLength": 1}]}, STRING | {"minLength": 1}),
    "missing-type": ({"enum": ["x"]}, {"enum": ["x"], "type": "string"}),
    "unsupported-format": (STRING | {"format": "uri"}, STRING | {"description": "Format: uri."}),
}  # fmt: skip


@pytest.fixture
def refusing(tmp_path):
    def target(*rules, fields="", extends="bedrock"):
        facts = [f'{rule} = [{{ effect = "refused", grade = "X"{fields} }}]' for rule in rules]
        path = tmp_path / f"own{len(list(tmp_path.iterdir()))}.toml"
        path.write_text("\n".join([f'extends = "{extends}"', "[facts]", *facts]))
        return path

    return target


def holding(node):
    schema = closed(a=node, b=STRING | {"not": STRING | {"const": "x"}})
    return schema | ({"$defs": {"A": STRING}} if "$defs/A" in json.dumps(node) else {})


@pytest.mark.parametrize("rule", ALONE)
def test_one_fact_alone_switches_on_its_rewrite_and_no_other(rule, refusing):
    written, expected = ALONE[rule]
    target, original = refusing(rule), tool(holding(written))
    assert rule in dict(errors(original, target))
    toolset = Toolset(original, target)
    fields = sent(toolset)[1]["properties"]
    assert fields == original["input_schema"]["properties"] | {"a": expected}
    assert list(fields["a"].get("properties", ())) == list(expected.get("properties", ()))
    assert toolset.changes and errors(toolset.tools, target) == []


@pytest.mark.parametrize("rule", ALONE)
def test_without_the_fact_the_schema_goes_as_written(rule):
    schema = holding(ALONE[rule][0])
    toolset = Toolset(tool(schema), "bedrock")
    assert (sent(toolset)[1], toolset.changes) == (schema, [])


def test_a_limit_that_is_not_reached_changes_nothing(refusing):
    schema = obj(a=STRING | {"not": {"const": "x"}, "title": "A"})
    target = refusing("too-many-properties", fields=", limit = 100", extends="anthropic")
    assert sent(Toolset(tool(schema), target))[1] == schema


def test_a_condition_stays_unless_the_values_below_it_change_shape(refusing):
    plain = closed(x=STRING) | {"not": {"properties": {"x": {"const": "no"}}}}
    reshaped = obj(x=STRING) | {"not": {"required": ["x"]}}
    toolset = Toolset(tool(closed(a=plain, b=reshaped)), refusing("optional-property"))
    fields = sent(toolset)[1]["properties"]
    assert "not" not in fields["b"] and "Do not give x." in fields["b"]["description"]
    toolset = Toolset(tool(closed(a=plain, b=obj(x=STRING))), refusing("open-object"))
    assert not toolset.validate("act", {"a": {"x": "no"}, "b": {}}).ok
    simple = STRING | {"not": {"const": "no"}}
    toolset = Toolset(tool(obj(a=simple)), refusing("open-object"))
    assert sent(toolset)[1] == obj(a=simple) | {"additionalProperties": False}


def test_a_definition_that_accepts_more_is_not_left_under_a_negation(refusing):
    node = obj(when=STRING | {"format": "uri"}, next=A, other={"not": A})
    toolset = Toolset(tool(obj(a=A) | {"$defs": {"A": node}}), refusing("unsupported-format"))
    assert "not" not in sent(toolset)[1]["$defs"]["A"]["properties"]["other"]


def test_unevaluated_keys_are_described_once_fewer_count_as_evaluated(refusing):
    inner = {"patternProperties": {"^x": STRING}}
    schema = obj(a={"allOf": [inner], "unevaluatedProperties": False})
    target = refusing("unsupported-keyword", fields=', values = ["patternProperties"]')
    toolset = Toolset(tool(schema), target)
    assert "unevaluatedProperties" not in sent(toolset)[1]["properties"]["a"]
    assert toolset.encode("act", {"a": {"x1": "y"}}) == {"a": {"x1": "y"}}


def test_recursion_is_only_described_where_a_node_needs_no_type(refusing):
    schema = obj(a=A) | {"$defs": {"A": LOOP}}
    toolset = Toolset(tool(schema), refusing("recursive-schema"))
    value = {"a": {"next": {"next": {"next": {"next": "x"}}}}}
    assert toolset.encode("act", value) == value and "$ref" not in json.dumps(toolset.tools)


def test_a_loop_is_unrolled_where_no_step_may_be_optional(refusing):
    target = refusing("endless-recursion", "optional-property")
    toolset = Toolset(tool(closed(a=A) | {"$defs": {"A": LOOP}}), target)
    assert errors(toolset.tools, target) == [] and "$ref" not in json.dumps(toolset.tools)


def test_a_description_that_the_root_may_not_have_joins_the_tools(refusing):
    target = refusing("root-keyword", fields=', values = ["description", "minProperties"]')
    schema = obj(a=STRING) | {"description": "Some words", "minProperties": 1}
    spec = Toolset(tool(schema), target).tools[0]["toolSpec"]
    assert spec["description"] == "Acts. Some words. At least 1 key."
    assert spec["inputSchema"]["json"] == obj(a=STRING)


def test_a_long_enum_and_too_much_text_move_to_the_description(refusing):
    schema = closed(a=STRING | {"enum": [f"member{n}" for n in range(300)]}, b={"enum": ["x"]})
    for rule in ("long-enum", "too-much-text"):
        fields = sent(Toolset(tool(schema), refusing(rule, fields=", limit = 1000")))[1][
            "properties"
        ]
        assert "enum" not in fields["a"] and fields["b"] == {"enum": ["x"]}


def test_a_limit_that_cannot_be_met_raises(refusing):
    target = refusing("too-many-properties", fields=", limit = 2")
    assert Toolset(tool(obj(a=STRING, b=STRING)), target).changes == []
    with pytest.raises(ConversionError, match="at most 2 properties"):
        Toolset(tool(obj(a=STRING, b=STRING, c=STRING)), target)


def test_a_property_whose_null_is_ruled_out_can_still_be_left_out(refusing):
    never = NULL | {"oneOf": [{"const": 1}, {"const": 2}]}
    assert Toolset(tool(obj(a=never)), refusing("optional-property")).encode("act", {}) == {
        "a": None
    }
