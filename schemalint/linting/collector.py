"""Turns what checks saw into findings, with their places and their wording."""

from functools import lru_cache
from operator import attrgetter
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from schemalint.jsondata import escape
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.linting.generators import Hints, generator_of
from schemalint.linting.rule import Fix, Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet, Verdict
from schemalint.schema.references import split_foreign
from schemalint.wire.tools import Declaration

_PLACE = attrgetter("path", "keyword")


class Collector:
    """The findings for one tool, or for a request as a whole."""

    __slots__ = ("findings", "fixes", "generator", "nameless", "tool")

    def __init__(self, tool: Declaration | None = None) -> None:
        self.tool = tool
        self.generator: str | None = None  # of its schema, once that was needed
        self.findings: list[Finding] = []
        self.fixes: dict[tuple[str, str], Fix] = {}  # by a finding's rule and path
        self.nameless: set[int] = set()  # the ids of findings whose message names no target

    def judge(self, rule: Rule, hits: Hits, targets: TargetSet, pointer: str | None = None) -> None:
        for hit in hits:
            self.add(rule, hit, targets.verdicts(rule, hit.value, hit.amount, hit.only), pointer)

    def add(self, rule: Rule, hit: Hit, verdicts: tuple[Verdict, ...], pointer: str | None) -> None:
        tool, keyword, path, fix = hit.tool or self.tool, hit.keyword, hit.path, hit.fix
        if tool:
            name, file, base = tool.name, tool.file, tool.schema_path
        else:
            name, file, base = None, hit.file, ""
        if hit.pointer is not None:
            pointer = hit.pointer
        elif hit.below:
            pointer = f"{pointer}{hit.below}"
        if pointer and pointer[0] != "/":
            uri, pointer = split_foreign(pointer)
            file, base, fix = unquote(urlsplit(uri).path), "", None
        if path is None:
            path = f"{base}{pointer}"
            if keyword and not hit.absent:
                path = f"{path}/{escape(keyword)}"
        # A tool written in code has no text to edit.
        fixable = False
        if fix and tool and tool.binding is None:
            self.fixes[rule.name, path], fixable = fix, True
        if hit.hints and tool and self.generator is None:
            self.generator = generator_of(tool.schema)
        for severity, targets, lead, converts in verdicts:
            self.findings.append(
                Finding(
                    rule.name,
                    severity,
                    targets,
                    name if type(name) is str else None,
                    pointer,
                    path,
                    keyword,
                    f"{lead or 'found'} {hit.subject}",
                    _help(hit.help, hit.hints, self.generator, hit.convert if converts else None),
                    fixable,
                    file,
                    hit.names,
                    None,
                    None,
                    hit.subject,
                    hit.value,
                    converts and hit.convert is not None,
                )
            )
            if lead is None:
                self.nameless.add(id(self.findings[-1]))

    def keep_gravest(self) -> None:
        """Drops a finding if a graver or earlier one is about the same keyword and targets."""
        findings = self.findings
        if len(set(map(_PLACE, findings))) == len(findings):
            return
        reported: dict[tuple[Any, ...], set[str]] = {}
        kept = {}
        for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
            place = (finding.file, finding.path, finding.keyword or finding.message)
            already = reported.setdefault(place, set())
            if fresh := tuple(target for target in finding.targets if target not in already):
                # A message that names its targets keeps them all.
                nameless = id(finding) in self.nameless
                kept[id(finding)] = replace(finding, targets=fresh) if nameless else finding
            already.update(fresh)
        self.findings = [kept[id(finding)] for finding in findings if id(finding) in kept]


@lru_cache(maxsize=1024)  # most findings share a few texts
def _help(help: str, hints: Hints | None, generator: str | None, convert: str | None) -> str:
    help = hints.added_to(help, generator) if hints and generator else help
    return help if convert is None else f"{help}, or let `schemalint convert` {convert}"
