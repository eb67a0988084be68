"""Lints sources, and gives each finding its place in their text."""

import os
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import astuple, force_setattr

from schemalint.linting.engine import Linter, report
from schemalint.linting.findings import Finding
from schemalint.linting.registry import Hit
from schemalint.sources.document import Document, Span
from schemalint.sources.files import Reader, Source
from schemalint.text import clip, show
from schemalint.wire.tools import Declaration, Request, combine

# The rules that count across a request, and so across files when they are one request.
REQUEST_WIDE = frozenset(
    [
        "duplicate-name",
        "too-many-tools",
        "too-many-strict-tools",
        "too-many-optional",
        "too-many-unions",
        "all-tools-deferred",
    ]
)


class Excerpt(msgspec.Struct, frozen=True):
    """The offending key and a little of its value. The rest of the line may hold secrets."""

    indent: str
    text: str
    marked: int  # how many characters of the text are the key


Excerpts = dict[tuple[str | None, int | None, int | None], Excerpt]


class SourceLinter:
    def __init__(self, linter: Linter, reader: Reader, excerpts: Excerpts | None = None) -> None:
        self.linter, self.reader, self.excerpts = linter, reader, excerpts

    def check(self, source: Source) -> list[Finding]:
        findings: list[Finding] = []
        for request in source.requests:
            found = self.linter.lint(request)
            for finding in found if request.prefix else ():
                force_setattr(finding, "path", request.prefix + finding.path)
            findings += found
        findings = self.place(findings, source)
        if source.document and source.document.duplicates and source.requests:
            findings += self._duplicate_keys(source.document, source.requests[0])
            findings.sort(key=lambda finding: (finding.line or 0, finding.column or 0))
        return findings

    def check_together(self, sources: list[Source]) -> list[Finding]:
        """What only shows when the sources' tools are sent in one request."""
        whole = combine(request for source in sources for request in source.requests)
        by_file: dict[str | None, list[Finding]] = {}
        for finding in self.linter.lint(whole):
            if finding.rule in REQUEST_WIDE:
                by_file.setdefault(finding.file or sources[0].name, []).append(finding)
        return [f for source in sources for f in self.place(by_file.pop(source.name, []), source)]

    def shared_name(self, source: Source, other_file: str) -> list[Finding]:
        request = source.requests[0]
        tool = request.tools[0]
        subject = f"the name {show(tool.name)}, which {os.path.basename(other_file)} also uses"
        hit = Hit(
            subject, "rename one if both are sent together", path=f"{tool.path}/name", tool=tool
        )
        return self.place(report("shared-name", hit, self.linter.panel(tool, request)), source)

    def _duplicate_keys(self, document: Document, request: Request) -> Iterator[Finding]:
        for path, span in document.duplicates:
            owners = (tool for tool in request.tools if path.startswith(tool.path + "/"))
            tool = next(owners, Declaration(None))
            parent, _, key = path.rpartition("/")
            inside = tool.name is not None and f"{parent}/".startswith(f"{tool.schema_path}/")
            pointer = parent.removeprefix(tool.schema_path) if inside else None
            subject = f"the key {show(key)} a second time; only this last one counts"
            hit = Hit(subject, "remove or rename one", key, pointer=pointer, path=path, tool=tool)
            found = report("duplicate-key", hit, self.linter.panel(tool, request))
            yield from self._stamp([(span, finding) for finding in found], document)

    def place(self, findings: list[Finding], source: Source) -> list[Finding]:
        """The findings with file, line and column, in the order of the text."""
        if source.document is None:
            return [_placed_in_code(finding, source) for finding in findings]
        own, name = source.document, source.name
        if not findings:
            return findings
        if not self.reader.referred:
            return self._stamp([(own.span(finding.path), finding) for finding in findings], own)
        spans: dict[Document, list[tuple[Span, Finding]]] = {own: []}
        for finding in findings:
            elsewhere = finding.file not in (None, name)
            document = (
                self.reader.referred[os.path.realpath(finding.file or "")] if elsewhere else own
            )
            spans.setdefault(document, []).append((document.span(finding.path), finding))
        return [f for document, pairs in spans.items() for f in self._stamp(pairs, document)]

    def _stamp(self, pairs: list[tuple[Span, Finding]], document: Document) -> list[Finding]:
        # In order of offset, so that each stretch of text is searched for line breaks once.
        pairs.sort(key=_offset)
        text, name, line, line_start, last = document.text, document.name, 1, 0, 0
        for span, finding in pairs:
            offset = span.key_start
            if breaks := text.count("\n", last, offset):
                line, line_start = line + breaks, text.rfind("\n", last, offset) + 1
            last, column = offset, offset - line_start + 1
            force_setattr(finding, "file", name)  # the finding is still ours alone
            force_setattr(finding, "line", line)
            force_setattr(finding, "column", column)
            if self.excerpts is not None:
                self.excerpts[name, line, column] = _excerpt(text, span, line_start)
        return [finding for _, finding in pairs]


def _offset(pair: tuple[Span, Finding]) -> int:
    return pair[0].key_start


def _excerpt(text: str, span: Span, line_start: int) -> Excerpt:
    key_start, key_end, start, end = astuple(span)
    opens_object = text[start : start + 1] == "{" or "{" in text[start : min(end, start + 40)][1:2]
    end = min(end, start + (1 if opens_object else 60))
    shown = text[key_start : max(end, key_end)].partition("\n")[0].rstrip()
    before = text[line_start:key_start] if key_start - line_start <= 40 else "…"
    indent = "… " if before.strip(" \t-") else before.expandtabs(4)
    marked = min(key_end - key_start, 60)
    return Excerpt(indent, clip(shown, marked + 40), max(marked, 1))


def _placed_in_code(finding: Finding, source: Source) -> Finding:
    places = source.places or {}
    tool_path = "/".join(finding.path.split("/")[:2])
    file, line = places.get(tool_path) or places.get("") or (source.name, None)
    force_setattr(finding, "file", file)
    force_setattr(finding, "line", line)
    force_setattr(finding, "column", line and 1)
    return finding


def sole_name(source: Source) -> str | None:
    """The name of a file's only tool, if the file is just that."""
    if source.document and len(source.requests) == 1 and source.requests[0].body is None:
        tools = source.requests[0].tools
        if len(tools) == 1 and tools[0].named and type(tools[0].name) is str:
            return tools[0].name
    return None


def name_clashes(names: Iterable[tuple[str, str | None]]) -> Iterator[tuple[str, str]]:
    """Each file whose only tool has the name of an earlier one in its folder, and that one."""
    first: dict[tuple[str, str], str] = {}
    for file, name in names:
        if name and (other := first.setdefault((os.path.dirname(file), name), file)) != file:
            yield file, other


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Without the repeats that come of several tools referring to one file."""
    unique: dict[object, Finding] = {}
    for f in findings:
        unique.setdefault((f.file, f.path, f.line, f.rule, f.message), f)
    return list(unique.values())
