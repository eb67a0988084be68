"""`compat` shares work between its targets, and has to say what each would say alone."""

import random

import pytest

from schemalint.commands import compat
from tests.generate import Schemas
from tests.support import tool


@pytest.mark.slow
def test_sharing_changes_no_cell(cli, write, monkeypatch):
    rng = random.Random(0)
    tools = [tool(Schemas(rng).object(rng.choice([1, 2])), f"act_{n}") for n in range(30)]
    write("tools.json", tools)
    shared = cli("compat", "tools.json", "--format", "json").stdout
    monkeypatch.setattr(compat, "screen", lambda tools, *_: [None] * len(tools))
    assert "act_29" in shared
    assert cli("compat", "tools.json", "--format", "json").stdout == shared
