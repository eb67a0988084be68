"""The configs and recipes in the pages on the command line work as they say."""

import re
import shlex
from textwrap import dedent

import pytest
import rtoml
import yaml

from schemalint.project.config import Config
from tests.support import ROOT, STRING, closed, obj, tool


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return list(map(dedent, re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", text)))


def test_the_reference_config_has_every_key_and_the_target_file_applies(write, cli):
    config, target = blocks("command-line.md", "toml")
    assert {*rtoml.loads(config), "servers", "file"} == set(Config.__struct_encode_fields__)
    write("schemalint.toml", config)
    write("gateway.toml", target)
    write("tools/a.json", tool(closed(link=STRING | {"format": "uri"})))
    assert cli("check", "tools").exit_code == 1
    assert cli("check", "tools", "-t", "gateway.toml").exit_code == 0


@pytest.fixture
def project(write):
    [config] = blocks("ci.md", "toml")
    write("schemalint.toml", config)
    return write("tools/a.json", tool(obj(n={"type": "int"})))


def test_the_steps_to_set_it_up(project, write, cli):
    assert '+        "type": "integer"' in cli("check", "--diff").stdout
    assert cli("check", "--fix").exit_code == 1
    cli("check", "--update-baseline")
    assert cli("check").exit_code == 0
    write("tools/b.json", tool(obj(), "b"))
    assert cli("check").exit_code == 1


def test_the_commands_in_the_jobs(project, cli):
    jobs = blocks("ci.md", "yaml")
    assert all(map(yaml.safe_load, jobs))
    commands = re.findall(r"schemalint (check[^>\n]*)>", "".join(jobs))
    results = [cli(*shlex.split(command)) for command in commands]
    assert [(result.exit_code, "open-object" in result.stdout) for result in results] == [
        (1, True)
    ] * 2


def test_the_forms_of_a_selector(project, cli):
    text = (ROOT / "docs/command-line.md").read_text(encoding="utf-8")
    section = text.partition("## Selecting and ignoring")[2].partition("\n## ")[0]
    examples = re.findall(r"`(\S+)` \|\n", section)
    assert len(examples) == 4 and cli("check", "--ignore", ",".join(examples)).exit_code == 1
