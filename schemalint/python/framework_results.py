"""What a framework's tool returns, as the text, JSON and files that a handler would return."""

import base64
import operator
from collections.abc import Callable
from typing import Any

from schemalint.jsondata import section
from schemalint.python.tool import lineage
from schemalint.wire.results import File

_TEXT_FIELDS = frozenset(["type", "text", "cache_control", "citations", "annotations", "id"])


def plain_output(output: Any) -> Any:
    if _is(output, "pydantic_ai", "ToolReturn"):  # its metadata is not for the model
        parts = [*_listed(output.return_value), *_listed(output.content or [])]
        output = parts if output.content else output.return_value
    return _with_parts(output, _part)


def plain_blocks(output: Any) -> Any:
    """For Anthropic and LangChain, where a list may be one of content blocks."""
    return _with_parts(output, _block) if type(output) is list else output


def _with_parts(output: Any, read: Callable[[Any], Any]) -> Any:
    items = _listed(output)
    parts = list(map(read, items))
    if all(map(operator.is_, parts, items)):
        return output
    return "\n".join(parts) if all(type(part) is str for part in parts) else parts


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _is(value: Any, package: str, name: str) -> bool:
    return (package, name) in lineage(type(value))


def _part(item: Any) -> Any:
    if type(item).__module__ == "builtins":
        return item
    if _is(item, "pydantic_ai", "BinaryContent"):
        return File(item.data, item.media_type)
    if _is(item, "agents", "ToolOutputText"):
        return item.text
    if _is(item, "agents", "ToolOutputImage"):
        return _from_url(item.image_url) or item
    if _is(item, "agents", "ToolOutputFileContent"):
        return _from_url(item.file_data, item.filename) or item
    return item


def _block(block: Any) -> Any:
    if type(block) is not dict:
        return block
    source = section(block, "source")
    if block.get("type") == "text" and "text" in block and block.keys() <= _TEXT_FIELDS:
        return block["text"]
    if source.get("type") == "base64":
        return File(base64.b64decode(source["data"]), source["media_type"])
    if "base64" in block and "mime_type" in block:
        return File(base64.b64decode(block["base64"]), block["mime_type"])
    return _from_url(section(block, "image_url").get("url")) or block


def _from_url(url: str | None, name: str | None = None) -> File | None:
    head, marker, data = (url or "").partition(";base64,")
    if not (marker and head.startswith("data:")):
        return None
    return File(base64.b64decode(data), head.removeprefix("data:"), name)
