"""`schemalint gateway`, as a process of its own between sockets."""

import gzip
import http.client
import json
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from schemalint import limits
from tests.clients.provider import Model, Reply, json_reply, provider, sse, stream_reply
from tests.gateway.sdks import SDKS, call_in, reply_of
from tests.gateway.support import (
    ARGUMENTS,
    CHAT,
    CHAT_PATH,
    HELLO,
    NAME,
    SENT_NAME,
    TARGET,
    UNRESTORABLE,
    ask,
    calling,
    connect,
    gateway,
    start,
)
from tests.servers.programs import free_port

pytestmark = pytest.mark.slow
STREAMED = CHAT | {"stream": True}
TEXT = sse(
    {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": {"content": "Hi"}}]}
)


@pytest.fixture(scope="module")
def shared(shared_provider):
    with gateway(shared_provider.url, "-t", TARGET) as running:
        yield running
    assert "Traceback" not in "".join(running.log)


@pytest.fixture
def url(shared, mock):
    return shared.url


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("api", SDKS)
@pytest.mark.parametrize("stream", [False, True])
def test_each_sdk_changes_only_its_base_url(url, mock, api, stream):
    assert call_in(reply_of(api, SDKS[api].client(url), stream)) == (NAME, ARGUMENTS)
    assert mock.seen[0].tools[0].name == SENT_NAME


ODD_HEADERS = [("authorization", "Bearer k"), ("x-twice", "1"), ("x-twice", "2"), ("x-latin", "é"), ("accept-encoding", "br, zstd")]  # fmt: skip
ODD_REPLY = (("set-cookie", "a=1"), ("set-cookie", "b=2"), ("server", "theirs"), ("etag", "x"))


@pytest.mark.parametrize(
    ("method", "path", "body", "reply"),
    [
        ("GET", "/v1/models?a=%2f&b=+%7e&&c", None, Reply(b'{"data": [ ]}', 200, ODD_REPLY)),
        ("GET", "//v1/../a%2Fb/./{c}", None, Reply(b"", 404, ())),
        ("HEAD", "/file", None, Reply(b"12345")),
        ("OPTIONS", CHAT_PATH, None, Reply(b"", 200, (("allow", "POST"),))),
        ("DELETE", "/v1/files/1", None, Reply([b"a", b"b"])),
        ("POST", "/v1/files", b"\x00\xff" * 99_999, Reply(b"\xff")),
        ("POST", "/v1/embeddings", CHAT, Reply(b"{}")),
        ("POST", "/v1/threads/t/messages", CHAT, Reply(b"{}")),
        ("POST", CHAT_PATH, b'{ "messages" : [ ], "temperature": 1.10 }', Reply(b"{ }")),
        ("POST", CHAT_PATH, b"", Reply(b"<html>", 400, ODD_REPLY)),
        ("POST", CHAT_PATH, b"[1]", Reply(gzip.compress(b"No."), 400, (("content-encoding", "gzip"),))),
        ("POST", CHAT_PATH, json.dumps(CHAT).encode()[:-1], Reply(b"?", 500, (("content-encoding", "gzip"),))),
        ("POST", CHAT_PATH, gzip.compress(json.dumps(CHAT).encode()), Reply(b"{}")),
        ("POST", CHAT_PATH, b"[" * 9999 + b"]" * 9999, Reply(b"{}", 429, (("retry-after", "3"),))),
        ("POST", CHAT_PATH, {"messages": 1, "tools": "all"}, Reply(b"{}", 422)),
        ("POST", CHAT_PATH, {"messages": HELLO, "stream": True}, stream_reply([b": hi\r\n\r\n", b"data:{ }\n"])),
        ("POST", CHAT_PATH, {"messages": HELLO}, Reply(b"", 307, (("location", "/elsewhere"),))),
    ],
    ids=lambda value: value if type(value) is str else "",
)  # fmt: skip
def test_what_needs_no_change_passes_byte_for_byte(url, mock, method, path, body, reply):
    mock.answer = lambda seen: reply
    direct, through = (ask(base, path, body, method, ODD_HEADERS) for base in (mock.url, url))
    assert direct == through
    assert mock.seen[0] == mock.seen[1] and len(mock.seen) == 2


def test_a_reply_with_nothing_to_restore_keeps_its_bytes(url, mock):
    packed = gzip.compress(
        b'{"choices": [ {"message": {"content": "Hi"}, "finish_reason": "stop"} ]}'
    )
    mock.answer = lambda seen: Reply(packed, 200, (*ODD_REPLY, ("content-encoding", "gzip")))
    assert ask(url) == ask(mock.url)


def test_only_a_compression_that_can_be_undone_is_asked_for(url, mock):
    for offered in ("made-up, gzip;q=0.5", "made-up"):
        ask(url, headers=[("accept-encoding", offered)])
    assert [dict(seen.headers)["accept-encoding"] for seen in mock.seen] == [
        "gzip;q=0.5",
        "identity",
    ]
    mock.answer = lambda seen: Reply(b"?", 200, (("content-encoding", "made-up"),))
    assert ask(url).status == 502


def test_headers_of_the_connection_end_here(url, mock):
    own = [("connection", "upgrade, x-hop"), ("upgrade", "h2c"), ("x-hop", "1"), ("expect", "100-continue")]  # fmt: skip
    assert ask(url, headers=own).status == 200
    assert [name for name, _ in mock.seen[0].headers] == ["host", "content-length"]


def test_a_chunked_request_with_half_an_emoji_is_converted(url, mock):
    body = json.dumps(CHAT | {"messages": [{"role": "user", "content": "\ud83d"}]}).encode()
    connection = connect(url)
    connection.request("POST", CHAT_PATH, iter([body[:9], body[9:]]))
    assert NAME.encode() in connection.getresponse().read()
    [seen] = mock.seen
    assert seen.tools[0].name == SENT_NAME and seen.body["messages"][0]["content"] == "\ud83d"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ([("host", "example.test")], 403),
        ([("host", "localhost.example.test:80")], 403),
        ([("host", "example.test@localhost")], 403),
        ([("origin", "https://example.test")], 403),
        ([("origin", "null")], 403),
        ([("origin", "http://[")], 403),
        ([("connection", "Upgrade"), ("upgrade", "WebSocket")], 426),
        ([("content-length", limits.BODY_BYTES + 1)], 413),
        ([("host", "LOCALHOST:1"), ("origin", "http://localhost:3000")], 200),
        ([("host", "[::1]:1")], 200),
    ],
)
def test_what_is_refused(url, mock, headers, status):
    answered = ask(url, headers=headers)
    assert answered.status == status and bool(mock.seen) == (status == 200)
    assert status == 200 or "schemalint gateway" in answered.body["error"]["message"]


def test_a_body_that_grows_past_the_limit(url, mock):
    connection = connect(url)
    connection.request("POST", "/v1/files", iter([b"x" * 2**20] * 65))
    assert connection.getresponse().status == 413 and not mock.seen


def test_it_is_no_forward_proxy(url, mock):
    with provider(calling()) as other:
        assert ask(url, other.url + CHAT_PATH).status == 400
    assert not other.seen and not mock.seen


def test_text_streams_at_once_and_a_client_that_leaves_ends_the_upstream_request(url, mock):
    def endless():
        try:
            while True:
                yield TEXT
                time.sleep(0.02)
        finally:
            ended.set()

    ended, mock.answer = threading.Event(), lambda seen: stream_reply(endless())
    connection = start(url, body=STREAMED)
    with connection.getresponse() as response:
        assert response.read(len(TEXT)) == TEXT
    connection.close()
    assert ended.wait(10)


def test_a_client_that_leaves_before_any_reply_ends_the_request_too():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(20)
        with gateway(f"http://127.0.0.1:{silent.getsockname()[1]}/base/", "-t", TARGET) as running:
            connection = start(running.url)
            with silent.accept()[0] as upstream:
                upstream.settimeout(10)
                assert upstream.recv(99).startswith(b"POST /base/v1/chat/completions ")
                connection.close()
                while upstream.recv(9999):
                    pass


def test_a_stream_that_breaks_off_breaks_off_for_the_client(url, mock):
    def breaking():
        yield TEXT
        raise ConnectionError

    mock.answer = lambda seen: stream_reply(breaking())
    for base in (mock.url, url):
        with pytest.raises(http.client.IncompleteRead) as raised:
            ask(base, body=STREAMED)
        assert raised.value.partial == TEXT


def test_many_streams_at_once_beside_clients_that_stall(url, mock):
    def together():
        yield TEXT
        everyone.wait(30)
        yield TEXT

    everyone = threading.Barrier(120)
    mock.answer = lambda seen: stream_reply([TEXT * 999] * 99 if "big" in seen.path else together())
    not_sending = start(url, body=b"{", headers=[("content-length", 99)])
    not_reading = start(url, "/big")
    with ThreadPoolExecutor(120) as pool:
        contents = set(pool.map(lambda _: ask(url, body=STREAMED).content, range(120)))
    assert contents == {TEXT * 2}
    not_sending.close()
    not_reading.close()


def test_a_dead_upstream_gives_a_clear_502_and_no_proxy_is_asked(mock):
    dead = f"http://127.0.0.1:{free_port()}"
    with gateway(dead, "-t", TARGET, http_proxy=mock.url, no_proxy="", NO_PROXY="") as running:
        answered = ask(running.url, "/v1/messages?key=hunter2")
    assert answered.status == 502 and answered.body["type"] == "error" and not mock.seen
    assert dead in answered.body["error"]["message"]
    assert dead in running.log[0] and "hunter2" not in running.log[0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_it_after_the_streams_in_flight(mock, number):
    def slow():
        yield TEXT
        signalled.wait(20)
        yield TEXT

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", int(running.url.rpartition(":")[2]))) != 0

    signalled, mock.answer = threading.Event(), lambda seen: stream_reply(slow())
    with gateway(mock.url, "-t", TARGET) as running:
        (idle := connect(running.url)).connect()
        response = start(running.url, body=STREAMED).getresponse()
        running.process.send_signal(number)
        eventually(is_closed)
        signalled.set()
        assert response.read() == TEXT * 2 and running.process.wait(20) == 0
        idle.close()
    assert not running.log


def test_the_log_has_fields_and_no_key_message_or_value(mock):
    mock.answer = calling(UNRESTORABLE)
    request = CHAT | {"messages": [{"role": "user", "content": "private"}]}
    with gateway(mock.url, "-t", TARGET, "--format", "json") as running:
        answered = ask(running.url, f"{CHAT_PATH}?key=hunter2", request, headers=ODD_HEADERS)
    assert answered.status == 502 and NAME in answered.body["error"]["message"]
    [line] = running.log
    assert json.loads(line).items() >= {"kind": "refusal", "tool": NAME, "level": "warning"}.items()
    assert not any(word in line for word in ("private", "hunter2", "Bearer", "bug"))


def test_observe(mock):
    mock.answer = Model(target="openai")
    with gateway(mock.url, "-t", "openai", "--observe") as running:
        assert ask(running.url) == ask(mock.url) and mock.seen[0] == mock.seen[1]
    change, refusal = running.log
    assert f"info observed change: {NAME}" in change
    assert f"warning provider-refusal: {NAME}: invalid-name: status 400" in refusal


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--upstream", "localhost:8080"], "takes a URL"),
        (["--upstream", "http://[1"], "takes a URL"),
        (["--upstream", "http://me:hunter2@127.0.0.1"], "no login"),
        (["--upstream", "http://127.0.0.1/?key=hunter2"], "no login"),
        (["--upstream", "{mock}", "-t", "opnai"], "did you mean"),
        (["--upstream", "{mock}", "--port", "{taken}"], "cannot listen"),
        (["--upstream", "http://localhost:{free}", "--port", "{free}"], "own address"),
    ],
)
def test_wrong_options(cli, mock, monkeypatch, options, complaint):
    monkeypatch.setattr("schemalint.report.log.log_to_standard_error", lambda as_json: None)
    monkeypatch.setattr("uvicorn.Server", lambda config: pytest.fail("it would start"))
    ports = {"mock": mock.url, "taken": mock.server_port, "free": free_port()}
    done = cli("gateway", "-t", TARGET, *(option.format(**ports) for option in options))
    assert done.exit_code == 2 and complaint in done.stderr and "hunter2" not in done.stderr


def test_a_gemini_stream_as_one_json_list(url, mock):
    def listed(seen):
        return json_reply([json.loads(calling()(seen).content[0][6:])])

    mock.answer = listed
    declared = {"name": NAME, "parametersJsonSchema": CHAT["tools"][0]["function"]["parameters"]}
    body = {
        "contents": [{"parts": [{"text": "Hi"}]}],
        "tools": [{"functionDeclarations": [declared]}],
    }
    [chunk] = ask(url, "/v1beta/models/m:streamGenerateContent", body).body
    assert chunk["candidates"][0]["content"]["parts"][0]["functionCall"] == {
        "name": NAME,
        "args": ARGUMENTS,
    }
