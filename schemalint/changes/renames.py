"""Says which new name a removed one seems to have become."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from schemalint.text import nearest, show

_MOST_PAIRS = 10_000  # each is compared letter by letter


class Likeness(NamedTuple):
    """What a tool or a property has besides its name. None is like nothing."""

    description: object
    schema: object


def renamed_to(name: str, gone: Mapping[str, Likeness], new: Mapping[str, Likeness]) -> str | None:
    """`gone` has all that was removed at one place, and `new` all that was added there."""
    if len(gone) * len(new) > _MOST_PAIRS:
        return name if name in new else None
    own = gone[name]
    described = [
        key
        for key, other in new.items()
        if own.description and other.description == own.description
    ]
    alike = [
        key for key, other in new.items() if own.schema is not None and other.schema == own.schema
    ]
    respelt = [key for key in new if _letters(key) == _letters(name)]
    longer = [key for key in alike if _letters(key).startswith(_letters(name))]
    for candidates in (respelt, described, longer, alike if len(gone) == len(new) == 1 else []):
        if len(candidates) == 1:
            return candidates[0]
    return nearest(name, alike, 0.6) or nearest(name, new, 0.85)


def hint(name: str | None) -> str:
    return "" if name is None else f"; it looks renamed to {show(name)}"


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
