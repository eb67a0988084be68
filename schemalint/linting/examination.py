"""Runs the checks over one tool."""

from schemalint.linting.collector import Collector
from schemalint.linting.rule import Hit, Rule, Shape, Subject
from schemalint.linting.rules.validity import INVALID_SCHEMA
from schemalint.linting.target_set import TargetSet, Verdict
from schemalint.linting.unused import unused_in
from schemalint.schema.keywords import DEFINITIONS, HOLD_NAMED, HOLD_SCHEMAS
from schemalint.schema.references import Schema
from schemalint.schema.walk import Node
from schemalint.wire.tools import Declaration


def examine(tool: Declaration, targets: TargetSet) -> tuple[Collector, Subject | None]:
    """The tool's findings, and the tool with its parsed schema if it has one."""
    found, checks, subject = Collector(tool), targets.checks, None
    unusual = tool.extras or tool.wrapper is not None
    for check in checks["tool"] + checks["fields"] if unusual else checks["tool"]:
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
    whole = checks["schema"] + checks["references"] if schema.references else checks["schema"]
    for check, limit in targets.count_limits:
        if subject.tool.size > limit or schema.files:
            whole = [*whole, check]
    for check in whole:
        for hit in check.run(subject):
            found.judge(check.rule, (hit,), targets, "")
    nodes = schema.nodes
    has_definitions = not DEFINITIONS.isdisjoint(schema.keywords)
    if (
        has_definitions
        and targets.for_unused is not targets
        and (unused := unused_in(schema).nodes)
    ):
        apart = Subject(subject.tool, schema, targets.for_unused)
        _examine_nodes([node for node in nodes if id(node[0]) in unused], apart, found)
        nodes = [node for node in nodes if id(node[0]) not in unused]
    _examine_nodes(nodes, subject, found)
    if inside := subject.misplaced:
        found.findings = [
            finding
            for finding in found.findings
            if finding.rule == INVALID_SCHEMA.name or not (finding.pointer or "").startswith(inside)
        ]


def _examine_nodes(nodes: list[Node], subject: Subject, found: Collector) -> None:
    targets = subject.targets
    plans, placed = targets.plans, targets.placed
    for node, pointer, role in nodes:
        declared = node.get("type")
        key = (role, declared if type(declared) is str else repr(declared), *node)
        try:
            plan = plans[key]
        except KeyError:
            plan = targets.plan(key, Shape.of(node, role))
        if plan is None:
            continue
        shape, settled, checks = plan
        for rule, hit, verdicts in settled:
            if rule in placed:
                verdicts = _verdicts_at(pointer, shape, rule, hit, targets)
            found.add(rule, hit, verdicts, pointer)
        for check in checks:
            for hit in check.run(node, shape, subject):
                if (rule := check.rule) in placed:
                    verdicts = _verdicts_at(pointer, shape, rule, hit, targets)
                else:
                    verdicts = targets.verdicts(rule, hit.value, hit.amount, hit.only)
                if verdicts:
                    found.add(rule, hit, verdicts, pointer)


def _verdicts_at(
    pointer: str, shape: Shape, rule: Rule, hit: Hit, targets: TargetSet
) -> tuple[Verdict, ...]:
    """For facts that depend on the keywords above and beside a node."""
    above, steps = set(), iter(pointer.split("/")[1:])
    for step in steps:
        above.add(step)
        if step in HOLD_NAMED:
            next(steps, None)  # the name of a property or definition is no keyword
    under = frozenset(above & HOLD_SCHEMAS)
    return targets.verdicts(rule, hit.value, hit.amount, hit.only, under, shape.present)
