"""Past calls, held against real servers."""

import pytest

from tests.servers.programs import chat_tool
from tests.support import errors, obj

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("target", ["llama-cpp", "ollama"])
@pytest.mark.parametrize(("arguments", "refused"), [('{"q": ', True), ("", True), ("{}", False)])
def test_arguments_that_are_not_json(target, arguments, refused, request):
    call = {"id": "c1", "type": "function", "function": {"name": "act", "arguments": arguments}}
    messages = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "Done"},
    ]
    body = {"model": "tiny", "messages": messages, "max_tokens": 1, "tools": [chat_tool(obj())]}
    server = request.getfixturevalue(target.replace("-", "_"))
    answer = server.client.post("/v1/chat/completions", json=body)
    assert answer.is_error == bool(errors(body, target)) == refused
