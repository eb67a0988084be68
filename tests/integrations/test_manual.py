"""The examples in the manual run, with the real frameworks."""

import asyncio
import re

import pytest

from schemalint.integrations import OLDEST
from tests.integrations.scenario import INVALID, SCRIPT, SENT_NAME, VALID, check_requests
from tests.support import ROOT, errors

PAGE = (ROOT / "docs/frameworks.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"(?ms)^## ([^\n]+)\n(?:(?!^## ).)*?^```python\n(.*?)^```", PAGE))


@pytest.fixture(autouse=True)
def event_loop():
    """The frameworks' `run_sync` would leave theirs open."""
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    yield
    asyncio.set_event_loop(None)
    loop.close()


@pytest.mark.parametrize("name", ["OpenAI Agents SDK", "Pydantic AI", "LangChain"])
def test_an_integration(provider, capsys, name):
    provider.script += SCRIPT
    exec(RECIPES[name], {"__name__": "app"})
    assert capsys.readouterr().out == "{'bug': 2} 5 None\n"
    check_requests(provider.requests)


def test_litellm(provider, capsys):
    pytest.importorskip("litellm")
    provider.script += [(SENT_NAME, {"labels": call["labels"]}) for call in (INVALID, VALID)]
    exec(RECIPES["LiteLLM"], {"__name__": "app"})
    assert capsys.readouterr().out == "{'bug': 2} 5 None\n"
    _, second, last = provider.requests
    assert "was not run" in str(second["messages"]) and errors(last, "anthropic-strict") == []
    assert last["tools"][0]["input_schema"]["properties"]["labels"]["type"] == "array"


def test_the_agent_loop(provider, capsys):
    provider.script += [("forecast", {"city": "Oslo", "day": day}) for day in ("May", "2027-05-17")]
    page = (ROOT / "docs/python-tools.md").read_text(encoding="utf-8")
    exec(re.search(r"(?ms)^```python\n(.*?)^```", page)[1], {"__name__": "app"})
    assert capsys.readouterr().out == "done Done.\n"
    history = str(provider.requests[-1]["messages"])
    assert "was not run" in history and "Sunny in Oslo on 17 May" in history
    assert errors(provider.requests[-1], "anthropic-strict") == []


def test_the_readmes_loop(provider, monkeypatch):
    monkeypatch.setattr("openai._client", None)  # the module keeps one, with its address
    provider.script += [("assign", {"key": key, "user": None}) for key in (["OPS-7", 7], "OPS-7")]
    page, app = (ROOT / "README.md").read_text(encoding="utf-8"), {"__name__": "app"}
    exec(re.search(r"(?ms)^```python\n(.*?)^```", page)[1], app)
    assert (app["turn"].status, app["turn"].text) == ("done", "Done.")
    items = provider.requests[-1]["input"]
    refusal, result = [item["output"] for item in items if "output" in item]
    assert "assign was not run" in refusal and result == "OPS-7 is now unassigned."
    assert [errors(request, "openai-strict") for request in provider.requests] == [[], [], []]


def test_the_oldest_versions_are_the_manuals():
    assert all(f"| {name} {version} and" in PAGE for name, version in OLDEST.items())
