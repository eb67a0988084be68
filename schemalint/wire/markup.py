"""Finds a call that a server left in the model's text, in any of the common markups."""

import re
from collections.abc import Container
from itertools import islice

from schemalint.schema.keywords import words

# A fence that is never closed runs to the end. Gemini's own fence is a markup, not an example.
_CODE = re.compile(
    r"(?ms)^[ \t]*(`{3,}|~{3,})(?!tool_code|tool_call)[^\n`]*$.*?(?:^[ \t]*\1|\Z)|(?<!`)`[^`\n]+`"
)
_OPENING = re.compile(
    r"""(?imx)
      <(?:[\w:|\uff5c]{1,12}[:|\uff5c])?[|\uff5c]?(?:tool[_\u2581]?(?:calls?|use)|function|invoke|python_tag
        |start_function_call|action_start|start_action)[\w\u2581]*
    | \[TOOL_(?:CALLS?|REQUEST)\] | \bto=(?=[\w.]) | \bdefault_api(?=[.:]) | \bfunctools(?=\[)
    | ^Action:(?=[^\n]*\n+Action\ Input:) | ^[ \t]*```tool_call
    | ^[ \t]*(?=\[?\s{0,9}\{\s{0,9}"(?:name|type|function|tool\w*|arguments)")(?P<json>)
    | \A\s*\[?(?=[\w.-]+\((?:\w+=|\)\]|\{))(?P<python>)"""
)
_WORD = re.compile(r"[A-Za-z0-9_][\w-]*(?:\.[\w-]+)*", re.ASCII)
_NAMED = re.compile(r"""["'](?:name|tool|tool_name|function)["']\s*:\s*["']([^"'\n]{1,200})["']""")
_ARGUMENTS = re.compile(
    r'"(?:arguments|parameters|args|input)"\s*:(?!\s*\{\s*"type"\s*:\s*"object")'
)
_FILLERS = words("function functions call calls tool sep begin name tool_name invoke json plugin")
_WINDOW = 2000  # characters after an opening, in which its name has to come


def called_in(text: str, names: Container[str]) -> str | None:
    """The first of `names` that the text calls, outside code blocks."""
    prose = _CODE.sub(" ", text)
    for opening in islice(_OPENING.finditer(prose), 1000):
        after = prose[opening.end() : opening.end() + _WINDOW]
        if opening["json"] is None:
            tokens = (word.removeprefix("functions.") for word in _WORD.findall(after[:400]))
            first: str = next(
                (word for word in tokens if word in names or word not in _FILLERS), ""
            )
            if first in names and (
                opening["python"] is None or prose.rstrip().endswith((")", "]"))
            ):
                return first
        if opening["json"] is None or _ARGUMENTS.search(after):
            named = (name.removeprefix("functions.") for name in _NAMED.findall(after))
            for name in named:
                if name in names:
                    return str(name)
    return None
