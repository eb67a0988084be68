"""Remembers what was read from a function or class, for just as long as that object lives."""

import weakref
from typing import Any

_ATTRIBUTE = "__schemalint__"


class _Memo(dict[Any, Any]):
    def __init__(self, owner: Any) -> None:
        self.owner = weakref.ref(owner)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ()  # cloudpickle copies a function's attributes, and needs none of this


def memo_of(owner: Any) -> dict[Any, Any]:
    """A dict that is stored on the function or class itself.

    A weak dictionary would not do: a reading refers to annotations and defaults, and if one of them
    leads back to the function, the key is never let go.
    """
    memo = vars(owner).get(_ATTRIBUTE)
    # `functools.wraps` copies the attributes of one function to another.
    if type(memo) is not _Memo or memo.owner() is not owner:
        memo = _Memo(owner)
        setattr(owner, _ATTRIBUTE, memo)
    return memo
