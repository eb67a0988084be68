"""`diff` on other people's schemas, which are read in place."""

import json
import os
import shutil
from collections import Counter

import pytest

import schemalint
from tests.changes.test_properties import verdict_of
from tests.support import ROOT

CORPUS = ROOT.parent / "shared/corpus"
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CORPUS.is_dir(), reason="needs the corpus")]


def test_each_tool_is_compatible_with_itself_and_with_its_fix(write, cli):
    shutil.copytree(CORPUS / "mcp", "fixed", copy_function=shutil.copyfile)
    original = str(CORPUS / "mcp")
    assert "no differences" in cli("diff", original, "fixed").stdout
    os.chmod("fixed", 0o755)
    assert cli("check", "fixed", "-t", "all", "--fix", "--statistics").stderr.count("fixed ") > 20
    for sides in ((original, "fixed"), ("fixed", original)):
        found = json.loads(cli("diff", *sides, "--format", "json").stdout)["differences"]
        assert [each for each in found if each["verdict"] != "compatible"] == []


def test_one_value_is_compatible_with_a_schema_just_if_it_is_valid():
    """The JSON Schema test suite, with each value as the only output of a new version."""
    counts = Counter()
    for path in sorted((CORPUS / "json-schema-test-suite/tests").rglob("*.json")):
        if (
            "draft2020" not in str(path)
            or "optional" in str(path)
            or path.stem in ("format", "vocabulary")
        ):
            continue
        for group in json.loads(path.read_text(encoding="utf-8")):
            for test in group["tests"]:
                sides = (group["schema"], {"const": test["data"]})
                tools = ({"name": "t", "inputSchema": {}, "outputSchema": side} for side in sides)
                counts[verdict := verdict_of(schemalint.diff(*tools))] += 1
                right = "compatible" if test["valid"] else "breaking"
                assert verdict in (right, "unproven"), (
                    path.name,
                    group["description"],
                    test["description"],
                )
    print(counts)
    assert counts.total() > 1000 and counts["unproven"] < counts.total() / 8
