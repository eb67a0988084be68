"""A field on the wrong level is reported, and never dropped in silence."""

import pytest

from schemalint import ConversionError, InputError, Toolset, lint
from tests.support import STRING, obj

SCHEMA = obj(q=STRING)


def chat(outside=None, **inside):
    function = {"name": "find", "parameters": SCHEMA} | inside
    return {"type": "function", "function": function} | (outside or {})


@pytest.mark.parametrize(
    ("entry", "rule", "path"),
    [
        (chat({"strict": True}), "misplaced-field", "/strict"),
        (chat({"description": "Finds."}), "misplaced-field", "/description"),
        (chat(required=["q"]), "misplaced-field", "/function/required"),
        (chat(parameters=SCHEMA | {"strict": True}), "misplaced-field", "/function/parameters/strict"),
        (chat(parameters={"type": "object", "properties": {}, "q": STRING}), "misplaced-field", "/function/parameters/q"),
        (chat(parameters=None, inputSchema=SCHEMA), "misplaced-field", "/function/inputSchema"),
        ({"type": "function", "name": "find", "strict": False, "input_schema": SCHEMA}, "unknown-field", "/input_schema"),
        (chat(strict="yes"), "invalid-field", "/function/strict"),
        (chat({"type": "tool"}), "invalid-field", "/function"),
        ({"toolSpec": {"name": "find", "inputSchema": {"json": SCHEMA}}, "strict": True}, "misplaced-field", "/strict"),
        ({"name": "find", "input_schema": SCHEMA, "strict": 1}, "invalid-field", "/strict"),
    ],
)  # fmt: skip
def test_one_finding_on_the_field(entry, rule, path):
    assert [(finding.rule, finding.path) for finding in lint(entry)] == [(rule, path)]


@pytest.mark.parametrize(
    "entry",
    [
        chat({"name": "find"}),
        chat({"cache_control": {"type": "ephemeral"}}),
        chat(parameters=obj(strict=STRING)),
        chat(parameters=obj() | {"x-result": STRING}),
    ],
)
def test_what_only_looks_misplaced(entry):
    assert lint(entry) == []


@pytest.mark.parametrize("entry", [chat({"strict": True}), chat(strict="yes")])
def test_a_field_that_is_not_sent_is_listed(entry):
    toolset = Toolset(entry, "openai")
    assert toolset.tools == [chat()]
    assert ['dropped "strict"' in change.message for change in toolset.changes] == [True]


def test_misplaced_parameters_never_become_a_tool_without_arguments():
    with pytest.raises(InputError, match='inside "function"'):
        Toolset({"type": "function", "function": {"name": "find"}, "parameters": SCHEMA}, "openai")
    for field in ("properties", "args"):
        with pytest.raises(InputError, match=field):
            Toolset(chat(parameters=None, **{field: {"q": STRING}}), "openai")
    for parameter in (STRING, "string"):
        with pytest.raises(ConversionError, match='inside "properties"'):
            Toolset(chat(parameters={"q": parameter}), "openai-strict")
