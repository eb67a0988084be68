"""A request's tools, converted for some targets. It never changes, so it can be shared."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import msgspec

from schemalint.downgrade.changes import LOSSY, Change, SchemaChange
from schemalint.downgrade.describe import with_sentences
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.linting.rewrites import Rewrite
from schemalint.schema.merge import without
from schemalint.text import quoted, show
from schemalint.toolset.budgets import Budgets
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.options import Options, setting
from schemalint.wire.tools import BuiltIn, Declaration, Request, all_deferred


class Skipped(msgspec.Struct, frozen=True):
    tool: str | None
    pointer: str | None
    message: str


class Catalogue:
    def __init__(
        self,
        request: Request,
        options: Options,
        progress: Callable[[list[Declaration]], Iterable[Declaration]] = iter,
    ) -> None:
        self.options, self._model = options, options.model or request.model
        self._take_setting()
        self.entries: list[ConvertedTool] = []
        self.skipped: list[Skipped] = []
        self.built_ins: list[BuiltIn] = []
        # For each tool, the changes to its schema. They are named only when someone asks.
        self._schema_changes: list[tuple[str, Sequence[SchemaChange]]] = []
        self._changes: list[Change] = []
        budgets = Budgets(self.strict or self.ordinary)
        for tool in progress(request.tools):
            try:
                self._add(tool, budgets)
            except (ConversionError, InputError) as error:
                self._skip_or_raise(tool, error)
        for built_in in request.built_ins:
            self._add_built_in(built_in)
        for output in () if options.as_written else request.outputs:
            name = output.name if type(output.name) is str and output.name else "output"
            self._leave_out(name, "it is an output schema; convert the whole request to keep it")
        self._name_entries()
        self._check_count()
        self.encoded = msgspec.json.encode(self._listed())

    def _take_setting(self) -> None:
        self._setting = own = setting(self.options, self._model)
        self.wire, self.ordinary, self.strict = own.wire, own.ordinary, own.strict

    def __getstate__(self) -> dict[str, Any]:
        return without(vars(self), "_setting", "wire", "ordinary", "strict")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._take_setting()

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        named = (Change(name, *own) for name, changes in self._schema_changes for own in changes)
        return tuple(dict.fromkeys((*named, *self._changes)))

    def _skip_or_raise(self, tool: Declaration, error: ConversionError | InputError) -> None:
        name = tool.name if type(tool.name) is str else None
        pointer = error.pointer if isinstance(error, ConversionError) else None
        if self.options.on_error == "skip":
            self.skipped.append(Skipped(name, pointer, error.reason))
        elif isinstance(error, ConversionError):
            raise ConversionError(error.reason, name or tool.path or "?", pointer) from None
        else:
            raise type(error)(f"tool {name!r}: {error.reason}") from None

    def _add(self, tool: Declaration, budgets: Budgets) -> None:
        if type(tool.name) is not str or not tool.name:
            raise ConversionError("it has no name")
        text, longest = tool.description or "", self._setting.longest_description
        if type(text) is not str or (longest and len(text) > longest):
            raise ConversionError("its description is not a string that the target takes")
        changes: Sequence[SchemaChange] = ()
        if self.options.as_written:
            entry = ConvertedTool(tool, None, self.options)
        elif tool.strict or self._setting.is_strict:
            entry, changes = self._strictly(tool, budgets)
        else:
            entry = ConvertedTool(tool, self.ordinary, self.options)
        changes = (*changes, *entry.conversion.changes) if changes else entry.conversion.changes
        if self.options.lossless:
            for pointer, _, message in (change for change in changes if change[1] in LOSSY):
                reason = f"it cannot be converted without loss: {message}"
                raise ConversionError(reason, None, pointer)
        self.entries.append(entry)
        self._schema_changes.append((tool.name, changes))

    def _strictly(
        self, tool: Declaration, budgets: Budgets
    ) -> tuple[ConvertedTool, Sequence[SchemaChange]]:
        """The tool in strict mode, or else without it and with the reason."""
        fallback = self.ordinary
        try:
            if self.strict is None:
                names = self.options.target_names
                raise ConversionError(f"{names} has no strict mode that we can rely on")
            entry = ConvertedTool(tool, self.strict, self.options)
            fallback = self._setting.over_budget
            budgets.spend(entry.conversion)
        except ConversionError as error:
            why = f"sent without strict mode: {error.reason}"
            return ConvertedTool(tool, fallback, self.options), [(error.pointer, "not-strict", why)]
        entry.is_strict = True
        return entry, ()

    def _add_built_in(self, built_in: BuiltIn) -> None:
        if built_in.api == self.wire.name or self.wire.is_built_in(built_in.entry):
            self.built_ins.append(built_in)
        else:
            name = built_in.name or built_in.entry.get("type") or next(iter(built_in.entry))
            self._leave_out(str(name), f"it is built into {built_in.api}")

    def _leave_out(self, name: str, why: str) -> None:
        if self.options.lossless:
            raise ConversionError(f"left out, since {why}", name)
        self._changes.append(Change(name, None, "left-out", f"left out, since {why}"))

    def group_of(self, tool: Declaration) -> Json | None:
        """The namespace that the API itself keeps the tool in."""
        return tool.group if self.wire.has_groups else None

    def _name_entries(self) -> None:
        allowed, seen, awkward = self.ordinary.allows_name, set(), []
        reserved = [built_in.name for built_in in self.built_ins if not built_in.group]
        for entry in self.entries:
            namespace, name = key = entry.tool.namespace, entry.tool.name
            if key in seen:
                reason = "another tool has the same name; use Namespace to combine sets"
                raise ConversionError(reason, name)
            if namespace is None and name in reserved:
                raise ConversionError("a built-in tool has the same name", name)
            seen.add(key)
            if (namespace and not self.group_of(entry.tool)) or not allowed(name):
                awkward.append(entry)
        if awkward:
            self._rename(awkward, {*reserved, *(name for space, name in seen if not space)})

    def _rename(self, awkward: list[ConvertedTool], taken: set[str]) -> None:
        allowed = self.ordinary.allows_name
        for entry in awkward:
            tool = entry.tool
            prefixed = tool.namespace and not self.group_of(tool)
            name = f"{tool.namespace}__{tool.name}" if prefixed else tool.name
            renamed = rename([name], lambda new: new not in taken and allowed(new), "tool")
            entry.sent_name = renamed.get(name, name)
            taken.add(entry.sent_name)
            message = f"sent as {show(entry.sent_name)}"
            self._changes.append(Change(tool.name, None, "reversible", message))

    def _check_count(self) -> None:
        count = len(self.entries)
        tools = (entry.tool for entry in self.entries)
        if self.ordinary.avoids("all-tools-deferred") and all_deferred(tools, self.built_ins):
            raise ConversionError("every tool has defer_loading; at least one has to load at once")
        if count > 1 and (most := self._setting.most_tools) and count > most:
            reason = (
                f"{self.options.target_names} takes at most {most} tools, and there are {count}"
            )
            raise ConversionError(reason, self.entries[most].tool.name)

    def _listed(self) -> list[Json]:
        write = self.wire.write_tool
        listed = [(write(self._as_sent(e)), self.group_of(e.tool)) for e in self.entries]
        for built_in in reversed(self.built_ins):  # a cache point has to keep its place
            listed.insert(min(built_in.after, len(self.entries)), (built_in.entry, built_in.group))
        return self.wire.write_list(listed)

    def _as_sent(self, entry: ConvertedTool) -> Declaration:
        tool, added = entry.tool, entry.conversion.description
        asked = tool.strict is not None or self._setting.is_strict
        says_strict = asked and self.strict and self.wire.has_strict
        return Declaration(
            entry.sent_name,
            with_sentences(tool.description, [added]) if added else tool.description,
            msgspec.Raw(entry.conversion.schema),
            strict=entry.is_strict if says_strict else None,
            dialect="openapi" if self.ordinary.openapi else None,
            extras=self._extras(entry) if tool.extras or tool.wrapper else {},
        )

    def _extras(self, entry: ConvertedTool) -> Json:
        tool = entry.tool
        own = tool.api == self.wire.name
        kept = {
            key: value
            for key, value in tool.extras.items()
            if own
            and not key.startswith("parameters")
            and key != "strict"
            and not self._setting.envelope.calls_for(Rewrite.DROP_FIELD, key)
        }
        if type(examples := kept.get("input_examples")) is list:
            kept["input_examples"] = [entry.encode(example) for example in examples]
        dropped = [key for key in tool.extras if key not in kept]
        if dropped := dropped + [key for key in tool.wrapper or () if key != "type"]:
            message = f"dropped {quoted(dropped)}, which {self.wire.name} does not read as written"
            self._changes.append(Change(tool.name, None, "equivalent", message))
        return kept

    @cached_property
    def by_sent_name(self) -> dict[tuple[str | None, str], ConvertedTool]:
        """By the API's own namespace, if any, and the name as sent."""
        return {((self.group_of(e.tool) or {}).get("name"), e.sent_name): e for e in self.entries}

    @cached_property
    def by_name(self) -> dict[Any, ConvertedTool]:
        """By the name as sent, by `namespace.name`, or by an original name that only one has."""
        counts = Counter(entry.tool.name for entry in self.entries)
        found = {e.tool.name: e for e in self.entries if counts[e.tool.name] == 1}
        found |= {f"{e.tool.namespace}.{e.tool.name}": e for e in self.entries if e.tool.namespace}
        return found | {name: e for (group, name), e in self.by_sent_name.items() if group is None}
