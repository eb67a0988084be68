"""Lints many sources: first each by itself, and then for conflicts between them."""

import os
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from schemalint.errors import InputError
from schemalint.files.client_use import ClientUse
from schemalint.files.document import Document
from schemalint.files.excerpts import Excerpts
from schemalint.files.folders import Found, SkippedPath, find
from schemalint.files.placing import Placer
from schemalint.files.reading import Input, Reader, Source, is_bare
from schemalint.files.server_source import ServerSources
from schemalint.linting.engine import Linter, is_request_wide
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Hit
from schemalint.linting.rules.requests import DUPLICATE_NAME
from schemalint.linting.rules.tools import DUPLICATE_KEY, SHARED_NAME
from schemalint.targets import get_target, get_targets
from schemalint.targets.naming import Naming
from schemalint.text import show
from schemalint.wire.tools import Declaration, Request, combine


class CheckedSource(msgspec.Struct, gc=False):
    """The result for one source. The source itself is usually dropped, to save memory."""

    name: str
    findings: list[Finding]
    tools: int
    blank: bool  # such as an empty list: there was nothing in it to check
    bare: bool  # it is one schema, with no tool around it
    sole_name: str | None  # of its tool, if the file holds just one
    source: Source | None  # kept for --one-request, and for standard input


class Batch(msgspec.Struct):
    """The results of linting some inputs, each by itself."""

    checked: list[CheckedSource] = []
    unreadable: list[InputError] = []
    skipped: list[SkippedPath] = []
    referred: set[str] = set()  # the real paths of the files that a `$ref` led to
    covered: set[str] = set()  # other files that findings could be in
    targets: list[str] = []  # those that judged some tool
    excerpts: Excerpts = {}

    def add(self, other: "Batch") -> None:
        self.checked += other.checked
        self.unreadable += other.unreadable
        self.skipped += other.skipped
        self.referred |= other.referred
        self.covered |= other.covered
        self.targets = list(dict.fromkeys(self.targets + other.targets))
        self.excerpts.update(other.excerpts)


class SourceLinter:
    def __init__(
        self, linter: Linter, reader: Reader, one_request: bool = False, excerpts: bool = False
    ) -> None:
        self.linter, self.reader, self.one_request = linter, reader, one_request
        self.placer = Placer(reader, {} if excerpts else None)
        self.in_source = ServerSources()
        self._linters: dict[ClientUse | str | None, Linter] = {None: linter}

    def linter_for(self, source: Source) -> Linter:
        """What the user chose goes before the targets and the prefix of the source's client."""
        if source.own_linter:
            return self._linters.setdefault(source.name, source.own_linter(self.linter))
        if (client := source.client) and client not in self._linters:
            chosen = self.linter
            targets = chosen.targets or get_targets(client.targets)
            prefix = chosen.prefix or client.prefix
            self._linters[client] = type(chosen)(
                targets, chosen.api, chosen.model or client.model, prefix
            )
        return self._linters[client]

    def check_each(self, inputs: Iterable[Input]) -> Batch:
        """Goes on past the inputs that cannot be read."""
        batch = Batch()
        for each in inputs:
            try:
                self._check_into(batch, each)
            except InputError as error:
                batch.unreadable.append(error)
        used = (name for linter in self._linters.values() for name in linter.targets_used())
        batch.referred, batch.targets = set(self.reader.referred), list(dict.fromkeys(used))
        batch.covered.update(document.name for document in self.reader.referred.values())
        batch.excerpts = self.placer.excerpts or {}
        return batch

    def _check_into(self, batch: Batch, input: Input) -> None:
        source = self.reader.read(input)
        if isinstance(source, SkippedPath):
            batch.skipped.append(source)
            return
        batch.checked.append(self._summed_up(source, self.check(source)))
        if source.places:
            batch.covered.update(file for file, _, _ in source.places.values())

    def _summed_up(self, source: Source, findings: list[Finding]) -> CheckedSource:
        tools = len(source.tools)
        kept = source if self._shares_a_request(source) or source.origin == "stdin" else None
        blank = not (tools or any(r.api or r.outputs or r.built_ins for r in source.requests))
        return CheckedSource(
            source.name, findings, tools, blank, is_bare(source), _sole_name(source), kept
        )

    def _shares_a_request(self, source: Source | None) -> bool:
        if source and source.own_linter:
            return False  # a toolset is a request by itself
        return self.one_request or bool(source and source.client)

    def conclude(self, batch: Batch) -> list[Finding]:
        """All the findings, with those that come of several sources together.

        A bare schema that another file refers to is no tool, so it is removed from the batch.
        """
        if batch.referred:
            batch.checked = [
                each
                for each in batch.checked
                if not (each.bare and os.path.realpath(each.name) in batch.referred)
            ]
        if not self.one_request:
            self._add_shared_names(batch.checked)
        findings, together = [], []
        for each in batch.checked:
            if each.source and self._shares_a_request(each.source):
                together.append(each.source)
                findings += [
                    finding
                    for finding in each.findings
                    if not is_counted_together(finding, each.source)
                ]
            else:
                findings += each.findings
        findings += self.check_together(together)
        batch.excerpts.update(self.placer.excerpts or {})
        return _distinct(findings) if batch.referred else findings

    def check(self, source: Source) -> list[Finding]:
        return self._placed(self._lint(source), source)

    def _lint(self, source: Source) -> list[Finding]:
        linter, findings = self.linter_for(source), list[Finding]()
        for request in source.requests:
            found, prefix = linter.lint(request), request.prefix
            findings += [replace(f, path=prefix + f.path) for f in found] if prefix else found
        if source.source_folder:
            findings += self.in_source.hidden_properties(source, linter, findings)
        return source.client.unmended(findings, linter.targets) if source.client else findings

    def _placed(self, findings: list[Finding], source: Source) -> list[Finding]:
        findings = self.placer.place(findings, source)
        if source.document and source.document.duplicates and source.requests:
            findings += self._duplicate_keys(source.document, source.requests[0])
            findings.sort(key=lambda finding: (finding.line or 0, finding.column or 0))
        return findings

    def check_together(self, sources: list[Source]) -> list[Finding]:
        """The findings about all the sources' tools as one request, such as too many tools."""
        if not sources:
            return []
        whole = combine(request for source in sources for request in as_sent(source))
        linter = self.linter_for(next((each for each in sources if each.client), sources[0]))
        by_file: dict[str | None, list[Finding]] = {}
        for finding in linter.lint(whole):
            by_file.setdefault(finding.file or sources[0].name, []).append(finding)
        findings = []
        for source in sources:
            own = [f for f in by_file.pop(source.name, []) if is_counted_together(f, source)]
            findings += self.placer.place(own, source)
        return findings + list(self._collisions(sources))

    def _collisions(self, sources: list[Source]) -> Iterator[Finding]:
        """The tools to which a client gives the same name as to one of another server."""
        first: dict[str, tuple[Source, str]] = {}
        for source in sources:
            if not (source.client and (target := source.client.names_collide_in)):
                continue
            for sent, tool in _under_sent_names(source, target, source.client.prefix):
                other, name = first.setdefault(sent, (source, str(tool.name)))
                if other is not source:
                    subject = (
                        f"a second tool that it calls {show(sent, 80)}, "
                        f"after {show(name, 80)} of {other.name}"
                    )
                    help, path = "rename one of the servers", f"{tool.path}/name"
                    hit = Hit(subject, help, path=path, tool=tool, only=frozenset({target}))
                    found = self.linter_for(source).report(DUPLICATE_NAME, hit, source.requests[0])
                    yield from self.placer.place(found, source)

    def _add_shared_names(self, checked: list[CheckedSource]) -> None:
        """Reports each one-tool file that repeats the name of another in the same folder."""
        first: dict[tuple[str, str], CheckedSource] = {}
        for each in checked:
            if not each.sole_name:
                continue
            other = first.setdefault((os.path.dirname(each.name), each.sole_name), each)
            if other is not each:
                source = each.source or self.reader.read(Found(each.name))
                assert isinstance(source, Source)
                each.findings += self._shared_name(source, other.name)

    def _shared_name(self, source: Source, other_file: str) -> list[Finding]:
        request = source.requests[0]
        tool = request.tools[0]
        subject = f"the name {show(tool.name)}, which {os.path.basename(other_file)} also uses"
        hit = Hit(
            subject, "rename one if both are sent together", path=f"{tool.path}/name", tool=tool
        )
        found = self.linter.report(SHARED_NAME, hit, request)
        return self.placer.place(found, source)

    def _duplicate_keys(self, document: Document, request: Request) -> Iterator[Finding]:
        for path, span in document.duplicates:
            owners = (tool for tool in request.tools if path.startswith(tool.path + "/"))
            tool = next(owners, Declaration(None))
            parent, _, key = path.rpartition("/")
            inside = tool.name is not None and f"{parent}/".startswith(f"{tool.schema_path}/")
            pointer = parent.removeprefix(tool.schema_path) if inside else None
            subject = f"the key {show(key)} a second time; only this last one counts"
            hit = Hit(subject, "remove or rename one", key, pointer=pointer, path=path, tool=tool)
            found = self.linter.report(DUPLICATE_KEY, hit, request)
            yield from self.placer.stamp([(span, finding) for finding in found], document)


def lint_paths(paths: "list[os.PathLike[str]]", linter: Linter) -> list[Finding]:
    """Raises for the first file that cannot be read, or if none holds tools."""
    checker = SourceLinter(linter, Reader())
    batch = checker.check_each(find(map(os.fspath, paths)))
    if batch.unreadable:
        raise batch.unreadable[0]
    if paths and not batch.checked:
        raise InputError("holds no tool files", file=os.fspath(paths[0]))
    return checker.conclude(batch)


def is_counted_together(finding: Finding, source: Source) -> bool:
    """Whether it depends on the other sources. Under a client, names clash only within a server."""
    return is_request_wide(finding) and not (source.client and finding.rule == DUPLICATE_NAME.name)


def as_sent(source: Source) -> list[Request]:
    """A client keeps the names of one server's tools apart from another's."""
    if not source.client:
        return source.requests
    return [
        replace(request, tools=[replace(tool, namespace=source.name) for tool in request.tools])
        for request in source.requests
    ]


def _under_sent_names(source: Source, client: str, prefix: str) -> list[tuple[str, Declaration]]:
    naming, tools = get_target(client).naming or Naming(), source.requests[0].tools
    return [(naming.as_sent(prefix + tool.name), tool) for tool in tools if type(tool.name) is str]


def _sole_name(source: Source) -> str | None:
    """The name of a file's only tool, if the file is just that."""
    is_alone = source.document and not source.nested and len(source.requests) == 1
    if is_alone and source.requests[0].body is None:
        tools = source.requests[0].tools
        if len(tools) == 1 and tools[0].named and type(tools[0].name) is str:
            return tools[0].name
    return None


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once. A file that several tools refer to is linted for each of them."""
    unique: dict[object, Finding] = {}
    for f in findings:
        unique.setdefault((f.file, f.path, f.line, f.rule, f.message), f)
    return list(unique.values())
