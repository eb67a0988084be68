"""An MCP server as a config describes it."""

from typing import Annotated

import msgspec

from schemalint.text import show

DEFAULT_TIMEOUT = 30.0


class ServerEntry(msgspec.Struct, rename="kebab", forbid_unknown_fields=True, kw_only=True):
    """A `[servers.NAME]` table."""

    command: str | list[str] = ""  # a command line, or its words
    args: list[str] = []
    env: dict[str, str | int | float | bool | None] = {}
    env_file: str | None = None
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: str | None = None
    timeout: Annotated[float, msgspec.Meta(gt=0)] = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if bool(self.command) == bool(self.url):
            raise ValueError('a server needs either "command" or "url"')
        if self.command and self.headers:
            raise ValueError('"headers" go with a "url"; a command takes "env"')
        kinds = ("stdio", "local") if self.command else ("http", "streamablehttp", "sse")
        if self.type and self.type.lower().replace("-", "").replace("_", "") not in kinds:
            due = "stdio" if self.command else "http or sse"
            raise ValueError(f"its type has to be {due}, not {show(self.type)}")
