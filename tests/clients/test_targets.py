"""The targets codex, gemini-cli and opencode, held against the real programs.

corpus.py makes the same comparison over other people's tools.
"""

import pytest

from tests.clients import corpus
from tests.clients.harness import run
from tests.support import INTEGER, STRING, errors, obj

pytestmark = pytest.mark.slow

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
SEAT = obj(row=INTEGER | {"maximum": 40, "description": "From the front."})
WIDE = obj(**{f"field_{n}": STRING | {"description": f"Field {n}."} for n in range(90)})


def sized(size):
    """A schema that Codex counts as so many bytes."""
    rest = '{"type":"object","properties":{"a":{"type":"array","items":{"type":"string"},"description":""}},"required":[]}'  # fmt: skip
    text = "é" * 10 + "x" * (size - len(rest) - 20)
    return obj(a={"type": "array", "title": "Uncounted", "description": text})


def array(items, **more):
    return {"type": "array", "items": items, **more}


SCHEMAS = {
    "plain": obj(["a"], a=STRING | {"description": "Any text."}),
    "bounds": obj(a=INTEGER | {"minimum": 3, "exclusiveMaximum": 77, "default": 12}),
    "text": obj(a=STRING | {"pattern": "^x+$", "minLength": 2, "maxLength": 9, "format": "email"}),
    "list": obj(a=array(STRING, minItems=2, maxItems=6, uniqueItems=True)),
    "tuple": obj(a={"type": "array", "prefixItems": [STRING, INTEGER]}),
    "old_tuple": DRAFT_7 | obj(a=array([STRING, INTEGER])),
    "maybe": obj(a={"anyOf": [SEAT["properties"]["row"], {"type": "null"}], "description": "Row."}),
    "negated": obj(a=STRING | {"not": {"const": "root"}}),
    "any": obj(a={"description": "Any value to store."}),
    "numbers": obj(a={"enum": [10, 20]}, b=INTEGER | {"const": 30}),
    "map": obj(a={"type": "object", "additionalProperties": INTEGER | {"minimum": 5}}),
    "root_map": {"type": "object", "additionalProperties": STRING | {"description": "A label."}},
    "root_union": {"type": "object", "oneOf": [SEAT, obj(["b"], b=STRING)]},
    "hollow": obj(a={"type": "object", "oneOf": [SEAT, obj(["b"], b=STRING)]}),
    "referring": obj(a={"$ref": "#/$defs/Seat"}) | {"$defs": {"Seat": SEAT, "Unused": sized(6000)}},
    "at_the_limit": sized(5000),
    "past_the_limit": sized(5001),
    "deep": obj(a=obj(b=obj(c=WIDE, d=WIDE, e=WIDE))),
    "nested_true": obj(a=obj(b=True)),
    "nested_required": obj(a=obj(b=STRING | {"required": True})),
    "unread_mistake": obj(a=STRING | {"not": {"const": "root", "required": True}}),
    "own_wait": obj(wait_for_previous=STRING | {"description": "A job to wait for."}),
    "a.b": obj(),
    "a_b": obj(),
    f"{'a' * 30}1{'z' * 30}": obj(),
    f"{'a' * 30}2{'z' * 30}": obj(),
}
TOOLS = corpus.numbered([{"name": name, "inputSchema": each} for name, each in SCHEMAS.items()])
# Each of these costs a server all of its tools, in at least one of the clients.
FATAL = {
    "no_type": {"inputSchema": {"properties": {}}},
    "true": {"inputSchema": obj(a=True)},
    "listed_result": {"inputSchema": obj(), "outputSchema": array(STRING)},
    "quoted_hint": {"inputSchema": obj(), "annotations": {"readOnlyHint": "yes"}},
}
WITH_FATAL = corpus.numbered(TOOLS + [{"name": name} | tool for name, tool in FATAL.items()])


@pytest.mark.parametrize("label", ["Codex", "Gemini CLI", "OpenCode, GPT", "OpenCode, Gemini"])
def test_lint_foresees_each_loss_and_the_proxy_prevents_it(label):
    setup = corpus.SETUPS[label]
    proxied = corpus.sent(setup, WITH_FATAL, ["-t", setup[0]])
    columns = corpus.judge(setup, TOOLS, corpus.sent(setup, TOOLS), proxied)
    assert columns["vanish"] and columns["lose"]
    assert not (columns["missed"] or columns["false"] or columns["unsaid"]), columns
    assert len(proxied) == len(WITH_FATAL)
    if label == "Codex":
        assert "past_the_limit" in columns["lose"] and "at_the_limit" not in columns["lose"]


@pytest.mark.parametrize(("client", "name"), [("gemini-cli", "true"), ("opencode", "no_type")])
def test_one_bad_tool_costs_a_server_all(client, name):
    tools = [TOOLS[0], {"name": name} | FATAL[name]]
    assert errors(tools, client)
    result = run(client, tools)
    assert result.requests and not result.tools


def test_a_list_that_may_be_null_keeps_its_items_and_its_null_behind_the_proxy():
    schema = obj(a={"anyOf": [array(STRING), {"type": "null"}]}, b={"type": ["string", "null"]})
    tools, proxy = [{"name": "act", "inputSchema": schema}], ["-t", "opencode"]
    [seen] = run("opencode", tools, api="gemini-generate-content", proxy=proxy).tools
    nullable = {"nullable": True}
    assert seen.schema["properties"] == {"a": array(STRING) | nullable, "b": STRING | nullable}
