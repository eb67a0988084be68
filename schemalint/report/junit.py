"""Findings as JUnit XML: a test case for each file."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from schemalint.commands.check import Outcome
from schemalint.linting.findings import Finding
from schemalint.report import Style
from schemalint.report.text import context_of, place_of
from schemalint.text import counted, printable


def render(outcome: Outcome, style: Style) -> Iterator[bytes]:
    by_file: dict[str, list[Finding]] = {file: [] for file in outcome.files}
    for finding in outcome.findings:
        if style.shows(finding):
            by_file.setdefault(finding.file or "", []).append(finding)
    fails = set(outcome.failing)
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="schemalint")
    for file, findings in by_file.items():
        _add_findings(_case(suite, file), findings, fails)
    for error in outcome.unreadable:
        SubElement(_case(suite, error.file or "input"), "error", message=printable(str(error)))
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(outcome.unreadable)))
    indent(root)
    yield tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _case(suite: Element, file: str) -> Element:
    name = printable(file)
    return SubElement(suite, "testcase", classname="schemalint", name=name, file=name)


def _add_findings(case: Element, findings: list[Finding], fails: set[Finding]) -> None:
    """Those that fail the run are the case's failure, and the others its output."""
    if failing := [f for f in findings if f in fails]:
        several = counted(len(failing), "finding")
        message = printable(failing[0].message) if len(failing) == 1 else several
        SubElement(case, "failure", message=message).text = _lines(failing)
    if passing := [f for f in findings if f not in fails]:
        SubElement(case, "system-out").text = _lines(passing)


def _lines(findings: list[Finding]) -> str:
    return "\n".join(
        printable(
            f"{place_of(f)}: {f.severity}[{f.rule}] {f.message} ({context_of(f)}). Help: {f.help}"
        )
        for f in findings
    )
