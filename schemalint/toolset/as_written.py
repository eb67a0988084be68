"""Whether a request's schema can stay as its author wrote it."""

from msgspec.structs import replace

from schemalint.downgrade.policy import Policy
from schemalint.linting import engine
from schemalint.linting.findings import Finding
from schemalint.toolset.options import Options, Setting
from schemalint.wire.tools import ABSENT, Declaration, Request


def is_taken_as_written(
    tool: Declaration, policy: Policy, options: Options, setting: Setting
) -> bool:
    """Whether the targets need no change to a schema. `tool.strict` is the mode it goes in.

    A conversion also tidies: it drops titles in strict mode, and respells OpenAPI's types.
    Lint knows which of that a target needs.
    """
    if tool.schema is ABSENT or tool.binding or tool.file or options.inline_refs:
        return False
    api = setting.wire.api
    if tool.dialect == "openapi" and not api.openapi_key:
        return False
    if tool.dialect != "openapi" and policy.openapi:
        return False
    targets = tuple(member.target for member in policy.members)
    linter = engine.Linter(targets, api.name, setting.model)
    alone = replace(tool, api=api.name, extras={}, wrapper=None)
    return not any(map(_calls_for_change, linter.lint_tools(Request([alone]))))


def _calls_for_change(finding: Finding) -> bool:
    if finding.pointer is None:  # about the name, or a field beside the schema
        return False
    return finding.severity == "error" or (finding.severity == "warning" and finding.convertible)
