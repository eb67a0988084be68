"""Reads tool files, and the files that they refer to."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, Protocol
from urllib.parse import quote, unquote, urlsplit

import msgspec

from schemalint.cache import cached_property
from schemalint.errors import InputError, NotToolsError
from schemalint.files import server_lists, wrong_kind
from schemalint.files.client_use import ClientUse
from schemalint.files.disk import read_bytes, relative
from schemalint.files.document import Document, decode
from schemalint.files.folders import SUFFIXES, Found, Origin, SkippedPath, find
from schemalint.files.json_file import JsonDocument
from schemalint.files.parsing import parse_file, parse_text, requests_in
from schemalint.files.roots import project_root
from schemalint.linting.engine import Linter
from schemalint.schema.references import Schema
from schemalint.text import encodable
from schemalint.wire.tools import Declaration, Request


class Source(msgspec.Struct, frozen=True):
    """A file, a Python object or a server, and the requests that it holds."""

    name: str  # a file's path, or else what reports call it, such as "<mcp github>"
    origin: Origin
    requests: list[Request]
    document: Document | None = None
    places: dict[str, tuple[str, int, int]] | None = None  # in code: file, line and column, by path
    nested: bool = False  # its tools lie inside other data, which is not ours to edit
    client: ClientUse | None = None  # for a server in a client's config
    disabled_tools: tuple[str, ...] = ()  # those that its client keeps from the model
    source_folder: str | None = None  # for a server whose source code is in the project
    # For a Toolset, which has its own targets: makes its linter from the one that the user chose.
    own_linter: Callable[[Linter], Linter] | None = None

    @property
    def tools(self) -> list[Declaration]:
        """Those of all its requests, in order."""
        return [tool for request in self.requests for tool in request.tools]


class LiveInput(Protocol):
    """An input that has to be run to get its tools: Python code or an MCP server."""

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Origin: ...

    def read(self, reader: "Reader") -> Source:
        """Raises InputError."""


Input = Found | SkippedPath | LiveInput


class _ServerListError(NotToolsError):
    """The file says how to start MCP servers. Only an option or our config may start one."""


class Reader:
    """Reads tool files, which may refer to other files under `root` or `outer_root`."""

    def __init__(self, root: str | None = None, outer_root: str | None = None) -> None:
        self.root = root or project_root()
        self.outer_root = outer_root or self.root
        self.referred: dict[str, Document] = {}  # by real path
        self._values: dict[str, Any] = {}  # of the same files, by URI

    def read(self, input: Input) -> Source | SkippedPath:
        """The tools in one input. Raises InputError."""
        if isinstance(input, SkippedPath):
            return input
        return self._read_file(input) if isinstance(input, Found) else input.read(self)

    def _read_file(self, found: Found) -> Source | SkippedPath:
        """A file that is plainly something else is skipped, unless the user named it."""
        name = found.name
        try:
            return self._tools_in(parse_file(found, name), found)
        except InputError as error:
            if found.named and (advice := _advice(error, name)):
                raise NotToolsError(advice, file=name) from None
            if found.named or not isinstance(error, NotToolsError):
                raise
            return SkippedPath(name, error.reason, notable=isinstance(error, _ServerListError))

    def _tools_in(self, document: Document, found: Found) -> Source:
        if hint := server_lists.hint_for(document.value, document.name):
            raise _ServerListError(hint, file=document.name)
        source = self.interpret(document, found.named, found.origin)
        if not found.under_named and all(map(_has_only_bare_schemas, source.requests)):
            raise NotToolsError("a bare schema is a tool only under a path that you name")
        if encodable(document.name) != document.name:  # no report or baseline could name it
            raise InputError("its name is not valid UTF-8; rename it", file=document.name)
        return source

    def interpret(self, document: Document, named: bool = True, origin: Origin = "file") -> Source:
        """The tools in a parsed file. `named` says whether the user named that file."""
        name = document.name
        stem = os.path.basename(name).partition(".")[0] if origin == "file" else None
        try:
            requests, nested = requests_in(document, named, stem)
        except InputError as error:
            raise document.error(
                error.reason, document.span(error.path or "").key_start, type(error)
            ) from None
        size = len(document.text) if isinstance(document, JsonDocument) else sys.maxsize
        home = _Home(self, name) if origin == "file" else None
        for request in requests:
            request.set_source(name, home, size)
        return Source(name, origin, requests, document, nested=nested)

    def was_referred(self, path: str) -> bool:
        return bool(self.referred) and os.path.realpath(path) in self.referred

    def read_referred(self, uri: str) -> Any:
        """The value of a file that a `$ref` names.

        It is read once, so a toolset keeps working if the file or the current folder changes.
        """
        if uri not in self._values:
            self._values[uri] = self._read_inside_root(uri).value
        return self._values[uri]

    def _read_inside_root(self, uri: str) -> Document:
        address = urlsplit(uri)
        path = unquote(address.path)
        real = os.path.realpath(path.lstrip("/") if os.name == "nt" else path)
        inside = tuple(os.path.join(os.path.realpath(r), "") for r in (self.root, self.outer_root))
        if address.netloc or not real.startswith(inside):
            raise InputError("that file is outside the project root, so it is not read")
        if real not in self.referred:
            name = relative(real)
            self.referred[real] = parse_text(decode(read_bytes(real, True), name), name)
        return self.referred[real]


def _advice(error: InputError, name: str) -> str | None:
    """What to do with a file of the wrong kind. None for a mere syntax error in JSON or YAML."""
    is_another_kind = type(error) is NotToolsError or not name.lower().endswith(SUFFIXES)
    return wrong_kind.advice_for(name) if is_another_kind else None


def _has_only_bare_schemas(request: Request) -> bool:
    return request.body is None and not any(tool.named for tool in request.tools)


class _Home:
    """The file that a schema is in, from which its relative references start."""

    def __init__(self, reader: Reader, path: str) -> None:
        self.reader, self.path = reader, path

    def read(self, uri: str) -> Any:
        return self.reader.read_referred(uri)

    @cached_property
    def uri(self) -> str:
        return "file:///" + quote(os.path.abspath(self.path).replace(os.sep, "/").lstrip("/"))


def read_all(paths: "list[os.PathLike[str]]", reader: Reader) -> list[Source]:
    """The tool files at some paths. Raises if there are none."""
    if not (sources := read_inputs(find(map(os.fspath, paths)), reader)):
        raise InputError("holds no tool files", file=os.fspath(paths[0]))
    return sources


def read_inputs(inputs: Iterable[Input], reader: Reader) -> list[Source]:
    """Raises for the first unreadable input. Bare schemas that others refer to are left out."""
    sources = [source for source in map(reader.read, inputs) if isinstance(source, Source)]
    if any(map(is_bare, sources)):
        _follow_references(sources)
    return [s for s in sources if not (is_bare(s) and reader.was_referred(s.name))]


def is_input(path: str, sources: list[Source], reader: Reader) -> bool:
    """Whether a file is one of the sources, or one that they refer to."""
    if not os.path.exists(path):
        return False
    _follow_references(sources)
    own = {os.path.realpath(source.name) for source in sources}
    return os.path.realpath(path) in own or reader.was_referred(path)


def _follow_references(sources: list[Source]) -> None:
    """Resolves every `$ref`, which makes the reader record the files in its `referred`."""
    for source in sources:
        for tool in source.tools:
            if type(tool.schema) is dict:
                Schema(tool.schema, tool.home)


def is_bare(source: Source) -> bool:
    tools = source.requests[0].tools if source.requests else []
    return len(tools) == 1 and not tools[0].named
