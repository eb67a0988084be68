"""The manual's examples run, and its generated pages are current."""

import doctest
import re
import runpy
import shlex

import pytest

from tests.support import ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def blocks(language):
    texts = (path.read_text(encoding="utf-8") for path in PAGES.values())
    return [
        block for text in texts for block in re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)
    ]


def test_generated_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["PAGES"].items():
        assert PAGES[name].read_text(encoding="utf-8") == text, "run python docs/generate.py"


@pytest.mark.parametrize(
    "name", [name for name, path in PAGES.items() if "```pycon" in path.read_text("utf-8")]
)
def test_python_sessions(name):
    failed, attempted = doctest.testfile(str(PAGES[name]), module_relative=False, encoding="utf-8")
    assert attempted and not failed


@pytest.mark.parametrize("block", blocks("console"))
def test_commands(block, cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    command, expected = block.split("\n", 1)
    command, _, given = command.partition(" <<< ")
    assert cli(*shlex.split(command)[2:], input=given.strip("'")).stdout == expected


def test_the_example_tools_draw_warnings_but_no_errors(cli):
    examples = str(ROOT / "examples/tools")
    assert [
        cli("check", examples, "--fail-on", level).exit_code for level in ("error", "warning")
    ] == [0, 1]


def test_links_lead_somewhere():
    for path in PAGES.values():
        for link in re.findall(r"\]\(([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / link).exists(), link
