"""Gives each finding its file, line and column."""

import os
from collections.abc import Container, Iterator

from msgspec.structs import replace

from schemalint.files.document import Document, Span
from schemalint.files.excerpts import Excerpts, excerpt_at, excerpt_in_code
from schemalint.files.reading import STDIN, Reader, Source
from schemalint.linting.findings import Finding


class Placer:
    """Also fills `excerpts`, unless that is None."""

    def __init__(self, reader: Reader, excerpts: Excerpts | None = None) -> None:
        self.reader, self.excerpts = reader, excerpts

    def place(self, findings: list[Finding], source: Source) -> list[Finding]:
        """In the order of the text."""
        if not findings:
            return findings
        schemas = schema_paths(source) if self.excerpts is not None else ()
        if source.document is None and source.places is None:
            return [_on_server(finding, source.name) for finding in findings]
        if (own := source.document) is None:
            return [self._placed_in_code(finding, source, schemas) for finding in findings]
        if source.name == STDIN or source.nested or own.duplicates:  # --fix leaves it alone
            findings = [replace(finding, fixable=False) for finding in findings]
        if not self.reader.referred:
            return self.stamp([(own.span(f.path), f) for f in findings], own, schemas)
        spans: dict[Document, list[tuple[Span, Finding]]] = {own: []}
        for finding in findings:
            elsewhere = finding.file not in (None, source.name)
            document = (
                self.reader.referred[os.path.realpath(finding.file or "")] if elsewhere else own
            )
            spans.setdefault(document, []).append((document.span(finding.path), finding))
        return [
            finding
            for document, pairs in spans.items()
            for finding in self.stamp(pairs, document, schemas if document is own else {""})
        ]

    def stamp(
        self, pairs: list[tuple[Span, Finding]], document: Document, schemas: Container[str] = ()
    ) -> list[Finding]:
        """Excerpts show values only inside the schemas at these paths."""
        # In order of offset, so that each stretch of text is searched for line breaks once.
        pairs.sort(key=_offset)
        text, name, line, line_start, last = document.text, document.name, 1, 0, 0
        placed = []
        for span, finding in pairs:
            offset = span.key_start
            if breaks := text.count("\n", last, offset):
                line, line_start = line + breaks, text.rfind("\n", last, offset) + 1
            last, column = offset, offset - line_start + 1
            placed.append(replace(finding, file=name, line=line, column=column))
            if self.excerpts is not None:
                in_schema = any(path in schemas for path in enclosing(finding.path))
                if excerpt := excerpt_at(text, span, line_start, in_schema):
                    self.excerpts[name, line, column] = excerpt
        return placed

    def _placed_in_code(self, finding: Finding, source: Source, schemas: Container[str]) -> Finding:
        places = source.places or {}
        known = [path for path in enclosing(finding.path) if path in places]
        if not known:
            return replace(finding, file=source.name, fixable=False)
        file, line, column = place = places[known[0]]
        if self.excerpts is not None:
            in_schema = any(path in schemas for path in enclosing(known[0]))
            if excerpt := excerpt_in_code(file, line, column, in_schema):
                self.excerpts[place] = excerpt
        return replace(finding, file=file, line=line, column=column, fixable=False)


def _on_server(finding: Finding, name: str) -> Finding:
    """No client can use what `convert` prints, but the proxy converts each tool in the same way."""
    help = finding.help
    if finding.convertible and finding.tool is not None:
        help = help.replace("`schemalint convert`", "`schemalint proxy`")
    return replace(finding, file=name, help=help, fixable=False)


def _offset(pair: tuple[Span, Finding]) -> int:
    return pair[0].key_start


def schema_paths(source: Source) -> set[str]:
    return {
        request.prefix + tool.schema_path
        for request in source.requests
        for tool in request.declarations()
        if type(tool.schema) is dict
    }


def enclosing(path: str) -> Iterator[str]:
    """A pointer, and then that of each value around it."""
    yield path
    while path:
        yield (path := path.rpartition("/")[0])
