import json

import pytest
from click.testing import CliRunner

from schemalint import Toolset, __version__, prepare
from schemalint.cli import main
from schemalint.linting.engine import rule_names
from tests.support import INTEGER, STRING, obj, tool
from tests.wire.replies import APIS, whole

FIND = tool(obj(["q"], q=STRING, n=INTEGER), "find")


def test_convert_prints_the_tools_and_lists_the_changes(write, cli):
    write("find.json", FIND)
    result = cli("convert", "find.json", "-t", "openai-strict")
    assert json.loads(result.stdout) == Toolset(FIND, "openai-strict").tools
    assert "narrowed: find: closed the object" in result.stderr
    cli("convert", "find.json", "-t", "openai-strict", "-o", "out.json")
    assert cli("check", "out.json").exit_code == 0


@pytest.mark.parametrize("output", ["./tools/find.json", "tools/part.json"])
def test_convert_never_overwrites_an_input(write, cli, output):
    paths = [
        write("tools/find.json", tool(obj(a={"$ref": "part.json"}))),
        write("tools/part.json", STRING),
    ]
    before = [path.read_bytes() for path in paths]
    result = cli("convert", "tools/find.json", "-t", "openai", "-o", output)
    assert result.exit_code == 2 and "is an input" in result.stderr
    assert [path.read_bytes() for path in paths] == before


def test_convert_fails_without_writing(write, cli):
    path = write("bad.json", tool(obj(a={"$ref": "#/nowhere"})))
    result = cli("convert", "bad.json", "-t", "openai", "-o", "out.json")
    assert result.exit_code == 1 and "/properties/a" in result.stderr
    assert not path.with_name("out.json").exists()


@pytest.mark.parametrize(
    ("text", "options", "status"),
    [('{"q": "x"}', (), 0), ("{\n}", (), 1), ('{"q": "x", "n": null}', ("-t", "openai-strict"), 0)],
)
def test_validate_one_set_of_arguments(write, cli, text, options, status):
    write("find.json", FIND)
    assert (
        cli("validate", "find.json", "-", "--tool", "find", *options, input=text).exit_code
        == status
    )


@pytest.mark.parametrize("api", APIS)
def test_validate_a_saved_reply(write, cli, api):
    write("find.json", FIND)
    write(
        "reply.json",
        json.dumps(whole(api, [("c1", "find", {"q": "x"})]), indent=1).encode("utf-16"),
    )
    [call] = json.loads(cli("validate", "find.json", "reply.json", "--format", "json").stdout)[
        "calls"
    ]
    assert (call["id"], call["arguments"]) == ("c1", {"q": "x"})


def test_validate_a_log_counts_failures_by_tool_and_cause(write, cli):
    write("find.json", FIND)
    lines = [{"name": "find", "arguments": a} for a in ({"q": "x"}, "{}", {}, {"q": "x", "n": "1"})]
    write("log.jsonl", "\r\n".join([*map(json.dumps, lines), "", "{oops"]))
    result = cli("validate", "find.json", "log.jsonl")
    assert result.exit_code == 2 and "log.jsonl:6: unreadable" in result.stdout
    assert result.stdout.endswith(
        "        2  find  required\nChecked 4 calls: 1 valid, 1 repaired, 2 invalid, 1 unreadable.\n"
    )


def test_the_reference_commands(cli):
    assert cli("--version").stdout == f"schemalint {__version__}\n"
    assert "gemini-openapi" in cli("targets").stdout
    assert len(cli("rules").stdout.splitlines()) == len(rule_names())
    assert all("Evidence" in cli("explain", rule).stdout for rule in rule_names())
    assert 'did you mean "open-object"' in cli("explain", "open-objec").stderr


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("check -t openai,anthropic-s", "plain,openai,anthropic-strict"),
        ("convert -t al", "plain,all"),
        ("convert --api openai-r", "plain,openai-responses"),
        ("check --select open-o", "plain,open-object"),
        ("explain open-o", "plain,open-object"),
        ("check too", "file,too"),
        ("compat --config sch", "file,sch"),
    ],
)
def test_completion_in_the_shell(words, expected):
    line = {"COMP_WORDS": f"schemalint {words}", "COMP_CWORD": str(len(words.split()))}
    environment = line | {"_SCHEMALINT_COMPLETE": "bash_complete"}
    result = CliRunner().invoke(main, env=environment, prog_name="schemalint")
    assert result.stdout.splitlines()[0] == expected


@pytest.mark.parametrize(
    "given",
    [("-t", "openai-strict,anthropic-strict"), ("-t", "openai-strict", "-t", "anthropic-strict")],
)
def test_convert_suits_every_target_that_it_is_given(write, cli, given):
    write("find.json", tool(obj(n=INTEGER | {"minimum": 1})))
    assert cli("convert", "find.json", *given, "-o", "out.json").exit_code == 0
    assert cli("check", "out.json", *given).exit_code == 0


BODY = {
    "model": "gpt-5",
    "messages": [{"role": "user", "content": "上海?"}],
    "seed": 10**30,
    "tools": [{"type": "function", "function": {"name": "a.b", "parameters": obj(n=INTEGER)}}],
    "tool_choice": {"type": "function", "function": {"name": "a.b"}},
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "answer", "strict": True, "schema": obj(q=STRING)},
    },
}


@pytest.mark.parametrize("target", [None, "openai-strict"])
def test_convert_prints_a_whole_request_as_prepare_gives_it(write, cli, target):
    write("body.json", BODY)
    result = cli("convert", "body.json", "--request", *["-t", target] * bool(target))
    printed = json.loads(result.stdout)
    assert printed == prepare(BODY, target).request
    assert (printed["seed"], printed["tool_choice"]["function"]["name"]) == (10**30, "a_b")
    assert "narrowed: answer" in result.stderr
    assert cli("check", "-", input=result.stdout).exit_code == 0


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (BODY, [], "name the targets with -t"),
        (BODY, ["--request", "-o", "a.json"], "is an input"),
        (FIND, ["--request"], "for tools alone, leave it out"),
        ({"custom_id": "1", "body": BODY}, ["--request"], "found a batch"),
        (BODY | {"tools": []}, ["-t", "openai"], "to convert an output schema, use --request"),
    ],
)
def test_convert_says_what_it_needs(write, cli, content, options, message):
    write("a.json", content)
    result = cli("convert", "a.json", *options)
    assert (result.exit_code, result.stdout) == (2, "") and message in result.stderr


def test_a_whole_request_takes_in_what_it_refers_to_in_other_files(write, cli):
    write("parts.json", {"$defs": {"Count": INTEGER | {"minimum": 1}}})
    body = json.loads(json.dumps(BODY))
    count = {"$ref": "parts.json#/$defs/Count"}
    body["tools"][0]["function"]["parameters"] = obj(n=count)
    body["response_format"]["json_schema"]["schema"] = obj(["q"], q=count)
    write("body.json", body)
    result = cli("convert", "body.json", "--request")
    assert result.stdout.count('"minimum": 1') == result.stderr.count("bundled parts.json") == 2
    assert "parts.json" not in result.stdout
    assert cli("check", "-", input=result.stdout).exit_code == 0


def test_plain_convert_says_how_to_keep_an_output_schema(write, cli):
    write("a.json", BODY)
    result = cli("convert", "a.json", "-t", "openai")
    assert result.exit_code == 0 and "use --request" in result.stderr
