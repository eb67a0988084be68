"""Each hint for Zod or Pydantic, tried on the real generator: as written first, and as advised."""

import json
import os
import subprocess
from typing import Annotated, Any, Literal

import pytest
from pydantic import AfterValidator, AnyUrl, BaseModel, ConfigDict, Field, create_model

import schemalint
from schemalint.linting.generators import Hints
from schemalint.linting.rules import keywords, objects, references, roots, validity
from tests.support import STRING, obj, tool

FORBID = ConfigDict(extra="forbid")
CHECKED = Annotated[str, AfterValidator(str.strip)]


def model(field, config=FORBID, default=...):
    return create_model("Act", __config__=config, first_value=(field, default))


class Entry(BaseModel, extra="forbid"):
    key: Literal["a"]
    value: int


class Other(BaseModel, extra="forbid"):
    key: Literal["b"]


# The rule, words of the hint, and the tool before and after. The target is openai-strict.
PYDANTIC = [
    ("open-object", 'extra="forbid"', model(str, None), model(str)),
    ("open-object", 'extra="forbid"', model(str, ConfigDict(extra="allow")), model(str)),
    ("open-object", "list of models", model(dict[str, Any]), model(list[Entry])),
    ("map-object", "list of models", model(dict[str, int]), model(list[Entry])),
    ("optional-property", "T | None", model(str, default="x"), model(str | None)),
    ("array-without-items", "the tuple", model(tuple[str, int]), model(Entry)),
    ("unenforced-keyword", "the tuple", model(tuple[str, str]), model(list[str])),
    ("unsupported-keyword", "the set", model(set[str]), model(list[str])),
    ("missing-type", "in place of Any", model(Any), model(str)),
    ("missing-type", "list[str]", model(list), model(list[str])),
    ("unsupported-format", "use str", model(AnyUrl), model(CHECKED)),
    ("unsupported-pattern", "use str", model(Annotated[str, Field(pattern=r"^\p{L}$")]), model(CHECKED)),
    ("unsupported-keyword", "discriminator", model(Annotated[Entry | Other, Field(discriminator="key")]), model(Entry | Other)),
]  # fmt: skip
TAGGED = '[z.strictObject({k: z.literal("a")}), z.strictObject({k: z.literal("b")})]'
ENTRIES = "z.array(z.strictObject({key: z.string(), value: z.number()}))"
# The same, after the major versions that it concerns. Zod's code is that of one field.
ZOD = [
    ("3", "invalid-schema", "z.tuple", "z.tuple([z.string()])", "z.array(z.string())"),
    ("4", "unenforced-keyword", "z.tuple", "z.tuple([z.string()])", "z.strictObject({a: z.string()})"),
    ("34", "map-object", "z.record", "z.record(z.string(), z.number())", ENTRIES),
    ("4", "unsupported-keyword", "z.record", "z.record(z.string(), z.number())", ENTRIES),
    ("34", "open-object", "z.record", "z.record(z.string(), z.any())", ENTRIES),
    ("34", "optional-property", ".nullable()", "z.string().optional()", "z.string().nullable()"),
    ("34", "optional-property", ".default()", 'z.string().default("x")', "z.string().nullable()"),
    ("4", "open-object", "z.strictObject", "z.object({a: z.string()})", "z.strictObject({a: z.string()})"),
    ("34", "missing-type", "z.any()", "z.any()", "z.string()"),
    ("4", "unsupported-keyword", "z.union", f'z.discriminatedUnion("k", {TAGGED})', f"z.union({TAGGED})"),
    ("3", "unsupported-keyword", ".extend()", "z.strictObject({a: z.string()}).and(z.strictObject({b: z.string()}))", "z.strictObject({a: z.string()}).extend({b: z.string()})"),
    ("34", "unsupported-format", "z.string()", "z.string().url()", 'z.string().describe("A URL.")'),
    ("34", "unsupported-pattern", ".refine()", "z.string().regex(/^(?!x)/)", "z.string().refine(s => s[0] != 'x')"),
]  # fmt: skip
ZOD_TOOLS = [
    (major, rule, words, *(f"write(z.strictObject({{field: {code}}}))" for code in codes))
    for majors, rule, words, *codes in ZOD
    for major in majors
]
SHARED = "(s => z.object({a: s, b: s}))(z.string())"
ZOD_TOOLS += [
    ("3", "nested-reference", "$refStrategy", f"write({SHARED})", f'write({SHARED}, {{$refStrategy: "none"}})'),
    ("4", "root-not-object", "z.object", "write(z.array(z.string()))", "write(z.strictObject({a: z.array(z.string())}))"),
]  # fmt: skip
SCRIPT = """
const {zodToJsonSchema} = require("zod-to-json-schema");
const majors = {
    3: [require("zod/v3").z, zodToJsonSchema],
    4: [require("zod/v4").z, schema => require("zod/v4").z.toJSONSchema(schema, {io: "input"})],
};
const run = (major, code) => new Function("z", "write", `return ${code}`)(...majors[major]);
const pairs = JSON.parse(process.argv[1]).map(([major, ...codes]) => codes.map(c => run(major, c)));
console.log(JSON.stringify(pairs));
"""


def check(generator, rule, words, before, after):
    found = [f for f in schemalint.lint(before, "openai-strict") if f.rule == rule]
    hints = [f.help.partition(f"(in {generator}, ")[2] for f in found]
    assert any(words in hint for hint in hints), found
    assert schemalint.lint(after, "openai-strict") == []


@pytest.mark.parametrize(("rule", "words", "before", "after"), PYDANTIC)
def test_pydantic(rule, words, before, after):
    check("Pydantic", rule, words, *(tool(each.model_json_schema()) for each in (before, after)))


@pytest.fixture(scope="module")
def zod_schemas():
    if not (folder := os.environ.get("SCHEMALINT_TEST_NODE")):
        pytest.skip("SCHEMALINT_TEST_NODE names no folder with zod and zod-to-json-schema")
    codes = json.dumps([(major, *pair) for major, _, _, *pair in ZOD_TOOLS])
    return json.loads(subprocess.check_output(["node", "-e", SCRIPT, codes], cwd=folder))


@pytest.mark.parametrize("index", range(len(ZOD_TOOLS)))
def test_zod(index, zod_schemas):
    check("Zod", *ZOD_TOOLS[index][1:3], *map(tool, zod_schemas[index]))


def test_every_hint_is_tried():
    modules = (keywords, objects, references, roots, validity)
    named = [value for module in modules for value in vars(module).values()]
    for hints in [h for h in (*named, *keywords._HINTS.values()) if isinstance(h, Hints)]:
        assert not hints.zod or any(case[2] in hints.zod for case in ZOD_TOOLS)
        assert not hints.pydantic or any(case[1] in hints.pydantic for case in PYDANTIC)


@pytest.mark.parametrize(
    "schema",
    [
        obj(a=STRING),
        obj(a=STRING | {"title": "The first"}, b=STRING),
        obj(a=STRING, b=STRING | {"title": "B"}),
        obj(a={"$ref": "#/$defs/A"}) | {"$defs": {"A": STRING}},
        obj(a=STRING) | {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Act"},
        obj(a=STRING) | {"$schema": "http://json-schema.org/draft-04/schema#"},
    ],
)
def test_other_schemas_get_no_hint(schema):
    helps = [finding.help for finding in schemalint.lint(tool(schema), "openai-strict")]
    assert helps and not any("(in " in help for help in helps)


def test_a_model_is_told_by_its_definitions_too_and_is_never_promised_a_fix():
    found = schemalint.lint(model(Entry, None), "openai,openai-strict")
    assert any("in Pydantic" in f.help for f in found) and any(f.keyword == "$ref" for f in found)
    assert not any(finding.fixable for finding in found)
