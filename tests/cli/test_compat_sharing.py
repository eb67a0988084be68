"""`compat` shares work between its targets, and has to say what each would say alone."""

import json
import random

import pytest

from schemalint.commands import compat
from schemalint.commands.shared_work import SharedConverter
from schemalint.downgrade.rewriter import NullIsOmitted
from schemalint.targets import get_target
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.options import Options
from schemalint.wire.tools import Definition
from tests.generate import Schemas
from tests.support import STRING, obj, tool


def test_one_conversion_serves_the_targets_that_change_nothing():
    names = ["anthropic", "openai", "mcp", "openai-strict"]
    policies = [compiler_for(Options((get_target(name),))).ordinary for name in names]
    plain = Definition("act", None, json.dumps(obj(a=STRING)).encode())
    converter = SharedConverter(policies, {plain: frozenset()})
    assert len({converter(plain, policy, None, NullIsOmitted()) for policy in policies}) == 1


@pytest.mark.slow
def test_sharing_changes_no_cell(cli, write, monkeypatch):
    rng = random.Random(0)
    tools = [tool(Schemas(rng).object(rng.choice([1, 2])), f"act_{n}") for n in range(30)]
    write("tools.json", tools)
    shared = cli("compat", "tools.json", "--format", "json").stdout
    monkeypatch.setattr(compat, "screen", lambda tools, *_: [None] * len(tools))
    assert "act_29" in shared
    assert cli("compat", "tools.json", "--format", "json").stdout == shared
