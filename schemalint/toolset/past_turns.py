"""Converts the calls, tool names and answers of a history to the form that the model knows.

Each depends only on itself and its tool, so a conversation gives the same bytes on every turn. Two
caches spare a turn the work of earlier ones: which tools a message calls, and its encoded values.
"""

from typing import Any

from schemalint import cache, jsondata
from schemalint.downgrade.changes import Change
from schemalint.downgrade.names import new_name
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, without
from schemalint.linting.rules.conversation import INVALID_CALL_NAME
from schemalint.text import show
from schemalint.toolset.changed_tools import (
    ChangedTools,
    Key,
    defined,
    is_renamed,
    key_for,
    sent_key,
)
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import Compiler
from schemalint.wire.base import Wire
from schemalint.wire.rewriting.ways import with_fields
from schemalint.wire.slots import Editor, Slot

_SAME = b""
_named_tools: cache.Cache[frozenset[Key | None]] = cache.shared("named tools")
_values: cache.Cache[bytes] = cache.shared("past values")


class PastTurns:
    """Converts the history of one request."""

    def __init__(self, compiler: Compiler, may_be_converted: bool) -> None:
        """`may_be_converted` if the history may hold converted calls, as with a Toolset."""
        self._compiler, self._wire = compiler, compiler.wire
        self._output: CompiledTool | None = None
        self._may_be_converted = may_be_converted
        self._unknown: dict[Key, Key] = {}  # the sent key of each tool that is listed no more
        self.changes: list[Change] = []  # all but those that a tool's own changes imply

    def converted(
        self,
        history: list[Any],
        tools_from: dict[int, ChangedTools],
        output_from: dict[int, CompiledTool | None],
    ) -> list[Any]:
        """A message can set new tools or a new output schema, so both are by message index."""
        tools, messages = tools_from[0], []
        for index, message in enumerate(history):
            tools = tools_from.get(index, tools)
            if index in output_from:
                self._output = own if (own := output_from[index]) and own.reshapes else None
            if type(message) is dict and not self._is_known_to_stay(message, tools):
                message = self._message(message, tools)
            messages.append(message)
        return messages

    def _is_known_to_stay(self, message: Json, tools: ChangedTools) -> bool:
        """Whether it is a message of the model's that calls no tools but unchanged ones.

        The look-up is skipped where it would not pay: for results and images, which cost more to
        hash than to read, and when most calls have to be converted anyway, as in strict mode.
        """
        if self._output or tools.are_most_changed or not self._wire.is_the_models(message):
            return False
        try:
            return _tools_named_in(message, self._wire) <= tools.unchanged
        except InputError:  # it holds something that is not JSON, so it has no cache key
            return False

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
        """The converted fields of a call, or of a place that only names a tool, as results do."""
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
        """For a call to a tool that is no longer listed. It is renamed if its name is refused."""
        key = (slot.group if type(slot.group) is str else None, slot.name)
        if key not in self._unknown:
            self._unknown[key] = sent = self._sent_key(*key, tools)
            if sent != key:
                message = f"its past calls are sent as {show(sent[1])}"
                self.changes.append(Change(slot.name, None, "equivalent", message))
        return slot.fields if self._unknown[key] == key else _named(slot, *self._unknown[key])

    def _sent_key(self, group: str | None, name: str, tools: ChangedTools) -> Key:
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


def _tools_named_in(message: Json, wire: Wire) -> frozenset[Key | None]:
    content = jsondata.content_key(message)
    if (keys := _named_tools.get((wire, content))) is None:
        # An OrderedDict has the content key of a dict, so a copy in plain types is read.
        slots = wire.slots(jsondata.copy(message))
        keys = frozenset(key_for(slot.name, slot.group) for slot in slots if slot.kind != "text")
        _named_tools.put((wire, content), keys, len(content))
    return keys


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
