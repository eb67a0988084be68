"""A handler gets the values that the tool's type made."""

import dataclasses
import functools
from datetime import date
from pathlib import Path
from typing import Annotated

import pytest
from pydantic import AfterValidator, Base64Bytes, BaseModel, Field, Strict, validate_call
from pydantic.json_schema import SkipJsonSchema

from schemalint import Tool
from tests.python.support import declared, received, result


def test_a_hidden_positional_parameter_keeps_its_default():
    def search(user: SkipJsonSchema[str] = "guest", q: str = "", /):
        return f"{user} {q}"

    assert result(search, "search", {"q": "admin"}) == "guest admin"
    assert result(search, "search", {}) == "guest "


def test_a_validated_default_is_the_types_value():
    def read(path: Annotated[Path, Field(validate_default=True)] = "."):
        return repr(path)

    class Read(BaseModel):
        path: Path = Field(".", validate_default=True)
        limit: int = 5

    assert result(read, "read", {}) == repr(Path())
    assert received(Read, {}) == {"path": Path()}
    assert result(Tool(Read, handler=lambda: "ran"), "Read", {}) == "ran"


@dataclasses.dataclass
class Order:
    count: int
    discount: dataclasses.InitVar[date | None] = None
    price: int = 0
    notes: list[str] = dataclasses.field(default_factory=list)
    total: int = dataclasses.field(init=False)

    def __post_init__(self, discount):
        self.price = self.price or 7
        self.total = self.count * self.price


def test_what_a_dataclass_computes_or_only_takes_is_passed():
    def order(count, price=-1, total=-1, discount=None, notes=None):
        return repr((count, price, total, discount, notes))

    sent = {"count": 2, "discount": "2027-01-02"}
    assert result(Tool(Order, handler=order), "Order", sent) == repr(
        (2, 7, 14, date(2027, 1, 2), None)
    )
    assert received(Order, sent) == {"count": 2, "price": 7, "discount": date(2027, 1, 2)}
    assert result(Tool(Order, handler=lambda count: str(count)), "Order", sent) == "2"


class Box(BaseModel, strict=True):
    day: date


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_function_that_validates_itself_runs_each_validator_once(is_wrapped):
    @validate_call
    def book(
        n: Annotated[int, AfterValidator(lambda n: n + 1)],
        /,
        day: Annotated[date, Strict(), AfterValidator(lambda day: day.replace(day=day.day + 1))],
        data: Base64Bytes,
        box: Annotated[Box, Field(alias="in")],
        note: str = Field("none"),
    ):
        return repr((n, day, data, box, note))

    @functools.wraps(book)
    def guarded(*args, **kwargs):
        return book(*args, **kwargs)

    sent = {"n": 1, "day": "2027-01-02", "data": "aGk=", "in": {"day": "2027-01-02"}}
    assert result(guarded if is_wrapped else book, "book", sent) == repr(
        (2, date(2027, 1, 3), b"hi", Box(day=date(2027, 1, 2)), "none")
    )


def test_a_parameter_that_is_renamed_in_place_is_read_again():
    def find(a="x"): ...
    def other(b="x"): ...

    assert list(declared(find)["input_schema"]["properties"]) == ["a"]
    find.__code__ = other.__code__
    assert list(declared(find)["input_schema"]["properties"]) == ["b"]
