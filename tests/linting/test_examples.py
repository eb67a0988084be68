"""Each rule's failing and passing examples, and the reported cases."""

import json
import re

import pytest

import schemalint
from schemalint.linting.engine import rule_names
from schemalint.report.pages import all_targets
from schemalint.targets import rule_pages
from tests.support import STRING, cases, closed

CASES = cases("definitions.jsonl")


def expand(value):
    """Spells out the shorthand that rules/explanations.toml describes."""
    if type(value) is str and (nested := re.fullmatch(r"<(\d+) nested objects>", value)):
        depth = int(nested[1])
        return closed(a=expand(f"<{depth - 1} nested objects>")) if depth else STRING
    if type(value) is str:
        return re.sub(r"<(\d+) \u00d7 (.)>", lambda found: found[2] * int(found[1]), value)
    if type(value) is list and value and type(value[-1]) is dict and "…" in value[-1]:
        text = json.dumps(expand(value[-2]))
        return [json.loads(text.replace("#", str(n))) for n in range(value[-1]["…"])]
    if type(value) is dict and "…" in value:
        return {f"p{n}": value["p#"] for n in range(value["…"])}
    if type(value) is dict:
        return {key: expand(item) for key, item in value.items()}
    return [expand(item) for item in value] if type(value) is list else value


@pytest.mark.parametrize("rule", rule_names())
@pytest.mark.parametrize("failing", [True, False])
def test_example(rule, failing, write, findings):
    page = rule_pages()[rule]
    for number, line in enumerate((page.failing if failing else page.passing).splitlines(), 1):
        write(f"{number}.json", expand(json.loads(line)) if re.search("[…<]", line) else line)
    found = findings(".", "-t", page.target)
    assert (rule in {finding["rule"] for finding in found}) == failing


def test_every_rule_has_a_page_and_facts():
    with_facts = {rule for target in all_targets() for rule in target.facts}
    assert set(rule_names()) == set(rule_pages()) == with_facts


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reported_case(case):
    found = schemalint.lint(case["tools"], case["target"])
    has_error = any(finding.severity == "error" for finding in found)
    if case["verdict"] == "accepted":
        assert not has_error
    else:
        assert has_error if case["confidence"] == "high" else found
        assert case["pointer"] is None or case["pointer"] in [f.pointer for f in found]
