"""`check --converted`, for a project that converts its tools at run time."""

import json
import sys

import pytest

from tests.support import INTEGER, STRING, obj, tool

WORKING = [
    tool(obj(a=STRING | {"pattern": "^a"}, b={"type": "object", "additionalProperties": INTEGER})),
    tool(obj(n=INTEGER | {"minimum": 1}), "dotted.name"),
]
BROKEN = tool(obj(a={"$ref": "#/nowhere"}), "broken")
WIDE = tool(obj(**{f"p{n}": STRING for n in range(30)}), "wide")
ODD_DEFAULT = tool(obj(n=INTEGER | {"default": "x"}), "odd.default")


def kinds(found):
    return [(f["severity"], f["rule"], f["tool"], *f["targets"]) for f in found]


def test_a_working_project_has_nothing_to_report(write, cli):
    write("a.json", WORKING)
    targets = ("-t", "openai,openai-strict,anthropic-strict,gemini-openapi")
    assert cli("check", *targets).exit_code == 1
    done = cli("check", "--converted", "--fail-on", "warning", *targets)
    assert done.exit_code == 0 and "openai-strict     0 errors" in done.stdout
    assert cli("check", "--converted", "-t", "all").exit_code == 0
    write("schemalint.toml", "converted = true")
    assert cli("check", *targets).exit_code == cli("check").exit_code == 0


def test_what_cannot_be_converted_or_loses_strict_mode_is_reported_in_place(write, cli, findings):
    lines = write("a.json", [*WORKING, BROKEN, WIDE]).read_text().splitlines()
    targets = ("-t", "openai-strict,anthropic-strict")
    found = findings("--converted", *targets)
    assert kinds(found) == [
        ("error", "not-convertible", "broken", "openai-strict", "anthropic-strict"),
        ("warning", "strict-mode-lost", "wide", "anthropic-strict"),
    ]
    assert "#/nowhere" in lines[found[0]["line"]]
    assert cli("check", "--converted", "--ignore", "not-convertible", *targets).exit_code == 0


def test_a_flaw_that_conversion_keeps_points_at_the_original(write, findings):
    lines = write("a.json", [ODD_DEFAULT]).read_text().splitlines()
    (found,) = findings("--converted", "-t", "openai,anthropic")
    assert kinds([found]) == [("warning", "invalid-default", "odd.default", "openai", "anthropic")]
    assert '"default"' in lines[found["line"] - 1]


def test_a_clash_between_tools_hides_no_other_problem(write, findings):
    write("a.json", [WORKING[0], BROKEN])
    write("b.json", [WORKING[0]])
    assert [f["tool"] for f in findings("--converted", "-t", "openai")] == ["broken"]
    found = findings("--converted", "--one-request", "-t", "openai")
    assert [(f["file"], f["tool"]) for f in found] == [("a.json", "broken"), ("b.json", "act")]


def test_a_requests_history_is_still_checked(write, findings):
    messages = [{"role": "tool", "tool_call_id": "x", "content": "a"}]
    function = {"name": "a.b", "parameters": obj(a=STRING)}
    tools = [{"type": "function", "function": function}]
    write("a.json", {"model": "m", "messages": messages, "tools": tools})
    plain = [f["path"] for f in findings()]
    left = [f["path"] for f in findings("--converted")]
    assert left and left == [path for path in plain if path.startswith("/messages")] != plain


@pytest.mark.parametrize("flags", [["--converted"], [], ["--converted", "--one-request"]])
def test_a_toolset_is_checked_for_its_own_targets_and_options(write, findings, flags, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    name = f"converted_app_{len(flags)}"
    tools = json.dumps([*WORKING, BROKEN, WIDE])
    made = f'Toolset(json.loads({tools!r}), "anthropic-strict", on_error="skip")'
    write(f"{name}.py", f"import json\nfrom schemalint import Toolset\nTOOLSET = {made}\n")
    found = findings(f"{name}.py:TOOLSET", *flags)
    assert kinds(found) == [
        ("error", "not-convertible", "broken", "anthropic-strict"),
        ("warning", "strict-mode-lost", "wide", "anthropic-strict"),
    ]
    assert {(f["file"], f["line"]) for f in found} == {(f"{name}.py", 3)}


def test_the_constants_of_one_union_are_one_warning(write, findings):
    def titled(count):
        return INTEGER | {"oneOf": [{"title": f"T{n}", "const": n} for n in range(count)]}

    write("a.json", tool(obj(a=titled(300), b=titled(2), c=INTEGER | {"const": 1})))
    found = [f for f in findings("-t", "gemini") if f["keyword"] == "const"]
    pointers = ["/properties/a/oneOf/0", "/properties/b/oneOf/0", "/properties/c"]
    assert [f["pointer"] for f in found] == pointers
    assert found[0]["message"].endswith(", in 300 branches of a union")


def test_each_warning_about_a_unions_constants_is_given_once(write, findings):
    write("a.json", tool(obj(a=INTEGER | {"anyOf": [{"const": n} for n in range(30)]})))
    found = findings("a.json", "-t", "opencode")
    assert sorted(f["rule"] for f in found) == ["guessed-type", "unsupported-enum"]


def test_conversion_clears_an_output_schema_in_an_old_draft(write, findings):
    output = obj(a=INTEGER) | {"$schema": "http://json-schema.org/draft-07/schema#"}
    write("a.json", {"name": "act", "inputSchema": obj(), "outputSchema": output})
    assert findings("a.json", "-t", "claude-desktop")
    assert findings("a.json", "-t", "claude-desktop", "--converted") == []
