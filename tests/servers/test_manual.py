"""The sessions in docs/probe.md, against the real server."""

import re
import shlex

import pytest

from tests.support import ROOT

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
