"""One app for every framework, run with and without our line. Both runs have to end alike.

A framework's test file subclasses `SameApp`. The model is scripted with arguments in the original
shape, and sends them in the shape that it was shown.
"""

import json
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from schemalint import Toolset

RAN = []
TARGETS = ["openai", "openai-strict"]


class Address(BaseModel):
    city: str
    floor: int | None = 1


class Before(BaseModel):
    folder: str
    before: date


class Whole(BaseModel):
    folder: str


class Partial(BaseModel):
    order: str
    cents: int

    @model_validator(mode="after")
    def cap(self):
        if self.cents > 5000:
            raise ValueError("too much")
        return self


class Full(BaseModel):
    order: str


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]


class StrictBefore(Before, strict=True):
    """It takes its date from JSON text, but not from a Python string."""


class Located(BaseModel):
    city: str = Field("Oslo", validation_alias=AliasPath("address", "city"))


def _ran(name, *values):
    RAN.append((name, *values))
    return f"{name} ran"


def ship(to: Address, labels: dict[str, int], day: date | None = None, limit: int = 5):
    """Ship it."""
    return _ran("ship", to, labels, day, limit)


def edit(key: str, note: str | None = "unchanged"):
    """Edit it."""
    return _ran("edit", key, note)


def store(data: dict[str, Any], to: Address | None = None):
    """Store it."""
    return _ran("store", data, to)


def adopt(pets: list[Annotated[Cat | Dog, Field(discriminator="kind")]]):
    """Adopt them."""
    return _ran("adopt", pets)


def delete(what: Before | Whole):
    """Delete it."""
    return _ran("delete", what)


def purge(what: Whole | StrictBefore):
    """Purge it."""
    return _ran("purge", what)


def count(of: Address | dict[str, str], since: datetime | str = ""):
    """Count them."""
    return _ran("count", of, since)


def move(to: Located, note: str = ""):
    """Move it."""
    return _ran("move", to)


def refund(what: Partial | Full):
    """Refund it."""
    return _ran("refund", what)


def search(
    state: Annotated[Literal["open"], BeforeValidator(str.lower)],
    currency: Annotated[str, StringConstraints(strip_whitespace=True, max_length=3)],
):
    """Search them."""
    return _ran("search", state, currency)


def ping():
    """Ping it."""
    return _ran("ping")


FUNCTIONS = [ship, edit, store, adopt, delete, purge, count, move, refund, search, ping]
SHIP = ("ship", {"to": {"city": "Oslo", "floor": None}, "labels": {"a": 1}, "day": "2027-05-17"})
EDIT, CLEAR = ("edit", {"key": "A"}), ("edit", {"key": "A", "note": None})
PING, NO_KEY = ("ping", {}), ("edit", {"note": "x"})
SCRIPTS = {
    "no call": [],
    "nested": [SHIP, ("ship", {"to": {"city": "Bergen"}, "labels": {}, "limit": 2})],
    "omitted and null": [EDIT, CLEAR],
    "any JSON": [("store", {"data": {"a": [1, None, {"b": "2"}]}})],
    "unions": [
        ("adopt", {"pets": [{"kind": "cat"}, {"kind": "dog"}]}),
        ("delete", {"what": {"folder": "inbox", "before": "2027-01-05"}}),
        ("delete", {"what": {"folder": "spam"}}),
    ],
    "two at once": [[EDIT, PING]],
    "a retry": [NO_KEY, EDIT],
}


@dataclass
class Outcome:
    answer: str  # what the user gets
    ran: list  # what the functions get
    results: list  # what the model was told of the calls that ran


def as_sent(script, target):
    def encoded(turn):
        if type(turn) is list:
            return list(map(encoded, turn))
        name, arguments = turn
        return turn if turn is NO_KEY else (name, toolset.encode(name, arguments))

    toolset = target and Toolset(FUNCTIONS, target)
    return list(map(encoded, script)) if target else list(script)


def told(request):
    return [m["content"] for m in request["messages"] if m["role"] == "tool"]


class SameApp:
    def run(self, target, **options):
        """The user's answer from an agent with FUNCTIONS. It has our line if there is a target."""
        raise NotImplementedError

    def pause(self, target):
        """Runs until `edit` waits for approval, and returns what an app would store."""
        raise NotImplementedError

    def approve(self, target, stored):
        raise NotImplementedError

    @pytest.fixture(autouse=True)
    def _provider(self, provider):
        self.provider = provider

    def outcome(self, script, start):
        RAN.clear()
        self.provider.script = script
        answer = start()
        results = [text for text in told(self.provider.requests[-1]) if text.endswith(" ran")]
        return Outcome(answer, sorted(RAN, key=str), results)

    def scripted(self, script, target, **options):
        return self.outcome(as_sent(script, target), lambda: self.run(target, **options))

    @pytest.mark.parametrize("name", SCRIPTS)
    def test_the_user_and_the_functions_get_the_same(self, name):
        without = self.scripted(SCRIPTS[name], None)
        assert without.answer == "Done." and len(without.results) == len(without.ran)
        assert bool(without.ran) == bool(SCRIPTS[name])
        for target in TARGETS:
            assert self.scripted(SCRIPTS[name], target) == without

    @pytest.mark.parametrize("target", TARGETS)
    def test_what_the_types_take_is_not_refused(self, target):
        script = [("search", {"state": "OPEN", "currency": "USD "})]
        without = self.scripted(script, None)
        assert without.ran == [("search", "open", "USD")]
        assert self.outcome(script, lambda: self.run(target)) == without

    @pytest.mark.parametrize("target", TARGETS)
    @pytest.mark.parametrize(
        "call",
        [
            ("delete", {"what": {"folder": "inbox", "before": "last week"}}),
            ("refund", {"what": {"order": "A", "cents": 9000}}),
        ],
    )
    def test_a_call_never_slips_into_a_wider_branch(self, target, call):
        assert not Toolset(FUNCTIONS, target).validate(*call).ok
        assert self.outcome([call], lambda: self.run(target)).ran == []
        assert "was not run" in json.dumps(told(self.provider.requests[-1]))

    @pytest.mark.parametrize("target", TARGETS)
    def test_the_branch_that_the_framework_takes_loses_nothing(self, target):
        sent = {"folder": "inbox", "before": "2027-01-05"}
        ran = self.scripted([("purge", {"what": sent})], target).ran
        assert ran in ([], [("purge", StrictBefore(folder="inbox", before=date(2027, 1, 5)))])

    @pytest.mark.parametrize(
        ("arguments", "whole"),
        [
            ({"of": {"city": "Oslo", "zip": "1"}}, ({"city": "Oslo", "zip": "1"}, "")),
            ({"of": {}, "since": "2024"}, ({}, "2024")),
        ],
    )
    def test_a_call_runs_just_if_it_would_have_arrived_whole(self, arguments, whole):
        without = self.scripted([("count", arguments)], None).ran
        expected = without if without == [("count", *whole)] else []
        assert self.scripted([("count", arguments)], "openai").ran == expected

    def test_a_key_that_the_framework_would_not_read_is_refused(self):
        script = [("move", {"to": {"city": "Bergen"}})]
        assert self.scripted(script, None).ran == [("move", Located())]
        assert self.scripted(script, "openai").ran == []

    @pytest.mark.parametrize("call", [EDIT, CLEAR])
    @pytest.mark.parametrize("earlier", [None, "openai-strict"])
    def test_a_stored_approval_runs_as_it_would_have(self, call, earlier):
        def resumed(first, second):
            script = as_sent([call], first)
            return self.outcome(script, lambda: self.approve(second, self.pause(first)))

        without = resumed(None, None)
        assert without.ran == [("edit", "A", call[1].get("note", "unchanged"))]
        assert resumed(earlier, "openai-strict") == without

    def test_a_models_null_with_two_readings_does_not_run(self):
        assert self.outcome([CLEAR], lambda: self.run("openai-strict")).ran == []


class SameAppThatEndsOnAResult(SameApp):
    """`run` takes `ends_on`: the names of tools whose result is the user's answer."""

    def test_a_result_is_still_the_answer(self):
        without = self.scripted([EDIT], None, ends_on=["edit"])
        assert without.answer == "edit ran"
        assert self.scripted([EDIT], "openai-strict", ends_on=["edit"]) == without

    @pytest.mark.parametrize("first", [NO_KEY, [NO_KEY, PING], [PING, NO_KEY]])
    def test_feedback_is_never_the_answer(self, first):
        outcome = self.scripted([first, EDIT], "openai-strict", ends_on=["edit", "ping"])
        assert outcome.answer == "edit ran" and ("edit", "A", "unchanged") in outcome.ran
        results = told(self.provider.requests[-1])
        assert len(results) == (2 if type(first) is list else 1)
        assert any(text.startswith("edit was not run") for text in results)
