"""Tells a template or another program's dialect from a broken tool file. Neither parses."""

import re

from schemalint.errors import InputError, NotToolsError
from schemalint.sources.folders import LINES_SUFFIXES
from schemalint.sources.json_file import JsoncDocument
from schemalint.wire.envelopes import TOOL_KEYS
from schemalint.wire.requests import read_request

# Pipelines, charts and cloud templates use these keys too.
_COMMON_WORDS = frozenset(["parameters", "function"])
_DEEPEST_TOOL = 8  # columns; a chart's own schemas nest deeper than a list of tools does


def is_unrelated(text: str, name: str, bare_counts: bool) -> bool:
    lowered = name.lower()
    if lowered.endswith((".json", ".jsonc")):
        return _is_commented_settings(text, name)
    return not lowered.endswith(LINES_SUFFIXES) and not _has_tool_keys(text, bare_counts)


def _is_commented_settings(text: str, name: str) -> bool:
    """Such as tsconfig.json. Any other JSON that does not parse is reported."""
    try:
        read_request(JsoncDocument(text, name).value)
    except InputError as error:
        return isinstance(error, NotToolsError)
    return False


def _has_tool_keys(text: str, bare_counts: bool) -> bool:
    telling = "|".join(TOOL_KEYS - _COMMON_WORDS)
    if re.search(rf"""\b(?:(?:{telling})["']? *:|type["']? *: *["']?function\b)""", text):
        return True
    keys = re.findall(rf"""(?m)^([ \t-]{{0,{_DEEPEST_TOOL}}})["']?(\w+)["']? *:""", text)
    columns = {(len(indent), key) for indent, key in keys}
    if bare_counts and (0, "properties") in columns:
        return True
    # A tab, the likeliest fault, may have moved one of the two.
    return any(
        key == "parameters" and ((column, "name") in columns or "\t" in text)
        for column, key in columns
    )
