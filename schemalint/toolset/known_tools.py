"""Remembers each entry of a list of tools, so that a new subset is neither read nor converted."""

from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint.cache import Cache
from schemalint.python.objects import Content, read_objects
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.listed_tool import ToolSource
from schemalint.toolset.options import Options
from schemalint.wire.tools import BuiltIn, Request

# What one entry holds. A built-in's `after` counts the tools before it in that entry.
_Entry = tuple[list[ToolSource], list[BuiltIn]]
_entries: Cache[_Entry] = Cache(entries=2048)
_split = msgspec.json.Decoder(list[msgspec.Raw]).decode


def catalogue_of(tools: Any, content: Content, options: Options) -> Catalogue:
    encoded, parts = content
    if parts or not encoded.startswith(b"["):
        return Catalogue(read_objects(tools, content), options)
    keys = [(bytes(entry), options) for entry in _split(encoded)]
    entries = [entry for entry in map(_entries.get, keys) if entry]
    if len(entries) < len(keys):
        request = read_objects(tools, content)
        if request.model or request.outputs:  # these concern more than one entry
            return Catalogue(request, options)
        entries = [_remembered(*own) for own in zip(keys, _by_entry(request, keys), strict=True)]
    sources: list[ToolSource] = []
    built_ins = []
    for own_sources, own_built_ins in entries:
        if own_built_ins:
            built_ins += [replace(own, after=own.after + len(sources)) for own in own_built_ins]
        sources += own_sources
    return Catalogue(Request(built_ins=built_ins), options, sources=sources)


def _by_entry(request: Request, keys: list[Any]) -> list[_Entry]:
    entries: list[_Entry] = [([], []) for _ in keys]
    for tool in request.tools:
        entries[_index(tool.path)][0].append(ToolSource(tool))
    for built_in in request.built_ins:
        index = _index(built_in.path)
        earlier = sum(len(sources) for sources, _ in entries[:index])
        entries[index][1].append(replace(built_in, after=built_in.after - earlier))
    return entries


def _index(path: str) -> int:
    return int(path.split("/", 2)[1])


def _remembered(key: tuple[bytes, Options], entry: _Entry) -> _Entry:
    # An error about a tool with no name gives its place, which holds for this list alone.
    if all(source.tool.name for source in entry[0]):
        if known := _entries.get(key):
            return known
        _entries.put(key, entry, len(key[0]))
    return entry
