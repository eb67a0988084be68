"""Mistral, Groq and VS Code, whose facts come from their code and from reports."""

import re

import pytest

import schemalint
from tests.support import STRING, errors, obj, tool

TUPLE = obj(a={"type": "array", "items": [STRING, STRING]})
BARE_LIST = {"type": "array"}


@pytest.mark.parametrize(
    ("target", "tools", "rules"),
    [
        ("mistral", [tool(obj(), "a" * 65)], ["name-too-long"]),
        ("mistral", [tool(obj(), "books.find")], ["invalid-name"]),
        ("mistral", [tool(obj(a={"type": "int"}))], ["invalid-schema"]),
        ("mistral", [tool(TUPLE, "a" * 64)], []),
        ("groq", [tool(obj(), f"t{n}") for n in range(129)], ["too-many-tools"]),
        ("groq", [tool(obj(a=STRING), f"t{n}") for n in range(128)], []),
        ("groq", [tool(obj(a=STRING)) | {"strict": True}], ["open-object"]),
        ("vscode", [tool(obj(a=BARE_LIST))], ["array-without-items"]),
        ("vscode", [tool(obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": BARE_LIST}})], []),
        ("vscode", [tool(obj(a=STRING | {"required": True}))], ["invalid-schema"]),
        ("vscode", [tool(TUPLE)], []),
    ],
)
def test_errors(target, tools, rules):
    assert [rule for rule, _ in errors(tools, target)] == rules


def test_what_vs_code_would_delete_is_described():
    schema = obj(a=STRING | {"maxLength": 9}, b=STRING) | {"oneOf": [obj(["a"]), obj(["b"])]}
    for model, keywords in (("gpt-4o", {"oneOf", "maxLength"}), ("gpt-5", {"oneOf"})):
        found = schemalint.lint([tool(schema)], "vscode", model=model)
        assert {f.keyword for f in found if "never shows" in f.message} == keywords
        converted = schemalint.Toolset([tool(schema)], "vscode", model=model).tools
        assert not schemalint.lint(converted, "vscode", model=model)


def test_mistral_gets_call_ids_of_nine_characters():
    call = {
        "id": "call_0fypS1hVX",
        "type": "function",
        "function": {"name": "act", "arguments": "{}"},
    }
    message = {"role": "assistant", "tool_calls": [call]}
    reply = {"choices": [{"finish_reason": "tool_calls", "message": message}]}
    turn, result = schemalint.Toolset([tool(obj())], "mistral").run(reply, {"act": lambda: "ok"})
    assert re.fullmatch("[a-zA-Z0-9]{9}", result["tool_call_id"])
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"]
