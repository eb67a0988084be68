"""An MCP server, ready to be started or reached."""

import re
from collections.abc import Iterable, Iterator

import msgspec

from schemalint import secrets
from schemalint.mcp.server_entry import DEFAULT_TIMEOUT

# A server's name in a baseline depends on this pattern, so it cannot grow.
SECRET_NAME = "(?i)(key|token|secret|password|_pat|credentials?|authorization|cookie)$"


class Server(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # as reports and baselines show it
    command: tuple[str, ...] = ()
    env: dict[str, str | None] = {}  # None takes a variable away
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    sse: bool = False  # known to use the older transport
    timeout: float = DEFAULT_TIMEOUT
    problem: str | None = None  # why it cannot be started; other servers are still read

    def __post_init__(self) -> None:
        """Tells the redactor the server's secrets, since the server may echo them in an error."""
        for name, value in (*self.env.items(), *self.headers.items()):
            secrets.remember_setting(name, value or "")
        for value in secret_arguments(self.command):
            secrets.remember(value)
        for value in self.headers.values():
            for part in re.split(r"[\s;=:]+", value)[1:]:  # such as each value in a cookie
                secrets.remember_setting("", part)
        for word in (self.url, *self.command):
            secrets.remember_parts(word)

    def __repr__(self) -> str:
        return self.name


def without_options(program: str) -> str:
    """Cuts the options off a "program" that is really a command line, as they may hold a key."""
    return re.split(r" -[-\w]", program)[0]


def secret_arguments(words: Iterable[str]) -> Iterator[str]:
    """The values in `--api-key VALUE`, `TOKEN=VALUE` and `Authorization: VALUE`."""
    announced = False
    for word in words:
        name, *value = re.split("[=:]", word, maxsplit=1)
        is_secret = bool(re.fullmatch(r"[\w.-]+", name) and re.search(SECRET_NAME, name))
        if announced and not word.startswith("--"):
            yield word
        elif is_secret:
            yield from value
        announced = is_secret and name.startswith("-") and not value
