import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from schemalint.cli import main


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into an empty project, which becomes the current folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def cli(write):
    def run(*arguments, input=None):
        return CliRunner().invoke(main, arguments, input=input, catch_exceptions=False)

    return run


@pytest.fixture
def findings(cli):
    return lambda *arguments: json.loads(cli("check", "--format", "json", *arguments).stdout)[
        "findings"
    ]
