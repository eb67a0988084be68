"""The action's script, on a checkout like that of a pull request."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support import ROOT, STRING, obj, tool

pytestmark = pytest.mark.slow


@pytest.fixture
def action(write, git, commit, tmp_path_factory):
    write("tools/a.json", tool(obj(["q"], q=STRING), "find"))
    write("tools/b.json", tool(obj(), "gone_on_main"))
    first = commit()
    git("switch", "-c", "request")
    write("tools/a.json", tool(obj(["query"], query=STRING), "find"))
    commit()
    git("switch", "main")
    Path("tools/b.json").unlink()
    commit()
    git("switch", "-c", "merged")
    git("merge", "--no-ff", "--no-edit", "request")
    runner = tmp_path_factory.mktemp("runner")
    git("clone", "--depth=1", "--branch=merged", Path.cwd().as_uri(), str(runner / "checkout"))
    python = runner / "schemalint/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{ROOT}" exec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]

    def run(**given):
        (summary := runner / "summary.md").write_text("")
        environment = {"ARGS": "-t openai", "DIFF": "true", "DIFF_ARGS": "", "BASE": ""}
        environment |= {"EVENT_BASE": first, "GITHUB_EVENT_NAME": "pull_request"}
        environment |= {"GITHUB_SHA": git("rev-parse", "HEAD"), "RUNNER_TEMP": str(runner)}
        environment |= {"GITHUB_STEP_SUMMARY": str(summary)}
        command = ["bash", "-eo", "pipefail", "-c", script]
        options = {"env": os.environ | environment | given, "cwd": runner / "checkout"}
        return subprocess.run(
            command, capture_output=True, text=True, **options
        ), summary.read_text()

    return run


def test_a_pull_request_is_compared_with_the_branch_that_it_is_merged_into(action):
    done, summary = action()
    assert done.returncode == 1, done.stderr
    assert "::error file=tools/a.json,line=" in done.stdout and "renamed" in done.stdout
    assert "These changes break callers" in summary and "gone_on_main" not in summary
    assert "could not run" not in summary
    done, summary = action(DIFF_ARGS="tools --accept 'find:q'", BASE="main")
    assert done.returncode == 0 and "Every break is accepted" in summary


def test_a_base_that_cannot_be_fetched_is_no_pass(action):
    done, summary = action(BASE="nowhere")
    assert done.returncode == 2 and "shallow" in done.stderr
    assert "`schemalint diff` could not run" in summary
    assert action(BASE="nowhere", DIFF="false")[0].returncode == 0
