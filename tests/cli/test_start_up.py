"""A check imports only what its input needs, since imports are most of its time."""

import os
import subprocess
import sys

import pytest

from tests.support import INTEGER, ROOT, STRING, obj, tool

PROGRAM = """
import atexit, sys
from schemalint.__main__ import run
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
run()
"""
NEVER = {"jsonschema", "referencing", "yaml", "schemalint.downgrade", "schemalint.targets.pages"}
OF_PATTERNS = {"schemalint.schema.patterns"}
OF_REFERENCES = {"schemalint.schema.graph"}
OF_REQUESTS = {"schemalint.wire.base", "schemalint.linting.conversation"}
PLAIN = tool(obj(name=STRING) | {"properties": {"name": STRING, "count": INTEGER}})


@pytest.mark.parametrize(
    ("value", "needed"),
    [
        (PLAIN, set()),
        ([PLAIN, PLAIN | {"name": "other"}], set()),
        (tool(obj(a=STRING | {"pattern": "^a$"})), OF_PATTERNS),
        (tool(obj(a={"$ref": "#/$defs/a"}) | {"$defs": {"a": STRING}}), OF_REFERENCES),
        ({"model": "m", "messages": [], "tools": [PLAIN]}, OF_REQUESTS),
    ],
)
def test_what_a_check_imports(write, value, needed):
    write("a.json", value)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, "check", "a.json", "-t", "openai-strict,anthropic-strict"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr
    optional = NEVER | OF_PATTERNS | OF_REFERENCES | OF_REQUESTS
    assert optional.intersection(done.stderr.split()) == needed
