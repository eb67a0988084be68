"""docs/architecture.md, followed in a copy of the project: only the files that it names change."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

# The one-line additions: in each file, a line to insert before the first that has the marker.
LINES = [
    ("linting/rewrites.py", "DESCRIBE_FORMAT =", "DESCRIBE_STEP = Rewrite('describes a step')"),
    ("downgrade/traversal.py", "from schemalint", "from schemalint.downgrade.rewrites import steps"),
    ("downgrade/traversal.py", "    keywords.DESCRIBE_FORMAT,", "    steps.DESCRIBE_STEP,"),
]  # fmt: skip


@pytest.mark.slow
def test_a_target_a_rule_a_rewrite_and_an_api_are_added_as_described(tmp_path):
    for folder in ("schemalint", "rules", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("data"))
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    for path, code in re.findall(r"(?ms)^```\w+\n# (\S+)\n(.*?)^```", page):
        with open(tmp_path / path, "a", encoding="utf-8") as file:
            file.write(code)
    api = re.search(r"`(Api\(.*\))`", page)[1]
    for name, marker, line in [*LINES, ("wire/apis.py", "]\nAPIS = ", f"    {api},")]:
        path = tmp_path / "schemalint" / name
        path.write_text(path.read_text("utf-8").replace(marker, f"{line}\n{marker}", 1), "utf-8")

    def run(*arguments):
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
        done = subprocess.run([sys.executable, "-m", *arguments], capture_output=True, **options)
        assert b"Traceback" not in done.stderr, done.stderr.decode()
        return done.stdout.decode()

    price = {"type": "number", "multipleOf": 0.01}
    tool = {"name": "pay", "takes": {"type": "object", "properties": {"price": price}}}
    (tmp_path / "pay.json").write_text(json.dumps(tool))
    report = run("schemalint", "check", "pay.json")
    assert "acme refuses a step of 0.01" in report and "schemalint convert" in report
    [sent] = json.loads(run("schemalint", "convert", "pay.json", "-t", "acme"))
    described = sent["takes"]["properties"]["price"]
    assert "multipleOf" not in described and "0.01" in described["description"]
    run("tests.linting.cases", "fractional-step")
    assert "converted = " in (tmp_path / "rules/pages/fractional-step.toml").read_text("utf-8")
