"""Work grows in step with a schema. It is counted in lines run, which no busy machine changes."""

import json
import sys

import pytest

import schemalint
from benchmarks.axes import AXES, TEXT, one, record
from schemalint import limits
from schemalint.schema.branch_index import BranchIndex
from schemalint.schema.draft2020 import standalone
from schemalint.schema.values import common_members


def lines_run(work, *arguments):
    lines, before = 0, sys.gettrace()

    def count(frame, event, argument):
        nonlocal lines
        lines += 1
        return count

    sys.settrace(count)
    try:
        work(*arguments)
    finally:
        sys.settrace(before)
    return lines


def use(case, target, name):
    tool = {"name": name, "parameters": case.schema}
    schemalint.lint(tool, target)
    toolset = schemalint.Toolset(tool, target)
    call = toolset.validate(name, json.dumps(toolset.encode(name, case.valid)))
    assert call.arguments == case.valid
    if target != "openai-strict":  # there it lacks its nulls, so each item is invalid
        toolset.validate(name, json.dumps(case.invalid))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("axis", "target", "size"),
    [
        ("tagged-branches", "openai-strict", 20),
        ("tagged-branches", "anthropic", 20),
        ("numbered-branches", "openai-strict", 70),
        ("numbered-branches", "gemini-openapi", 70),
        ("referred-branches", "openai-strict", 110),
        ("untagged-branches", "openai-strict", 70),
        ("alike-branches", "openai-strict", 70),
        ("constant-branches", "openai-strict", 20),
        ("all-of", "openai-strict", 20),
        ("all-of", "anthropic", 20),
        ("unevaluated", "anthropic", 20),
        ("optional", "gemini-openapi", 20),
        ("integer-enum", "gemini-openapi", 30),
        ("intersected-enums", "anthropic", 20),
        ("disjoint-enums", "openai-strict", 20),
        ("bounded-enums", "openai-strict", 110),
        ("definitions", "openai-strict", 110),
        ("components", "openai-strict", 110),
    ],
)
def test_each_further_part_adds_as_much_work(axis, target, size, monkeypatch):
    monkeypatch.setattr(limits, "EXPLAINING_SECONDS", 1000)  # counting is slow
    make, _ = AXES[axis]
    use(make(size), target, "warm_up")
    one_part, two, three = (lines_run(use, make(size * n), target, f"act_{n}") for n in (1, 2, 3))
    assert three - two <= 1.05 * (two - one_part)


@pytest.mark.slow
def test_the_patch_for_one_long_tool_takes_work_in_step_with_it(cli, write):
    def patch(size):
        types = {f"name_{n}": {"type": "string" if n % 2 else "str"} for n in range(size)}
        write("tool.json", {"name": "act", "input_schema": record(types, [])})
        lines = cli("check", "--diff", "tool.json").stdout.splitlines()
        assert [line[1:].strip() for line in lines if line[:2] in ("- ", "+ ")] == [
            '"type": "str"',
            '"type": "string"',
        ] * (size // 2)

    patch(2)
    small, medium, large = (lines_run(patch, size) for size in (400, 800, 1200))
    assert large - medium <= 1.05 * (medium - small)


def test_constants_with_a_format_need_no_validator(monkeypatch):
    monkeypatch.delattr("schemalint.downgrade.rewrites.literals.validators")
    node = {"type": "integer", "format": "int32", "oneOf": [{"const": 1}, {"const": 2}]}
    toolset = schemalint.Toolset(
        {"name": "a", "parameters": one(node, 1, 3).schema}, "openai-strict"
    )
    assert toolset.tools[0]["function"]["parameters"]["properties"]["value"]["enum"] == [1, 2]


def test_a_node_stands_alone_with_only_the_definitions_that_it_reaches():
    definitions = {"a": record({"b": {"$ref": "#/$defs/b"}}), "b": TEXT, "c": TEXT}
    whole = standalone({"$ref": "#/$defs/a"}, definitions)
    assert set(whole["$defs"]["root"]["$defs"]) == {"a", "b", "schemalint:node"}


def test_the_index_leaves_out_only_branches_that_cannot_fit():
    index = BranchIndex([{"kind": ["a"]}, {"kind": [1, 2]}, {"other": None}, {}, {"kind": [[1]]}])
    assert index.for_object({"kind": "a"}) == [0, 3, 4]
    assert index.for_object({"kind": 2.0, "other": {}}) == [1, 2, 3, 4]
    assert index.for_object({"kind": [1]}) == [0, 1, 3, 4]
    assert index.for_keys({"kind": ["b"]}, others=True) == [2, 3, 4]


def test_members_are_compared_as_json():
    ours = [1, True, 0, [1], [True], {"a": 1, "b": 2}, "True"]
    assert common_members(ours, [1.0, False, [True], {"b": 2, "a": 1}]) == [1, [True], ours[5]]
