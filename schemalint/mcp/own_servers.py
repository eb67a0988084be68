"""Tells the project's own server from somebody else's, whose source the project does not hold."""

import os
import re
from urllib.parse import urlsplit

from schemalint.files.disk import read_bytes, relative
from schemalint.files.roots import is_inside
from schemalint.files.source_code import SOURCE_SUFFIXES
from schemalint.mcp.server import Server

_DEPENDENCIES = r"(^|[\\/])(node_modules|site-packages|vendor|\.?venv)[\\/]"
_RUNS_THE_PROJECT = (
    r"(npm|pnpm|yarn|bun)( -\S+)* (run|start)\b|(go|cargo|dotnet|swift) run\b(?!.*@)|deno task\b"
    r"|(make|mvnw?|gradlew?)\b"
)
_RUNNABLE = (*SOURCE_SUFFIXES, ".jar", ".dll")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def is_own(server: Server, root: str) -> bool:
    if server.url:
        return urlsplit(server.url).hostname in _LOOPBACK
    folder, (program, *arguments) = server.cwd or ".", server.command
    files = [program, *(word for word in arguments if word.lower().endswith(_RUNNABLE))]
    if any(_is_own_file(os.path.join(folder, file), root) for file in files):
        return True
    line = " ".join([os.path.basename(program).removesuffix(".exe"), *arguments])
    return is_inside(folder, root) and bool(
        re.match(_RUNS_THE_PROJECT, line) or _runs_own_python(line, folder, root)
    )


def _is_own_file(path: str, root: str) -> bool:
    is_in_project = os.path.isfile(path) and is_inside(path, root)
    return is_in_project and not re.search(_DEPENDENCIES, relative(path, root))


def _runs_own_python(line: str, folder: str, root: str) -> bool:
    """As in `python -m shop.server`, or a script that pyproject.toml declares."""
    if module := re.search(r" -m (\w+)", line):
        names = [os.path.join(top, module[1]) for top in (folder, os.path.join(folder, "src"))]
        return any(os.path.isdir(name) or _is_own_file(f"{name}.py", root) for name in names)
    script = re.sub(r"^(uv|poetry|pdm) run ", "", line).partition(" ")[0]
    declared = rf"""(?m)^["']?{re.escape(script)}["']? *= *["'][\w.]+:"""
    manifest = os.path.join(folder, "pyproject.toml")
    return os.path.isfile(manifest) and bool(
        re.search(declared, read_bytes(manifest).decode(errors="replace"))
    )
