"""One tool as an entry of the API's list. None of it depends on the other tools of a request."""

from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint.downgrade.changes import SchemaChange
from schemalint.downgrade.describe import with_sentences
from schemalint.downgrade.policy import Policy
from schemalint.errors import ConversionError
from schemalint.jsondata import Json, without
from schemalint.linting import rewrites
from schemalint.text import quoted, show
from schemalint.toolset.as_written import is_taken_as_written
from schemalint.toolset.conversion import unpacked
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.options import Options, Setting
from schemalint.wire.tools import Declaration


class ListedTool(ConvertedTool):
    """It never changes once it is made, so catalogues share it."""

    def __init__(
        self, tool: Declaration, policy: Policy | None, options: Options, setting: Setting
    ) -> None:
        _check_fields(tool, setting)
        super().__init__(tool, policy, options)
        self.is_strict = policy is not None and policy is setting.strict
        # Whether the schema that was written is the one to send.
        self.keeps_schema = False
        if options.in_place and policy and not self.conversion.codec:
            written = replace(unpacked(self.tool), strict=self.is_strict)
            self.keeps_schema = is_taken_as_written(written, policy, options, setting)
        if self.keeps_schema:
            super().__init__(tool, None, options)
        self.changes: tuple[SchemaChange, ...] = self.conversion.changes
        # The namespace that the API itself keeps the tool in.
        self.group = tool.group if setting.wire.api.group_type else None
        self.needs_name = bool(tool.namespace and not self.group) or not (
            setting.ordinary.allows_name(tool.name)
        )
        self.dropped_beside: list[str] = []  # of the keys in the entry around its fields
        self._extras = self._kept_extras(setting) if tool.extras or tool.wrapper else {}
        self.entry = self._entry(setting)

    def renamed(self, name: str, setting: Setting) -> "ListedTool":
        other = self.with_change((None, "reversible", f"sent as {show(name)}"))
        other.sent_name = name
        other.entry = other._entry(setting)
        return other

    def with_change(self, change: SchemaChange) -> "ListedTool":
        other = object.__new__(ListedTool)
        vars(other).update(vars(self), changes=(change, *self.changes))
        return other

    def _entry(self, setting: Setting) -> Json:
        tool, added = self.tool, self.conversion.description
        asked = tool.strict is not None or setting.is_strict
        says_strict = asked and setting.strict and setting.wire.api.has_strict
        text = with_sentences(tool.description, [added]) if added else tool.description
        schema, dialect = self.conversion.schema, "openapi" if setting.ordinary.openapi else None
        if self.keeps_schema:
            schema, dialect = tool.schema, tool.dialect
        sent = Declaration(
            self.sent_name,
            text and msgspec.Raw(msgspec.json.encode(text)),  # as JSON, ready for each list
            msgspec.Raw(schema),
            strict=self.is_strict if says_strict else None,
            dialect=dialect,
            extras=self._extras,
        )
        return setting.wire.write_tool(sent)

    def _kept_extras(self, setting: Setting) -> Json:
        """The tool's other fields that go on. Lists the rest as a change."""
        tool, api = self.tool, setting.wire.api
        is_own = api.shares_envelope_with(tool.api)

        def is_read(key: str) -> bool:
            return is_own and not setting.envelope.calls_for(rewrites.DROP_FIELD, key)

        kept = {
            key: value
            for key, value in tool.extras.items()
            if is_read(key) and key != "strict" and not key.startswith("parameters")
        }
        if type(examples := kept.get("input_examples")) is list:
            kept["input_examples"] = list(map(self._example, range(len(examples)), examples))
        self.dropped_beside = [
            key
            for key in without(tool.wrapper or {}, "type")
            if not (self.options.in_place and is_read(key))
        ]
        if dropped := [*without(tool.extras, *kept), *self.dropped_beside]:
            message = f"dropped {quoted(dropped)}, which {api.name} does not read as written"
            self.changes += ((None, "equivalent", message),)
        return kept

    def _example(self, index: int, example: Any) -> Any:
        try:
            return self.encode(example)
        except ConversionError:  # its text quotes values, which may be secret
            raise ConversionError(f"input_examples[{index}] does not fit the schema") from None


def _check_fields(tool: Declaration, setting: Setting) -> None:
    if type(tool.name) is not str or not tool.name:
        raise ConversionError("it has no name")
    text, longest = tool.description or "", setting.longest_description
    if type(text) is not str or (longest and len(text) > longest):
        raise ConversionError("its description is not a string that the target takes")


class ToolSource:
    """A tool as it was read, and its entry for each policy that it has been converted for."""

    def __init__(self, tool: Declaration) -> None:
        self.tool = tool
        self._listed: dict[Policy | None, ListedTool] = {}

    def listed(self, policy: Policy | None, options: Options, setting: Setting) -> ListedTool:
        """Raises ConversionError. A source is only ever asked with the same options."""
        if (found := self._listed.get(policy)) is None:
            found = self._listed[policy] = ListedTool(self.tool, policy, options, setting)
            self.tool = found.tool  # its schema takes less room as bytes
        return found
