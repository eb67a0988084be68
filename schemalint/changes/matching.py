"""Pairs each old tool with its new version: by name within its server, whatever file it is in."""

import os
from collections.abc import Iterable, Iterator
from itertools import product, takewhile

from msgspec.structs import replace

from schemalint.jsondata import canonical, section
from schemalint.text import outline
from schemalint.wire.tools import ABSENT, Declaration

Pair = tuple[Declaration | None, Declaration | None]
# Keys of a tool's "_meta", where a snapshot keeps what tells tools of one name apart.
SERVER, FILE = "schemalint/server", "schemalint/file"


def name_of(tool: Declaration) -> str:
    own = tool.name if type(tool.name) is str else "output" if tool.output else outline(tool.name)
    return f"{tool.namespace}.{own}" if tool.namespace else own


def server_of(tool: Declaration) -> str | None:
    server = section(tool.extras, "_meta").get(SERVER)
    return server if type(server) is str else None


def file_of(tool: Declaration) -> str:
    return str(section(tool.extras, "_meta").get(FILE) or tool.file or "").replace(os.sep, "/")


def marked(tool: Declaration, key: str, value: str) -> Declaration:
    return replace(
        tool, extras=tool.extras | {"_meta": section(tool.extras, "_meta") | {key: value}}
    )


def by_name(tools: Iterable[Declaration]) -> dict[str, list[Declaration]]:
    """A file that has the same tool several times, as a log of requests does, counts it once."""
    groups: dict[str, list[Declaration]] = {}
    for tool in tools:
        groups.setdefault(name_of(tool), []).append(tool)
    for name, group in groups.items():
        if len(group) > 1:
            groups[name] = list({(file_of(t), _content(t)): t for t in group}.values())
    return groups


def pairs(old: list[Declaration], new: list[Declaration]) -> Iterator[Pair]:
    """None stands for the version that a removed or an added tool lacks."""
    if len(old) == len(new) == 1 and not (old[0].named and new[0].named):
        yield old[0], new[0]  # a bare schema's name is only that of its file
        return
    before, after = by_name(old), by_name(new)
    for name in after | before:
        yield from _namesakes(before.get(name, []), after.get(name, []))


def _namesakes(old: list[Declaration], new: list[Declaration]) -> Iterator[Pair]:
    possible = [pair for pair in product(old, new) if _may_be_one(*pair)]
    if len(possible) > 1:
        contents = {id(tool): _content(tool) for tool in (*old, *new)}
        possible.sort(key=lambda pair: _closeness(pair[0], pair[1], contents), reverse=True)
    paired: set[int] = set()
    for before, after in possible:
        if paired.isdisjoint((id(before), id(after))):
            paired |= {id(before), id(after)}
            yield before, after
    for tool in old:
        # One of two equal copies can go, and the tool is still there.
        if id(tool) not in paired and _content(tool) not in map(_content, new):
            yield tool, None
    yield from ((None, tool) for tool in new if id(tool) not in paired)


def _may_be_one(old: Declaration, new: Declaration) -> bool:
    servers = {server_of(old), server_of(new)}
    return len(servers) == 1 or None in servers


def _closeness(old: Declaration, new: Declaration, contents: dict[int, bytes]) -> tuple[int, ...]:
    steps = zip(*(reversed(file_of(tool).split("/")) for tool in (old, new)), strict=False)
    return (
        server_of(old) == server_of(new),
        len(list(takewhile(lambda names: names[0] == names[1], steps))),  # how the paths end
        contents[id(old)] == contents[id(new)],
        old.description == new.description,
        old.schema == new.schema,
    )


def _content(tool: Declaration) -> bytes:
    schema = None if tool.schema is ABSENT else tool.schema
    extras = {key: value for key, value in tool.extras.items() if key != "_meta"}
    return canonical([server_of(tool), tool.description, schema, extras])
