"""Finds the handler of a call."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from schemalint.arguments.binding import Binding, OwnHandler
from schemalint.arguments.call import Call
from schemalint.errors import ToolError, UsageError
from schemalint.jsondata import section
from schemalint.python.outputs import plain_output
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.conversion import unpacked
from schemalint.toolset.jobs import Job, job_of, translated, with_values
from schemalint.wire.tools import Declaration

Handlers = Mapping[str, Callable[..., Any]] | Callable[[Call], Any]
ToolId = tuple[str | None, str]  # its namespace and name

_UNBOUND = Binding()


class _Directory:
    """Which tool each name in a mapping of handlers stands for."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.tools: dict[ToolId, Declaration] = {}
        self._claims: dict[str, list[tuple[int, ToolId]]] = {}
        for entry in catalogue.entries:
            tool = (entry.tool.namespace, entry.tool.name)
            self.tools[tool] = entry.tool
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
        return job_of(handlers, call)
    if (directory := _directories.get(catalogue)) is None:
        directory = _directories[catalogue] = _Directory(catalogue)
    tool = (call.namespace, call.name)
    declaration = directory.tools.get(tool)
    binding = (declaration and declaration.binding) or _UNBOUND
    names = directory.names_of(tool, call.sent_name or call.name)
    handler = own[binding.slot] if own and binding.slot is not None else OwnHandler()
    if handlers and (given := [handlers[name] for name in names if name in handlers]):
        handler = OwnHandler(given[0], read_output=plain_output if binding.parser else None)
    if handler.function is None or handler.obstacle:
        reason = f": {handler.obstacle}, so run it in its framework or" if handler.obstacle else ";"
        label = ".".join(filter(None, tool))
        key = (names or [label])[0]
        raise UsageError(f"there is no handler for the tool {label!r}{reason} pass one as {key!r}")
    if declaration and (taken := _overridden(handler.function, call, declaration)):
        return partial(ToolError, f'The call was not run, since "{taken}" is a reserved name.')
    if handler.takes_json:
        job = job_of(handler.function, call.arguments)
    else:
        job = with_values(handler.function, call, binding)
    return translated(job, handler) if handler.visible_errors or handler.read_output else job


def _overridden(handler: Any, call: Call, tool: Declaration) -> str | None:
    """An unknown key, as an open schema allows, that would replace what a partial has filled."""
    is_keyed = isinstance(handler, partial) and type(call.arguments) is dict
    if not (is_keyed and (shared := handler.keywords.keys() & call.arguments.keys())):
        return None
    return min(shared - section(unpacked(tool).schema, "properties").keys(), default=None)
