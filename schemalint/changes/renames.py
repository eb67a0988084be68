"""Says which new name a removed one seems to have become."""

import re
from collections.abc import Iterator, Mapping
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
    alike = [key for key in new if own.schema is not None and new[key].schema == own.schema]
    only = alike if len(gone) == len(new) == 1 else []
    for candidates in (*_signs(name, own, new, alike), only):
        if len(candidates) == 1:
            return candidates[0]
    return nearest(name, alike, 0.6) or nearest(name, new, 0.85)


def _signs(
    name: str, own: Likeness, new: Mapping[str, Likeness], alike: list[str]
) -> Iterator[list[str]]:
    """The new names that each sign of a rename points to, the surest sign first."""
    yield [key for key in new if _letters(key) == _letters(name)]
    yield [key for key in new if own.description and new[key].description == own.description]
    yield [key for key in alike if _letters(key).startswith(_letters(name))]


def hint(name: str | None) -> str:
    return "" if name is None else f"; it looks renamed to {show(name)}"


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
