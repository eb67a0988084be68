"""Runs the checks over a request."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote, urlsplit

from msgspec.structs import replace

from schemalint.jsondata import escape
from schemalint.linting.checks import request_checks
from schemalint.linting.findings import SEVERITIES, Finding
from schemalint.linting.registry import CHECKS, Hit, Shape, Subject
from schemalint.linting.target_set import TargetSet, Verdict
from schemalint.schema.graph import used_nodes
from schemalint.schema.keywords import DEFINITIONS
from schemalint.schema.references import Schema, split_foreign
from schemalint.schema.walk import Node
from schemalint.targets import Situation, Target, facts_for, get_target
from schemalint.wire import WIRES, get_wire
from schemalint.wire.requests import implied_targets
from schemalint.wire.tools import Declaration, Request


def rule_names() -> list[str]:
    checked = {check.rule for check in request_checks() + CHECKS}
    # These two need a file's text or its neighbours, so the sources report them.
    return sorted({"duplicate-key", "shared-name", *checked})


def held_to(target: Target, tool: Declaration) -> Target:
    """The target whose rules the provider will really apply to this tool."""
    if tool.dialect:
        target = target.variant(tool.dialect)
    return target.variant("strict") if tool.strict else target


def api_for(target: Target, envelope: str | None) -> str:
    """The envelope's API if it is the target's provider's, and otherwise the target's default."""
    same = envelope is not None and WIRES[envelope].target == WIRES[target.api].target
    return envelope if envelope and same else target.api


class Linter:
    """Lints requests for fixed targets, or for those that each tool implies if there are none."""

    def __init__(
        self,
        targets: tuple[Target, ...] = (),
        api: str | None = None,
        model: str | None = None,
        prefix: str = "",
    ) -> None:
        self.targets, self.model, self.prefix = targets, model, prefix
        self.api = get_wire(api).name if api else None
        self._panels: dict[tuple[Any, ...], TargetSet] = {}

    def panel(self, tool: Declaration, request: Request) -> TargetSet:
        key = (tool.api, tool.strict, tool.dialect, tool.output, request.api, request.model)
        if (panel := self._panels.get(key)) is None:
            if len(self._panels) > 1000:
                self._panels.clear()
            panel = self._panels[key] = self._new_panel(tool, request)
        return panel

    def _new_panel(self, tool: Declaration, request: Request) -> TargetSet:
        chosen = self.targets or tuple(map(get_target, implied_targets(tool, request)))
        envelope = self.api or request.api or tool.api
        members = {}
        for target in (held_to(target, tool) for target in chosen):
            strict = tool.strict or target.is_strict
            situation = Situation(
                api_for(target, envelope),
                self.model or request.model,
                "on" if strict else "unset" if tool.strict is None else "off",
                tool.output,
            )
            members[target.name] = facts_for(target, situation)
        return _panel(tuple(members.values()), envelope, self.prefix, bool(self.targets))

    def lint(self, request: Request) -> list[Finding]:
        findings: list[Finding] = []
        subjects = []
        for tool in (*request.tools, *request.outputs, *request.late_tools):
            if subject := _lint_tool(tool, self.panel(tool, request), findings):
                subjects.append(subject)
        if len(subjects) > 1:
            self._lint_budgets(subjects, request, findings)
        if len(request.tools) > 1 or request.body is not None:
            panel = self.request_panel(request)
            for check in filter(panel.needs, request_checks()):
                _report(check.rule, check.run(request, panel), panel, None, None, findings)
        return findings

    def targets_used(self) -> list[str]:
        members = (facts for panel in self._panels.values() for facts in panel.members)
        return list(dict.fromkeys(facts.name for facts in members))

    def request_panel(self, request: Request) -> TargetSet:
        first = request.tools[0] if request.tools else Declaration(None)
        return self.panel(replace(first, strict=None if first.strict is None else False), request)

    def _lint_budgets(self, subjects: list[Subject], request: Request, out: list[Finding]) -> None:
        panels = {subject.panel for subject in subjects}
        for check in dict.fromkeys(c for panel in panels for c in panel.checks["budget"]):
            counted = [subject for subject in subjects if check.rule in subject.panel.rules]
            panel = counted[0].panel
            _report(check.rule, check.run(counted, panel), panel, None, None, out)


_panel = lru_cache(maxsize=256)(TargetSet)


def _lint_tool(tool: Declaration, panel: TargetSet, out: list[Finding]) -> Subject | None:
    found: list[Finding] = []
    checks = panel.checks
    unusual = tool.extras or tool.wrapper is not None
    for check in checks["tool"] + checks["fields"] if unusual else checks["tool"]:
        for hit in check.run(tool, panel):
            _report(check.rule, (hit,), panel, tool, None, found)
    subject = None
    if type(tool.schema) is dict:
        schema = Schema(tool.schema, tool.home, "openapi" in panel.dialects)
        subject = Subject(tool, schema, panel)
        whole = checks["schema"] + checks["references"] if schema.references else checks["schema"]
        has_literals = "enum" in schema.keywords or tool.size > panel.least_text
        if has_literals or len(schema.nodes) > panel.least_nodes:
            whole = whole + checks["size"]
        for check in whole:
            for hit in check.run(subject):
                _report(check.rule, (hit,), panel, tool, "", found)
        nodes = schema.nodes
        if panel.for_unused is not panel and not DEFINITIONS.isdisjoint(schema.keywords):
            used = used_nodes(schema)
            unused = [node for node in nodes if id(node[0]) not in used]
            _lint_nodes(unused, Subject(tool, schema, panel.for_unused), found)
            nodes = [node for node in nodes if id(node[0]) in used]
        _lint_nodes(nodes, subject, found)
        if inside := subject.misplaced:
            found = [
                f
                for f in found
                if f.rule == "invalid-schema" or not (f.pointer or "").startswith(inside)
            ]
    out += _gravest(found) if len(found) > 1 else found
    return subject


def _lint_nodes(nodes: list[Node], subject: Subject, out: list[Finding]) -> None:
    tool, panel = subject.tool, subject.panel
    plans = panel.plans
    for node, pointer, role in nodes:
        declared = node.get("type")
        key = (role, declared if type(declared) is str else repr(declared), *node)
        try:
            plan = plans[key]
        except KeyError:
            plan = panel.plan(key, Shape.of(node, role))
        if plan is None:
            continue
        shape, settled, checks = plan
        for rule, hit, verdicts in settled:
            _add(rule, hit, verdicts, tool, pointer, out)
        for check in checks:
            for hit in check.run(node, shape, subject):
                if verdicts := panel.verdicts(check.rule, hit.value, hit.amount, hit.only):
                    _add(check.rule, hit, verdicts, tool, pointer, out)


def _report(
    rule: str,
    hits: Iterable[Hit],
    panel: TargetSet,
    tool: Declaration | None,
    pointer: str | None,
    out: list[Finding],
) -> None:
    for hit in hits:
        verdicts = panel.verdicts(rule, hit.value, hit.amount, hit.only)
        _add(rule, hit, verdicts, hit.tool or tool, pointer, out)


def report(rule: str, hit: Hit, panel: TargetSet) -> list[Finding]:
    """The findings for something seen outside the engine, such as in a file's text."""
    out: list[Finding] = []
    _report(rule, (hit,), panel, None, None, out)
    return out


def _add(
    rule: str,
    hit: Hit,
    verdicts: tuple[Verdict, ...],
    tool: Declaration | None,
    pointer: str | None,
    out: list[Finding],
) -> None:
    name, file, base = (tool.name, tool.file, tool.schema_path) if tool else (None, hit.file, "")
    keyword, path, fixable = hit.keyword, hit.path, hit.fixable
    if hit.pointer is not None:
        pointer = hit.pointer
    elif hit.below:
        pointer = f"{pointer}{hit.below}"
    if pointer and pointer[0] != "/":
        uri, pointer = split_foreign(pointer)
        file, base, fixable = unquote(urlsplit(uri).path), "", False
    if path is None:
        path = (
            f"{base}{pointer}"
            if hit.absent or not keyword
            else f"{base}{pointer}/{escape(keyword)}"
        )
    if type(name) is not str:
        name = None
    for severity, targets, lead in verdicts:
        message = lead + hit.subject
        out.append(
            Finding(
                rule,
                severity,
                targets,
                name,
                pointer,
                path,
                keyword,
                message,
                hit.help,
                fixable,
                file,
                hit.names,
            )
        )


def _gravest(findings: list[Finding]) -> list[Finding]:
    """Drops a finding when a graver or earlier one tells the same targets of the same keyword."""
    if len({(finding.path, finding.keyword or finding.rule) for finding in findings}) == len(
        findings
    ):
        return findings
    told: dict[tuple[Any, ...], set[str]] = {}
    kept = {}
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        place = (finding.file, finding.path, finding.keyword or finding.message)
        already = told.setdefault(place, set())
        fresh = tuple(target for target in finding.targets if target not in already)
        if fresh:
            # A message that names its targets keeps them all.
            nameless = finding.message.startswith("found")
            kept[id(finding)] = replace(finding, targets=fresh) if nameless else finding
        already.update(fresh)
    return [kept[id(finding)] for finding in findings if id(finding) in kept]
