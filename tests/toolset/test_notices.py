"""Refusals, repairs and losses leave records on the `schemalint` logger, and no values."""

import logging
import subprocess
import sys

import pytest

import schemalint
from tests.support import INTEGER, ROOT, obj, tool
from tests.wire.replies import saying, whole

SCHEMA = obj(n=INTEGER | {"maximum": 9}, counts={"type": "object", "additionalProperties": INTEGER})
BROKEN = tool(obj(a={"$ref": "#/nowhere"}), "broken")


@pytest.fixture
def records(caplog):
    caplog.set_level(logging.INFO, "schemalint")
    yield lambda: [(r.levelname, r.kind, r.tool, r.cause) for r in caplog.records]
    assert "private" not in str([vars(record) for record in caplog.get_records("call")])


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("act", {"n": 1}, []),
        ("act", {"n": 99}, [("WARNING", "refusal", "act", "maximum")]),
        ("act", {"private": "private"}, [("WARNING", "refusal", "act", "unknown-key")]),
        ("private", {}, [("WARNING", "refusal", None, "unknown-tool")]),
        ("act", {"counts": {"a from a string\nprivate": "1", "b": "2"}}, [("INFO", "repair", "act", "read a value from a string")]),
    ],
)  # fmt: skip
def test_each_call_is_logged_once(records, name, arguments, expected):
    toolset = schemalint.Toolset([tool(SCHEMA)], "openai")
    toolset.validate(name, arguments)
    toolset.run(whole("openai-chat", [("c1", name, arguments)]), lambda call: "ok")
    assert records() == expected * 2


def test_a_cut_off_call_does_not_tell_a_made_up_name(records):
    reply = whole("openai-chat", [("c1", "private", {})])
    reply["choices"][0]["finish_reason"] = "length"
    schemalint.Toolset([tool(SCHEMA)], "openai").read(reply)
    assert records() == [("WARNING", "refusal", None, "stopped")]


def test_a_loss_of_strict_mode_and_a_tool_that_is_left_out(records):
    tools = [tool(obj(), f"t{n}") for n in range(21)]
    schemalint.Toolset([*tools, BROKEN], "anthropic-strict", on_error="skip")
    assert records() == [
        ("WARNING", "not-strict", "t20", "conversion"),
        ("WARNING", "left-out", "broken", "conversion"),
    ]


def test_an_outputs_answer(records):
    output = schemalint.Output(SCHEMA, "openai", name="tally")
    for text in ('{"n": 1}', '{"n": 1,}', "private"):
        output.parse(saying("openai-chat", text))
    assert records() == [
        ("INFO", "repair", "tally", "removed a trailing comma"),
        ("WARNING", "refusal", "tally", "json"),
    ]


def test_an_app_with_no_logging_sees_only_what_it_saw_before():
    code = f"""if True:
        import schemalint
        toolset = schemalint.Toolset([{tool(SCHEMA)}, {BROKEN}], "openai", on_error="skip")
        toolset.validate("act", "no")
        toolset.run({whole("openai-chat", [("c1", "act", {})])}, lambda call: 1 / 0)
    """
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert done.stderr.startswith("the handler of 'act' failed")
