import json

import pytest

from schemalint import Toolset
from tests.support import INTEGER, STRING, closed, errors, obj, sent, tool

TARGETS = ["openai-strict", "anthropic-strict", "gemini-openapi", "vertex-openapi", "xai"]


def needs(**properties):
    return obj(**properties) | {"required": list(properties)}


def listed(items):
    return {"type": "array", "items": items}


def union(*branches, target="openai-strict"):
    toolset = Toolset(tool(closed(u={"anyOf": list(branches)})), target)
    return toolset, sent(toolset)[1]["properties"]["u"]


A, B, C = needs(a=INTEGER), needs(b=STRING), needs(c={"type": "object"})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("branches", "value"),
    [
        ([A, B], {"a": 1, "b": "x"}),
        ([A, B, C], {"a": 1, "c": {"k": None}}),
        ([obj(a=INTEGER), obj(b=INTEGER)], {"a": 1, "b": 2}),
        ([listed(A), listed(C)], [{"a": 1, "c": {}}]),
        ([closed(x=A), closed(x=B)], {"x": {"a": 1, "b": "x"}}),
        ([{"oneOf": [A, B]}, C], {"b": "x", "c": {}}),
        ([needs(a=INTEGER, x={}), needs(b=STRING, x=A)], {"a": 1, "b": "x", "x": {"a": 1, "z": 2}}),
        ([needs(**{f"k{n}": INTEGER}) for n in range(70)], {"k3": 1, "k69": 2}),
    ],
)
def test_a_value_can_take_keys_from_every_branch_that_it_fits(branches, value, target):
    toolset, _ = union(*branches, target=target)
    held_to = target if sent(toolset)[2] else target.removesuffix("-strict")
    assert errors(toolset.tools, held_to) == []
    assert Toolset(toolset.tools, held_to).tools == toolset.tools
    call = toolset.validate("act", json.dumps(toolset.encode("act", {"u": value})))
    assert call.arguments == {"u": value}


def test_two_branches_gain_a_third_that_is_fully_enforced():
    toolset, shown = union(A, B)
    assert [set(branch["required"]) for branch in shown["anyOf"]] == [{"a"}, {"b"}, {"a", "b"}]
    assert {change.kind for change in toolset.changes} == {"equivalent", "narrowed"}


def test_the_branch_that_pools_several_is_checked_on_return():
    toolset, _ = union(A, B, C)
    assert "checked-locally" in {change.kind for change in toolset.changes}
    assert not toolset.validate("act", {"u": {"a": None, "b": None, "c": None}}).ok


@pytest.mark.parametrize(
    "branches",
    [
        [closed(a=INTEGER), closed(b=STRING)],
        [closed(a=INTEGER), B],
        [A, needs(a=INTEGER, b=STRING)],
        [needs(a=INTEGER, x=STRING), needs(b=INTEGER, x=INTEGER)],
        [A, B, {"type": "object"}],
        [needs(**{"tag": {"const": f"t{n}"}, f"k{n}": INTEGER}) for n in range(70)],
    ],
)
def test_no_branch_is_added_where_every_value_has_a_form(branches):
    assert len(union(*branches)[1]["anyOf"]) == len(branches)


@pytest.mark.parametrize("target", TARGETS)
def test_a_mix_of_recursive_branches_is_not_spelt_out_inside_itself(target):
    either = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in "abc"]}
    definitions = {name: needs(**{name: INTEGER}) for name in "abc"}
    definitions["a"]["properties"]["next"] = either
    toolset = Toolset(tool(closed(u=either) | {"$defs": definitions}), target)
    value = {"u": {"a": 1, "b": 2, "next": {"a": 3, "c": 4, "next": {"b": 5, "c": 6}}}}
    assert toolset.validate("act", toolset.encode("act", value)).arguments == value
    assert len(json.dumps(toolset.tools)) < 3000


def test_a_union_of_over_a_thousand_objects_goes_as_json_text():
    toolset, shown = union(*(needs(**{f"k{n}": INTEGER}) for n in range(1001)))
    assert shown["type"] == "string"
    assert toolset.validate("act", {"u": '{"k7": 1}'}).arguments == {"u": {"k7": 1}}
    assert not toolset.validate("act", {"u": '{"k7": "x"}'}).ok


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
@pytest.mark.parametrize("other", [obj(k=STRING), obj(["m"], m=STRING), obj(k=obj(m=STRING))])
def test_a_union_whose_objects_cannot_be_called_closed_does_not_grow(keyword, other):
    targets = ["llama-cpp", "gemini-openapi"]
    once = Toolset(tool(obj(a={keyword: [obj(k={}), other]})), targets)
    assert Toolset(once.tools, targets).tools == once.tools
