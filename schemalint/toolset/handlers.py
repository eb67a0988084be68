"""Finds the handler of a call, and the values to give it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError
from schemalint.toolset.catalogue import Catalogue

Handlers = Mapping[str, Callable[..., Any]] | Callable[[Call], Any]


def job_for(call: Call, handlers: Handlers | None, catalogue: Catalogue) -> Callable[[], Any]:
    if not call.ok:
        return partial(ToolError, call.feedback)
    handlers = {} if handlers is None else handlers
    if not isinstance(handlers, Mapping):
        return partial(handlers, call)
    names = (
        (f"{call.namespace}.{call.name}", call.sent_name or "", call.name)
        if call.namespace
        else (call.name,)
    )
    handler = next((handlers[name] for name in names if name in handlers), None)
    if handler is None:
        raise UsageError(f"there is no handler for the tool {names[0]!r}")
    if type(call.arguments) is dict:
        return partial(handler, **call.arguments)
    return partial(handler, call.arguments)
