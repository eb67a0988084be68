"""What an MCP client calls a server's tools in its requests."""

import re

import msgspec

_SERVER = "SERVER"
# Where the server's name is not known, the shortest stands in, so that no finding is false.
_SHORTEST_SERVER = "s"


class Naming(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The table `[names]` of a target file. docs/architecture.md describes the keys."""

    prefix: str = ""
    longest_server: int | None = None
    replaces: str | None = None
    longest: int | None = None
    cut_to: tuple[int, int] | None = None

    def prefix_for(self, server: str = _SHORTEST_SERVER) -> str:
        """What the client puts before the names of this server's tools."""
        return self.prefix.replace(_SERVER, self._respelt(server)[: self.longest_server])

    def as_sent(self, name: str) -> str:
        """A name that has its prefix, after the client has respelt and cut it."""
        name = self._respelt(name)
        if self.longest is None or len(name) <= self.longest:
            return name
        if self.cut_to is None:
            return name[: self.longest]
        start, end = self.cut_to
        return f"{name[:start]}...{name[len(name) - end :]}"

    def _respelt(self, text: str) -> str:
        return re.sub(self.replaces, "_", text) if self.replaces else text
