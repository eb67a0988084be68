"""Runs one call, in the shortest reply that there is."""

import asyncio

from schemalint import Toolset


def reply(name, arguments):
    call = {"type": "tool_use", "id": "t1", "name": name, "input": arguments}
    return {"role": "assistant", "stop_reason": "tool_use", "content": [call]}


def result(tools, name, arguments, handlers=None, *, asynchronous=False, **options):
    """The result's text, after "error: " if it is a failure."""
    toolset = Toolset(tools, "anthropic", **options)
    if asynchronous:
        messages = asyncio.run(toolset.arun(reply(name, arguments), handlers))
    else:
        messages = toolset.run(reply(name, arguments), handlers)
    [block] = messages[1]["content"]
    text = block["content"]
    text = text if type(text) is str else "".join(part["text"] for part in text)
    return "error: " * block.get("is_error", False) + text


def received(tool, arguments, **options):
    """The keywords that a handler gets."""
    toolset, got = Toolset(tool, "anthropic", **options), []
    name = toolset.tools[0]["name"]
    toolset.run(reply(name, arguments), {name: lambda **values: got.append(values)})
    return got[0] if got else None


def declared(tool):
    [entry] = Toolset(tool, "anthropic").tools
    return entry
