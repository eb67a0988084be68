"""The mistral target, held against Mistral's own validator."""

import pytest
from mistral_common.exceptions import MistralCommonException
from mistral_common.protocol.instruct.request import ChatCompletionRequest
from mistral_common.protocol.instruct.validator import MistralRequestValidatorV5, ValidationMode

import schemalint
from tests.support import INTEGER, STRING, errors, obj

USER, SYSTEM = {"role": "user", "content": "Hi"}, {"role": "system", "content": "Be brief."}
SAID = {"role": "assistant", "content": "Hello"}
RESULT = {"role": "tool", "tool_call_id": "abcdefghi", "content": "Done"}


def call(name="act", id="abcdefghi"):
    made = {"id": id, "type": "function", "function": {"name": name, "arguments": "{}"}}
    return {"role": "assistant", "tool_calls": [made]}


def request(schema=None, messages=(USER,), name="act"):
    function = {"name": name, "description": "Acts.", "parameters": schema or obj()}
    tools = [{"type": "function", "function": function}]
    return {"model": "mistral-large-latest", "messages": list(messages), "tools": tools}


def is_refused(body):
    validator = MistralRequestValidatorV5(ValidationMode.serving)
    try:
        validator.validate_request(ChatCompletionRequest(**body))
    except MistralCommonException:
        return True
    return False


def text(pattern):
    return obj(a=STRING | {"pattern": pattern})


LETTERS, YEAR = text(r"^\p{L}+$"), text(r"^(?<y>\d{4})$")


@pytest.mark.parametrize(
    ("body", "refused"),
    [
        (request(LETTERS), True),
        (request(YEAR), True),
        (request(text("(")), True),
        (request(obj() | {"patternProperties": {r"\p{Lu}": STRING}}), True),
        (request(obj(a={"type": "int"})), True),
        (request(obj(a=INTEGER | {"minimum": 0, "exclusiveMinimum": True})), True),
        (request(name="a.b"), True),
        (request(name="a" * 65), True),
        (request(text(r"^(?=a)\w+$")), False),
        (request(obj(a=STRING | {"deprecated": "x"})), False),
        (request(obj(a={"type": "array", "items": [STRING]})), False),
        (request(obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": LETTERS}}), False),
        (request(obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": {"type": "int"}}}), False),
        (request(messages=[USER, SAID, SYSTEM, USER]), True),
        (request(messages=[USER, call(), RESULT, SYSTEM, USER]), True),
        (request(messages=[USER, SAID]), True),
        (request(messages=[USER, call("a.b"), RESULT]), True),
        (request(messages=[USER, call(), USER, SAID, USER]), True),
        (request(messages=[USER, call(id="c1"), RESULT | {"tool_call_id": "c1"}]), True),
        (request(messages=[SYSTEM, SYSTEM, USER, SYSTEM, USER]), False),
        (request(messages=[USER, SAID | {"prefix": True}]), False),
        (request(messages=[USER, call(), RESULT]), False),
    ],
)
def test_lint_has_an_error_for_what_it_refuses(body, refused):
    assert is_refused(body) == bool(errors(body, "mistral")) == refused


@pytest.mark.parametrize("schema", [LETTERS, YEAR])
def test_it_takes_a_converted_pattern_and_the_call_is_still_checked(schema):
    toolset = schemalint.Toolset(request(schema)["tools"], "mistral")
    assert not is_refused(request() | {"tools": toolset.tools})
    assert not toolset.validate("act", '{"a": "?"}').ok
