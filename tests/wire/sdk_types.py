"""Holds JSON against an SDK's input types: no unknown field, none missing, no wrong null."""

import collections.abc
import functools
import types
import typing

import typing_extensions as extensions

_WRAPPERS = (typing.Required, typing.NotRequired, typing.Annotated)
_LISTS = (list, collections.abc.Iterable, collections.abc.Sequence)


@functools.cache
def _fields(kind):
    hints = extensions.get_type_hints(kind, include_extras=True)
    optional = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.NotRequired}
    required = {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}
    return hints, (hints.keys() - optional) if optional and not required else required


def fits(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, extensions.TypeAliasType):
        return fits(value, kind.__value__)
    if origin in _WRAPPERS:
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin in (typing.Literal, extensions.Literal):
        return value in arguments
    if origin in _LISTS:
        return type(value) is list and all(fits(item, arguments[0]) for item in value)
    if extensions.is_typeddict(kind):
        hints, required = _fields(kind)
        return (
            type(value) is dict
            and required <= value.keys() <= hints.keys()
            and all(fits(item, hints[key]) for key, item in value.items())
        )
    return kind in (object, typing.Any) or type(value) is (origin or kind)
