"""`prepare` changes only what the target needs, and lists all of that."""

import copy
import json
import random

import pytest
from google.genai import types

import schemalint
from schemalint import Output, prepare
from schemalint.wire.apis import get_api
from schemalint.wire.bodies import read_body
from tests.support import INTEGER, STRING, errors, obj
from tests.wire.replies import APIS, question, saying

CLOSED = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"city": {"title": "City", "type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
PLAIN = {"type": "object", "properties": {"city": STRING}, "required": ["city"]}
OPTIONAL = {"type": "object", "properties": {"city": STRING}}
OPENAPI = {"type": "OBJECT", "properties": {"city": {"type": "STRING", "nullable": True}}}
SCHEMAS = [
    CLOSED,
    PLAIN,
    OPTIONAL,
    obj(tags={"type": "object", "additionalProperties": STRING}),
    obj(n={"type": "integer", "minimum": 1}, kind={"const": "a"}),
    obj(rows={"type": "array"}),
    obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": INTEGER}},
    {"anyOf": [obj(a=STRING), obj(b=INTEGER)]},
    obj(either={"type": ["string", "integer"]}),
]
BUILT_INS = {
    "openai-chat": {"type": "browser_search"},
    "openai-responses": {"type": "x_search"},
    "anthropic-messages": {"type": "web_search_20250305", "name": "web_search"},
    "gemini-generate-content": {"google_search": {}},
    "bedrock-converse": {"cachePoint": {"type": "default"}},
    "gemini-interactions": {"type": "google_search"},
}
TARGETS = {
    "openai-chat": ["openai", "openai-strict", "xai", "groq", "mistral", "llama-cpp"],
    "openai-responses": ["openai", "openai-strict", "xai"],
    "anthropic-messages": ["anthropic", "anthropic-strict"],
    "gemini-generate-content": ["gemini", "gemini-openapi"],
    "bedrock-converse": ["bedrock", "bedrock-strict"],
    "gemini-interactions": ["gemini"],
}


def entry(api, schema, name="act", key="parameters", **fields):
    """A tool in the API's own envelope. `key` is for Gemini, which has several."""
    fields = {"name": name} | fields
    if api == "openai-chat":
        return {"type": "function", "function": fields | {"parameters": schema}}
    if api == "anthropic-messages":
        return fields | {"input_schema": schema}
    if api == "bedrock-converse":
        return {"toolSpec": fields | {"inputSchema": {"json": schema}}}
    if api == "gemini-generate-content":
        return {"function_declarations": [fields | {key: schema}], "codeExecution": None}
    return {"type": "function", "parameters": schema} | fields


def output_fields(api, schema, **flags):
    form = {"name": "answer", "schema": schema} | flags
    if api == "openai-chat":
        return {"response_format": {"type": "json_schema", "json_schema": form}}
    if api == "openai-responses":
        return {"text": {"format": {"type": "json_schema"} | form}}
    if api == "anthropic-messages":
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}
    if api == "bedrock-converse":
        structure = {"jsonSchema": {"schema": json.dumps(schema, indent=1)}}
        return {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}
    if api == "gemini-generate-content":
        config = {"response_mime_type": "application/json", "response_json_schema": schema}
        return {"generation_config": config}
    return {"response_format": {"type": "text", "mime_type": "application/json", "schema_": schema}}


def request(api, *tools, **fields):
    body = {"model": "m", get_api(api).history_key: [question(api)]} | fields
    listed = {"tools": list(tools)}
    return (
        body | ({"toolConfig": listed} if api == "bedrock-converse" else listed) if tools else body
    )


def tools_in(body):
    return body.get("toolConfig", body)["tools"]


def random_entry(rng, api, name):
    fields = rng.choice([{}, {"description": ""}, {"description": None}, {"description": "Acts."}])
    if get_api(api).has_strict:
        fields = fields | rng.choice([{}, {"strict": True}, {"strict": False}, {"strict": None}])
    key = rng.choice(["parameters", "parameters_json_schema", "parametersJsonSchema"])
    return entry(api, rng.choice(SCHEMAS), name, key, **fields)


def as_text(value):
    """Order counts, since some providers generate properties in order."""
    return json.dumps(value)


@pytest.mark.parametrize("api", APIS)
def test_a_request_differs_exactly_where_a_change_is_listed(api):
    rng, kept, changed = random.Random(api), 0, 0
    for _ in range(60):
        names = rng.sample(["a", "b", "c d"], 2)
        tools = [random_entry(rng, api, name) for name in names]
        flags = rng.choice([{}, {"strict": True}, {"strict": False}])
        output = output_fields(api, rng.choice(SCHEMAS), **flags)
        body = request(api, *tools, BUILT_INS[api], **output)
        before, target = copy.deepcopy(body), rng.choice([None, *TARGETS[api]])
        prepared = prepare(body, target)
        sent, listed = prepared.request, {change.tool for change in prepared.changes}
        assert body == before and list(sent) == list(body)
        assert tools_in(sent)[2:] == [BUILT_INS[api]]
        [key] = output
        pairs = [*zip(names, tools, tools_in(sent), strict=False)]
        pairs.append(("answer" if "openai" in api else "output", body[key], sent[key]))
        for name, old, new in pairs:
            is_same = as_text(old) == as_text(new)
            assert is_same == (name not in listed), (target, old, new, prepared.changes)
            kept, changed = kept + is_same, changed + (not is_same)
        was_strict = [own.strict for own in read_body(body).declarations()]
        assert all(
            new.strict
            for new, old in zip(read_body(sent).declarations(), was_strict, strict=True)
            if old
        )
        assert errors(sent, target) == []
        assert as_text(prepare(sent, target).request) == as_text(sent)
    assert kept > 20 and changed > 20


def assert_untouched(body, *arguments, **options):
    prepared = prepare(body, *arguments, **options)
    assert (as_text(prepared.request), prepared.changes) == (as_text(body), [])
    return prepared


@pytest.mark.parametrize(
    ("target", "api"),
    [("xai", "openai-responses"), *((own, "openai-chat") for own in ("xai", "groq", "mistral"))],
)
def test_strict_mode_stays_on_where_a_target_has_no_strict_variant(target, api):
    output = output_fields(api, CLOSED, strict=True)
    prepared = assert_untouched(request(api, entry(api, CLOSED, strict=True), **output), target)
    assert prepared.output.parse(saying(api, '{"city": "Oban"}')).value == {"city": "Oban"}


def test_groqs_strict_rules_apply_to_what_asks_for_them():
    body = request("openai-chat", **output_fields("openai-chat", OPTIONAL, strict=True))
    prepared = prepare(body, "groq")
    form = prepared.request["response_format"]["json_schema"]
    assert form["strict"] and form["schema"]["required"] == ["city"]
    assert prepared.output.validate('{"city": null}').value == {}


def test_bedrock_keeps_strict_mode_unless_the_model_has_none():
    body = request("bedrock-converse", entry("bedrock-converse", CLOSED, strict=True))
    assert_untouched(body, model="us.anthropic.claude-sonnet-4-5")
    prepared = prepare(body, model="us.amazon.nova-pro-v1:0")
    assert "strict" not in tools_in(prepared.request)[0]["toolSpec"]
    assert "not-strict" in [change.kind for change in prepared.changes]


def test_strict_tools_may_go_up_to_the_providers_own_limit():
    wide = obj(**{f"p{n}": STRING for n in range(12)}) | {"additionalProperties": False}
    tools = [entry("anthropic-messages", wide, name, strict=True) for name in "abc"]
    assert_untouched(request("anthropic-messages", *tools[:2]))
    changes = prepare(request("anthropic-messages", *tools)).changes
    assert [(change.tool, change.kind) for change in changes] == [("c", "not-strict")]


def test_a_responses_tool_gets_strict_false_only_for_optional_properties():
    api = "openai-responses"
    assert_untouched(request(api, entry(api, PLAIN)))
    assert_untouched(request(api, entry(api, OPTIONAL)), "xai")
    prepared = prepare(request(api, entry(api, OPTIONAL)))
    assert prepared.request["tools"] == [entry(api, OPTIONAL, strict=False)]
    assert ['"strict": false' in change.message for change in prepared.changes] == [True]


def test_geminis_parameters_move_only_if_they_have_to():
    api = "gemini-generate-content"
    prepared = assert_untouched(request(api, entry(api, OPENAPI)), "gemini")
    assert prepared.toolset.validate("act", {"city": None}).ok
    assert_untouched(request(api) | {"tools": entry(api, OPENAPI)})
    prepared = prepare(request(api, entry(api, CLOSED)), "gemini")
    assert prepared.request["tools"] == [entry(api, CLOSED, key="parametersJsonSchema")]
    assert ["parametersJsonSchema" in change.message for change in prepared.changes] == [True]


@pytest.mark.parametrize("api", APIS)
def test_built_in_tools_alone_are_a_request(api):
    for target in (None, TARGETS[api][-1]):
        prepared = assert_untouched(request(api, BUILT_INS[api]), target)
        assert prepared.toolset.read(saying(api, "Six.")).status == "done"


def test_only_a_built_in_tool_that_is_surely_anothers_is_left_out():
    body = request("openai-chat", entry("openai-chat", PLAIN), {"type": "code_interpreter"})
    assert_untouched(body, "groq")
    assert_untouched(body)
    prepared = prepare(body, "openai")
    assert prepared.request["tools"] == body["tools"][:1]
    assert [change.kind for change in prepared.changes] == ["left-out"]


@pytest.mark.parametrize(
    "fields",
    [
        {"system": "Be brief.", "tools": []},
        {"system": [{"type": "text", "text": "Be brief."}]},
        {"tool_choice": {"type": "auto"}, "tools": []},
        {"model": "claude-sonnet-5-6", "max_tokens": 9},
    ],
)
def test_a_claude_request_is_known_without_tools(fields):
    prepared = assert_untouched(request("anthropic-messages", **fields))
    assert prepared.toolset.read(saying("anthropic-messages", "Six.")).text == "Six."


def test_geminis_endpoint_in_openais_format_keeps_that_format():
    assert_untouched(request("openai-chat", entry("openai-chat", PLAIN)), "gemini")


def test_the_sdks_own_key_for_an_interactions_schema_is_linted_and_converted():
    api, schema = "gemini-interactions", obj(pair={"type": "array", "items": [STRING, STRING]})
    body = request(api, **output_fields(api, schema))
    assert schemalint.lint(body)[0].path.startswith("/response_format/schema_/")
    prepared = prepare(body)
    assert list(prepared.request["response_format"]) == ["type", "mime_type", "schema_"]
    assert prepared.changes and errors(prepared.request, None) == []


def test_fields_beside_a_schema_that_changes_stay():
    cached = {"cache_control": {"type": "ephemeral"}}
    tool = entry("openai-chat", obj(rows={"type": "array"}), description="") | cached
    [sent] = prepare(request("openai-chat", tool), "openai").request["tools"]
    assert sent == entry("openai-chat", sent["function"]["parameters"], description="") | cached
    del tool["type"]
    assert_untouched(request("openai-chat", tool), "mistral")


def test_what_is_in_another_apis_form_is_listed():
    def find(q: str) -> str:
        """Finds."""

    own, foreign = (
        entry("anthropic-messages", PLAIN, type="custom"),
        entry("openai-chat", PLAIN, "b"),
    )
    body = request("anthropic-messages", find, own, foreign, tool_choice="required")
    prepared = prepare(body, "anthropic")
    assert prepared.request["tools"][1:] == [own, entry("anthropic-messages", PLAIN, "b")]
    assert prepared.request["tools"][0]["name"] == "find"
    assert [change.tool for change in prepared.changes] == ["b", "tool_choice"]


def test_a_skipped_tool_goes_and_its_neighbours_stay():
    api, bad = "openai-responses", obj(a={"$ref": "#/nowhere"})
    members = [entry(api, bad, "a"), entry(api, PLAIN, "b")]
    group = {"type": "namespace", "name": "crm", "description": "Customers.", "tools": members}
    prepared = prepare(request(api, entry(api, bad), group, entry(api, PLAIN)), on_error="skip")
    assert prepared.request["tools"] == [group | {"tools": members[1:]}, entry(api, PLAIN)]
    assert [skipped.tool for skipped in prepared.toolset.skipped] == ["act", "a"]
    lost = [(change.tool, change.kind) for change in prepared.losses]
    assert lost == [("act", "left-out"), ("a", "left-out")]
    assert set(prepared.losses) <= set(prepared.changes)


@pytest.mark.parametrize("api", APIS)
def test_an_outputs_own_request_needs_no_change(api):
    wide = obj(**{f"p{n}": {"type": ["string", "null"]} for n in range(30)})
    assert_untouched(request(api) | Output(wide, APIS[api], api=api).request, APIS[api])


def test_an_edited_tool_is_not_shared_between_results():
    body = request("openai-chat", entry("openai-chat", PLAIN, "a b"))
    prepare(body).request["tools"][0]["function"].clear()
    assert prepare(body).request["tools"] == [entry("openai-chat", PLAIN, "a_b")]


def test_an_sdks_tool_object_is_sent_as_json():
    declared = types.FunctionDeclaration(name="act", parameters=types.Schema(**OPENAPI))
    tool = types.Tool(function_declarations=[declared])
    prepared = prepare(request("gemini-generate-content", tool))
    assert types.Tool(**json.loads(as_text(prepared.request["tools"][0]))) == tool
    assert prepared.changes == []


def test_an_example_that_does_not_fit_is_named_and_not_quoted():
    tool = entry("anthropic-messages", PLAIN, input_examples=[{"city": "Oban"}, "hunter2"])
    with pytest.raises(schemalint.ConversionError, match=r"input_examples\[1\]") as raised:
        prepare(request("anthropic-messages", tool))
    assert "hunter2" not in str(raised.value)
