"""The sessions in docs/probe.md, against the real server."""

import re
import shlex

import pytest

import schemalint
from tests.servers.programs import chat_tool
from tests.support import ROOT, STRING, obj

PAGE = (ROOT / "docs/probe.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


@pytest.mark.parametrize("session", blocks("shell-session"), ids=["tools", "learn"])
def test_session(session, llama_cpp, cli, write):
    write("tools.json", *blocks("json"))
    command, expected = session.split("\n", 1)
    arguments = shlex.split(command.replace("http://127.0.0.1:8080", llama_cpp.url))[2:]
    output = cli(*arguments).output.replace(llama_cpp.url, "http://127.0.0.1:8080")
    assert _without_counts(output) == _without_counts(expected)


def _without_counts(text):
    """They change with each new sample."""
    return re.sub(r"\d+ of \d+ samples \(\d+ requests\)", "", text)


def test_the_target_file_keeps_the_model_inside_the_string(llama_cpp, write):
    tool = chat_tool(obj(["a"], a=STRING | {"pattern": "^q.*$"}))

    def statuses(target):
        tools = schemalint.Toolset([tool], target).tools
        options = {"max_tokens": 300, "parallel_tool_calls": False}
        return {llama_cpp.chat(tools, seed=seed, **options).status_code for seed in range(8)}

    assert 500 in statuses("llama-cpp")
    assert statuses(write("local.toml", *blocks("toml"))) == {200}
