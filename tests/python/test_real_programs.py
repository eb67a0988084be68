"""Functions and handlers as programs have them."""

import functools
import math
import subprocess
import sys
from dataclasses import dataclass
from typing import Annotated, Generic, TypedDict, TypeVar

import pytest
from pydantic import AfterValidator, BaseModel, validate_call
from pydantic.json_schema import SkipJsonSchema

from schemalint import InputError, Output, Tool, Toolset, UsageError
from tests.python.support import declared, result
from tests.support import ROOT

Item = TypeVar("Item")


def test_validators_under_validate_call_run_once():
    @validate_call
    def pay(cents: Annotated[int, AfterValidator(lambda euros: euros * 100)]):
        return cents

    for tool in (pay, functools.partial(pay)):
        assert result(tool, "pay", {"cents": 2}) == "200"


def test_a_skipped_parameter_is_hidden_and_cannot_be_set():
    def find(q: int | SkipJsonSchema[None] = None, user: SkipJsonSchema[str] = "me", **more: str):
        return user

    def unfilled(user: SkipJsonSchema[str]): ...

    assert list(declared(find)["input_schema"]["properties"]) == ["q"]
    assert result(find, "find", {}) == "me"
    assert result(find, "find", {"user": "root"}).startswith("error: ")
    with pytest.raises(UsageError, match="hidden parameter 'user'"):
        result(unfilled, "unfilled", {})


def test_a_default_that_json_lacks_is_not_shown_as_null():
    def search(radius: float = math.inf): ...

    assert declared(search)["input_schema"]["properties"] == {"radius": {"type": "number"}}


def test_only_a_first_parameter_can_be_self():
    def style(text, cls="note"):
        return cls

    assert result(style, "style", {"text": "", "cls": "tip"}) == "tip"


class Shop:
    class Order(BaseModel):
        count: int

    def place(self, order: "Order"):
        return order.count


def test_a_method_names_a_class_of_its_own_class():
    assert result(Shop().place, "place", {"order": {"count": 2}}) == "2"


class Query(BaseModel):
    query: str


@dataclass
class Boxed(Generic[Item]):
    query: Item


class Typed(TypedDict):
    query: str


@pytest.mark.parametrize(
    ("kind", "annotation", "made"),
    [
        (Query, Query, Query(query="a")),
        (Query, "models.Query", Query(query="a")),
        (Boxed[str], Boxed[str], Boxed("a")),
        (Typed, Typed, {"query": "a"}),
        (Query, str, "a"),
        (Query, object, "a"),
    ],
)
def test_a_handler_gets_what_its_annotation_asks_for(kind, annotation, made):
    def plain(query: annotation, verbose=False):
        got.append(query)

    def by_keyword(*, query: annotation):
        got.append(query)

    got = []
    for handler in (plain, by_keyword):
        result(Tool(kind, "find", handler=handler), "find", {"query": "a"})
    assert got == [made, made]


def test_a_handler_may_ask_for_a_base_class():
    def log(request: BaseModel):
        return repr(request)

    assert result(Tool(Query, handler=log), "Query", {"query": "a"}) == "Query(query='a')"


class Open(BaseModel, extra="allow"):
    limit: int = 1


@pytest.mark.parametrize("source", [Open, Open.model_json_schema()])
def test_an_unknown_key_cannot_replace_what_a_partial_filled(source):
    handler = functools.partial(lambda user, limit, **more: f"{user} {limit}", user="me", limit=1)
    tool = Tool(source, "find", handler=handler)
    assert result(tool, "find", {"limit": 2, "other": 1}) == "me 2"
    assert "reserved name" in result(tool, "find", {"user": "root"})


def test_an_unknown_key_cannot_set_a_skipped_field():
    class Model(Open):
        user: SkipJsonSchema[str] = "me"

    @dataclass
    class Data:
        user: SkipJsonSchema[str] = "me"

    for kind in (Model, Data):
        tool = Tool(kind, "find", handler=lambda user: user)
        assert result(tool, "find", {}) == "me"
        assert "reserved name" in result(tool, "find", {"user": "root"}, extra="allow")


def test_a_function_is_not_an_output():
    with pytest.raises(InputError, match="pass the type of the answer"):
        Output(lambda answer: answer, "openai")


def test_griffe_is_asked_for_where_a_docstring_needs_it(monkeypatch):
    @dataclass
    class Note:
        """A note.

        Attributes:
            text: Its text.
        """

        text: str

    monkeypatch.setitem(sys.modules, "griffe", None)
    for make in (Toolset, Output):
        with pytest.raises(UsageError, match=r"pip install .*griffelib"):
            make(Note, "openai")


WITHOUT = """
import importlib.metadata, sys
sys.modules.update(dict.fromkeys(["pydantic", "agents", "langchain", "pydantic_ai"]))
def version(name):
    raise importlib.metadata.PackageNotFoundError(name)
importlib.metadata.version = version
import schemalint
for line in sys.argv[1:]:
    try:
        exec(line)
    except Exception as error:
        print(error)
"""


def test_a_bare_install_says_what_to_install():
    lines = {
        "schemalint.lint(schemalint.lint)": 'pip install "pydantic',
        "schemalint.Output(list[int], 'openai')": 'pip install "pydantic',
        "import schemalint.integrations.openai_agents": 'pip install "openai-agents>=',
        "import schemalint.integrations.pydantic_ai": 'pip install "pydantic-ai-slim>=',
        "import schemalint.integrations.langchain": 'pip install "langchain>=',
    }
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT, *lines], cwd=ROOT, text=True)
    for advice, message in zip(lines.values(), printed.splitlines(), strict=True):
        assert advice in message
