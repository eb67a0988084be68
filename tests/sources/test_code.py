import json
from pathlib import Path

import pytest

from tests.support import schemalint_process

CODE = """from pydantic import BaseModel
from .names import NAME
print("noise")

class Search(BaseModel):
    tags: tuple[str, int]

TOOLS = [
    Search,
    {"name": NAME, "parameters": {"type": "object", "properties": {}}},
]
"""


@pytest.mark.parametrize("name", ["app.tools:TOOLS", "app/tools.py:TOOLS"])
def test_tools_in_code_come_with_their_lines(write, name):
    write("app/tools.py", CODE)
    write("app/names.py", "NAME = 'a.b'")
    found = json.loads(schemalint_process("check", name, "--format", "json").stdout)["findings"]
    assert [(f["file"], f["line"], f["tool"]) for f in found] == [
        ("app/tools.py", 5, "Search"),
        ("app/tools.py", 10, "a.b"),
    ]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("exit(0)", "SystemExit"),
        ("TOOL = 1", 'did you mean "TOOL"'),
    ],
)
def test_an_import_failure_is_a_clear_error(write, code, message):
    write("tools.py", code)
    done = schemalint_process("check", "tools.py:TOOLS")
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr


def test_a_folder_walk_imports_nothing(write, cli):
    marker = write("tools.py", "open('ran', 'w')").with_name("ran")
    assert cli("check").exit_code == 2 and not marker.exists()


def test_a_file_that_the_code_left_open_is_written_out(write):
    write("tools.py", "LOG = open('log', 'w'); LOG.write('kept'); TOOLS = {'type': 'object'}")
    schemalint_process("check", "tools.py:TOOLS")
    assert Path("log").read_text() == "kept"
