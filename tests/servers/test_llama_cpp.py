"""The llama-cpp target, with the real server as the judge."""

import json
import random

import pytest

import schemalint
from tests.generate import Schemas
from tests.schema import random_patterns
from tests.servers.programs import chat_tool
from tests.support import INTEGER, STRING, errors, obj, sent

LIST = {"type": "array", "items": STRING}
NODE = obj(next={"$ref": "#/$defs/Node"})


def matching(*patterns):
    return [STRING | {"pattern": pattern} for pattern in patterns]


PROPERTIES = {
    "refused": [
        *matching("^0x", "a$", r"^\p{L}$"),
        {"type": "int"},
        True,
        {"type": "array", "items": True},
        {"type": "array", "prefixItems": [STRING], "items": False},
        {"anyOf": [STRING, True]},
        INTEGER | {"maximum": 2**63},
        INTEGER | {"minimum": -(2**63), "maximum": 2**63 - 1},
        {"$ref": "#"},
        {"$ref": "#node"},
        {"$ref": "#/$defs/a~1b"},
        obj(**{"$ref": STRING}),
    ],
    "unconstrained": [
        *matching(r"^\d$", r"^\w$", r"^\s$", r"^\S$", r"^a\b$", r"^(a)\1$", r"^\/$", r"^\-$"),
        *matching(r"^[\d]$", r"^[a\-z]$", r"^[a\.]$", "^é+$", r"^\x41+$", "^a{2000}$", "^(a|)*$"),
        STRING | {"maxLength": 2000},
        STRING | {"minLength": 2000},
        LIST | {"maxItems": 1999},
        LIST | {"minItems": 2001},
        {"anyOf": []},
        obj(**{"page[size]": INTEGER}) | {"additionalProperties": True},
    ],
    "constrained": [
        *matching(r"^a\.b\$\^\n\x41\u0041$", "^(?:a|b)+?$", "^a{1999}$", r"^(?=\d)[0-9]$"),
        STRING | {"maxLength": 1999},
        STRING | {"maxLength": 5000, "pattern": "^a+$"},
        STRING | {"enum": ["1"], "pattern": r"\d"},
        STRING | {"not": {"pattern": r"\d"}},
        LIST | {"maxItems": 1998},
        INTEGER | {"maximum": 2**53 - 1},
        INTEGER | {"minimum": 0, "maximum": 2**63 - 1},
        {"type": ["string", "null"]},
        {"type": "array"},
        {"type": "array", "prefixItems": [STRING]},
        {"$ref": "#/$defs/Node"},
        {"type": "object", "patternProperties": {r"\d": STRING}},
        obj(**{"page[size]": INTEGER}),
    ],
}
CASES = [(verdict, schema) for verdict, schemas in PROPERTIES.items() for schema in schemas]
DEFINITIONS = {"$defs": {"Node": NODE | {"$anchor": "node"}, "a/b": STRING}}


@pytest.mark.parametrize(("verdict", "schema"), CASES, ids=[json.dumps(s) for _, s in CASES])
def test_lint_foresees_the_verdict_and_conversion_keeps_the_grammar(llama_cpp, verdict, schema):
    tools = [chat_tool(obj(a=schema, b=STRING) | DEFINITIONS)]
    assert llama_cpp.verdict(tools) == verdict
    assert bool(errors(tools, "llama-cpp")) == (verdict != "constrained")
    toolset = schemalint.Toolset(tools, "llama-cpp", on_error="skip")
    assert toolset.tools or schema == {"anyOf": []}  # which is no valid schema
    assert not toolset.tools or llama_cpp.verdict(toolset.tools) == "constrained"


def test_one_bad_tool_takes_the_grammar_from_all(llama_cpp):
    tools = [chat_tool(obj(a=INTEGER), "good"), chat_tool(obj(a=matching(r"^\d$")[0]), "bad")]
    assert llama_cpp.verdict(tools) == "unconstrained"
    assert llama_cpp.verdict(schemalint.Toolset(tools, "llama-cpp").tools) == "constrained"


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({}, "text"),
        ({"type": "array", "items": {}}, [1]),
        ({"type": "object", "additionalProperties": {}}, {"k": 1}),
        ({"type": "object", "properties": {}}, {"k": 1}),
        ({"type": "object", "patternProperties": {"^k": INTEGER}, "additionalProperties": False}, {"k": 1}),
        (obj(["k"], b=STRING), {"k": 1}),
        (obj(名=STRING) | {"additionalProperties": True}, {"k": 1}),
        ({"allOf": [STRING]}, "text"),
        ({"allOf": [obj(b=STRING)]}, {}),
        ({"type": "array", "prefixItems": [STRING], "items": INTEGER}, ["a", 1]),
        (STRING | {"nullable": True}, None),
        (matching("^a$|^b$")[0], "a"),
        (matching(r"^v\.?1$")[0], "v1"),
        (matching("^(?<letter>a)$")[0], "a"),
        (matching('^a"$')[0], 'a"'),
    ],
)  # fmt: skip
def test_a_valid_call_that_the_grammar_leaves_out_can_be_made(llama_cpp, schema, value):
    root = obj(["a"], a=schema)
    assert not llama_cpp.can_write(root, {"a": value})
    toolset = schemalint.Toolset([chat_tool(root)], "llama-cpp")
    assert llama_cpp.can_write(sent(toolset)[1], toolset.encode("act", {"a": value}))


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (matching(r"^\d{3}\-\w+$")[0], "123-a_", "12a-a_"),
        (matching(r"^0x[\da-f]+$")[0], "0x1f", "1x1f"),
        (obj(b=STRING, c=STRING) | {"anyOf": [{"required": ["b"]}, {"required": ["c"]}]}, {"b": ""}, 7),
    ],
)  # fmt: skip
def test_what_was_not_enforced_is_after_conversion(llama_cpp, schema, good, bad):
    shown = sent(schemalint.Toolset([chat_tool(obj(["a"], a=schema))], "llama-cpp"))[1]
    assert llama_cpp.can_write(shown, {"a": good}) and not llama_cpp.can_write(shown, {"a": bad})


@pytest.mark.parametrize("pattern", ["^q.*$", "^[^/]{9}$", "^[ -~]{30}$", "^[!-/]{9}$"])
def test_a_pattern_that_matches_a_quote_is_described_and_checked(llama_cpp, pattern):
    def statuses(tools):
        options = {"max_tokens": 300, "parallel_tool_calls": False}
        return {llama_cpp.chat(tools, seed=seed, **options).status_code for seed in range(5)}

    tools = [chat_tool(obj(["a"], a=matching(pattern)[0]))]
    toolset = schemalint.Toolset(tools, "llama-cpp")
    assert 500 in statuses(tools) and statuses(toolset.tools) == {200}
    assert pattern in sent(toolset)[1]["properties"]["a"]["description"]
    assert not toolset.validate("act", {"a": "a"}).ok


@pytest.mark.parametrize("pattern", ['^[^"]+$', "^[A-z]+$", r"^\S+$", r"^\D+$", "^a", "^a.+$"])
def test_a_backslash_cannot_undo_the_closing_quote(llama_cpp, pattern):
    shown = sent(schemalint.Toolset([chat_tool(obj(["a"], a=matching(pattern)[0]))], "llama-cpp"))
    assert "pattern" not in shown[1]["properties"]["a"]
    assert llama_cpp.can_write(shown[1], {"a": "a\\"})


def test_a_class_that_leaves_out_both_stays(llama_cpp):
    root = obj(["a"], a=matching(r'^[^"\\x]+$')[0])
    assert sent(schemalint.Toolset([chat_tool(root)], "llama-cpp"))[1].items() >= root.items()
    assert llama_cpp.can_write(root, {"a": "a b"}) and not llama_cpp.can_write(root, {"a": "x"})


def test_a_pattern_that_any_text_matches_is_dropped():
    toolset = schemalint.Toolset([chat_tool(obj(a=matching(".*")[0]))], "llama-cpp")
    assert sent(toolset)[1]["properties"]["a"] == STRING


def test_each_tool_keeps_its_own_definitions(llama_cpp):
    def chain(name):
        node = obj(["tag"], tag={"const": name}, next={"$ref": "#/$defs/Node"})
        return chat_tool(obj(["a"], a={"$ref": "#/$defs/Node"}) | {"$defs": {"Node": node}}, name)

    def tags(tools):
        replies = (llama_cpp.chat(tools, seed=n, parallel_tool_calls=False) for n in range(12))
        calls = [r.json()["choices"][0]["message"]["tool_calls"][0]["function"] for r in replies]
        return {(call["name"], json.loads(call["arguments"])["a"]["tag"]) for call in calls}

    tools = [chain("one"), chain("two")]
    assert tags(tools) == {("one", "one"), ("two", "one")}
    assert "shared-definition" in {f.rule for f in schemalint.lint(tools, "llama-cpp")}
    assert tags(schemalint.Toolset(tools, "llama-cpp").tools) == {("one", "one"), ("two", "two")}


def test_random_patterns_are_foreseen_and_keep_their_grammar(llama_cpp):
    rng = random.Random(0)
    for pattern in (random_patterns.pattern(rng) for _ in range(150)):
        tools = [chat_tool(obj(a=matching(pattern)[0]))]
        assert bool(errors(tools, "llama-cpp")) == (llama_cpp.verdict(tools) != "constrained"), (
            pattern
        )
        assert llama_cpp.verdict(schemalint.Toolset(tools, "llama-cpp").tools) == "constrained"


def test_random_schemas_keep_their_grammar_with_no_json_text(llama_cpp):
    tools = [chat_tool(Schemas(random.Random(seed)).root(), f"t{seed}") for seed in range(100)]
    converted = schemalint.Toolset(tools, "llama-cpp", on_error="skip").tools
    assert len(converted) > 90 and "JSON text" not in json.dumps(converted)
    for tool in converted:
        assert llama_cpp.verdict([tool]) == "constrained", tool


APIS = {"openai-chat": "/v1", "openai-responses": "/v1", "anthropic-messages": ""}


@pytest.mark.parametrize("api", APIS)
def test_probe_finds_the_unanchored_pattern(llama_cpp, api, cli, write):
    write("t.json", [chat_tool(obj(a=INTEGER), "good"), chat_tool(obj(hash=matching("^0x")[0]))])
    command = ["probe", "--url", llama_cpp.url + APIS[api], "--api", api, "--model", "tiny", "-y"]
    result = cli(*command, "t.json")
    assert result.exit_code == 1 and "(act, /properties/hash)" in result.stdout
    assert "Pattern must start with '^' and end with '$'" in result.stdout
    assert cli(*command, "t.json", "-t", "llama-cpp").exit_code == 0


@pytest.mark.parametrize("base", [[], ["-t", "llama-cpp"]])
def test_probe_learns_the_unanchored_pattern(llama_cpp, base, cli):
    command = ["probe", "--url", f"{llama_cpp.url}/v1", "--model", "tiny", "-y", *base]
    result = cli(*command, "--learn", "local.toml")
    assert result.exit_code == 0, result.output
    tools = [chat_tool(obj(hash=matching("^0x")[0], name=matching("^[a-z]+$")[0]))]
    assert errors(tools, "local.toml") == [("unsupported-pattern", "/properties/hash")]
    assert llama_cpp.verdict(schemalint.Toolset(tools, "local.toml").tools) == "constrained"
    # The server answers 200 to this one, so only the built-in target knows of it.
    assert bool(errors([chat_tool(obj(a=matching(r"^\d$")[0]))], "local.toml")) == bool(base)
