import pytest

from schemalint.schema.references import Schema, once_per_schema
from schemalint.schema.tags import index_by_tag
from schemalint.schema.values import are_tagged
from schemalint.schema.walk import ancestors, enclosing, is_schema, reachable
from tests.support import STRING, obj


def test_each_item_is_reached_once_and_breadth_first():
    edges = {"a": "bc", "b": "da", "c": "cd", "d": "", "e": "a"}
    assert "".join(reachable("a", edges.get, key=str)) == "abcd"
    assert "".join(reachable("dd", edges.get, key=str)) == "d"


def test_equal_nodes_are_not_the_same_node():
    root = obj(a=dict(STRING), b=dict(STRING), c={"$ref": "#"}) | {"$defs": {"unused": {}}}
    assert list(reachable([root], Schema(root).successors)) == [root, *root["properties"].values()]


@pytest.mark.parametrize(
    ("pointer", "above"), [("", []), ("/a", [""]), ("/a//b~1c", ["/a/", "/a", ""])]
)
def test_the_ancestors_of_a_pointer_end_at_the_root(pointer, above):
    assert list(ancestors(pointer)) == above
    assert list(enclosing(pointer)) == [pointer, *above]


def test_a_schema_is_an_object_or_a_boolean():
    assert all(map(is_schema, [{}, True, False]))
    assert not any(map(is_schema, [None, 0, 1, "", []]))


def test_a_tag_is_a_property_that_every_branch_limits():
    limits = {
        "cat": {"kind": ["cat", "pet", "cat"], "lives": [9], "says": ["miaow"]},
        "dog": {"lives": [1], "kind": ["dog", "pet", None]},
    }
    assert index_by_tag(list(limits), limits.get) == {
        "kind": {"cat": ["cat"], "pet": ["cat", "dog"], "dog": ["dog"]},
        "lives": {},
    }
    assert index_by_tag([], limits.get) == {}


@pytest.mark.parametrize(
    ("other", "tagged"), [(["b", "c"], True), (["b", "a"], False), (["b", 1], False), ([], False)]
)
def test_a_tag_tells_branches_apart_only_with_strings_of_their_own(other, tagged):
    branches = [obj(kind={"enum": each}) | {"required": ["kind"]} for each in (["a"], other)]
    assert are_tagged(branches, lambda node: None) is tagged


def test_a_result_is_kept_with_its_schema():
    made = once_per_schema(lambda schema: object())
    first, second = Schema({}), Schema({})
    assert made(first) is made(first) is not made(second)
