"""The tools of one side of a comparison, and where each came from."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from schemalint.changes.matching import SERVER, marked
from schemalint.commands.inputs import Project, Scope
from schemalint.errors import InputError
from schemalint.files.folders import Found, SkippedPath
from schemalint.files.reading import Input, Reader, Source, read_inputs
from schemalint.wire.tools import Declaration


class Read(NamedTuple):
    source: Source
    project: Project
    reader: Reader


class Side:
    """Reads the inputs that are wanted. Raises for the first that cannot be read."""

    def __init__(self, scope: Scope, is_wanted: Callable[[Input], bool] = lambda _: True) -> None:
        self.scope, self.reads = scope, list[Read]()
        projects = scope.projects
        if scope.unchecked:
            raise scope.unchecked[0]
        for project in projects:
            _require_named(project, scope)
            sources = read_inputs(filter(is_wanted, project.inputs), reader := project.reader())
            self.reads += [Read(source, project, reader) for source in sources]
        # One server needs no name, and then it may be started in another way next time.
        several = sum(read.source.origin == "server" for read in self.reads) > 1
        self.tools = [tool for read in self.reads for tool in _tools_in(read.source, several)]

    def by_file(self) -> dict[str, Read]:
        """Under the name of each source, and of each file that a source refers to."""
        referred = {
            document.name: read
            for read in {id(read.reader): read for read in self.reads}.values()
            for document in read.reader.referred.values()
        }
        return referred | {read.source.name: read for read in self.reads}


def _require_named(project: Project, scope: Scope) -> None:
    """A named file that is passed over would look as if all its tools were removed."""
    for each in project.inputs:
        if isinstance(each, SkippedPath) and each.path in scope.paths:
            raise InputError(f"{each.reason}, so it is not compared", file=each.path)


def _tools_in(source: Source, with_server: bool) -> Iterator[Declaration]:
    for request in source.requests:
        for tool in request.declarations():
            paths = {key: request.prefix + getattr(tool, key) for key in ("path", "schema_path")}
            placed = replace(tool, file=source.name, **paths)
            if with_server and source.origin == "server":
                placed = marked(placed, SERVER, source.name.removeprefix("<mcp ").removesuffix(">"))
            yield placed


def is_missing(each: Input) -> bool:
    return isinstance(each, Found) and each.origin == "file" and not os.path.lexists(each.path)
