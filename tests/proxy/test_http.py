"""The connection to a server at a URL, with a server whose every move the test chooses."""

import json
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from queue import SimpleQueue
from threading import Thread

import pytest

from schemalint.mcp import http
from schemalint.mcp.connect import connect
from schemalint.mcp.server import Server

STATELESS = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}
EVENTS = {"content-type": "text/event-stream"}
JSON = {"content-type": "application/json"}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, status, body=b"", headers=JSON):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if type(body) is bytes else json.dumps(body).encode())

    def do_POST(self):
        server, self.body = self.server, self.rfile.read(int(self.headers["content-length"]))
        message = self.message = json.loads(self.body)
        method, session = message.get("method"), self.headers["mcp-session-id"]
        if session and session != server.session:
            error = {"code": -32000, "message": "No session"}
            return self.reply(server.status_for_lost, {"id": None, "error": error})
        server.taken.append(self)
        if method in server.moves:
            return server.moves[method](self)
        if method == "initialize":
            server.session = f"s{next(server.numbers)}"
            result = {"protocolVersion": server.version, "capabilities": server.capabilities}
            headers = JSON | {"mcp-session-id": server.session}
            return self.reply(200, {"id": message["id"], "result": result}, headers)
        if method and "id" in message:
            return self.reply(200, {"id": message["id"], "result": {}})
        return self.reply(202)

    def do_GET(self):
        self.server.moves.get("GET", lambda _: self.reply(405))(self)

    def do_DELETE(self):
        self.server.session = None
        self.reply(200)


class Scripted(ThreadingHTTPServer):
    session, status_for_lost, version = None, 404, "2025-11-25"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.taken, self.moves, self.capabilities = [], {}, {}
        self.numbers = count(1)  # of sessions: a late call must not find its old one again

    def methods(self):
        return [each.message.get("method") for each in self.taken]


class Client:
    def __init__(self, server):
        self.inbox = SimpleQueue()
        url = f"http://127.0.0.1:{server.server_port}/mcp"
        self.connection = connect(Server(name="s", url=url), self.inbox.put, self.inbox.put, print)

    def send(self, **message):
        self.connection.send(json.dumps(message).encode() + b"\n")

    def line(self):
        return self.inbox.get(timeout=20)

    def ask(self, method, **params):
        self.send(id=1, method=method, params=params)
        return json.loads(self.line())

    def greet(self):
        assert "result" in self.ask("initialize", capabilities={"roots": {}})
        self.send(method="notifications/initialized")
        assert "result" in self.ask("ping")

    def close(self):
        self.connection.close(5)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Scripted() as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def client(server):
    with closing(Client(server)) as client:
        yield client


@pytest.mark.parametrize("status", [404, 400])
def test_a_lost_session_is_replaced_and_the_call_runs_once(server, client, status):
    client.greet()
    client.ask("logging/setLevel", level="debug")
    for method, uri in (("subscribe", "a:1"), ("subscribe", "a:2"), ("unsubscribe", "a:1")):
        client.ask(f"resources/{method}", uri=uri)
    server.session, server.status_for_lost, server.taken = None, status, []
    assert client.ask("tools/call", name="pay") == {"id": 1, "result": {}}
    handshake, standing = server.methods()[:2], server.methods()[2:4]
    assert handshake == ["initialize", "notifications/initialized"]
    assert standing == ["logging/setLevel", "resources/subscribe"]
    greeting, _, _, subscription, call = server.taken
    assert greeting.message["params"] == {"capabilities": {"roots": {}}}
    assert subscription.message["params"] == {"uri": "a:2"}
    assert call.headers["mcp-protocol-version"] == server.version
    client.close()
    assert server.session is None


def test_calls_that_lose_the_session_together_share_the_new_one(server, client):
    server.capabilities = {"tools": {"listChanged": True}, "prompts": {}}
    client.greet()
    server.session, server.taken = None, []
    for id in range(5):
        client.send(id=id, method="tools/call")
    notice, *answers = (json.loads(client.line()) for _ in range(6))
    assert notice["method"] == "notifications/tools/list_changed"
    assert sorted(answer["id"] for answer in answers if "result" in answer) == [*range(5)]
    assert (server.methods().count("initialize"), server.methods().count("tools/call")) == (1, 5)


@pytest.mark.parametrize(
    ("move", "said"),
    [
        (lambda request: None, "may or may not have run"),
        (lambda request: request.reply(200, b": wait\n\n", EVENTS), "may or may not have run"),
        (lambda request: request.reply(200, b'{"id": 1, "res'), "may or may not have run"),
        (lambda request: request.reply(502, b"Bad"), "HTTP 502"),
        (lambda request: request.reply(400, {"error": {"code": -32602, "message": "No."}}), "No."),
        (lambda request: request.reply(404, {"error": {"code": -32002, "message": "No."}}), "No."),
        (lambda request: request.reply(404, b"No such order"), "HTTP 404"),
    ],
)
def test_a_call_that_may_have_run_is_never_repeated(server, client, move, said):
    client.greet()
    server.moves["tools/call"] = move
    answer = client.ask("tools/call", name="pay")
    assert answer["id"] == 1 and said in answer["error"]["message"]
    assert "result" in client.ask("ping")
    assert (server.methods().count("tools/call"), server.methods().count("initialize")) == (1, 1)


@pytest.mark.parametrize("status", [404, 400])
def test_a_server_that_knows_no_ping_has_not_lost_the_session(server, client, status):
    client.greet()
    server.moves["tools/call"] = lambda request: request.reply(status)
    server.moves["ping"] = lambda request: request.reply(404, {"error": {"code": -32601}})
    assert "error" in client.ask("tools/call") and server.methods().count("tools/call") == 1


def test_a_handshake_that_fails_later_costs_only_that_call(server, client):
    client.greet()
    server.session, server.moves["initialize"] = None, lambda request: request.reply(503)
    assert "Nothing was run" in client.ask("tools/call")["error"]["message"]
    server.moves.clear()
    assert "result" in client.ask("tools/call") and server.methods().count("tools/call") == 1


def test_a_server_that_comes_back_with_another_revision_ends_it(server, client):
    client.greet()
    server.session, server.version = None, "2025-03-26"
    client.send(id=1, method="tools/call")
    assert "another revision" in client.line() and "tools/call" not in server.methods()


def test_a_session_that_is_lost_while_idle_is_replaced(server, client, monkeypatch):
    def stream(request):
        is_live = request.headers["mcp-session-id"] == server.session
        text = f'retry: 5\ndata: {{"method": "{server.session}"}}\n\n'.encode()
        if is_live and server.session == "s1" and "ping" in server.methods():
            server.session = None
        request.reply(*((200, text, EVENTS) if is_live else (404,)))

    monkeypatch.setattr(http, "_RENEWAL_SECONDS", [0])
    server.moves["GET"] = stream
    client.ask("initialize")
    client.send(method="notifications/initialized")
    client.send(id=2, method="ping")
    while json.loads(client.line()).get("method", "s1") == "s1":
        pass
    assert server.methods().count("initialize") == 2


def test_an_answer_meant_for_the_last_session_does_not_reach_the_next(server, client):
    events = b'data: {"id": 0, "method": "elicitation/create"}\n\ndata: {"id": 1, "result": {}}\n\n'
    server.moves["tools/call"] = lambda request: request.reply(200, events, EVENTS)
    client.greet()
    old, _ = client.ask("tools/call"), client.line()
    server.session = None
    new, _ = client.ask("tools/call"), client.line()
    client.send(id=old["id"], result={"action": "accept"})
    client.send(id=new["id"], result={"action": "decline"})
    client.ask("ping")
    answers = [each.message for each in server.taken if "result" in each.message]
    assert answers == [{"id": 0, "result": {"action": "decline"}}]


def test_a_stream_that_breaks_is_taken_up_where_it_stopped(server, client):
    def rest(request):
        if request.headers["last-event-id"] != "e1":
            return request.reply(405)
        return request.reply(200, b'data: {"id": 1, "result": {}}\n\n', EVENTS)

    server.moves["GET"] = rest
    server.moves["tools/call"] = lambda r: r.reply(200, b"id: e1\nretry: 5\ndata:\n\n", EVENTS)
    client.greet()
    assert "result" in client.ask("tools/call") and server.methods().count("tools/call") == 1


@pytest.mark.parametrize(
    ("before", "break_", "after", "kind"),
    [
        (b"", b"", b"", "application/json"),
        (b"\xef\xbb\xbf", b"\r\n", b"\n", "Application/JSON; charset=utf-8"),
        (b"\xef\xbb\xbfdata: ", b"\r\ndata: ", b"\r\n\r\n", "text/event-stream; charset=latin-1"),
    ],
)
def test_messages_arrive_unchanged_both_ways(server, client, before, break_, after, kind):
    odd = '["\\ud83d", "é\u2028", 1e999, 1.10, -0, 12345678901234567890123]'.encode()
    start, end = b'{"id": 1,', b'"result": {"a": %s}, "own": 1}' % odd
    body = before + start + break_ + end + after
    server.moves["tools/call"] = lambda request: request.reply(200, body, {"content-type": kind})
    client.connection.send(sent := b'{"id": 1, "method": "tools/call", "params": %s}\n' % odd)
    assert client.line() == start + end + b"\n" and server.taken[0].body == sent


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_a_request_about_a_task_names_it_in_a_header(server, client, method):
    client.ask(method, taskId="task-1", _meta=STATELESS)
    headers = server.taken[0].headers
    assert (headers["mcp-method"], headers["mcp-name"]) == (method, "task-1")


def test_ids_that_differ_only_in_type_are_different_requests(server, client):
    client.send(id=5, method="ping")
    client.send(id="5", method="ping")
    assert {json.loads(client.line())["id"] for _ in range(2)} == {5, "5"}


def test_a_redirect_to_another_host_is_not_followed(server, client):
    elsewhere = {"location": f"http://localhost:{server.server_port}/mcp"}
    server.moves["ping"] = lambda request: request.reply(307, b"", elsewhere)
    assert "HTTP 307" in client.ask("ping")["error"]["message"] and len(server.taken) == 1


def test_a_cancelled_request_with_no_handshake_is_closed(server, client):
    closed = SimpleQueue()

    def wait(request):
        request.reply(200, b'data: {"method": "notifications/progress"}\n\n', EVENTS)
        with suppress(OSError):
            request.rfile.read()
        closed.put(True)

    server.moves["tools/call"] = wait
    client.ask("tools/call", _meta=STATELESS)
    client.send(method="notifications/cancelled", params={"requestId": 1})
    assert closed.get(timeout=20) and server.methods() == ["tools/call"]
