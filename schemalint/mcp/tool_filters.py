"""Which of a server's tools a client shows the model."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from schemalint.jsondata import Json
from schemalint.mcp.clients import Client, ToolFilter, plain_name, setting_at, text_setting


class ShownTools:
    """Tells by its name whether a tool is shown. The last setting that matches decides.

    A setting that is not understood hides nothing, so that no tool goes unchecked for it.
    """

    def __init__(self, client: Client, server: str, entry: Json, settings: list[Json]) -> None:
        self._prefix = client.prefix_for(server)
        profile = text_setting(settings, client.profile_setting) or client.default_profile
        stand_ins = {"NAME": server, "PROFILE": profile}
        self._switches = [
            (each, pattern, is_shown)
            for each in client.tool_filters
            for holder in ([{"ENTRY": entry}] if each.path[0] == "ENTRY" else settings)
            for pattern, is_shown in _switches(each, setting_at(holder, each.path, stand_ins))
        ]

    def __call__(self, name: str) -> bool:
        names = {
            "name": name,
            "sent-name": self._prefix + plain_name(name),
            "server": self._prefix.rstrip("_"),
        }
        for each, pattern, is_shown in reversed(self._switches):
            if any(fnmatchcase(names[by], pattern) for by in each.by):
                return is_shown
        return True


def _switches(tool_filter: ToolFilter, value: Any) -> Iterator[tuple[str, bool]]:
    """Each pattern for names, and whether it shows them or hides them."""
    if tool_filter.kind == "switches" and value is not None:
        for name, switch in (value if type(value) is dict else {"*": value}).items():
            pattern = name if type(value) is not dict else _pattern(name, tool_filter)
            yield pattern, switch not in (False, "deny", {"*": "deny"})
    elif type(value) is list:
        is_shown = tool_filter.kind == "only"
        if is_shown:
            yield "*", False
        for name in value:
            if type(name) is str:  # Gemini CLI also takes "name(arguments)" as a tool to show
                yield _pattern(name.partition("(")[0] if is_shown else name, tool_filter), is_shown


def _pattern(name: str, tool_filter: ToolFilter) -> str:
    """Clients take wildcards only where a setting is about the tools of all servers."""
    special = r"[\[]" if "sent-name" in tool_filter.by else r"[\[*?]"
    return re.sub(special, r"[\g<0>]", name)
