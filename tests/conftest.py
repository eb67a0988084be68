"""The two tiers, and the fixtures that all tests share.

Plain `pytest` runs the quick tier. Name a file or a folder, and its slow tests run too:
`pytest tests` runs everything.
"""

import gc
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from schemalint.cli import main

# These start real programs, or import SDKs and frameworks that take seconds to load. All their
# tests count as slow, and the quick tier does not even import them.
SLOW_PATHS = [
    Path(__file__).parent / name
    for name in (
        "clients",
        "integrations",
        "mcp/test_listing.py",
        "mcp/test_servers.py",
        "proxy/test_endings.py",
        "proxy/test_manual.py",
        "proxy/test_python_client.py",
        "proxy/test_real_servers.py",
        "proxy/test_restarts.py",
        "proxy/test_same_as_direct.py",
        "python/test_frameworks.py",
        "python/test_real_programs.py",
        "round_trip",
        "servers",
        "test_hooks.py",
        "test_limits.py",
        "toolset/test_sdks.py",
    )
]


def pytest_configure(config):
    if config.args_source is not config.ArgsSource.ARGS and not config.option.markexpr:
        config.option.markexpr = "not slow"
    gc.disable()  # until the tests are collected, since imports leave little to free


def pytest_ignore_collect(collection_path, config):
    return (config.option.markexpr == "not slow" and collection_path in SLOW_PATHS) or None


def pytest_itemcollected(item):
    if item.path in SLOW_PATHS or item.path.parent in SLOW_PATHS:
        item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    gc.freeze()  # or every later collection would search the SDKs' many objects again
    gc.enable()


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


@pytest.fixture
def client_home(write, tmp_path_factory, monkeypatch):
    """An empty home folder, so that no MCP client's real settings are read."""
    home = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    moving = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME GEMINI_SANDBOX OPENCODE_CONFIG"
    for name in (*moving.split(), "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    return home
