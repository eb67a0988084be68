"""What every framework is put through: a map, omitted fields, a renamed tool and an invalid call."""

import json

from tests.support import errors

NAME, SENT_NAME = "issues.label", "issues_label"
VALID = {"labels": [{"key": "bug", "value": 2}], "limit": None, "note": None}
INVALID = VALID | {"labels": [{"key": "bug", "value": 1}, {"key": "bug", "value": 2}]}
SCRIPT = [(SENT_NAME, INVALID), (SENT_NAME, VALID)]
RESTORED = {"labels": {"bug": 2}}


def check_requests(requests):
    assert len(requests) == 3
    for request in requests:
        assert errors(request, "openai-strict") == []
        [tool] = request["tools"]
        tool = tool.get("function", tool)
        assert (tool["name"], tool["strict"]) == (SENT_NAME, True)
        assert list(tool["parameters"]["properties"]) == list(VALID)
    history = requests[-1].get("messages") or requests[-1]["input"]
    calls = [call["function"] for item in history for call in item.get("tool_calls") or ()]
    calls += [item for item in history if item.get("type") == "function_call"]
    assert [(call["name"], json.loads(call["arguments"])) for call in calls] == SCRIPT
    assert f"{SENT_NAME} was not run" in json.dumps(history) and "labelled" in json.dumps(history)
