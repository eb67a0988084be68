"""Each rule's cases, and the reported ones. tests/linting/cases.py records a change of wording."""

import pytest

import schemalint
from schemalint.linting.rules import all_rules, checks_of
from schemalint.linting.vocabulary import complaints
from schemalint.report.pages import all_targets
from schemalint.targets import target_from_text
from schemalint.targets.pages import rule_pages
from tests.linting.cases import Trial
from tests.support import cases

PAGES, REPORTED = rule_pages(), cases("definitions.jsonl")


def each(kind):
    return [
        pytest.param(rule, case, id=f"{rule}-{number}")
        for rule, page in PAGES.items()
        for number, case in enumerate(getattr(page, kind), 1)
    ]


def errors(findings):
    return {finding.rule for finding in findings if finding.severity == "error"}


@pytest.mark.parametrize(("rule", "case"), each("fails"))
def test_fails(rule, case, write):
    trial = Trial(rule, case)
    assert trial.own
    assert trial.outcome() == case
    if fixable := [finding for finding in trial.own if finding.fixable]:
        text, after = trial.fix()
        assert text and errors(after) <= errors(trial.findings)
        assert sum(f.rule == rule for f in after) <= len(trial.own) - len(fixable)
    if convertible := {(f.keyword, f.value) for f in trial.own if f.convertible}:
        after = trial.convert()[1]
        assert not errors(after)
        assert not [f for f in after if f.rule == rule and (f.keyword, f.value) in convertible]


@pytest.mark.parametrize(("rule", "case"), each("passes"))
def test_passes(rule, case, write):
    assert Trial(rule, case).own == []


def test_every_rule_has_a_page_and_facts():
    with_facts = {rule for target in all_targets() for rule in target.facts}
    assert set(all_rules()) == set(PAGES) == with_facts


@pytest.mark.parametrize("rule", PAGES)
def test_a_page_shows_the_fix_and_the_rewrite_that_its_rule_has(rule):
    page = PAGES[rule]
    assert page.failing and page.passing
    assert bool(page.fix) == any(case.fixed for case in page.fails)
    mentions = any("schemalint convert" in (case.reports or "") for case in page.fails)
    assert all_rules()[rule].rewrite or not mentions


def test_the_built_in_facts_use_only_names_that_exist():
    found = [(target, text) for target in all_targets() for text in complaints(target)]
    assert found == []


def test_the_built_in_facts_have_the_limits_and_patterns_of_their_rules():
    for target in all_targets():
        for name, facts in target.own_facts.items():
            for fact, measure in ((fact, all_rules()[name].measure) for fact in facts):
                given = {key for key in ("limit", "pattern") if getattr(fact, key) is not None}
                assert given <= {measure} and (fact.limit or not fact.aim), (target, name)
                assert given or not (measure and fact.avoided), (target, name)


@pytest.mark.parametrize("case", REPORTED.values(), ids=REPORTED)
def test_reported_case(case):
    found = schemalint.lint(case["tools"], case["target"])
    if case["verdict"] == "accepted":
        assert not errors(found)
    else:
        assert errors(found) if case["confidence"] == "high" else found
        assert case["pointer"] is None or case["pointer"] in [f.pointer for f in found]


def test_the_rules_that_count_across_files_are_those_about_a_list_of_tools():
    budgets = {check.rule.name for check in checks_of("budget")}
    others = {"duplicate-name", "too-many-tools", "all-tools-deferred", "shared-definition"}
    others |= {"not-convertible", "strict-mode-lost"}
    assert budgets | others == {name for name, rule in all_rules().items() if rule.request_wide}


@pytest.mark.parametrize(
    "rule",
    [
        "root-keyword",
        "beside-ref",
        "beside-any-of",
        "unknown-field",
        "misplaced-field",
        "unenforced-keyword",
    ],
)
def test_a_rule_about_users_names_takes_any_of_them(rule):
    fact = '{ effect = "refused", grade = "R", values = ["x-ours"] }'
    assert not list(
        complaints(target_from_text("t.toml", f'extends = "xai"\nfacts.{rule} = [{fact}]'))
    )
