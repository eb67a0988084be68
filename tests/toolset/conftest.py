"""A provider on loopback, for the vendors' real clients to talk to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.wire.replies import streamed, whole


class Provider(BaseHTTPRequestHandler):
    """Makes the server's calls in its first reply, and none after that."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        api, calls = self.server.api, self.server.calls if len(self.server.requests) == 1 else []
        streaming = body.get("stream") or "stream" in self.path
        text = json.dumps(self.server.reply or whole(api, calls))
        if streaming:
            events = self.server.events or streamed(api, calls)
            text = "".join(map(_event, events))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streaming else "application/json")
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _event(event):
    kind = event.get("type") or event.get("event_type")
    return (f"event: {kind}\n" if kind else "") + f"data: {json.dumps(event)}\n\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.reply, server.events, server.requests = None, None, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
