import functools
import gc
import inspect
import json
import sys
import threading
import typing
import weakref
from datetime import date
from enum import Enum
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, AliasChoices, BaseModel, Field, TypeAdapter
from typing_extensions import Doc, TypedDict

import schemalint
from schemalint import InputError, Tool, Toolset, UsageError
from schemalint.python.generator import Untitled
from schemalint.python.objects import read_objects
from tests.python.support import declared, received, result


class Unit(Enum):
    C = "c"
    F = "f"


def forecast(city: str, day: date, unit: Unit = Unit.C, note: str | None = None):
    """Forecast the weather."""
    return repr((city, day, unit, note))


def test_a_function_is_a_tool_with_its_own_handler():
    assert declared(forecast)["description"] == "Forecast the weather."
    assert declared(forecast)["input_schema"]["required"] == ["city", "day"]
    arguments = {"city": "Oslo", "day": "2027-01-02", "unit": "f"}
    assert result(forecast, "forecast", arguments) == repr(("Oslo", date(2027, 1, 2), Unit.F, None))
    call = schemalint.validate(forecast, arguments)
    assert call.arguments == arguments and call.parsed["unit"] is Unit.F
    assert result(forecast, "forecast", arguments | {"day": "soon"}).startswith("error: ")
    assert schemalint.lint([forecast], "anthropic") == []


def test_a_default_of_none_needs_no_list_of_nulls():
    def update(note: str | None = None, owner: str | None = "me"): ...

    toolset = Toolset(update, "openai-strict")
    properties = toolset.tools[0]["function"]["parameters"]["properties"]
    assert properties["set_to_null"]["items"]["enum"] == ["owner"]
    assert "set_to_null" not in str(Toolset(forecast, "openai-strict").tools)


DOCSTRINGS = {
    "google": "Find it.\n\n    Slowly.\n\n    Args:\n        q (str): What to\n            find.\n\n    Returns:\n        Hits.\n    ",
    "tight": "Find it.\n\n    Slowly.\n    Args:\n        q: What to\n            find.\n    Returns:\n        Hits.",
    "crlf": "Find it.\r\n\r\nSlowly.\r\n\r\nArgs: \r\n\tq: What to\r\n\t\tfind.\r\n",
    "numpy": "Find it.\n\n    Slowly.\n\n    Parameters\n    ----------\n    q : str\n        What to\n        find.\n\n    Returns\n    -------\n    list\n        Hits.\n    ",
    "sphinx": "Find it.\n\n    Slowly.\n\n    :param str q: What to\n        find.\n    :returns: Hits.",
}


def documented(text):
    def find(q: str): ...

    find.__doc__ = text
    entry = declared(find)
    return entry.get("description"), entry["input_schema"]["properties"]["q"].get("description")


@pytest.mark.parametrize("style", DOCSTRINGS)
def test_docstring_styles(style, capfd, caplog):
    description, q = documented(DOCSTRINGS[style])
    assert (description, q.split()) == ("Find it.\n\nSlowly.", ["What", "to", "find."])
    assert capfd.readouterr() == ("", "") and not caplog.records


@pytest.mark.parametrize(
    ("text", "description", "q"),
    [
        (None, None, None),
        ("Args:\n        q: Query.\n    ", None, "Query."),
        ("\n    Args:\n        q: Query.\n    ", None, "Query."),
        ("Use it.\n\nWhen:\n    - asked", "Use it.\n\nWhen:\n    - asked", None),
        (
            "Go.\n\nArgs:\n    q: Query.\n\nOnly once.\n\nWarning:\n    It deletes.",
            "Go.\n\nOnly once.\n\nWarning: It deletes.",
            "Query.",
        ),
        ("Go.\n\nArgs:\nq: Query.", "Go.\n\nArgs:\nq: Query.", None),
    ],
)
def test_no_prose_of_a_docstring_is_lost(text, description, q):
    assert documented(text) == (description, q)


def test_descriptions_from_annotations_come_before_the_docstring():
    def find(
        a: Annotated[int, "Plain."],
        b: Annotated[int, Field(description="Field.", gt=0), "Plain."],
        c: Annotated[int, Doc("Doc.")] | None,
        d: Annotated[int, Field(alias="from")],
    ):
        """Find.

        Args:
            a: No.
            b: No.
            d: Docstring.
        """

    properties = declared(find)["input_schema"]["properties"]
    assert {key: value["description"] for key, value in properties.items()} == {
        "a": "Plain.",
        "b": "Field.",
        "c": "Doc.",
        "from": "Docstring.",
    }


def test_every_kind_of_parameter_gets_its_value():
    marker = object()

    def mixed(
        a: int,
        b: int = 2,
        /,
        c: Annotated[int, AfterValidator(lambda c: min(c, 50))] = 3,
        *,
        d: int = Field(4, alias="D"),
        e: int = Field(5, validation_alias=AliasChoices("E", "ee")),
        f=marker,
        **rest: date,
    ):
        return repr((a, b, c, d, e, f is marker, rest))

    assert result(mixed, "mixed", {"a": 1}) == "(1, 2, 3, 4, 5, True, {})"
    arguments = {"a": 1, "c": 999, "D": 7, "e": 8, "x": "2027-01-02"}
    assert result(mixed, "mixed", arguments) == repr(
        (1, 2, 50, 7, 8, True, {"x": date(2027, 1, 2)})
    )
    assert "reserved" in result(mixed, "mixed", {"a": 1, "d": "2027-01-02"})


def test_a_partials_values_are_not_the_models_to_see_or_set():
    def read(db, path: str, user: str, **options: str):
        return f"{db} {path} {user} {options}"

    tool = functools.partial(read, "main", user="ann")
    assert list(declared(tool)["input_schema"]["properties"]) == ["path"]
    assert result(tool, "read", {"path": "a", "x": "y"}) == "main a ann {'x': 'y'}"
    assert "user: is a reserved name" in result(tool, "read", {"path": "a", "user": "root"})
    tool.__name__ = "read_as_ann"
    assert declared(tool)["name"] == "read_as_ann"


class Account:
    def __init__(self, owner):
        self.owner = owner

    def __eq__(self, other):  # so that equality cannot tell them apart, nor can they be hashed
        return True

    def balance(self, currency: "Literal['EUR', 'NOK']"):
        return f"{self.owner} {currency}"

    async def __call__(self, n: int):
        return f"{self.owner} {n}"

    @classmethod
    def kind(cls, n: int):
        return f"{cls.__name__} {n}"

    @staticmethod
    @functools.cache
    def double(n: int):
        return str(2 * n)


def closure(owner):
    def balance(currency: str):
        return f"{owner.owner} {currency}"

    return balance


def test_methods_and_callable_objects():
    assert result(Account.kind, "kind", {"n": 1}) == "Account 1"
    assert result(Account.double, "double", {"n": 2}) == "4"
    tool = Tool(Account("ann"), name="count")
    assert result(tool, "count", {"n": 3}, asynchronous=True) == "ann 3"
    with pytest.raises(UsageError, match="arun"):
        result(tool, "count", {"n": 3})


MAKERS = {
    "method": lambda account: account.balance,
    "closure": closure,
    "partial": lambda account: functools.partial(Account.balance, account),
    "handler": lambda account: Tool({"type": "object"}, "balance", None, closure(account)),
}


@pytest.mark.parametrize("kind", MAKERS)
def test_the_caches_neither_mix_up_nor_keep_owners(kind):
    accounts = [Account("ann"), Account("bob")]
    for account in accounts * 2:
        tool = MAKERS[kind](account)
        got = result([tool], "balance", {"currency": "EUR"}, extra="allow")
        assert got == f"{account.owner} EUR"
        schemalint.lint(tool)
        schemalint.validate(tool, {})
    alive = list(map(weakref.ref, accounts))
    del accounts, account, tool
    gc.collect()
    assert [reference() for reference in alive] == [None, None]


def test_a_toolset_keeps_its_own_handlers_alive_and_shares_the_rest():
    first, second = (Toolset([Account(name).balance], "mcp") for name in ("ann", "bob"))
    gc.collect()
    assert first._catalogue.shared is second._catalogue.shared
    call = {"name": "balance", "arguments": {"currency": "NOK"}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    assert "ann NOK" in str(first.run(request)) and "bob NOK" in str(second.run(request))


def test_a_function_that_changes_is_read_again():
    def find(n: int = 1): ...

    assert "description" not in declared(find)
    find.__doc__, find.__name__ = "New.", "seek"
    assert (declared(find)["name"], declared(find)["description"]) == ("seek", "New.")
    find.__defaults__ = (2,)
    find.__annotations__["n"] = float
    assert declared(find)["input_schema"]["properties"]["n"] == {"type": "number", "default": 2}


def test_only_the_parameters_annotations_have_to_resolve():
    class Local(BaseModel):
        n: int

    def take(item: "Local") -> "OnlyForTypeCheckers":  # noqa: F821
        return str(isinstance(item, Local))

    assert result(take, "take", {"item": {"n": 1}}) == "True"


class Where(typing.TypedDict, total=False):
    day: typing.Required[date]
    near: str


def test_the_standard_librarys_typed_dict_works_on_every_python():
    def visit(stops: list[Where] | None, last: Annotated[Where, "Last."]): ...

    stop = {"day": "2027-01-02"}
    got = received(visit, {"stops": [stop], "last": stop})
    assert got == {"stops": [{"day": date(2027, 1, 2)}], "last": {"day": date(2027, 1, 2)}}
    assert received(visit, {"stops": None, "last": {}}) is None


class Options(TypedDict):
    n: int


def starred(*names: str): ...
def unpacked(**options: typing.Unpack[Options]): ...
def opaque(lock: threading.Thread): ...
def unresolved(n: "Missing"): ...  # noqa: F821
def generator(n: int):
    yield n


@pytest.mark.parametrize(
    ("tool", "advice"),
    [
        (starred, "take a list"),
        (unpacked, r"Tool\(Options, handler=unpacked\)"),
        (opaque, "opaque has no JSON Schema.*Thread.*a type that JSON can hold"),
        (unresolved, "'Missing' is not defined.*top level"),
        (generator, "returns its result"),
        (Account.balance, "method of an instance"),
        (lambda n: n, "has no name; pass Tool"),
        (Account("ann"), "has no name; pass Tool"),
        (len, "pass a typed function"),
        (Account, "pass a typed function"),
        (list[int], "pass a typed function"),
        (sys, "pass a typed function"),
        (object(), "pass a typed function"),
        ({forecast}, "pass a typed function"),
        (iter([forecast]), "pass a typed function"),
        ({"forecast": forecast}, "only alone or in a list"),
        ({"name": "a", "function": forecast}, "only alone or in a list"),
        (Tool([forecast, Account.kind], name="x"), "takes one tool, but got 2"),
        (Tool([{"name": "a", "description": ""}] * 2, name="x"), "takes one tool, but got 2"),
    ],
)
def test_anything_else_is_told_what_to_pass(tool, advice):
    with pytest.raises(InputError, match=advice):
        Toolset([tool], "openai")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "griffe", None)
    with pytest.raises(UsageError, match='"pydantic" extra'):
        documented(DOCSTRINGS["google"])


@pytest.mark.parametrize(
    "hint",
    [
        str,
        float | int,
        int | float,
        typing.Optional[date],  # noqa: UP045
        list,
        dict[str, list[int]],
        set[bool],
        tuple[int, str],
        None,
    ],
)
@pytest.mark.parametrize("default", [inspect.Parameter.empty, None, True, 1, 1.0, "a", (1, "a")])
def test_a_remembered_schema_is_the_one_that_pydantic_makes(hint, default):
    def find(*, a: Unit, b, c: Literal[1] = 1): ...

    find.__annotations__["b"] = hint
    find.__kwdefaults__ |= {} if default is inspect.Parameter.empty else {"b": default}
    ours = read_objects(find).tools[0].schema
    theirs = TypeAdapter(find).json_schema(schema_generator=Untitled)
    assert json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True)
    assert list(ours["properties"]) == ["a", "b", "c"]
