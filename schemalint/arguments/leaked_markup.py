"""Finds strings that have swallowed the markup of the call that they stand in.

Many models write a call as tags, which a server turns into JSON. After a wrong closing tag, the
next parameters end up inside the string, and the call is valid without them.
"""

import re
from collections.abc import Iterator
from typing import Any

from schemalint.arguments.call import Issue
from schemalint.jsondata import Steps
from schemalint.text import show

_CAUSE = "leaked-markup"
_PREFIX = r"(?:\w{1,20}:|[|\uff5c]++DSML[|\uff5c]++)?"
# The ways in which models' templates name a parameter.
_NAMING = rf"""(?x) <{_PREFIX}(?:parameter|argument) (?: \s++name\s*+=\s*+ | = )
        ["']?+ ([^"'<>\s]++)
    | <arg_key> \s*+ ([^<>\s]++)
    | (?<![\w$.-]) ([\w$.-]++) </arg_key>
    | <(?:\|"\||escape)> , \s*+ ([\w$.-]++) :"""
_CLOSING_THEN_TAG = rf"</{_PREFIX}([^<>\s]++)>\s*+(?=<(/?){_PREFIX}([^<>\s]++)>)"
_CLOSING_AT_END = r"</[^<>\s]++>\s*+\Z"
_CALL_ENDS = frozenset(("/", tag) for tag in ("invoke", "function", "tool_call"))
_ANY_SIGN = re.compile(r"parameter|argument|arg_key>|>(?:,|\s*+<)").search


def may_hold_tags(text: bytes) -> bool:
    """Whether JSON text has a "<", plain or escaped. Single bytes are the quickest to look for."""
    return 0x3C in text or (0x5C in text and b"\\u003" in text)


def leaks(arguments: dict[str, Any], absent: set[str]) -> Iterator[Issue]:
    """An issue for each string that holds an `absent` property, or the end of the call."""
    for steps, text in _strings_with_tags(arguments, ()):
        named = ["".join(groups) for groups in re.findall(_NAMING, text)]
        following = _after_stray_closings(text, str(steps[0]))
        named += [tag for slash, tag in following if not slash]
        if name := next((name for name in named if name in absent), None):
            advice = f"end the text before the tag, and give {show(name)} separately"
            yield Issue(steps, _CAUSE, f"has swallowed the parameter {show(name)}; {advice}")
        elif not _CALL_ENDS.isdisjoint(following) and re.search(_CLOSING_AT_END, text):
            yield Issue(steps, _CAUSE, "ends in the call's own closing tags; leave them out")


def _after_stray_closings(text: str, own_name: str) -> list[tuple[str, str]]:
    """The tags that come after the text closes a parameter that it never opened."""
    strays = [
        name
        for name in (own_name, "parameter", "arg_value")
        if not re.search(rf"<{_PREFIX}{re.escape(name)}[\s=>]", text)
    ]
    return [
        (slash, tag) for name, slash, tag in re.findall(_CLOSING_THEN_TAG, text) if name in strays
    ]


def _strings_with_tags(container: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    for step, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) is str:
            if "<" in item and _ANY_SIGN(item):
                yield (*steps, step), item
        elif type(item) in (dict, list):
            yield from _strings_with_tags(item, (*steps, step))
