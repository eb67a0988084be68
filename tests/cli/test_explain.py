import json

import pytest

from tests.support import INTEGER, STRING, cases, closed, obj, tool

DEFINITIONS = {
    id: case
    for id, case in cases("definitions.jsonl").items()
    if case.get("error") and case.get("pointer") is not None
}
ERRORS = cases("errors.jsonl")
LATER_ERRORS = cases("later_errors.jsonl")
LIST, WRONG = {"type": "array"}, {"type": "int"}
INVALID = "JSON schema is invalid. It must match JSON Schema draft 2020-12"


@pytest.fixture
def explain(cli):
    return lambda *arguments: json.loads(cli("explain", *arguments, "--format", "json").stdout)


@pytest.fixture
def culprits(write, explain):
    def run(error, tools, *options):
        write("tools.json", tools)
        found = explain(error, "tools.json", *options)["findings"]
        return [(finding["tool"], finding["pointer"]) for finding in found]

    return run


@pytest.mark.slow
def test_the_first_finding_is_right_for_nine_reported_errors_in_ten(culprits):
    def is_right(case):
        found = culprits(case["error"], case.get("request") or case["tools"])
        return bool(found) and found[0][1] == case["pointer"]

    missed = [id for id, case in DEFINITIONS.items() if not is_right(case)]
    assert len(missed) <= len(DEFINITIONS) / 10, missed


@pytest.mark.parametrize("case", ERRORS.values(), ids=ERRORS)
def test_the_first_rule_for_an_error_as_people_paste_it(explain, case):
    first = [each["rule"] for each in explain(case["error"])["rules"][:1]]
    assert set(first) <= set(case["rules"]) and bool(first) == bool(case["rules"])


@pytest.mark.parametrize("case", LATER_ERRORS.values(), ids=LATER_ERRORS)
def test_the_first_place_beside_a_tool_with_other_faults(write, explain, case):
    write("tools.json", case["tools"])
    first = explain(case["error"], "tools.json")["findings"][0]
    assert (first["tool"], first["pointer"]) == (case["tool"], case["pointer"])
    assert first["rule"] in case["rules"]


def test_an_index_picks_the_tool_and_other_faults_are_left_out(culprits, findings, explain):
    tools = [{"type": "web_search_20250305", "name": "web_search"}]
    tools += [tool(obj(n=WRONG, tags=LIST, **{"$x": STRING}), f"t{n}") for n in range(1, 40)]
    error = f"tools.37.custom.input_schema: {INVALID}"
    assert culprits(error, tools) == [("t37", "/properties/n")]
    assert explain(error, "tools.json")["findings"][0] in findings("tools.json", "-t", "anthropic")


def test_an_index_that_fits_no_tool_is_passed_over_and_mentioned(write, cli, culprits):
    tools = [tool(obj(), "good"), tool(obj(n=WRONG), "bad")]
    error = f"tools.37.custom.input_schema: {INVALID}"
    assert culprits(error, tools) == [("bad", "/properties/n")]
    assert "tool 37 of the request" in cli("explain", error, "tools.json").stdout


def test_among_several_sources_an_index_only_ranks(write, explain):
    for name in "abc":
        write(f"{name}.json", tool(obj(n=WRONG), name))
    found = explain(f"tools.1.custom.input_schema: {INVALID}", ".")["findings"]
    assert [finding["tool"] for finding in found] == ["b", "a", "c"]


def test_a_path_with_member_counts_from_one(culprits):
    error = "Value at 'toolConfig.tools.1.member.toolSpec.name' failed to satisfy constraint: Member must satisfy regular expression pattern: [a-zA-Z0-9_-]+"
    assert culprits(error, [tool(obj(), "a.a"), tool(obj(), "b.b")]) == [("a.a", None)]


@pytest.mark.parametrize("sent", ["list_items", "mcp__shop__list_items", "shop-list-items"])
def test_a_name_picks_the_tool_under_any_clients_prefix(culprits, sent):
    tools = [tool(obj(tags=LIST), name) for name in ("find", "items", "list.items")]
    error = f"Invalid schema for function '{sent}': array schema missing items."
    assert culprits(error, tools) == [("list.items", "/properties/tags")]


def test_no_other_tool_is_blamed_for_one_that_is_not_there(write, cli):
    write("a.json", tool(obj(tags=LIST)))
    result = cli(
        "explain", "Invalid schema for function 'other': array schema missing items.", "a.json"
    )
    assert result.exit_code == 1 and 'about the tool "other"' in result.stdout
    assert "none accounts for the error" in result.stdout


CONSTANT = STRING | {"const": "x"}
NESTED = obj(a=LIST, b=obj(c=LIST, d={"anyOf": [STRING, LIST]}), e={"$ref": "#/$defs/E"})
NESTED["$defs"] = {"E": obj(f=LIST)}
DECLARED = "tools[0].function_declarations[1].parameters"


@pytest.mark.parametrize(
    ("error", "pointer"),
    [
        (
            "In context=('properties', 'b', 'properties', 'c'), array schema missing items.",
            "/properties/b/properties/c",
        ),
        (
            "In context=(\\'properties\\', \\'a\\', \\'type\\', \\'0\\'), array schema missing items.",
            "/properties/a",
        ),
        (
            "In context=('properties', 'e', 'properties', 'f'), array schema missing items",
            "/$defs/E/properties/f",
        ),
        (
            f"* GenerateContentRequest.{DECLARED}.properties[b].properties[d].any_of[1].items: missing field.",
            "/properties/b/properties/d/anyOf/1",
        ),
        (
            f"{DECLARED}.properties[1].value.properties[0].value.items: missing field.",
            "/properties/b/properties/c",
        ),
    ],
)
def test_a_path_picks_the_place(culprits, error, pointer):
    assert culprits(error, [tool(obj(z=LIST), "other"), tool(NESTED)]) == [("act", pointer)]


def test_a_path_of_bare_names(culprits):
    error = "Unable to submit request because `act` functionDeclaration `parameters.b.c` schema didn't specify the schema type field."
    assert culprits(error, tool(obj(a={}, b=obj(c={})))) == [("act", "/properties/b/properties/c")]


def test_a_keyword_picks_the_finding_and_no_other_will_do(culprits):
    tools = [tool(obj(a=INTEGER | {"multipleOf": 2}, b=CONSTANT))]
    assert culprits('Unknown name "const": Cannot find field.', tools) == [("act", "/properties/b")]
    assert culprits('Unknown name "examples": Cannot find field.', tools) == []


def test_a_piece_of_an_error_may_be_from_any_wording_that_has_it(culprits):
    assert culprits("Cannot find field.", tool(obj(b=CONSTANT))) == [("act", "/properties/b")]


def test_an_error_with_several_faults_gives_each(culprits):
    tools = [
        tool(obj(z=CONSTANT), "other"),
        tool(obj(a=CONSTANT, b={"type": ["string", "null"]}, c=CONSTANT)),
    ]
    error = (
        f"Invalid JSON payload received. Unknown name \"const\" at '{DECLARED}.properties[0].value': Cannot find field.\n"
        f"Invalid JSON payload received. Unknown name \"type\" at '{DECLARED}.properties[1].value': Proto field is not repeating, cannot start list."
    )
    assert sorted(culprits(error, tools)) == [("act", "/properties/a"), ("act", "/properties/b")]


@pytest.mark.parametrize(
    ("ending", "rule"),
    [("Missing 'b'.", "optional-property"), ("Extra required key 'm' supplied.", "map-object")],
)
def test_wordings_that_start_alike(write, explain, ending, rule):
    schema = closed(m={"type": "object", "additionalProperties": STRING})
    schema["properties"]["b"] = STRING
    write("a.json", tool(schema))
    error = f"In context=(), 'required' is required to be supplied and to be an array including every key in properties. {ending}"
    assert [finding["rule"] for finding in explain(error, "a.json")["findings"]] == [rule]


def test_a_messages_index_picks_the_turn(write, explain):
    turns = [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": id, "name": "act", "input": {}}],
        }
        for id in "ab"
    ]
    ask = {"role": "user", "content": "Go on."}
    write(
        "a.json",
        {"model": "m", "tools": [tool(obj())], "messages": [ask, turns[0], ask, turns[1], ask]},
    )
    error = (
        "messages.3: `tool_use` ids were found without `tool_result` blocks immediately after: b."
    )
    [finding] = explain(error, "a.json")["findings"]
    assert finding["path"].startswith("/messages/3")


def test_a_count_is_taken_across_files(write, explain):
    for name in "ab":
        write(f"{name}.json", [tool(obj(), f"{name}{n}") for n in range(70)])
    error = "Invalid 'tools': array too long. Expected an array with maximum length 128, but got an array with length 140 instead."
    assert [finding["rule"] for finding in explain(error, ".")["findings"]] == ["too-many-tools"]


def test_unknown_wording_is_matched_by_place(culprits):
    tools = [tool(obj(n=WRONG), "a"), tool(obj(n=WRONG), "b")]
    assert culprits("Gateway says no to tools[1].function", tools) == [("b", "/properties/n")]


def test_ignores_do_not_hide_the_cause_and_a_teams_wording_counts(write, culprits):
    write("schemalint.toml", 'targets = ["gateway.toml"]\nignore = ["unsupported-keyword"]')
    write(
        "gateway.toml",
        """extends = "openai"
        facts.unsupported-keyword = [{ effect = "refused", values = ["const"], grade = "R", says = "gateway cannot forward constants" }]""",
    )
    assert culprits("502: gateway cannot forward constants", tool(obj(a=CONSTANT))) == [
        ("act", "/properties/a")
    ]


def test_the_error_on_standard_input_and_an_input_that_cannot_be_read(write, cli):
    write("a.json", tool(obj(tags=LIST)))
    result = cli(
        "explain",
        "-",
        "a.json",
        "gone.json",
        input="array schema\r\n  missing items".encode("utf-16"),
    )
    assert result.exit_code == 2 and "gone.json" in result.stderr
    assert result.stdout.startswith("error[array-without-items]")


@pytest.mark.parametrize(
    "error",
    ["", "400", "tools[" + "9" * 5000 + "]", "a." * 40_000, "'[(" * 30_000, "\udcff ?"],
    ids=range(6),
)
def test_odd_text_is_no_known_error(write, cli, error):
    write("a.json", tool(obj(tags=LIST)))
    assert "not certain" in cli("explain", error, "a.json").stdout


@pytest.mark.parametrize(
    "error",
    [
        "tools.1.custom.input_schema: JSON schema is invalid...",
        "tools.1.custom.input_schema: It must match JSON Schema",
        'API Error: 400 {"type":"error","error":{"type":"invalid_request_error","message":"tools.1.custom.input_schema: JSON schema is invalid. It mu',
    ],
)
def test_an_error_that_was_cut_short(explain, error):
    assert [each["rule"] for each in explain(error)["rules"]] == ["invalid-schema"]


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_finding_of_a_probe_has_a_page(cli, form):
    result = cli("explain", "refused-by-server", "--format", form)
    assert result.exit_code == 0 and "--learn FILE" in result.stdout


@pytest.mark.parametrize(
    "error",
    [
        "Invalid schema for function 'mcp__app__batch_update': array schema missing items.",
        "Invalid schema for function 'update': In context=('properties', 'x'), array schema missing items.",
        f"GenerateContentRequest.{DECLARED}.properties[links].items: missing field.",
        "tools.function.parameters is not a valid moonshot flavored json schema, details: <At path 'properties.x': invalid type>",
        "Failed to deserialize the JSON body: messages[3]: invalid type: sequence, expected a string",
        'JSON schema conversion failed: Unrecognized schema: {"title":"Other"}',
    ],
)
def test_an_error_that_points_elsewhere_is_never_certain(write, cli, explain, error):
    write("a.json", tool(obj(tags=LIST, n=WRONG), "update"))
    answer = explain(error, "a.json")
    assert not answer["certain"] and answer["target_file"] is None
    assert "another tool or place" in cli("explain", error, "a.json").stdout


@pytest.mark.parametrize(
    ("error", "pointer"),
    [
        ('conversion failed: Unrecognized schema: {"description":"B."}', "/properties/b"),
        ("moonshot: <At path 'properties.b': type is not defined>", "/properties/b"),
        ("ValueError: Grammar error: Unknown format: uri", "/properties/d"),
    ],
)
def test_what_the_error_names_goes_before_a_known_fault_elsewhere(culprits, error, pointer):
    formats = {"c": STRING | {"format": "email"}, "d": STRING | {"format": "uri"}}
    schema = obj(n=WRONG, a={"description": "A."}, b={"description": "B."}, **formats)
    assert culprits(error, tool(schema)) == [("act", pointer)]
