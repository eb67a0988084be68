"""The ollama target, held against what a real Ollama gives the model."""

import json
import random
import select
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

import schemalint
from schemalint.jsondata import lookup, to_steps
from tests.generate import Schemas
from tests.servers.programs import chat_tool, meaningful
from tests.support import INTEGER, STRING, errors, obj


class Address(BaseModel):
    street: Annotated[str, Field(max_length=40)]
    country: Literal["FR"] = "FR"


class Part(BaseModel):
    parts: list["Part"] = []


class Order(BaseModel):
    """An order to ship."""

    to: Address
    gift_for: Address | None = None
    counts: dict[str, int]
    contents: Part


def test_a_nested_model_is_invisible_until_it_is_converted(ollama):
    tools = [chat_tool(Order.model_json_schema())]
    assert ollama.shown(tools)[0]["function"]["parameters"]["properties"]["to"] == {}
    toolset = schemalint.Toolset(tools, "ollama")
    [shown] = ollama.shown(toolset.tools)
    assert meaningful([shown]) == meaningful(toolset.tools)
    assert "An order to ship." in shown["function"]["description"]
    address = shown["function"]["parameters"]["properties"]["to"]["properties"]
    assert "40" in address["street"]["description"] and address["country"]["enum"] == ["FR"]
    order = {"to": {"street": "Rue"}, "counts": {"a": 1}, "contents": {"parts": [{"parts": [{}]}]}}
    assert toolset.encode("act", order) == order


@pytest.mark.parametrize(
    ("schema", "refused"),
    [
        (obj(a=True), True),
        (obj(a=STRING | {"required": True}), True),
        (obj(a=STRING | {"description": 5}), True),
        (obj(a={"anyOf": [STRING, True]}), True),
        (obj(a="string"), True),
        (obj(a=STRING) | {"type": ["object", "null"]}, True),
        (obj(a={"type": "array", "items": obj(b=True)}), False),
        (obj(a={"type": "array", "items": True}), False),
        (obj(a={"type": "int"}), False),
        (obj(a={"type": ["string", "null"]}), False),
    ],
)
def test_lint_foresees_a_refusal(ollama, schema, refused):
    tools = [chat_tool(schema)]
    assert (ollama.shown(tools) is None) == refused == bool(errors(tools, "ollama"))


def test_what_lint_calls_dropped_is_dropped(ollama):
    bounded = INTEGER | {"minimum": 1}
    tools = [chat_tool(obj(a=bounded, b={"type": "array", "items": bounded}, c={"const": 1}))]
    shown, findings = ollama.shown(tools), schemalint.lint(tools, "ollama")
    assert [finding.pointer for finding in findings] == ["/properties/a", "/properties/c"]
    assert shown[0]["function"]["parameters"]["properties"]["b"]["items"] == bounded
    for finding in findings:
        *holder, keyword = to_steps(finding.path)
        assert keyword not in lookup(shown, holder)


def test_nothing_of_a_random_schema_is_dropped(ollama):
    tools = [chat_tool(Schemas(random.Random(seed)).root(), f"t{seed}") for seed in range(100)]
    converted = schemalint.Toolset(tools, "ollama", on_error="skip").tools
    assert len(converted) > 90 and "JSON text" not in json.dumps(converted)
    assert meaningful(ollama.shown(converted)) == meaningful(converted)


def test_the_test_server_does_not_reach_for_the_network(ollama):
    assert not select.select([ollama.proxy], [], [], 0)[0]
