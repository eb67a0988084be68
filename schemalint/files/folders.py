"""Finds the files that may hold tools."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

import msgspec

from schemalint import limits
from schemalint.errors import LimitError
from schemalint.files.disk import portable, read_bytes
from schemalint.files.roots import repository_root, upward

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Origin = Literal["file", "stdin", "code", "server"]  # where some tools come from
STDIN = "<stdin>"  # what reports call standard input
LINES_SUFFIXES = (".jsonl", ".ndjson")
YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", ".jsonc", ".json5", *LINES_SUFFIXES, *YAML_SUFFIXES)
_DEPENDENCIES = frozenset(
    ["node_modules", "bower_components", "site-packages", "dist-packages", "venv", "vendor"]
)
_LOCK_FILES = ("package-lock.json", "pnpm-lock.yaml")  # large, and never tools
_EXCLUDED = 'the config has it under "exclude"'


class SkippedPath(msgspec.Struct, frozen=True, gc=False):
    """A file that is not checked, or a folder, whose path then ends in a separator."""

    path: str
    reason: str
    notable: bool = False  # the user would want to know without asking


class Found(msgspec.Struct, frozen=True, gc=False):
    """A file to read. The path "-" stands for standard input."""

    path: str
    named: bool = True  # by the user, rather than met in a folder
    under_named: bool = True  # it, or a folder above it, was named

    @property
    def origin(self) -> Origin:
        return "stdin" if self.path == "-" else "file"

    @property
    def name(self) -> str:
        return STDIN if self.origin == "stdin" else self.path


Excluded = Callable[[str], bool]
# Each .gitignore that applies, nearest first, with the path from its folder to the current one.
_Ignores = list[tuple["GitIgnoreSpec", str]]


def find(
    paths: Iterable[str], excluded: Excluded = lambda path: False, named: bool = True
) -> list[Found | SkippedPath]:
    """The files that `paths` name or hold, in a stable order and once each."""
    met: dict[str, Found | SkippedPath] = {}
    for path in paths:
        if os.path.isdir(path):
            for item in _walk(path, _ignores_above(path), excluded, named):
                if type(met.get(key := os.path.normpath(item.path))) is not Found:
                    met[key] = item
        else:
            met[os.path.normpath(path)] = (
                SkippedPath(path, _EXCLUDED) if excluded(path) else Found(path)
            )
    return list(met.values())


def files_under(folder: str, suffixes: tuple[str, ...], excluded: Excluded) -> Iterator[str]:
    """The project's own files of other kinds: none that is hidden, ignored or a dependency's."""
    met = _walk(folder, _ignores_above(folder), excluded, False, suffixes)
    return (each.path for each in met if type(each) is Found)


def _walk(
    folder: str,
    ignores: _Ignores,
    excluded: Excluded,
    named: bool,
    suffixes: tuple[str, ...] = SUFFIXES,
) -> Iterator[Found | SkippedPath]:
    if folder.count(os.sep) > limits.NESTING:
        raise LimitError(f"folders are nested more than {limits.NESTING} deep, which is the limit")
    if folder.startswith(os.pardir + os.sep):  # "../project" may be the current folder
        folder = os.curdir if os.path.samefile(folder, os.curdir) else folder
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError:
        yield Found(folder)  # reading it gives the reason
        return
    ignores = _ignores_in(folder, "") + ignores
    for entry in entries:
        name, path = entry.name, entry.path.removeprefix(f".{os.sep}")
        is_folder = os.path.isdir(path) if entry.is_symlink() else entry.is_dir()
        if not (is_folder or name.lower().endswith(suffixes)):
            continue
        if reason := _never_walked(entry, is_folder) or _left_out(
            path, is_folder, ignores, excluded
        ):
            yield SkippedPath(path + os.sep if is_folder else path, reason)
        elif is_folder:
            below = [(spec, f"{way}{name}/") for spec, way in ignores]
            yield from _walk(path, below, excluded, named, suffixes)
        else:
            yield Found(path, False, named)


def _left_out(path: str, is_folder: bool, ignores: _Ignores, excluded: Excluded) -> str | None:
    """Why the user does not want a path checked, if that is so."""
    name = os.path.basename(path)
    if ignores and _is_ignored(f"{name}/" if is_folder else name, ignores):
        return ".gitignore names it"
    return _EXCLUDED if excluded(path) else None


def _never_walked(entry: "os.DirEntry[str]", is_folder: bool) -> str | None:
    if entry.name.startswith("."):
        return "it is hidden"
    if not is_folder:
        return "it is a lock file" if entry.name in _LOCK_FILES else None
    if entry.is_symlink():
        return "it is a link, which could loop"
    if entry.name in _DEPENDENCIES or os.path.exists(os.path.join(entry.path, "pyvenv.cfg")):
        return "it holds dependencies"
    return None


def _ignores_above(folder: str) -> _Ignores:
    """The .gitignore files above a folder. None apply if the user named one that they ignore."""
    if (top := repository_root(folder)) is None:
        return []
    above = list(takewhile(lambda each: len(each) >= len(top), upward(folder)))[1:]
    ignores = [pair for each in above for pair in _ignores_in(each, f"{portable(folder, each)}/")]
    return [] if _is_ignored("", ignores) else ignores


def _ignores_in(folder: str, way: str) -> _Ignores:
    if not os.path.isfile(file := os.path.join(folder, ".gitignore")):
        return []
    from pathspec import GitIgnoreSpec

    lines = read_bytes(file).decode("utf-8-sig", "surrogateescape").splitlines()
    return [(GitIgnoreSpec.from_lines(filter(_is_pattern, lines)), way)]


def _is_pattern(line: str) -> bool:
    """Git lets a malformed pattern match nothing, where pathspec raises."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(name: str, ignores: _Ignores) -> bool:
    for spec, way in ignores:
        if (verdict := spec.check_file(way + name).include) is not None:
            return verdict
    return False
