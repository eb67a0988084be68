"""From a server's refusals to a target file."""

import tomllib
from datetime import date
from pathlib import Path

import pytest

import schemalint
from schemalint.commands.probe.samples import NO_VALUE, OTHER_VALUES, samples
from schemalint.linting.engine import Linter
from schemalint.linting.rules import all_rules
from schemalint.targets import target_from_text
from schemalint.wire.tools import Request
from tests.probe.mock import enforcing, error, refusing
from tests.support import INTEGER, STRING, closed, errors, obj, sent, tool

TOOLS = [
    tool(schema)
    for schema in [
        closed(a=STRING),
        obj(a=STRING),
        closed(a=STRING | {"format": "ulid"}, b=STRING | {"format": "email"}),
        closed(n=INTEGER | {"exclusiveMinimum": 3, "x-unit": "s"}),
        closed(a={"type": "array"}, b={"type": "array", "items": STRING, "minItems": 3}),
        closed(a={"description": "Anything."}, b={"type": ["integer", "null"]}),
        closed(**{"page[size]": INTEGER}),
        closed(a=STRING | {"pattern": "^(?=a)[a-z]+$"}),
        closed(a={"type": "object", "additionalProperties": INTEGER}),
    ]
] + [tool(closed(a=STRING), "books.find"), tool(closed(a=STRING), "a" * 100)]


@pytest.fixture
def learn(serve, probe):
    def run(judge, *arguments, status=0):
        result = probe(serve(judge), "--learn", "gateway.toml", *arguments)
        assert result.exit_code == status, result.output
        return result

    return run


def facts(rule):
    return tomllib.loads(Path("gateway.toml").read_text(encoding="utf-8"))["facts"].get(rule, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "arguments"),
    [
        ("openai-strict", []),
        ("anthropic-strict", ["-t", "anthropic-strict"]),
        ("gemini-openapi", ["-t", "gemini-openapi"]),
        ("bedrock", ["--api", "openai-responses"]),
        ("llguidance", []),
    ],
)
def test_it_learns_a_built_in_target(target, arguments, learn):
    learn(enforcing(target), *arguments)
    for each in TOOLS:
        assert set(errors([each], "gateway.toml")) == set(errors([each], target))
        assert errors(schemalint.Toolset([each], "gateway.toml").tools, target) == []


def test_the_file_has_evidence_and_every_command_uses_it(learn, cli, write):
    result = learn(refusing('"minimum"', "No minimum here."))
    assert "cannot see a keyword that is accepted and then ignored" in result.stdout
    accepted, refused = facts("unsupported-keyword")
    assert "maximum" in accepted["values"] and accepted["effect"] == "accepted"
    assert refused == {
        "effect": "refused",
        "grade": "R",
        "date": date.today().isoformat(),
        "source": "probe",
        "says": "No minimum here.",
        "values": ["minimum"],
    }
    write("t.json", tool(closed(n=INTEGER | {"minimum": 1})))
    assert 'gateway refuses "minimum"' in cli("check", "t.json", "-t", "gateway.toml").stdout
    assert '"minimum"' not in cli("convert", "t.json", "-t", "gateway.toml").stdout


def test_acceptance_lifts_the_bases_refusals_and_nothing_else(learn):
    learn(lambda seen: None, "-t", "openai")
    schema = closed(a={"type": "array"}, b={"type": "int"}, c=STRING | {"pattern": "^a$"})
    found = {(f.rule, f.severity) for f in schemalint.lint([tool(schema)], "gateway.toml")}
    assert found == {("invalid-schema", "warning"), ("unenforced-keyword", "warning")}
    strict = tool(closed(a=STRING | {"format": "uri"})) | {"strict": True}
    assert "format" not in sent(schemalint.Toolset([strict], "gateway.toml"))[1]["properties"]["a"]


@pytest.mark.slow
@pytest.mark.parametrize("limit", [1, 37, 128])
def test_it_measures_a_limit(limit, learn):
    learn(lambda seen: error("Too many.") if len(seen.body["tools"]) > limit else None)
    assert [fact["limit"] for fact in facts("too-many-tools")] == [limit]


def test_the_models_context_is_no_limit_on_tools(learn):
    full = error("This model's maximum context length is 4096 tokens.")
    learn(lambda seen: full if len(seen.tools) > 16_000 else None)
    assert [fact["effect"] for fact in facts("too-many-tools")] == ["accepted"]


def test_a_server_error_on_one_sample_is_no_fact(learn, waits):
    def judge(seen):
        return error("Oops", 500) if "multipleOf" in seen.tools else refusing("x-made-up")(seen)

    assert "no fact about unsupported-keyword (multipleOf)" in learn(judge, status=2).stderr
    schema = closed(a=INTEGER | {"multipleOf": 2}, b=INTEGER | {"x-unit": "s"})
    assert errors([tool(schema)], "gateway.toml") == [("unsupported-keyword", "/properties/b")]


@pytest.mark.slow
@pytest.mark.parametrize("trouble", [error("Oops", 500), error("Wait", 429), error("Suspended.")])
def test_a_failed_run_leaves_the_earlier_file(trouble, learn, waits):
    learn(refusing('"minimum"'))
    before, seen = Path("gateway.toml").read_bytes(), []
    learn(lambda one: seen.append(one) or (trouble if len(seen) > 40 else None), status=2)
    assert Path("gateway.toml").read_bytes() == before


def test_one_stray_refusal_is_no_fact(learn):
    seen = []
    learn(lambda one: seen.append(one) or (error("Hiccup.") if len(seen) == 9 else None), status=2)
    assert not Path("gateway.toml").exists()


CASES = [(c, value) for c in samples().cases for value in c.values]


@pytest.mark.parametrize(("cases", "value"), CASES, ids=[f"{c.rule}:{v}" for c, v in CASES])
def test_each_sample_breaks_its_rule(cases, value):
    values = "" if value in (NO_VALUE, OTHER_VALUES) else f', values = ["{value}"]'
    fact = f'{cases.rule} = [{{ effect = "refused", grade = "X"{values} }}]'
    target = target_from_text("t.toml", f'extends = "_base"\napi = "openai-chat"\n[facts]\n{fact}')
    found = Linter((target,)).lint(Request(cases.tools(cases.values[value], closed=True)))
    assert cases.rule in {finding.rule for finding in found if finding.severity == "error"}


def test_limits_and_spellings_are_for_rules_that_have_them():
    assert {all_rules()[limit.rule].measure for limit in samples().limits} == {"limit"}
    assert {all_rules()[spellings.rule].measure for spellings in samples().spellings} == {"pattern"}
