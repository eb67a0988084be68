"""Runs the checks over one tool."""

from schemalint.jsondata import Json
from schemalint.linting import unused
from schemalint.linting.collector import Collector
from schemalint.linting.rule import Hit, Rule, Shape, Subject
from schemalint.linting.rules.validity import INVALID_SCHEMA
from schemalint.linting.spelling import KEYWORDS
from schemalint.linting.target_set import TargetSet, Verdict
from schemalint.schema.keywords import HOLD_NAMED, HOLD_SCHEMAS
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration


def examine(tool: Declaration, targets: TargetSet) -> tuple[Collector, Subject | None]:
    """The tool's findings, and the tool with its parsed schema if it has one."""
    found, checks, subject = Collector(tool), targets.checks, None
    unusual = tool.extras or tool.wrapper is not None or type(tool.schema) is not dict
    for check in checks("tool") + checks("fields") if unusual else checks("tool"):
        for hit in check.run(tool, targets):
            found.judge(check.rule, (hit,), targets)
    if type(tool.schema) is dict:
        schema = Schema(tool.schema, tool.home, "openapi" in targets.dialects)
        subject = Subject(tool, schema, targets)
        _examine_schema(subject, found)
    if len(found.findings) > 1:
        found.keep_gravest()
    return found, subject


def _examine_schema(subject: Subject, found: Collector) -> None:
    schema, targets, checks = subject.schema, subject.targets, subject.targets.checks
    whole = checks("schema") + checks("references") if schema.references else checks("schema")
    for check, limit in targets.node_limits:
        if len(schema.nodes) > limit or schema.with_booleans:  # which are not among the nodes
            whole = [*whole, check]
    for check, limit in targets.byte_limits:
        if subject.tool.size > limit or schema.files:
            whole = [*whole, check]
    for check in whole:
        for hit in check.run(subject):
            found.judge(check.rule, (hit,), targets, "")
    _examine_nodes(subject, found)
    if inside := subject.misplaced:
        found.findings = [
            finding
            for finding in found.findings
            if finding.rule == INVALID_SCHEMA.name or not (finding.pointer or "").startswith(inside)
        ]


def _examine_nodes(subject: Subject, found: Collector) -> None:
    targets = subject.targets
    plans, local, with_booleans = targets.plans, targets.local, subject.schema.with_booleans
    for node, pointer, role in subject.schema.nodes:
        declared, closed = node.get("type"), node.get("additionalProperties") is False
        booleans = id(node) in with_booleans if with_booleans else False
        key = (closed, booleans, role, declared if type(declared) is str else repr(declared), *node)
        try:
            plan = plans[key]
        except KeyError:
            plan = targets.plan(key, Shape.of(node, role, closed, booleans))
        if plan is None:
            continue
        shape, settled, checks = plan
        for rule, hit, verdicts in settled:
            if rule not in local or (verdicts := _verdicts_at(node, pointer, rule, hit, subject)):
                found.add(rule, hit, verdicts, pointer)
        for check in checks:
            for hit in check.run(node, shape, subject):
                verdicts = targets.verdicts(rule := check.rule, hit.value, hit.amount, hit.only)
                if verdicts and rule in local:
                    verdicts = _verdicts_at(node, pointer, rule, hit, subject)
                if verdicts:
                    found.add(rule, hit, verdicts, pointer)


def _verdicts_at(
    node: Json, pointer: str, rule: Rule, hit: Hit, subject: Subject
) -> tuple[Verdict, ...]:
    """For a rule whose verdicts depend on where the node is."""
    targets, is_unused = subject.targets, id(node) in unused.unused_in(subject.schema).nodes
    around = (
        (_keywords_above(pointer), KEYWORDS.intersection(node)) if rule in targets.placed else ()
    )
    return targets.verdicts(rule, hit.value, hit.amount, hit.only, is_unused, *around)


def _keywords_above(pointer: str) -> frozenset[str]:
    above, steps = set(), iter(pointer.split("/")[1:])
    for step in steps:
        above.add(step)
        if step in HOLD_NAMED:
            next(steps, None)  # the name of a property or definition is no keyword
    return HOLD_SCHEMAS & above
