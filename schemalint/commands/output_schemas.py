"""Restates the output schemas of MCP tools, for `convert` and `check --converted`."""

from msgspec.structs import replace

from schemalint.downgrade.changes import Change
from schemalint.schema.output_schemas import in_latest_draft
from schemalint.wire.tools import Declaration


def restate_output_schemas(tools: list[Declaration]) -> list[Change]:
    changes = []
    for index, tool in enumerate(tools):
        if restated := in_latest_draft(tool.extras.get("outputSchema")):
            tools[index] = replace(tool, extras=tool.extras | {"outputSchema": restated})
            message = 'restated "outputSchema" in draft 2020-12'
            changes.append(Change(str(tool.name), None, "equivalent", message))
    return changes
