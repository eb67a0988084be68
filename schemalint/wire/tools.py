"""The first two forms of a tool, and the request that holds them.

A `Declaration` is a tool as it was read, and a `Definition` is one that is fit to compile. The
third form is `toolset.compiled.CompiledTool`. All three are frozen: use `msgspec.structs.replace`.
"""

import sys
from collections.abc import Iterable
from itertools import chain
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint import jsondata
from schemalint.errors import ConversionError
from schemalint.jsondata import Json
from schemalint.schema.references import Home

ABSENT: Any = msgspec.UNSET


class PythonTraits(msgspec.Struct, frozen=True, gc=False):
    """What a conversion has to know of a tool that has Python code. The code is in a `Binding`."""

    has_parser: bool = False  # a Python type gives the verdict on its arguments
    null_is_omitted: frozenset[str] = frozenset()  # the parameters whose default is None


class Declaration(msgspec.Struct, frozen=True, gc=False):
    """A function tool or an output schema, as it was written and where it was found.

    The first three fields are the user's own JSON, and may be malformed.
    """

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
    python: PythonTraits | None = None  # if it has a Python type or a handler
    home: Home | None = None
    file: str | None = None
    size: int = sys.maxsize  # its JSON is no longer than this

    @property
    def is_deferred(self) -> bool:
        return is_deferred(self.extras)


class Envelope(msgspec.Struct, frozen=True, gc=False):
    """What an API's entry held beside a tool's own fields. See the same names in `Declaration`."""

    extras: Json = {}
    wrapper: Json | None = None
    group: Json | None = None


_NO_ENVELOPE = Envelope()
_read_envelope = msgspec.json.Decoder(Envelope).decode


class Definition(msgspec.Struct, frozen=True, gc=False, cache_hash=True):
    """A tool or an output schema, with a name and a description that are known to be text.

    Its JSON is kept as bytes. So it is small, nobody can change it, and it can be a cache's key.
    The schema's validity is checked when it is first compiled.
    """

    name: str
    description: str | None
    schema_json: bytes  # empty if it has no schema
    strict: bool | None = None
    dialect: str | None = None
    output: bool = False
    namespace: str | None = None
    api: str | None = None  # whose envelope it came in
    envelope_json: bytes = b""
    python: PythonTraits | None = None
    home: Home | None = None  # for references to other files

    @property
    def schema(self) -> Any:
        """A new copy of the schema, or ABSENT."""
        return jsondata.decode(self.schema_json) if self.schema_json else ABSENT

    @property
    def envelope(self) -> Envelope:
        return _read_envelope(self.envelope_json) if self.envelope_json else _NO_ENVELOPE

    def declaration(self, path: str = "") -> Declaration:
        """The tool as if it had been written at `path`, for lint and for an API's writer."""
        envelope = self.envelope
        return Declaration(
            self.name,
            self.description,
            self.schema,
            path,
            f"{path}/parameters" if self.schema_json else path,
            api=self.api,
            strict=self.strict,
            dialect=self.dialect,
            extras=envelope.extras,
            wrapper=envelope.wrapper,
            output=self.output,
            group=envelope.group,
            namespace=self.namespace,
            python=self.python,
            home=self.home,
        )


BAD_DESCRIPTION = "its description is not a string that the target takes"


def define(tool: Declaration | Definition) -> Definition:
    """Raises ConversionError or InputError. A tool with no usable name gets an empty one."""
    if isinstance(tool, Definition):
        return tool
    if tool.description and type(tool.description) is not str:
        raise ConversionError(BAD_DESCRIPTION)
    schema = tool.schema
    if tool.file and schema is not ABSENT:
        schema = jsondata.copy(schema)  # refuses 1e999, which a file's parser reads as infinity
    has_envelope = tool.extras or tool.wrapper or tool.group
    return Definition(
        tool.name if type(tool.name) is str else "",
        tool.description or None,
        schema_json(schema),
        tool.strict,
        tool.dialect,
        tool.output,
        tool.namespace,
        tool.api,
        jsondata.encode(Envelope(tool.extras, tool.wrapper, tool.group)) if has_envelope else b"",
        tool.python,
        tool.home,
    )


def schema_json(schema: Any) -> bytes:
    return b"" if schema is ABSENT else jsondata.encode(schema)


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

    def set_source(self, file: str, home: Home | None = None, size: int = sys.maxsize) -> None:
        """Says in each declaration where it was read from."""
        for listed in (self.tools, self.outputs, self.late_tools):
            listed[:] = [replace(tool, file=file, home=home, size=size) for tool in listed]


def is_deferred(fields: Json) -> bool:
    return fields.get("defer_loading") is True


def is_for_programs(fields: Json) -> bool:
    """Whether code that the model runs in Anthropic's container may call the tool."""
    callers = fields.get("allowed_callers")
    return type(callers) is list and any(str(own).startswith("code_execution") for own in callers)


def all_deferred(extras: Iterable[Json], built_ins: list[BuiltIn]) -> bool:
    """Whether a request has tools, and none loads at once. `extras` are its function tools'."""
    found = False
    for fields in chain(extras, (built_in.entry for built_in in built_ins)):
        if not is_deferred(fields):
            return False
        found = True
    return found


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
