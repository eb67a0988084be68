"""From a refused request to the tool, and from the tool to the keyword."""

import json
import random

import pytest

from schemalint.commands.probe.parts import Parts
from schemalint.wire.tools import Declaration
from tests.generate import Schemas
from tests.probe.mock import enforcing, error, refusing
from tests.support import INTEGER, STRING, closed, obj, tool

LINK = STRING | {"description": "A link.", "format": "uri", "maxLength": 99}


@pytest.fixture
def blamed(serve, probe, write):
    def run(judge, tools, *arguments):
        write("t.json", tools)
        result = probe(serve(judge), "t.json", "--format", "json", *arguments)
        findings = json.loads(result.stdout)["findings"]
        assert result.exit_code == bool(findings), result.stderr
        return [(f["tool"], f["pointer"], f["keyword"]) for f in findings]

    return run


def test_a_finding_has_the_place_and_the_servers_words(serve, probe, write):
    write("t.json", tool(closed(name=STRING, link=LINK), "fetch"))
    result = probe(serve(refusing('"uri"', "No\x1b[2J such\nformat.")), "t.json")
    assert result.exit_code == 1
    assert result.stdout.splitlines()[:5] == [
        r'error[refused-by-server]: the server refuses "format": "uri". It says: No\u001b[2J such format.',
        "  --> t.json:13:9  (fetch, /properties/link)",
        "   |",
        '13 |         "format": "uri"',
        "   |         ^^^^^^^^",
    ]


def test_one_bad_tool_among_a_hundred_takes_few_requests(serve, probe, write):
    tools = [tool(obj(**{f"p{n}": INTEGER for n in range(20)}), f"t{n}") for n in range(100)]
    tools[71]["input_schema"]["properties"]["p12"] = {"type": "array", "items": obj(link=LINK)}
    write("t.json", tools)
    result = probe(server := serve(refusing('"uri"')), "t.json")
    assert "(t71, /properties/p12/items/properties/link)" in result.stdout
    assert "refused 1 of 100 tools" in result.stdout and len(server.seen) <= 22


def test_every_cause_in_every_tool_is_found(blamed):
    tools = [
        tool(closed(a=LINK, b=INTEGER | {"minimum": 1}), "two"),
        tool(closed(a=STRING), "fine"),
        tool(closed(a=STRING | {"minLength": 1}, b=LINK), "last"),
    ]
    assert blamed(lambda seen: refusing('"uri"')(seen) or refusing("minimum")(seen), tools) == [
        ("two", "/properties/a", "format"),
        ("two", "/properties/b", "minimum"),
        ("last", "/properties/b", "format"),
    ]


@pytest.mark.parametrize(
    ("text", "schema", "place"),
    [
        ('"act"', closed(a=STRING), (None, "name")),
        ("Acts.", closed(a=STRING), (None, "description")),
        ("$schema", closed(a=STRING) | {"$schema": "http://json-schema.org/draft-07/schema#"}, ("", "$schema")),
        ("a b", closed(**{"a": STRING, "a b": STRING}), ("/properties/a b", None)),
        ('"null"', closed(a={"type": ["string", "null"]}), ("/properties/a", "type")),
        ("oneOf", closed(a={"oneOf": [STRING, INTEGER]}), ("/properties/a", "oneOf")),
        ('"uri"', closed(a={"anyOf": [INTEGER, LINK]}), ("/properties/a/anyOf/1", "format")),
        ('"uri"', closed(**{"a/b": LINK}), ("/properties/a~1b", "format")),
        ('"uri"', closed(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": LINK}}, ("/$defs/A", "format")),
        ("$ref", closed(a={"$ref": "#/properties/b"}, b=STRING), ("/properties/a", "$ref")),
        ("additionalProperties", closed(a=STRING), ("", "additionalProperties")),
        ('"b": true', closed(a=STRING, b=True), ("/properties/b", None)),
        ('"ghost"', obj(["a", "ghost"], a=STRING), ("", "required")),
    ],
)  # fmt: skip
def test_each_kind_of_part_can_be_blamed(text, schema, place, blamed):
    assert blamed(refusing(text), tool(schema), "-t", "anthropic") == [("act", *place)]


def test_leaving_parts_out_brings_no_other_refusal_from_a_strict_server(blamed):
    rows = {"type": "array", "items": closed(n=INTEGER, link=LINK)}
    found = blamed(enforcing("openai-strict"), tool(closed(a=closed(b=STRING), rows=rows)))
    assert found == [("act", "/properties/rows/items/properties/link", "format")]


def test_tools_go_as_converted(blamed):
    tools = tool(obj(link=LINK))
    assert blamed(enforcing("openai-strict"), tools, "-t", "openai-strict") == []
    assert blamed(refusing("maxLength"), tools, "-t", "openai-strict") == [
        ("act", "/properties/link", "maxLength")
    ]


def test_a_keyword_that_another_makes_harmless_is_not_blamed(blamed):
    def judge(seen):
        bare_pattern = "pattern" in seen.tools and "enum" not in seen.tools
        return error("No.") if bare_pattern or '"uri"' in seen.tools else None

    schema = closed(
        a=STRING | {"pattern": "x", "title": "A", "default": "x", "enum": ["x"]}, b=LINK
    )
    assert blamed(judge, tool(schema)) == [("act", "/properties/b", "format")]


def test_a_refused_tool_is_reported_even_if_no_part_can_be_blamed(blamed, monkeypatch):
    monkeypatch.setattr(Parts, "only", lambda self, parts: Declaration("other", schema=obj()))
    assert blamed(refusing('"uri"'), tool(closed(a=LINK))) == [("act", None, "name")]


def test_tools_that_are_refused_only_together(serve, probe, write):
    write("t.json", [tool(closed(a=STRING), f"t{n}") for n in range(9)])
    server = serve(lambda seen: error("Too many.") if len(seen.body["tools"]) > 6 else None)
    result = probe(server, "t.json")
    assert "this tool after 6 others, though not alone" in result.stdout and "(t6)" in result.stdout


def test_findings_are_kept_when_the_cap_is_reached(serve, probe, write):
    write("t.json", [tool(closed(a=LINK), f"t{n}") for n in range(9)])
    result = probe(server := serve(refusing('"uri"')), "t.json", "--max-requests", "25")
    assert result.exit_code == 1 and len(server.seen) == 25
    assert "refused at least" in result.stdout and "limit of 25 requests" in result.stderr


@pytest.mark.parametrize("seed", range(100))
def test_all_the_parts_make_the_whole(seed):
    whole = Declaration("act", "Acts.", Schemas(random.Random(seed)).root())
    parts = Parts(whole, closed=seed % 2 == 0)
    assert parts.only(parts.in_order) == whole
