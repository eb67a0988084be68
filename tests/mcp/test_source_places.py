"""A finding on the project's own server points at its source."""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from schemalint.files.source_code import find_declarations
from schemalint.mcp.own_servers import is_own
from schemalint.mcp.server import Server
from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import obj

OWN = shlex.join([sys.executable, "run.py", "listed"])
REGISTERED = 'const a = 1;\nserver.registerTool(\n  "find_book",\n  { key: "hunter2" });\n'


@pytest.fixture
def project(write):
    shutil.copy(PLAIN_SERVER[1], "run.py")
    write("listed", [mcp_tool("find_book", obj(tags={"type": "array"}))])
    write("src/server.ts", REGISTERED)


@pytest.mark.parametrize(
    ("file", "text", "line"),
    [
        ("a.ts", REGISTERED + 'log("find_book");', 3),
        ("a.JS", "// name: 'find_book'\r\n[{ name: 'find_book' }];\r\ncase 'find_book':", 2),
        ("a.ts", "export const tools = {\n  find_book: tool({}),\n};", 2),
        ("a.py", '\ufeff@mcp.tool(tags={"x"})\nasync def find_book(): ...\nprint("find_book")', 2),
        ("a.go", 'package main\nvar t = mcp.NewTool("find_book")', 2),
        ("a.rs", '#[tool(description = "Finds")]\npub async fn find_book() {}', 2),
        ("a.cs", 'class A {\n[McpServerTool(Name = "find_book")]\n}', 2),
        ("a.java", 'class A {\n String FIND = "find_book"; }', 2),
        ("a.ts", 'use("find_book");\nuse("find_book");', None),
        ("a.ts", 'tool("find_books");', None),
        ("a.test.ts", REGISTERED, None),
        ("dist/a.js", REGISTERED, None),
        ("node_modules/a/a.js", REGISTERED, None),
        ("a.ts", REGISTERED.encode() + b"\xff", None),
    ],
)
def test_a_place_is_given_only_where_there_is_one(write, file, text, line):
    write(file, text)
    place = find_declarations(["find_book"], ".").get("find_book")
    assert (place and (place.file, place.line)) == (line and (file, line))


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("node dist/index.js", True),
        ("npx tsx src/a.ts", True),
        ("npm run -s start", True),
        ("go run ./cmd/shop", True),
        ("python -m shop.server", True),
        ("uv run shop-server", True),
        ("npx -y @acme/files .", False),
        ("go run example.org/files@latest", False),
        ("node node_modules/files/index.js", False),
        ("python -m files", False),
        ("uvx files pyproject.toml", False),
    ],
)
def test_whose_server_it_is(write, line, own):
    for file in ("dist/index.js", "src/a.ts", "src/shop/a.py", "node_modules/files/index.js"):
        write(file, "")
    write("pyproject.toml", '[project.scripts]\nshop-server = "shop:main"')
    assert is_own(Server(name="", command=tuple(line.split())), ".") == own


def test_every_format_has_the_real_file(project, cli, findings):
    found = findings("--mcp", OWN)[0]
    assert (Path(found["file"]), found["line"], found["column"]) == (Path("src/server.ts"), 3, 4)
    assert found["server"].startswith("<mcp ")
    github, sarif, text = (
        cli("check", "--mcp", OWN, "--format", form).stdout for form in ("github", "sarif", "text")
    )
    assert github.startswith("::error file=src/server.ts,line=3,col=4,")
    [place] = json.loads(sarif)["runs"][0]["results"][0]["locations"]
    assert place["physicalLocation"]["artifactLocation"]["uri"] == "src/server.ts"
    assert "find_book\n" in text and "hunter2" not in text


def test_somebody_elses_server_gets_no_place(project, findings):
    found = findings("--mcp", shlex.join([*PLAIN_SERVER, "listed"]))[0]
    assert found["file"].startswith("<mcp ") and found["line"] is None


def test_a_baseline_knows_a_finding_by_its_server(project, write, cli):
    assert cli("check", "--mcp", OWN, "--update-baseline").exit_code == 0
    assert "server.ts" not in Path("schemalint-baseline.json").read_text()
    write("src/other.ts", REGISTERED)
    assert cli("check", "--mcp", OWN).exit_code == 0


@pytest.mark.parametrize(
    ("schema", "warns"),
    [
        ('z.discriminatedUnion("by", [A, B])', True),
        ("z.object({ title: z.string() }).refine(f)", True),
        ("Either", True),
        ("{}", False),
        ("z.object({}) /* title: z.string() */", False),
        ("Nothing", False),
        ("Imported", False),
    ],
)
def test_properties_that_only_the_source_shows(project, write, findings, schema, warns):
    write("listed", [mcp_tool("find_book")])
    write(
        "src/server.ts",
        f"""const Nothing = z.object({{}})
const Either = z.union([A, B]);
server.registerTool("find_book", {{
  description: "Finds (some) books, it's said",
  inputSchema: {schema},
  outputSchema: {{ count: z.number() }},
}}, run);
server.registerTool("other", {{ inputSchema: {{ a: z.string() }} }}, run);
""",
    )
    found = [(f["rule"], f["line"]) for f in findings("--mcp", OWN)]
    assert found == ([("hidden-properties", 3)] if warns else [])


@pytest.mark.parametrize("around", [lambda tools: tools, lambda tools: {"agent": {"tools": tools}}])
def test_tools_keyed_by_name(write, findings, around):
    tags = obj(tags={"type": "array"})
    tools = {"a/b": {"inputSchema": obj()}, "c": {"description": "Acts.", "parameters": tags}}
    write("tools.json", around(tools))
    found = {(f["tool"], f["rule"]) for f in findings("tools.json", "-t", "openai")}
    assert found == {("a/b", "invalid-name"), ("c", "array-without-items")}
