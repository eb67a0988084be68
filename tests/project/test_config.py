import json
import shutil

import pytest

from tests.support import ROOT, STRING, obj, tool

BAD_NAME = tool(obj(), "a.b")


def rules(found):
    return [(finding["rule"], finding["severity"]) for finding in found]


@pytest.mark.parametrize(
    ("name", "head"), [("schemalint.toml", ""), ("pyproject.toml", "[tool.schemalint]\n")]
)
def test_config_is_found_upward_and_flags_override_it(write, findings, monkeypatch, name, head):
    write(name, "\ufeff" + head + 'targets = ["bedrock"]\npaths = ["tools"]\nexclude = ["old*"]\n')
    for path in ("tools/a.json", "tools/older/b.json", "other/c.json"):
        write(path, BAD_NAME)
    monkeypatch.chdir("other")
    assert [(f["file"], f["targets"]) for f in findings()] == [("../tools/a.json", ["bedrock"])]
    assert [(f["file"], f["targets"]) for f in findings("c.json", "-t", "openai")] == [
        ("c.json", ["openai"])
    ]


def test_severities_ignores_and_unused_ignores(write, cli, findings):
    write(
        "schemalint.toml",
        """severity = { invalid-name = "warning" }
        per-path-ignores = { "legacy/**" = ["*"], "gone/" = ["*"] }
        per-tool-ignores = { "old.*" = ["invalid-name"] }""",
    )
    write("legacy/a.json", BAD_NAME)
    write("new.json", [BAD_NAME, tool(obj(), "old.one")])
    assert rules(findings()) == [("invalid-name", "warning")]
    assert findings("--ignore", "invalid-name") == []
    assert cli("check").stderr == 'unused ignore: "*" for the path "gone/"\n'
    assert (cli("check").exit_code, cli("check", "--fail-on", "warning").exit_code) == (0, 1)


def test_a_clients_prefix_counts_towards_a_names_length(write, findings):
    write("schemalint.toml", 'name-prefix = "mcp__server__"')
    write("a.json", tool(obj(), "a" * 60))
    assert rules(findings("-t", "bedrock")) == [("name-too-long", "error")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('target = ["openai"]', 'did you mean "targets"'),
        ('targets = ["antropic"]', 'did you mean "anthropic"'),
        ('ignore = ["open-objects"]', 'did you mean "open-object"'),
        ('targets = "openai"', "Expected `array`"),
        ("targets = [", "schemalint.toml"),
    ],
)
def test_a_wrong_setting_is_explained(write, cli, text, message):
    write("schemalint.toml", text)
    result = cli("check")
    assert result.exit_code == 2 and message in result.stderr


def test_a_teams_own_target_lints_and_converts(write, cli, findings):
    write("schemalint.toml", 'targets = ["gateway.toml"]')
    write(
        "gateway.toml",
        """extends = "openai"
        [facts]
        unsupported-keyword = [{ effect = "refused", values = ["maxLength"], grade = "R" }]
        invalid-name = [{ effect = "accepted", grade = "R" }]""",
    )
    write("a.json", tool(obj(q=STRING | {"maxLength": 5}), "a.b"))
    assert [f["message"] for f in findings()] == ['gateway refuses "maxLength"']
    assert "At most 5 characters." in cli("convert", "a.json", "-t", "gateway.toml").stdout


def test_an_error_needs_good_evidence(write, cli):
    write("x.toml", 'extends = "openai"\nfacts.open-object = [{ effect = "refused", grade = "P" }]')
    assert "too weak" in cli("check", "-t", "x.toml").stderr


def test_a_baseline_survives_reformatting_and_fails_only_on_what_is_new(write, cli, findings):
    write("schemalint.toml", 'targets = ["openai-strict"]')
    write("a.json", [tool(obj(q=STRING))])
    assert cli("check", "--update-baseline").exit_code == 0
    write(
        "a.json",
        json.dumps([tool(obj() | {"additionalProperties": False}, "new"), tool(obj(q=STRING))]),
    )
    assert cli("check").exit_code == 0
    write("a.json", [tool(obj(q=STRING, r=STRING) | {"additionalProperties": False})])
    assert rules(findings()) == [("optional-property", "error")]
    assert "stale baseline entry: open-object" in cli("check").stderr


def test_updating_for_some_files_or_targets_keeps_the_rest(write, cli):
    write("a.json", BAD_NAME)
    write("b.json", tool(obj(), "c.d"))
    cli("check", "--update-baseline")
    cli("check", "a.json", "--update-baseline")
    cli("check", "-t", "gemini", "--update-baseline")
    result = cli("check")
    assert (result.exit_code, result.stderr) == (
        0,
        "",
    ) and "2 findings in the baseline" in result.stdout


def test_format_1_is_still_read_and_a_newer_one_is_refused(write, cli):
    write("a.json", BAD_NAME)
    shutil.copy(ROOT / "tests/data/baseline-v1.json", "old.json")
    assert cli("check", "a.json", "--baseline", "old.json").exit_code == 0
    path = write("new.json", {"version": 2})
    result = cli("check", "a.json", "--baseline", "new.json", "--update-baseline")
    assert result.exit_code == 2 and json.loads(path.read_text()) == {"version": 2}
