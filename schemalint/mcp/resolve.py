"""Builds a `Server` from a config's entry, a command line or a URL."""

import io
import os
import re
import shlex
from collections.abc import Sequence
from urllib.parse import urlsplit

import msgspec

from schemalint.errors import InputError, UsageError
from schemalint.files.disk import read_text
from schemalint.mcp import names
from schemalint.mcp.server import Server
from schemalint.mcp.server_entry import DEFAULT_TIMEOUT, ServerEntry
from schemalint.mcp.variables import Variables
from schemalint.text import show

_WINDOWS_PATH = (
    r"""(?i)(?:^|[\s"'=])(?:[a-z]:|\.\.?|\\)\\\w|\w\\[\w.-]+\.(?:exe|cmd|bat|py|m?js)\b"""
)
_HEADER_NAME = r"[A-Za-z0-9!#$%&'*+.^_`|~-]+"


def listed_server(name: str, entry: ServerEntry, variables: Variables) -> Server:
    """A mistake is kept as the server's `problem`, so that the others are still read."""
    try:
        return _expanded(names.listed_name(name), entry, variables)
    except (UsageError, InputError) as error:
        return Server(name=names.listed_name(name), problem=str(error))


def _expanded(name: str, entry: ServerEntry, variables: Variables) -> Server:
    words = split_command(entry.command) if isinstance(entry.command, str) else entry.command
    assigned, words = take_assignments([*words, *entry.args])
    env = _read_env_file(variables.path(entry.env_file)) if entry.env_file else {}
    for key, value in (entry.env | assigned).items():
        text = value if isinstance(value, str) else show(value)
        env[key] = None if value is None else variables.expand(text)
    variables.environment |= {key: value for key, value in env.items() if value is not None}
    if entry.url:
        return _at_url(name, entry.url, entry.headers, variables, entry.type, entry.timeout)
    if not words:
        raise UsageError("its command names no program")
    return Server(
        name=name,
        command=tuple(os.path.expanduser(variables.expand(word)) for word in words),
        env=env,
        cwd=variables.path(entry.cwd or "."),
        timeout=entry.timeout,
    )


def command_server(words: Sequence[str], root: str = ".") -> Server:
    """A server from a command line, whose shell has already expanded what it should."""
    env, words = take_assignments(words)
    if not words:
        raise UsageError("the server's command names no program")
    return Server(name=names.command_name(words, env, root), command=tuple(words), env={**env})


def url_server(url: str, header_lines: Sequence[str] = ()) -> Server:
    headers = {}
    for line in header_lines:
        name, _, value = line.partition(":")
        if not value:  # without quotes, the key would be taken for a path and named in an error
            raise UsageError('write each --header as "NAME: VALUE", in quotes')
        # In single quotes, $TOKEN is surely meant as ${TOKEN}.
        headers[name.strip()] = re.sub(r"(?<!\S)\$([A-Z_][A-Z\d_]*)(?!\S)", r"${\1}", value)
    server = _at_url("", url, headers, Variables("."))
    return msgspec.structs.replace(server, name=names.url_name(url))


def split_command(line: str) -> list[str]:
    """The words as a POSIX shell finds them, except that Windows paths keep their backslashes."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt" or re.search(_WINDOWS_PATH, line):
        lexer.escape = ""
    try:
        return list(lexer)
    except ValueError as error:
        raise UsageError(f"cannot read the server's command: {str(error).lower()}") from None


def take_assignments(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Splits the leading `VAR=x` words off a command."""
    env, rest = {}, list(words)
    while rest and (found := re.fullmatch(r"(?s)([A-Za-z_]\w*)=(.*)", rest[0])):
        env[found[1]] = found[2]
        del rest[0]
    return env, rest


def _at_url(
    name: str,
    url: str,
    headers: dict[str, str],
    variables: Variables,
    kind: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Server:
    url = variables.expand(url).strip()
    try:
        address = urlsplit(url)
        is_sound = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable():
        raise UsageError("the server's URL is not a valid http or https URL")
    headers = {key: variables.expand(value).strip() for key, value in headers.items()}
    for key, value in headers.items():
        if not (re.fullmatch(_HEADER_NAME, key) and value.isascii() and value.isprintable()):
            raise UsageError("a header holds a character that HTTP does not allow there")
    return Server(
        name=name,
        url=url,
        headers=headers,
        sse=(kind or "").lower() == "sse",
        timeout=timeout,
    )


def _read_env_file(path: str) -> dict[str, str | None]:
    from dotenv.parser import parse_stream

    env: dict[str, str | None] = {}
    for line in parse_stream(io.StringIO(read_text(path))):
        if line.error:
            raise InputError(f"line {line.original.line} is not NAME=VALUE", file=path)
        if line.key and line.value is not None:
            env[line.key] = line.value
    return env
