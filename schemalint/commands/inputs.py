"""Turns what the command line names into sources."""

import os
import re
from collections.abc import Iterator

import msgspec

from schemalint.errors import InputError, NotToolsError, UsageError
from schemalint.project.config import Config
from schemalint.sources import files
from schemalint.sources.files import Found, Reader, Source
from schemalint.wire.tools import Request, combine

_IN_CODE = r"(.+\.py|[^\W\d]\w*(?:\.\w+)*):([^\W\d][\w.]*)"


class Server(msgspec.Struct):
    command: str | None
    url: str | None
    timeout: float


class InCode(msgspec.Struct):
    module: str  # a dotted name or a file
    name: str


Input = Found | Server | InCode


def gather(config: Config, servers: list[Server]) -> list[Input]:
    paths = config.paths or ([] if servers else [config.root])
    in_code = {
        path: InCode(*found.groups())
        for path in paths
        if ":" in path and (found := re.fullmatch(_IN_CODE, path)) and not os.path.exists(path)
    }
    for path in paths:
        if path.endswith(".py"):
            raise UsageError(f"name the tools inside {path}, as in {path}:TOOLS")
    on_disk = [path for path in paths if path not in in_code]
    on_hand = files.find(on_disk, config.excludes if config.exclude else None)
    return [*on_hand, *in_code.values(), *servers]


def read(item: Input, reader: Reader) -> Source | None:
    """None for a file that was met in a folder and is plainly not tools."""
    if isinstance(item, Found):
        try:
            return reader.read(item)
        except NotToolsError:
            if item.named:
                raise
            return None
    if isinstance(item, InCode):
        from schemalint.sources.code import read_code

        return read_code(item.module, item.name, reader.root)
    from schemalint.sources.servers import read_server

    return read_server(item.command, item.url, item.timeout)


def read_together(config: Config, servers: list[Server], output: str | None = None) -> Request:
    """Everything that was named. Raises for an input that cannot be read, or that is `output`."""
    reader = Reader(config.root)
    sources = [source for item in gather(config, servers) if (source := read(item, reader))]
    sources = files.without_shared_parts(sources, reader)
    if not any(request.tools for request in _requests(sources)):
        raise InputError("found no tools")
    if output and files.is_input(output, sources, reader):
        raise UsageError(f"{output} is an input, and calls are validated against the originals")
    return combine(_requests(sources))


def _requests(sources: list[Source]) -> Iterator[Request]:
    return (request for source in sources for request in source.requests)
