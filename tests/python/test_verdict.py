"""A Python tool gets exactly what was sent, and nothing that its type takes is refused."""

import dataclasses
import json
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from pydantic import (
    AfterValidator,
    AliasChoices,
    AnyUrl,
    Base64Bytes,
    Base64Str,
    Base64UrlBytes,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Json,
    OnErrorOmit,
    PlainValidator,
    RootModel,
    SecretStr,
    SkipValidation,
    StringConstraints,
    Tag,
    WithJsonSchema,
    WrapValidator,
    field_validator,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

import schemalint
from schemalint import Output, Toolset


def tool_of(hint):
    def take(x): ...

    take.__annotations__["x"] = hint
    return take


def check(hint, sent, **options):
    return Toolset(tool_of(hint), "anthropic", **options).validate("take", {"x": sent})


class Before(BaseModel):
    folder: str
    before: date


class Whole(BaseModel):
    folder: str


@dataclasses.dataclass
class PlainWhole:
    folder: str


class BeforeDict(TypedDict):
    folder: str
    before: date


class WholeDict(TypedDict):
    folder: str


class Tidy(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def strip(cls, data):
        return {key: own.strip() if type(own) is str else own for key, own in data.items()}


class TidyWhole(Tidy):
    folder: Literal["inbox"]


class TidyHolder(Tidy):
    what: Before | Whole | None = None
    when: datetime | None = None
    count: int = 0
    code: str = Field("a", json_schema_extra={"maxLength": 3})


class Partial(BaseModel):
    order: int
    cents: int

    @field_validator("cents")
    @classmethod
    def cap(cls, cents):
        if cents > 5000:
            raise ValueError("at most 5000")
        return cents


class Full(BaseModel):
    order: int


class ByName(BaseModel):
    name: str


class ByCity(BaseModel):
    city: str


class Approve(BaseModel):
    action: Literal["approve"] = "approve"
    id: int


class Reject(BaseModel):
    action: Literal["reject"] = "reject"
    id: int
    why: str = ""


class User(BaseModel):
    name: str
    admin: SkipJsonSchema[bool] = False


class OpenUser(User, extra="allow"):
    pass


class AliasedUser(BaseModel, extra="allow", populate_by_name=True):
    admin: SkipJsonSchema[bool] = Field(False, validation_alias=AliasChoices("isAdmin", "root"))
    first: str = Field("", alias="firstName")


class PoppedUser(BaseModel):
    model_config = ConfigDict(
        extra="allow", json_schema_extra=lambda schema: schema["properties"].pop("admin")
    )
    name: str
    admin: bool = False


class Listed(BaseModel):
    code: str = Field(json_schema_extra={"enum": ["a"]})


class Unlisted(BaseModel):
    code: str


class Stripped(BaseModel, str_strip_whitespace=True):
    currency: str = Field("", max_length=3)
    rates: dict[str, int] = {}


class Colour(Enum):
    RED = "red"

    @classmethod
    def _missing_(cls, value):
        return cls.RED if value == "RED" else None


class Point(NamedTuple):
    x: int
    when: date | None = None


class Ranged(BaseModel):
    low: int
    high: Annotated[int, AfterValidator(lambda n, info: max(n, info.data["low"]))] | str = 0
    tags: Annotated[list[str], BeforeValidator(lambda s, info: [s] * info.data["low"])] = []


def refuse(_):
    raise ValueError("never")


BAD_DATE = {"folder": "inbox", "before": "last week"}
GOOD_DATE = {"folder": "inbox", "before": "2027-01-02"}
LOWER = BeforeValidator(str.lower)
OPEN = Annotated[Literal["open"], LOWER]
FROM_TEXT = BeforeValidator(lambda text: json.loads(text) if type(text) is str else text)
Lowered = Annotated[str, StringConstraints(to_lower=True)]
Decision = Annotated[Approve | Reject, Field(discriminator="action")]
ByKey = Annotated[
    Annotated[Before, Tag("before")] | Annotated[Whole, Tag("whole")],
    Discriminator(lambda value: "before" if "before" in value else "whole"),
]

REFUSED = [
    # A key or an item would vanish, or two would become one.
    (Before | Whole, BAD_DATE, "x.before: Input should be a valid date"),
    (list[dict[str, Before | Whole | None]], [{"a": BAD_DATE}], r"x[0].a.before"),
    (Before | PlainWhole, BAD_DATE, "x.before"),
    (BeforeDict | WholeDict, BAD_DATE, "x.before"),
    (Before | TidyWhole, BAD_DATE, "x.before"),
    (list[Before] | list[Whole], [BAD_DATE], "x[0].before"),
    (RootModel[Before | Whole], BAD_DATE, "x.before"),
    (TidyHolder, {"what": BAD_DATE}, "x.what.before"),
    (Annotated[Before | Whole, AfterValidator(str)], BAD_DATE, "x.before"),
    (Annotated[Before | Whole, WrapValidator(lambda v, go: go(v))], BAD_DATE, "x.before"),
    (Annotated[Whole | Before, Field(union_mode="left_to_right")], GOOD_DATE, "x.before"),
    (Json[Before | Whole], json.dumps(BAD_DATE), "in the JSON text, /before"),
    (Partial | Full, {"order": 1, "cents": 9000}, "at most 5000"),
    (ByName | ByCity, {"name": "Ann", "city": "Oslo"}, "does not go with the other properties"),
    (Whole | dict, {"folder": "a", "other": 1}, "x.other"),
    (dict[int, str], {"1": "a", "01": "b"}, "keys that mean the same"),
    (OrderedDict[int, str], {"1": "a", "01": "b"}, "keys that mean the same"),
    (defaultdict[int, str], {"1": "a", "01": "b"}, "keys that mean the same"),
    (dict[Lowered, int], {"a": 1, "A": 2}, "keys that mean the same"),
    (Stripped, {"rates": {"a": 1, "a ": 2}}, "keys that mean the same"),
    (set[Lowered], ["a", "A"], "items that mean the same"),
    (frozenset[Decimal], ["1.0", "1.00"], "items that mean the same"),
    (set[int], [1, 1], "repeat"),
    (list[OnErrorOmit[date]], ["2027-01-02", "soon"], "x[1]"),
    (Iterable[Annotated[int, Field(gt=0)]], [0], "x[0]"),
    (AliasedUser, {"firstName": "a", "first": "b"}, "give only one"),
    # A tag is left out.
    (Approve | Reject, {"id": 1}, 'x.action: is required, but missing; give "approve" or "reject"'),
    (Approve | Reject | None, {"action": None, "id": 1}, "x.action"),
    (Annotated[Approve | Reject, "."] | Whole, {"id": 1}, "x.action"),
    (Decision, {"id": 1}, "x"),
    # A hidden field would be set.
    (OpenUser, {"name": "a", "admin": True}, "x.admin: is a reserved name"),
    (User | dict, {"name": "a", "admin": True}, "x.admin: is a reserved name"),
    (list[OpenUser], [{"name": "a", "admin": True}], "reserved"),
    (PoppedUser, {"name": "a", "admin": True}, "reserved"),
    *((AliasedUser, {key: True}, "reserved") for key in ("admin", "isAdmin", "root")),
    (Annotated[User, FROM_TEXT], '{"name": "a", "admin": true}', "x"),
    (Json[User], '{"name": "a", "admin": true}', "reserved"),
    (SkipJsonSchema[Whole] | ByName, {"folder": "a"}, "x"),
    (
        Annotated[SkipJsonSchema[Whole] | dict, Field(union_mode="left_to_right")],
        {"folder": "a"},
        "not allowed",
    ),
    # A value would get its meaning by accident.
    (datetime, "20270105", "ISO 8601"),
    (date, "86400", "ISO 8601"),
    (datetime, 1_700_000_000, "expected string"),
    (time, 30, "expected string"),
    (timedelta, 30, "expected string"),
    (deque[datetime], ["14.30"], "ISO 8601"),
    (Sequence[datetime | None], ["14.30"], "ISO 8601"),
    (tuple[int, datetime], [1, "14.30"], "x[1]"),
    (Point, [1, "0"], "x[1]"),
    (dict[date, int], {"0": 1}, "wrong key"),
    (TidyHolder, {"when": "20270105 "}, "ISO 8601"),
    (TidyHolder, {"when": 5}, "x.when"),
    (datetime | Annotated[int, AfterValidator(refuse)], 5, "expected string"),
    (bool | Annotated[int, AfterValidator(refuse)], 1, "expected boolean"),
    (Base64Bytes, "data:image/jpeg;base64,aGk=", "only base64"),
    (Base64Str, "aGk=aGk=", "base64"),
    (Base64UrlBytes, "a,Gk=", "base64"),
    (float, 10**400, "finite"),
    (list[float | None], [10**400], "finite"),
    (int, True, "expected integer"),
    (TidyHolder, {"count": True}, "x.count"),
    (Annotated[float, BeforeValidator(lambda n: n or 0)], True, "expected number"),
    (bool, "yes", "expected boolean"),
    (Path, 5, "expected string"),
    # Only the schema states the constraint.
    (Annotated[str, LOWER, Field(json_schema_extra={"maxLength": 3})], "Long", "at most 3"),
    (Annotated[str, LOWER, WithJsonSchema({"enum": ["a"]})], "b", '"a"'),
    (Annotated[str, Field(json_schema_extra={"maxLength": 3})] | OPEN, "long", "at most 3"),
    (TidyHolder, {"code": "long"}, "at most 3"),
    (Listed | Unlisted, {"code": "b"}, '"a"'),
    (SkipValidation[int], "five", "expected integer"),
    # The type refuses it too.
    (OPEN, "SHUT", '"open"'),
    (OPEN, 5, "expected string"),
    (TidyWhole, {"folder": "inbox ", "other": 1}, "x.other"),
    (dict[int, int], {"a": 1}, 'x: has the wrong key "a"'),
]


@pytest.mark.parametrize(("hint", "sent", "says"), REFUSED)
def test_what_would_not_arrive_as_it_was_sent_is_refused(hint, sent, says, caplog):
    call = check(hint, sent)
    assert not call.ok and call.parsed is None
    assert says in call.feedback
    assert not schemalint.validate(tool_of(hint), {"x": sent}).ok
    assert not Output(hint, "gemini").validate(json.dumps(sent)).ok
    assert "ERROR" not in caplog.text


TAKEN = [
    (Before | Whole, GOOD_DATE, Before(**GOOD_DATE)),
    (Before | Whole, {"folder": "inbox"}, Whole(folder="inbox")),
    (ByKey, GOOD_DATE, Before(**GOOD_DATE)),
    (Approve | Reject, {"action": "reject", "id": 1}, Reject(id=1)),
    (Approve | Reject, {"id": 1, "why": "no"}, Reject(id=1, why="no")),
    (Decision, {"action": "approve", "id": 1}, Approve(id=1)),
    (OpenUser, {"name": "a", "age": 1}, OpenUser(name="a", age=1)),
    (User | dict, {"admin": True}, {"admin": True}),
    (OPEN, "OPEN", "open"),
    (list[OPEN | None], ["OPEN", None], ["open", None]),
    (dict[OPEN, int], {"OPEN": 1}, {"open": 1}),
    (OPEN | int, "OPEN", "open"),
    (Annotated[str, StringConstraints(strip_whitespace=True, max_length=3)], "USD ", "USD"),
    (Annotated[str, BeforeValidator(str.strip), Field(max_length=3, pattern="D$")], "USD ", "USD"),
    (Annotated[int, BeforeValidator(abs), Field(gt=3)], -5, 5),
    (Stripped, {"currency": "USD "}, Stripped(currency="USD")),
    (TidyWhole, {"folder": " inbox"}, TidyWhole(folder="inbox")),
    (Colour, "RED", Colour.RED),
    (Annotated[list[int], BeforeValidator(lambda text: text.split(","))], "1,2", [1, 2]),
    (Annotated[list[int], BeforeValidator(lambda items: items or [])], None, []),
    (Annotated[Whole, BeforeValidator(lambda text: Whole(folder=text))], "a", Whole(folder="a")),
    (Annotated[int, WrapValidator(lambda v, go: 0 if v == "none" else go(v))], "none", 0),
    (Annotated[int, PlainValidator(len, json_schema_input_type=list[int])], "abc", 3),
    (Annotated[date, BeforeValidator(date.fromisoformat)], "20270105", date(2027, 1, 5)),
    (
        Annotated[datetime, WithJsonSchema({"type": "integer"})] | None,
        0,
        datetime(1970, 1, 1, tzinfo=UTC),
    ),
    (Annotated[timedelta, BeforeValidator(abs, json_schema_input_type=int)], 60, timedelta(0, 60)),
    (Annotated[list[int], AfterValidator(lambda items: sorted(set(items)))], [2, 1, 2], [1, 2]),
    (Annotated[int, WithJsonSchema({"type": "string"})] | list[int], "5", 5),
    (Ranged, {"low": 2, "high": 1}, Ranged(low=2, high=2)),
    (Ranged, {"low": 2, "tags": "a"}, Ranged(low=2, tags="a")),
    (str | datetime, "20270105", "20270105"),
    (datetime | int, 5, 5),
    (str | SkipJsonSchema[None], None, None),
    (Base64Bytes, "aG\nk=\n", b"hi"),
    (Base64UrlBytes, "-_8=", b"\xfb\xff"),
    (dict[int, str], {"1": "a", "2": "b"}, {1: "a", 2: "b"}),
    (set[Lowered], ["a", "B"], {"a", "b"}),
    (Point | None, [1, "2027-01-02"], Point(1, date(2027, 1, 2))),
    (Path | AnyUrl | None, "a/b", Path("a/b")),
    (SecretStr | int, "a", SecretStr("a")),
    (Decimal | list[Any], 1.5, Decimal("1.5")),
    (Json[list[int]], "[1]", [1]),
]


@pytest.mark.parametrize(("hint", "sent", "parsed"), TAKEN)
def test_what_the_type_takes_is_taken_unrepaired(hint, sent, parsed):
    call = check(hint, sent)
    assert (call.feedback, call.repairs) == ("", [])
    assert (call.arguments, call.parsed) == ({"x": sent}, {"x": parsed})
    assert Output(hint, "gemini").validate(json.dumps(sent)).parsed == parsed


def test_a_value_that_pydantic_would_convert_is_listed_as_a_repair():
    call = check(tuple[int, OPEN], ["5", "OPEN"])
    assert (call.parsed, call.repairs) == ({"x": (5, "open")}, ["read /x/0 from a string"])


def test_a_list_is_no_arguments_for_a_function():
    def find(query: str = ""): ...

    def ping(): ...

    assert not schemalint.validate(find, "[]").ok
    assert not schemalint.validate(ping, "[]").ok


def test_allowing_unknown_keys_does_not_let_a_known_one_vanish():
    assert check(Whole, {"folder": "a", "other": 1}, extra="allow").ok
    assert not check(Before | Whole, BAD_DATE, extra="allow").ok
    assert not check(User, {"name": "a", "admin": True}, extra="allow").ok


@pytest.mark.parametrize("hint", [Approve | Reject, Decision])
def test_a_tag_with_a_default_is_never_null_in_strict_mode(hint):
    toolset = Toolset(tool_of(hint), "openai-strict")
    assert not toolset.validate("take", {"x": {"action": None, "id": 1}}).ok
    sent = {"x": {"action": "reject", "id": 1, "why": None}}
    assert toolset.validate("take", sent).parsed == {"x": Reject(id=1)}


def test_a_bad_key_is_blamed_on_the_key_in_strict_mode():
    call = Toolset(tool_of(dict[int, int]), "openai-strict").validate(
        "take", {"x": [{"key": "a", "value": 1}]}
    )
    assert '- x: has the wrong key "a"' in call.feedback


def test_a_constraint_that_an_override_adds_holds():
    class Status(BaseModel):
        state: OPEN
        note: Annotated[str, LOWER] = ""

        @classmethod
        def model_json_schema(cls):
            schema = super().model_json_schema()
            schema["properties"]["note"]["maxLength"] = 3
            return schema

    assert schemalint.validate(Status, {"state": "OPEN", "note": "Hi"}).ok
    assert not schemalint.validate(Status, {"state": "OPEN", "note": "Hello"}).ok


def test_validators_run_once_outside_unions_that_need_asking():
    seen = []

    class Counted(Approve):
        id: Annotated[int, BeforeValidator(lambda n: seen.append(n) or n)]

    for hint in (Counted, list[Counted] | None, Counted | Reject):
        sent = {"action": "approve", "id": 1}
        assert check(hint, sent if "list" not in str(hint) else [sent]).ok
    assert seen == [1, 1, 1]


class Add(BaseModel):
    op: Literal["add"]
    of: "Add | Negate | Double | int"


class Negate(BaseModel):
    op: Literal["negate"]
    of: "Add | Negate | Double | int"


class Double(BaseModel):
    op: Literal["double"]
    of: "Add | Negate | Double | int"


def nested(depth, leaf=1):
    return {"op": "double", "of": nested(depth - 1, leaf)} if depth else leaf


@pytest.mark.parametrize("leaf", [1, "bad"])
def test_a_union_that_multiplies_the_work_is_refused_at_the_limit(leaf):
    assert check(Add | Negate | Double, nested(8)).ok
    for sent in (nested(14, leaf), nested(60, leaf), json.dumps(nested(60, leaf))):
        assert "which is the limit" in check(Add | Negate | Double, sent).feedback
