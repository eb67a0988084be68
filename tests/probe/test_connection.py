"""Where requests go, what they carry, and which answers say nothing."""

import os
import threading
import time
from email.utils import formatdate

import pytest
from anthropic import Anthropic
from google import genai
from openai import OpenAI

from schemalint.wire.endpoints import error_text
from tests.probe.mock import error, refusing
from tests.servers.programs import free_port
from tests.support import STRING, closed, schemalint_process, tool

KEY = "sk-Zq81mW0pLx7TbN4vYc2R"


@pytest.fixture(autouse=True)
def tools(write, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    write("t.json", tool(closed(code=STRING | {"pattern": "^x$"})))


HI = [{"role": "user", "content": "Hi"}]
SDKS = {
    "openai-chat": lambda url: OpenAI(base_url=url, api_key=KEY).chat.completions.create(
        model="m", messages=HI
    ),
    "openai-responses": lambda url: OpenAI(base_url=url, api_key=KEY).responses.create(
        model="m", input="Hi"
    ),
    "anthropic-messages": lambda url: Anthropic(base_url=url, api_key=KEY).messages.create(
        model="m", messages=HI, max_tokens=1
    ),
    "gemini-generate-content": lambda url: (
        client := genai.Client(api_key=KEY, http_options={"base_url": url}),
        client.models.generate_content(model="m", contents="Hi"),
    ),
}


@pytest.mark.parametrize("api", SDKS)
def test_it_goes_where_the_sdk_goes_with_the_same_key(api, serve, probe):
    server = serve()
    server.url += "/gateway/"
    SDKS[api](server.url)
    assert probe(server, "--api", api, "--key-env", "MY_KEY", "t.json").exit_code == 0
    theirs, control, ours = server.seen
    assert ours.path == theirs.path
    for name in ("authorization", "x-goog-api-key"):
        assert ours.headers[name] == theirs.headers[name]
    assert ("anthropic-version" in ours.headers) == ("anthropic-version" in theirs.headers)
    assert theirs.body.keys() <= ours.body.keys()
    assert "code" in ours.tools and "code" not in control.tools
    limits = ours.body | ours.body.get("generationConfig", {})
    assert [value for key, value in limits.items() if key.lower().endswith("tokens")] == [1]


def test_it_takes_no_key_and_no_proxy_from_the_environment_unasked(serve, probe, monkeypatch):
    server, proxy = serve(), serve()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    assert probe(server, "t.json").exit_code == 0
    assert not proxy.seen and not any(seen.headers["authorization"] for seen in server.seen)


@pytest.mark.parametrize("status", [301, 307, 308])
def test_it_follows_no_redirect(status, serve, probe):
    elsewhere = serve()
    server = serve(lambda seen: (status, [], {"Location": elsewhere.url + seen.path}))
    result = probe(server, "t.json")
    assert result.exit_code == 2 and "redirect" in result.stderr and not elsewhere.seen


@pytest.mark.parametrize(("answer", "sent"), [("n\n", 0), ("\n", 0), ("", 0), ("y\n", 2)])
def test_it_asks_first(answer, sent, serve, cli):
    server = serve()
    result = cli("probe", "--url", server.url, "--model", "m", "t.json", input=answer)
    assert "at most 50 requests" in result.stderr and server.url in result.stderr
    assert (len(server.seen), result.exit_code) == (sent, 0 if sent else 2)


SAYING_NOTHING = [
    error("Incorrect API key provided", 401),
    error("No such model", 404),
    error("Slow down", 429),
    error("Oops", 500),
    error("Overloaded", 529),
    error("Your credit balance is too low to access the API."),
    error("API key not valid. Please pass a valid API key."),
    error("The request exceeds the available context size."),
    error("Too many requests, slow down"),
    error("Upstream overloaded"),
    error("Too large", 413),
    error("The provider failed", 200),
    (200, [b"<html>Sign in</html>"], {}),
    (200, [b"\xff\xfe[[["], {}),
    (200, [b"[" * 100_000], {}),
    (200, [b"x" * 5_000_000], {}),
]


@pytest.mark.parametrize("answer", SAYING_NOTHING, ids=range(len(SAYING_NOTHING)))
@pytest.mark.parametrize("after", [0, 1, 3])
def test_trouble_at_any_time_is_no_finding(answer, after, serve, probe, waits):
    server = serve(lambda seen: answer if len(server.seen) > after else refusing("^x$")(seen))
    result = probe(server, "t.json")
    assert (result.exit_code, result.stdout) == (2, "") and "could not tell" in result.stderr


def test_a_server_that_starts_to_refuse_everything_gives_no_finding(serve, probe):
    server = serve(lambda seen: error("Account suspended.") if len(server.seen) > 1 else None)
    result = probe(server, "t.json")
    assert (result.exit_code, result.stdout) == (2, "") and "Account suspended" in result.stderr


def test_one_stray_refusal_gives_no_finding(serve, probe):
    server = serve(lambda seen: error("Hiccup.") if len(server.seen) == 2 else None)
    result = probe(server, "t.json")
    assert result.exit_code != 1 and "refuse" not in result.stdout


def test_a_quoted_property_is_not_news_of_the_account(serve, probe, write):
    write("t.json", tool(closed(context_size=STRING)))
    assert probe(serve(refusing("context_size", "Bad: context_size")), "t.json").exit_code == 1


@pytest.mark.parametrize("as_date", [False, True])
def test_it_honours_retry_after(as_date, serve, probe, waits):
    header = formatdate(time.time() + 30, usegmt=True) if as_date else "30"
    server = serve(lambda _: error("Wait", 429, Retry_After=header) if not waits else None)
    assert probe(server, "t.json").exit_code == 0
    assert waits == [pytest.approx(30, abs=10)]


def test_it_does_not_wait_for_hours(serve, probe, waits):
    server = serve(lambda _: error("Wait", 429, Retry_After="7200"))
    assert "7,200 s" in probe(server, "t.json").stderr
    assert (waits, len(server.seen)) == ([], 1)


def test_retries_count_towards_the_cap(serve, probe, waits):
    server = serve(lambda _: error("Wait", 503))
    result = probe(server, "t.json", "--max-requests", "2")
    assert result.exit_code == 2 and "--max-requests" in result.stderr and len(server.seen) == 2


@pytest.mark.parametrize("dripping", [False, True])
def test_a_slow_answer_times_out(dripping, serve, probe):
    over = threading.Event()

    def body():
        while not over.wait(0.02):
            yield b" " * dripping

    result = probe(serve(lambda _: (200, body(), {})), "t.json", "--timeout", "0.2")
    over.set()
    assert result.exit_code == 2 and "no answer within 0.2 s" in result.stderr


def test_a_terminal_shows_progress(serve):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command = ["probe", "--url", serve().url, "--model", "m", "-y", "t.json"]
    assert schemalint_process(*command, stderr=terminal).returncode == 0
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"request 2 of at most 50" in shown.read(4096)


def test_nobody_listens(cli):
    url = f"http://127.0.0.1:{free_port()}"
    result = cli("probe", "--url", url, "--model", "m", "-y", "t.json")
    assert result.exit_code == 2 and f"no answer from {url}" in result.stderr


def test_it_finds_a_token_limit_that_the_model_takes(serve, probe):
    server = serve(
        lambda seen: error("Unsupported parameter") if "max_tokens" in seen.body else None
    )
    assert probe(server, "t.json").exit_code == 0
    assert server.seen[-1].body["max_completion_tokens"] == 1


@pytest.mark.parametrize("echo", [f"Bad key {KEY}.", f"Bad key {KEY[:9]}***{KEY[-4:]}"])
@pytest.mark.parametrize("status", [400, 401])
def test_the_key_is_never_shown_or_stored(echo, status, serve, probe, tmp_path):
    server = serve(lambda seen: error(echo, status) if "pattern" in seen.tools else None)
    server.url += f"/v1?key={KEY}"
    shown = "".join(
        probe(server, "--key-env", "MY_KEY", *what).output
        for what in (["t.json"], ["--learn", "l.toml"])
    )
    stored = "".join(path.read_text() for path in tmp_path.glob("*.toml"))
    assert "Bad key ***" in shown and KEY[:8] not in shown + stored
    assert server.seen[0].path == f"/v1/chat/completions?key={KEY}"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["t.json", "--key-env", "NO_SUCH_KEY"], "NO_SUCH_KEY is not set"),
        (["t.json", "--key-env", KEY], "that --key-env names is not set"),
        (["t.json", "--key-env", "BROKEN_KEY"], "characters that no key has"),
        (["t.json", "--url", "127.0.0.1:8080"], "--url has to be"),
        (["t.json", "--url", "http://127.0.0.1:99999"], "--url has to be"),
        (["t.json", "--url", f"http://me:{KEY}@127.0.0.1"], "may not hold a password"),
        (["t.json", "-t", "bedrock"], "not bedrock-converse"),
        (["t.json", "--learn", "l.toml"], "either"),
        ([], "either"),
        (["missing.json"], "missing.json"),
        (["--learn", "l.json"], "ends in .toml"),
        (["--learn", "nowhere/l.toml"], "folder is missing"),
        (["--learn", "mine.toml"], "not from an earlier probe"),
        (["--learn", "l.toml", "-t", "mine.toml"], "one built-in target"),
    ],
)
def test_mistakes_are_named_before_anything_is_sent(
    arguments, complaint, serve, probe, write, monkeypatch
):
    monkeypatch.setenv("BROKEN_KEY", f"{KEY}\nmore")
    write("mine.toml", 'extends = "openai"\n')
    result = probe(server := serve(), *arguments)
    assert result.exit_code == 2 and complaint in result.stderr
    assert not server.seen and KEY not in result.output


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"message": "No."}},
        [{"error": {"code": 400, "message": "No."}}],
        {"error": "No."},
        {"object": "error", "message": "No."},
        {"detail": "No."},
        {"error": {"message": "Provider returned error", "metadata": {"raw": "No."}}},
    ],
)
def test_the_servers_words_are_found(body):
    assert error_text(body) == "No."


def test_the_whole_address_of_an_endpoint_serves_as_its_base(serve, probe):
    server = serve()
    server.url += "/v1/chat/completions/"
    assert probe(server, "t.json").exit_code == 0
    assert server.seen[0].path == "/v1/chat/completions"
