"""`check --fix` and `--diff`."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.commands.inputs import Progress, Project, Scope
from schemalint.errors import InputError, UsageError
from schemalint.linting.findings import Finding
from schemalint.linting.fixing import fixed_schema
from schemalint.project.ignores import Sieve
from schemalint.sources.disk import read_bytes
from schemalint.sources.document import Document, decode, encode_like
from schemalint.sources.editing import edited
from schemalint.sources.files import Source, is_bare, parse_text
from schemalint.sources.folders import Found
from schemalint.sources.placing import enclosing, schema_paths
from schemalint.sources.referrers import Referrers
from schemalint.sources.roots import repository_root
from schemalint.sources.writing import write_atomically

_MOST_ROUNDS = 16  # each makes one kind of fix


class Edit(NamedTuple):
    file: str
    before: str = ""
    after: str = ""
    refusal: str | None = None
    failure: InputError | None = None  # to write it


def fix_files(scope: Scope, progress: Progress, write: bool) -> Iterator[Edit]:
    if "-" in scope.paths:
        raise UsageError("--fix and --diff need files, not standard input")
    for project in scope.projects:
        fixer = _Fixer(project)
        found = [each for each in project.inputs if isinstance(each, Found)]
        for path in [each.path for each in progress(found, "files") if fixer.has_fixes(each)]:
            yield _fix_file(path, fixer, write)


def _fix_file(path: str, fixer: "_Fixer", write: bool) -> Edit:
    try:
        before = decode(data := read_bytes(path, regular_only=True), path)
        after = fixer.fixed_text(parse_text(before, path))
    except InputError as error:
        return Edit(path, refusal=error.reason)
    if after == before:
        return Edit(path, refusal="each fix would break a reference or bring a new error")
    try:
        if write:
            write_atomically(path, encode_like(data, after))
    except InputError as error:
        return Edit(path, failure=error)
    return Edit(path, before, after)


class _Fixer:
    def __init__(self, project: Project) -> None:
        self.reader, self.linter = project.reader(), project.linter()
        self.project, self.sieve = project, Sieve(project.config)

    @cached_property
    def referrers(self) -> Referrers:
        """From the whole repository or project, and not only the files being fixed."""
        files = (each.path for each in self.project.inputs if isinstance(each, Found))
        folders = {self.reader.root, self.reader.outer_root, *map(os.path.dirname, files)}
        return Referrers({repository_root(folder) or os.path.abspath(folder) for folder in folders})

    def has_fixes(self, found: Found) -> bool:
        with suppress(InputError):  # the check that follows reports it
            return isinstance(source := found.read(self.reader), Source) and bool(
                self._fixable(source)
            )
        return False

    def _fixable(self, source: Source) -> dict[str, list[Finding]]:
        """The fixable findings, by the path of their schema."""
        by_schema, schemas = defaultdict[str, list[Finding]](list), schema_paths(source)
        for request in source.requests:
            for f in self.sieve.sift([f for f in self.linter.lint(request) if f.fixable]):
                for path in schemas.intersection(enclosing(request.prefix + f.path)):
                    by_schema[path] += [f] * (f.severity != "note")
        return {path: findings for path, findings in by_schema.items() if findings}

    def fixed_text(self, document: Document) -> str:
        if document.duplicates:
            raise InputError("it repeats a key, and one of the two would be lost")
        referred = self.referrers.fragments(document.name, document.text)
        for _ in range(_MOST_ROUNDS):
            source = self.reader.interpret(document)
            if referred and is_bare(source):
                raise InputError("other files refer to it, so it is not a tool of its own")
            value = self._fixed_value(source, document.value, referred)
            if jsondata.same(value, document.value):
                break
            document = edited(document, value)
        return document.text

    def _fixed_value(self, source: Source, value: Any, referred: set[str]) -> Any:
        """`referred` has the pointers and anchors in the file that other files refer to."""
        box = [jsondata.copy(value)]
        for request in source.requests:
            for tool in (*request.tools, *request.outputs, *request.late_tools):
                path = request.prefix + tool.schema_path
                inside = [at.removeprefix(path) for at in referred if at.startswith(f"{path}/")]
                fixed = fixed_schema(tool, request, self.linter, self.sieve.sift, inside)
                if fixed is not tool.schema:
                    *outer, last = ["0", *jsondata.to_steps(path)]
                    holder = jsondata.lookup(box, outer)
                    holder[int(last) if type(holder) is list else last] = fixed
        return box[0]
