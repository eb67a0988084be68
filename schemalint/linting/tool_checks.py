"""Runs the checks over one tool: its fields, its schema as a whole, and then each node."""

from collections.abc import Iterator

from schemalint.jsondata import Json
from schemalint.linting.checklist import Checklist, Plan, checklist_for
from schemalint.linting.collector import Collector
from schemalint.linting.findings import Finding
from schemalint.linting.rule import Check, Hit, Rule, Shape, Subject
from schemalint.linting.rules.validity import INVALID_SCHEMA
from schemalint.linting.spelling import KEYWORDS
from schemalint.linting.target_set import TargetSet, VerdictGroup
from schemalint.linting.unused import unused_in
from schemalint.schema.keywords import HOLD_NAMED, HOLD_SCHEMAS
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration


def check_tool(tool: Declaration, targets: TargetSet) -> tuple[Collector, Subject | None]:
    """The tool's findings, and the tool with its parsed schema if it has one."""
    found, checklist = Collector(tool), checklist_for(targets)
    for check in _tool_checks(tool, checklist):
        if hits := check.run(tool, targets):
            found.judge(check.rule, hits, targets)
    subject = None
    if type(tool.schema) is dict:
        schema = Schema(tool.schema, tool.home, "openapi" in targets.dialects)
        subject = Subject(tool, schema, targets)
        _check_schema(subject, checklist, found)
    if len(found.findings) > 1:
        found.keep_gravest()
    return found, subject


def _tool_checks(tool: Declaration, checklist: Checklist) -> list[Check]:
    if tool.extras or tool.wrapper is not None or type(tool.schema) is not dict:
        return checklist.checks["tool"] + checklist.checks["fields"]
    return checklist.checks["tool"]


def _check_schema(subject: Subject, checklist: Checklist, found: Collector) -> None:
    for check in _schema_checks(subject, checklist):
        for hit in check.run(subject):
            under = _keywords_above(hit.pointer) if hit.pointer else frozenset()
            verdicts = subject.targets.verdicts
            groups = verdicts(check.rule, hit.value, hit.amount, hit.only, False, under)
            found.add(check.rule, hit, groups, "")
    _check_nodes(subject, checklist, found)
    if subject.misplaced:
        found.findings = [f for f in found.findings if not _is_side_effect(f, subject.misplaced)]


def _schema_checks(subject: Subject, checklist: Checklist) -> Iterator[Check]:
    """The checks of a whole schema, without those of limits that it is too small to pass."""
    schema = subject.schema
    yield from checklist.checks["schema"]
    if schema.references:
        yield from checklist.checks["references"]
    for check, limit in checklist.node_limits:
        if len(schema.nodes) > limit or schema.with_booleans:  # `nodes` lacks boolean schemas
            yield check
    for check, limit in checklist.byte_limits:
        if subject.tool.size > limit or schema.files:  # `size` lacks the other files
            yield check


def _is_side_effect(finding: Finding, misplaced: tuple[str, ...]) -> bool:
    """Whether a finding arises only because its node is part of a misplaced schema."""
    if finding.severity == "error" and finding.pointer in [f"{start}type" for start in misplaced]:
        return False  # it is about the mistake itself, which is reported there
    return finding.rule != INVALID_SCHEMA.name and (finding.pointer or "").startswith(misplaced)


def _check_nodes(subject: Subject, checklist: Checklist, found: Collector) -> None:
    plans, with_booleans = checklist.plans, subject.schema.with_booleans
    for node, pointer, role in subject.schema.nodes:
        # The key holds all that a Shape is made from, and is much quicker to build than one.
        declared = node.get("type")
        closed = node.get("additionalProperties") is False
        booleans = id(node) in with_booleans if with_booleans else False
        key = (closed, booleans, role, declared if type(declared) is str else repr(declared), *node)
        try:
            plan = plans[key]
        except KeyError:
            plan = checklist.plan(key, Shape.of(node, role, closed, booleans))
        if plan is not None:
            _follow_plan(plan, node, pointer, subject, checklist, found)


def _follow_plan(
    plan: Plan, node: Json, pointer: str, subject: Subject, checklist: Checklist, found: Collector
) -> None:
    shape, hits, checks = plan
    for rule, hit, groups in hits:
        if rule in checklist.node_dependent:
            groups = _verdicts_at(node, pointer, rule, hit, subject, checklist)
        if groups:
            found.add(rule, hit, groups, pointer)
    for check in checks:
        for hit in check.run(node, shape, subject):
            rule = check.rule
            groups = subject.targets.verdicts(rule, hit.value, hit.amount, hit.only)
            if groups and rule in checklist.node_dependent:
                groups = _verdicts_at(node, pointer, rule, hit, subject, checklist)
            if groups:
                found.add(rule, hit, groups, pointer)


def _verdicts_at(
    node: Json, pointer: str, rule: Rule, hit: Hit, subject: Subject, checklist: Checklist
) -> tuple[VerdictGroup, ...]:
    """The verdicts on a hit, for a rule whose verdicts depend on where the node is."""
    verdicts = subject.targets.verdicts
    is_unused = id(node) in unused_in(subject.schema).nodes
    if rule not in checklist.keyword_dependent:
        return verdicts(rule, hit.value, hit.amount, hit.only, is_unused)
    under, beside = _keywords_above(pointer), KEYWORDS.intersection(node)
    return verdicts(rule, hit.value, hit.amount, hit.only, is_unused, under, beside)


def _keywords_above(pointer: str) -> frozenset[str]:
    """The keywords in a pointer: "properties" and "items" in "/properties/not/items"."""
    above, steps = set(), iter(pointer.split("/")[1:])
    for step in steps:
        above.add(step)
        if step in HOLD_NAMED:
            next(steps, None)  # skips the name of the property or definition
    return HOLD_SCHEMAS & above
