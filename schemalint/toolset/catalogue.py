"""A request's tools, converted for some targets. It never changes, so it can be shared."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change, not_strict, require_lossless
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json, without
from schemalint.text import outline
from schemalint.toolset.budgets import Budgets
from schemalint.toolset.listed_tool import ListedTool, ToolSource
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
        progress: Callable[[list[Any]], Iterable[Any]] = iter,
        sources: list[ToolSource] | None = None,
    ) -> None:
        """`sources` are tools that were read before, and stand for the request's."""
        self.options, self._model = options, options.model or request.model
        self._take_setting()
        self.entries: list[ListedTool] = []
        self.skipped: list[Skipped] = []
        self.built_ins: list[BuiltIn] = []
        self._left_out: list[Change] = []
        budgets = self._budgets()
        for source in progress(sources or list(map(ToolSource, request.tools))):
            try:
                self.entries.append(self._listed(source, budgets))
            except (ConversionError, InputError) as error:
                self._skip_or_raise(source.tool, error)
        for built_in in request.built_ins:
            self._add_built_in(built_in)
        for output in () if options.as_written else request.outputs:
            name = output.name if type(output.name) is str and output.name else "output"
            self._leave_out(name, "it is an output schema; convert the whole request to keep it")
        self._name_entries()
        self._check_count()
        self.encoded = msgspec.json.encode(self._whole_list())

    def _take_setting(self) -> None:
        self._setting = own = setting(self.options, self._model)
        self.wire, self.ordinary, self.strict = own.wire, own.ordinary, own.strict

    def _budgets(self) -> Budgets | None:
        if not (self.strict and self.strict.has_budgets):
            return None
        # Tools that a request's author made strict keep that up to the provider's own limits.
        keeps_margin = self.options.is_strict or not self.options.in_place
        return Budgets(self.strict, self.options.reserved, aims=keeps_margin)

    def __getstate__(self) -> dict[str, Any]:
        return without(vars(self), "_setting", "wire", "ordinary", "strict")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._take_setting()

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        named = (Change(entry.tool.name, *own) for entry in self.entries for own in entry.changes)
        return tuple(dict.fromkeys((*named, *self._left_out)))

    def _skip_or_raise(self, tool: Declaration, error: ConversionError | InputError) -> None:
        name = tool.name if type(tool.name) is str else None
        pointer = error.pointer if isinstance(error, ConversionError) else None
        if self.options.on_error == "skip":
            self.skipped.append(Skipped(name, pointer, error.reason))
        elif isinstance(error, ConversionError):
            raise ConversionError(error.reason, name or tool.path or "?", pointer) from None
        else:
            raise type(error)(f"tool {name!r}: {error.reason}") from None

    def _listed(self, source: ToolSource, budgets: Budgets | None) -> ListedTool:
        options, setting = self.options, self._setting
        if options.as_written:
            return source.listed(None, options, setting)
        if setting.is_strict or source.tool.strict:
            listed = self._strictly(source, budgets)
        else:
            listed = source.listed(self.ordinary, options, setting)
        if options.lossless:
            require_lossless(listed.changes)
        return listed

    def _strictly(self, source: ToolSource, budgets: Budgets | None) -> ListedTool:
        """The tool in strict mode, or else without it and with the reason."""
        options, setting, fallback = self.options, self._setting, self.ordinary
        try:
            if self.strict is None:
                names = options.target_names
                raise ConversionError(f"{names} has no strict mode that we can rely on")
            listed = source.listed(self.strict, options, setting)
            if budgets:
                fallback = setting.over_budget
                budgets.spend(listed.conversion)
            return listed
        except ConversionError as error:
            change = not_strict(error)
        return source.listed(fallback, options, setting).with_change(change)

    def _add_built_in(self, built_in: BuiltIn) -> None:
        if built_in.api == self.wire.name or self.wire.api.is_built_in(built_in.entry):
            self.built_ins.append(built_in)
        else:
            name = built_in.name or built_in.entry.get("type") or next(iter(built_in.entry))
            label = name if type(name) is str else outline(name)
            self._leave_out(label, f"it is built into {built_in.api}")

    def _leave_out(self, name: str, why: str) -> None:
        if self.options.lossless:
            raise ConversionError(f"left out, since {why}", name)
        self._left_out.append(Change(name, None, "left-out", f"left out, since {why}"))

    def _name_entries(self) -> None:
        reserved = [built_in.name for built_in in self.built_ins if not built_in.group]
        seen = set()
        for entry in self.entries:
            namespace, name = key = entry.tool.namespace, entry.tool.name
            if key in seen:
                reason = "another tool has the same name; rename one, or in Python use a Namespace"
                raise ConversionError(reason, name)
            if name in reserved and namespace is None:
                raise ConversionError("a built-in tool has the same name", name)
            seen.add(key)
        if awkward := [index for index, entry in enumerate(self.entries) if entry.needs_name]:
            self._rename(awkward, {*reserved, *(name for space, name in seen if not space)})

    def _rename(self, indexes: list[int], taken: set[str]) -> None:
        allowed = self.ordinary.allows_name
        for index in indexes:
            entry = self.entries[index]
            name = entry.tool.name
            if entry.tool.namespace and not entry.group:
                name = f"{entry.tool.namespace}__{name}"
            name = rename([name], lambda new: new not in taken and allowed(new), "tool").get(
                name, name
            )
            self.entries[index] = entry.renamed(name, self._setting)
            taken.add(name)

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

    def _whole_list(self) -> list[Json]:
        listed = [(entry.entry, entry.group) for entry in self.entries]
        for built_in in reversed(self.built_ins):  # a cache point has to keep its place
            listed.insert(min(built_in.after, len(self.entries)), (built_in.entry, built_in.group))
        return self.wire.write_list(listed)

    @cached_property
    def by_sent_name(self) -> dict[tuple[str | None, str], ListedTool]:
        """By the API's own namespace, if any, and the name as sent."""
        return {((e.group or {}).get("name"), e.sent_name): e for e in self.entries}

    @cached_property
    def by_name(self) -> dict[Any, ListedTool]:
        """By the name as sent, by `namespace.name`, or by an original name that only one has."""
        counts = Counter(entry.tool.name for entry in self.entries)
        found = {e.tool.name: e for e in self.entries if counts[e.tool.name] == 1}
        found |= {f"{e.tool.namespace}.{e.tool.name}": e for e in self.entries if e.tool.namespace}
        return found | {name: e for (group, name), e in self.by_sent_name.items() if group is None}
