"""`check --fix` and `--diff`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.cache import cached_property
from schemalint.commands.inputs import Progress, Project, Scope
from schemalint.errors import InputError, UsageError
from schemalint.linting.fixing import fixed_schema
from schemalint.project.ignores import IgnoreFilter
from schemalint.schema.keywords import IDENTIFIERS
from schemalint.schema.walk import walk
from schemalint.sources.disk import read_bytes
from schemalint.sources.document import Document, decode, encode_like
from schemalint.sources.editing import edited
from schemalint.sources.files import Source, is_bare
from schemalint.sources.folders import Found
from schemalint.sources.parsing import parse_text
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
            if not fixer.is_shared_part(path):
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
        self.project, self.sieve = project, IgnoreFilter(project.config)
        self.bare: set[str] = set()

    @cached_property
    def referrers(self) -> Referrers:
        """From the whole repository or project, and not only the files being fixed."""
        files = (each.path for each in self.project.inputs if isinstance(each, Found))
        folders = {self.reader.root, self.reader.outer_root, *map(os.path.dirname, files)}
        return Referrers({repository_root(folder) or os.path.abspath(folder) for folder in folders})

    def has_fixes(self, found: Found) -> bool:
        with suppress(InputError):  # the check that follows reports it
            if isinstance(source := found.read(self.reader), Source) and not source.nested:
                if is_bare(source):
                    self.bare.add(found.path)
                findings = [f for request in source.requests for f in self.linter.lint(request)]
                return any(f.fixable and f.severity != "note" for f in self.sieve.sift(findings))
        return False

    def is_shared_part(self, path: str) -> bool:
        """Known once every file has been read."""
        return path in self.bare and self.reader.was_referred(path)

    def fixed_text(self, document: Document) -> str:
        if document.duplicates:
            raise InputError("it repeats a key, and one of the two would be lost")
        referred = self.referrers.fragments(document.name, document.text)
        for _ in range(_MOST_ROUNDS):
            value = self._fixed_value(document, referred)
            if jsondata.same(value, document.value):
                break
            document = edited(document, value)
        return document.text

    def _fixed_value(self, document: Document, referred: set[str]) -> Any:
        """After one kind of fix in each tool."""
        box = [jsondata.copy(document.value)]
        for request in self.reader.interpret(document).requests:
            for tool in request.declarations():
                path = request.prefix + tool.schema_path
                in_use = _pointers_in_use(tool.schema, path, referred)
                fixed = fixed_schema(tool, request, self.linter, self.sieve.sift, in_use)
                if fixed is not tool.schema:
                    *outer, last = ["0", *jsondata.to_steps(path)]
                    holder = jsondata.lookup(box, outer)
                    holder[int(last) if type(holder) is list else last] = fixed
        return box[0]


def _pointers_in_use(schema: Any, path: str, fragments: set[str]) -> list[str]:
    """A fragment may start at the file or at the schema's `$id`, or be an anchor."""
    if not fragments or type(schema) is not dict:
        return []
    named = [at for node, at, _ in walk(schema) if at and not IDENTIFIERS.isdisjoint(node)]
    return [*(each.removeprefix(path) for each in fragments if each.startswith("/")), *named]
