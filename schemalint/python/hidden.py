"""Which parameters and fields are not the model's to fill."""

import typing
from inspect import Parameter
from types import UnionType
from typing import Annotated, Any, get_args, get_origin

from schemalint.python.tool import lineage

# What marks a parameter as a framework's to fill: its type, a note on that, or its default.
_CONTEXTS = frozenset(
    [
        ("agents", "RunContextWrapper"),
        ("fastmcp", "Context"),
        ("langchain_core", "BaseCallbackManager"),
        ("langchain_core", "BaseRunManager"),
        ("langchain_core", "InjectedToolArg"),
        ("langchain_core", "RunnableConfig"),
        ("langgraph", "ToolRuntime"),
        ("mcp", "Context"),
        ("mcp", "Resolve"),
        ("pydantic_ai", "RunContext"),
        ("uncalled_for", "Dependency"),
    ]
)


def is_context(parameter: Parameter, hint: Any) -> bool:
    return _marks_context(hint) or _marks_context(type(parameter.default))


def is_skipped(hint: Any) -> bool:
    """True for `SkipJsonSchema[int]`, and false for `int | SkipJsonSchema[None]`."""
    notes = hint.__metadata__ if get_origin(hint) is Annotated else ()
    return any(("pydantic", "SkipJsonSchema") in lineage(type(note)) for note in notes)


def _marks_context(hint: Any) -> bool:
    origin = get_origin(hint)
    if origin is Annotated:
        notes = [note if isinstance(note, type) else type(note) for note in hint.__metadata__]
        return any(map(_marks_context, [hint.__origin__, *notes]))
    if origin in (typing.Union, UnionType):
        return any(map(_marks_context, get_args(hint)))
    kind = origin or hint
    if not isinstance(kind, type) or kind.__module__ in ("builtins", "typing"):
        return False
    return not _CONTEXTS.isdisjoint(lineage(kind))
