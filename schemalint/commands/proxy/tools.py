"""The server's tools as the client sees them, and the way back for its calls."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from schemalint.arguments.call import Call
from schemalint.downgrade.names import new_name
from schemalint.errors import ConversionError, SchemalintError, UsageError
from schemalint.jsondata import Json
from schemalint.linting.engine import Linter, is_request_wide
from schemalint.targets import get_targets
from schemalint.text import show
from schemalint.toolset.toolset import Toolset
from schemalint.wire.requests import read_request

_NO_PARAMETERS = {"type": "object"}
_FEWER = "turn off some of this server's tools, in the client or the server"


class ProxiedTool(msgspec.Struct):
    name: str  # the server's
    toolset: Toolset

    def check(self, arguments: Any) -> Call:
        return self.toolset.validate(self.toolset.tools[0]["name"], arguments)


class ProxiedTools:
    """Each tool is converted alone, so that neither its page nor its neighbours bear on it."""

    def __init__(
        self, targets: list[str], model: str | None, prefix: str, warn: Callable[[str], None]
    ) -> None:
        self._targets = [*targets, "mcp"]  # a client refuses a whole list for one malformed tool
        self._model, self._prefix = model, prefix
        self._warn, self._warned = warn, set[str]()
        self.by_shown_name: dict[str, ProxiedTool] = {}
        # A name stays with its tool, or a call from an older list could reach another.
        self._owners: dict[str, str] = {}
        self._pages: dict[str, Any] = {}  # the cursor under which each tool was last listed
        self._toolset({"name": "x", "inputSchema": _NO_PARAMETERS}, "x")  # checks the options
        if not self._keeps("x"):
            raise UsageError("the targets take no name that starts with this --name-prefix")

    def forget(self) -> None:
        self.by_shown_name.clear()

    def add_page(self, tools: list[Any], cursor: Any) -> list[Json]:
        """The tools to list in place of these."""
        if cursor is None:
            self._pages.clear()
        usable = list(self._usable(tools, cursor))
        for tool in usable:  # one that needs no new name has first claim on its own
            self._owners.setdefault(tool["name"], tool["name"])
        names = {tool["name"] for tool in usable}
        self.by_shown_name = {k: t for k, t in self.by_shown_name.items() if t.name not in names}
        listed = []
        for tool in usable:
            try:
                listed.append(self._add(tool))
            except Exception as error:  # even a fault of ours must cost no other tool
                at = isinstance(error, ConversionError) and error.pointer
                reason = getattr(error, "reason", error)
                self._leave_out(show(tool["name"]), f"{reason} (at {at})" if at else f"{reason}")
        return listed

    def check_whole_list(self) -> None:
        """Warns of limits on a request. Which tools to do without is for the user to choose."""
        listed = [tool.toolset.tools[0] for tool in self.by_shown_name.values()]
        linter = Linter(get_targets(self._targets), None, self._model)
        with suppress(SchemalintError):
            for finding in linter.lint(read_request(listed)):
                if is_request_wide(finding) and finding.severity != "note":
                    self._warn_once(f"{finding.message}; {_FEWER}")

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

    def _add(self, tool: Json) -> Json:
        name = shown = tool["name"]
        toolset = self._toolset(tool, name)
        if toolset.tools[0]["name"] != self._prefix + name or self._owners[name] != name:
            shown = new_name(name, lambda new: self._is_free(new, name), "tool")
            toolset = self._toolset(tool, shown)
        self._owners[shown] = name
        self.by_shown_name[shown] = ProxiedTool(name, toolset)
        return dict(toolset.tools[0], name=shown)

    def _is_free(self, candidate: str, name: str) -> bool:
        return self._owners.get(candidate, name) == name and self._keeps(candidate)

    def _keeps(self, name: str) -> bool:
        [tool] = self._toolset({"inputSchema": _NO_PARAMETERS}, name).tools
        return bool(tool["name"] == self._prefix + name)

    def _toolset(self, tool: Json, name: str) -> Toolset:
        if type(tool.get("inputSchema")) is not dict:
            raise ConversionError('it has no object as its "inputSchema"')
        named = tool | {"name": self._prefix + name}
        return Toolset([named], self._targets, api="mcp", model=self._model)
