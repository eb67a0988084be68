import json
import re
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
        ("app/tools.py", 6, "Search"),
        ("app/tools.py", 10, "a.b"),
    ]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("exit(0)", "SystemExit"),
        ("TOOL = 1", 'did you mean "TOOL"'),
        ("def TOOLS(): return []", "a function that makes the tools"),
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


MODELS = """from dataclasses import dataclass
from typing import Generic, TypedDict, TypeVar
from pydantic import BaseModel, Field

T = TypeVar("T")

class Base(BaseModel):
    inherited: tuple[int, str]

class Address(Base):
    zip: str
    aliased: tuple[int, str] = Field(alias="a/b")

class Page(BaseModel, Generic[T]):
    generic: tuple[T, str]

@dataclass
class Box:
    boxed: tuple[int, str]

class Row(TypedDict):
    keyed: tuple[int, str]
"""
TOOLS = """from __future__ import annotations
import functools
from schemalint import Namespace, Tool
from shop.models import Address, Box, Page, Row
from .models import Base

def logged(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))

class Shop:
    @logged
    def ship(
        self,
        to: Address,
        größe: int, parameter: tuple[int, str],
        page: Page[int],
    ): ...

TOOLS = [
    Namespace("shop", [Shop().ship, Tool(Box, name="box")]),
    Row,
    {"name": "plain", "parameters": {"type": "object", "properties": {
        "written": {"type": "array", "items": {"type": "string"}, "prefixItems": [{"type": "string"}]}}}},
]
"""


def pointed_at(*arguments):
    """The word at the place of each error."""
    done = schemalint_process("check", *arguments, "-t", "openai-strict", "--format", "json")
    assert done.returncode == 1, done.stderr
    words = set()
    for found in json.loads(done.stdout)["findings"]:
        if found["keyword"] in ("prefixItems", "items"):
            line = Path(found["file"]).read_text("utf-8-sig").splitlines()[found["line"] - 1]
            words.add((Path(found["file"]).name, re.search(r"\w+", line[found["column"] - 1 :])[0]))
    return words


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("src/shop", "shop.tools:TOOLS"),
        ("src/shop", "src/shop/tools.py:TOOLS"),
        ("services/orders/shop", "services/orders/shop/tools.py:TOOLS"),
    ],
)
def test_a_finding_points_at_its_field_in_the_file_that_defines_it(write, folder, name):
    write(f"{folder}/__init__.py", "")
    write(f"{folder}/pydantic.py", "raise SystemExit('this hid the library')")
    write(f"{folder}/models.py", "\ufeff" + MODELS.replace("\n", "\r\n"))
    write(f"{folder}/tools.py", TOOLS)
    in_models = {("models.py", w) for w in ("inherited", "aliased", "generic", "boxed", "keyed")}
    assert pointed_at(name) == in_models | {("tools.py", "parameter"), ("tools.py", "prefixItems")}


FRAMEWORKS = """import agents, anthropic, fastmcp, pydantic, pydantic_ai
from langchain_core.tools import tool
from mcp.server.mcpserver import MCPServer

class Args(pydantic.BaseModel):
    field: tuple[int, str]
class Lifted(pydantic.BaseModel):
    lifted: tuple[int, str]

@agents.function_tool
def a(context: agents.RunContextWrapper, of_agents: tuple[int, str]): ...
@anthropic.beta_tool
def b(of_anthropic: tuple[int, str]): ...
@tool(description="C.")
def c(of_langchain: tuple[int, str]): ...
@tool(description="D.", args_schema=Args)
def d(field): ...
@pydantic_ai.Tool
def e(only: Lifted): ...

fast, official = fastmcp.FastMCP("fast"), MCPServer("official")
@fast.tool
def f(of_fastmcp: tuple[int, str]): ...
@official.tool()
def g(n: int): ...
@official.tool()
def h(of_mcp: tuple[int, str]): ...

TOOLS = [a, b, c, d, e, fast, official]
"""


@pytest.mark.slow
def test_findings_in_frameworks_tools_point_at_their_parameters(write):
    write("app.py", FRAMEWORKS)
    words = "of_agents of_anthropic of_langchain field lifted of_fastmcp of_mcp"
    assert pointed_at("app:TOOLS") == {("app.py", word) for word in words.split()}


def test_a_finding_in_code_has_an_excerpt(write):
    write("app.py", "def pay(\n    pair: tuple[int, str],\n): ...\n")
    assert (
        "pair: tuple[int, str]"
        in schemalint_process("check", "app:pay", "-t", "openai-strict").stdout
    )


def test_files_of_one_name_are_different_modules(write):
    for folder in "ab":
        code = f"import pydantic\nclass T(pydantic.BaseModel):\n    {folder}: tuple[int, str]\n"
        write(f"{folder}/src/tools.py", code)
    found = pointed_at("a/src/tools.py:T", "b/src/tools.py:T")
    assert found == {("tools.py", "a"), ("tools.py", "b")}


def test_a_file_that_is_named_twice_runs_once(write):
    write("tools.py", "open('log', 'a').write('ran'); A = B = {'type': 'object'}")
    schemalint_process("check", "tools.py:A", "tools.py:B")
    assert Path("log").read_text() == "ran"


NAMESPACED = """import agents

@agents.function_tool(strict_mode=False)
def label(issue: int,
          weights: dict[str, int]): ...

TOOLS = agents.tool_namespace(name="crm", description="CRM", tools=[label])
"""


@pytest.mark.slow
def test_a_tool_in_a_frameworks_namespace_has_its_lines(write):
    write("tools.py", NAMESPACED)
    done = schemalint_process("check", "tools.py:TOOLS", "-t", "openai-strict", "--format", "json")
    assert {f["rule"]: f["line"] for f in json.loads(done.stdout)["findings"]}["map-object"] == 5
