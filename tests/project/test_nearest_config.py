import json

import pytest

from tests.support import STRING, obj, tool

BAD_NAME = tool(obj(), "a.b")


def targets_by_file(found):
    return {finding["file"]: finding["targets"] for finding in found}


def test_each_file_gets_the_nearest_config(write, findings):
    write("schemalint.toml", 'targets = ["openai"]')
    write("sub/pyproject.toml", '[tool.schemalint]\ntargets = ["bedrock"]\nexclude = ["old"]')
    write("plain/pyproject.toml", '[project]\nname = "plain"')
    for path in ("a.json", "sub/deep/b.json", "sub/old/c.json", "plain/d.json"):
        write(path, BAD_NAME)
    expected = {"a.json": ["openai"], "plain/d.json": ["openai"], "sub/deep/b.json": ["bedrock"]}
    assert targets_by_file(findings()) == targets_by_file(findings(".")) == expected
    assert targets_by_file(findings("sub/deep/b.json")) == {"sub/deep/b.json": ["bedrock"]}
    assert targets_by_file(findings("sub", "-t", "anthropic")) == {"sub/deep/b.json": ["anthropic"]}


def test_a_chosen_config_stands_for_all(write, findings, cli):
    write("sub/schemalint.toml", 'targets = ["bedrock"]')
    write("ci/strict.toml", 'targets = ["anthropic"]\npaths = ["../sub"]')
    write("sub/a.json", tool(obj(a={"$ref": "../part.json"}), "a.b"))
    write("part.json", STRING)
    found = findings("--config", "ci/strict.toml", "--select", "invalid-name,dangling-reference")
    assert [(f["rule"], f["targets"]) for f in found] == [("invalid-name", ["anthropic"])]
    assert cli("convert", "--config", "ci/strict.toml", "-t", "openai").exit_code == 0
    assert "missing.toml: cannot read it" in cli("check", "--config", "missing.toml").stderr


def test_each_project_has_its_own_fail_on_and_baseline(write, cli, monkeypatch):
    write("a.json", tool(obj(a=STRING | {"pattern": "x"})))
    write("sub/b.json", tool(obj(a=STRING | {"pattern": "x"})))
    assert cli("check").exit_code == 0
    write("sub/schemalint.toml", 'fail-on = "warning"')
    assert cli("check").exit_code == 1
    assert 'failures="1"' in cli("check", "--format", "junit").stdout
    with monkeypatch.context() as inside:
        inside.chdir("sub")
        cli("check", "--update-baseline")
    assert cli("check").exit_code == 0


def test_a_subfolders_paths_apply_but_its_code_and_servers_are_not_run(write, cli):
    write(
        "sub/schemalint.toml", 'paths = ["tools", "app.py:TOOLS"]\nservers.x.command = "touch ran"'
    )
    path = write("sub/app.py", "open('ran', 'w')")
    write("sub/tools/bare.json", obj(a=STRING))
    write("sub/fixtures/bad.json", BAD_NAME)
    result = cli("check")
    assert result.exit_code == 2 and "1 tool in 1 file" in result.stdout
    assert result.stderr.count("did not check sub/app.py:TOOLS and the server x") == 1
    assert not list(path.parent.parent.rglob("ran"))


def test_one_conversion_cannot_follow_two_models(write, cli):
    for folder in "ab":
        write(f"{folder}/schemalint.toml", f'model = "gpt-{folder}"')
        write(f"{folder}/tool.json", tool(obj(), folder))
    assert "disagree; choose with --model" in cli("convert", "-t", "openai").stderr
    assert len(json.loads(cli("convert", "-t", "openai", "--model", "gpt-5").stdout)) == 2


@pytest.mark.parametrize(
    "text", ['[tool."schemalint"]\ntargets = ["xai"]', '[tool]\nschemalint = { targets = ["xai"] }']
)
def test_our_table_in_a_pyproject_may_have_any_spelling(write, cli, text):
    write("app/pyproject.toml", text)
    write("app/a.json", tool(obj()))
    assert cli("check").stdout.startswith("xai ")
