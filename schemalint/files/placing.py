"""Gives each finding its file, line and column."""

import os
import re
from collections.abc import Container

from msgspec.structs import replace

from schemalint.files.document import Document, Span
from schemalint.files.excerpts import Excerpts, excerpt_at, excerpt_in_code
from schemalint.files.reading import Reader, Source
from schemalint.linting.findings import Finding
from schemalint.schema.walk import enclosing


class Placer:
    """Finds where findings are. It also collects their excerpts, if given a dict for them."""

    def __init__(self, reader: Reader, excerpts: Excerpts | None = None) -> None:
        self.reader, self.excerpts = reader, excerpts

    def place(self, findings: list[Finding], source: Source) -> list[Finding]:
        """The findings with their positions, in the order of the text."""
        if not findings:
            return findings
        if source.origin == "server":
            return [on_server(finding, source.name) for finding in findings]
        schemas = schema_paths(source) if self.excerpts is not None else ()
        if source.document is None:
            return [self._placed_in_code(finding, source, schemas) for finding in findings]
        if source.origin == "stdin" or source.nested or source.document.duplicates:
            findings = [replace(f, fixable=False) for f in findings]  # --fix edits none of these
        return self._placed_in_files(findings, source.document, schemas)

    def _placed_in_files(
        self, findings: list[Finding], own: Document, schemas: Container[str]
    ) -> list[Finding]:
        """Each finding is in the source's `own` file, or in one that a `$ref` leads to."""
        if not self.reader.referred:
            return self.stamp([(own.span(f.path), f) for f in findings], own, schemas)
        spans: dict[Document, list[tuple[Span, Finding]]] = {own: []}
        for finding in findings:
            elsewhere = finding.file not in (None, own.name)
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
        """Gives each finding the position of its span.

        `schemas` are the paths of the schemas. Outside them an excerpt shows the key alone.
        """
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


def on_server(finding: Finding, name: str) -> Finding:
    """Advises `proxy` in place of `convert`, since the user cannot edit what a server lists."""
    help = finding.help
    if finding.convertible and finding.tool is not None:
        help = help.replace("`schemalint convert`", "`schemalint proxy`")
        help = help.replace(" and check it on return", "")  # there the server checks
    if finding.verdicts and all(verdict.effect == "dropped" for verdict in finding.verdicts):
        # The server still needs a constraint that its client does not pass on.
        help = re.sub("^remove it(?=,|$)", "say it in the description too", help)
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
