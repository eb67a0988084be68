"""Tells a file that has nothing to do with tools from one whose tools could not be read."""

import re

from schemalint.errors import InputError, NotToolsError
from schemalint.jsondata import Json, escape, section
from schemalint.sources.document import Document
from schemalint.sources.folders import LINES_SUFFIXES
from schemalint.sources.json_file import JsoncDocument
from schemalint.wire.envelopes import TOOL_KEYS
from schemalint.wire.requests import read_requests

# Pipelines, charts and cloud templates use these keys too.
_COMMON_WORDS = frozenset(["parameters", "function"])
_DEEPEST_TOOL = 8  # columns; a chart's own schemas nest deeper than a list of tools does


def unread_tool(document: Document) -> str | None:
    """The path of a tool in a document that is not a tool, a list of them or a request."""
    if type(document.value) not in (dict, list) or not any(k in document.text for k in TOOL_KEYS):
        return None
    pending = [(document.value, "")]
    for value, path in pending:
        if type(value) is dict and _is_tool(value):
            return path
        members = value.items() if type(value) is dict else enumerate(value)
        pending += [(v, f"{path}/{escape(str(k))}") for k, v in members if type(v) in (dict, list)]
    return None


def _is_tool(value: Json) -> bool:
    schemas = (section(value, key, "json") or section(value, key) for key in TOOL_KEYS)
    return str in (type(value.get("name")), type(value.get("description"))) and any(
        schema.get("type") in ("object", "OBJECT") or section(schema, "properties")
        for schema in schemas
    )


def is_unrelated(text: str, name: str, bare_counts: bool) -> bool:
    """Of a text that does not parse: whether it is a template or another program's dialect."""
    lowered = name.lower()
    if lowered.endswith((".json", ".jsonc")):
        return _is_commented_settings(text, name)
    return not lowered.endswith(LINES_SUFFIXES) and not _has_tool_keys(text, bare_counts)


def _is_commented_settings(text: str, name: str) -> bool:
    """Such as tsconfig.json. Any other JSON that does not parse is reported."""
    try:
        read_requests((document := JsoncDocument(text, name)).value)
    except NotToolsError:
        return unread_tool(document) is None
    except InputError:
        pass
    return False


def _has_tool_keys(text: str, bare_counts: bool) -> bool:
    telling = "|".join(TOOL_KEYS - _COMMON_WORDS)
    marks = (
        rf"""\b(?:{telling})["']?\s*:""",
        r"""\btype["']?\s*: *["']?function\b""",
        r"""\bparameters["']?\s*: *\{\s*["']?(?:type|properties)\b""",
    )
    if any(re.search(mark, text) for mark in marks):
        return True
    keys = re.findall(rf"""(?m)^([ \t-]{{0,{_DEEPEST_TOOL}}})["']?(\w+)["']?\s*:""", text)
    columns = {(len(indent), key) for indent, key in keys}
    if bare_counts and (0, "properties") in columns:
        return True
    # A tab, the likeliest fault, may have moved one of the two.
    return any(
        key == "parameters" and ((column, "name") in columns or "\t" in text)
        for column, key in columns
    )
