"""The catalogue for whatever a caller passed as tools. Only what is new is read or compiled."""

from typing import Any, NamedTuple

from msgspec.structs import replace

from schemalint import cache
from schemalint.cache import Cache
from schemalint.python.objects import ToolInput
from schemalint.toolset.catalogue import Catalogue, Uncompiled, defined_if_sound
from schemalint.toolset.options import Options
from schemalint.wire.tools import BuiltIn, Declaration, Request


class _Entry(NamedTuple):
    """What one member of a list holds. Gemini's, for one, may hold many tools."""

    tools: list[Uncompiled]
    built_ins: list[BuiltIn]  # their `after` counts only the tools of this entry


# With each catalogue, the index of the input's part that each of its tools came from.
_catalogues: Cache[tuple[Catalogue, list[int]]] = cache.shared("catalogues")
_entries: Cache[_Entry] = cache.shared("definitions")


def catalogue_for(tools: Any, options: Options) -> Catalogue:
    """The catalogue for `tools`. A tool that is written in Python comes with its `Binding`."""
    given = ToolInput(tools)
    if (known := _catalogues.get(key := (given.key, options))) is None:
        known = _of_parts(given, options) if given.parts else (_of_json(given, options), [])
        if given.key is not None:
            _catalogues.put(key, known, given.size)
    catalogue, sources = known
    bindings = [given.parts[index].binding for index in sources]
    return catalogue.bound(bindings) if any(bindings) else catalogue


def _of_parts(given: ToolInput, options: Options) -> tuple[Catalogue, list[int]]:
    around, entries = given.around(), []
    for part in given.parts:
        if definition := part.definition():
            entries.append(_Entry([definition], []))
            continue
        request = part.read()
        entries.append(_Entry(list(request.tools), request.built_ins))
        if around.body is None:  # then a part may be a whole request itself
            around.outputs += request.outputs
            around.model = around.model or request.model
    catalogue = _joined(entries, around, options)
    sources = [index for index, entry in enumerate(entries) for _ in entry.tools]
    return catalogue, [sources[position] for position in catalogue.positions]


def _of_json(given: ToolInput, options: Options) -> Catalogue:
    """Each member of a list is remembered, so a new subset of known tools need not be read."""
    if not (keys := given.item_keys()):
        return Catalogue(given.read(), options)
    entries = [entry for entry in map(_entries.get, keys) if entry]
    if len(entries) < len(keys):
        request = given.read()
        if request.model or request.outputs:  # these concern more than one entry
            return Catalogue(request, options)
        entries = list(map(_remembered, keys, _by_entry(request, len(keys))))
    return _joined(entries, Request(), options)


def _joined(entries: list[_Entry], around: Request, options: Options) -> Catalogue:
    tools: list[Uncompiled] = []
    around.built_ins = []
    for own_tools, built_ins in entries:
        if built_ins:
            around.built_ins += [replace(own, after=own.after + len(tools)) for own in built_ins]
        tools += own_tools
    return Catalogue(around, options, tools=tools)


def _by_entry(request: Request, count: int) -> list[_Entry]:
    entries = [_Entry([], []) for _ in range(count)]
    for tool in request.tools:
        entries[_index(tool.path)].tools.append(defined_if_sound(tool))
    for built_in in request.built_ins:
        index = _index(built_in.path)
        earlier = sum(len(entry.tools) for entry in entries[:index])
        entries[index].built_ins.append(replace(built_in, after=built_in.after - earlier))
    return entries


def _index(path: str) -> int:
    return int(path.split("/", 2)[1])


def _remembered(key: bytes, entry: _Entry) -> _Entry:
    if known := _entries.get(key):
        return known
    if not any(isinstance(tool, Declaration) for tool in entry.tools):
        _entries.put(key, entry, len(key))
    return entry
