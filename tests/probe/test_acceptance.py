"""Only a real answer, in time, is acceptance; and what the server echoes holds no secret."""

import socket
import threading
from contextlib import suppress

import pytest

from tests.probe.mock import error
from tests.support import STRING, closed, tool

FAILURE = {"message": "Upstream failed."}


@pytest.fixture(autouse=True)
def tools(write):
    write("t.json", tool(closed(a=STRING | {"pattern": "^x$"})))


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("openai-chat", {"choices": [{"error": FAILURE, "message": {"content": ""}}]}),
        ("openai-chat", {"choices": [{"finish_reason": "error", "message": {}}]}),
        ("openai-chat", {"choices": []}),
        ("openai-chat", {"choices": None}),
        ("openai-responses", {"output": [], "status": "queued"}),
        ("anthropic-messages", {"content": "Blocked."}),
        ("gemini-generate-content", {"candidates": []}),
        (
            "gemini-generate-content",
            {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": {"totalTokenCount": 1}},
        ),
    ],
)
def test_status_200_without_an_answer_is_no_acceptance(serve, probe, api, body):
    server = serve(lambda seen: (200, body, {}) if len(server.seen) > 1 else None)
    done = probe(server, "t.json", "--api", api)
    assert (done.exit_code, done.stdout) == (2, "") and "is no reply" in done.stderr


def test_the_time_out_covers_headers_that_drip(cli):
    over, gave_up = threading.Event(), threading.Event()

    def drip(listener):
        with suppress(OSError), listener.accept()[0] as client:
            client.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
            for _ in range(1000):
                if over.wait(0.02):
                    return
                client.sendall(b"x")
            gave_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=[listener], daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        done = cli("probe", "--url", url, "--model", "m", "-y", "t.json", "--timeout", "0.2")
    over.set()
    assert done.exit_code == 2 and "no answer within 0.2 s" in done.stderr
    assert not gave_up.is_set()


@pytest.mark.slow
@pytest.mark.parametrize("status", [400, 404])
def test_no_part_of_the_query_is_shown_or_stored(serve, probe, tmp_path, status):
    def echo(seen):
        words = f"Bad {seen.path}; that is, zebra, ocelot and okapi/7"
        return error(words, status) if "pattern" in seen.tools else None

    server = serve(echo)
    server.url += "/v1?apiKey=zebra&token=ocelot&code=okapi%2F7"
    runs = (["t.json"], ["t.json", "--format", "json"], ["--learn", "l.toml"])
    shown = "".join(probe(server, *run).output for run in runs)
    stored = "".join(path.read_text() for path in tmp_path.glob("*.toml"))
    assert "apiKey=***" in shown and ("apiKey=***" in stored) == (status == 400)
    assert not any(word in shown + stored for word in ("zebra", "ocelot", "okapi"))
