"""Puts the calls, tool names and answers of a history as the model knows them.

Each depends only on itself and its tool, so a conversation gives the same bytes on every turn.
"""

from typing import Any

from schemalint import cache, jsondata
from schemalint.downgrade.changes import Change
from schemalint.downgrade.names import new_name
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, without
from schemalint.linting.rules.conversation import INVALID_CALL_NAME
from schemalint.text import show
from schemalint.toolset.changed_tools import ChangedTools, defined, is_renamed, sent_key
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import Compiler
from schemalint.wire.rewriting.ways import with_fields
from schemalint.wire.slots import Editor, Slot

_SAME = b""
_values: cache.Cache[bytes] = cache.shared("past values")


class PastTurns:
    """For one request."""

    def __init__(self, compiler: Compiler, may_be_converted: bool) -> None:
        """`may_be_converted` if the app sees converted calls too, as it does with a Toolset."""
        self._compiler, self._wire = compiler, compiler.wire
        self._output: CompiledTool | None = None
        self._may_be_converted = may_be_converted
        self._unknown: dict[tuple[str | None, str], tuple[str | None, str]] = {}  # as sent
        self.changes: list[Change] = []  # all but those that a tool's own changes imply

    def converted(
        self,
        history: list[Any],
        tools_from: dict[int, ChangedTools],
        output_from: dict[int, CompiledTool | None],
    ) -> list[Any]:
        """The tools and the output schema are by the index of the message from which they hold."""
        tools, messages = tools_from[0], []
        for index, message in enumerate(history):
            tools = tools_from.get(index, tools)
            if index in output_from:
                self._output = own if (own := output_from[index]) and own.reshapes else None
            messages.append(self._message(message, tools) if type(message) is dict else message)
        return messages

    def _message(self, message: Json, tools: ChangedTools) -> Json:
        """The same object if nothing in it changes."""
        editor = None
        for slot in self._wire.slots(message):
            if slot.kind == "text":
                fields = self._answer(message, slot) if self._output else slot.fields
            elif slot.kind == "definition":
                tool = tools.as_remembered(slot.name, slot.group)
                fields = with_fields(slot.fields, defined(tool.sent)) if tool else slot.fields
            else:
                fields = self._call(slot, tools)
            if fields is not slot.fields:
                editor = editor or Editor(message)
                editor.replace(slot.steps, fields)
        converted: Json = editor.result() if editor else message
        return converted

    def _call(self, slot: Slot, tools: ChangedTools) -> Json:
        """For a call, or a tool's name by itself."""
        fields, name = slot.fields, slot.name
        tool = tools.as_remembered(name, slot.group)
        if tool is None:
            is_unknown = type(name) is str and name and not tools.knows(name, slot.group)
            return self._of_unknown_tool(slot, tools) if is_unknown else fields
        if is_renamed(tool):
            if name == tool.sent.name and (slot.group is None or tool.group):
                return fields  # it is converted already
            fields = _named(slot, *sent_key(tool))
        if slot.kind == "call" and tool.reshapes:
            return self._with_arguments(fields, slot.key, tool)
        return fields

    def _with_arguments(self, fields: Json, key: str, tool: CompiledTool) -> Json:
        given = fields.get(key)
        # Under its original name, the call to a renamed tool is in its original shape too.
        if not (sent := _as_sent(tool, given, self._may_be_converted and not is_renamed(tool))):
            return fields
        is_text = type(given) is str or (given is None and self._wire.arguments_type is str)
        arguments = sent.decode() if is_text else jsondata.parse(sent)
        return without(fields, "parsed_arguments") | {key: arguments}

    def _of_unknown_tool(self, slot: Slot, tools: ChangedTools) -> Json:
        """A tool that is listed no more keeps the name it was sent under, where that matters."""
        key = (slot.group if type(slot.group) is str else None, slot.name)
        if key not in self._unknown:
            self._unknown[key] = sent = self._sent_key(*key, tools)
            if sent != key:
                message = f"its past calls are sent as {show(sent[1])}"
                self.changes.append(Change(slot.name, None, "equivalent", message))
        return slot.fields if self._unknown[key] == key else _named(slot, *self._unknown[key])

    def _sent_key(
        self, group: str | None, name: str, tools: ChangedTools
    ) -> tuple[str | None, str]:
        def is_usable(new: str) -> bool:
            return self._compiler.allows_name(new) and not tools.knows(new)

        if group and group != name and not self._compiler.has_namespaces:
            group, name = None, f"{group}__{name}"
        is_refused = self._compiler.ordinary.calls_for(INVALID_CALL_NAME, None, name)
        return group, new_name(name, is_usable, "tool") if is_refused else name

    def _answer(self, message: Json, slot: Slot) -> Json:
        text = slot.fields.get(slot.key)
        if self._output is None or type(text) is not str or not self._wire.is_the_models(message):
            return slot.fields
        if not (sent := _as_sent(self._output, text, self._may_be_converted)):
            return slot.fields
        return without(slot.fields, "parsed", "parsed_output") | {slot.key: sent.decode()}


def _named(slot: Slot, group: str | None, name: str) -> Json:
    fields = slot.fields | {slot.name_key: name}
    if slot.group and slot.group == slot.name and group is None:
        fields["namespace"] = name  # that of a deferred tool
    elif slot.group and group is None:
        del fields["namespace"]
    return fields


def _as_sent(tool: CompiledTool, given: Any, may_be_converted: bool) -> bytes:
    """A value, or its JSON text, as the model would have sent it. Empty if it stays as it is."""
    try:
        text = given.encode() if type(given) is str else jsondata.encode(given or {})
    except (InputError, ValueError):
        return _SAME
    key = (tool.definition, tool.sent, tool.options, text, may_be_converted)
    if (sent := _values.get(key)) is None:
        sent = _encoded(tool, text, may_be_converted)
        _values.put(key, sent, len(text) + len(sent))
    return sent


def _encoded(tool: CompiledTool, text: bytes, may_be_converted: bool) -> bytes:
    try:
        value = jsondata.parse(text)
        if may_be_converted and tool.fits_as_sent(value):
            return _SAME
        sent = tool.encode(value)
    except (ConversionError, InputError, ValueError):  # an invalid call stays as the app has it
        return _SAME
    return _SAME if jsondata.same(sent, value) else jsondata.encode(sent)
