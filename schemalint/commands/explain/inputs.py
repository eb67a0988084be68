"""The tools in which `explain` looks for an error's cause."""

import re
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from schemalint.commands.explain.culprits import Suspect
from schemalint.commands.inputs import Project, Scope
from schemalint.commands.servers import ServerInput
from schemalint.errors import InputError
from schemalint.files.checking import SourceLinter, is_counted_together
from schemalint.files.excerpts import Excerpts
from schemalint.files.reading import Source
from schemalint.files.server_source import ServerSources
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.schema.walk import enclosing
from schemalint.targets import Target
from schemalint.wire.tools import Declaration


class Inputs:
    """The tools to search. They are read once, however often they are linted."""

    def __init__(self, scope: Scope) -> None:
        self.unreadable: list[InputError] = []
        self.excerpts: Excerpts = {}
        self.servers: dict[str | None, ServerInput] = {}  # by name
        self.in_source = ServerSources()
        self._projects = [(each, each.reader(), list[Source]()) for each in _projects_of(scope)]
        for project, reader, sources in self._projects:
            self.servers |= {i.name: i for i in project.inputs if isinstance(i, ServerInput)}
            for each in project.inputs:
                try:
                    if isinstance(source := reader.read(each), Source):
                        sources.append(source)
                except InputError as error:
                    self.unreadable.append(error)
        self.sources = [source for _, _, sources in self._projects for source in sources]
        self.tools = [tool for source in self.sources for tool in _tools_of(source).values()]
        self.order_is_known = len(self.sources) == 1 and self.sources[0].document is not None
        self._indexes = _indexes(self.sources)

    def suspects(self, targets: tuple[Target, ...], broken: Collection[str]) -> list[Suspect]:
        """All that `check` finds. Ignores and baselines do not apply: no provider knows of them.

        The error shows that a rule of `broken` was broken, so the client did not mend that.
        """
        suspects: list[Suspect] = []
        for project, reader, sources in self._projects:
            linter = Linter(targets, None, project.config.model, project.config.name_prefix)
            checker = SourceLinter(linter, reader, excerpts=True)
            checker.in_source = self.in_source
            unmended = [_without_mending(source, broken) for source in sources]
            suspects += self._found_by(checker, unmended, project.config.one_request)
            self.excerpts.update(checker.placer.excerpts or {})
        return suspects

    def _found_by(
        self, checker: SourceLinter, sources: list[Source], one_request: bool
    ) -> Iterator[Suspect]:
        """In each source, and then in all of them as one request."""
        alone = set()
        for source in sources:
            for finding, tool in _with_their_tools(checker.check(source), source):
                if not (source.client and sources[1:] and is_counted_together(finding, source)):
                    alone.add((finding.file, finding.path, finding.message))
                    yield Suspect(finding, tool, self._indexes.get(id(tool)))
        is_assumed = not (one_request or all(source.client for source in sources))
        for finding in checker.check_together(sources) if sources[1:] else ():
            if (finding.file, finding.path, finding.message) not in alone:
                yield Suspect(finding, None, None, is_assumed)


def _without_mending(source: Source, rules: Collection[str]) -> Source:
    if not source.client:
        return source
    mends = tuple(rule for rule in source.client.mends if rule not in rules)
    return replace(source, client=replace(source.client, mends=mends))


def _projects_of(scope: Scope) -> list[Project]:
    return scope.projects if scope.names_inputs else []


def _tools_of(source: Source) -> dict[str, Declaration]:
    """By their paths."""
    return {
        request.prefix + tool.path: tool
        for request in source.requests
        for tool in request.declarations()
    }


def _with_their_tools(
    findings: list[Finding], source: Source
) -> Iterator[tuple[Finding, Declaration | None]]:
    """A finding in the source's own file has a path there. In another file it has only a name."""
    tools = _tools_of(source)
    by_name = {tool.name: tool for tool in tools.values() if type(tool.name) is str}
    for finding in findings:
        around = (tools[path] for path in enclosing(finding.path) if path in tools)
        own_file = source.document is None or finding.file == source.name
        yield finding, next(around, None) if own_file else by_name.get(finding.tool or "")


def _indexes(sources: list[Source]) -> dict[int, int]:
    """Each tool's place in its own list, or among all of them if there are several sources."""
    tools = [tool for source in sources for tool in source.tools]
    own = (re.findall(r"/(\d+)", tool.path) if len(sources) == 1 else [] for tool in tools)
    return {
        id(tool): int(steps[-1]) if steps else count
        for count, (tool, steps) in enumerate(zip(tools, own, strict=True))
    }
