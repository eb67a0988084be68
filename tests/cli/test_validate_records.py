"""`schemalint validate` fails on a record that it cannot read as a call."""

import json

import pytest

from tests.support import INTEGER, obj, tool
from tests.wire.replies import APIS, saying, streamed, whole

GOOD = {"name": "act", "arguments": {"n": 1}}


def validated(write, cli, record):
    write("tools.json", tool(obj(n=INTEGER)))
    write("log.jsonl", "".join(f"{json.dumps(line)}\n" for line in (GOOD, record)))
    return cli("validate", "tools.json", "log.jsonl")


@pytest.mark.parametrize(
    "record",
    [
        {"name": "act", "parameters": {"n": "x"}},
        {"name": "act", "arguments": None, "parameters": {"n": "x"}},
        {"function": {"name": "act", "parameters": {"n": "x"}}},
        {"method": "tools/call", "params": {"name": "act", "args": {"n": "x"}}},
        {"index": 0, "function": {"name": "act", "arguments": ""}},
        {"type": "function_call", "name": "act", "arguments": "", "status": "in_progress"},
        saying("openai-chat", "<function=act>{}</function>"),
        {"error": {"message": "overloaded"}},
        [],
        *(streamed(api, [("c1", "act", {"n": 1})])[1] for api in APIS),
    ],
)
def test_a_record_that_is_no_call_fails_the_run(write, cli, record):
    done = validated(write, cli, record)
    assert done.exit_code != 0 and "log.jsonl:2: " in done.stdout


@pytest.mark.parametrize("api", APIS)
def test_a_whole_reply_passes_with_or_without_calls(write, cli, api):
    assert "2 valid" in validated(write, cli, whole(api, [("c1", "act", {"n": 1})])).stdout
    assert validated(write, cli, whole(api, [])).exit_code == 0
