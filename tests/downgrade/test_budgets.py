"""An output past strict mode's budgets is made to fit them."""

import json
from collections import Counter
from datetime import date
from decimal import Decimal
from typing import Literal

import jsonschema
import pytest
from pydantic import create_model

import schemalint
from schemalint import ConversionError, Output, prepare
from schemalint.jsondata import same
from schemalint.schema import measure
from schemalint.schema.walk import walk
from tests.downgrade.test_promises import HONEST_REFUSALS, for_each_seed
from tests.generate import Schemas, candidate
from tests.support import INTEGER, NULL, STRING, errors, obj, tool

MODELS = {"anthropic": "claude-sonnet-4-6", "bedrock": "anthropic.claude-sonnet-4-6"}
MAYBE_TEXT = {"anyOf": [STRING, NULL]}


def optional(kind, names):
    return dict.fromkeys(names.split(), (kind | None, None))


def wide(count, schema, required=False):
    properties = {f"p{n}": dict(schema) for n in range(count)}
    return obj(properties if required else (), **properties)


def counts(output):
    return measure.parameter_counts(walk(output.schema), definitions=True)


Contact = create_model("Contact", **optional(str, " ".join(f"f{n}" for n in range(14))))
Party = create_model("Party", name=str, **optional(str, "street city zip country vat email phone"))
Line = create_model("Line", text=str, **optional(Decimal, "quantity price tax discount total"))
Invoice = create_model(
    "Invoice",
    seller=Party,
    lines=list[Line],
    currency=(Literal["EUR", "USD"], "EUR"),
    **optional(Party, "buyer ship_to"),
    **optional(date, "issued due delivered"),
    **optional(Decimal, "net tax freight gross paid"),
    **optional(str, "number order terms iban bic notes"),
)
Job = create_model("Job", **optional(str, "firm role city summary"), **optional(date, "start end"))
Study = create_model("Study", **optional(str, "school degree field"), **optional(int, "year"))
Resume = create_model(
    "Resume",
    __base__=Contact,
    jobs=(list[Job], []),
    skills=(dict[str, int | None], {}),
    **optional(list[Study], "studies"),
    **optional(Literal["junior", "senior"], "level"),
)


EXAMPLES = [
    Contact(),
    Contact(**{f"f{n}": "" for n in range(14)}),
    Contact(f0="a", f1=None, f12=None, f13="z"),
    Invoice(seller=Party(name="Ann"), lines=[]),
    Invoice(
        seller=Party(name="Ann", city="Oslo", phone=None),
        lines=[Line(text="Tea", price=Decimal("1.10"), tax=None)],
        buyer=Party(name="Bo", vat="1"),
        due=date(2027, 2, 1),
        currency="USD",
        gross=Decimal("1.10"),
        notes="Thanks",
    ),
    Resume(),
    Resume(f13="z", jobs=[Job(end=date(2026, 1, 1))], studies=[], skills={"C": None, "Go": 2}),
]


@pytest.mark.parametrize("target", MODELS)
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: type(example).__name__)
def test_a_type_for_extraction_fits_and_comes_back(target, example):
    output = Output(type(example), target, model=MODELS[target])
    body = {"model": MODELS[target], "messages": [], **output.request}
    assert [f for f in schemalint.lint(body, target) if f.severity != "note"] == []
    assert "set_to_null" not in str(output.schema)
    assert not any("no more unions" in change.message for change in output.changes)
    encoded = output.encode(example.model_dump(mode="json", exclude_unset=True))
    jsonschema.validate(encoded, output.schema)
    answer = output.validate(json.dumps(encoded))
    assert (answer.parsed, answer.repairs) == (example, [])


def test_only_the_excess_is_sent_as_lists_and_that_is_listed():
    output = Output(Contact, "anthropic")
    shown = output.schema["properties"]
    assert [own["type"] for own in shown.values()] == 12 * [["string", "null"]] + 2 * ["array"]
    assert shown["f13"]["items"] == STRING and "[] for no value" in shown["f13"]["description"]
    [change] = [change for change in output.changes if "budgets" in change.message]
    assert change.kind == "reversible" and '"f12" and "f13"' in change.message
    with pytest.raises(ConversionError, match="second item"):
        Output(Contact, "anthropic", lossless=True)


def test_a_schema_within_the_budgets_keeps_its_form():
    for output in (
        Output(wide(20, STRING), "anthropic"),
        Output(wide(40, MAYBE_TEXT), "anthropic", model="claude-opus-5-6"),
    ):
        assert output.schema["required"] == []
        assert not any(change.kind == "reversible" for change in output.changes)


def test_null_and_left_out_stay_apart_in_a_json_schema():
    output = Output(wide(30, MAYBE_TEXT), "anthropic")
    value = {"p0": None, "p1": "a", "p28": None, "p29": "z"}
    encoded = output.encode(value)
    assert encoded["set_to_null"] == ["p0", "p28"]
    assert (encoded["p27"], encoded["p28"], encoded["p29"]) == ([], [], ["z"])
    assert output.validate(encoded).value == value


def test_an_empty_list_is_null_for_a_required_property():
    output = Output(wide(20, MAYBE_TEXT, required=True), "anthropic")
    value = dict.fromkeys(output.schema["properties"])
    assert (
        output.encode(value)["p19"] == [] and output.validate(output.encode(value)).value == value
    )


def test_feedback_speaks_of_the_list_that_was_sent():
    output = Output(wide(30, INTEGER | {"minimum": 0}), "anthropic")
    empty = output.encode({})
    assert "p29: expected at most one item" in output.validate(empty | {"p29": [1, 2]}).feedback
    assert "p29[0]" in output.validate(empty | {"p29": [-1]}).feedback


def test_choices_of_type_come_first_and_their_excess_is_json_text():
    choice = {"type": ["string", "integer"]}
    schema = obj(["rest"], first=MAYBE_TEXT, rest=wide(14, choice, required=True))
    output = Output(schema, "anthropic")
    assert output.schema["properties"]["first"]["type"] == "array"
    texts = [change.pointer for change in output.changes if "no more unions" in change.message]
    assert texts == ["/properties/rest/properties/p12", "/properties/rest/properties/p13"]
    value = {"rest": {f"p{n}": "1" if n % 2 else 1 for n in range(14)}}
    assert output.validate(output.encode(value)).value == value


def test_optional_lists_come_before_other_optional_properties():
    schema = wide(30, STRING)
    schema["properties"]["tags"] = {"type": "array", "items": STRING}
    assert Output(schema, "anthropic").schema["properties"]["tags"]["items"] == STRING


def test_tools_get_what_a_fitted_output_leaves():
    output = Output(Contact, "anthropic")
    tools = [tool(wide(5, MAYBE_TEXT), "unions"), tool(wide(5, STRING), "plain")]
    body = {"model": "m", "messages": [], "tools": tools, **output.request}
    prepared = prepare(body, "anthropic-strict")
    assert prepared.request["output_config"] == output.request["output_config"]
    assert [entry.get("strict", False) for entry in prepared.request["tools"]] == [False, True]
    assert errors(prepared.request, "anthropic") == []


def hold_promises(targets, most, rng):
    """Returns what it checked."""
    schema = Schemas(rng).root()
    before, alike = json.dumps(schema), rng.random() < 0.3
    try:
        output = Output(schema, targets, name="out", formats=False, null_is_omitted=alike)
    except ConversionError as error:
        assert any(reason in error.reason for reason in HONEST_REFUSALS)
        return Counter()
    assert all(used <= allowed for used, allowed in zip(counts(output), most, strict=True))
    assert errors({"messages": [], **output.request}, targets[0]) == []
    assert Output(output.schema, targets, name="out").schema == output.schema
    assert json.dumps(schema) == before

    checked = Counter(fitted=any("budgets" in change.message for change in output.changes))
    original, shown = map(jsonschema.Draft202012Validator, (schema, output.schema))
    for value in filter(original.is_valid, [candidate(rng, schema, schema) for _ in range(8)]):
        if not output._compiled.checker.issues_of(value):  # such as an unknown key
            encoded = output.encode(value)
            answer = output.validate(json.dumps(encoded), repair=False)
            assert shown.is_valid(encoded)
            assert alike or (answer.ok and same(answer.value, value))
            checked["round trips"] += checked["fitted"]
    for value in (candidate(rng, output.schema, output.schema) for _ in range(4)):
        answer = output.validate(json.dumps(value))
        assert original.is_valid(answer.value) if answer.ok else answer.feedback
    return checked


@pytest.mark.slow
@pytest.mark.parametrize("others", [[], ["openai-strict"]])
@pytest.mark.parametrize("most", [(1, 1), (1, 3), (3, 1)])
def test_the_promises_hold_under_small_budgets(most, others, tmp_path):
    path = tmp_path / "small.toml"
    path.write_text(
        'title = "Small budgets"\nextends = "anthropic-strict"\n[facts]\n'
        f'too-many-optional = [{{ effect = "refused", limit = {most[0]}, grade = "X" }}]\n'
        f'too-many-unions = [{{ effect = "refused", limit = {most[1]}, grade = "X" }}]\n'
    )
    least = {"fitted": 0.3, "round trips": 1.5}
    for_each_seed(most, lambda rng: hold_promises([path, *others], most, rng), least)
