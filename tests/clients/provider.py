"""A provider on 127.0.0.1 that records its requests, and a scripted model to answer them."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import schemalint
from tests.integrations.apis import Chat, Messages, Responses

CALL_ID = "call00001"  # nine letters and digits, which every target takes
_API_BY_PATH = {
    "/chat/completions": "openai-chat",
    "/responses": "openai-responses",
    "/messages|[rR]awPredict|/invoke": "anthropic-messages",
    "[gG]enerateContent": "gemini-generate-content",
    "/interactions": "gemini-interactions",
}
_SCHEMA_KEYS = ("parameters", "parametersJsonSchema", "parameters_json_schema", "input_schema")


class Declared(NamedTuple):
    name: str
    schema: Any
    description: str | None
    namespace: str | None


class Seen(NamedTuple):
    """A request, as the provider got it."""

    method: str
    path: str
    headers: list  # of pairs, with names in lower case
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)

    @property
    def api(self):
        return next((api for end, api in _API_BY_PATH.items() if re.search(end, self.path)), None)

    @property
    def is_streamed(self):
        return "streamGenerateContent" in self.path or bool(self.body.get("stream"))

    @property
    def tools(self):
        """The function tools, out of any envelope."""
        return list(_declared(self.body.get("tools") or [])) if self.content else []

    @property
    def has_result(self):
        marks = (
            rb'"(tool_call_id|function_call_output|tool_result|functionResponse|function_result)"'
        )
        return bool(re.search(marks, self.content))


def _declared(entries, namespace=None):
    for entry in entries:
        fields = entry.get("function", entry)
        if "functionDeclarations" in entry:
            yield from _declared(entry["functionDeclarations"])
        elif entry.get("type") == "namespace":
            yield from _declared(entry["tools"], entry["name"])
        elif "name" in fields:
            schema = next((fields[key] for key in _SCHEMA_KEYS if key in fields), None)
            yield Declared(fields["name"], schema, fields.get("description"), namespace)


class Reply(NamedTuple):
    content: Any  # bytes, or an iterable of them to send in chunks
    status: int = 200
    headers: tuple = (("content-type", "application/json"),)


def json_reply(value, status=200):
    return Reply(json.dumps(value).encode(), status)


def sse(event):
    name = event.get("type") or event.get("event_type")
    return (f"event: {name}\n" if name else "").encode() + b"data: %s\n\n" % json.dumps(
        event
    ).encode()


def stream_reply(chunks):
    return Reply(chunks, headers=(("content-type", "text/event-stream"),))


def reply_to(seen, name=None, arguments=None, namespace=None, text="Done."):
    """A call, or else a text, in the form that the request asks for."""
    if seen.api == "gemini-generate-content":
        part = {"functionCall": {"name": name, "args": arguments}} if name else {"text": text}
        content = {"role": "model", "parts": [part | {"thoughtSignature": "c2ln"}]}
        whole = {"candidates": [{"content": content, "finishReason": "STOP"}]}
        events = [whole]
    elif seen.api == "gemini-interactions":
        whole, events = _interaction(name, arguments, text)
    else:
        form = {"openai-chat": Chat, "openai-responses": Responses}.get(seen.api, Messages)
        whole = form.whole(name and (CALL_ID, name, arguments), False) | {"id": "r", "model": "m"}
        whole = json.loads(json.dumps(whole).replace('"Done."', json.dumps(text)))
        if form is Responses:
            whole["usage"] = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
            whole["output"][0] |= {"namespace": namespace} if namespace else {}
        events = form.events(whole)
    if not seen.is_streamed:
        return json_reply(whole)
    ending = [b"data: [DONE]\n\n"] if seen.api == "openai-chat" else []
    return stream_reply([*map(sse, events), *ending])


def _interaction(name, arguments, text):
    if name:
        step = {"type": "function_call", "id": CALL_ID, "name": name, "arguments": arguments}
        start = step | {"arguments": {}}
        delta = {"type": "arguments_delta", "arguments": json.dumps(arguments)}
    else:
        delta = {"type": "text", "text": text}
        step, start = {"type": "model_output", "content": [delta]}, {"type": "model_output"}
    end = {"id": "i", "status": "requires_action" if name else "completed"}
    return end | {"steps": [step]}, [
        {"event_type": "interaction.created", "interaction": end | {"status": "in_progress"}},
        {"event_type": "step.start", "index": 0, "step": start},
        {"event_type": "step.delta", "index": 0, "delta": delta},
        {"event_type": "step.stop", "index": 0},
        {"event_type": "interaction.completed", "interaction": end},
    ]


@dataclass
class Model:
    """Calls the first tool whose name matches the pattern `calls`, once, and then says "Done."."""

    calls: str | None = None
    arguments: Any = field(default_factory=dict)
    target: str | None = None  # a request that it has errors for gets a 400

    def __call__(self, seen):
        if seen.method != "POST" or seen.api is None:
            return json_reply({"error": {"message": "Not found."}}, 404)
        if self.target and seen.tools:
            findings = schemalint.lint(seen.body, self.target, api=seen.api)
            if errors := [f.message for f in findings if f.severity == "error"]:
                return json_reply({"error": {"message": errors[0], "code": 400}}, 400)
        matching = [tool for tool in seen.tools if self.calls and re.search(self.calls, tool.name)]
        if seen.has_result or not matching:
            return reply_to(seen)
        return reply_to(seen, matching[0].name, self.arguments, matching[0].namespace)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        headers = [(name.lower(), value) for name, value in self.headers.items()]
        self.server.seen.append(seen := Seen(self.command, self.path, headers, self._content()))
        content, status, headers = self.server.answer(seen)
        is_whole = type(content) is bytes
        framing = ("content-length", len(content)) if is_whole else ("transfer-encoding", "chunked")
        self.send_response_only(status)
        for name, value in (*headers, framing):
            self.send_header(name, value)
        self.end_headers()
        if not is_whole:
            for chunk in filter(None, content):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if self.command != "HEAD":
            self.wfile.write(content if is_whole else b"0\r\n\r\n")

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = do_OPTIONS = answer

    def _content(self):
        if "chunked" not in self.headers.get("transfer-encoding", ""):
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def handle(self):
        with suppress(ConnectionError):  # a client may leave at any time
            super().handle()


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def provider(answer):
    """A server with a `url`, and the requests that it has `seen`. `answer` gives each `Reply`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.seen = answer, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
