"""What handlers return, in each API's form."""

import dataclasses
import datetime
import decimal
import enum
import json
from pathlib import PurePosixPath

import pytest
from mcp import types
from pydantic import BaseModel, ConfigDict

import schemalint
from schemalint import File, Image, Toolset
from tests.support import obj, tool
from tests.wire.replies import APIS, toolset_for, whole

ACT, PNG = tool(obj()), Image(b"\x89PNG", "image/png")
BASE64 = "iVBORw=="


def answer(api, output):
    toolset = toolset_for(api, ACT)
    return toolset.results([(toolset.calls(whole(api, [("c1", "act", {})]))[0], output)])


@dataclasses.dataclass
class Saved:
    path: PurePosixPath


class Opaque:
    def __str__(self):
        return "opaque"


class Holder(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)
    held: Opaque


@pytest.mark.parametrize(
    ("output", "text"),
    [
        (PurePosixPath("a/b"), "a/b"),
        ({"mean": float("nan"), 1: {2}, (1, 2): None}, '{"mean":"NaN","1":[2],"[1,2]":null}'),
        (Saved(PurePosixPath("a")), '{"path":"a"}'),
        ([datetime.date(2027, 1, 2), decimal.Decimal("1.50"), b"hi"], '["2027-01-02","1.50","aGk="]'),
        (enum.Enum("Size", {"BIG": "big"}).BIG, "big"),
        (Holder(held=Opaque()), '{"held":"opaque"}'),
        ((n for n in range(2)), "[0,1]"),
        (File(b"a,b", "text/csv", "t.csv"), "<t.csv: text/csv, 3 bytes>\na,b"),
        (File(b"PK", "application/zip"), "<file: application/zip, 2 bytes> was left out, since this API cannot carry such a file."),
    ],
)  # fmt: skip
def test_a_success_stays_one_whatever_it_returns(output, text):
    [result] = answer("anthropic-messages", output)[0]["content"]
    assert result == {"type": "tool_result", "tool_use_id": "c1", "content": text}


def test_a_result_that_holds_itself_is_still_a_success():
    (loop := []).append(loop)
    [result] = answer("anthropic-messages", loop)[0]["content"]
    assert "is_error" not in result and "The tool ran" in result["content"]


@pytest.mark.parametrize(
    ("api", "block"),
    [
        ("openai-chat", {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{BASE64}"}}),
        ("openai-responses", {"type": "input_image", "image_url": f"data:image/png;base64,{BASE64}"}),
        ("anthropic-messages", {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": BASE64}}),
        ("gemini-generate-content", {"inlineData": {"mimeType": "image/png", "data": BASE64}}),
        ("bedrock-converse", {"image": {"format": "png", "source": {"bytes": b"\x89PNG"}}}),
        ("gemini-interactions", {"type": "image", "data": BASE64, "mime_type": "image/png"}),
    ],
)  # fmt: skip
def test_a_picture_goes_in_the_apis_own_form(api, block):
    shown = types.ImageContent(type="image", data=BASE64, mime_type="image/png")
    for output in (PNG, ["Look:", PNG], types.CallToolResult(content=[shown]), [shown]):
        assert repr(block) in repr(answer(api, output))


@pytest.mark.parametrize("api", APIS)
def test_a_failed_mcp_result_stays_failed(api):
    failed = types.CallToolResult(
        content=[types.TextContent(type="text", text="No.")], is_error=True
    )
    expected = answer(api, schemalint.ToolError("No."))
    assert (
        answer(api, failed)
        == answer(api, json.loads(failed.model_dump_json(by_alias=True)))
        == expected
    )


def test_a_picture_follows_a_word_of_the_models_where_the_provider_wants_one():
    toolset, reply = Toolset(ACT, "mistral"), whole("openai-chat", [("c1", "act", {})])
    messages = toolset.run(reply, lambda call: PNG)
    assert [message["role"] for message in messages] == ["assistant", "tool", "assistant", "user"]
    assert schemalint.lint({"model": "m", "messages": messages}, "mistral") == []
    assert len(toolset.run(reply, lambda call: "text")) == 2


def mcp_result(output, declared=None, meta=None):
    toolset = Toolset({"name": "act", "inputSchema": obj()} | (declared or {}), "mcp")
    request = {"id": 1, "method": "tools/call", "params": {"name": "act"} | (meta or {})}
    return toolset.run(request, lambda call: output)[0]["result"]


@pytest.mark.parametrize("value", [[1], 2, None, "text"])
def test_structured_content_is_of_any_type_where_the_client_can_take_it(value):
    assert mcp_result(value, {"outputSchema": {}})["structuredContent"] == value
    assert "structuredContent" not in mcp_result(value)
    current = {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}
    assert ("structuredContent" in mcp_result(value, meta=current)) == (value != "text")


def test_an_mcp_result_passes_through_to_an_mcp_client():
    link = {"type": "resource_link", "uri": "file:///a", "name": "a"}
    result = {
        "resultType": "complete",
        "content": [link],
        "structuredContent": [1],
        "isError": False,
    }
    assert mcp_result(types.CallToolResult.model_validate(result)) == result
    types.CallToolResult.model_validate(mcp_result([PNG, File(b"%PDF", "application/pdf")]))


def test_a_handler_that_returns_a_coroutine_is_the_callers_mistake():
    async def act():
        return "done"

    with pytest.raises(schemalint.UsageError, match="arun"):
        toolset_for("openai-chat", ACT).run(
            whole("openai-chat", [("c1", "act", {})]), {"act": lambda: act()}
        )


def test_a_file_takes_bytes():
    with pytest.raises(schemalint.UsageError, match="bytes"):
        Image(BASE64, "image/png")


FAILED = types.CallToolResult(content=[types.TextContent(type="text", text="No.")], is_error=True)
DAMAGED = types.ImageContent(type="image", data="a", mime_type="image/png")


async def yielding():
    yield "never"


@pytest.mark.parametrize(
    "output",
    [
        FAILED.model_dump(),
        FAILED.model_dump(by_alias=True) | {"duration": 3},
        types.CallToolResult(content=[DAMAGED], is_error=True),
        yielding(),
    ],
)
def test_a_failure_stays_one_in_any_form(output):
    assert answer("anthropic-messages", output)[0]["content"][0]["is_error"]


def test_a_picture_goes_as_what_it_is():
    def content(output):
        return answer("anthropic-messages", output)[0]["content"][0]["content"]

    assert content(Image(b"\xff\xd8\xff", "image/png"))[0]["source"]["media_type"] == "image/jpeg"
    assert content(Image(b"", "image/png")) == "<file: image/png, 0 bytes>"
    block = types.ImageContent(type="image", data=BASE64, mime_type="image/png")
    assert content(["Look.", block]) == content(["Look.", PNG])
