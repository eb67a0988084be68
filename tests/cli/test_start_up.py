"""A check imports only what its input needs, since imports are most of its time."""

import json
import os
import subprocess
import sys

import pytest

import schemalint
from tests.support import INTEGER, ROOT, STRING, obj, tool

PROGRAM = """
import atexit, sys
from schemalint.__main__ import run
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
run()
"""
NEVER = {"jsonschema", "referencing", "yaml", "schemalint.downgrade", "schemalint.targets.pages"}
OF_REQUESTS = {"schemalint.wire.base", "schemalint.linting.conversation"}
PLAIN = tool(obj(name=STRING) | {"properties": {"name": STRING, "count": INTEGER}})
CASES = [
    (PLAIN, set()),
    ([PLAIN, PLAIN | {"name": "other"}], set()),
    (tool(obj(a=STRING | {"pattern": "^a$"})), set()),
    (tool(obj(a={"$ref": "#/$defs/a"}) | {"$defs": {"a": STRING}}), set()),
    ({"model": "m", "messages": [], "tools": [PLAIN]}, OF_REQUESTS),
]


@pytest.mark.parametrize(("value", "needed"), CASES)
def test_what_a_check_imports(write, value, needed):
    write("a.json", value)
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, "check", "a.json", "-t", "openai-strict,anthropic-strict"],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1) and "Traceback" not in done.stderr
    optional = NEVER | OF_REQUESTS
    assert optional.intersection(done.stderr.split()) == needed


THREADS = """
import json, sys, threading, schemalint
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
inputs = json.loads(sys.argv[1]) * 3
start = threading.Barrier(len(inputs))
def rules(value):
    start.wait()
    return [finding.rule for finding in schemalint.lint(value, "openai-strict,llama-cpp")]
with ThreadPoolExecutor(len(inputs)) as pool:
    print(json.dumps(list(pool.map(rules, inputs))))
"""


def test_threads_that_all_start_at_once_find_the_same():
    inputs = [value for value, _ in CASES]
    printed = subprocess.check_output([sys.executable, "-c", THREADS, json.dumps(inputs)], cwd=ROOT)
    alone = [[f.rule for f in schemalint.lint(each, "openai-strict,llama-cpp")] for each in inputs]
    assert json.loads(printed) == alone * 3
