"""One run of `schemalint snapshot`."""

import msgspec

from schemalint.changes import snapshots
from schemalint.commands.diff.sides import Side
from schemalint.commands.inputs import NO_TOOLS, Scope
from schemalint.errors import InputError
from schemalint.jsondata import section


def snapshot(scope: Scope) -> bytes:
    """The text of the file."""
    tools = Side(scope).tools
    for tool in tools:
        if type(tool.name) is not str:
            raise InputError("a tool has no name, so no snapshot can list it", file=tool.file)
    if not (entries := snapshots.entries(tools)):
        raise InputError(NO_TOOLS)
    for entry in entries:
        if snapshots.MASKED in section(entry, "_meta"):
            scope.remarks.append(f"masked what looks like a secret in the tool {entry['name']}")
    return msgspec.json.format(msgspec.json.encode({"tools": entries})) + b"\n"
