"""Reads text that is nearly JSON, where it has only one reading.

The lenient parsers on PyPI complete truncated text, or drop the backslash of an unknown escape,
so this one only respells tokens and leaves the parsing to the strict parser.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from schemalint import jsondata, limits
from schemalint.arguments.prose import is_prose

_TOKEN = re.compile(
    r"""(?sx) (?P<space>\s+) | (?P<escaped>\\[nrt]) | (?P<double>"[^"\\]*+(?:\\.[^"\\]*+)*+")
    | (?P<single>'[^'\\]*+(?:\\.[^'\\]*+)*+') | (?P<word>[\w$.+-]+) | (?P<mark>.)"""
).match
_LEAD = re.compile(
    r"""[\s\ufeff]*+(?:(?P<words>[^{}\[\]`]*+)(?P<fence>```)[\w-]*+\s*+)?(?=[{\[])"""
).match
_NEXT_VALUE = re.compile(r"\s*+(?=[{\[])").match
DROPPED_BEFORE = "dropped the text before the value"
DROPPED_AFTER = "dropped the text after the value"
_PYTHON = {"True": "true", "False": "false", "None": "null"}


def read(text: str, names: Iterable[str]) -> tuple[Any, list[str]]:
    """The whole arguments, and what had to be repaired. Raises ValueError.

    Text round them is dropped only if it is prose that mentions none of the properties in `names`.
    """
    if text.strip() in _PYTHON:
        return read_field(text)
    repairs: dict[str, None] = {}
    before, values, after = _split(text, repairs)
    if before:
        if not is_prose(re.sub("[:\uff1a]$", ".", before), names):
            raise ValueError("the text before the value may belong to it")
        repairs[DROPPED_BEFORE] = None
    if after:
        if not _may_drop_after(after, values, names):
            raise ValueError("the text after the value may belong to it")
        repairs[DROPPED_AFTER] = None
    filled = [value for value in values if value != {}] or values
    if not all(jsondata.same(value, filled[0]) for value in filled):
        raise ValueError("there are several different values")
    if len(values) > 1:
        repairs["dropped an empty or repeated object"] = None
    return filled[0], list(repairs) or ["dropped stray white space"]


def _may_drop_after(text: str, values: list[Any], names: Iterable[str]) -> bool:
    # A stray quote shows that a string ended too early, unless there is no string.
    is_leftover = not text.replace("}", "").strip() or (text == '""' and values == [{}])
    return is_leftover or (text[0].isspace() and is_prose(text, names))


def read_field(text: str) -> tuple[Any, list[str]]:
    """The value that a string spells, with nothing round it dropped. Raises ValueError."""
    if text.strip() in _PYTHON:
        return json.loads(_PYTHON[text.strip()]), ["read a Python literal"]
    repairs: dict[str, None] = {}
    before, values, after = _split(text, repairs)
    if before or after or len(values) > 1:
        raise ValueError("the string holds more than a value")
    return values[0], list(repairs) or ["dropped stray white space"]


def _split(text: str, repairs: dict[str, None]) -> tuple[str, list[Any], str]:
    """The words before a code fence, the objects or lists in a row, and the text after them."""
    lead = _LEAD(text) if len(text) <= limits.REPAIR_CHARACTERS else None
    if lead is None:
        raise ValueError("no object or list that can be repaired")
    if lead["fence"]:
        repairs["removed a code fence"] = None
    values, end = [], lead.end()
    while following := _NEXT_VALUE(text, end):
        tokens, end = _tokens(text, following.end(), repairs)
        values.append(jsondata.parse("".join(tokens).encode()))
    after = re.sub(r"\A\s*+```", "", text[end:]).rstrip()
    return (lead["words"] or "").strip(), values, after


def _tokens(text: str, position: int, repairs: dict[str, None]) -> tuple[list[str], int]:
    """One bracketed value as JSON tokens, and where it ends."""
    tokens: list[str] = []
    depth = 0
    while depth or not tokens:
        if (found := _TOKEN(text, position)) is None:
            raise ValueError("the text is cut off")
        kind, token, position = found.lastgroup, found[0], found.end()
        if kind == "escaped":
            repairs["read an escaped line break as white space"] = None
        elif kind == "mark":
            depth += (token in "{[") - (token in "}]")
            _before_mark(token, tokens, repairs)
            tokens.append(token)
        elif kind != "space":
            # The space keeps two neighbouring words from becoming one number.
            tokens.append(token + " " if kind == "word" else _string(token, repairs))
    if tokens[:2] == ["{", "{"] and tokens[-2:] == ["}", "}"]:
        repairs["removed doubled braces"] = None
        tokens = tokens[1:-1]
    return tokens, position


def _before_mark(mark: str, tokens: list[str], repairs: dict[str, None]) -> None:
    last = tokens[-1] if tokens else ""
    if mark == ":" and re.fullmatch(r"[^\W\d][\w$-]* ", last):
        repairs["quoted the keys"] = None
        tokens[-1] = json.dumps(last[:-1])
    elif last[:-1] in _PYTHON:
        repairs["read a Python literal"] = None
        tokens[-1] = _PYTHON[last[:-1]]
    elif mark in "}]" and last == "," and tokens[-2] not in ("{", "[", ","):
        repairs["removed a trailing comma"] = None
        tokens.pop()


def _string(token: str, repairs: dict[str, None]) -> str:
    body = token[1:-1]
    if token[0] == "'":
        repairs["read a Python literal"] = None
        body = re.sub(r'(?s)\\x[0-9a-fA-F]{2}|\\.|"', _python_escape, body)
    if re.search("[\n\r\t]", body):
        repairs["escaped raw line breaks and tabs in a string"] = None
        body = re.sub(r"(?s)\\.|[\n\r\t]", _raw_control, body)
    return f'"{body}"'


def _python_escape(found: re.Match[str]) -> str:
    if found[0] == "\\/":  # two characters in Python, one in JSON
        raise ValueError("an escape with two readings")
    return {"\\'": "'", '"': '\\"'}.get(found[0], found[0].replace("\\x", "\\u00"))


def _raw_control(found: re.Match[str]) -> str:
    return found[0] if len(found[0]) == 2 else json.dumps(found[0])[1:-1]
