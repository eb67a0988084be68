"""A provider on loopback that makes the calls in its script, with all telemetry off."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.integrations import apis

pytest.register_assert_rewrite("tests.integrations.scenario", "tests.integrations.same_app")
# Before any framework is imported.
os.environ |= {
    "DO_NOT_TRACK": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_OFFLINE_MODE": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
_APIS = {"completions": apis.Chat, "responses": apis.Responses, "messages": apis.Messages}


def _framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request)
        api = _APIS[self.path.partition("?")[0].rpartition("/")[2]]
        turn = server.script.pop(0) if server.script else None
        first, *others = turn if type(turn) is list else [turn]
        id = f"c{len(server.requests)}"
        reply = api.whole(first and (id, *first), server.is_cut_off)
        reply |= {"id": f"r{len(server.requests)}", "model": "m"}
        for index, call in enumerate(others):
            api.add_call(reply, (f"{id}_{index}", *call))
        kind, body = "application/json", json.dumps(reply)
        if request.get("stream"):
            kind, body = "text/event-stream", "".join(map(_framed, api.events(reply)))
        self.send_response(200)
        self.send_header("content-type", kind)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(monkeypatch):
    """Its `script` has a (name, arguments), or for Chat a list of them, for each turn.

    Its `requests` are what it was sent.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.requests, server.script, server.is_cut_off = [], [], False
        url = f"http://127.0.0.1:{server.server_port}"
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.setenv(name, "127.0.0.1")
        for vendor in ("OPENAI", "ANTHROPIC"):
            monkeypatch.setenv(f"{vendor}_API_KEY", "none")
            monkeypatch.setenv(f"{vendor}_BASE_URL", url)
            monkeypatch.setenv(f"{vendor}_API_BASE", url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
