"""The server's tools as the client sees them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from msgspec.structs import replace

from schemalint import jsondata
from schemalint.downgrade.names import new_name
from schemalint.errors import ConversionError, SchemalintError, UsageError
from schemalint.jsondata import Json
from schemalint.linting.engine import Linter, is_request_wide
from schemalint.mcp import exact_json
from schemalint.mcp.proxy import salvage
from schemalint.python.objects import read_objects
from schemalint.schema.output_schemas import in_latest_draft
from schemalint.targets import get_targets
from schemalint.text import series, show
from schemalint.toolset.compiled import CompiledTool
from schemalint.toolset.compiler import compiler_for
from schemalint.toolset.options import Options
from schemalint.wire.tools import Declaration, Request, define

_FEWER = "choose fewer with --include or --exclude"


class Selection(NamedTuple):
    """Globs for the server's own names of its tools."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def has(self, name: str) -> bool:
        is_included = not self.include or any(fnmatchcase(name, glob) for glob in self.include)
        return is_included and not any(fnmatchcase(name, glob) for glob in self.exclude)


EVERY_TOOL = Selection()


class ShownTool(NamedTuple):
    """A tool as the client knows it: which of the server's it is, and how it was converted."""

    name: str  # the server's
    compiled: CompiledTool | None = None  # None if its calls go on as they are
    as_written: Json | None = None  # the listed tool, if it could not be converted


class ProxiedTools:
    """The tools that the proxy lists, and the choice of which to leave out (`add_page`).

    Each tool is converted alone, so the result does not depend on its page or its neighbours.
    """

    def __init__(
        self,
        targets: list[str],
        model: str | None,
        prefix: str,
        warn: Callable[[str], None],
        selection: Selection = EVERY_TOOL,
    ) -> None:
        # A client refuses a whole list for one malformed tool, so "mcp" is always a target.
        options = Options(get_targets([*targets, "mcp"]), api="mcp", model=model)
        self._compiler, self._linter = compiler_for(options), Linter(options.targets, None, model)
        self._clients = {target.name for target in options.targets if target.naming}
        self._prefix, self._selection = prefix, selection
        self._warn, self._warned = warn, set[str]()
        self.by_shown_name: dict[str, ShownTool] = {}
        # The server's name for each name that we have ever shown. A shown name is never reused, or
        # a call from an older list could reach another tool.
        self._owners: dict[str, str] = {}
        self._pages: dict[str, Any] = {}  # the cursor under which each tool was last listed
        if not self._keeps("x"):
            raise UsageError("the targets take no name that starts with this --name-prefix")

    def forget(self) -> None:
        self.by_shown_name.clear()

    def unlisted(self, name: str) -> ShownTool | None:
        """For a call by a name that we do not show, if the server may be asked.

        Some servers have tools that they do not list, and their own apps use the original names.
        """
        if any(tool.name == name for tool in self.by_shown_name.values()):
            is_allowed = True
        else:  # under a selection, an unknown name could be an alias of a tool that is left out
            is_allowed = name not in self._pages and self._selection == EVERY_TOOL
        return ShownTool(name) if is_allowed and self._owners.get(name, name) == name else None

    def add_page(
        self, tools: list[Any], cursor: Any, fault_of: Callable[[Json], str | None] | None = None
    ) -> list[Json]:
        """The tools to list in place of these. `fault_of` is the transport's objection to one."""
        if cursor is None:
            self._pages.clear()
        chosen = [t for t in self._usable(tools, cursor) if self._selection.has(t["name"])]
        for tool in chosen:  # reserve the original names, so that no renamed tool takes one
            self._owners.setdefault(tool["name"], tool["name"])
        names = {tool["name"] for tool in chosen}
        self.by_shown_name = {k: t for k, t in self.by_shown_name.items() if t.name not in names}
        listed = []
        for tool in chosen:
            try:
                if fault_of and (fault := fault_of(tool)):
                    raise ConversionError(fault)
                listed.append(self._add(tool))
            except Exception as error:  # even a fault of ours must cost no other tool
                self._leave_out(show(tool["name"]), _reason(error))
        return listed

    def check_whole_list(self) -> None:
        """Warns of what a client will still cut, and of limits on a request.

        Which tools to do without is for the user to choose.
        """
        for glob in (*self._selection.include, *self._selection.exclude):
            if not any(fnmatchcase(name, glob) for name in self._pages):
                self._warn_once(f"none of the server's tools matches {show(glob)}")
        with suppress(SchemalintError):
            tools = enumerate(self.by_shown_name.values())
            listed = Request([_as_listed(shown, f"/{index}") for index, shown in tools])
            for finding in self._linter.lint(listed):
                if is_request_wide(finding) and finding.severity != "note":
                    self._warn_once(f"{finding.message}; {_FEWER}")
                elif any(
                    v.effect == "dropped" and v.target in self._clients for v in finding.verdicts
                ):
                    name = str(finding.tool).removeprefix(self._prefix)
                    self._warn_once(f"in {show(name)}, {finding.message}; {finding.help}")

    def _usable(self, tools: list[Any], cursor: Any) -> Iterator[Json]:
        seen = set()
        for number, tool in enumerate(tools, 1):
            if type(tool) is not dict or type(name := tool.get("name")) is not str or not name:
                self._leave_out(f"tool {number} of its page", "it has no name")
            elif name in seen or self._pages.setdefault(name, cursor) != cursor:
                self._leave_out(f"a second {show(name)}", "another tool has the same name")
            else:
                seen.add(name)
                yield tool

    def _leave_out(self, what: str, reason: str) -> None:
        self._warn_once(f"left out {what}: {reason}")

    def _warn_once(self, line: str) -> None:
        if line not in self._warned:
            self._warned.add(line)
            self._warn(line)

    def _add(self, written: Json) -> Json:
        name, tool = written["name"], exact_json.nearest_plain(written)
        shown = tool["name"]
        if not self._is_free(shown, name):
            shown = new_name(shown, lambda new: self._is_free(new, name), "tool")
        tool["name"] = self._prefix + shown
        if restated := in_latest_draft(tool.get("outputSchema")):
            tool["outputSchema"] = restated
        if self._clients:
            tool = self._salvaged(tool, name)
        compiled: CompiledTool | None
        try:
            compiled = self._compile_leaving_room(tool)
            entry = compiled.plain_entry()
        except Exception as error:
            self._require_accepted(tool, _reason(error))
            self._warn_once(f"listed {show(name)} as written: {_reason(error)}")
            compiled, entry = None, tool
        self._owners[shown] = name
        self.by_shown_name[shown] = ShownTool(name, compiled, None if compiled else entry)
        return dict(exact_json.made_exact(entry, written), name=shown)

    def _salvaged(self, tool: Json, name: str) -> Json:
        """The tool without what would cost it, or its whole server, a place in a client's list."""
        fields = read_objects([jsondata.copy(tool | {"inputSchema": {"type": "object"}})])
        tool, done = salvage.without_refused_fields(tool, self._linter.lint(fields))
        try:
            self._compile(tool)  # the result is remembered
        except SchemalintError:
            tool, more = salvage.with_valid_schema(tool)
            done += more
        if done:
            self._warn_once(f"{show(name)} is malformed, so the proxy {series(done, most=4)}")
        return tool

    def _require_accepted(self, tool: Json, why_unconverted: str) -> None:
        if type(tool.get("inputSchema")) is not dict:
            raise ConversionError(why_unconverted)
        for finding in self._linter.lint(read_objects([jsondata.copy(tool)])):
            if finding.severity == "error":
                raise ConversionError(f"{why_unconverted}; as written, {finding.message}")

    def _is_free(self, candidate: str, name: str) -> bool:
        return self._owners.get(candidate, name) == name and self._keeps(candidate)

    def _keeps(self, name: str) -> bool:
        return self._compiler.ordinary.allows_name(name, self._prefix)

    def _compile_leaving_room(self, tool: Json) -> CompiledTool:
        """A schema that says nothing is not closed, or the model could send nothing.

        The TypeScript SDK publishes a union at the root just as it does a tool with no arguments.
        """
        compiled, schema = self._compile(tool), tool["inputSchema"]
        if _says_nothing(schema) and compiled.sent.schema.get("additionalProperties") is False:
            return self._compile(tool | {"inputSchema": schema | {"additionalProperties": True}})
        return compiled

    def _compile(self, tool: Json) -> CompiledTool:
        if type(tool.get("inputSchema")) is not dict:
            raise ConversionError('it has no object as its "inputSchema"')
        compiler = self._compiler
        if _says_nothing(tool["inputSchema"]):  # then no key is unknown, even to --validate
            compiler = compiler_for(replace(compiler.options, extra="allow"))
        return compiler.compile(define(read_objects([tool]).tools[0]))


def _as_listed(shown: ShownTool, path: str) -> Declaration:
    """A tool as the provider will see it, at `path` in the client's list."""
    if shown.compiled:
        return replace(shown.compiled.sent.declaration(path), api="mcp")
    [tool] = read_objects([shown.as_written]).tools
    return replace(tool, path=path, schema_path=f"{path}/inputSchema")


def _says_nothing(schema: Json) -> bool:
    """Whether a schema is only a placeholder, such as `{"type": "object", "properties": {}}`.

    A generator that describes an object with no properties also adds "$schema" or "title".
    """
    return all(key in ("type", "description") or value in ({}, []) for key, value in schema.items())


def _reason(error: Exception) -> str:
    reason = getattr(error, "reason", error)
    at = isinstance(error, ConversionError) and error.pointer
    return f"{reason} (at {at})" if at else f"{reason}"
