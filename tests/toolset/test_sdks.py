"""The whole loop with the vendors' real clients, against a server on loopback."""

import gzip
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import anthropic
import botocore
import openai
import pytest
from botocore.model import ServiceModel
from botocore.validate import ParamValidator
from google import genai

from schemalint import Toolset
from schemalint.wire import WIRES
from tests.support import INTEGER, ROOT, STRING, errors, obj, tool
from tests.wire.replies import APIS, streamed, whole

FIND = tool(obj(q=STRING, n=INTEGER), "find")
CALLS = [("c1", "find", {"q": "maps"}), ("c2", "find", {"n": "many"})]


class Provider(BaseHTTPRequestHandler):
    """Makes the server's calls in its first reply, and none after that."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(body)
        api, calls = self.server.api, self.server.calls if len(self.server.requests) == 1 else []
        streaming = body.get("stream") or "stream" in self.path
        text = json.dumps(whole(api, calls))
        if streaming:
            events = streamed(api, calls)
            text = "".join(map(_event, events))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streaming else "application/json")
        self.send_header("content-length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _event(event):
    return (
        f"event: {event['type']}\n" if "type" in event else ""
    ) + f"data: {json.dumps(event)}\n\n"


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def ask(api, url, tools, messages, stream):
    common = {"model": "m", "tools": tools, "stream": stream}
    if api == "openai-chat":
        client = openai.OpenAI(base_url=url, api_key="none")
        return client, client.chat.completions.create(messages=messages, **common)
    if api == "openai-responses":
        client = openai.OpenAI(base_url=url, api_key="none")
        return client, client.responses.create(input=messages, **common)
    if api == "anthropic-messages":
        client = anthropic.Anthropic(base_url=url, api_key="none")
        return client, client.messages.create(messages=messages, max_tokens=9, **common)
    client = genai.Client(vertexai=False, api_key="none", http_options={"base_url": url})
    generate = client.models.generate_content_stream if stream else client.models.generate_content
    return client, generate(model="m", contents=messages, config={"tools": tools})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("api", "target"), [*list(APIS.items())[:4], ("gemini-generate-content", "gemini-openapi")]
)
def test_the_loop(server, api, target, stream):
    server.api, server.calls = api, CALLS
    toolset, ran = Toolset(FIND, target, api=api), []
    messages = [
        {"role": "user"} | ({"parts": [{"text": "Go"}]} if "gemini" in api else {"content": "Go"})
    ]
    for _ in range(2):
        _client, reply = ask(api, server.url, toolset.tools, messages, stream)
        if stream:
            collector = toolset.stream()
            for event in reply:
                collector.feed(event)
            reply = collector.reply()
        messages += json.loads(
            json.dumps(toolset.run(reply, lambda call: ran.append(call.arguments)))
        )
    assert ran == [{"q": "maps"}] and toolset.calls(reply) == []
    second = server.requests[1]
    assert errors(second, target) == []
    history = json.dumps(second[WIRES[api].history_key])
    assert "expected integer" in history and ("openai" in api or "c2ln" in history)


@pytest.mark.parametrize(
    ("provider", "api", "arguments"),
    [
        ("openai", "openai-chat", {"key": "OPS-7", "assignee": None, "set_to_null": ["assignee"]}),
        ("anthropic", "anthropic-messages", {"key": "OPS-7", "assignee": None}),
        ("gemini", "gemini-generate-content", {"key": "OPS-7", "assignee": None}),
    ],
)
def test_the_example(server, provider, api, arguments):
    server.api, server.calls = api, [("c1", "update_issue", arguments)]
    assert run_python(server, "examples/agent.py", provider) == "OPS-7: {'assignee': None}\n"


def test_the_readmes_loop(server):
    server.api, server.calls = "openai-chat", [("c1", "update_issue", {"key": "OPS-7"})]
    run_python(
        server, "-c", (ROOT / "README.md").read_text("utf-8").split("```python")[1].split("```")[0]
    )
    assert server.requests[1]["messages"][-1]["content"] == '{"updated":"OPS-7"}'


def run_python(server, *arguments):
    # Nothing is inherited, so that no real key or address can be used.
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    environment |= {f"{name}_API_KEY": "none" for name in ("OPENAI", "ANTHROPIC", "GOOGLE")}
    environment |= {
        f"{name}_BASE_URL": server.url for name in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI")
    }
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=environment, cwd=ROOT, text=True)


def test_bedrocks_shapes_pass_botocores_validator():
    [file] = Path(botocore.__file__).parent.glob("data/bedrock-runtime/*/service-2.json.gz")
    shape = ServiceModel(json.loads(gzip.decompress(file.read_bytes()))).shape_for(
        "ConverseRequest"
    )
    toolset = Toolset([FIND | {"description": ""}], "bedrock")
    config = {"tools": toolset.tools, "toolChoice": toolset.tool_choice(name="find")}
    for output in ("text", {"a": 1}, [1], ""):
        messages = toolset.run(whole("bedrock-converse", CALLS), lambda call, output=output: output)
        request = {"modelId": "m", "messages": messages, "toolConfig": config}
        assert ParamValidator().validate(request, shape).generate_report() == ""


def test_tools_pass_to_the_sdks_under_mypy_strict(tmp_path):
    (tmp_path / "user.py").write_text(
        """
import anthropic, openai, schemalint
from google.genai import types

toolset = schemalint.Toolset([], target="openai")
choice = toolset.tool_choice("auto")
openai.OpenAI().chat.completions.create(model="m", messages=[], tools=toolset.tools, tool_choice=choice)
openai.OpenAI().responses.create(model="m", input=toolset.run({}, {}), tools=toolset.tools)
anthropic.Anthropic().messages.create(model="m", max_tokens=1, messages=[], tools=toolset.tools)
types.GenerateContentConfig(tools=toolset.tools)
"""
    )
    # Silent, as mypy is about an installed package: a user has no stubs for our dependencies.
    options = ["--strict", "--follow-imports=silent"]
    command = [sys.executable, "-m", "mypy", *options, tmp_path / "user.py"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
