"""Tells a file that has nothing to do with tools from one whose tools are faulty."""

import re
from typing import Any

from schemalint.files.folders import YAML_SUFFIXES
from schemalint.jsondata import Json, objects, section
from schemalint.schema.keywords import words
from schemalint.wire.envelopes import TOOL_KEYS, looks_like_schema
from schemalint.wire.tools import ABSENT, Declaration, Request

COMMON_WORDS = words("parameters function")  # pipelines, charts and cloud templates use them too
_API_DESCRIPTIONS = words("openapi swagger asyncapi")
_AROUND_TOOLS = words("tools functions messages contents")
_IN_ANY_TOOL = words("name description type title strict model")
_OTHER_KEYS = 3  # broken JSON with this many unrelated keys is not a cut-off tool file
_DEEPEST_TOOL = 8  # columns of indent; the schemas in a Helm chart lie deeper than tools do


def other_format(value: Any) -> str | None:
    """The name of a common format that has things like tools in it."""
    if type(value) is dict and value.keys().isdisjoint(("name", "tools")):
        return None if _API_DESCRIPTIONS.isdisjoint(value) else "an API's description"
    is_abi = any(type(e.get("inputs")) is type(e.get("outputs")) is list for _, e in objects(value))
    return "a contract's ABI" if is_abi else None


def is_object_schema(value: Json) -> bool:
    return value.get("type") in ("object", "OBJECT") or _has_schemas(section(value, "properties"))


def _has_schemas(members: Json) -> bool:
    return any(type(member) is dict for member in members.values())


def is_unmistakable(request: Request) -> bool:
    """Whether it surely holds tools. Many other files have names and descriptions too."""
    if request.api or request.outputs or any(map(_is_unmistakable_tool, request.tools)):
        return True
    # Data sets hold conversations too, with roles of their own.
    messages = objects(section(request.body).get("messages"))
    return any(request.model or _uses_tools(message) for _, message in messages)


def _uses_tools(message: Json) -> bool:
    kinds = [block.get("type") for _, block in objects(message.get("content"))]
    return any(str(word).startswith("tool") for word in (*message, message.get("role"), *kinds))


def _is_unmistakable_tool(tool: Declaration) -> bool:
    schema = tool.schema
    if type(schema) is str:  # a mistake, unless these are the labels of a user interface
        return "{" in schema or not str(tool.name).istitle()
    if schema is ABSENT:  # logs and cloud settings have a "function" too, with other fields
        return bool(tool.api and (tool.description or (tool.name and not tool.extras)))
    if tool.api or tool.description:
        return True
    return type(schema) is dict and (
        not schema or looks_like_schema(schema) or _has_schemas(schema)
    )


def shows_no_tools(text: str, name: str, bare_counts: bool) -> bool:
    """Whether a text that does not parse is something else, such as a template or a log."""
    if _has_marks(text):
        return False
    if name.lower().endswith((*YAML_SUFFIXES, ".json5")):
        return not _is_laid_out_as_tool(text, bare_counts)
    keys = set(re.findall(r"""([\w$]{1,40})["']\s*:""", text))
    signs = _AROUND_TOOLS | TOOL_KEYS | (words("properties") if bare_counts else frozenset())
    return keys.isdisjoint(signs) and len(keys - _IN_ANY_TOOL) >= _OTHER_KEYS


def is_encoded_tools(text: str) -> bool:
    """Of a string that is a file's whole value, as `json.dump` of JSON text leaves it."""
    return text.lstrip().startswith(("{", "[")) and _has_marks(text)


def _has_marks(text: str) -> bool:
    telling = "|".join(TOOL_KEYS - COMMON_WORDS)
    marks = (
        rf"""\b(?:{telling})["']?\s*:""",
        r"""\btype["']?\s*: *["']?function\b""",
        r"""\bparameters["']?\s*:\s*(?:\{\s*)?["']?(?:type["']?\s*: *["']?object|properties)\b""",
    )
    return any(re.search(mark, text) for mark in marks)


def _is_laid_out_as_tool(text: str, bare_counts: bool) -> bool:
    keys = re.findall(rf"""(?m)^([ \t-]{{0,{_DEEPEST_TOOL}}})["']?(\w+)["']?\s*:""", text)
    columns = {(len(indent), key) for indent, key in keys}
    if bare_counts and (0, "properties") in columns:
        return True
    # A tool has "name", "description" and "parameters" in one column, unless a stray tab moved one.
    return any(
        key == "parameters"
        and ({(column, "name"), (column, "description")} <= columns or "\t" in text)
        for column, key in columns
    )
