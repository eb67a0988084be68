"""What a tool written in Python brings beside its schema."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from enum import Enum
from typing import Any, Protocol

import msgspec

from schemalint.arguments.call import Issue
from schemalint.jsondata import Json
from schemalint.schema.draft2020 import Draft2020
from schemalint.wire.tools import PythonTraits

# Set while an integration checks a call: the keywords that its framework validates with, such as
# `context`. A validator's exception, such as ModelRetry, is then left for the framework to handle.
framework_options: ContextVar[Json | None] = ContextVar("framework_options", default=None)


class Passed(Enum):
    """Which handlers get a field."""

    ALWAYS = "every handler"
    IF_TAKEN = "one that names it, or takes any keyword"
    IF_NAMED = "one that names it"
    IF_REQUIRED = "one that has no default for it"


class Field(msgspec.Struct, frozen=True):
    value: Any
    passed: Passed


class Judge(Protocol):
    """Gives the verdict on the arguments of one Python tool, and makes Python values of them."""

    def beyond_limits(self, value: Any) -> list[Issue]:
        """Why a value would take too long to check at all."""

    def parse(self, value: Any) -> tuple[Any, list[Issue]]:
        """The Python value of what fits the JSON Schema, or else why there is none."""

    def parse_despite_schema(self, value: Any) -> tuple[bool, Any]:
        """Whether the type takes a value that fails the JSON Schema, and its Python value.

        A type can be wider than its schema, as when a validator turns "OPEN" into "open".
        """


class Parser(Protocol):
    """The Python type of a tool's arguments."""

    keys: Mapping[str, tuple[str, ...]]  # by a field's Python name, the keys that it is read from
    kind: Any  # the class that it makes, or None for a function's parameters

    def judge(self, schema: Draft2020, forbid: bool) -> Judge:
        """`schema` is the tool's own, and `forbid` refuses keys that it does not know."""

    def of_values(self) -> "Parser":
        """The same, for a framework that gives the type Python values in place of JSON text."""

    def fields(self, parsed: Any, arguments: Any) -> dict[str, Field] | None:
        """The fields by their Python names, or None for a value that has none, such as a list."""

    def before_validators(self, arguments: Json) -> Json:
        """The arguments for a function that runs its validators by itself."""


class OwnHandler(msgspec.Struct, frozen=True):
    """How a tool runs when the caller gives no handler for it."""

    function: Callable[..., Any] | None = None
    takes_json: bool = False  # as one argument, since its framework does the parsing
    visible_errors: tuple[type[Exception], ...] = ()  # its framework's kinds of ToolError
    obstacle: str | None = None  # why only its framework can run it
    read_output: Callable[[Any], Any] | None = None  # for its framework's kinds of result


class Binding(msgspec.Struct, frozen=True):
    """A tool's Python code. It can lead to the user's objects, so no shared cache holds it."""

    parser: Parser | None = None
    null_is_omitted: frozenset[str] = frozenset()  # the parameters whose default is None
    handler: OwnHandler = OwnHandler()
    origin: object = None  # the function or class that defines its fields

    def of_values(self) -> "Binding":
        """The same, for a framework that gives the type Python values in place of JSON text."""
        return msgspec.structs.replace(self, parser=self.parser and self.parser.of_values())

    @property
    def traits(self) -> PythonTraits:
        """The part that a cache may hold."""
        return PythonTraits(self.parser is not None, self.null_is_omitted)
