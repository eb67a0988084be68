"""Ties the findings on a project's own servers to its source code."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from schemalint.files.excerpts import Excerpts
from schemalint.files.reading import Source
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.linting.rules.hidden_properties import HIDDEN_PROPERTIES, has_no_properties, hit_for
from schemalint.wire.tools import Declaration

if TYPE_CHECKING:
    from schemalint.files.source_code import DeclaredAt


class ServerSources:
    """Searches the source once for each server, and only when there is something to point at."""

    def __init__(self) -> None:
        self._servers: dict[str | None, Source] = {}  # the project's own, by name
        self._places: dict[str, dict[str, DeclaredAt]] = {}  # by server, then by tool

    def remember(self, source: Source) -> None:
        """A server whose source code is in the project."""
        self._servers[source.name] = source

    def hidden_properties(
        self, source: Source, linter: Linter, found: list[Finding]
    ) -> list[Finding]:
        """Findings for the tools that show properties only in the source. Remembers the server."""
        self.remember(source)
        reported = {finding.tool for finding in found if finding.rule == HIDDEN_PROPERTIES.name}
        return [
            finding
            for request in source.requests
            for tool in request.tools
            if has_no_properties(tool) and self._has_properties(source, tool)
            if tool.name not in reported
            for finding in linter.report(HIDDEN_PROPERTIES, hit_for(tool, "its source"), request)
        ]

    def _has_properties(self, source: Source, tool: Declaration) -> bool:
        place = self._places_of(source).get(str(tool.name))
        return bool(place and place.has_properties())

    def located(self, findings: list[Finding], excerpts: Excerpts) -> list[Finding]:
        """Each finding at its tool's name in the source, where that is known.

        This comes after ignores and baselines, which know a finding by its server.
        """
        return [self._located(f, excerpts) for f in findings] if self._servers else findings

    def _located(self, finding: Finding, excerpts: Excerpts) -> Finding:
        source = self._servers.get(finding.file)
        place = source and finding.tool and self._places_of(source).get(finding.tool)
        if not place:
            return finding
        file, line, column = position = place.file, place.line, place.column
        excerpts[position] = place.excerpt
        return replace(finding, file=file, line=line, column=column, server=finding.file)

    def _places_of(self, source: Source) -> "dict[str, DeclaredAt]":
        from schemalint.files.source_code import find_declarations

        if source.name not in self._places:
            names = [str(tool.name) for tool in source.tools]
            self._places[source.name] = find_declarations(names, source.source_folder or ".")
        return self._places[source.name]
