"""The names that reports and baselines give to servers.

A command's options and a URL's path often hold a key, so a name shows neither. A checksum of them
tells servers apart. It leaves out keys, versions and the project's place on disk, since those
change while the server stays the same.
"""

import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import parse_qsl, urlsplit

from schemalint.mcp.server import SECRET_NAME, secret_arguments, without_options

_RUNNER = r"(?:npx|bunx|uvx|pipx run|uv run|pnpm dlx|python[\d.]* -m)(?: -y| --yes)*"
_PACKAGE = rf"{_RUNNER} (\w[\w.-]*)(?:[ @=]|$)"
_VERSION = r"(?<=\w)(?:@|==)(?:latest|[~^v]?\d+(?:\.[\w-]+)*)$"
_LOGIN = r"(?<=://)[^/]*@"


def listed_name(name: str) -> str:
    return f"<mcp {name}>"


def command_name(words: Sequence[str], env: Mapping[str, str | None], root: str) -> str:
    program, arguments = os.path.basename(without_options(words[0])), words[1:]
    scripts = [re.sub(_VERSION, "", word) for word in arguments[:2] if _names_a_program(word)]
    shown = [program, *map(os.path.basename, scripts)]
    settings = [f"{name}={value}" for name, value in sorted(env.items())]
    secrets = {*secret_arguments(settings), *secret_arguments(arguments)}
    folder = os.path.join(os.path.abspath(root), "")
    lasting = [
        re.sub(f"{_VERSION}|{_LOGIN}", "", word.replace(folder, ""))
        for word in (*settings, _lasting_program(words[0]), *arguments)
        if word not in secrets and re.split("[=:]", word, maxsplit=1)[-1] not in secrets
    ]
    package = re.match(_PACKAGE, " ".join([program, *arguments])) if len(shown) == 1 else None
    return _name(" ".join(shown), lasting, f"{package[1]} " if package else "")


def url_name(url: str) -> str:
    address = urlsplit(url)
    query = [f"{k}={v}" for k, v in parse_qsl(address.query) if not re.search(SECRET_NAME, k)]
    host = address.netloc.rpartition("@")[2] or "URL"  # where it is all in a variable
    return _name(host, [address.path.rstrip("/"), *sorted(query)])


def former_name(name: str) -> str:
    """What baselines called this server before names had a checksum. Other names stay the same."""
    return re.sub(r"^(<mcp .+) \((?:\S+ )?[0-9a-f]{8}\)>$", r"\1>", name)


def without_version(former: str) -> str:
    """A name in an older baseline, where a package still had its version."""
    found = re.fullmatch(r"<mcp (\S+) (.+)>", former)
    if not found:
        return former
    return listed_name(
        " ".join([found[1], *(re.sub(_VERSION, "", w) for w in found[2].split(" "))])
    )


def _name(shown: str, identity: Iterable[str], package: str = "") -> str:
    checksum = zlib.crc32("\0".join(identity).encode(errors="replace"))
    return listed_name(f"{shown} ({package}{checksum:08x})")


def _names_a_program(word: str) -> bool:
    is_script = word.endswith((".py", ".js", ".mjs", ".ts")) and not re.match(r"\w+=", word)
    return is_script or (word.startswith("@") and "/" in word)


def _lasting_program(path: str) -> str:
    """Where an interpreter is installed says nothing about the server that it runs."""
    program = os.path.basename(path)
    return program if re.fullmatch(r"(python[\d.]*|node|npx|uvx?)(\.\w+)?", program) else path
