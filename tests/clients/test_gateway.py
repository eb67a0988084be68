"""Each real client completes a call through the gateway that needs a rename and a map."""

import json
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import jsonschema
import pytest

from tests.clients import harness
from tests.clients.provider import Model, Reply, provider
from tests.gateway.support import ARGUMENTS, SCHEMA, SENT_ARGUMENTS, gateway_url
from tests.servers import programs
from tests.support import obj

pytestmark = pytest.mark.slow

TARGET = str(Path(__file__).with_name("short-names.toml"))
LONG_NAME = "label_" + "an_issue_" * 8  # Gemini CLI shortens it with dots, which is refused too
TOOLS = [{"name": LONG_NAME, "description": "Labels.", "inputSchema": SCHEMA}]
THROUGH = partial(gateway_url, ["-t", TARGET])


class Strict(Model):
    """Like a model in strict mode, it can only write what fits the schema that it was sent."""

    def __call__(self, seen):
        for tool in seen.tools:
            if self.calls in tool.name:
                self.arguments = dict.fromkeys(tool.schema["properties"]) | SENT_ARGUMENTS
                jsonschema.validate(self.arguments, tool.schema)
        return super().__call__(seen)


@pytest.mark.parametrize(
    ("client", "api"),
    [
        ("codex", None),
        ("gemini-cli", None),
        ("opencode", "openai-chat"),
        ("ai-sdk", "openai-chat"),
        ("ai-sdk", "openai-responses"),
        ("ai-sdk", "anthropic-messages"),
    ],
)
def test_a_call_that_needs_a_rename_and_a_map(client, api):
    run = harness.run(client, TOOLS, Strict("label_", target=TARGET), api=api, between=THROUGH)
    assert run.status == 0 and "Done." in run.output, run.output
    assert run.calls == [(LONG_NAME, ARGUMENTS)]
    [sent] = [tool.name for tool in run.tools if "label_" in tool.name]
    assert len(sent) <= 64 and "." not in sent
    assert json.dumps(SENT_ARGUMENTS["labels"][0], separators=(",", ":")) in run.requests[-1].content.decode().replace("\\", "")  # fmt: skip


def test_the_mock_refuses_that_tool_without_the_gateway():
    run = harness.run("ai-sdk", TOOLS, Model("label_", ARGUMENTS, TARGET))
    assert not run.calls and len(run.requests) == 1 and "refuses" in run.output


@contextmanager
def before_llama_cpp(_):
    """Codex, the gateway and llama.cpp. Between the last two, the model is made to call a tool."""

    def steer(seen):
        body = seen.body | {"max_output_tokens": 4}
        if not seen.has_result:
            body = seen.body | {"tool_choice": "required"}
            body["tools"] = [tool for tool in body["tools"] if tool.get("name") == "mcp__s__ping"]
        response = httpx2.post(server.url + seen.path, json=body, timeout=120, trust_env=False)
        return Reply(response.content, response.status_code, [("content-type", response.headers["content-type"])])  # fmt: skip

    with (
        TemporaryDirectory() as home,
        programs.llama_cpp(Path(home), context=32768) as server,
        provider(steer) as steered,
        gateway_url(["-t", "llama-cpp"], steered.url) as url,
    ):
        yield url


def test_codexs_mcp_tools_reach_the_real_llama_cpp():
    programs.find("llama-server", "llama.cpp")
    tools = [{"name": "ping", "inputSchema": obj(["to"], to={"enum": ["a"]})}]
    run = harness.run("codex", tools, between=before_llama_cpp)
    assert run.calls[:1] == [("ping", {"to": "a"})], run.output
