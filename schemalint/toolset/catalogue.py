"""The compiled tools of one request, with what they share: names, budgets and the API's list."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from schemalint.arguments.binding import Binding
from schemalint.cache import cached_property
from schemalint.downgrade.changes import Change
from schemalint.downgrade.names import rename
from schemalint.errors import ConversionError, InputError, UsageError
from schemalint.jsondata import Json, without
from schemalint.linting.rules.requests import ALL_TOOLS_DEFERRED, UNSUPPORTED_TOOL_CHOICE
from schemalint.text import outline, show, unknown
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import Compiler, compiler_for
from schemalint.toolset.options import Options
from schemalint.wire.tools import BuiltIn, Declaration, Definition, Request, all_deferred, define

Uncompiled = Declaration | Definition
_MODES = ("auto", "required", "none")


class Skipped(msgspec.Struct, frozen=True):
    """A tool that `on_error="skip"` left out, since it cannot be converted."""

    tool: str | None
    """Its name, if it has one."""
    pointer: str | None
    """Where in its schema the obstacle is, as a JSON Pointer. None if it is not in the schema."""
    message: str
    """Why it cannot be converted."""


def defined_if_sound(tool: Declaration) -> Uncompiled:
    """A malformed tool stays as it was read, so that the error can say where it stood."""
    with suppress(ConversionError, InputError):
        if (definition := define(tool)).name:
            return definition
    return tool


class Catalogue:
    """The compiled tools of one request. It never changes, so toolsets and threads share it."""

    def __init__(
        self,
        request: Request,
        options: Options,
        progress: Callable[[Sequence[Uncompiled]], Iterable[Uncompiled]] = iter,
        tools: Sequence[Uncompiled] | None = None,
        compiler: Compiler | None = None,
    ) -> None:
        """`tools` replaces `request.tools`, for a caller that has some as definitions already."""
        self.options, self._model = options, request.model
        self._use(compiler or compiler_for(options, request.model))
        self.entries: list[CompiledTool] = []
        self.positions: list[int] = []  # of each entry, among the tools that were given
        self.skipped: list[Skipped] = []
        self.built_ins: list[BuiltIn] = []
        self._left_out: list[Change] = []
        self._shared: Catalogue | None = None
        self._compile(progress(request.tools if tools is None else tools))
        for built_in in request.built_ins:
            self._add_built_in(built_in)
        for output in () if options.as_written else request.outputs:
            name = output.name if type(output.name) is str and output.name else "output"
            self._leave_out(name, "it is an output schema; convert the whole request to keep it")
        self._name_entries()
        self._check_count()
        self.losses = self._losses()
        self.encoded = msgspec.json.encode(self._whole_list())  # the API's `tools` field

    def _use(self, compiler: Compiler) -> None:
        self.compiler, self.wire, self.ordinary = compiler, compiler.wire, compiler.ordinary

    def __getstate__(self) -> dict[str, Any]:
        return without(vars(self), "compiler", "wire", "ordinary")

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._use(compiler_for(self.options, self._model))

    def bound(self, bindings: Sequence[Binding | None]) -> "Catalogue":
        """A copy for one toolset, in which each entry has its Python code. No cache may hold it."""
        entries = [
            replace(entry, binding=binding) if binding else entry
            for entry, binding in zip(self.entries, bindings, strict=True)
        ]
        copied = object.__new__(Catalogue)
        vars(copied).update(without(vars(self), "by_name", "by_sent_name"))
        copied.entries, copied._shared = entries, self.shared
        return copied

    @property
    def shared(self) -> "Catalogue":
        """The same with no Python code. It is one object for all inputs with the same content."""
        return self._shared or self

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        if self._shared:
            return self._shared.changes
        named = (change for entry in self.entries for change in entry.named_changes())
        return tuple(dict.fromkeys((*named, *self._left_out)))

    def _losses(self) -> list[Change]:
        """The tools that lost strict mode or were left out. Quicker to find than all changes."""
        loose = [
            Change(entry.definition.name, *change)
            for entry in self.entries
            for change in entry.changes
            if change[1] == "not-strict"
        ]
        skipped = [Change(s.tool or "", s.pointer, "left-out", s.message) for s in self.skipped]
        return loose + skipped + self._left_out

    @cached_property
    def by_sent_name(self) -> dict[tuple[str | None, str], CompiledTool]:
        """By the API's own namespace, if any, and the name as sent."""
        return {((entry.group or {}).get("name"), entry.sent.name): entry for entry in self.entries}

    @cached_property
    def by_name(self) -> dict[Any, CompiledTool]:
        """By the name as sent, by `namespace.name`, or by an original name that only one has."""
        tools = [(entry.definition, entry) for entry in self.entries]
        counts = Counter(own.name for own, _ in tools)
        found = {own.name: entry for own, entry in tools if counts[own.name] == 1}
        found |= {f"{own.namespace}.{own.name}": entry for own, entry in tools if own.namespace}
        return found | {name: e for (group, name), e in self.by_sent_name.items() if group is None}

    def tool(self, name: str) -> CompiledTool:
        """The tool that the user names. Raises UsageError."""
        if name not in self.by_name:
            raise UsageError(unknown("tool", str(name), self.by_name))
        return self.by_name[name]

    def tool_choice(self, mode: str | None = None, name: str | None = None) -> Any:
        """The API's form of a mode, or of forcing the tool `name`. Raises UsageError."""
        if mode not in ((None, "required") if name else _MODES):
            raise UsageError('give a mode ("auto", "required" or "none"), or name=')
        mode = "named" if name else mode or ""
        choice = self.wire.write_choice(mode, self.tool(name).sent.name if name else None)
        self.require_choice(mode)
        return choice

    def require_choice(self, mode: str) -> None:
        if self.ordinary.calls_for(UNSUPPORTED_TOOL_CHOICE, mode):
            raise UsageError(f'this model has no tool choice "{mode}"; use "auto", and ask for it')

    def _compile(self, tools: Iterable[Uncompiled]) -> None:
        budgets = self.compiler.budgets()
        for position, tool in enumerate(tools):
            try:
                self.entries.append(self.compiler.compile(define(tool), budgets))
                self.positions.append(position)
            except (ConversionError, InputError) as error:
                self._skip_or_raise(tool, error)

    def _skip_or_raise(self, tool: Uncompiled, error: ConversionError | InputError) -> None:
        name = tool.name if type(tool.name) is str else None
        pointer = error.pointer if isinstance(error, ConversionError) else None
        if self.options.on_error == "skip":
            self.skipped.append(Skipped(name, pointer, error.reason))
        elif isinstance(error, ConversionError):
            place = tool.path if isinstance(tool, Declaration) else None
            raise ConversionError(error.reason, name or place or "?", pointer) from None
        else:
            raise type(error)(f"tool {name!r}: {error.reason}") from None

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
        seen: dict[tuple[str | None, str], CompiledTool] = {}
        for entry in self.entries:
            namespace, name = key = entry.definition.namespace, entry.definition.name
            if key in seen:
                is_python = entry.definition.python or seen[key].definition.python
                advice = "rename one, or in Python use a Namespace" if is_python else "rename one"
                raise ConversionError(f"another tool has the same name; {advice}", name)
            if name in reserved and namespace is None:
                raise ConversionError("a built-in tool has the same name", name)
            seen[key] = entry
        if awkward := [index for index, entry in enumerate(self.entries) if entry.needs_name]:
            self._rename(awkward, {*reserved, *(name for space, name in seen if not space)})

    def _rename(self, indexes: list[int], taken: set[str]) -> None:
        def is_free(name: str) -> bool:
            return name not in taken and self.compiler.allows_name(name)

        for index in indexes:
            entry = self.entries[index]
            name = entry.definition.name
            if entry.definition.namespace and not entry.group:
                name = f"{entry.definition.namespace}__{name}"
            name = rename([name], is_free, "tool").get(name, name)
            changes = ((None, "reversible", f"sent as {show(name)}"), *entry.changes)
            self.entries[index] = replace(self.compiler.renamed(entry, name), changes=changes)
            taken.add(name)

    def _check_count(self) -> None:
        if self.ordinary.calls_for(ALL_TOOLS_DEFERRED):
            extras = (entry.definition.envelope.extras for entry in self.entries)
            if all_deferred(extras, self.built_ins):
                reason = "every tool has defer_loading; at least one has to load at once"
                raise ConversionError(reason)
        count, most = len(self.entries), self.compiler.most_tools
        if count > 1 and most and count > most:
            names = self.options.target_names
            reason = f"{names} takes at most {most} tools, and there are {count}"
            raise ConversionError(reason, self.entries[most].definition.name)

    def _whole_list(self) -> list[Json]:
        listed = [(entry.entry, entry.group) for entry in self.entries]
        for built_in in reversed(self.built_ins):  # a cache point has to keep its place
            listed.insert(min(built_in.after, len(self.entries)), (built_in.entry, built_in.group))
        return self.wire.write_list(listed)
