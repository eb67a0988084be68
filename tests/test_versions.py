"""An optional package that is too old is refused, with the version that is needed."""

import importlib
import sys
from importlib.metadata import PackageNotFoundError

import pytest

from schemalint import InputError, versions
from schemalint.integrations import OLDEST


@pytest.mark.parametrize(
    ("installed", "is_enough"),
    [("2.54", True), ("2.54.0rc1", True), ("2.100.1", True), ("3.0", True), ("2.6.9", False)],
)
def test_versions_are_compared_by_number(monkeypatch, installed, is_enough):
    monkeypatch.setattr(versions, "version", lambda _: installed)
    assert (versions.missing("acme", "2.54") is None) == is_enough


def import_afresh(monkeypatch, module):
    monkeypatch.delitem(sys.modules, module, raising=False)
    importlib.import_module(module)


def absent(name):
    raise PackageNotFoundError(name)


@pytest.mark.parametrize("version", [absent, lambda _: "0.1.0"])
@pytest.mark.parametrize(
    ("module", "framework"),
    [
        ("langchain", "langchain"),
        ("openai_agents", "openai-agents"),
        ("pydantic_ai", "pydantic-ai-slim"),
    ],
)
def test_an_integration_is_refused_at_import(monkeypatch, module, framework, version):
    monkeypatch.setattr(versions, "version", version)
    with pytest.raises(ImportError, match=f'pip install "{framework}>={OLDEST[framework]}"'):
        import_afresh(monkeypatch, f"schemalint.integrations.{module}")


def test_a_server_object_of_an_old_mcp_is_refused(monkeypatch):
    monkeypatch.setattr(versions, "version", lambda _: "1.28.0")
    with pytest.raises(InputError, match=r"needs mcp 2\.3 or later, but 1\.28\.0 is installed"):
        import_afresh(monkeypatch, "schemalint.python.mcp_servers")
