"""Tools and requests, apart from any API's envelope."""

import sys
from collections.abc import Iterable
from typing import Any

import msgspec

from schemalint.jsondata import Json
from schemalint.schema.references import Home

ABSENT: Any = msgspec.UNSET


class Declaration(msgspec.Struct, gc=False):
    """A function tool, or a request's output schema. Fields are as written, so maybe malformed."""

    name: Any
    description: Any = None
    schema: Any = ABSENT
    path: str = ""  # of the object that holds the name, within the whole input
    schema_path: str = ""
    api: str | None = None  # whose envelope it came in
    strict: bool | None = None
    dialect: str | None = None  # "openapi" or "json-schema", where the envelope decides
    extras: Json = {}  # its other fields, such as cache_control
    wrapper: Json | None = None  # the entry around its fields, where that is not the plain one
    output: bool = False
    named: bool = True  # False if the name is ours, as for a bare schema
    group: Json | None = None  # the API's own namespace around it
    namespace: str | None = None
    binding: Any = None  # the parser and handler of a tool written in Python
    home: Home | None = None
    file: str | None = None
    size: int = sys.maxsize  # its JSON is no longer than this

    @property
    def is_deferred(self) -> bool:
        return self.extras.get("defer_loading") is True


class BuiltIn(msgspec.Struct):
    """An entry of the tool list that has no schema of the user's, such as web search."""

    entry: Json
    api: str | None  # None where several APIs would take it
    path: str
    after: int  # how many function tools precede it
    group: Json | None = None

    @property
    def name(self) -> Any:
        custom = self.entry.get("custom")
        return (custom if type(custom) is dict else self.entry).get("name")


class Request(msgspec.Struct):
    tools: list[Declaration] = []
    built_ins: list[BuiltIn] = []
    outputs: list[Declaration] = []
    late_tools: list[Declaration] = []  # declared within the conversation
    body: Json | None = None  # the whole request, if the input was one
    api: str | None = None
    model: str | None = None
    path: str = ""  # of the tool list
    prefix: str = ""  # of the request, where the input holds several

    def declarations(self) -> list[Declaration]:
        """Everything in it that has a schema."""
        return self.tools + self.outputs + self.late_tools


def all_deferred(tools: Iterable[Declaration], built_ins: list[BuiltIn]) -> bool:
    fields = [tool.extras for tool in tools] + [built_in.entry for built_in in built_ins]
    return bool(fields) and all(own.get("defer_loading") is True for own in fields)


def combine(requests: Iterable[Request]) -> Request:
    """One request with the tools of them all."""
    whole = Request()
    for request in requests:
        for built_in in request.built_ins:
            built_in.after += len(whole.tools)
        whole.tools += request.tools
        whole.outputs += request.outputs
        whole.built_ins += request.built_ins
        whole.model = whole.model or request.model
    return whole
