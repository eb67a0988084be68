"""The schemas that `check --fix` writes."""

from collections.abc import Callable, Collection
from typing import Any

from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.linting.fixer import Fixer, group_by_fix, lost_pointers, schema_of
from schemalint.linting.tool_checks import check_tool
from schemalint.schema.references import Schema
from schemalint.wire.tools import Declaration, Request

Select = Callable[[list[Finding]], list[Finding]]


def fixed_schema(
    tool: Declaration,
    request: Request,
    linter: Linter,
    select: Select = list,
    referred: Collection[str] = (),
) -> Any:
    """The tool's schema with the next fix made everywhere, or the same object if no fix is left.

    Notes are not fixed, nor findings that `select` drops. `referred` has the pointers into the
    schema that other files use.
    """
    targets = linter.targets_for(tool, request)
    fixer = Fixer(targets, referred)
    found, _ = check_tool(tool, targets)
    wanted = [finding for finding in select(found.findings) if finding.severity != "note"]
    for fix, findings in group_by_fix(wanted, found).items():
        if after := fixer.apply(found, fix, findings):
            return schema_of(after)
    return tool.schema


def fixed_output_schema(
    tool: Declaration,
    request: Request,
    linter: Linter,
    select: Select = list,
    referred: Collection[str] = (),
) -> Any:
    """Like `fixed_schema`, for an MCP tool's `outputSchema`."""
    before = tool.extras.get("outputSchema")
    if type(before) is not dict:
        return before
    found, _ = check_tool(tool, linter.targets_for(tool, request))
    for finding in select(found.findings):
        if finding.fixable and finding.path.startswith(f"{tool.path}/outputSchema/"):
            after = found.fix_for(finding).apply(Schema(before), [finding], referred)
            if finding.severity != "note" and not lost_pointers(referred, before, after):
                return after
    return before
