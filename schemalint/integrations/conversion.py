"""What the integrations share: a framework's tools, converted but out of any envelope."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from schemalint.arguments.call import Call
from schemalint.arguments.feedback import for_failure
from schemalint.errors import ConversionError, UsageError
from schemalint.library.validation import validate
from schemalint.schema.keywords import HOLD_SCHEMAS
from schemalint.schema.walk import members_of
from schemalint.targets import TargetName
from schemalint.toolset.toolset import Toolset
from schemalint.wire.replies import CUT_OFF
from schemalint.wire.requests import read_request
from schemalint.wire.tools import ABSENT, Declaration

TargetNames = TargetName | Sequence[TargetName]
CUT_OFF_FEEDBACK = for_failure(CUT_OFF)
NO_TEXT_FEEDBACK = for_failure("the call ended before its arguments; for none, send {}")


def may_be_unstarted(arguments: Any, schema: Any) -> bool:
    """Whether a call has no text at all, which is also how one looks that was cut off at once."""
    is_blank = arguments is None or (type(arguments) is str and not arguments.strip())
    return is_blank and _has_parameters(schema)


def _has_parameters(schema: Any) -> bool:
    held = (members_of(keyword, schema[keyword]) for keyword in HOLD_SCHEMAS.intersection(schema))
    return any(member is not False for members in held for member in members)


class Converter:
    def __init__(
        self,
        tools: Sequence[tuple[str, Any]],
        target: TargetNames,
        options: Mapping[str, Any],
        other_names: Iterable[str] = (),
    ) -> None:
        """`tools` come with their names. `other_names` are those of tools that stay as they are."""
        self.toolset = Toolset([tool for _, tool in tools], target, **options)
        skipped = {entry.tool: entry.message for entry in self.toolset.skipped}
        for name, reason in skipped.items():
            logging.getLogger("schemalint").warning("left out the tool %r: %s", name, reason)
        names = [name for name, _ in tools if name not in skipped]
        declarations = read_request(self.toolset.tools).tools
        self.sent: dict[str, Declaration] = dict(zip(names, declarations, strict=True))
        self._written = {self.sent[name].name: tool for name, tool in tools if name in self.sent}
        self._extra, self._formats = options.get("extra", "forbid"), options.get("formats", True)
        taken = set(other_names)
        for name, tool in self.sent.items():
            if tool.dialect == "openapi":
                raise UsageError("frameworks take JSON Schema, so choose a target that does too")
            if tool.name in taken:
                raise ConversionError(f"another tool has the name {tool.name!r}", name)
            if tool.schema is ABSENT:
                tool.schema = {"type": "object", "properties": {}}

    def check(self, sent_name: str, arguments: Any, is_approved: bool = False) -> Call:
        """An approved call may be in the original shape, which counts if the other does not fit.

        It may have been stored before the app's tools were converted, or edited by the app.
        """
        call = self.toolset.validate(sent_name, arguments)
        if call.ok or not is_approved:
            return call
        tool = self._written[sent_name]
        original = validate(tool, arguments, repair=False, formats=self._formats, extra=self._extra)
        return original if original.ok else call
