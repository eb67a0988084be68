"""The whole loop with the vendors' real clients, against a server on loopback."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import anthropic
import botocore
import openai
import pytest
from botocore.model import ServiceModel
from botocore.validate import ParamValidator
from google import genai

from schemalint import Toolset
from schemalint.wire.apis import get_api
from tests.support import INTEGER, ROOT, STRING, errors, obj, tool
from tests.wire.replies import APIS, fed, question, streamed, whole

FIND = tool(obj(q=STRING, n=INTEGER), "find")
CALLS = [("c1", "find", {"q": "maps"}), ("c2", "find", {"n": "many"})]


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
    if api == "gemini-interactions":
        return client, client.interactions.create(input=messages, store=False, **common)
    generate = client.models.generate_content_stream if stream else client.models.generate_content
    return client, generate(model="m", contents=messages, config={"tools": tools})


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("api", "target"),
    [
        *(pair for pair in APIS.items() if "bedrock" not in pair),
        ("gemini-generate-content", "gemini-openapi"),
    ],
)
def test_the_loop(server, api, target, stream):
    server.api, server.calls = api, CALLS
    toolset, ran = Toolset(FIND, target, api=api), []
    messages, statuses = [question(api)], []
    for _ in range(2):
        _client, reply = ask(api, server.url, toolset.tools, messages, stream)
        turn = fed(toolset, reply).read() if stream else toolset.read(reply)
        statuses.append(turn.status)
        messages += json.loads(
            json.dumps(toolset.run(turn, lambda call: ran.append(call.arguments)))
        )
    assert ran == [{"q": "maps"}] and statuses == ["calls", "done"]
    second = server.requests[1]
    assert errors(second, target) == []
    history = json.dumps(second[get_api(api).history_key])
    assert "expected integer" in history and ("openai" in api or "c2ln" in history)


def helper_stream(api, url, tools):
    messages = [question(api)]
    if api == "anthropic-messages":
        client = anthropic.Anthropic(base_url=url, api_key="none")
        return client.messages.stream(model="m", max_tokens=9, messages=messages, tools=tools)
    client = openai.OpenAI(base_url=url, api_key="none")
    if api == "openai-responses":
        return client.responses.stream(model="m", input=messages, tools=tools)
    return client.chat.completions.stream(model="m", messages=messages, tools=tools)


@pytest.mark.parametrize("api", list(APIS)[:3])
def test_the_events_and_the_final_reply_of_a_stream_helper(server, api):
    server.api, server.calls = api, [CALLS[0], ("c2", "find", {"q": "globes"})]
    toolset = Toolset(FIND, APIS[api], api=api)
    with helper_stream(api, server.url, toolset.tools) as events:
        turn = fed(toolset, events).read()
        final = next(
            name
            for name in ("message", "response", "completion")
            if hasattr(events, f"get_final_{name}")
        )
        final = getattr(events, f"get_final_{final}")()
    expected = toolset.run(whole(api, server.calls), str)
    assert [call.arguments for call in turn.calls] == [value for *_, value in server.calls]
    assert toolset.run(turn, lambda call: "") == toolset.run(final, lambda call: "")
    assert toolset.run(turn, lambda call: "")[0] == expected[0]


def test_the_message_of_a_cut_stream_runs_nothing(server):
    api = server.api = "anthropic-messages"
    events = streamed(api, [("c1", "find", {"n": 30})])
    events[-5]["delta"]["partial_json"] = " 3"
    server.calls, server.events = [], events[:-4]
    toolset = Toolset(FIND, "anthropic")
    with helper_stream(api, server.url, toolset.tools) as stream:
        message = stream.get_final_message()
    assert message.content[-1].input == {"n": 3} and not toolset.calls(message)[0].ok


@pytest.mark.parametrize(
    ("provider", "api", "arguments"),
    [
        (
            "openai",
            "openai-responses",
            {"key": "OPS-7", "assignee": None, "set_to_null": ["assignee"]},
        ),
        ("anthropic", "anthropic-messages", {"key": "OPS-7", "assignee": None}),
        ("gemini", "gemini-generate-content", {"key": "OPS-7", "assignee": None}),
    ],
)
def test_the_example(server, provider, api, arguments):
    server.api, server.calls = api, [("c1", "update_issue", arguments)]
    assert run_python(server, "examples/agent.py", provider).startswith(
        "OPS-7: {'assignee': None}\n"
    )


def test_the_readmes_loop(server):
    server.api, server.calls = (
        "openai-responses",
        [("c1", "assign", {"key": "OPS-7", "user": None})],
    )
    run_python(
        server, "-c", (ROOT / "README.md").read_text("utf-8").split("```python")[1].split("```")[0]
    )
    assert server.requests[1]["input"][-1]["output"] == "OPS-7 is now unassigned."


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
