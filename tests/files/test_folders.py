import json
import sys

import pytest

from tests.support import STRING, obj, tool

GOOD, BAD = tool(obj(q=STRING)), tool(obj(), "a.b")
UNRELATED = {
    "stack.yaml": "Resources:\n  Bucket:\n    Properties:\n      Name: !Sub '${Env}-x'\n      Arn: !GetAtt A.B\n",
    "class.yaml": '{{- if .Values.on }}\nmetadata:\n  name: {{ include "x" . }}\nparameters:\n  type: gp2\n{{- end }}\n',
    "mkdocs.yml": "site_name: x\nemoji: !!python/name:material.emoji.twemoji\n",
    "serverless.yml": "functions:\n  hello:\n    name: x\n    role: !GetAtt Role.Arn\n",
    "turbo.json": '{\n  // tasks\n  "tasks": {},\n}',
    "flow.yaml": "{{ if .on }}\nspec:\n  name: x\n  parameters:\n    - name: {{ .a }}\n",
    "app.jsonl": '{"time": 1, "level": "info", "msg": "up"}\n{"time": 2, "lev',
    "template.json": '{"host": {{ host }}, "port": 1, "user": "me"}',
    "renovate.json5": "{extends: ['base']}",
}


@pytest.fixture
def skipped(cli):
    def run(*arguments):
        report = json.loads(cli("check", "--format", "json", "--show-skipped", *arguments).stdout)
        return {each["file"]: each["reason"] for each in report["skipped"]}

    return run


def test_a_bare_schema_is_a_tool_only_under_a_named_path(write, cli, skipped):
    write("tool.json", GOOD)
    path = write("app/config.schema.json", obj(port={"type": "int"}))
    before = path.read_text()
    assert cli("check", "--fix").exit_code == 0 and path.read_text() == before
    assert "only under a path that you name" in skipped()["app/config.schema.json"]
    assert cli("check", "app").exit_code == 1
    write("schemalint.toml", 'paths = ["app"]')
    assert cli("check").exit_code == 1


def test_a_walk_honours_gitignore(write, findings, skipped, monkeypatch):
    write(".git/HEAD", "")
    write(".gitignore", "\ufeffbuild/\r\n*.gen.json\r\n/top.json\r\n!\r\n[z-a]\r\nbad\\")
    write("src/.gitignore", "!kept.gen.json\nlocal.json")
    ignored = ["build/a.json", "src/build/a.json", "src/a.gen.json", "top.json", "src/local.json"]
    checked = ["local.json", "src/kept.gen.json", "src/top.json"]
    for index, name in enumerate(ignored + checked):
        write(name, tool(obj(), f"a.{index}"))
    assert [f["file"] for f in findings()] == checked
    assert skipped()["build/"] == skipped()["top.json"] == ".gitignore names it"
    assert [f["file"] for f in findings("build", "top.json")] == ["build/a.json", "top.json"]
    monkeypatch.chdir("src")
    assert [f["file"] for f in findings()] == ["kept.gen.json", "top.json"]


@pytest.mark.parametrize("name", UNRELATED)
def test_another_programs_dialect_is_skipped_unless_it_is_named(write, cli, skipped, name):
    write("tool.json", GOOD)
    write(name, UNRELATED[name])
    assert cli("check", ".").exit_code == 0 and "no sign of tools" in skipped(".")[name]
    assert cli("check", name).exit_code == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "name: act\ninput_schema: !include act.yaml\n"),
        ("a.yaml", "tools:\n  - name: act\n    description: a: b\n    parameters: {}\n"),
        ("a.yaml", "- type: function\n  function: {name: {{ x }} }\n"),
        ("a.yaml", "type: object\nproperties:\n\ta: {}\n"),
        ("a.json", '{"name": "act", // a comment\n"input_schema": {}}'),
        ("a.json", '{"name": "act", "descr'),
        ("a.json5", "{name: 'act', inputSchema: {type: 'object'}}"),
        ("a.json5", "{name: 'act', parameters: {type: 'object'}}"),
        ("a.jsonc", '{"name": "act", "input_schema": {}} /* never ends'),
        ("a.jsonl", "{}\n{"),
        ("a.json", '{"seed": 1, "top_p": 1, "stream": true, "tools": [{"na'),
        ("a.yaml", "name: a: b\nparameters:\n  type: object\n"),
    ],
)
def test_a_broken_tool_file_is_never_skipped(write, cli, name, text):
    write("tool.json", GOOD)
    write(name, text)
    result = cli("check", ".")
    assert result.exit_code == 2 and f"{name}:" in result.stderr


def test_json_with_comments_is_read_placed_and_fixed(write, cli, findings):
    text = """// Tools
    {"name": "act", /* 上海, "x": { */ "description": "See http://a/*b*/, ]",
     "input_schema": {"type": "object", "properties": {
        "n": {"type": "int",},  // a count
     },},}"""
    path = write("a.JSONC", text)
    assert [(f["line"], f["column"]) for f in findings("-t", "anthropic")] == [(4, 15)]
    assert '"See http://a/*b*/, ]"' in cli("convert", "-t", "anthropic").stdout
    assert cli("check", "--fix").exit_code == 0
    assert path.read_text(encoding="utf-8") == text.replace('"int"', '"integer"')


def test_a_folder_named_like_a_file_is_a_folder(write, findings):
    write("x.json/a.json", BAD)
    assert (
        [f["file"] for f in findings("x.json")]
        == [f["file"] for f in findings()]
        == ["x.json/a.json"]
    )


def test_what_was_skipped_is_counted_and_named_on_request(write, cli):
    write("tool.json", GOOD)
    write("package.json", {"name": "app", "version": "1"})
    write("node_modules/a.json", BAD)
    assert "Skipped 1 file; see --show-skipped." in cli("check").stdout
    lines = cli("check", "--show-skipped").stderr.splitlines()
    assert lines[0] == "skipped node_modules/: it holds dependencies"
    assert lines[1].startswith("skipped package.json: expected a tool")


def test_a_file_that_is_named_as_well_as_met_has_to_be_tools(write, cli):
    write("tool.json", GOOD)
    write("package.json", {"name": "app", "version": "1"})
    assert cli("check", ".", "package.json").exit_code == 2
    assert cli("check", "package.json", ".").exit_code == 2


@pytest.mark.parametrize(
    "content",
    [
        {"description": "Acts.", "parameters": obj(q=STRING)},
        {"tool": BAD},
        {"type": "function", "function": {"name": "a.b"}},
        {"messages": [{"role": "tool", "tool_call_id": "1", "content": "x"}]},
        {"name": "act", "input_schema": "act.json"},
        {"tools": {"a b": {"inputSchema": obj()}}},
        {"act": {"input_schema": obj()}, "version": 1},
        {"Name": "act", "Parameters": obj()},
        {"agent": {"tools": [GOOD, {"name": "b", "schema": obj()}]}},
        {"agent": {"tools": [GOOD, {"name": "a.b"}]}},
        {"agents": [{"name": "helper", "tools": [BAD]}]},
        [{"id": 1, "definition": {"toolSpec": {"name": "a.b", "inputSchema": {"json": obj()}}}}],
        {"act": {"description": "Acts.", "parameters": obj(q={"type": "int"})}},
        {"tools": {"act": {"description": "Acts.", "inputSchema": obj(q={"type": "int"})}}},
        {
            "custom_id": "1",
            "url": "/v1/chat/completions",
            "body": {"model": "m", "messages": [], "tools": [BAD]},
        },
    ],
)
def test_a_folder_never_passes_beside_tools_that_were_not_read(write, cli, content):
    write("tool.json", GOOD)
    write("other.jsonl" if "body" in content else "other.json", json.dumps(content))
    assert cli("check").exit_code != 0


@pytest.mark.parametrize(
    "content",
    [
        {"name": "build", "parameters": [{"name": "x", "type": "object"}]},
        {"name": "run 1", "parameters": {"rate": 0.1, "type": "adam"}},
        {"name": "Name", "description": "Description", "inputSchema": "Input schema"},
        [{"type": "function", "name": "pay", "inputs": [{"type": "address"}], "outputs": []}],
        {"openapi": "3.1.0", "components": {"examples": {"a": {"value": {"tools": [BAD]}}}}},
        {"greet": {"description": "Hi.", "parameters": {"properties": {"type": "string"}}}},
        {"$defs": {"inputSchema": obj()}},
        {"function": {"name": "my.lambda", "runtime": "node"}},
        [{"type": "function", "name": "<module>", "line": 3}],
        {"messages": [{"role": "human", "content": "Which tool?"}]},
    ],
)
def test_a_file_that_only_shares_words_with_tools_is_skipped(write, cli, skipped, content):
    write("tool.json", GOOD)
    write("other.json", content)
    assert cli("check").exit_code == 0 and list(skipped()) == ["other.json"]


def test_a_file_in_another_encoding_fails_only_if_it_shows_tools(write, cli):
    path = write("tool.json", GOOD).with_name("other.yaml")
    path.write_bytes("café: 1".encode("latin-1"))
    assert cli("check").exit_code == 0
    for encoding in ("latin-1", "utf-16-le"):
        path.write_bytes("name: café\ninput_schema: {}".encode(encoding))
        assert "save it as UTF-8" in cli("check").stderr


def test_tools_inside_other_data_are_checked_and_never_edited(write, cli, findings):
    write("package.json", {"name": "app", "contributes": {"languageModelTools": [GOOD]}})
    assert "Checked 1 tool in 1 file: 0 errors" in cli("check").stdout
    body = {"model": "m", "messages": [], "tools": [tool(obj(n={"type": "int"}))]}
    path = write("tape.json", {"calls": [{"sent": body}, {"one": BAD}]})
    before = path.read_text()
    assert {
        (f["path"], f["fixable"]) for f in findings("--select", "invalid-schema,invalid-name")
    } == {
        ("/calls/0/sent/tools/0/input_schema/properties/n/type", False),
        ("/calls/1/one/name", False),
    }
    assert cli("check", "--fix").exit_code == 1 and path.read_text() == before


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("form", ["text", "json", "sarif", "junit", "github"])
def test_a_name_that_is_not_utf_8_gets_a_message(write, cli, form):
    write("caf\udce9.json", BAD)
    write("other\udce9.json", {})
    result = cli("check", "--show-skipped", "--format", form)
    assert result.exit_code == 2 and "caf\\udce9.json: its name is not valid UTF-8" in result.stderr


def test_folders_past_the_limit_of_nesting(write, cli):
    write("d/" * 202 + "a.json", GOOD)
    assert "nested more than 200 deep" in cli("check").stderr


def test_a_folder_among_many_named_files(write, cli):
    names = [str(write(f"{n}.json", tool(obj(), f"t{n}"))) for n in range(250)]
    write("x.json/a.json", GOOD)
    assert "Checked 251 tools" in cli("check", *names, "x.json").stdout


def test_paths_are_short_from_a_subfolder_and_start_at_the_repository_from_outside(
    write, cli, findings, monkeypatch
):
    path = write("repo/tools/a.json", BAD)
    write("repo/.git/HEAD", "")
    write("repo/schemalint.toml", "")
    assert '"uri":"tools/a.json"' in cli("check", "repo", "--format", "sarif").stdout
    monkeypatch.chdir(path.parent)
    assert [f["file"] for f in findings()] == ["a.json"]
