"""A request's tools, converted for one target. It never changes, so it can be shared."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import msgspec

from schemalint.downgrade.changes import LOSSY, Change, Note
from schemalint.downgrade.convert import Converted, Original, convert
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError
from schemalint.jsondata import Json
from schemalint.schema import measure
from schemalint.schema.walk import walk
from schemalint.text import quoted, show
from schemalint.toolset.converted_tool import ConvertedTool
from schemalint.toolset.options import Options, setting
from schemalint.wire.tools import BuiltIn, Declaration, Request, all_deferred

_BUDGETS = {
    "too-many-strict-tools": "strict tools",
    "too-many-optional": "optional parameters",
    "too-many-unions": "parameters with a union type",
}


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
        self.options = options
        self.wire, self.ordinary, self.strict, self._envelope = setting(
            options, options.model or request.model
        )
        self.entries: list[ConvertedTool] = []
        self.skipped: list[Skipped] = []
        self.built_ins: list[BuiltIn] = []
        self._changes: list[Change] = []
        self._spent: Counter[str] | None = None
        schemas = []
        for tool in progress(request.tools):
            try:
                schemas.append(self._add(tool))
            except (ConversionError, InputError) as error:
                self._skip_or_raise(tool, error)
        for built_in in request.built_ins:
            self._add_built_in(built_in)
        self._name_entries()
        self._check_count()
        self.encoded = msgspec.json.encode(self._listed(schemas))

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        return tuple(dict.fromkeys(self._changes))

    def _skip_or_raise(self, tool: Declaration, error: ConversionError | InputError) -> None:
        name = tool.name if type(tool.name) is str else None
        pointer = error.pointer if isinstance(error, ConversionError) else None
        if self.options.on_error == "skip":
            self.skipped.append(Skipped(name, pointer, error.reason))
        elif isinstance(error, ConversionError):
            raise ConversionError(error.reason, name or tool.path or "?", pointer) from None
        else:
            raise type(error)(f"tool {name!r}: {error.reason}") from None

    def _add(self, tool: Declaration) -> Json:
        if type(tool.name) is not str or not tool.name:
            raise ConversionError("it has no name")
        text, longest = tool.description or "", self.ordinary.longest_description
        if type(text) is not str or (longest and len(text) > longest):
            raise ConversionError("its description is not a string that the target takes")
        original, options = Original(tool), self.options
        if options.as_written:
            self.entries.append(ConvertedTool(tool, None, options))
            return original.schema.root
        notes: list[Note] = []
        converted = None
        if tool.strict or options.is_strict:
            try:
                converted = self._strictly(original)
            except ConversionError as error:
                notes.append(
                    (error.pointer, "not-strict", f"sent without strict mode: {error.reason}")
                )
        policy = self.strict if converted else self.ordinary
        converted = converted or convert(original, self.ordinary, options.inline_refs)
        notes += converted.notes
        if options.lossless and (lossy := [note for note in notes if note[1] in LOSSY]):
            raise ConversionError(
                f"it cannot be converted without loss: {lossy[0][2]}", None, lossy[0][0]
            )
        self.entries.append(ConvertedTool(tool, policy, options))
        for pointer, kind, message in notes:
            self._changes.append(Change(tool.name, pointer, kind, message))
        return converted.schema

    def _strictly(self, original: Original) -> Converted:
        """Converts for strict mode, and takes the tool's share of the request's budgets."""
        if self.strict is None:
            raise ConversionError(
                f"{self.options.target_names} has no strict mode that we can rely on"
            )
        converted = convert(original, self.strict, self.options.inline_refs)
        facts = self.strict.facts
        if not facts.by_rule.keys().isdisjoint(_BUDGETS):
            counts = (1, *measure.parameter_counts(walk(converted.schema), definitions=True))
            spent = (self._spent or Counter()) + Counter(dict(zip(_BUDGETS, counts, strict=True)))
            for rule, what in _BUDGETS.items():
                if (allowed := facts.allowance(rule)) is not None and spent[rule] > allowed:
                    raise ConversionError(f"the request would have more than {allowed} {what}")
            self._spent = spent
        return converted

    def _add_built_in(self, built_in: BuiltIn) -> None:
        if built_in.api == self.wire.name:
            self.built_ins.append(built_in)
            return
        name = str(built_in.name or built_in.entry.get("type") or next(iter(built_in.entry)))
        message = f"left out, since it is built into {built_in.api}"
        if self.options.lossless:
            raise ConversionError(message, name)
        self._changes.append(Change(name, None, "left-out", message))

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
        if count > 1 and (most := self.ordinary.facts.allowance("too-many-tools")) and count > most:
            reason = (
                f"{self.options.target_names} takes at most {most} tools, and there are {count}"
            )
            raise ConversionError(reason, self.entries[most].tool.name)

    def _listed(self, schemas: list[Json]) -> list[Json]:
        listed = [
            (self.wire.write_tool(self._as_sent(e, schema)), self.group_of(e.tool))
            for e, schema in zip(self.entries, schemas, strict=True)
        ]
        for built_in in reversed(self.built_ins):  # a cache point has to keep its place
            listed.insert(min(built_in.after, len(self.entries)), (built_in.entry, built_in.group))
        return self.wire.write_list(listed)

    def _as_sent(self, entry: ConvertedTool, schema: Json) -> Declaration:
        tool = entry.tool
        asked = tool.strict is not None or self.options.is_strict
        says_strict = asked and self.strict and self.wire.has_strict
        return Declaration(
            entry.sent_name,
            tool.description,
            schema,
            strict=entry.policy is self.strict if says_strict else None,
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
            and not self._envelope.avoids("unknown-field", key)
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
