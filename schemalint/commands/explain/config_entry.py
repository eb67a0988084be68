"""The entry of a client's config that puts the proxy in front of a server.

It is made from the entry as it is written, so a variable stays a variable. A value that may be a
secret is masked, for the user to copy from the old entry.
"""

import json
import os
import re
import shutil
import sys
from typing import Any, NamedTuple

from schemalint.commands.servers import ServerInput
from schemalint.jsondata import Json
from schemalint.mcp.client_config import ClientEntry
from schemalint.mcp.client_entries import NamedVariables, read_entry
from schemalint.mcp.clients import known_clients
from schemalint.mcp.resolve import split_command, take_assignments
from schemalint.mcp.server import Server, secret_arguments
from schemalint.mcp.server_entry import ServerEntry
from schemalint.mcp.variables import ANY_VARIABLE
from schemalint.secrets import MASK, is_secret_name, redact
from schemalint.text import printable

# The keys, besides those that are read, that only an entry with a URL may have.
_OF_A_URL = ("auth", "authProviderType", "oauth", "oauth_resource", "scopes", "transport")
_RUNNER = r"(.*[\\/])?(npx|bunx|uvx|pipx run|uv run|pnpm dlx|python[\d.]* -m)( -y| --yes)*"


class ConfigEntry(NamedTuple):
    server: str
    file: str | None  # None for a server that was not named by a client's config
    text: str


def proxied_entry(source: ServerInput, options: list[str], tools: dict[str, str]) -> ConfigEntry:
    """`options` are those of `schemalint proxy`, and `tools` has its name for each tool."""
    entry = source.listed.entry if source.listed else _as_entry(source.server)
    old, named = read_entry(entry.written, entry.client)
    if old.url:
        variables, server_words = _for_url(old, named)
        words = [*_own_command(), "proxy", *options, *server_words]
    else:
        variables, words = _for_command(old, options)
    fields = _in_clients_words(entry, words, variables, named if old.url else None, tools)
    write = _as_toml if entry.client.layout == "codex" else _as_json
    lines = write((*entry.place, entry.name), fields).splitlines()
    return ConfigEntry(source.name, entry.file or None, "\n".join(map(printable, lines)))


def _as_entry(server: Server) -> ClientEntry:
    """A server from the command line or the project's config, as most clients would list it."""
    program, *arguments = (_from_anywhere(word, server.cwd) for word in server.command or [""])
    written = {"url": server.url, "headers": server.headers, "env": server.env}
    written |= {"command": program, "args": arguments} if program else {}
    client = known_clients().owner_of("", "common")
    return ClientEntry(client, "", ("mcpServers",), "NAME", written)


def _from_anywhere(word: str, folder: str | None) -> str:
    """Makes a word that names a file absolute, since a client starts in another folder."""
    path = os.path.join(folder or ".", word)
    return os.path.abspath(path) if os.path.isfile(path) else word


def _own_command() -> list[str]:
    """The command that runs us, as a whole path: a desktop app seldom has the shell's PATH."""
    script = shutil.which("schemalint", path=os.path.dirname(sys.executable))
    return [script] if script else [sys.executable, "-m", "schemalint"]


def _for_command(old: ServerEntry, options: list[str]) -> tuple[Json, list[str]]:
    line = split_command(old.command) if isinstance(old.command, str) else old.command
    assigned, words = take_assignments([*line, *old.args])
    variables = {name: _setting(name, value) for name, value in (old.env | assigned).items()}
    words = _arguments(words)
    for at, word in enumerate(words[:4]):
        if re.search(r"schemalint(\.exe)?$", word) and words[at + 1 : at + 2] == ["proxy"]:
            return variables, [*words[: at + 2], *options, *words[at + 2 :]]  # no second proxy
    return variables, [*_own_command(), "proxy", *options, "--", *words]


def _for_url(old: ServerEntry, named: NamedVariables) -> tuple[Json, list[str]]:
    """Headers go through the environment, since anyone on the machine can read a command line."""
    variables, headers = {}, {}
    for header, value in old.headers.items():
        name = "MCP_HEADER_" + re.sub(r"\W", "_", header).upper()
        # Without braces, so that the client leaves it to the proxy.
        variables[name], headers[header] = _setting("key", value), f"${name}"
    headers |= {header: f"${{{name}:-}}" for header, name in named.header_variables.items()}
    if named.token_variable:
        headers["Authorization"] = f"Bearer ${{{named.token_variable}}}"
    words = [word for pair in headers.items() for word in ("--header", ": ".join(pair))]
    own = {name: _setting(name, value) for name, value in old.env.items()}
    return own | variables, ["--mcp-url", _url(old.url), *words]


def _in_clients_words(
    entry: ClientEntry,
    words: list[str],
    variables: Json,
    of_url: NamedVariables | None,
    tools: dict[str, str],
) -> Json:
    """The new command, and those keys of the old entry that still apply."""
    keys, layout = known_clients().entry_keys(entry.client).read, entry.client.layout
    fields: Json = {"command": words[0], "args": words[1:]}
    if layout == "opencode":
        fields = {"type": "local", "command": words}
    elif entry.written.get("type") and layout == "common":
        fields = {"type": "stdio"} | fields
    if variables:
        fields[next(key for key, ours in keys.items() if ours == "env")] = variables
    if of_url and (passed := [of_url.token_variable, *of_url.header_variables.values()]) != [""]:
        fields["env_vars"] = list(filter(None, passed))
    for key, value in entry.written.items():
        if keys.get(key) in ("cwd", "env-file", "passed-variables"):
            fields[key] = value
        elif key not in (*keys, *entry.client.ignored_keys) and not (of_url and key in _OF_A_URL):
            fields[key] = _carried_over(key, value, tools)
    return fields


def _carried_over(name: str, value: Any, tools: dict[str, str]) -> Any:
    """A setting with the tools under their new names, and without what may be a secret."""
    if type(value) is dict:
        return {tools.get(key, key): _carried_over(key, item, tools) for key, item in value.items()}
    if type(value) is list:
        return [
            tools.get(item) or _word(item) if type(item) is str else _carried_over("", item, tools)
            for item in value
        ]
    return _setting(name, value)


def _setting(name: str, value: Any) -> Any:
    """A value is shown only if it is plainly no secret: variables, a short word, or a path."""
    if type(value) is not str:
        return MASK if is_secret_name(name) and type(value) is int else value
    if re.fullmatch(rf"(?:Bearer |Basic |token )?(?:{ANY_VARIABLE})*", value):
        return value
    is_plain = re.fullmatch(r"[A-Za-z]{1,10}|\d{1,5}", value) or _is_path(value)
    return value if is_plain and not is_secret_name(name) else MASK


def _arguments(words: list[str]) -> list[str]:
    secrets, shown = set(secret_arguments(words)), words[:1]
    for at, word in enumerate(words[1:], 1):
        name, separator, value = re.split(r"(=|: ?|$)", word, maxsplit=1)
        if value and (is_secret_name(name) or value.strip() in map(str.strip, secrets)):
            shown.append(name + separator + _setting("key", value))
        elif word in secrets or (words[at - 1].startswith("-") and is_secret_name(words[at - 1])):
            shown.append(_setting("key", word))
        elif re.fullmatch(_RUNNER, " ".join(words[:at])) and not word.startswith("-"):
            shown.append(_url(word) if "://" in word else word)  # the package
        elif separator == "=":
            shown.append(f"{name}={_word(value)}")
        else:
            shown.append(_word(word))
    return shown


def _word(word: str) -> str:
    """An argument that mixes letters and digits, or has a long run of either, may be a key."""
    if "://" in word:
        return _url(word)
    bare = re.sub(rf"{ANY_VARIABLE}|(?:@|==|:)v?[\d.]+$", "", word)
    is_mixed = re.search(r"\d", bare) and re.search(r"[A-Za-z]", bare) and len(bare) > 6
    is_long = re.search(r"\d{7}|[A-Za-z]{24}|[A-Z]{12}", bare)
    is_key = (is_mixed or is_long) and not re.fullmatch(r"--[a-z-]+|python[\d.]+", bare)
    return MASK if is_key and not _is_path(word) else word


def _url(url: str) -> str:
    start, slash, path = re.split(r"((?<![:/])/|$)", url, maxsplit=1)
    steps = re.sub(r"[^/?&=#]+", lambda step: _word(step[0]), path)
    return redact(start + slash + steps)


def _is_path(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))


def _as_json(keys: tuple[str, ...], fields: Json) -> str:
    """A member of the list of servers, with one line for each of its fields."""
    lines = [f"  {_json(key)}: {_json(value)}" for key, value in fields.items()]
    return f"{_json(keys[-1])}: {{\n" + ",\n".join(lines) + "\n}"


def _as_toml(keys: tuple[str, ...], fields: Json) -> str:
    lines = [f"{_toml_key(key)} = {_toml(value)}" for key, value in fields.items()]
    return "\n".join([f"[{'.'.join(map(_toml_key, keys))}]", *lines])


def _toml(value: Any) -> str:
    if type(value) is dict:
        return "{ " + ", ".join(f"{_toml_key(k)} = {_toml(v)}" for k, v in value.items()) + " }"
    return f"[{', '.join(map(_toml, value))}]" if type(value) is list else _json(value)


def _toml_key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _json(key)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
