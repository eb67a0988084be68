"""Turns whatever a handler returned into a result. A success never becomes a failure here."""

import base64
import dataclasses
import inspect
import json
import logging
import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from schemalint.errors import ToolError
from schemalint.jsondata import Json, objects, pruned, section
from schemalint.schema.keywords import words
from schemalint.wire.replies import RawCall
from schemalint.wire.results import File, Result

_PLAIN_FAILURE = "The tool failed because of an internal error."
_UNSHOWN = "The tool ran, but its result cannot be shown."
_MCP_FIELDS = words("content structuredContent isError resultType _meta")
# The SDK's own names for fields, which its `model_dump()` gives by default.
_MCP_NAMES = {
    "structured_content": "structuredContent",
    "is_error": "isError",
    "result_type": "resultType",
    "mime_type": "mimeType",
    "meta": "_meta",
}
_MCP_BLOCKS = words("text image audio resource resource_link")
_TEXT_FILES = r"text/.*|.*[/+](json|xml|yaml|javascript|csv)"


def result_of(call: RawCall, output: Any, media_types: str) -> Result:
    """`media_types` is a pattern for the files that the API can carry."""
    taken = snapshot(call.name, output)
    parts = [_carried(part, media_types) for part in taken.parts]
    return msgspec.structs.replace(taken, call=call, parts=parts)


def snapshot(name: str, output: Any) -> Result:
    """The output of the tool `name` as it is now. Later changes to it do not reach the result."""
    if type(output) is Result:
        return output
    call = RawCall(None, name, None)
    if type(output) is str:
        return Result(call, [output])
    if inspect.isasyncgen(output):  # none of its code has run
        logging.getLogger("schemalint").error("the handler of %r has to return, not yield", name)
        return Result(call, [_PLAIN_FAILURE], failed=True)
    if isinstance(output, BaseException):  # only a ToolError's text is meant for the model
        text = str(output) if isinstance(output, ToolError) else _PLAIN_FAILURE
        return Result(call, [text if text.strip() else "The tool failed."], failed=True)
    try:
        mcp = _as_mcp_result(output)
        result = _from_mcp(call, mcp) if mcp else _from_value(call, output)
    except Exception:  # the tool has run, and an error would make the model run it again
        logging.getLogger("schemalint").exception("the result of %r cannot be sent", name)
        return Result(call, [_UNSHOWN])
    result.parts = list(map(_fixed, result.parts))
    return result


def _fixed(part: str | File) -> str | File:
    """Copies a file's data, which may be a buffer that its handler fills again."""
    return part if isinstance(part, str) else msgspec.structs.replace(part, data=bytes(part.data))


def _from_value(call: RawCall, output: Any) -> Result:
    items = [output] if isinstance(output, File) else output
    if not (isinstance(items, list | tuple) and any(isinstance(item, File) for item in items)):
        items = [output]
    result, values = Result(call, []), []
    for item in items:
        if isinstance(item, File):
            result.parts.append(item)
            continue
        files: list[File] = []
        value = _as_json(item, files)
        values.append(value)
        result.parts += [value if type(value) is str else _text(value), *files]
    if len(values) == 1 and type(values[0]) is not str:
        result.value = values[0]
    return result


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _as_json(value: Any, files: list[File]) -> Any:
    """The value as JSON. A file within it is moved to `files`, and its name takes its place."""
    if type(value) in (str, int, bool, type(None)):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, File):
        files.append(value)
        return repr(value)
    if isinstance(value, Mapping):
        return _as_object([[_as_json(k, files), _as_json(v, files)] for k, v in value.items()])
    if isinstance(value, list | tuple | set | frozenset):
        return [_as_json(item, files) for item in value]
    return _as_json(_plainer(value), files)


def _as_object(pairs: list[list[Any]]) -> Any:
    """They stay a list of pairs if two keys would become one, as 1 and "1" would."""
    named = {key if type(key) is str else _text(key): item for key, item in pairs}
    return named if len(named) == len(pairs) else pairs


def _plainer(value: Any) -> Any:
    if hasattr(value, "model_dump") and not isinstance(value, type):
        with suppress(ValueError):  # its own serialisers come first, where they can manage
            return value.model_dump(mode="json")
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if hasattr(value, "tolist"):  # an array, or one of its numbers
        return value.tolist()
    return msgspec.to_builtins(value, enc_hook=_last_resort)


def _last_resort(value: Any) -> Any:
    if isinstance(value, Collection | Iterator) and not isinstance(value, str):
        return list(value)
    return int(value) if isinstance(value, int) else "".join(str(value))


def _as_mcp_result(output: Any) -> Json | None:
    """A CallToolResult, as an SDK's object or as JSON, or a list of the SDK's content blocks."""
    if type(output) is dict:
        return _mcp_result_in_json(output)
    items = output if isinstance(output, list | tuple) else [output]
    if any(map(_is_mcp_block, items)) and all(type(i) is str or _is_mcp_block(i) for i in items):
        return {
            "content": [{"type": "text", "text": i} if type(i) is str else _dump(i) for i in items]
        }
    return _mcp_result_in_object(output)


def _mcp_result_in_json(output: Json) -> Json | None:
    blocks = output.get("content")
    if type(blocks) is not list or any(section(b).get("type") not in _MCP_BLOCKS for b in blocks):
        return None
    fields = _as_on_the_wire(output) | {"content": list(map(_as_on_the_wire, blocks))}
    is_result = fields.get("isError") or fields.keys() <= _MCP_FIELDS
    return fields if is_result and (blocks or len(fields) > 1) else None


def _mcp_result_in_object(output: Any) -> Json | None:
    flag = next((name for name in ("is_error", "isError") if hasattr(output, name)), None)
    if flag is None or not isinstance(getattr(output, "content", None), list):
        return None
    if hasattr(output, "model_dump") and "isError" in (dumped := _dump(output)):
        return dumped
    fields = {"content": list(map(_dump, output.content)), "isError": bool(getattr(output, flag))}
    structured = getattr(output, "structured_content", None)
    return fields if structured is None else fields | {"structuredContent": structured}


def _as_on_the_wire(fields: Json) -> Json:
    given = pruned(fields, nulls=("structuredContent",))
    named = {_MCP_NAMES.get(key, key): value for key, value in given.items()}
    return named | (
        {"resource": _as_on_the_wire(own)} if (own := section(named, "resource")) else {}
    )


def _is_mcp_block(value: Any) -> bool:
    return type(value).__module__.startswith("mcp") and getattr(value, "type", None) in _MCP_BLOCKS


def _dump(value: Any) -> Json:
    dumped: Json = value.model_dump(mode="json", by_alias=True, exclude_none=True)
    return dumped


def _from_mcp(call: RawCall, mcp: Json) -> Result:
    unfinished = mcp.get("resultType", "complete") != "complete"
    result = Result(call, [], failed=bool(mcp.get("isError")) or unfinished)
    result.mcp = _as_json(mcp, [])
    result.parts = [_mcp_part(block) for _, block in objects(mcp.get("content"))]
    if "structuredContent" in mcp and not result.text.strip():
        result.value = _as_json(mcp["structuredContent"], [])
        result.parts.insert(0, _text(result.value))
    if result.failed and not result.text.strip():
        result.parts.insert(0, "The tool failed.")
    return result


def _mcp_part(block: Json) -> str | File:
    fields = section(block, "resource") or block
    if (data := fields.get("data", fields.get("blob"))) is not None:
        media_type = fields.get("mimeType") or "application/octet-stream"
        name = str(fields.get("uri") or "").rpartition("/")[2] or None
        try:
            return File(base64.b64decode(data), media_type, name)
        except (TypeError, ValueError):
            return f"A file ({media_type}) was left out, since its data is damaged."
    return str(fields["text"]) if "text" in fields else _text(block)


def _carried(part: str | File, media_types: str) -> str | File:
    """A part as the API can carry it: a file as itself, as its text, or as a word about it."""
    if isinstance(part, str):
        return part
    if not part.data:  # no API takes an empty one
        return repr(part)
    if re.fullmatch(media_types, part.essence):
        return part
    if re.fullmatch(_TEXT_FILES, part.essence):
        return f"{part!r}\n{part.data.decode(errors='replace')}"
    logging.getLogger("schemalint").warning("this API cannot carry %r in a result", part)
    return f"{part!r} was left out, since this API cannot carry such a file."
