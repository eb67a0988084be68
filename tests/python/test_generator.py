"""The schema that the model sees leaves room for the values that a type takes."""

import json
import re
from enum import IntEnum
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, BeforeValidator, Discriminator, Field, Json, Tag, create_model
from typing_extensions import TypeAliasType

from schemalint import Output, Toolset, lint
from tests.python.support import declared


class Priority(IntEnum):
    LOW = 1
    HIGH = 2


class Query(BaseModel):
    text: str
    state: Annotated[Literal["open"], BeforeValidator(str.lower)] = "open"


class Paged(Query):
    page: int = 1


class Encoded(BaseModel, val_json_bytes="base64"):
    data: bytes = Field(max_length=2)


class WrittenEncoded(BaseModel, ser_json_bytes="base64"):
    data: bytes


def matching(pattern, flags):
    return Annotated[str, Field(pattern=re.compile(pattern, flags))]


def tools_of(hint):
    def take(x): ...

    take.__annotations__["x"] = hint
    return take, create_model("take", x=hint)


Search = Annotated[
    Annotated[Query, Tag("all")] | Annotated[Paged, Tag("page")],
    Discriminator(lambda value: "page" if "page" in value else "all"),
]
CASES = [
    (Search, {"text": "a"}, Query(text="a")),
    (Search, {"text": "a", "page": 2}, Paged(text="a", page=2)),
    (dict[Priority, str], {"2": "a"}, {Priority.HIGH: "a"}),
    (TypeAliasType("Notes", dict[Priority, str]), {"2": "a"}, {Priority.HIGH: "a"}),
    (matching("^abc$", re.I), "ABC", "ABC"),
    (matching("(?i)^a.c$", re.S), "A\nC", "A\nC"),
    (matching(r"^ \d+ - \d+ $  # a range", re.X), "1-2", "1-2"),
    (Encoded, {"data": "aGk="}, Encoded.model_construct(data=b"hi")),
    (Annotated[bytes, Field(min_length=2)], "é", "é".encode()),
]


@pytest.mark.parametrize(
    "target", ["openai-strict", "anthropic-strict", "gemini-openapi", "llama-cpp"]
)
@pytest.mark.parametrize(("hint", "value", "parsed"), CASES)
def test_the_model_can_send_what_the_type_takes(hint, value, parsed, target):
    for tool in tools_of(hint):
        toolset = Toolset(tool, target)
        assert not [found for found in lint(toolset.tools, target) if found.severity == "error"]
        call = toolset.validate("take", toolset.encode("take", {"x": value}))
        assert dict(call.parsed) == {"x": parsed}
    output = Output(hint, target)
    assert output.validate(json.dumps(output.encode(value))).parsed == parsed


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (Search, {"text": "a", "state": "OPEN"}),
        (Annotated[matching("^abc$", re.I), BeforeValidator(str.strip)], " ABC"),
        (Annotated[matching("^abc$", re.I), BeforeValidator(str.strip)] | None, " ABC"),
    ],
)
def test_the_type_still_decides_where_its_schema_is_corrected(hint, sent):
    for tool in tools_of(hint):
        assert Toolset(tool, "anthropic").validate("take", {"x": sent}).ok


def test_the_keys_of_an_int_enum_are_shown():
    assert '["1", "2"]' in json.dumps(
        Toolset(tools_of(dict[Priority, str])[0], "openai-strict").tools
    )


@pytest.mark.parametrize(("model", "shown"), [(Encoded, "base64url"), (WrittenEncoded, "binary")])
def test_bytes_are_shown_as_they_are_read(model, shown):
    assert declared(model)["input_schema"]["properties"]["data"]["format"] == shown


@pytest.mark.parametrize("target", ["openai-strict", "anthropic-strict", "gemini-openapi"])
def test_the_shape_of_json_text_is_described(target):
    assert "an object with text" in json.dumps(Toolset(tools_of(Json[Query])[0], target).tools)
