import json
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support import ROOT, STRING, closed, obj, tool

HOSTILE = "x\x1b[2J\n::error::%0A</a>[b](http://c)|{0}\u202e"


@pytest.fixture
def hostile(write):
    write("a,b.json", tool(obj(**{HOSTILE: {"type": HOSTILE}}), HOSTILE))
    write("broken.json", "{")


def test_text(write, cli):
    write("fetch.json", tool(closed(link=STRING | {"format": "uri"}), "fetch_page"))
    assert cli("check", "-t", "openai-strict").stdout == (
        'error[unsupported-format]: openai-strict refuses format "uri"\n'
        "  --> fetch.json:9:9  (fetch_page, /properties/link)\n"
        "   |\n"
        ' 9 |         "format": "uri"\n'
        "   |         ^^^^^^^^\n"
        "   = help: remove it, or let `schemalint convert` move it to the description and check it"
        " on return\n\n"
        "openai-strict  1 error, 0 warnings, 0 notes\n"
        "Checked 1 tool in 1 file: 1 error, 0 warnings, 0 notes.\n"
    )


def test_an_excerpt_leaves_out_the_rest_of_a_minified_line(write, cli):
    body = {"key": "SECRET", "tools": [tool({"type": "object"}, "a.b")], "token": "SECRET"}
    write("request.json", json.dumps(body))
    assert '1 | … "name"\n' in cli("check").stdout and "SECRET" not in cli("check").stdout


def test_notes_are_counted_and_shown_on_request(write, cli):
    write("a.json", tool(obj(a=STRING | {"default": None})))
    assert "note[" not in cli("check").stdout and "1 note." in cli("check").stdout
    assert "note[invalid-default]" in cli("check", "--notes").stdout


@pytest.mark.usefixtures("hostile")
@pytest.mark.parametrize("form", ["text", "github", "junit"])
def test_a_tools_text_stays_text(cli, form):
    output = cli("check", "--format", form).stdout
    assert "\x1b" not in output and "\u202e" not in output and "\n::error::" not in output


@pytest.mark.usefixtures("hostile")
def test_github(cli):
    first, second, *_ = cli("check", "--format", "github").stdout.splitlines()
    assert first.startswith("::error file=broken.json,line=1,col=1::")
    assert second.startswith("::error file=a%2Cb.json,line=2,col=3,title=invalid-name::")
    assert "%250A" in second


@pytest.mark.usefixtures("hostile")
def test_junit(cli):
    suite = ElementTree.fromstring(cli("check", "--format", "junit").stdout_bytes).find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["2", "1", "1"]
    assert "</a>" in suite.find("testcase/failure").text


@pytest.mark.usefixtures("hostile")
def test_sarif(cli):
    log = json.loads(cli("check", "--format", "sarif").stdout)
    jsonschema.validate(log, json.loads((ROOT / "tests/data/sarif-2.1.0.json").read_bytes()))
    result = log["runs"][0]["results"][0]
    assert result["locations"][0]["physicalLocation"]["region"] == {
        "startLine": 2,
        "startColumn": 3,
        "endLine": 2,
        "endColumn": 9,
    }
    assert r"\[b\](http://c)|{{0}}" in result["message"]["text"]


def test_sarif_has_what_github_requires_and_paths_from_the_repository(write, cli, monkeypatch):
    def run():
        [run] = json.loads(cli("check", "--format", "sarif").stdout)["runs"]
        return run["tool"]["driver"]["rules"], run["results"]

    write(".git", "gitdir: elsewhere")
    path = write("sub/a b.json", tool(obj(), "a.b")).resolve()
    monkeypatch.chdir("sub")
    [rule], [result] = run()
    assert rule.keys() >= {"id", "shortDescription", "fullDescription", "help"}
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {
        "uri": "sub/a%20b.json"
    }
    assert "file=sub/a b.json," in cli("check", "--format", "github").stdout
    path.write_text("\n\n" + path.read_text())
    assert run()[1][0]["partialFingerprints"] == result["partialFingerprints"]


@pytest.mark.parametrize("form", ["text", "sarif", "github"])
def test_a_path_on_another_drive_is_reported_whole(write, cli, monkeypatch, form):
    def on_another_drive(*arguments):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    write("schemalint.toml", 'exclude = ["old"]\nignore = ["open-object"]')
    write("schemalint-baseline.json", {"version": 1, "findings": []})
    write("a.json", tool(obj(a={"$ref": "b.json"}), "a.b"))
    write("b.json", STRING)
    with monkeypatch.context() as windows:
        windows.setattr("os.path.relpath", on_another_drive)
        result = cli("check", "a.json", "--format", form)
    assert result.exit_code == 1 and "a.json" in result.stdout
