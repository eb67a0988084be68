"""The pre-commit hook and the action. Each installs the package, as it does for a user."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import ROOT, obj, tool

SHIPPED = ["schemalint", "rules", "pyproject.toml", "README.md", ".pre-commit-hooks.yaml"]


def git(*arguments, cwd="."):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=cwd, text=True).strip()


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_pre_commit_blocks_only_a_new_fault(write, cli, tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in SHIPPED:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Release"]):
        git(*command, cwd=source)
    entry = {"repo": source.as_uri(), "rev": git("rev-parse", "HEAD", cwd=source)}
    write(
        ".pre-commit-config.yaml", yaml.dump({"repos": [entry | {"hooks": [{"id": "schemalint"}]}]})
    )
    write("tools/old.json", tool(obj(), "old.name"))
    cli("check", "--update-baseline")
    git("init")
    environment = os.environ | {"PRE_COMMIT_HOME": str(tmp_path_factory.mktemp("cache"))}

    def run_hook():
        git("add", ".")
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert (done := run_hook()).returncode == 0, done.stdout
    write("tools/new.json", tool(obj(), "new.name"))
    done = run_hook()
    assert done.returncode == 1 and "new.name" in done.stdout and "old.name" not in done.stdout
    write("listed", [mcp_tool("served.name")])
    write("schemalint.toml", f"[servers.ours]\ncommand = {[*PLAIN_SERVER, 'listed']}")
    assert "served.name" in run_hook().stdout


def test_the_actions_script_annotates(write, tmp_path_factory):
    write("tools/a.json", tool(obj(), "a.b"))
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    script = "".join(step.get("run", "") for step in steps)
    write("listed", [mcp_tool("served.name")])
    arguments = f'tools\n-t openai --mcp "{shlex.join(PLAIN_SERVER)} listed"'
    given = {"ARGS": arguments, "PYTHON": sys.executable, "GITHUB_ACTION_PATH": str(ROOT)}
    given |= {"GITHUB_STEP_SUMMARY": "summary.md", "BASE": "", "EVENT_BASE": ""}
    environment = os.environ | given | {"RUNNER_TEMP": str(tmp_path_factory.mktemp("runner"))}
    done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert done.stdout.startswith("::error file=tools/a.json,line=2,col=3,title=invalid-name::")
    assert "served.name" in done.stdout
