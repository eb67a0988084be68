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
# The ways in which models' templates open a parameter.
_OPENING = r"""(?x) <(?:\w{1,20}:|[|\uff5c]++DSML[|\uff5c]++)?parameter
    (?: \s++name\s*+=\s*+ | = ) ["']?+ ([^"'<>\s]++)
    | <arg_key> \s*+ ([^<>\s]++)"""
_CLOSING_THEN_TAG = r"</(?:\w{1,20}:)?([^<>\s]++)>\s*+(?=<(/?)(?:\w{1,20}:)?([^<>\s]++)>)"
_ANY_SIGN = re.compile(r"parameter|<arg_key>|>\s*+<").search


def may_hold_tags(text: bytes) -> bool:
    """Whether JSON text has a "<", plain or escaped. Single bytes are the quickest to look for."""
    return 0x3C in text or (0x5C in text and b"\\u003" in text)


def leaks(arguments: dict[str, Any], absent: set[str]) -> Iterator[Issue]:
    """An issue for each string that holds an `absent` property, or the end of the call."""
    for steps, text in _strings_with_tags(arguments, ()):
        opened = [plain or keyed for plain, keyed in re.findall(_OPENING, text)]
        # Other tags are the call's only after the string closes an element that it never opened.
        strays = [name for name in (steps[0], "parameter") if f"<{name}" not in text]
        following = [
            found[1:] for found in re.findall(_CLOSING_THEN_TAG, text) if found[0] in strays
        ]
        opened += [name for slash, name in following if not slash]
        if name := next((name for name in opened if name in absent), None):
            advice = f"end the text before the tag, and give {show(name)} separately"
            yield Issue(steps, _CAUSE, f"has swallowed the parameter {show(name)}; {advice}")
        elif ("/", "invoke") in following and text.rstrip().endswith("invoke>"):
            yield Issue(steps, _CAUSE, "ends in the call's own closing tags; leave them out")


def _strings_with_tags(container: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    for step, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) is str:
            if "<" in item and _ANY_SIGN(item):
                yield (*steps, step), item
        elif type(item) in (dict, list):
            yield from _strings_with_tags(item, (*steps, step))
