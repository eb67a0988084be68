"""A real server at a URL restarts behind the proxy."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

import pytest

from tests.mcp.running import KEY, SDK_SERVER
from tests.proxy.test_endings import HELLO, ending, line, proxy

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="passes a socket on")]


@contextmanager
def running(port):
    with socket.create_server(("127.0.0.1", port)) as listener:
        command = [*SDK_SERVER, str(listener.fileno())]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()])
    try:
        yield
    finally:
        server.kill()
        server.wait()


def ask(process, method, **params):
    process.stdin.write(line(method, 1, **params))
    messages = map(json.loads, process.stdout)
    return next(each for each in messages if "method" not in each)


@pytest.mark.parametrize("path", ["mcp", "sse"])
def test_the_client_goes_on_after_a_restart(path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with proxy("--mcp-url", f"http://127.0.0.1:{port}/{path}", "--header", KEY) as process:
        with running(port):
            assert "result" in ask(process, "initialize", **HELLO)
            process.stdin.write(line("notifications/initialized"))
            before = ask(process, "prompts/list")
        assert "error" in ask(process, "prompts/list")
        with running(port):
            assert ask(process, "prompts/list") == before and before["result"]["prompts"]
            process.stdin.close()
            assert ending(process) == (0, "")
