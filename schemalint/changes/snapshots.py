"""Writes tools as an MCP list that stands alone, and is the same on each run."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from schemalint.changes import matching
from schemalint.changes.tools import arguments_of, output_of
from schemalint.downgrade.convert import Original
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, canonical, encode, section
from schemalint.schema.merge import MAYBE
from schemalint.schema.walk import walk
from schemalint.secrets import redact_json
from schemalint.wire.tools import ABSENT, Declaration

MASKED = "schemalint/masked"  # a key of "_meta": the entry has a mask in place of some secret


def entries(tools: Iterable[Declaration]) -> list[Json]:
    """Sorted by name."""
    found = []
    for _, group in sorted(matching.by_name(tools).items()):
        servers = {matching.server_of(tool) for tool in group}
        own = [_entry(tool, with_file=len(servers) < len(group)) for tool in group]
        found += sorted(own, key=canonical)
    return found


def size_of(tools: Iterable[Declaration]) -> int:
    """The bytes of what a model is told of the tools: names, descriptions and schemas."""
    told = ([t.name, t.description, None if t.schema is ABSENT else t.schema] for t in tools)
    return sum(len(encode(part)) for parts in told for part in parts if part is not None)


def masked_like(old: list[Declaration], new: list[Declaration]) -> list[Declaration]:
    """The new tools, with their secrets masked where a snapshot has masked the old ones'."""
    names = {matching.name_of(tool) for tool in old if section(tool.extras, "_meta").get(MASKED)}
    return [_masked(tool) if matching.name_of(tool) in names else tool for tool in new]


def _masked(tool: Declaration) -> Declaration:
    fields = {key: redact_json(getattr(tool, key)) for key in ("description", "schema", "extras")}
    return msgspec.structs.replace(tool, **fields)


def _entry(tool: Declaration, with_file: bool) -> Json:
    output = output_of(tool)
    fields = {
        "name": matching.name_of(tool),
        "title": tool.extras.get("title"),
        "description": tool.description,
        "inputSchema": _standing_alone(arguments_of(tool)),
        "outputSchema": output and _standing_alone(output),
        "annotations": tool.extras.get("annotations"),
        "execution": tool.extras.get("execution"),
    }
    plain = {key: _sorted(value) for key, value in fields.items() if value is not None}
    entry: Json = redact_json(plain)
    marks = {
        matching.SERVER: matching.server_of(tool),
        matching.FILE: with_file and matching.file_of(tool),
        MASKED: entry != plain or section(tool.extras, "_meta").get(MASKED),
    }
    if meta := {key: value for key, value in marks.items() if value}:
        entry["_meta"] = redact_json(meta)
    return entry


def _sorted(value: Any) -> Any:
    """With the keys of each object in order."""
    return msgspec.json.decode(canonical(value))


def _standing_alone(tool: Declaration) -> Any:
    """The schema as written, unless it is in OpenAPI's dialect or refers to other files."""
    if tool.schema is ABSENT:
        return {"type": "object"}
    with suppress(ConversionError, InputError):  # a comparison will say what is wrong with it
        original = Original(tool)
        if original.schema.files and not original.normalised.unresolved:
            whole = original.normalised.whole()
            for node, _, _ in walk(whole):
                node.pop(MAYBE, None)
            return whole
        if tool.dialect == "openapi":
            return original.schema.root
    return tool.schema
