"""An MCP server, ready to be started or reached."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

import msgspec

from schemalint.cache import cached_property
from schemalint.sources.files import Source
from schemalint.sources.server_entry import DEFAULT_TIMEOUT

SECRET_NAME = "(?i)(key|token|secret|password|_pat|credentials?|authorization|cookie)$"
_SHORTEST_SECRET = 4  # hiding every "1" or "on" would garble the rest


class Server(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    name: str  # as reports and baselines show it
    command: tuple[str, ...] = ()
    env: dict[str, str | None] = {}  # None takes a variable away
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    sse: bool = False  # known to use the older transport
    timeout: float = DEFAULT_TIMEOUT
    secrets: tuple[str, ...] = ()  # what was put in for variables
    problem: str | None = None  # why it cannot be reached, which concerns no other server

    def __repr__(self) -> str:
        return self.name

    def read(self, reader: object = None) -> Source:
        """Its tools. They never refer to files, so there is no use for a reader."""
        from schemalint.sources.servers.listing import read_server

        return read_server(self)

    def redact(self, text: str) -> str:
        """The server's own words, without the values that we gave it."""
        for secret in self._masked:
            text = text.replace(secret, "***")
        return text

    @cached_property
    def _masked(self) -> list[str]:
        plain = {secret for secret in self._secrets() if len(secret) >= _SHORTEST_SECRET}
        # A log often has them as JSON or in a URL.
        spelt = {
            form for s in plain for form in (s, json.dumps(s)[1:-1], quote(os.fsencode(s), ""))
        }
        return sorted(spelt, key=len, reverse=True)

    def _secrets(self) -> Iterator[str]:
        inherited = [
            value
            for name, value in os.environ.items()
            if re.search(SECRET_NAME, name) or (len(value) >= 8 and not os.path.exists(value))
        ]
        given = [*self.headers.values(), *secret_arguments(self.command)]
        for value in (*self.secrets, *filter(None, self.env.values()), *inherited, *given):
            yield from (value, *value.splitlines())
        for value in given:  # the token in "Bearer TOKEN" or in a cookie
            yield from re.split(r"[\s;=:]+", value)[1:]
        for url in (self.url, *(word for word in self.command if "://" in word)):
            yield from re.findall(r"(?<=[:=])[^/:=&@]+(?=[@&]|$)|[\w.~%-]{12,}", url)


def without_options(program: str) -> str:
    """For a whole command line that was taken for a program, since it may hold a key."""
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
