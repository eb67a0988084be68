import shutil
import subprocess

import pytest


@pytest.fixture
def git(write, monkeypatch):
    """Runs Git in the project, which becomes a repository."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")

    def git(*arguments):
        return subprocess.run(
            ["git", *arguments], check=True, capture_output=True, text=True
        ).stdout.strip()

    git("init", "--initial-branch=main")
    return git


@pytest.fixture
def commit(git):
    def commit():
        git("add", "--all")
        git("commit", "--allow-empty", "-m", "Change")
        return git("rev-parse", "HEAD")

    return commit
