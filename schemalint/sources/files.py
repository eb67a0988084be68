"""Finds tool files, and reads them."""

import os
import re
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec

from schemalint import limits
from schemalint.errors import InputError, NotToolsError
from schemalint.schema.references import Schema
from schemalint.sources.document import Document, decode
from schemalint.sources.json_file import JsonDocument, JsonLinesDocument
from schemalint.wire.requests import read_request, read_stream
from schemalint.wire.tools import ABSENT, Request

STDIN = "<stdin>"
LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
_SUFFIXES = (".json", *LINES_SUFFIXES, *YAML_SUFFIXES)
_DEPENDENCIES = frozenset(
    [
        "node_modules",
        "bower_components",
        "site-packages",
        "dist-packages",
        "__pycache__",
        "venv",
        "vendor",
    ]
)
# Well-known files in JSON with comments, which would otherwise fail to parse.
_NEVER_TOOLS = ("tsconfig", "jsconfig", "devcontainer.json", "package-lock.json", "pnpm-lock.yaml")


def project_root() -> str:
    """The folder of the config file, or else the current one."""
    return os.path.dirname(find_config() or "") or "."


def find_config() -> str | None:
    """The nearest file with our settings, from the current folder upward."""
    folder, above = "", os.getcwd()
    while above != folder:
        folder, above = above, os.path.dirname(above)
        if os.path.isfile(own := os.path.join(folder, "schemalint.toml")):
            return own
        if os.path.isfile(shared := os.path.join(folder, "pyproject.toml")) and re.search(
            r"(?m)^\s*\[*\s*tool\s*\.\s*schemalint\b", decode(read_bytes(shared), shared)
        ):
            return shared
    return None


class Found(msgspec.Struct, frozen=True):
    path: str
    named: bool  # by the user, rather than met in a folder


def find(paths: Iterable[str], excluded: Callable[[str], bool] | None = None) -> Iterator[Found]:
    """The files that `paths` name or hold, in a stable order and once each."""
    seen = set()
    for path in paths:
        is_folder = not path.endswith(_SUFFIXES) and os.path.isdir(path)
        for found in _walk(path, excluded) if is_folder else [Found(path, True)]:
            key = os.path.normpath(found.path)
            if key not in seen and not (excluded and excluded(found.path)):
                seen.add(key)
                yield found


def _walk(folder: str, excluded: Callable[[str], bool] | None) -> Iterator[Found]:
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield Found(folder, True)  # reading it gives the reason
        return
    for entry in entries:
        name, path = entry.name, entry.path.removeprefix(f".{os.sep}")
        if name.startswith(".") or name in _DEPENDENCIES:
            continue
        if entry.is_dir(follow_symlinks=False):  # a linked folder could loop
            if not (
                os.path.exists(os.path.join(path, "pyvenv.cfg")) or (excluded and excluded(path))
            ):
                yield from _walk(path, excluded)
        elif name.lower().endswith(_SUFFIXES):
            yield Found(path, False)


def read_bytes(path: str, regular_only: bool = False) -> bytes:
    """A file's bytes, or one more than the limit."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        descriptor = os.open(path, os.O_RDONLY | (_NO_WAITING if regular_only else 0) | _BINARY)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                return os.read(descriptor, min(status.st_size, limits.FILE_BYTES) + 1)
            if regular_only:
                raise InputError("not a regular file", file=path)
            with open(descriptor, "rb", closefd=False) as pipe:
                return pipe.read(limits.FILE_BYTES + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read it: {getattr(error, 'strerror', error)}", file=path
        ) from None


_NO_WAITING = getattr(os, "O_NONBLOCK", 0)
_BINARY = getattr(os, "O_BINARY", 0)


def parse_text(text: str, name: str) -> Document:
    """Parses by the name's suffix, or by the look of the text if it has none that we know."""
    lowered = name.lower()
    if lowered.endswith(".json"):
        return JsonDocument(text, name)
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
    places: dict[str, tuple[str, int]] | None = None  # in Python code: file and line, by path


class Reader:
    """Reads tool files, which may refer to other files under `root`."""

    def __init__(self, root: str | None = None) -> None:
        self.root = root or project_root()
        self.referred: dict[str, Document] = {}  # by real path
        self._values: dict[str, Any] = {}  # of the same files, by URI

    def read(self, found: Found) -> Source:
        """Raises NotToolsError for a file that is plainly something else."""
        name = STDIN if found.path == "-" else found.path
        file_name = name.rpartition(os.sep)[2]
        if not found.named and file_name.startswith(_NEVER_TOOLS):
            raise NotToolsError("not a tool file", file=name)
        text = decode(read_bytes(found.path, regular_only=not found.named), name)
        if not text or text.isspace():
            raise NotToolsError("the file is empty", file=name)
        source = self.interpret(parse_text(text, name))
        if not (found.named or any(map(_is_unmistakable, source.requests))):
            raise NotToolsError("not a tool file", file=name)
        return source

    def interpret(self, document: Document) -> Source:
        name = document.name
        stem = None if name == STDIN else name.rpartition(os.sep)[2].partition(".")[0]
        try:
            if document.root.start < 0:
                requests = read_stream(document.value or [])
            else:
                requests = [read_request(document.value, stem)]
        except InputError as error:
            raise document.error(
                error.reason, document.span(error.path or "").key_start, type(error)
            ) from None
        size = len(document.text) if isinstance(document, JsonDocument) else sys.maxsize
        home = None if name == STDIN else _Home(self, name)
        for request in requests:
            for tool in (*request.tools, *request.outputs, *request.late_tools):
                tool.file, tool.home, tool.size = name, home, size
        return Source(name, requests, document)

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
        inside = os.path.join(os.path.realpath(self.root), "")
        if address.netloc or not real.startswith(inside):
            raise InputError("that file is outside the project root, so it is not read")
        if real not in self.referred:
            name = os.path.relpath(real)
            self.referred[real] = parse_text(decode(read_bytes(real, True), name), name)
        return self.referred[real]


def _is_unmistakable(request: Request) -> bool:
    """Whether it is more than names with descriptions, as many other files hold."""
    tools = request.tools
    return bool(request.api or request.outputs or "messages" in (request.body or ())) or any(
        t.api or t.schema is not ABSENT for t in tools
    )


class _Home:
    def __init__(self, reader: Reader, path: str) -> None:
        self.reader, self.path = reader, path

    def read(self, uri: str) -> Any:
        return self.reader.read_referred(uri)

    @cached_property
    def uri(self) -> str:
        return "file:///" + quote(os.path.abspath(self.path).replace(os.sep, "/").lstrip("/"))


def read_all(paths: "list[os.PathLike[str]]", reader: Reader) -> list[Source]:
    """The tool files at some paths. Raises for the first that cannot be read."""
    sources = []
    for found in find(map(os.fspath, paths)):
        try:
            sources.append(reader.read(found))
        except NotToolsError:
            if found.named:
                raise
    if not sources:
        raise InputError("holds no tool files", file=os.fspath(paths[0]))
    return without_shared_parts(sources, reader)


def without_shared_parts(sources: list[Source], reader: Reader) -> list[Source]:
    """The sources, less the bare schemas that are only there for others to refer to."""
    if any(map(is_bare, sources)):
        _follow_references(sources)
    return [
        source for source in sources if not (is_bare(source) and reader.was_referred(source.name))
    ]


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
