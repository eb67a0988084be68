"""Finds targets by the names and paths that users give."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from schemalint.errors import UsageError
from schemalint.targets import folder
from schemalint.targets.file import check_patterns, parse
from schemalint.targets.target import Target
from schemalint.text import nearest, quoted, show, unknown

TargetName = str | os.PathLike[str]


class FoundTargets:
    """Names whose targets are found once, so that no file is read again on each request."""

    def __init__(self, names: TargetName | Iterable[TargetName]) -> None:
        self._names = expand_names(names)
        self.targets = get_targets(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)


@cache
def _file_names() -> frozenset[str]:
    return frozenset(folder.names_in("targets"))


def target_names() -> list[str]:
    """The built-in targets. A file named with a leading underscore is only there to be extended."""
    return sorted(name for name in _file_names() if name[0] != "_")


def get_target(name: TargetName) -> Target:
    """A built-in target by name, or a team's own by the path of its file."""
    path = _as_text(name)
    if not _is_file(path):
        return _built_in(path.lstrip("_"))
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read()
    except UnicodeError:
        raise UsageError(f"cannot read the target file {path}: save it as UTF-8") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read the target file {path}: {error}") from None
    return target_from_text(path, text)


def get_targets(names: TargetName | Iterable[TargetName]) -> tuple[Target, ...]:
    """The targets that one name or several stand for, each once."""
    if type(names) is str and names in _file_names() and names[0] != "_":
        return (_built_in(names),)  # a shortcut, since every call of the library comes here
    if isinstance(names, FoundTargets):
        return names.targets
    return tuple(dict.fromkeys(map(get_target, expand_names(names))))


def expand_names(names: TargetName | Iterable[TargetName]) -> list[str]:
    """The names one by one, with `a,b` split and `all` spelt out."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    expanded = []
    for given in names:
        for name in _split(_as_text(given)):
            expanded += target_names() if name == "all" else [name]
    return expanded


def _as_text(name: TargetName) -> str:
    if not isinstance(name, str | os.PathLike):
        raise UsageError(f"a target is a name or a path, not {name!r}")
    return os.fspath(name)


def _split(text: str) -> list[str]:
    """The names in `a,b`. A file that exists may have a comma in its own name."""
    if "," not in text or (_is_file(text) and os.path.isfile(text)):
        return [text]
    return [part.strip() for part in text.split(",")]


def _is_file(name: str) -> bool:
    return name.lower().endswith(".toml")


@cache
def _built_in(name: str) -> Target:
    if name not in _file_names():
        raise UsageError(_unknown_target(name))
    return Target(name, parse(folder.text_of("targets", name), name), _built_in)


@lru_cache(maxsize=64)
def target_from_text(path: str, text: str) -> Target:
    """A team's own target. `path` is not read: it gives the name, and goes in errors."""
    file = parse(text, path)
    if not file.extends:
        raise UsageError(f'{path}: name the target that it builds on, as in extends = "openai"')
    check_patterns(file, path)
    try:
        for name in (file.variants or {}).values():
            _built_in(name)
        target = Target(os.path.splitext(os.path.basename(path))[0], file, _built_in, path)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    if not target.api:
        raise UsageError(f'{path}: name its API, as in api = "openai-chat"')
    target.origin = (target_from_text, (path, text))
    return target


def _unknown_target(name: str) -> str:
    """The error for an unknown name. For one such as "claude", it suggests the targets meant."""
    if name == "all" or "," in name:
        return f"{show(name)} names several targets, where only one can be used"
    words = re.findall("[a-z]+", name.lower())
    meant = _known_as(words)
    if not meant or nearest(name, target_names(), 0.85):
        return unknown("target", name, target_names())
    names = [(target.variant("strict") if "strict" in words else target).name for target in meant]
    return f"unknown target {show(name)}; did you mean {quoted(names, 'or')}?"


def _known_as(words: list[str]) -> list[Target]:
    """The targets whose `known-as` has the first of the words that any has."""
    targets = [_built_in(name) for name in target_names()]
    for word in words:
        if known := [target for target in targets if word in target.known_as]:
            return known
    return []
