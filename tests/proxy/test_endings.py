"""When either side ends, so does the other, and no process is left."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import httpx2
import pytest

from tests.mcp.running import KEY, PLAIN_SERVER, PROXY, environment, mcp_tool, web_server

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}
# A server and its child that ignore both SIGTERM and the end of their input.
STUBBORN = "trap '' TERM; sleep 60 & echo {}; sleep 60"


def line(method, id=None, **params):
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({"id": id} if id else {})
    return json.dumps(message).encode() + b"\n"


@pytest.fixture
def holding(tmp_path):
    """Makes a script hold a pipe open, which closes only once all its descendants have gone."""
    os.mkfifo(path := tmp_path / "alive")
    pipe = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    yield lambda script: ("--", "sh", "-c", f"exec 9>'{path}'; echo >&9; {script}")
    assert os.read(pipe, 9) == b"\n"
    assert select.select([pipe], [], [], 20)[0], "a process is left"
    os.close(pipe)


@contextmanager
def proxy(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*PROXY, "-t", "openai", *arguments]
    # A background job, as some CI runners start, hands its children a SIGINT that is ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, env=environment(), bufsize=0, preexec_fn=heed, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def ending(process):
    return process.wait(20), process.stderr.read().decode()


@pytest.mark.parametrize(
    ("how", "status"), [(None, 0), ("SIGTERM", 143), ("SIGINT", 130), ("SIGKILL", -9)]
)
def test_a_stubborn_server_ends_with_the_client(holding, how, status):
    with proxy(*holding(STUBBORN)) as process:
        assert process.stdout.readline() == b"{}\n"
        process.stdin.write(line("ping", 1, padding="x" * 500_000))  # more than a pipe holds
        process.send_signal(getattr(signal, how)) if how else process.stdin.close()
        assert ending(process) == (status, "")


@pytest.mark.parametrize(
    ("script", "status", "said"),
    [
        ("sleep 60 & echo {}", 0, ""),
        ("sleep 60 & echo {}; echo Oops >&2; exit 3", 2, "exited with status 3"),
        ("echo {}; exec >&-; sleep 60", 0, ""),
    ],
)
def test_the_proxy_ends_with_the_server(holding, script, status, said):
    with proxy(*holding(script)) as process:
        ended = ending(process)
        assert process.stdout.read() == b"{}\n"
    assert ended[0] == status and said in ended[1] and ("Oops" in ended[1]) == bool(status)


def test_the_servers_log_goes_on_without_the_values_that_it_was_given(monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "swordfish")
    script = 'echo "up: $A $SHOP_TOKEN $2 a%2Fb%2Bc" >&2; printf last >&2'
    with proxy("--", "A=a/b+c", "sh", "-c", script, "sh", "--api-key", "hunter2") as process:
        assert ending(process) == (0, "up: *** *** *** ***\nlast")


def test_a_client_that_stops_reading_ends_it(holding):
    with proxy(*holding("yes {}")) as process:
        process.stdout.close()
        assert ending(process)[0] == 0


def test_what_was_asked_before_the_end_is_answered(write):
    write("a.json", [mcp_tool("first"), mcp_tool("a.b")])
    with proxy("--", "A=1", *PLAIN_SERVER, "a.json") as process:
        said, _ = process.communicate(line("tools/call", 1, name="a_b").rstrip(), 30)
    assert json.loads(json.loads(said)["result"]["content"][0]["text"])["name"] == "a.b"


def test_large_messages_both_ways_at_once_do_not_jam():
    echo = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)"
    sent = line("ping", 1, padding="x" * 300_000) * 30
    with proxy("--", sys.executable, "-c", echo) as process:
        assert process.communicate(sent, 30) == (sent, b"")


def test_a_client_that_sends_everything_at_once_is_answered_from_a_url():
    call = line("tools/call", 2, name="map_draw", arguments={})
    sent = line("initialize", 1, **HELLO) + line("notifications/initialized") + call
    with web_server() as (address, _):
        httpx2.get(address, trust_env=False, timeout=60)  # waits for the server to start
        for path in ("/mcp", "/sse"):
            with proxy("--mcp-url", address + path, "--header", KEY) as process:
                said, _ = process.communicate(sent, 30)
            assert process.returncode == 0 and b"labels" in said.splitlines()[1]


def test_a_server_at_a_url_that_refuses_or_is_not_there_ends_it():
    with web_server() as (address, server):
        with proxy("--mcp-url", f"{address}/mcp") as process:
            process.stdin.write(line("initialize", 1, **HELLO))
            assert "HTTP 401" in json.loads(process.stdout.readline())["error"]["message"]
            status, said = ending(process)
            assert status == 2 and "HTTP 401" in said
        server.kill()
        server.wait()
        with proxy("--mcp-url", f"{address}/mcp") as process:
            process.stdin.write(line("initialize", 1, **HELLO))
            status, said = ending(process)
            assert status == 2 and "cannot connect" in said


@pytest.mark.slow
def test_a_client_that_reads_late_gets_all_that_was_answered():
    echo = "import sys\nfor line in sys.stdin: print(line, end='', flush=True)"
    sent = line("ping", 1, padding="x" * 1_000_000) * 3
    with proxy("--", sys.executable, "-c", echo) as process:
        with open(os.dup(process.stdin.fileno()), "wb") as buffered:
            buffered.write(sent)
        process.stdin.close()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(5)
        assert process.stdout.read() == sent and ending(process) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "openai"], "either -- COMMAND or --mcp-url"),
        (["-t", "openai,antropic", "--", "x"], 'did you mean "anthropic"'),
        (
            ["-t", "openai", "--", "no-such-program", "--key", "hunter2"],
            "cannot start no-such-program",
        ),
        (["-t", "openai", "--", "no-such-program --key a/hunter2"], "cannot start no-such-program"),
    ],
)
def test_wrong_usage_is_a_clear_error(arguments, message):
    done = subprocess.run(
        [*PROXY, *arguments], env=environment(), capture_output=True, text=True, input=""
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "hunter2" not in done.stderr
