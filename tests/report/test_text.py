import json
import shlex

import pytest

from tests.mcp.running import PLAIN_SERVER, mcp_tool
from tests.support import STRING, obj, tool

LIST = {"type": "array"}


@pytest.fixture
def many(write):
    tools = [tool(obj(a=LIST, b=LIST), f"t{n}") for n in range(3)]
    write("a.jsonl", "\n".join(map(json.dumps, [tool(obj(a=STRING | {"pattern": "x"})), *tools])))


@pytest.mark.usefixtures("many")
def test_findings_of_one_kind_fold_into_one_block_and_errors_come_first(cli, findings):
    output = cli("check", "-t", "openai").stdout
    assert output.startswith("error[array-without-items]") and output.count("error[") == 1
    assert (
        "   = 6 findings in 3 tools; the next 3 are at\n"
        "       a.jsonl:2:114  (t0, /properties/b)\n"
        "       a.jsonl:3:90  (t1, /properties/a)\n"
        "       a.jsonl:3:114  (t1, /properties/b)\n\nwarning["
    ) in output
    assert len(findings("-t", "openai")) == 7


@pytest.mark.usefixtures("many")
def test_concise_has_a_line_for_each(cli):
    *lines, _, total, _ = cli("check", "-t", "openai", "--format", "concise").stdout.splitlines()
    assert len(lines) == 7 and total.startswith("Checked 4 tools")
    assert lines[1].startswith("a.jsonl:2:90: error[array-without-items] openai refuses ")
    assert lines[1].endswith(" (t0, /properties/a)")


@pytest.mark.usefixtures("many")
def test_statistics(cli):
    result = cli("check", "-t", "openai", "--statistics")
    assert result.exit_code == 1 and result.stdout.startswith(
        "findings  tools  fixable  severity  rule\n"
        "       6      3        6  error     array-without-items:items\n"
        "       1      1        0  warning   unenforced-keyword:pattern\n"
    )
    report = json.loads(cli("check", "-t", "openai", "--statistics", "--format", "json").stdout)
    assert [row["count"] for row in report["statistics"]] == [6, 1]
    assert cli("check", "--statistics", "--format", "sarif").exit_code == 2


RESULT = """model: claude
messages:
  - role: user
    content:
      - content: SECRET
        type: tool_result
        tool_use_id: a
tools:
  - api_key: SECRET
    name: act
"""


@pytest.mark.parametrize(
    ("name", "text", "rule"),
    [
        ("a.json", json.dumps(tool(obj()) | {"api_key": "SECRET"}), "unknown-field"),
        ("a.json", json.dumps(tool(obj()) | {"headers": ["SECRET"]}), "unknown-field"),
        (
            "a.json",
            json.dumps({"tools": [tool(obj())]})[:-1] + ', "k": 1, "k": "SECRET"}',
            "duplicate-key",
        ),
        ("a.yaml", RESULT + "    input_schema: {type: object}\n", "orphan-result"),
        ("secret_tools.py", f"T = [{ ({'api_key': 'SECRET'} | tool(obj()))!r}]", "unknown-field"),
    ],
)
@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_no_value_from_outside_a_schema_is_shown(write, cli, name, text, rule, form):
    write(name, text)
    output = cli("check", name.replace(".py", ".py:T"), "-t", "anthropic", "--format", form).output
    assert rule in output and "SECRET" not in output


def test_a_finding_in_code_has_an_excerpt(write, cli):
    write("excerpt_tools.py", 'def act(\n    tags: set[str],\n) -> None:\n    """Acts."""\n')
    output = cli("check", "excerpt_tools.py:act", "-t", "openai-strict").stdout
    assert " 2 |     tags: set[str],\n   |     ^^^^\n" in output


@pytest.mark.parametrize(
    "name", ["::error::x", "  ::stop-commands::x", "a ##[error]x", "##vso[task]x"]
)
@pytest.mark.parametrize("command", [["compat"], ["check"], ["check", "--format", "concise"]])
def test_no_name_becomes_a_command_to_a_ci_runner(write, cli, name, command):
    write(f"{name}.json", tool(obj(a={"$ref": "#/x"}), name))
    for line in cli(*command, "-t", "openai").output.splitlines():
        assert not line.lstrip().startswith("::") and "##[" not in line and "##vso[" not in line


def test_a_folded_place_says_how_it_differs(write, cli):
    write("a.json", [tool(obj(), "a.b"), tool(obj(), "c.d")])
    assert '(c.d): the name "c.d"\n' in cli("check", "-t", "openai").stdout


def test_help_for_a_server_names_the_proxy(write, cli):
    write("a.json", [mcp_tool("act", obj(a=LIST, n={"type": "integer", "minimum": 1}))])
    output = cli("check", "--mcp", shlex.join([*PLAIN_SERVER, "a.json"]), "-t", "all").stdout
    assert "`schemalint proxy`" in output and "convert" not in output and "--fix" not in output
