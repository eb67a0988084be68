"""What the SDKs' types allow gets no error, and whatever else a request holds gets no exception."""

import copy
import json
import typing

import pytest
from anthropic.types import ToolChoiceParam
from google.genai import types as genai
from google.genai._gaos.types import interactions
from openai.types.realtime import RealtimeFunctionToolParam, SessionUpdateEventParam
from openai.types.responses.response_create_params import ToolChoice

import schemalint
from schemalint.targets.pages import rule_pages
from tests.linting.cases import texts_of
from tests.support import STRING, closed, errors
from tests.wire.sdk_types import fits

SCHEMA = closed(port=STRING)
FLAT = {"type": "function", "name": "find", "description": "Finds.", "parameters": SCHEMA}
RESPONSES_ONLY = {"strict": True, "output_schema": SCHEMA, "allowed_callers": ["direct"]}


def choices_of(kind):
    """A value for each literal and each typed dict of a union, with every field."""
    if typing.get_origin(kind) is typing.Literal:
        return list(typing.get_args(kind))
    if not hasattr(kind, "__total__"):
        return [value for part in typing.get_args(kind) for value in choices_of(part)]
    given = {
        "name": "find",
        "server_label": "a",
        "tools": [FLAT],
        "disable_parallel_tool_use": True,
    }
    hints = typing.get_type_hints(kind, include_extras=True)
    fields = {key: given.get(key) or choices_of(hint)[0] for key, hint in hints.items()}
    return [fields | {"type": name} for name in choices_of(hints["type"])]


@pytest.mark.parametrize("choice", choices_of(ToolChoice), ids=str)
def test_each_tool_choice_of_responses(choice):
    request = {"model": "gpt-5.5", "input": "Hi", "tools": [FLAT], "tool_choice": choice}
    assert errors(request, "openai") == []


@pytest.mark.parametrize("choice", choices_of(ToolChoiceParam), ids=str)
def test_each_tool_choice_of_anthropic(choice):
    tools = [{"name": "find", "input_schema": SCHEMA}]
    request = {"messages": [{"role": "user", "content": "Hi"}], "tools": tools}
    assert errors(request | {"tool_choice": choice}, "anthropic") == []


@pytest.mark.parametrize(
    "choice",
    ["auto", "none", "required", {"type": "function", "name": "find"}, {"type": "mcp", "server_label": "a"}],
)  # fmt: skip
def test_a_realtime_session(choice):
    assert FLAT.keys() == RealtimeFunctionToolParam.__annotations__.keys()
    tools = [FLAT, {"type": "mcp", "server_label": "a"}]
    session = {"type": "realtime", "model": "gpt-realtime", "tools": tools, "tool_choice": choice}
    event = {"type": "session.update", "session": session}
    assert fits(event, SessionUpdateEventParam)
    response = {"type": "response.create", "response": {"tools": tools, "tool_choice": choice}}
    assert [schemalint.lint(body) for body in (event, session, response)] == [[]] * 3


def test_a_realtime_tool_has_no_other_field_and_is_never_held_to_strict_mode():
    loose = FLAT | {"parameters": {"type": "object", "properties": {"a": STRING}}}
    found = schemalint.lint({"session": {"tools": [loose | RESPONSES_ONLY]}})
    assert {(f.rule, f.keyword, f.severity) for f in found} == {
        ("unsupported-strict", "strict", "error"),
        ("unknown-field", "output_schema", "error"),
        ("unknown-field", "allowed_callers", "error"),
    }


@pytest.mark.parametrize(
    ("target", "api", "kept"),
    [("openai", "openai-realtime", set()), ("gemini", "gemini-interactions", {"defer_loading"})],
)
def test_a_responses_tool_keeps_only_the_fields_that_the_api_takes(target, api, kept):
    given = FLAT | RESPONSES_ONLY | {"defer_loading": True}
    assert schemalint.Toolset([given], target, api=api).tools[0].keys() == FLAT.keys() | kept


@pytest.mark.parametrize("mode", ["auto", "any", "none", "validated"])
def test_an_interaction(mode):
    function = FLAT | {"defer_loading": True, "short_description": "Finds."}
    assert function.keys() == interactions.Function.model_fields.keys()
    steps = [
        {"type": "user_input", "content": [{"type": "text", "text": "Hi"}]},
        {"type": "thought", "signature": "c2ln"},
        {"type": "function_call", "id": "c:1", "name": "find", "arguments": {"port": "Oban"}},
        {"type": "function_result", "call_id": "c:1", "result": "", "is_error": True},
    ]
    form = {"type": "text", "mime_type": "application/json", "schema": SCHEMA}
    for choice in (mode, {"allowed_tools": {"mode": mode, "tools": ["find"]}}):
        body = interactions.CreateModelInteraction(
            model="gemini-3.5-flash",
            input=steps,
            tools=[function, {"type": "google_search"}, {"type": "tool_search"}],
            generation_config={"tool_choice": choice},
            response_format=form,
        )
        assert schemalint.lint(body.model_dump(mode="json", by_alias=True)) == []


@pytest.mark.parametrize("by_alias", [False, True])
@pytest.mark.parametrize("mode", genai.FunctionCallingConfigMode)
def test_a_generate_content_request(mode, by_alias):
    values = {"name": "find", "description": "Finds.", "behavior": "BLOCKING"}
    declarations = [
        values | {"parameters_json_schema": SCHEMA, "response_json_schema": SCHEMA},
        {"name": "list", "parameters": {"type": "OBJECT"}, "response": {"type": "STRING"}},
    ]
    assert set().union(*declarations) == genai.FunctionDeclaration.model_fields.keys()
    config = genai.GenerateContentConfig(
        tools=[{"function_declarations": declarations}],
        tool_config={"function_calling_config": {"mode": mode}},
    )
    request = {
        "contents": [genai.UserContent("Hi").model_dump(mode="json", by_alias=by_alias)],
        "config": config.model_dump(mode="json", by_alias=by_alias, exclude_none=True),
    }
    assert errors(request, "gemini") == []


def places(value):
    """Each holder and key outside the schemas."""
    keys = list(value) if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        if key not in ("parameters", "input_schema", "inputSchema", "schema"):
            yield from places(value[key])


@pytest.mark.parametrize(
    "rule",
    ["invalid-part", "invalid-tool-choice", "invalid-output-format", "conflicting-options", "invalid-item-id", "misplaced-turn"],
)  # fmt: skip
def test_a_value_of_any_type_anywhere_is_no_exception(rule):
    page, tried = rule_pages()[rule], 0
    for case in page.fails[::2]:
        request = json.loads(texts_of(case)[0])
        for holder, key in list(places(request)):
            kept = holder[key]
            for holder[key] in (None, 3, "x", [[]], {"x": {}}):
                try:
                    schemalint.lint(copy.deepcopy(request), case.target or page.target)
                    tried += 1
                except schemalint.InputError:
                    pass
            holder[key] = kept
    assert tried > 100
