"""`check --fix` and `--diff`."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.cache import cached_property
from schemalint.commands.inputs import Progress, Project, Scope
from schemalint.errors import InputError, UsageError
from schemalint.files.comparison import TextComparison, compare
from schemalint.files.disk import read_bytes
from schemalint.files.document import Document, decode, encode_like
from schemalint.files.editing import edited
from schemalint.files.folders import Found
from schemalint.files.parsing import parse_text
from schemalint.files.reading import Source, is_bare
from schemalint.files.referrers import Referrers
from schemalint.files.roots import is_inside, project_root, repository_root
from schemalint.files.writing import write_atomically
from schemalint.linting.fixing import fixed_output_schema, fixed_schema
from schemalint.project.config import Config
from schemalint.project.ignores import IgnoreFilter
from schemalint.schema.keywords import IDENTIFIERS
from schemalint.schema.walk import walk
from schemalint.wire.tools import Request

_MOST_ROUNDS = 16  # each makes one kind of fix


class Edit(NamedTuple):
    file: str
    refusal: str | None = None
    failure: InputError | None = None  # to write it
    comparison: TextComparison | None = None  # for --diff


def fix_files(scope: Scope, progress: Progress, write: bool) -> Iterator[Edit]:
    if "-" in scope.paths:
        raise UsageError("--fix and --diff need files, not standard input")
    for project in scope.projects:
        fixer = _Fixer(project)
        files = [each for each in project.inputs if isinstance(each, Found)]
        for found in [each for each in progress(files, "files") if fixer.has_fixes(each)]:
            if fixer.is_shared_part(found.path):
                continue
            refusal = _not_ours(found, found.path in fixer.lookalikes, project.config, scope)
            yield Edit(found.path, refusal) if refusal else _fix_file(found.path, fixer, write)


def _not_ours(found: Found, is_lookalike: bool, config: Config, scope: Scope) -> str | None:
    """The reason not to edit a file that may not be one of this project's tool files."""
    roots = [config.root, project_root()] if config.file else [repository_root() or "."]
    if not any(is_inside(found.path, root) for root in roots):
        return "it lies outside the project, or is a link that leads there"
    if is_lookalike and not found.named:
        named = [*scope.paths, *config.paths, *scope.configs.current.paths]
        parts = [path for path in named if not is_inside(config.root, path)]
        if not any(is_inside(found.path, part) for part in parts):
            return "it only resembles a tool; if it is one, name the file or a subfolder with it"
    return None


def _only_resembles_tools(request: Request) -> bool:
    """Whether it may be something else with a "name" and "parameters", such as a pipeline."""
    return request.body is None and not any(
        tool.api or (tool.named and tool.description and not tool.extras) for tool in request.tools
    )


def _fix_file(path: str, fixer: "_Fixer", write: bool) -> Edit:
    try:
        before = parse_text(decode(data := read_bytes(path, regular_only=True), path), path)
        after = fixer.fixed(before)
    except InputError as error:
        return Edit(path, refusal=error.reason)
    if after.text == before.text:
        return Edit(path, refusal="each fix would break a reference or bring a new error")
    if not write:
        old, new = map(fixer.reader.interpret, (before, after))
        return Edit(path, comparison=compare(old, new))
    try:
        write_atomically(path, encode_like(data, after.text))
    except InputError as error:
        return Edit(path, failure=error)
    return Edit(path)


class _Fixer:
    def __init__(self, project: Project) -> None:
        self.reader, self.linter = project.reader(), project.linter()
        self.project, self.sieve = project, IgnoreFilter(project.config)
        self.bare: set[str] = set()
        self.lookalikes: set[str] = set()

    @cached_property
    def referrers(self) -> Referrers:
        """The references in the whole repository or project, not only in the files to fix."""
        files = (each.path for each in self.project.inputs if isinstance(each, Found))
        folders = {self.reader.root, self.reader.outer_root, *map(os.path.dirname, files)}
        return Referrers({repository_root(folder) or os.path.abspath(folder) for folder in folders})

    def has_fixes(self, found: Found) -> bool:
        with suppress(InputError):  # the check that follows reports it
            if isinstance(source := self.reader.read(found), Source) and not source.nested:
                if is_bare(source):
                    self.bare.add(found.path)
                if all(map(_only_resembles_tools, source.requests)):
                    self.lookalikes.add(found.path)
                findings = [f for request in source.requests for f in self.linter.lint(request)]
                return any(f.fixable and f.severity != "note" for f in self.sieve.sift(findings))
        return False

    def is_shared_part(self, path: str) -> bool:
        """Whether it is a bare schema that other files refer to. Ask after all are read."""
        return path in self.bare and self.reader.was_referred(path)

    def fixed(self, document: Document) -> Document:
        if document.duplicates:
            raise InputError("it repeats a key, and one of the two would be lost")
        referred = self.referrers.fragments(document.name, document.text)
        for _ in range(_MOST_ROUNDS):
            value = self._fixed_value(document, referred)
            if jsondata.same(value, document.value):
                break
            document = edited(document, value)
        return document

    def _fixed_value(self, document: Document, referred: set[str]) -> Any:
        """The document's value after one round, which makes one kind of fix in each tool."""
        box = [jsondata.copy(document.value)]
        for request in self.reader.interpret(document).requests:
            for tool in request.declarations():
                output_path = f"{tool.path}/outputSchema"
                for own_path, schema, fix in (
                    (tool.schema_path, tool.schema, fixed_schema),
                    (output_path, tool.extras.get("outputSchema"), fixed_output_schema),
                ):
                    path = request.prefix + own_path
                    in_use = _pointers_in_use(schema, path, referred)
                    fixed = fix(tool, request, self.linter, self.sieve.sift, in_use)
                    if fixed is not schema:
                        *outer, last = ["0", *jsondata.to_steps(path)]
                        holder = jsondata.lookup(box, outer)
                        holder[int(last) if type(holder) is list else last] = fixed
        return box[0]


def _pointers_in_use(schema: Any, path: str, fragments: set[str]) -> list[str]:
    """The subschemas that other files may refer to, and that a fix must not move.

    A fragment may be a pointer from the file's root or from the schema's `$id`, or an anchor.
    """
    if not fragments or type(schema) is not dict:
        return []
    named = [at for node, at, _ in walk(schema) if at and not IDENTIFIERS.isdisjoint(node)]
    return [*(each.removeprefix(path) for each in fragments if each.startswith("/")), *named]
