"""Makes `typing.TypedDict` usable on Python 3.11."""

import operator
import sys
import types
import typing
from functools import reduce
from typing import Any, get_origin

import typing_extensions

from schemalint.cache import memo_of


def portable(hint: Any, outer: tuple[Any, ...] = ()) -> Any:
    """The hint without `typing.TypedDict`, which Pydantic refuses before Python 3.12."""
    if sys.version_info >= (3, 12):
        return hint
    if typing.is_typeddict(hint):
        return hint if hint in outer else _backported(hint, outer)
    members = getattr(hint, "__args__", ()) if get_origin(hint) else ()
    changed = tuple([portable(member, outer) for member in members])
    if all(map(operator.is_, members, changed)):
        return hint
    if isinstance(hint, types.UnionType):
        return reduce(operator.or_, changed)
    if isinstance(hint, types.GenericAlias):
        return types.GenericAlias(get_origin(hint), changed)
    return hint.copy_with(changed)


def _backported(kind: Any, outer: tuple[Any, ...]) -> Any:
    memo = memo_of(kind)
    if outer not in memo:
        memo[outer] = _twin(kind, outer)
    return memo[outer]


def _twin(kind: Any, outer: tuple[Any, ...]) -> Any:
    fields = {}
    for name, hint in typing.get_type_hints(kind, include_extras=True).items():
        fields[name] = portable(hint, (*outer, kind))
        if name in kind.__optional_keys__ and get_origin(hint) is not typing.Required:
            fields[name] = typing.NotRequired[fields[name]]
    make: Any = typing_extensions.TypedDict
    twin = make(kind.__name__, fields)
    for attribute in ("__module__", "__qualname__", "__doc__", "__pydantic_config__"):
        if hasattr(kind, attribute):
            setattr(twin, attribute, getattr(kind, attribute))
    return twin
