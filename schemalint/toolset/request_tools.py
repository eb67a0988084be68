"""Converts the tools of a request where they stand: in its list, and within its history."""

from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from schemalint.cache import memo_of
from schemalint.downgrade.changes import Change
from schemalint.errors import InputError
from schemalint.jsondata import Json, Steps, content_key, lookup, to_steps
from schemalint.linting.rules.tool_types import ADDED_TOOLS, UNSUPPORTED_TOOL_TYPE
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.catalogue_cache import catalogue_for
from schemalint.toolset.changed_tools import ChangedTools
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.list_editor import Edits, ListEditor, ListKind, replaced_at
from schemalint.toolset.options import Options
from schemalint.wire.apis import Api, get_api
from schemalint.wire.bodies import listed_in
from schemalint.wire.envelopes import TOOL_KEYS, read_listed
from schemalint.wire.slots import Editor
from schemalint.wire.tools import BuiltIn, Request


class _Late(NamedTuple):
    """An entry that declares tools within the history."""

    entry: Json
    steps: Steps  # from the history
    keys: set[tuple[str | None, str]]  # the namespace and the name of each of its tools


class RequestTools:
    """The converted parts of one request. It changes neither the body nor the history given."""

    def __init__(
        self, body: Json, history: list[Any], options: Options, is_owner: bool, in_transit: bool
    ) -> None:
        """`is_owner` if the targets are known to be the provider whose API this is."""
        self.body, self.history = body, history
        self.edits: list[Change] = []  # all but those that `catalogue` lists itself
        self.moved: set[int] = set()  # the messages whose tools have joined the request's list
        self._options, self._is_owner, self._in_transit = options, is_owner, in_transit
        self._compiler = compiler_for(options)
        self._wire = self._compiler.wire
        self._replaced: list[tuple[Steps, list[Json]]] = []
        if self._compiler.ordinary.calls_for(UNSUPPORTED_TOOL_TYPE, ADDED_TOOLS):
            self._move_added_tools()
        joining, apart = self._late_tools()
        self.catalogue = self._convert_list(joining)
        # The tools as they stand from each message on, since a history can redefine one.
        self.in_force = {0: _changed_tools(self.catalogue)}
        for index, group in groupby(apart, lambda late: int(late.steps[0])):
            tools = [tool for late in group for tool in self._convert_apart(late)]
            self.in_force[index] = self.latest.with_tools(tools)
        self._edit_history()

    @property
    def latest(self) -> ChangedTools:
        return next(reversed(self.in_force.values()))

    def _move_added_tools(self) -> None:
        added = []
        for index, message in enumerate(self.history):
            if type(message) is dict and (tools := self._wire.added_tools(message)) is not None:
                self.moved.add(index)
                added += tools
        if self.moved:
            listed = items_of(listed_in(self.body)[0])
            known = {content_key(tool) for tool in listed if type(tool) is dict}
            new = [t for key, t in {content_key(t): t for t in added}.items() if key not in known]
            self.body = self.body | {"tools": listed + new}
            message = 'moved the tools that the history adds to "tools"'
            self.edits.append(Change("tools", None, "equivalent", message))

    def _late_tools(self) -> tuple[list[_Late], list[_Late]]:
        """The tools that the history declares, in two lists.

        The first are compiled with the request's list, and share its names and budgets. The second
        are compiled apart: they redefine a tool, or the provider holds the earlier turns.
        """
        found = [late for late in self._declared() if late.keys]
        if not found or self._wire.is_continued(self.body):
            return [], found
        listed = catalogue_for(self._own_items()[1], self._options).entries
        seen = {(tool.definition.namespace, tool.definition.name) for tool in listed}
        joining, apart = list[_Late](), list[_Late]()
        for late in found:
            (joining if seen.isdisjoint(late.keys) else apart).append(late)
            seen |= late.keys
        return joining, apart

    def _declared(self) -> list[_Late]:
        found, key = [], self._wire.api.history_key or ""
        for entry, path in self._wire.late_tools({key: self.history}):
            steps = tuple(int(own) if own.isdecimal() else own for own in to_steps(path)[1:])
            slots = self._wire.slots(self.history[int(steps[0])])
            if steps[0] not in self.moved and not any(s.kind == "definition" for s in slots):
                read_listed(entry, path, read := Request())
                found.append(_Late(entry, steps, {(t.namespace, str(t.name)) for t in read.tools}))
        return found

    def _own_items(self) -> tuple[list[int], list[Any]]:
        """The positions of the list's members that we convert, and those members."""
        items, api = items_of(listed_in(self.body)[0]), self._wire.api
        positions = [
            n for n, own in enumerate(items) if not _is_the_hosts(own, api, self._is_owner)
        ]
        return positions, [items[n] for n in positions]

    def _convert_list(self, joining: list[_Late]) -> Catalogue:
        listed, path = listed_in(self.body)
        if listed and not items_of(listed):  # such as an MCP server, or a path
            catalogue = catalogue_for(listed, self._options)
            self.body = replaced_at(self.body, to_steps(path), _decoded(catalogue.encoded))
            return catalogue
        positions, items = self._own_items()
        catalogue = catalogue_for(given := items + [own.entry for own in joining], self._options)
        kind = ListKind(path == "/functions", self._in_transit, len(items))
        replaced = self._edited(catalogue, given, kind)
        for index, late in enumerate(joining, len(items)):
            if index in replaced:
                self._replaced.append((late.steps, replaced.pop(index)))
        if replaced:
            new = {positions[index]: entries for index, entries in replaced.items()}
            tools = [own for n, item in enumerate(items_of(listed)) for own in new.get(n, [item])]
            is_single = type(listed) is dict and len(tools) == 1
            self.body = replaced_at(self.body, to_steps(path), tools[0] if is_single else tools)
        return catalogue

    def _convert_apart(self, late: _Late) -> list[CompiledTool]:
        options = self._options
        if self._wire.is_continued(self.body):
            # The next request will not show this tool, so no call to it could be restored then.
            options = replace(
                options, targets=tuple(t.variant("ordinary") for t in options.targets)
            )
        catalogue = catalogue_for([late.entry], options)
        replaced = self._edited(catalogue, [late.entry], ListKind(False, self._in_transit, 0))
        self._replaced += [(late.steps, entries) for entries in replaced.values()]
        self.edits += catalogue.changes
        return catalogue.entries

    def _edited(self, catalogue: Catalogue, listed: list[Any], kind: ListKind) -> dict[int, Any]:
        """The new entries for `listed`, by position. The edits are kept on the shared catalogue."""
        known: dict[tuple[object, ...], Any] = memo_of(catalogue.shared)
        # An SDK's object and its JSON make the same catalogue, but only the object is replaced.
        key = (kind, *(type(item) is dict for item in listed))
        if key not in known:
            known[key] = ListEditor(catalogue, kind).edits(listed)
        edits: Edits = known[key]
        self.edits += edits.changes
        if entries := known.get((*key, "entries")):
            return dict(entries)
        entries = {index: _decoded(text) for index, text in edits.replaced.items()}
        if self._in_transit:  # such a request is only encoded, so all can share their entries
            known[(*key, "entries")] = dict(entries)
        return entries

    def _edit_history(self) -> None:
        editor = Editor(self.history)
        # From the last to the first, since one entry of a list may become several, or none.
        for steps, entries in sorted(self._replaced, key=lambda own: own[0], reverse=True):
            if type(lookup(self.history, steps[:-1])) is list:
                position = int(steps[-1])
                editor.at(steps[:-1])[position : position + 1] = entries
            elif len(entries) == 1:
                editor.replace(steps, entries[0])
        self.history = editor.result()


def _changed_tools(catalogue: Catalogue) -> ChangedTools:
    known: dict[type, ChangedTools] = memo_of(catalogue)
    if ChangedTools not in known:
        known[ChangedTools] = ChangedTools(catalogue.entries)
    return known[ChangedTools]


_decoded = msgspec.json.Decoder().decode


def items_of(listed: Any) -> list[Any]:
    """The members of a list of tools. Gemini also takes one entry in place of the list."""
    if type(listed) is dict and "tools" not in listed:
        return [listed]
    return listed if type(listed) is list else []


def as_built_in(item: Any) -> BuiltIn | None:
    if type(item) is not dict or "tools" in item or not TOOL_KEYS.isdisjoint(item):
        return None
    with suppress(InputError):  # the toolset reports it, with its place in the list
        read_listed(item, "", read := Request())
        return next(iter(read.built_ins), None)
    return None


def _is_the_hosts(item: Any, api: Api, is_owner: bool) -> bool:
    """Whether it may be a built-in tool that we do not know of, like Groq's browser_search."""
    if type(item) is dict and item.get("type") in api.host_types:
        return True
    if not (built_in := as_built_in(item)) or api.is_built_in(item):
        return False
    owner = get_api(built_in.api or api.name)
    return not (owner.is_built_in(item) and (is_owner or owner.target != api.target))
