"""Nulls and tags, which must not get their meaning by accident."""

from typing import Annotated, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field

from schemalint import Output, Toolset
from schemalint.targets import target_names
from tests.support import STRING, as_json_schema, obj, sent, tool

MAYBE_TEXT = {"type": ["string", "null"]}


@pytest.mark.parametrize("beside", [{}, {"set_to_null": None}, {"set_to_null": "note"}])
@pytest.mark.parametrize("null", [None, "null"])
def test_a_null_with_two_readings_is_never_dropped(beside, null):
    inner = obj(note=MAYBE_TEXT)
    toolset = Toolset(tool(obj(["rows"], rows={"type": "array", "items": inner})), "openai-strict")
    call = toolset.validate("act", {"rows": [{"note": null} | beside]})
    if call.ok:
        assert call.arguments == {"rows": [{"note": "null"}]} and null
    else:
        assert "set_to_null" in call.feedback


def test_the_feedback_says_how_to_send_each_reading():
    toolset = Toolset(tool(obj(note=MAYBE_TEXT, title=STRING)), "openai-strict")
    feedback = toolset.validate("act", {"note": None, "title": None}).feedback
    assert '"set_to_null": []' in feedback and '"set_to_null": ["note"]' in feedback
    assert toolset.validate("act", {"note": None, "set_to_null": []}).arguments == {}
    assert toolset.validate("act", {"note": "a", "title": None}).arguments == {"note": "a"}


class Approve(BaseModel):
    action: Literal["approve"] = "approve"
    id: int


class Reject(BaseModel):
    action: Literal["reject"] = "reject"
    id: int


class Note(BaseModel):
    text: str


TAGGED = Annotated[Approve | Reject, Field(discriminator="action")]


def tag_holders(node):
    keys = node.get("properties", ()) if type(node) is dict else ()
    if "action" in keys and "text" not in keys:  # which would be a mix of several branches
        yield node
    for child in node.values() if type(node) is dict else node if type(node) is list else ():
        yield from tag_holders(child)


@pytest.mark.parametrize("kind", [Approve | Reject, TAGGED, list[TAGGED | Note | None]])
def test_a_python_unions_tag_is_sent_required_and_never_null(kind):
    def decide(decision: kind):
        """Decides."""

    for target in target_names():
        toolset = Toolset([decide], target)
        holders = list(tag_holders(as_json_schema(sent(toolset)[1])))
        assert len(holders) >= 2, target
        for holder in holders:
            tag = holder["properties"]["action"]
            assert "action" in holder["required"] and "null" not in str(tag).lower(), target
            assert "default" not in tag
        assert sum("tells the branches" in change.message for change in toolset.changes) == 2


def test_an_answers_tag_is_required_too():
    output = Output(Approve | Reject, "openai-strict")
    assert not jsonschema_rs.is_valid(output.schema, {"value": {"action": None, "id": 1}})
    assert output.validate({"value": {"action": "reject", "id": 1}}).parsed == Reject(id=1)


def test_only_a_tag_of_a_python_union_is_required():
    class Cat(BaseModel):
        kind: Literal["cat"]
        action: Literal["purr"] = "purr"

    class Dog(BaseModel):
        kind: Literal["dog"]
        action: Literal["bark"] = "bark"

    as_json = {"anyOf": [Approve.model_json_schema(), Reject.model_json_schema()]}
    for kind in (Cat | Dog, Approve | Note, as_json):
        holders = list(tag_holders(Output(kind, "gemini").schema))
        assert holders and not any("action" in holder["required"] for holder in holders)


class Address(BaseModel):
    city: str | None = None


class Person(BaseModel):
    home: Address | None = None


def test_an_answer_needs_no_list_of_nulls_where_the_default_is_none():
    output = Output(list[Person], "openai-strict", lossless=True)
    assert "set_to_null" not in str(output.schema)
    answer = output.validate({"value": [{"home": {"city": None}}, {"home": None}]})
    assert answer.parsed == [Person(home=Address()), Person()]


def test_the_list_of_nulls_stays_where_null_is_not_the_default():
    class Order(BaseModel):
        currency: str | None = "EUR"

    def move(person: Person):
        """Moves."""

    assert "set_to_null" in str(Output(Order, "openai-strict").schema)
    assert "set_to_null" in str(Output(Person.model_json_schema(), "openai-strict").schema)
    assert "set_to_null" in str(Toolset([move], "openai-strict").tools)
