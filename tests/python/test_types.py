import dataclasses
import typing
from datetime import date
from typing import Annotated, Generic, Literal, TypeVar

import pytest
from pydantic import (
    AliasChoices,
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    RootModel,
    WithJsonSchema,
    field_validator,
)

import schemalint
from schemalint import InputError, Namespace, Tool, Toolset, UsageError
from schemalint.python.readers import define_type
from tests.python.support import declared, received, result
from tests.support import STRING, obj, tool


class Pay(BaseModel):
    """Pay someone."""

    amount: int
    from_: str = Field("me", alias="from")
    day: date | None = None

    @field_validator("amount")
    @classmethod
    def cap(cls, amount):
        return min(amount, 50)


def test_a_handler_gets_validated_values_by_their_python_names():
    arguments = {"amount": 999, "from": "ann", "day": "2027-01-02"}
    assert received(Pay, arguments) == {"amount": 50, "from_": "ann", "day": date(2027, 1, 2)}
    assert Toolset(Pay, "anthropic").validate("Pay", arguments).arguments == arguments


def test_an_omitted_field_is_passed_only_if_the_handler_requires_it():
    def pay(amount, from_, day="unset"):
        return f"{amount} {from_} {day}"

    assert result(Pay, "Pay", {"amount": 1}, {"Pay": pay}) == "1 me unset"
    assert result(Tool(Pay, handler=pay), "Pay", {"amount": 1, "day": None}) == "1 me None"


def test_a_handler_may_take_the_instance():
    def pay(payment: Pay):
        return str(payment.amount)

    assert result(Tool(Pay, "pay", handler=pay), "pay", {"amount": 999}) == "50"


def test_extra_keys_cannot_stand_in_for_a_field():
    class Open(Pay, extra="allow"):
        pass

    sent = {"amount": 1, "from": "ann", "memo": "x"}
    assert received(Open, sent) == {"amount": 1, "from_": "ann", "memo": "x"}
    assert received(Open, sent | {"from_": 5}) is None


def test_root_models():
    assert received(Tool(RootModel[Pay], name="pay"), {"amount": 999}) == {"amount": 50}
    days = Tool(RootModel[list[date]], name="days", handler=repr)
    assert result(days, "days", {"value": ["2027-01-02"]}) == repr([date(2027, 1, 2)])


@pytest.mark.parametrize(
    "alias", [AliasPath("names", 0), AliasPath("only"), AliasChoices(AliasPath("a", "b"))]
)
def test_an_alias_path_does_not_drop_the_value(alias):
    class Person(BaseModel):
        first: str = Field("nobody", validation_alias=alias)

    class Team(BaseModel):
        lead: Person

    [key] = declared(Person)["input_schema"]["properties"]
    assert received(Person, {key: "Ann"}) == {"first": "Ann"}
    assert received(Team, {"lead": {key: "Ann"}})["lead"].first == "Ann"


def test_an_alias_path_into_another_property_is_refused():
    class Person(BaseModel):
        names: list[str]
        first: str = Field(validation_alias=AliasPath("names", 0))

    with pytest.raises(InputError, match="'first' could take its value from the property 'names'"):
        Toolset(Person, "openai")


def test_swapped_aliases_stay_apart():
    @dataclasses.dataclass
    class Swapped:
        a: Annotated[int, Field(alias="b")] = 0
        b: Annotated[int, Field(alias="a")] = 0

    assert received(Swapped, {"a": 1}) == {"b": 1}


def computed_models(cities):
    class Called(BaseModel):
        city: str = Field(json_schema_extra=lambda schema: schema.update(enum=list(cities)))

    class Mutated(BaseModel):
        city: str = Field(json_schema_extra={"enum": cities})

    class Given(BaseModel):
        city: Annotated[str, WithJsonSchema({"type": "string", "enum": cities})]

    class Configured(BaseModel):
        model_config = ConfigDict(
            json_schema_extra=lambda schema: schema["properties"]["city"].update(enum=list(cities))
        )
        city: str

    class Overridden(BaseModel):
        city: str

        @classmethod
        def model_json_schema(cls):
            return obj(city={"type": "string", "enum": cities})

    class City:
        def __get_pydantic_json_schema__(self, schema, handler):
            return handler(schema) | {"enum": list(cities)}

    class Hooked(BaseModel):
        city: Annotated[str, City()]

    def function(city: Annotated[str, City()]): ...

    return [Called, Mutated, Given, Configured, Overridden, Hooked, function]


@pytest.mark.parametrize("index", range(7))
def test_a_computed_schema_is_never_stale(index):
    model = computed_models(cities := ["Oslo"])[index]
    for added in ("Rome", "Bern"):
        assert declared(model)["input_schema"]["properties"]["city"]["enum"] == cities
        assert not schemalint.validate(model, {"city": added}).ok
        cities.append(added)
        assert schemalint.validate(model, {"city": added}).ok


def test_a_fixed_schema_is_made_once_and_a_rebuilt_one_again(monkeypatch):
    class Find(BaseModel):
        day: date
        kind: Literal["a", "b"] = Field(json_schema_extra={"x": 1})

    declared(Find)
    with monkeypatch.context() as patch:
        patch.setattr("pydantic.json_schema.GenerateJsonSchema.generate", None)
        declared(Find)
    Find.model_fields["day"].description = "When."
    Find.model_rebuild(force=True)
    assert declared(Find)["input_schema"]["properties"]["day"]["description"] == "When."


@dataclasses.dataclass
class Trip:
    """Book a trip.

    Attributes:
        day: When to leave.
    """

    day: date
    seats: Annotated[int, "How many."] = 1
    stops: list["Trip"] = dataclasses.field(default_factory=list)


class TripDict(typing.TypedDict):
    """Book a trip.

    Args:
        day: When to leave.
    """

    day: date
    seats: typing.NotRequired[Annotated[int, "How many."]]


@pytest.mark.parametrize("kind", [Trip, TripDict])
def test_dataclasses_and_typed_dicts(kind):
    entry = declared(kind)
    properties = entry["input_schema"]["properties"]
    assert (entry["name"], entry["description"]) == (kind.__name__, "Book a trip.")
    assert [properties[key]["description"] for key in ("day", "seats")] == [
        "When to leave.",
        "How many.",
    ]
    assert received(kind, {"day": "2027-01-02"}) == {"day": date(2027, 1, 2)}
    with pytest.raises(UsageError, match="no handler"):
        result(kind, kind.__name__, {"day": "2027-01-02"})


def test_a_dataclass_without_a_docstring_has_no_description():
    assert "description" not in declared(dataclasses.make_dataclass("Bare", [("n", int)]))


@pytest.mark.parametrize("instance", [Pay(amount=1), Trip(date(2027, 1, 2))])
def test_an_instance_is_told_to_be_the_class(instance):
    with pytest.raises(InputError, match="the class itself"):
        Toolset([instance], "openai")


T = TypeVar("T")


@dataclasses.dataclass
class Page(Generic[T]):
    items: list[T]


@pytest.mark.parametrize(
    ("hint", "name", "value", "parsed"),
    [
        (Pay, "Pay", {"amount": 99}, Pay(amount=50)),
        (list[TripDict], "output", [{"day": "2027-01-02"}], [{"day": date(2027, 1, 2)}]),
        (Pay | Trip, "output", {"day": "2027-01-02"}, Trip(date(2027, 1, 2))),
        (Page[date], "Page", {"items": ["2027-01-02"]}, Page([date(2027, 1, 2)])),
        (Annotated[int, {"unhashable": []}], "output", 1, 1),
    ],
)
def test_any_type_can_be_declared(hint, name, value, parsed):
    definition, binding = define_type(hint)
    assert definition.name == name
    assert binding.parser.parse(value) == (parsed, [])


def test_a_schema_gets_a_name_and_a_handler():
    find = Tool(obj(q=STRING), "find", "Finds.", lambda q: q.upper())
    assert declared(find) == {
        "name": "find",
        "description": "Finds.",
        "input_schema": obj(q=STRING),
    }
    assert result(Tool(find, name="seek"), "seek", {"q": "a"}) == "A"
    assert result(find, "find", {"q": "a"}, {"find": lambda q: "given"}) == "given"


def test_a_request_may_list_python_tools():
    request = {"model": "m", "messages": [], "tools": [Tool(Pay, handler=lambda amount: amount)]}
    assert result(request, "Pay", {"amount": 999}) == "50"


A, B = tool(obj(q=STRING), "a"), tool(obj(q=STRING), "b")


def test_the_position_of_a_namespace_is_part_of_the_key():
    for tools, names in [
        ([Namespace("x", A), [B]], ["x__a", "b"]),
        ([[A], Namespace("x", B)], ["a", "x__b"]),
    ]:
        assert [entry["name"] for entry in Toolset(tools, "anthropic").tools] == names


@pytest.mark.parametrize(
    ("others", "taken"),
    [
        (A, "a"),
        (Namespace("y", A), "a"),
        (A | {"name": "x.a"}, "x.a"),
        ({"type": "bash_20250124", "name": "a"}, "a"),
        ({"name": "a", "input_schema": {"$ref": "#/nowhere"}}, "a"),
    ],
)
def test_a_namespaced_call_never_gets_another_tools_handler(others, taken):
    tools, wrong = [Namespace("x", A), others], {taken: lambda: "wrong"}
    with pytest.raises(UsageError, match=r"no handler for the tool 'x\.a'"):
        result(tools, "x__a", {}, wrong, on_error="skip")
    assert result(tools, "x__a", {}, wrong | {"x__a": lambda: "right"}, on_error="skip") == "right"
    tools[0] = Namespace("x", Tool(A, handler=lambda: "own"))
    assert result(tools, "x__a", {}, wrong, on_error="skip") == "own"


def test_a_bare_name_that_only_one_tool_has_finds_its_handler():
    assert result([Namespace("x", A), B], "x__a", {}, {"a": lambda: "right"}) == "right"


def test_a_field_that_cannot_be_set_is_not_shown():
    @dataclasses.dataclass
    class Order:
        n: int
        total: int = dataclasses.field(init=False, default=0)

    assert list(declared(Order)["input_schema"]["properties"]) == ["n"]
