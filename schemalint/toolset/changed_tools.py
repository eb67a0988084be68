"""The tools of a request that the provider knows in another way than the app does."""

from collections.abc import Iterable
from typing import Any

from schemalint.errors import ConversionError
from schemalint.jsondata import Json
from schemalint.toolset.compiled import CompiledTool
from schemalint.wire.tools import Definition

Key = tuple[str | None, str]  # the API's own namespace, and a name


class ChangedTools:
    """Finds them by either name. It never changes, so requests with the same tools share it."""

    def __init__(self, tools: Iterable[CompiledTool] = ()) -> None:
        """Of two tools with one name, the later stands. Raises ConversionError."""
        self.tools = {original_key(tool): tool for tool in tools}
        owners: dict[Key, Key] = {}
        for key, tool in self.tools.items():
            if owners.setdefault(sent_key(tool), key) != key:
                raise ConversionError("another tool is sent under the same name", key[1])
        changed = [tool for tool in self.tools.values() if _is_changed(tool)]
        self._sent_keys = set(owners)
        self._by_original = {original_key(tool): tool for tool in changed}
        self._by_sent = {sent_key(tool): tool for tool in changed}
        self.unchanged = self.tools.keys() - self._by_original.keys()  # the keys of the others
        self.are_most_changed = len(changed) > len(self.unchanged)
        self.sent_names = sorted(tool.sent.name for tool in changed)
        self.is_any_rewritten = any(tool.reshapes or is_renamed(tool) for tool in changed)

    def __bool__(self) -> bool:
        return bool(self._by_sent)

    def with_tools(self, tools: list[CompiledTool]) -> "ChangedTools":
        """With these added or redefined. A search often finds the same tools again."""
        pairs = ((self.tools.get(original_key(tool)), tool) for tool in tools)
        if all(
            old and (old.definition, old.sent) == (new.definition, new.sent) for old, new in pairs
        ):
            return self
        return ChangedTools([*self.tools.values(), *tools])

    def as_called(self, name: Any, group: Any = None) -> CompiledTool | None:
        """The changed tool that the model means. A prompt may have told it the original name."""
        if (key := key_for(name, group)) is None:
            return None
        key = key if key in self._sent_keys else (key[0], key[1].strip())
        return self._by_sent.get(key) if key in self._sent_keys else self._by_original.get(key)

    def as_remembered(self, name: Any, group: Any = None) -> CompiledTool | None:
        """The changed tool that a past call names. The app may have kept either name."""
        if not self._by_sent or (key := key_for(name, group)) is None:
            return None
        return self._by_original.get(key) if key in self.tools else self._by_sent.get(key)

    def knows(self, name: str, group: Any = None) -> bool:
        key = key_for(name, group)
        return key in self.tools or key in self._sent_keys


def original_key(tool: CompiledTool) -> Key:
    definition = tool.definition
    if definition.namespace and not definition.envelope.group:
        return sent_key(tool)  # a Namespace in Python, for which the app has no other spelling
    return definition.namespace, definition.name


def sent_key(tool: CompiledTool) -> Key:
    return (tool.group or {}).get("name"), tool.sent.name


def is_renamed(tool: CompiledTool) -> bool:
    return original_key(tool) != sent_key(tool)


def has_new_schema(tool: CompiledTool) -> bool:
    """Whether the provider holds the model to anything else than the app asked for."""
    is_edited = any(pointer is not None for pointer, _, _ in tool.changes)
    return tool.reshapes or tool.lost_strict or is_edited


def defined(tool: Definition) -> Json:
    """The fields with which a server's search lists a tool that it has found."""
    fields = {"name": tool.name, "description": tool.description, "strict": tool.strict}
    return fields | ({"parameters": tool.schema} if tool.schema_json else {})


def _is_changed(tool: CompiledTool) -> bool:
    return is_renamed(tool) or has_new_schema(tool)


def key_for(name: Any, group: Any) -> Key | None:
    """The key for a name and a namespace as a message has them. None if they are not text."""
    if type(name) is not str or not (group is None or type(group) is str):
        return None
    # A deferred tool that has no namespace comes in one of its own name.
    return None if group == name else group, name
