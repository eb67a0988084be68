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
# As Claude, DeepSeek and MiniMax, as Qwen, and as GLM open a parameter.
_OPENING = r"""(?x) <(?:\w{1,20}:|[|\uff5c]+DSML[|\uff5c]+)?parameter
    (?: \s++name\s*+=\s*+ | = ) ["']?+ ([^"'<>\s]++)
    | <arg_key> \s*+ ([^<>\s]++)"""


def may_hold_tags(text: bytes) -> bool:
    """Whether JSON text has a "<", plain or escaped. Single bytes are the quickest to look for."""
    return 0x3C in text or (0x5C in text and b"\\u003" in text)


def leaks(arguments: dict[str, Any], absent: set[str]) -> Iterator[Issue]:
    """An issue for each string that holds an `absent` property, or the end of the call."""
    for steps, text in _strings_with_tags(arguments, ()):
        closing = rf"</(?:\w+:)?(?:parameter|{re.escape(str(steps[0]))})>\s*+"
        opened = [plain or keyed for plain, keyed in re.findall(_OPENING, text)]
        # Bare tags are the call's only if the string closes an element that it never opened.
        if not re.search(
            rf"<(?:\w{{1,20}}:)?(?:invoke|parameter|{re.escape(str(steps[0]))})\b", text
        ):
            opened += re.findall(rf"{closing}<([^<>\s/]++)>", text)
        if name := next((name for name in opened if name in absent), None):
            advice = f"end the text before the tag, and give {show(name)} separately"
            yield Issue(steps, _CAUSE, f"has swallowed the parameter {show(name)}; {advice}")
        elif re.search(rf"{closing}</(?:\w+:)?invoke>\s*+\Z", text) and "invoke " not in text:
            yield Issue(steps, _CAUSE, "ends in the call's own closing tags; leave them out")


def _strings_with_tags(container: Any, steps: Steps) -> Iterator[tuple[Steps, str]]:
    for step, item in container.items() if type(container) is dict else enumerate(container):
        if type(item) is str:
            if "<" in item and ("parameter" in item or "<arg_key>" in item or "</" in item):
                yield (*steps, step), item
        elif type(item) in (dict, list):
            yield from _strings_with_tags(item, (*steps, step))
