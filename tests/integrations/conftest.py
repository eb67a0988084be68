"""A provider on loopback that makes the calls in its script, with all telemetry off."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.wire.replies import whole

pytest.register_assert_rewrite("tests.integrations.scenario")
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
_APIS = {
    "completions": "openai-chat",
    "responses": "openai-responses",
    "messages": "anthropic-messages",
}
_ANSWER = {
    "type": "message",
    "id": "m",
    "role": "assistant",
    "status": "completed",
    "content": [{"type": "output_text", "text": "Done.", "annotations": []}],
}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        api = _APIS[self.path.partition("?")[0].rpartition("/")[2]]
        calls = [(f"c{len(server.requests)}", *server.script.pop(0))] if server.script else []
        reply = whole(api, calls) | {"id": f"r{len(server.requests)}", "model": "m"}
        if api == "openai-chat":
            reply |= {"object": "chat.completion", "created": 1}
            if calls and server.is_cut_off:
                reply["choices"][0]["finish_reason"] = "length"
            for call in reply["choices"][0]["message"].get("tool_calls", ()):
                if type(calls[0][2]) is str:  # text to send as it is
                    call["function"]["arguments"] = calls[0][2]
        elif api == "openai-responses":
            reply |= {
                "object": "response",
                "created_at": 1,
                "output": reply["output"][1:] or [_ANSWER],
            }
        else:
            reply |= {"type": "message", "usage": {"input_tokens": 1, "output_tokens": 1}}
            if not calls:
                reply |= {"content": [{"type": "text", "text": "Done."}], "stop_reason": "end_turn"}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def provider(monkeypatch):
    """Its `script` is a (name, arguments) for each turn, and its `requests` are what it was sent."""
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
