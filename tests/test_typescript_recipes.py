"""Runs the recipes of docs/typescript.md with the real SDKs, and compares what they print."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.mcp.running import environment
from tests.support import ROOT

PAGE = (ROOT / "docs/typescript.md").read_text(encoding="utf-8")
RECIPE = r"(?s)this `([\w.-]+)`[^\n]*\n\n```\w+\n(.*?)```\n\n```shell-session\n\$ (.*?)\n(.*?)```"
RECIPES = {file: rest for file, *rest in re.findall(RECIPE, PAGE)}
PACKAGES = {"server.mjs": "SCHEMALINT_TEST_NODE", "print-tools.mjs": "SCHEMALINT_TEST_CLIENTS"}
PARAMETER = {"name": "zoom", "in": "query", "schema": {"type": "integer", "enum": [1, 2]}}
OPERATION = {"operationId": "list_pins", "parameters": [PARAMETER], "responses": {}}
OPENAPI = {
    "openapi": "3.1.0",
    "info": {"title": "Atlas", "version": "1"},
    "servers": [{"url": "http://127.0.0.1:1"}],
    "paths": {"/pins": {"get": OPERATION}},
}


@pytest.mark.slow
@pytest.mark.parametrize("file", ["server.mjs", "print-tools.mjs", "api_tools.py"])
def test_a_recipe(write, file):
    code, command, expected = RECIPES[file]
    write(file, code)
    if file not in PACKAGES:
        pytest.importorskip("fastmcp")
        write("openapi.json", json.dumps(OPENAPI))
    elif folder := os.environ.get(PACKAGES[file]):
        Path("node_modules").symlink_to(Path(folder, "node_modules"))
    else:
        pytest.skip(f"needs {PACKAGES[file]}; see .ci/run")
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    env = environment() | {"PATH": path, "FASTMCP_CHECK_FOR_UPDATES": "off"}
    done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, expected), done.stderr
