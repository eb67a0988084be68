"""Where a project or a repository starts."""

import os
import re
from collections.abc import Iterator

from schemalint.files.disk import read_text
from schemalint.jsondata import section


def upward(folder: str) -> Iterator[str]:
    """The folder and each one above it, as absolute paths."""
    below, folder = "", os.path.abspath(folder)
    while folder != below:
        yield folder
        below, folder = folder, os.path.dirname(folder)


def is_inside(path: str, folder: str) -> bool:
    """Whether it is the folder or lies below it, once links are followed."""
    return os.path.realpath(folder) in upward(os.path.realpath(path))


def config_in(folder: str) -> str | None:
    """The file with our settings in just this folder."""
    if os.path.isfile(own := os.path.join(folder, "schemalint.toml")):
        return own
    shared = os.path.join(folder, "pyproject.toml")
    return shared if os.path.isfile(shared) and _has_our_table(read_text(shared)) else None


def _has_our_table(text: str) -> bool:
    if "schemalint" not in text:
        return False
    import rtoml

    try:
        return "schemalint" in section(rtoml.loads(text), "tool")
    except rtoml.TomlParsingError:  # reading it as a config then says what is wrong
        return bool(re.search(r"(?m)^\s*\[*\s*tool\s*\.\s*schemalint\b", text))


def find_config() -> str | None:
    """The nearest such file, from the current folder upward."""
    return next(filter(None, map(config_in, upward("."))), None)


def project_root() -> str:
    """The folder of the config file, or else the current one."""
    return os.path.dirname(find_config() or "") or "."


def repository_root(folder: str = ".") -> str | None:
    return next((top for top in upward(folder) if os.path.exists(os.path.join(top, ".git"))), None)
