"""A project whose config and baseline were written with release 0.1."""

import shutil

import pytest

from tests.support import ROOT, schemalint_process


@pytest.fixture
def project(write, tmp_path):
    shutil.copytree(ROOT / "tests/data/project-0.1", tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_it_passes_as_it_is_with_no_stale_entry_or_unused_ignore(project):
    recorded = (project / "known.json").read_text().count('"rule"')
    result = schemalint_process("check")
    assert (result.returncode, result.stderr) == (0, "")
    assert f"{recorded} findings in the baseline" in result.stdout


def test_an_update_keeps_as_many_entries(project):
    before = (project / "known.json").read_text()
    assert schemalint_process("check", "--update-baseline").returncode == 0
    after = (project / "known.json").read_text()
    assert sorted(after.replace("stored_shelves", "stored_tools").splitlines()) == sorted(
        before.splitlines()
    )


def test_its_baseline_still_covers_a_subfolder_that_has_a_config(project, cli, write):
    write("tools/team/schemalint.toml", 'targets = ["../../gateway.toml"]')
    assert cli("check", "tools").exit_code == 1
    write(
        "tools/team/schemalint.toml",
        'targets = ["../../gateway.toml"]\nexclude = ["*.draft.*"]\nignore = ["optional-property"]',
    )
    assert cli("check", "tools").exit_code == 0
