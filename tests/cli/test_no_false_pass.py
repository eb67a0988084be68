"""A check passes only on what it has seen, and writes only what is its own."""

import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import yaml

from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import ROOT, obj, schemalint_process, tool

FIXABLE = obj(count={"type": "int"})
JOB = {"name": "nightly", "parameters": FIXABLE}
LOOKALIKES = [JOB, JOB | {"description": "Runs.", "schedule": "0 0 * * *"}, FIXABLE]


@pytest.mark.parametrize("value", LOOKALIKES)
@pytest.mark.parametrize(
    ("paths", "is_fixed"),
    [([], False), (["."], False), (["jobs/.."], False), (["jobs"], True), (["jobs/a.yaml"], True)],
)
def test_a_lookalike_is_fixed_only_where_it_is_named(write, cli, value, paths, is_fixed):
    path = write("jobs/a.yaml", before := yaml.safe_dump(value))
    real = write("real.json", tool(FIXABLE))
    cli("check", "--fix", *paths)
    assert (path.read_text() != before) == is_fixed
    assert ("integer" in real.read_text()) != is_fixed


def test_the_configs_paths_name_a_folder_too(write, cli):
    path = write("jobs/a.json", JOB)
    assert "only resembles a tool" in cli("check", "--fix").stderr
    write("schemalint.toml", 'paths = ["jobs"]')
    assert cli("check", "--fix").exit_code == 0 and "integer" in path.read_text()


@pytest.mark.parametrize("paths", [[], ["link.json"], ["linked"], ["../outside/a.json"]])
def test_nothing_outside_the_project_is_written(write, cli, monkeypatch, paths):
    outside = write("outside/a.json", tool(FIXABLE)).resolve()
    monkeypatch.chdir(write("project/schemalint.toml", "").parent)
    os.symlink(outside, "link.json")
    os.symlink(outside.parent, "linked")
    done = cli("check", "--fix", *paths)
    assert done.exit_code == 1 and "outside the project" in done.stderr
    assert json.loads(outside.read_text()) == tool(FIXABLE)


@pytest.mark.slow
def test_updates_of_a_baseline_at_once_lose_no_entry(write):
    names = [write(f"{n}.json", tool(obj(), f"bad.{n}")).name for n in range(6)]
    with ThreadPoolExecutor(len(names)) as pool:
        runs = pool.map(lambda name: schemalint_process("check", name, "--update-baseline"), names)
    assert {run.returncode for run in runs} == {0}
    entries = json.loads(Path("schemalint-baseline.json").read_text())["findings"]
    assert {entry["file"] for entry in entries} == set(names)
    assert sorted(os.listdir()) == [*names, "schemalint-baseline.json"]


@pytest.fixture
def monorepo(write):
    write("packages/agent/a.json", tool(obj()))
    write("packages/srv/listed", [mcp_tool("bad.name")])
    write("packages/srv/schemalint.toml", f"servers.main.command = {[*PLAIN_SERVER, 'listed']}")


@pytest.mark.parametrize("paths", [[], ["."], ["packages"], ["packages/srv", "packages/agent"]])
def test_a_subfolders_server_is_checked_excluded_or_an_error(monorepo, write, cli, paths):
    done = cli("check", *paths)
    assert done.exit_code == 2 and "did not check the server main" in done.stderr
    assert "run-subprojects = true" in done.stderr and '"exclude"' in done.stderr
    for excluded in ("packages/srv", "packages/srv/schemalint.toml"):
        write("schemalint.toml", f'exclude = ["{excluded}"]')
        assert cli("check", *paths).exit_code == 0
    write("schemalint.toml", "run-subprojects = true")
    done = cli("check", *paths)
    assert done.exit_code == 1 and "<mcp packages/srv/main>" in done.stdout


def test_what_is_not_searched_is_not_missed(monorepo, write, cli):
    write("packages/srv/own.json", tool(obj(), "own"))
    assert cli("check", "packages/agent", "packages/srv/own.json").exit_code == 0
    done = cli("convert", "-t", "openai")
    assert done.exit_code == 0 and "did not check the server main" in done.stderr


def test_naming_the_root_says_that_its_servers_are_left_out(write, cli):
    write("schemalint.toml", 'servers.main.command = "never-run"')
    write("a.json", tool(obj()))
    assert "left out the servers in schemalint.toml" in cli("check", ".").stderr


def test_only_the_root_config_can_opt_in(monorepo, write, cli):
    write("packages/schemalint.toml", "run-subprojects = true")
    assert cli("check").exit_code == 2


@pytest.mark.parametrize("path", ["app:TOOLS", "app.py:TOOLS"])
def test_packages_with_modules_of_one_name_are_each_checked(write, findings, path):
    write("schemalint.toml", "run-subprojects = true")
    for name in "ab":
        write(f"{name}/schemalint.toml", f'paths = ["{path}"]')
        write(f"{name}/app.py", "from own_tools import TOOLS")
        write(f"{name}/own_tools.py", f"TOOLS = {[tool(obj(), f'bad.{name}')]}")
    assert {f["tool"] for f in findings()} == {"bad.a", "bad.b"}
    assert "own_tools" not in sys.modules


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("tools.ts", "const a: B = { c: 1 };\nexport default a;", "TypeScript code"),
        ("TOOLS.MJS", "export default 1", "JavaScript code"),
        ("api.yaml", "openapi: 3.1.0\npaths: {}", "an OpenAPI description"),
        ("api.json", '{"swagger": "2.0", "paths": {}}', "an OpenAPI description"),
        ("tools.toml", "[[tools]]\nname = 'a'", "TOML"),
    ],
)
@pytest.mark.parametrize("option", [[], ["--mcp-config"]])
def test_a_file_of_the_wrong_kind_says_what_it_is(write, cli, name, text, words, option):
    write(name, text)
    done = cli("check", *option, name)
    assert done.exit_code == 2 and f"{name}: this is {words}" in done.stderr


def test_tools_that_were_encoded_twice_are_not_skipped(write, cli):
    write("good.json", tool(obj()))
    write("other.json", json.dumps(json.dumps({"name": "settings"})))
    assert cli("check").exit_code == 0
    write("twice.json", json.dumps(json.dumps([tool(FIXABLE)])))
    done = cli("check")
    assert done.exit_code == 2 and "twice.json:1:1: its tools are inside a string" in done.stderr


def test_the_manuals_hooks_keep_the_hooks_own_dependencies():
    [hook] = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    manual = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md"))
    lists = re.findall(r"additional_dependencies: (\[.*?\])", manual)
    assert lists and all({*hook["additional_dependencies"]} <= {*yaml.safe_load(x)} for x in lists)
