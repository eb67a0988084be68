import json
import shlex
import socket
import subprocess
import sys

import pytest

from tests.support import ROOT, schemalint_process

SERVER = [sys.executable, str(ROOT / "tests/sources/mcp_server.py")]


@pytest.fixture(params=["stdio", "http"])
def source(request, monkeypatch):
    if request.param == "stdio":
        yield "--mcp", shlex.join(SERVER)
        return
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = subprocess.Popen([*SERVER, str(listener.fileno())], pass_fds=[listener.fileno()])
        yield "--mcp-url", f"http://127.0.0.1:{listener.getsockname()[1]}/mcp?key=secret"
        server.kill()
        server.wait()


def test_every_page_is_listed_and_a_malformed_tool_is_a_finding(source):
    done = schemalint_process("check", *source, "-t", "mcp", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["summary"]["tools"]) == (1, 3), done.stderr
    assert [(f["tool"], f["rule"]) for f in report["findings"]] == [("broken", "root-not-object")]
    assert "secret" not in done.stdout + done.stderr
    assert len(json.loads(schemalint_process("convert", *source, "-t", "openai").stdout)) == 3


@pytest.mark.parametrize(
    ("code", "message"),
    [("import time; time.sleep(60)", "no answer within"), ("exit(3)", "cannot list")],
)
def test_a_server_that_hangs_or_dies_is_a_clear_error(code, message):
    done = schemalint_process(
        "compat", "--mcp", shlex.join([sys.executable, "-c", code]), "--mcp-timeout", "1"
    )
    assert done.returncode == 2 and message in done.stderr and "Traceback" not in done.stderr
