"""Reads tool files, and the files that they refer to."""

import os
import sys
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Protocol
from urllib.parse import quote, unquote, urlsplit

import msgspec

from schemalint.errors import InputError, NotToolsError
from schemalint.schema.references import Schema
from schemalint.sources.disk import read_bytes, relative
from schemalint.sources.document import Document, decode
from schemalint.sources.folders import LINES_SUFFIXES, YAML_SUFFIXES, Found, Skipped, find
from schemalint.sources.json_file import JsoncDocument, JsonDocument, JsonLinesDocument
from schemalint.sources.roots import project_root
from schemalint.sources.unrelated import is_unmistakable, other_format, shows_no_tools
from schemalint.text import encodable
from schemalint.wire.requests import read_requests, read_stream
from schemalint.wire.tools import Request

STDIN = "<stdin>"
_GLANCE = 2**20  # bytes searched for signs of tools, in a file that is too large or is not text
_SERVER_LISTS = frozenset(["mcpServers", "servers", "mcp", "projects"])


def parse_text(text: str, name: str) -> Document:
    """Parses by the name's suffix, or by the look of the text if it has none that we know."""
    lowered = name.lower()
    if lowered.endswith(".json"):
        return JsonDocument(text, name)
    if lowered.endswith((".jsonc", ".json5")):
        return JsoncDocument(text, name)
    if lowered.endswith(LINES_SUFFIXES):
        return JsonLinesDocument(text, name)
    if lowered.endswith(YAML_SUFFIXES) or not text.lstrip().startswith(("{", "[")):
        from schemalint.sources.yaml_file import YamlDocument

        return YamlDocument(text, name)
    first, _, rest = text.strip().partition("\n")
    is_lines = first.rstrip().endswith(("}", "]")) and rest.lstrip().startswith(("{", "["))
    return JsonLinesDocument(text, name) if is_lines else JsonDocument(text, name)


class Source(msgspec.Struct, frozen=True):
    """A file, a Python object or a server, and the requests that it holds."""

    name: str
    requests: list[Request]
    document: Document | None = None
    places: dict[str, tuple[str, int, int]] | None = None  # in code: file, line and column, by path
    nested: bool = False  # its tools lie inside other data, which is not ours to edit


class Input(Protocol):
    """Something to read tools from: a file, a name in Python code, or a server."""

    def read(self, reader: "Reader") -> Source | Skipped:
        """Raises InputError."""


class _ServerListError(NotToolsError):
    """The file says how to start MCP servers. Only an option or our config may start one."""


class Reader:
    """Reads tool files, which may refer to other files under `root` or `outer_root`."""

    def __init__(self, root: str | None = None, outer_root: str | None = None) -> None:
        self.root = root or project_root()
        self.outer_root = outer_root or self.root
        self.referred: dict[str, Document] = {}  # by real path
        self._values: dict[str, Any] = {}  # of the same files, by URI

    def read(self, found: Found) -> Source | Skipped:
        """A file that is plainly something else is skipped, unless the user named it."""
        name = STDIN if found.path == "-" else found.path
        try:
            return self._tools_in(_parsed(found, name), found)
        except NotToolsError as error:
            if found.named:
                raise
            return Skipped(name, error.reason, notable=isinstance(error, _ServerListError))

    def _tools_in(self, document: Document, found: Found) -> Source:
        if hint := _server_list_hint(document):
            raise _ServerListError(hint, file=document.name)
        source = self.interpret(document, found.named)
        if not found.under_named and all(map(_has_only_bare_schemas, source.requests)):
            raise NotToolsError("a bare schema is a tool only under a path that you name")
        if encodable(document.name) != document.name:  # no report or baseline could name it
            raise InputError("its name is not valid UTF-8; rename it", file=document.name)
        return source

    def interpret(self, document: Document, named: bool = True) -> Source:
        name = document.name
        try:
            requests, nested = _requests_in(document, named)
        except InputError as error:
            raise document.error(
                error.reason, document.span(error.path or "").key_start, type(error)
            ) from None
        size = len(document.text) if isinstance(document, JsonDocument) else sys.maxsize
        home = None if name == STDIN else _Home(self, name)
        for request in requests:
            for tool in (*request.tools, *request.outputs, *request.late_tools):
                tool.file, tool.home, tool.size = name, home, size
        return Source(name, requests, document, nested=nested)

    def was_referred(self, path: str) -> bool:
        return bool(self.referred) and os.path.realpath(path) in self.referred

    def read_referred(self, uri: str) -> Any:
        """Read once, so that a toolset outlives changes to the disk and the current folder."""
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


def _parsed(found: Found, name: str) -> Document:
    data, text = read_bytes(found.path, regular_only=not found.named), None
    try:
        if (text := decode(data, name)) and not text.isspace():
            return parse_text(text, name)
    except InputError as error:
        text = text or data[:_GLANCE].decode("latin-1").replace("\0", "")
        if found.named or not (
            _is_commented_settings(text, name) or shows_no_tools(text, name, found.under_named)
        ):
            raise
        raise NotToolsError(f"it shows no sign of tools; {error.reason}") from None
    raise NotToolsError("the file is empty", file=name)


def _is_commented_settings(text: str, name: str) -> bool:
    """Such as tsconfig.json."""
    try:
        _requests_in(JsoncDocument(text, name), named=True)
    except InputError as error:
        return isinstance(error, NotToolsError)
    return False


def _requests_in(document: Document, named: bool) -> tuple[list[Request], bool]:
    """Its requests, and whether they lie inside other data."""
    value, name = document.value, document.name
    if not named and (other := other_format(value)):
        raise NotToolsError(f"it is {other}")
    stem = None if name == STDIN else name.rpartition(os.sep)[2].partition(".")[0]
    try:
        requests = (
            read_stream(value or []) if document.root.start < 0 else read_requests(value, stem)
        )
        if not (named or any(map(is_unmistakable, requests))):
            raise NotToolsError("it has names, but no schema")
    except NotToolsError:
        from schemalint.sources.nested import nested_requests

        if not (requests := nested_requests(value, document.text)):
            raise
        return requests, True
    return requests, False


def _server_list_hint(document: Document) -> str | None:
    if type(document.value) is not dict or _SERVER_LISTS.isdisjoint(document.value):
        return None
    from schemalint.sources.servers.client_config import hint_for

    return hint_for(document.value, document.name)


def _has_only_bare_schemas(request: Request) -> bool:
    return request.body is None and not any(tool.named for tool in request.tools)


class _Home:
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
    """Raises for the first that cannot be read. Leaves out what only others refer to."""
    sources = [source for each in inputs if isinstance(source := each.read(reader), Source)]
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
    """Fills the reader's `referred`."""
    for request in (request for source in sources for request in source.requests):
        for tool in request.tools:
            if type(tool.schema) is dict:
                Schema(tool.schema, tool.home)


def is_bare(source: Source) -> bool:
    tools = source.requests[0].tools if source.requests else []
    return len(tools) == 1 and not tools[0].named
