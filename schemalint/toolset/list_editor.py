"""Edits a request's own list of tools: only what the target needs, and each edit is listed."""

from collections.abc import Sequence
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple

from schemalint import jsondata
from schemalint.downgrade.changes import Change, unconverted
from schemalint.jsondata import Json, lookup, to_steps, without
from schemalint.linting.rules.fields import INVALID_FIELD, MISSING_SCHEMA, STRICT_UNSET
from schemalint.linting.rules.tools import INVALID_DESCRIPTION
from schemalint.python.objects import ToolInput, read_objects
from schemalint.targets import RequestKind
from schemalint.text import outline
from schemalint.toolset.catalogue import Catalogue
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import fields_of
from schemalint.wire.envelopes import read_listed
from schemalint.wire.tools import ABSENT, Declaration, Definition, Request, schema_json

_UNSET_STRICT = 'added "strict": false, or the server would make optional properties required'


class Edits(NamedTuple):
    replaced: dict[int, bytes]  # by an item's index, the JSON list of entries to put in its place
    changes: list[Change]  # those that the catalogue does not list itself


class ListKind(NamedTuple):
    is_legacy: bool  # it is Chat's "functions"
    keeps_skipped: bool  # a tool that cannot be converted goes as written, unless it is refused
    own_items: int  # how many are the request's own list; each later one stands in the history


class _Item(NamedTuple):
    """One member of the list. It may hold several tools."""

    position: int
    plain: Any  # as JSON; None if it is written in Python
    held: Request


class ListEditor:
    def __init__(self, catalogue: Catalogue, kind: ListKind) -> None:
        self._catalogue, self._api, self._kind = catalogue, catalogue.wire.api, kind
        self._entries = {(e.definition.namespace, e.definition.name): e for e in catalogue.entries}
        self._built_ins = [built_in.entry for built_in in catalogue.built_ins]
        self._changes: list[Change] = []

    def edits(self, listed: list[Any]) -> Edits:
        """`listed` is what the catalogue was made from."""
        replaced: dict[int, list[Json]] = {}
        items = map(_read_item, range(len(listed)), listed)
        for (is_own, _), group in groupby(items, self._run_of):
            run = list(group)
            if not is_own:
                replaced |= {item.position: [] for item in run}
                replaced[run[0].position] = self._rewritten(run)
                continue
            for item in run:
                before = jsondata.encode([item.plain])
                edited = self._edited(item)
                is_sdk_object = type(listed[item.position]) is not dict
                if is_sdk_object or jsondata.encode(edited) != before:
                    replaced[item.position] = edited
        return Edits({n: jsondata.encode(new) for n, new in replaced.items()}, self._changes)

    def _run_of(self, item: _Item) -> tuple[bool, int]:
        """The key that groups items. Neighbours in another API's form are rewritten together."""
        return self._is_in_own_form(item), max(item.position + 1, self._kind.own_items)

    def _is_in_own_form(self, item: _Item) -> bool:
        if item.plain is None:
            return False
        if self._kind.is_legacy:
            return all(tool.api is None and tool.named for tool in item.held.tools)
        return all(self._is_own(tool) for tool in item.held.tools) and all(
            built_in.entry in self._built_ins for built_in in item.held.built_ins
        )

    def _is_own(self, tool: Declaration) -> bool:
        is_placed = tool.group is None or self._api.group_type is not None
        return is_placed and self._api.shares_envelope_with(tool.api)

    def _take_entry(self, tool: Declaration) -> CompiledTool | None:
        """What became of a tool. None if it was skipped, as one of two with a name may be."""
        key = (tool.namespace, tool.name if type(tool.name) is str else None)
        if key not in self._entries:
            return None
        has_twin = any(skipped.tool == tool.name for skipped in self._catalogue.skipped)
        if has_twin and schema_json(tool.schema) != self._entries[key].definition.schema_json:
            return None
        return self._entries.pop(key)

    def _note(self, tool: Declaration, message: str) -> None:
        self._changes.append(Change(tool.name, None, "equivalent", message))

    def _rewritten(self, items: list[_Item]) -> list[Json]:
        """The entries for tools that are in Python, or in another API's form."""
        listed: list[tuple[Json, Json | None]] = []
        for item in items:
            for tool in item.held.tools:
                if entry := self._take_entry(tool):
                    listed.append((entry.entry, entry.group))
                    if tool.python is None:
                        self._note(tool, f"written in the form of {self._api.name}")
                else:
                    self._stays(tool, may_stay=False)
            kept = (own for own in item.held.built_ins if own.entry in self._built_ins)
            listed += [(built_in.entry, built_in.group) for built_in in kept]
        entries = self._catalogue.wire.write_list(listed)
        return [entry["function"] for entry in entries] if self._kind.is_legacy else entries

    def _edited(self, item: _Item) -> list[Json]:
        """The item with its tools edited, or nothing if they were all skipped."""
        holder = [item.plain]
        entries = [(tool, self._take_entry(tool)) for tool in item.held.tools]
        for tool, entry in entries:
            if entry:
                self._edit_tool(holder, tool, entry)
        gone = [tool for tool, entry in entries if not (entry or self._stays(tool))]
        for tool in reversed(gone):
            _remove(holder, to_steps(tool.path))
        if entries and len(gone) == len(entries) and not item.held.built_ins:
            return []
        is_flattened = any(tool.group and entry and not entry.group for tool, entry in entries)
        return self._flattened(holder[0]) if is_flattened else holder

    def _flattened(self, namespace: Json) -> list[Json]:
        """Its functions by themselves. Tools of other kinds have no other name, and stay in it."""
        functions = [own for own in namespace["tools"] if own.get("type") == self._api.flat_type]
        others = [own for own in namespace["tools"] if own.get("type") != self._api.flat_type]
        message = "listed the functions of this namespace by themselves, without its description"
        self._changes.append(Change(namespace["name"], None, "reversible", message))
        return functions + ([namespace | {"tools": others}] if others else [])

    def _stays(self, tool: Declaration, may_stay: bool = True) -> bool:
        """Whether a tool that could not be converted goes as written. Lists the change."""
        name = tool.name if type(tool.name) is str else None
        why = next(own for own in self._catalogue.skipped if own.tool == name)
        if not self._kind.keeps_skipped:
            self._changes.append(Change(name or "?", why.pointer, "left-out", why.message))
            return False
        if may_stay and not self._is_refused(tool):
            self._changes.append(unconverted(name or "?", why.pointer, why.message))
            return True
        message = f"left out, since it is refused as written and cannot be converted: {why.message}"
        self._changes.append(Change(name or "?", why.pointer, "left-out", message))
        return False

    def _is_refused(self, tool: Declaration) -> bool:
        from schemalint.linting.engine import Linter  # few requests need it

        options = self._catalogue.options
        targets = tuple(target.variant("ordinary") for target in options.targets)
        findings = Linter(targets, self._api.name, options.model).lint_tools(Request([tool]))
        return any(finding.severity == "error" for finding in findings)

    def _edit_tool(self, holder: list[Json], tool: Declaration, entry: CompiledTool) -> None:
        steps = to_steps(tool.path)
        fields = lookup(holder, steps)
        sent, extras = entry.sent, entry.sent.envelope.extras
        for key in without(tool.extras, *extras):
            del fields[key]
        fields |= extras | {"name": sent.name}
        self._edit_description(fields, tool, sent)
        sent_fields = fields_of(entry.plain_entry(), self._api)
        [key] = without(sent_fields, "type", "name", "description", "strict", *extras)
        self._edit_schema(fields, tool, entry, sent_fields, key)
        self._edit_strict(fields, tool, entry, sent.strict)
        if tool.wrapper is not None:
            self._edit_wrapper(lookup(holder, steps[:-1]), tool, entry)

    def _edit_description(self, fields: Json, tool: Declaration, sent: Definition) -> None:
        if sent.description:
            fields["description"] = sent.description
        elif tool.description is not None and (
            tool.description != ""
            or self._catalogue.ordinary.calls_for(INVALID_DESCRIPTION, "empty")
        ):
            del fields["description"]
            self._note(tool, "dropped the empty description")

    def _edit_schema(
        self, fields: Json, tool: Declaration, entry: CompiledTool, sent: Json, key: str
    ) -> None:
        if tool.schema is ABSENT:
            if entry.is_strict or self._catalogue.ordinary.calls_for(MISSING_SCHEMA):
                fields[key] = sent[key]
                self._note(tool, "added a schema with no parameters")
            return
        old_key = _schema_key(tool)
        if spelling(old_key) == spelling(key):
            fields[old_key] = sent[key]
        else:
            del fields[old_key]
            fields[key] = sent[key]
            self._note(tool, f'moved the schema from "{old_key}" to "{key}"')
        if not (entry.keeps_schema or entry.conversion.changes) and tool.schema != sent[key]:
            self._note(tool, "respelt the schema")

    def _edit_strict(
        self, fields: Json, tool: Declaration, entry: CompiledTool, strict: bool | None
    ) -> None:
        if strict == tool.strict:
            return
        if tool.strict is None and not (strict or entry.lost_strict):
            if self._would_require_optional(entry):
                fields["strict"] = False
                self._note(tool, _UNSET_STRICT)
            return
        if strict is None:
            del fields["strict"]
        else:
            fields["strict"] = strict
        if not entry.lost_strict:
            self._note(tool, describe_edit("strict", tool.strict, strict))

    def _would_require_optional(self, entry: CompiledTool) -> bool:
        """Whether, with "strict" unsaid, the server would make up a strict schema of its own."""
        request_kind = RequestKind(self._api.name, self._catalogue.options.model, "unset")
        targets = self._catalogue.options.targets
        optional, _ = entry.conversion.parameter_counts
        return optional > 0 and any(
            t.compile(request_kind).about(STRICT_UNSET.name) for t in targets
        )

    def _edit_wrapper(self, wrapper: Json, tool: Declaration, entry: CompiledTool) -> None:
        for key in entry.dropped_beside:
            del wrapper[key]
        old, due = wrapper.get("type"), self._api.wrapper_type
        if old == due or not (old or self._catalogue.ordinary.calls_for(INVALID_FIELD, "type")):
            return
        wrapper["type"] = due
        if due is None:
            del wrapper["type"]
        self._note(tool, describe_edit("type", old, due))


def replaced_at(holder: Any, steps: Sequence[str], value: Any) -> Any:
    """A copy with `value` at the end of `steps`, which shares all else."""
    if not steps:
        return value
    copied = copy(holder)
    key = int(steps[0]) if isinstance(holder, list) else steps[0]
    copied[key] = replaced_at(holder[key], steps[1:], value)
    return copied


def spelling(key: str) -> str:
    """The same for a key in camel case and in snake case, and for an SDK's "schema_"."""
    return key.replace("_", "").lower()


def describe_edit(key: str, old: Any, new: Any) -> str:
    def text(value: Any) -> str:
        return outline(value) if type(value) in (dict, list) else jsondata.encode(value).decode()

    if new is None:
        return f'dropped "{key}": {text(old)}'
    if old is None:
        return f'added "{key}": {text(new)}'
    return f'changed "{key}" from {text(old)} to {text(new)}'


def _read_item(position: int, item: Any) -> _Item:
    given = ToolInput([item])
    plain = None if given.parts else given.plain()[0]
    if type(plain) is not dict:
        return _Item(position, None, read_objects(item))
    read_listed(plain, "/0", held := Request())
    return _Item(position, plain, held)


def _schema_key(tool: Declaration) -> str:
    return to_steps(tool.schema_path.removeprefix(tool.path))[0]


def _remove(holder: list[Json], steps: list[str]) -> None:
    """Takes a tool's entry out of the list that it stands in."""
    while not isinstance(members := lookup(holder, steps[:-1]), list):
        steps = steps[:-1]
    del members[int(steps[-1])]
