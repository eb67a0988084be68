import codecs
import json

import pytest

from schemalint import Toolset
from schemalint.errors import InputError
from schemalint.files.parsing import parse_text
from schemalint.jsondata import to_pointer
from tests.support import STRING, obj, tool

JSON = '{\n  "name": "act",\n  "description": "上海😀", "input_schema": {"type": "object",\n\t"properties": {"a/b": {"type": "int"}}}\n}\n'
YAML = "# 上海😀\nname: act\ninput_schema:\n  type: object\n  properties:\n    名: {title: 😀, type: int}\n"


@pytest.mark.parametrize(
    ("name", "text", "place"), [("a.JSON", JSON, (4, 25)), ("a.Yml", YAML, (6, 19))]
)
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_positions_count_characters_however_the_file_is_saved(
    write, findings, name, text, place, newline, encoding
):
    write(name, text.replace("\n", newline).encode(encoding))
    [finding] = findings("-t", "openai")
    assert (finding["file"], finding["line"], finding["column"]) == (name, *place)


def test_yaml_reads_as_the_json_it_stands_for():
    text = "on: [on, no, 2024-01-01, 1e3, 010, 0x1f, ~, true, '1', !!str 2, 1_000]\n1: &a {k: 1}\nb: {<<: *a, j: *a}"
    assert parse_text(text, "a.yaml").value == {
        "on": ["on", "no", "2024-01-01", 1000.0, "010", 31, None, True, "1", "2", "1_000"],
        "1": {"k": 1},
        "b": {"k": 1, "j": {"k": 1}},
    }


def test_a_merged_key_may_be_overridden_but_not_repeated():
    assert parse_text("a: &a {k: 1}\nb: {<<: *a, k: 2}", "a.yaml").duplicates == []
    assert [p for p, _ in parse_text("a:\n- {k: , k: 2}", "a.yaml").duplicates] == ["/a/0/k"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{\n"é": 1,}', "a.json:2:8: not valid JSON: trailing comma"),
        ("a.json", "// note\n{}", "a.json:1:1: .*no comments"),
        ("a.json", '{"a":\xa01}', "a.json:1:6: .*no-break space"),
        ("a.yaml", "```yaml\na: 1\n```", "a.yaml:1:1: .*Markdown fence"),
        ("a.jsonl", '{}\n\n{"a" 1}', "a.jsonl:3:6: "),
        ("a.yaml", "a:\n\tb: 1", "a.yaml:2:1: .*a tab"),
        ("a.yaml", "a: !!python/object:os.system x", "a.yaml:1:4: .*no meaning in JSON"),
        ("a.yaml", "a: &x [*x]", "a.yaml:1:8: .*alias"),
    ],
)
def test_what_does_not_parse_says_where(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_text(text, name)


def test_json_lines_hold_tools_or_requests(write, findings):
    write("tools.jsonl", "\n".join(json.dumps(tool(obj())) for _ in range(2)))
    write(
        "requests.jsonl",
        "\n".join(json.dumps({"tools": [tool(obj(), n)]}) for n in ("a", "a", "a.b")),
    )
    found = [(f["file"], f["line"], f["rule"]) for f in findings("-t", "anthropic")]
    assert found == [("requests.jsonl", 3, "invalid-name"), ("tools.jsonl", 2, "duplicate-name")]


@pytest.mark.parametrize("text", [JSON, YAML, "\n".join([json.dumps(json.loads(JSON))] * 2)])
def test_standard_input(cli, text):
    result = cli("check", "-", input=codecs.BOM_UTF8 + text.encode())
    assert result.exit_code == 1 and "<stdin>:" in result.stdout


def test_a_walk_skips_what_is_not_tools_and_goes_on_past_what_is_broken(write, cli):
    for hidden in (".git/a.json", "node_modules/a.json"):
        write(hidden, "broken")
    write(
        "package.json", {"name": "app", "version": "1", "description": "An app", "type": "module"}
    )
    write("ci.yaml", "name: CI\non: push\nparameters: {a: 1}")
    write("tsconfig.json", "// comments\n{}")
    write("plugin.json", {"name": "My plugin", "description": "Not a tool"})
    write("good.json", tool(obj()))
    result = cli("check")
    assert result.exit_code == 0 and "Skipped 4 files" in result.stdout
    write("bad.json", {"name": "b", "input_shema": obj()})
    result = cli("check")
    assert (
        result.exit_code == 2
        and "bad.json:3:3" in result.stderr
        and "1 tool in 1 file" in result.stdout
    )


@pytest.mark.parametrize("path", [".", "missing.json", "package.json", "none.json"])
def test_checking_nothing_is_exit_2(write, cli, path):
    write("none.json", {"tools": []})
    write("package.json", {"name": "app", "version": "1"})
    assert cli("check", path).exit_code == 2


def test_a_fault_in_a_shared_file_is_reported_once_and_there(write, findings):
    write("shared.json", {"type": "array"})
    for name in "ab":
        write(f"{name}.json", tool(obj(x={"$ref": "shared.json"}), name))
    found = [(f["file"], f["rule"]) for f in findings("-t", "openai") if f["severity"] == "error"]
    assert found == [("shared.json", "array-without-items")]


def test_one_request_counts_across_files(write, findings):
    for name in "ab":
        write(f"{name}/tool.json", tool(obj(q=STRING)))
    assert findings("-t", "anthropic") == []
    [finding] = findings("-t", "anthropic", "--one-request")
    assert (finding["rule"], finding["file"], finding["line"]) == (
        "duplicate-name",
        "b/tool.json",
        2,
    )


def test_a_toolset_outlives_its_files_and_the_current_folder(write, monkeypatch):
    shared = write("counts.json", {"type": "object", "additionalProperties": {"type": "integer"}})
    toolset = Toolset(write("t.json", tool(obj(x={"$ref": "counts.json"}))), "openai-strict")
    shared.unlink()
    monkeypatch.chdir(write("elsewhere/empty", "").parent)
    call = toolset.validate("act", {"x": [{"key": "k", "value": 1}]})
    assert call.arguments == {"x": {"k": 1}}


@pytest.mark.parametrize("ascii_only", [True, False])
@pytest.mark.parametrize("separators", [(",", ":"), (" ,\r\n\t", " : ")])
def test_each_members_place_holds_its_key_and_value(ascii_only, separators):
    value = {'上"海': {"😀": "}é,", "a/b~": [{"": 1e300}, [10**30]], "\\": {}}, "z": None}
    text = f" {json.dumps(value, ensure_ascii=ascii_only, separators=separators)}\n"
    document, pending = parse_text(text, "a.json"), [((), value)]
    for steps, inner in pending:
        span = document.span(to_pointer(steps))
        assert json.loads(text[span.start : span.end]) == inner
        if steps and type(steps[-1]) is str:
            assert json.loads(text[span.key_start : span.key_end]) == steps[-1]
        if type(inner) in (dict, list):
            members = inner.items() if type(inner) is dict else enumerate(inner)
            pending += [((*steps, key), member) for key, member in members]
    assert len(pending) == 10


def test_a_batch_is_a_request_a_line(write, findings):
    bodies = [{"model": "m", "messages": [], "tools": [tool(obj(), name)]} for name in ("a", "a.b")]
    write("batch.jsonl", "\n".join(json.dumps({"custom_id": "1", "params": b}) for b in bodies))
    assert [(f["line"], f["path"]) for f in findings()] == [(2, "/1/params/tools/0/name")]
