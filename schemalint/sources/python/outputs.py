"""What a framework's tool returns, as the text, JSON and files that a handler would return."""

import base64
from typing import Any

from schemalint.jsondata import section
from schemalint.sources.python import lineage
from schemalint.wire.results import File


def plain_output(output: Any) -> Any:
    if _is(output, "pydantic_ai", "ToolReturn"):  # its metadata is not for the model
        parts = [*_listed(output.return_value), *_listed(output.content or [])]
        output = parts if output.content else output.return_value
    parts = [_part(item) for item in _listed(output)]
    if all(part is item for part, item in zip(parts, _listed(output), strict=True)):
        return output
    return "\n".join(parts) if all(type(part) is str for part in parts) else parts


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _is(value: Any, package: str, *names: str) -> bool:
    return any(home == package and name in names for home, name in lineage(type(value)))


def _part(item: Any) -> Any:
    if _is(item, "pydantic_ai", "BinaryContent"):
        return File(item.data, item.media_type)
    if _is(item, "agents", "ToolOutputText"):
        return item.text
    if _is(item, "agents", "ToolOutputImage"):
        return _from_url(item.image_url) or item
    if _is(item, "agents", "ToolOutputFileContent"):
        return _from_url(item.file_data, item.filename) or item
    return item


def plain_blocks(output: Any) -> Any:
    """For Anthropic and LangChain, where a list is one of content blocks."""
    if type(output) is not list:
        return output
    parts = [_block(item) if type(item) is dict else item for item in output]
    return "\n".join(parts) if parts and all(type(part) is str for part in parts) else parts


def _block(block: dict[str, Any]) -> Any:
    source = section(block, "source")
    if block.get("type") == "text" and "text" in block:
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
