"""Tools and arguments for the benchmarks."""

import base64
import json
import random
from pathlib import Path

from schemalint.python.objects import read_objects

WORDS = ["query", "limit", "path", "owner", "title", "status", "labels", "filter", "since", "body"]
NOTE = {"name": "note", "parameters": {"properties": {"text": {"type": "string"}}}}


def load_tools(folder, count=3300):
    """The tools in a folder, or else generated ones, as an MCP server lists them.

    Each keeps its other fields, such as annotations and icons. No two have one name.
    """
    rng = random.Random(0)
    if folder is None:
        found = [("Does something. " * 8, _object(rng, 2), _fields(rng)) for _ in range(count)]
    else:
        tools = [tool for tool in read_objects(Path(folder)).tools if type(tool.schema) is dict]
        found = [(tool.description or "", tool.schema, tool.extras) for tool in tools]
        rng.shuffle(found)
    return [
        {"name": f"tool_{index}", "description": description, "inputSchema": schema, **fields}
        for index, (description, schema, fields) in enumerate(found)
    ]


def _fields(rng):
    """Annotations, and for one tool in thirty a light and a dark icon, as GitHub's server has."""
    fields = {"annotations": {"title": "Do something", "readOnlyHint": rng.random() < 0.5}}
    if rng.random() < 1 / 30:
        fields["icons"] = [
            {"src": _picture(rng), "mimeType": "image/png", "theme": theme}
            for theme in ("light", "dark")
        ]
    return fields


def _picture(rng):
    return f"data:image/png;base64,{base64.b64encode(rng.randbytes(600)).decode()}"


def conversation(tools, turns):
    """A Chat Completions request for each of `turns` turns, once there are 200 messages."""
    listed = [
        {
            "type": "function",
            "function": {
                "name": tool["name"],
                "description": tool["description"] or "",
                "parameters": tool["inputSchema"],
            },
        }
        for tool in tools
    ]
    messages = [{"role": "user", "content": "Sort out my issues."}]
    for number in range(100 + turns):
        tool = tools[number % len(tools)]
        text = json.dumps(arguments_for(tool["inputSchema"]))
        call = {"id": f"call_{number}", "type": "function"}
        call["function"] = {"name": tool["name"], "arguments": text}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": "A result. " * 30})
        if number >= 100:
            yield {"model": "gpt-4.1", "messages": list(messages), "tools": listed}


def chunks(words):
    """The events of a streamed call to NOTE, with a fragment for each of `words` words."""

    def chunk(reason=None, id=None, **function):
        piece = {"index": 0, "function": function} | ({"id": id, "type": "function"} if id else {})
        choice = {"index": 0, "delta": {"tool_calls": [piece]}, "finish_reason": reason}
        head = {"id": "r", "object": "chat.completion.chunk", "created": 0, "model": "m"}
        return head | {"choices": [choice]}

    first = chunk(id="c", name="note", arguments='{"text": "')
    return [first, *[chunk(arguments="word ")] * words, chunk("tool_calls", arguments='"}')]


def functions(count):
    """Typed functions with docstrings, no two alike."""
    source = '''
def find_{0}(query: str, limit: int = {0}, labels: list[str] | None = None, open: bool = True):
    """Finds issues in project {0}.

    Args:
        query: What to look for.
        limit: The most to return.
        labels: Only issues with these.
        open: Only open issues.
    """
'''
    scope = {}
    exec("".join(map(source.format, range(count))), scope)
    return [scope[f"find_{number}"] for number in range(count)]


def _object(rng, depth):
    names = rng.sample(WORDS, rng.randint(1, 6))
    return {
        "type": "object",
        "properties": {
            name: _value(rng, depth) | {"description": f"The {name}."} for name in names
        },
        "required": [name for name in names if rng.random() < 0.5],
    }


def _value(rng, depth):
    if depth and rng.random() < 0.15:
        inner = _object(rng, depth - 1)
        return rng.choice([inner, {"type": "array", "items": inner}])
    return rng.choice(
        [
            *[{"type": "string"}] * 5,
            {"type": "boolean"},
            {"type": "integer", "minimum": 1, "default": 10},
            {"type": "string", "enum": rng.sample(WORDS, 3)},
            {"type": "array", "items": {"type": "string"}},
            {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None},
        ]
    )


def arguments_for(node, root=None, depth=0):
    """A value with every property filled in. It is valid for most everyday schemas."""
    root = root or node
    if type(node) is not dict or depth > 8:
        return None
    if "$ref" in node:
        return arguments_for(
            root.get("$defs", {}).get(node["$ref"].split("/")[-1]), root, depth + 1
        )
    if "anyOf" in node or "enum" in node:
        return (
            node["enum"][0] if "enum" in node else arguments_for(node["anyOf"][0], root, depth + 1)
        )
    if node.get("type") == "object":
        declared = node.get("properties", {})
        return {name: arguments_for(child, root, depth + 1) for name, child in declared.items()}
    if node.get("type") == "array":
        return [arguments_for(node.get("items"), root, depth + 1)] * 2
    simple = {"string": "some text", "boolean": True}
    return simple.get(str(node.get("type")), node.get("minimum", 1))
