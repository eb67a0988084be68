"""The official Python client, through the proxy, to a server on the official SDK."""

import json

import anyio
import pytest
from mcp import Client, StdioServerParameters, types

from tests.mcp.running import KEY, PROXY, SDK_SERVER, environment, web_server


@pytest.fixture(scope="module")
def address():
    with web_server() as (address, _):
        yield address


async def give_name(context, params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def converse(client, has_handshake):
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert tools["map_draw"].annotations.read_only_hint is True
    assert tools["map_draw"].input_schema["properties"]["labels"]["type"] == "array"

    arguments = {"labels": [{"key": "Rome", "value": 3}], "region": "süd", "zoom": 2}
    text, image = (await client.call_tool("map_draw", arguments)).content
    assert json.loads(text.text) == [{"Rome": 3}, "süd", 2]
    assert (image.mime_type, len(image.data)) == ("image/png", 2_000_000)
    refused = await client.call_tool("map_draw", arguments | {"zoom": 0})
    assert refused.is_error and "zoom: expected at least 1" in refused.content[-1].text

    assert (await client.read_resource("note://one")).contents[0].text == "A note."
    prompt = await client.get_prompt("hello", {"name": "Ada"})
    assert prompt.messages[0].content.text == "Hello, Ada."

    with anyio.CancelScope() as waiting:

        async def cancel(progress, total, message):
            waiting.cancel()

        await client.call_tool("wait", {}, progress_callback=cancel)
    assert (await client.call_tool("was_cancelled", {})).structured_content == {"result": True}
    if has_handshake:  # later revisions have no requests from the server
        assert (await client.call_tool("greet", {})).content[0].text == "Ada"


@pytest.mark.parametrize(
    ("path", "mode", "version"),
    [
        (None, "auto", "2026-07-28"),
        (None, "legacy", "2025-11-25"),
        ("/mcp", "auto", "2026-07-28"),
        ("/mcp", "legacy", "2025-11-25"),
        ("/sse", "auto", "2025-11-25"),
    ],
)
def test_a_whole_conversation(address, path, mode, version):
    behind = ["--mcp-url", address + path, "--header", KEY] if path else ["--", *SDK_SERVER]
    program, *arguments = [*PROXY, "-t", "openai-strict,anthropic", *behind]
    proxy = StdioServerParameters(command=program, args=arguments, env=environment())

    async def run():
        with anyio.fail_after(60):
            async with Client(proxy, mode=mode, elicitation_callback=give_name) as client:
                assert client.protocol_version == version
                await converse(client, version < "2026")

    anyio.run(run)
