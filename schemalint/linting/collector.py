"""Turns hits into findings: gives each its place, its targets' verdicts, and last its text."""

import re
from functools import lru_cache
from operator import attrgetter
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from schemalint.jsondata import escape
from schemalint.linting.findings import EFFECTS, SEVERITIES, Finding, narrowed
from schemalint.linting.generators import Hints, generator_of
from schemalint.linting.rule import Fix, Hit, Hits, Rule
from schemalint.linting.target_set import TargetSet, VerdictGroup
from schemalint.schema.references import split_foreign
from schemalint.wire.tools import Declaration

_KEYWORD = attrgetter("keyword")
_OF_A_CONSTANT = frozenset(("const", "type"))  # its value, or the type that it lacks
_PATH_AND_KEYWORD = attrgetter("path", "keyword")


class Collector:
    """The findings for one tool, or for a request as a whole."""

    __slots__ = ("findings", "fixes", "generator", "tool")

    def __init__(self, tool: Declaration | None = None) -> None:
        self.tool = tool
        self.generator: str | None = None  # the library that wrote its schema, once a hint asks
        self.findings: list[Finding] = []
        self.fixes: dict[tuple[str, str], Fix] = {}  # by a finding's rule and path

    def judge(self, rule: Rule, hits: Hits, targets: TargetSet) -> None:
        """Asks the targets about each hit, and adds the findings."""
        for hit in hits:
            self.add(rule, hit, targets.verdicts(rule, hit.value, hit.amount, hit.only), None)

    def add(
        self, rule: Rule, hit: Hit, groups: tuple[VerdictGroup, ...], pointer: str | None
    ) -> None:
        """Adds a finding for each group. `pointer` is that of the node that was checked."""
        tool = hit.tool or self.tool
        file, pointer, path, in_other_file = _locate(hit, tool, pointer)
        name, fixable = None, False
        if tool:
            name = tool.name if type(tool.name) is str else None
            # `--fix` edits only the tool's own file, and never a tool written in Python.
            if hit.fix and tool.python is None and not in_other_file:
                self.fixes[rule.name, path], fixable = hit.fix, True
            if hit.hints and self.generator is None:
                self.generator = generator_of(tool.schema)
        for group in groups:
            convert = hit.convert if group.converts else None
            # By position, which is faster than by keyword.
            finding = Finding(
                rule.name,
                group.severity,
                group.targets,
                name,
                pointer,
                path,
                hit.keyword,
                f"{group.message_start or 'found'} {hit.subject}",
                _help(hit.help, hit.hints, self.generator, convert),
                fixable,
                file,
                hit.names,
                None,  # line and column, which files/ fills in
                None,
                hit.subject,
                hit.value,
                convert is not None,
                group.verdicts,
            )
            self.findings.append(finding)

    def fix_for(self, finding: Finding) -> Fix:
        return self.fixes[finding.rule, finding.path]

    def keep_gravest(self) -> None:
        """Drops a finding if graver or earlier ones cover its keyword for all of its targets."""
        if len(set(map(_PATH_AND_KEYWORD, self.findings))) == len(self.findings):
            return
        covered: dict[tuple[str | None, str, str], set[str]] = {}  # the targets, for each place
        kept: dict[int, Finding] = {}
        for finding in sorted(self.findings, key=lambda each: SEVERITIES.index(each.severity)):
            place = (finding.file, finding.path, finding.keyword or finding.message)
            reported = covered.setdefault(place, set())
            if reported.isdisjoint(finding.targets):
                kept[id(finding)] = finding
            elif not reported.issuperset(finding.targets):
                kept[id(finding)] = _without_targets(finding, reported)
            reported.update(finding.targets)
        self.findings = [kept[id(finding)] for finding in self.findings if id(finding) in kept]


def once_per_union(findings: list[Finding]) -> list[Finding]:
    """Reports the constants in the branches of one union once, at the first of them.

    OpenAPI writes an enum with titles as a "oneOf" of constants, which may be hundreds. An error
    stays at each branch, since a provider's own error may point at any.
    """
    if _OF_A_CONSTANT.isdisjoint(map(_KEYWORD, findings)):
        return findings
    groups: dict[object, list[Finding]] = {}
    for index, f in enumerate(findings):
        is_constant = f.keyword == "const" or f.value in ("literal", "enum")
        is_foldable = is_constant and f.keyword in _OF_A_CONSTANT and f.severity != "error"
        branch = is_foldable and re.fullmatch(r"(.*/(?:oneOf|anyOf))/\d+(?:/const)?", f.path)
        kind = (f.file, branch[1], f.rule, f.value, f.verdicts) if branch else index
        groups.setdefault(kind, []).append(f)
    return [_for_branches(group) if len(group) > 1 else group[0] for group in groups.values()]


def _for_branches(group: list[Finding]) -> Finding:
    first, more = group[0], f", in {len(group):,} branches of a union"
    return replace(first, message=first.message + more, subject=first.subject + more)


def _without_targets(finding: Finding, reported: set[str]) -> Finding:
    """Takes out the targets that are reported already, unless the message names its targets."""
    if any(EFFECTS[verdict.effect].singular for verdict in finding.verdicts):
        return finding
    return narrowed(finding, set(finding.targets) - reported)


def _locate(
    hit: Hit, tool: Declaration | None, pointer: str | None
) -> tuple[str | None, str | None, str, bool]:
    """A finding's file, pointer and path, and whether it is in a file that the tool refers to."""
    file, schema_path = (tool.file, tool.schema_path) if tool else (hit.file, "")
    if hit.pointer is not None:
        pointer = hit.pointer
    elif hit.below:
        pointer = f"{pointer}{hit.below}"
    in_other_file = False
    if pointer and pointer[0] != "/":  # then it starts with the file's URI
        uri, pointer = split_foreign(pointer)
        file, schema_path, in_other_file = unquote(urlsplit(uri).path), "", True
    if hit.path is not None:
        path = hit.path
    elif hit.keyword and not hit.absent:
        path = f"{schema_path}{pointer}/{escape(hit.keyword)}"
    else:
        path = f"{schema_path}{pointer}"
    return file, pointer, path, in_other_file


@lru_cache(maxsize=1024)  # most findings share a few texts
def _help(help: str, hints: Hints | None, generator: str | None, convert: str | None) -> str:
    help = hints.added_to(help, generator) if hints and generator else help
    return help if convert is None else f"{help}, or let `schemalint convert` {convert}"
