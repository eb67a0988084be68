import copy
import random
from pathlib import Path

import jsonschema
import pytest
from pydantic import BaseModel

import schemalint
from schemalint.targets import target_names
from tests.generate import ANYTHING, Schemas
from tests.support import INTEGER, NULL, STRING, closed, errors, obj, tool


def summary(tools, target=None, **options):
    return [(f.rule, f.severity, f.targets) for f in schemalint.lint(tools, target, **options)]


def test_a_finding_says_where_and_what():
    [finding] = schemalint.lint([tool(closed(link=STRING | {"format": "uri"}))], "openai-strict")
    assert (finding.tool, finding.pointer, finding.keyword) == ("act", "/properties/link", "format")
    assert finding.path == "/0/input_schema/properties/link/format"
    assert finding.message == 'openai-strict refuses format "uri"'


def test_one_cause_is_one_finding_for_each_severity():
    assert summary(tool(obj(a={"type": "array"})), ["openai", "gemini-openapi", "mcp"]) == [
        ("array-without-items", "error", ("openai", "gemini-openapi")),
        ("array-without-items", "warning", ("mcp",)),
    ]


def test_names_and_data_are_not_keywords():
    data = {"$ref": "#/nowhere", "pattern": "(?=x)", "type": "int"}
    schema = closed(pattern=STRING, oneOf=STRING, rule=closed() | {"examples": [data]})
    assert summary(tool(schema), "openai-strict") == []


def test_ordinary_openai_warns_of_what_it_does_not_enforce():
    schema = obj(
        a={"$ref": "#/$defs/A"}, b={"anyOf": [STRING, INTEGER]}, c={"anyOf": [STRING, NULL]}
    ) | {"$defs": {"A": STRING | {"pattern": "^a$"}}}
    found = {(f.keyword, f.severity) for f in schemalint.lint(tool(schema), "openai")}
    warned = {(keyword, "warning") for keyword in ("$ref", "$defs", "anyOf", "pattern")}
    assert found == warned | {("anyOf", "note")}


@pytest.mark.parametrize(
    ("tools", "targets"),
    [
        (tool({"type": "array"}), {"openai", "anthropic"}),
        (tool({"type": "array"}) | {"strict": True}, {"anthropic-strict"}),
        ({"type": "function", "function": {"name": "a", "parameters": STRING}}, {"openai"}),
        ({"functionDeclarations": [{"name": "1", "parameters": obj()}]}, {"gemini-openapi"}),
        ({"functionDeclarations": [{"name": "1", "parametersJsonSchema": obj()}]}, {"gemini"}),
        ({"toolSpec": {"name": "a.b", "inputSchema": {"json": obj()}}}, {"bedrock"}),
    ],
)
def test_the_envelope_implies_the_target(tools, targets):
    assert {name for finding in schemalint.lint(tools) for name in finding.targets} == targets


@pytest.mark.parametrize(
    ("api", "model", "severity"),
    [
        ("openai-chat", "gpt-5", "error"),
        ("openai-responses", "gpt-4o", "error"),
        ("openai-responses", "gpt-5", "warning"),
        ("openai-responses", None, "warning"),
    ],
)
def test_api_and_model_change_a_rule(api, model, severity):
    schema = closed(a=STRING) | {"anyOf": [{"required": ["a"]}]}
    assert summary(tool(schema), "openai", api=api, model=model) == [
        ("root-keyword", severity, ("openai",))
    ]


def test_a_budget_names_the_tools_that_use_it():
    wide = obj(**{f"p{n}": STRING for n in range(13)}) | {"additionalProperties": False}
    tools = [tool(wide, "first"), tool(wide, "second")]
    [finding] = schemalint.lint(tools, "anthropic-strict")
    assert (
        "26 optional parameters in one request, from first (13) and second (13)" in finding.message
    )
    assert summary(tools, "anthropic-strict-5.6") == summary(tools, "anthropic") == []


def test_a_schema_pasted_into_properties_is_one_finding():
    pasted = {"type": "object", "properties": closed(name=STRING) | {"$schema": "x"}}
    [finding] = schemalint.lint(tool(pasted), "anthropic")
    assert finding.message == 'anthropic refuses a whole schema inside "properties"'


def test_a_grammar_engine_ignores_unused_definitions():
    schema = obj() | {"$defs": {"A": {"not": STRING}}}
    assert errors(tool(schema), "llguidance") == []
    assert errors(tool(schema | obj(a={"$ref": "#/$defs/A"})), "llguidance")


def test_an_output_schema_is_checked():
    output = {"name": "answer", "strict": True, "schema": obj(["a"], a=STRING)}
    [finding] = schemalint.lint({"response_format": {"type": "json_schema", "json_schema": output}})
    assert (finding.rule, finding.path) == ("open-object", "/response_format/json_schema/schema")


def test_a_body_with_no_schema_has_no_findings():
    assert summary({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}) == []


@pytest.mark.parametrize(
    "schema",
    [
        obj(a={"$ref": "#here"}) | {"$defs": {"A": {"$anchor": "here", "type": "string"}}},
        obj(a={"$ref": "a.json"}) | {"$id": "https://x.test/t", "$defs": {"A": {"$id": "a.json"}}},
        obj(a={"$ref": "#/$defs/a~1b%20c"}) | {"$defs": {"a/b c": STRING}},
    ],
)
def test_references_resolve(schema):
    assert summary(tool(schema), "gemini") == []


def test_a_tool_in_memory_reads_no_file(write):
    path = write("secret.json", STRING).resolve()
    for reference in ("secret.json", path.as_uri()):
        assert summary(tool(obj(a={"$ref": reference})), "gemini")[0][0] == "remote-reference"


def test_models_and_paths_are_tools(write):
    class Search(BaseModel):
        limit: int = 5

    write("tools/a.json", tool(obj(), "a.b"))
    found = schemalint.lint([Path("tools"), Search], "openai-strict")
    assert {(f.tool, f.line) for f in found} == {("a.b", 2), ("a.b", 4), ("Search", None)}


@pytest.mark.parametrize("value", [None, 3, "tools/", {"version": "1"}, [1], {"a": float("nan")}])
def test_what_is_not_tools_raises(value):
    with pytest.raises(schemalint.InputError):
        schemalint.lint(value)


def test_an_unknown_target_gets_a_suggestion():
    with pytest.raises(schemalint.UsageError, match='did you mean "openai-strict"'):
        schemalint.lint([], "openai_strict")


def test_a_repeated_call_sees_a_changed_input():
    changing = tool(obj())
    schemalint.lint(changing).append("mine")
    assert schemalint.lint(changing) == []
    changing["name"] = "a.b"
    assert errors(changing, "openai") == [("invalid-name", None)]


def damage(rng, value):
    """Puts junk in one place of a JSON value."""
    while True:
        key = rng.choice(list(value) if type(value) is dict else range(len(value)))
        if not (type(value[key]) in (dict, list) and value[key] and rng.random() < 0.8):
            value[key] = copy.deepcopy(rng.choice(ANYTHING))
            return
        value = value[key]


@pytest.mark.slow
def test_a_malformed_schema_is_a_finding_where_jsonschema_finds_it_so():
    metaschema = jsonschema.Draft202012Validator(jsonschema.Draft202012Validator.META_SCHEMA)
    for seed in range(400):
        rng = random.Random(seed)
        damage(rng, schema := copy.deepcopy(Schemas(rng).root()))
        found = schemalint.lint(tool(schema), target_names())
        invalid = any(f.rule == "invalid-schema" and "anthropic" in f.targets for f in found)
        assert invalid != metaschema.is_valid(schema), seed
        toolset = schemalint.Toolset(tool(schema), rng.choice(target_names()), on_error="skip")
        assert bool(toolset.tools) != bool(toolset.skipped)


@pytest.mark.parametrize(
    ("node", "rule"),
    [
        (STRING | {"pattern": "^a{5}$", "maxLength": 2}, "unsatisfiable"),
        (STRING | {"pattern": "^a{1,2}$", "minLength": 3}, "unsatisfiable"),
        (STRING | {"pattern": "a{1,2}", "minLength": 3}, None),
        (obj(["b"], b=False), "unsatisfiable"),
        (STRING | {"anyOf": [INTEGER]}, "unsatisfiable"),
        ({"allOf": [closed(b=STRING), closed(c=STRING)]}, "unsatisfiable"),
        ({"$ref": "#/$defs/Side", "default": "up"}, "invalid-default"),
        ({"anyOf": [INTEGER, NULL], "default": "5"}, "invalid-default"),
        ({"$ref": "#/$defs/Side", "default": "left"}, None),
        (STRING | {"nullable": True}, "misspelt-keyword"),
    ],
)
def test_schemas_that_cannot_work(node, rule):
    schema = obj(a=node) | {"$defs": {"Side": {"enum": ["left", "right"]}}}
    assert [found[0] for found in summary(tool(schema), "anthropic")] == [rule] * bool(rule)


@pytest.mark.parametrize(
    ("tools", "rule"),
    [
        (tool(None), "missing-schema"),
        (tool(obj()) | {"description": 3}, "invalid-description"),
        ({"type": "dict"}, "invalid-schema"),
        ({"messages": [], "tools": [tool(obj())], "tool_choice": "auto"}, "wrong-envelope"),
        ({"messages": [], "tools": [{"type": "function", "name": "a"}]}, "wrong-envelope"),
        ({"contents": [{"role": "user", "content": "Hello"}]}, "foreign-message"),
    ],
)
def test_malformed_tools_and_requests_are_findings(tools, rule):
    assert rule in [name for name, _ in errors(tools, None)]


@pytest.mark.parametrize("null", [{"type": "null"}, {"type": "null", "title": "None"}])
def test_a_null_branch_excuses_a_null_default_however_it_is_annotated(null):
    field = {"type": "string", "anyOf": [{"minLength": 1}, null], "default": None}
    tool = {"name": "act", "parameters": {"type": "object", "properties": {"a": field}}}
    assert "invalid-default" not in [f.rule for f in schemalint.lint(tool, "anthropic")]


def test_tools_in_memory_clash_by_name_unless_they_are_bare_schemas():
    assert errors([tool(obj()), tool(obj())], "anthropic") == [("duplicate-name", None)]
    assert errors([obj(), obj()], "anthropic") == []
