"""What the integrations share: a framework's tools, compiled."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from schemalint.arguments.call import Call
from schemalint.arguments.feedback import for_failure
from schemalint.errors import ConversionError, UsageError
from schemalint.schema.keywords import HOLD_SCHEMAS
from schemalint.schema.walk import members_of
from schemalint.targets import TargetName
from schemalint.toolset.catalogue_cache import catalogue_for
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.notices import Notice, report, report_losses
from schemalint.toolset.options import options_for
from schemalint.wire.replies import CUT_OFF

TargetNames = TargetName | Sequence[TargetName]  # no iterator, since each turn reads them again
CUT_OFF_FEEDBACK = for_failure(CUT_OFF)
NO_TEXT_FEEDBACK = for_failure("the call ended before its arguments; for none, send {}")


def may_be_unstarted(arguments: Any, schema: Any) -> bool:
    """Whether a call has no text at all, which is also how one looks that was cut off at once."""
    is_blank = arguments is None or (type(arguments) is str and not arguments.strip())
    return is_blank and _has_parameters(schema)


def _has_parameters(schema: Any) -> bool:
    held = (members_of(keyword, schema[keyword]) for keyword in HOLD_SCHEMAS.intersection(schema))
    return any(member is not False for members in held for member in members)


def report_unfinished(tool: str) -> None:
    report(Notice("refusal", tool, "stopped"))


def check_options(target: TargetNames, options: Mapping[str, Any]) -> None:
    """Raises for a wrong target or option, so that it shows now and not in the first run."""
    compiler_for(options_for(target, options))


def compile_tools(
    tools: Sequence[Any],
    target: TargetNames,
    options: Mapping[str, Any],
    other_names: Iterable[str] = (),
) -> dict[str, CompiledTool]:
    """By their original names. `other_names` are those of the tools that stay as they are."""
    catalogue, taken = catalogue_for(list(tools), options_for(target, options)), set(other_names)
    report_losses(catalogue.shared.losses, loud=True)
    for tool in catalogue.entries:
        if tool.sent.dialect == "openapi":
            raise UsageError("frameworks take JSON Schema, so choose a target that does too")
        if tool.sent.name in taken:
            reason = f"another tool has the name {tool.sent.name!r}"
            raise ConversionError(reason, tool.definition.name)
    return {tool.definition.name: tool for tool in catalogue.entries}


def check(tool: CompiledTool, arguments: Any, is_approved: bool = False) -> Call:
    """An approved call may be in the original shape, which counts if the other does not fit.

    It may have been stored before the app's tools were converted, or edited by the app.
    """
    call = tool.check(arguments)
    if call.ok or not is_approved:
        return call
    original = tool.check_original(arguments)
    return original if original.ok else call
