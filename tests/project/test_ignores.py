import pytest

from schemalint.targets import target_names
from tests.support import INTEGER, closed, obj, tool

TARGETS = ("-t", "anthropic-strict", "-t", "gemini-openapi")
BOTH = ["anthropic-strict", "gemini-openapi"]


@pytest.fixture(autouse=True)
def bounded(write):
    write("a.json", tool(closed(n=INTEGER | {"minimum": 1, "multipleOf": 2})))


def seen(found):
    return {f["keyword"]: f["targets"] for f in found}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--ignore", "*:minimum,*:additionalProperties"], {"multipleOf": BOTH}),
        (["--ignore", "*@anthropic-*"], {"multipleOf": BOTH[1:], "additionalProperties": BOTH[1:]}),
        (["--select", "unsupported-keyword:multipleOf@anthropic-strict"], {"multipleOf": BOTH[:1]}),
        (["--select", "*:multipleOf", "--ignore", "*@gemini-openapi"], {"multipleOf": BOTH[:1]}),
        (["--select", "open-object"], {}),
    ],
)
def test_a_selector_names_a_rule_a_keyword_or_a_target(findings, options, expected):
    assert seen(findings(*TARGETS, *options)) == expected


def test_a_message_names_only_the_targets_that_are_left(write, findings):
    write("a.json", tool(obj(a={"type": "string", "format": "x", "pattern": "(?=a)", "not": {}})))

    def told(*options):
        return {(f["rule"], f["keyword"], f["message"]) for f in findings("--notes", *options)}

    for name in target_names():
        assert told("-t", "all", "--select", f"*@{name}") >= told("-t", name)
    two = told("-t", "all", "--select", "*@openai,*@anthropic-strict")
    assert two >= told("-t", "anthropic-strict,openai")


def test_a_flaw_names_no_target_once_those_that_may_refuse_it_are_ignored(write, findings):
    write("a.json", tool(obj(a={"type": "any"})))
    [finding] = findings("-t", "groq,ollama", "--select", "invalid-schema@ollama")
    assert finding["message"] == 'found "type": "any"'


@pytest.mark.parametrize("name", ["acme and co", "acme, inc", "who may refuse", "acme may"])
def test_a_targets_name_may_read_like_part_of_a_message(write, findings, name):
    write(f"{name}.toml", 'extends = "anthropic-strict"')
    targets = ("-t", f"{name}.toml", *TARGETS, "--select", "*:multipleOf")

    def told(ignored):
        [finding] = findings(*targets, "--ignore", ignored)
        return finding["message"].removesuffix(' "multipleOf"')

    assert told("*@gemini-openapi") == f"{name} and anthropic-strict refuse"
    assert told("*@*-*") == f"{name} refuses"
    assert told(f"*@{name[:3]}*") == "anthropic-strict and gemini-openapi refuse"


def test_the_config_takes_the_same_selectors_and_reports_unused_ones(write, cli, findings):
    write(
        "schemalint.toml",
        """targets = ["anthropic-strict"]
        ignore = ["unsupported-keyword:maximum"]
        per-tool-ignores = { act = ["unsupported-keyword:minimum@anthropic-strict"] }""",
    )
    assert seen(findings()) == {"multipleOf": BOTH[:1]}
    assert cli("check").stderr == 'unused ignore: "unsupported-keyword:maximum"\n'


@pytest.mark.parametrize(
    ("text", "meant"), [("open-objet:x", "open-object"), ("*@gemni", "gemini"), ("", "rule")]
)
def test_a_wrong_selector_is_an_error(cli, text, meant):
    result = cli("check", "--select", text)
    assert result.exit_code == 2 and meant in result.stderr


@pytest.mark.parametrize("narrowing", [("--select", "invalid-name"), ("--ignore", "*:minimum")])
def test_a_narrowed_run_leaves_the_rest_of_the_baseline(write, cli, narrowing):
    write("schemalint.toml", 'targets = ["anthropic-strict"]')
    path = write("b.json", tool(obj(), "a.b")).with_name("schemalint-baseline.json")
    cli("check", "--update-baseline")
    before = path.read_text()
    assert cli("check", *narrowing).stderr == ""
    cli("check", *narrowing, "--update-baseline")
    assert path.read_text() == before
