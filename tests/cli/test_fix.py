import json
import os
import random

import jsonschema
import pytest
import yaml

from schemalint.files.parsing import parse_text
from tests.generate import Schemas, candidate
from tests.support import INTEGER, STRING, obj, tool

BEFORE = """# The head
name: act
input_schema:
    type: object   # stays
    $defs:
        # About places
        Place:
            type: string  # a room
    properties:
        at:
            $ref: '#/$defs/Place'  # where
            description: |
                Two
                lines
        count:
            type: int
            required: true
        tags: {type: array}
"""
AFTER = """# The head
name: act
input_schema:
    type: object   # stays
    # About places
    # a room
    properties:
        at:
            type: string  # where
            description: |
                Two
                lines
        count:
            type: integer
        tags: {type: array, "items": {}}
    required:
        - count
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_keeps_comments_layout_and_encoding(write, cli, newline, encoding):
    path = write("act.yaml", BEFORE.replace("\n", newline).encode(encoding))
    path.chmod(0o640)
    assert cli("check", "--fix").exit_code == 0
    assert path.read_bytes() == AFTER.replace("\n", newline).encode(encoding)
    assert path.stat().st_mode & 0o777 == 0o640 and os.listdir() == ["act.yaml"]


@pytest.mark.parametrize("indent", [None, 4, "\t"])
def test_json_keeps_its_layout(write, cli, indent):
    before = obj(a={"$ref": "#/$defs/A", "title": "A"}) | {"$defs": {"A": obj(b={"type": "list"})}}
    after = obj(a=obj(b={"type": "array", "items": {}}) | {"title": "A"})
    path = write("act.json", json.dumps(tool(before), indent=indent))
    cli("check", "--fix")
    assert path.read_text() == json.dumps(tool(after), indent=indent)


def test_diff_writes_nothing(write, cli):
    path = write("act.yaml", BEFORE)
    assert "-            type: int\n" in cli("check", "--diff").stdout
    assert path.read_text() == BEFORE


def test_a_tuple_is_respelt_together_with_its_draft(write, cli):
    draft_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
    path = write(
        "a.json", obj(a={"items": [STRING]}, b={"$ref": "#/properties/a/items/0"}) | draft_7
    )
    assert cli("check", "a.json", "--fix", "-t", "anthropic").exit_code == 0
    fixed = json.loads(path.read_text())
    assert "2020-12" in fixed["$schema"]
    assert fixed["properties"]["b"] == {"$ref": "#/properties/a/prefixItems/0"}


def test_what_would_change_meaning_is_left_to_convert(write, cli):
    path = write("a.json", tool(obj(n=INTEGER | {"minimum": 1})))
    before = path.read_text()
    result = cli("check", "--fix", "-t", "anthropic-strict")
    assert path.read_text() == before and "schemalint convert" in result.stdout


@pytest.mark.parametrize("tail", [', "title": "a", "title": "b"}', ","])
def test_a_file_that_is_not_read_whole_is_not_written(write, cli, tail):
    text = json.dumps(obj(n={"type": "int"}))[:-1] + tail
    path = write("a.json", text)
    assert cli("check", "a.json", "--fix").exit_code != 0 and path.read_text() == text


def test_definitions_that_another_file_uses_stay(write, cli):
    path = write("a.json", tool(obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": STRING}}))
    write("b.json", tool(obj(a={"$ref": "a.json#/input_schema/$defs/A"}), "b"))
    cli("check", "--fix")
    assert json.loads(path.read_text())["input_schema"]["$defs"] == {"A": STRING}


@pytest.mark.parametrize(
    ("failure", "status"), [(OSError(28, "No space left"), 2), (KeyboardInterrupt(), 130)]
)
def test_a_full_disk_or_an_interrupt_leaves_the_original(write, cli, monkeypatch, failure, status):
    def fail(descriptor):
        raise failure

    path = write("act.yaml", BEFORE)
    monkeypatch.setattr(os, "fsync", fail)
    assert cli("check", "--fix").exit_code == status
    assert path.read_text() == BEFORE and os.listdir() == ["act.yaml"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_fixes_keep_the_valid_values(write, cli, name):
    for seed in range(80):
        rng = random.Random(seed)
        schema = json.loads(json.dumps(Schemas(rng).root()))
        text = json.dumps(schema, indent=rng.choice([None, 2]))
        if name == "a.yaml":
            text = yaml.safe_dump(
                schema, default_flow_style=rng.choice([None, False]), sort_keys=False
            )
        path = write(name, text)
        result = cli("check", name, "--fix", "-t", "openai", "-t", "gemini")
        assert "exact edit" not in result.stderr, seed
        fixed = parse_text(path.read_text(encoding="utf-8"), name).value
        if "circular-reference" not in result.stdout:
            old, new = map(jsonschema.Draft202012Validator, (schema, fixed))
            for value in (candidate(rng, schema, schema) for _ in range(5)):
                assert old.is_valid(value) == new.is_valid(value), seed


WITH_DEFINITION = tool(obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": STRING, "B": INTEGER}})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("other/b.json", '{"$ref": "..\\/tools\\/a%20b.json#/input_schema/$defs/A"}'),
        (".hidden/api.yaml", "x: !Tag\n  $ref: >-\n    ../tools/a%20b.json#/input_schema/$defs/A"),
        ("b.yaml", "{$ref: 'https://example.com/a%20b.json#/input_schema/$defs/A'}"),
    ],
)
def test_fixing_one_file_keeps_what_any_other_in_the_repository_uses(
    write, cli, monkeypatch, name, text
):
    write(".git/HEAD", "")
    write(name, text)
    path = write("tools/a b.json", WITH_DEFINITION).resolve()
    monkeypatch.chdir("tools")
    cli("check", "a b.json", "--fix", "-t", "openai")
    schema = json.loads(path.read_text())["input_schema"]
    assert schema["properties"]["a"] == STRING and schema["$defs"]["A"] == STRING


def test_a_tuple_that_another_file_refers_into_stays_and_is_not_promised(write, cli):
    path = write("a.json", tool(obj(a={"type": "array", "items": [STRING]})))
    write("b.json", tool(obj(b={"$ref": "a.json#/input_schema/properties/a/items/0"}), "b"))
    before = path.read_text()
    result = cli("check", "a.json", "--fix", "-t", "anthropic")
    assert path.read_text() == before and "a.json: not fixed" in result.stderr
    assert result.exit_code == 1 and "--fix" not in result.stdout


def test_hard_and_symbolic_links_stay(write, cli):
    path = write("act.yaml", BEFORE)
    os.link(path, "hard.txt")
    os.symlink("act.yaml", "soft.yaml")
    cli("check", "soft.yaml", "--fix")
    assert os.path.islink("soft.yaml") and path.samefile("hard.txt") and path.read_text() == AFTER


def test_a_failed_write_to_a_linked_file_is_undone(write, cli, monkeypatch):
    outcomes = iter([None, OSError(28, "No space left"), None])

    def sync(descriptor):
        if failure := next(outcomes):
            raise failure

    os.link(path := write("act.yaml", BEFORE), "hard.txt")
    monkeypatch.setattr(os, "fsync", sync)
    assert cli("check", "--fix").exit_code == 2 and path.read_text() == BEFORE


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("may_change_owner", [True, False])
def test_the_owner_stays(write, cli, monkeypatch, may_change_owner):
    def refuse(*arguments):
        raise PermissionError

    os.chown(path := write("act.yaml", BEFORE), 1234, 5678)
    if not may_change_owner:
        monkeypatch.setattr(os, "chown", refuse)
    cli("check", "--fix")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (1234, 5678, AFTER)


def test_only_the_selected_rules_are_fixed(write, cli):
    path = write("a.json", tool(obj(n={"type": "int"}, tags={"type": "array"})))
    cli("check", "--fix", "--select", "invalid-schema")
    assert json.loads(path.read_text()) == tool(obj(n=INTEGER, tags={"type": "array"}))


def test_fix_is_promised_only_for_what_it_can_write(write, cli):
    fixable = tool(obj(n={"type": "int"}))
    write("a.json", fixable)
    write("fixable_tools.py", f"TOOLS = [{fixable!r}]")
    assert "(--fix does this)" in cli("check", "a.json").stdout
    assert "--fix" not in cli("check", "-", input=json.dumps(fixable)).stdout
    assert "--fix" not in cli("check", "fixable_tools.py:TOOLS").stdout
    write("schemalint.toml", 'severity = { invalid-schema = "note" }')
    assert "--fix" not in cli("check", "a.json", "--notes").stdout
