"""A provider on 127.0.0.1 that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import schemalint

REPLIES = {
    "/chat/completions": {"choices": [{"message": {"content": "O"}, "finish_reason": "length"}]},
    "/responses": {"output": [], "status": "incomplete", "error": None},
    "/messages": {"role": "assistant", "content": [], "stop_reason": "max_tokens"},
    ":rawPredict": {"role": "assistant", "content": [], "stop_reason": "max_tokens"},
    ":generateContent": {"candidates": [{"finishReason": "MAX_TOKENS"}]},
}


class Seen(NamedTuple):
    path: str
    headers: Any
    body: dict

    @property
    def tools(self):
        return json.dumps(self.body["tools"])


def error(message, status=400, **headers):
    return status, {"error": {"message": message}}, headers


def refusing(text, message="Not supported."):
    return lambda seen: error(message) if text in seen.tools else None


def enforcing(target):
    def judge(seen):
        findings = schemalint.lint(seen.body["tools"], target)
        return next((error(f.message) for f in findings if f.severity == "error"), None)

    return judge


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append(seen := Seen(self.path, self.headers, body))
        reply = next(r for end, r in REPLIES.items() if self.path.split("?")[0].endswith(end))
        status, content, headers = self.server.judge(seen) or (200, reply, {})
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            chunks = [json.dumps(content).encode()] if type(content) is dict else content
            for chunk in chunks:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass


@contextmanager
def provider(judge=lambda seen: None):
    """`judge` gives a request's status, body and headers, or None for the API's usual reply."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.judge, server.seen, server.url = judge, [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
