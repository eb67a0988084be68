"""Finds the handler of a call, and the values to give it."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError
from schemalint.toolset.catalogue import Catalogue

Handlers = Mapping[str, Callable[..., Any]] | Callable[[Call], Any]
Job = Callable[[], Any]
ToolId = tuple[str | None, str]  # its namespace and name

_UNBOUND = Binding()


class _Directory:
    """Which tool each name in a mapping of handlers stands for."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.bindings: dict[ToolId, Binding] = {}
        self._claims: dict[str, list[tuple[int, ToolId]]] = {}
        for entry in catalogue.entries:
            tool = (entry.tool.namespace, entry.tool.name)
            self.bindings[tool] = entry.tool.binding or _UNBOUND
            self._claim(tool, entry.sent_name)
        for built_in in catalogue.built_ins:
            if type(name := built_in.name) is str:
                self._claim(((built_in.group or {}).get("name"), name), name)
        for skipped in catalogue.skipped:  # its handler is probably still in the mapping
            self._claim((None, skipped.tool or ""), skipped.tool or "")

    def _claim(self, tool: ToolId, sent_name: str) -> None:
        for rank, name in _ranked_names(tool, sent_name):
            self._claims.setdefault(name, []).append((rank, tool))

    def names_of(self, tool: ToolId, sent_name: str) -> list[str]:
        """The names to look its handler up by: those that no other tool has as good a claim to."""
        if not tool[0]:
            return [tool[1]]
        return [
            name
            for rank, name in _ranked_names(tool, sent_name)
            if all(other == tool or rank < theirs for theirs, other in self._claims.get(name, ()))
        ]


def _ranked_names(tool: ToolId, sent_name: str) -> list[tuple[int, str]]:
    namespace, name = tool
    full = (1, f"{namespace}.{name}") if namespace else (0, name)
    return [full, (3, name)] if sent_name == name else [full, (2, sent_name), (3, name)]


_directories: WeakKeyDictionary[Catalogue, _Directory] = WeakKeyDictionary()


def job_for(
    call: Call, handlers: Handlers | None, catalogue: Catalogue, own: Sequence[OwnHandler] = ()
) -> Job:
    """What to run for a call. A handler that the caller gives comes before the tool's own."""
    if not call.ok:
        return partial(ToolError, call.feedback)
    if not (handlers is None or isinstance(handlers, Mapping)):
        return _job(handlers, call)
    if (directory := _directories.get(catalogue)) is None:
        directory = _directories[catalogue] = _Directory(catalogue)
    tool = (call.namespace, call.name)
    binding = directory.bindings.get(tool, _UNBOUND)
    names = directory.names_of(tool, call.sent_name or call.name)
    for name in names:
        if handlers and name in handlers:
            return _with_values(handlers[name], call, binding)
    brought = own[binding.slot] if own and binding.slot is not None else OwnHandler()
    if brought.function is None or brought.obstacle:
        reason = f": {brought.obstacle}, so run it in its framework or" if brought.obstacle else ";"
        label = ".".join(filter(None, tool))
        key = (names or [label])[0]
        raise UsageError(f"there is no handler for the tool {label!r}{reason} pass one as {key!r}")
    if brought.takes_json:
        job = _job(brought.function, call.arguments)
    else:
        job = _with_values(brought.function, call, binding)
    return _translated(job, brought) if brought.visible_errors or brought.read_output else job


def _job(handler: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
    if not callable(handler):
        raise UsageError(f"a handler has to be callable, and a {type(handler).__name__} is not")
    if inspect.iscoroutinefunction(type(handler).__call__):  # which inspect misses on the object
        handler = partial(type(handler).__call__, handler)
    return partial(handler, *args, **kwargs)


def _with_values(handler: Callable[..., Any], call: Call, binding: Binding) -> Job:
    if binding.parser is None:
        if type(call.arguments) is dict:
            return _job(handler, **call.arguments)
        return _job(handler, call.arguments)
    values, omitted = binding.parser.fields(call.parsed, call.arguments)
    if not (isinstance(values, dict) and all(type(name) is str for name in values)):
        return _job(handler, values)
    parameters = _parameters(handler)
    if _takes_instance(parameters, call.parsed, values):
        return _job(handler, call.parsed)
    needed = {parameter.name for parameter in parameters if _is_needed(parameter)}
    named = {name: v for name, v in values.items() if name in needed or name not in omitted}
    leading = [p.name for p in parameters if p.kind is p.POSITIONAL_ONLY and p.name in named]
    return _job(handler, *[named.pop(name) for name in leading], **named)


def _parameters(handler: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(handler).parameters.values())
    except (TypeError, ValueError):  # some built-ins have no signature
        return []


def _is_needed(parameter: inspect.Parameter) -> bool:
    from pydantic.fields import FieldInfo

    if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
        return False
    return (
        parameter.default is parameter.empty
        or parameter.kind is parameter.POSITIONAL_ONLY
        or isinstance(parameter.default, FieldInfo)
    )


def _takes_instance(parameters: list[inspect.Parameter], parsed: Any, values: Any) -> bool:
    """Whether the handler is `def handler(search: Search)`, for the tool `Search`."""
    if len(parameters) != 1 or parameters[0].name in values or type(parsed) is dict:
        return False
    return parameters[0].annotation in (type(parsed), type(parsed).__name__)


def _translated(job: Job, own: OwnHandler) -> Job:
    """The job, with its framework's errors and results as ours."""

    @contextmanager
    def showing() -> Iterator[None]:
        try:
            yield
        except own.visible_errors as error:
            raise ToolError(str(error)) from error

    def read(output: Any) -> Any:
        with suppress(ValueError, KeyError, UsageError):  # a malformed file goes as it was written
            return own.read_output(output) if own.read_output else output
        return output

    def run() -> Any:
        with showing():
            return read(job())

    async def arun() -> Any:
        with showing():
            return read(await job())

    return arun if inspect.iscoroutinefunction(job) else run
