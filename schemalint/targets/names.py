"""Finds targets by the names and paths that users give."""

import os
import re
from collections.abc import Iterable
from functools import cache, lru_cache

from schemalint.errors import UsageError
from schemalint.targets import folder
from schemalint.targets.file import check_patterns, parse
from schemalint.targets.target import Target
from schemalint.text import nearest, quoted, show, unknown

TargetName = str | os.PathLike[str]


@cache
def _file_names() -> frozenset[str]:
    return frozenset(folder.names_in("targets"))


def target_names() -> list[str]:
    """The built-in targets. A file named with a leading underscore is only there to be extended."""
    return sorted(name for name in _file_names() if name[0] != "_")


def get_target(name: TargetName) -> Target:
    """A built-in target by name, or a team's own by the path of its file."""
    if not isinstance(name, str | os.PathLike):
        raise UsageError(f"a target is a name or a path, not {name!r}")
    path = os.fspath(name)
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
        return (_built_in(names),)  # asked on every call of the library
    return tuple(dict.fromkeys(map(get_target, expand_names(names))))


def expand_names(names: TargetName | Iterable[TargetName]) -> list[str]:
    """The names one by one, with `a,b` split and `all` spelt out."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        names = [names]
    expanded = []
    for given in names:
        if not isinstance(given, str | os.PathLike):
            raise UsageError(f"a target is a name or a path, not {given!r}")
        text = os.fspath(given)
        whole = "," not in text or (_is_file(text) and os.path.isfile(text))
        for name in [text] if whole else [part.strip() for part in text.split(",")]:
            expanded += target_names() if name == "all" else [name]
    return expanded


def _is_file(name: str) -> bool:
    return name.lower().endswith(".toml")


@cache
def _built_in(name: str) -> Target:
    if name not in _file_names():
        raise UsageError(_unknown_target(name))
    return Target(name, parse(folder.text_of("targets", name), name), _built_in)


@lru_cache(maxsize=64)
def target_from_text(path: str, text: str) -> Target:
    """A team's own target. The path only gives it its name."""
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
    """The complaint, with the target meant by a company's, a product's or a model's name."""
    if name == "all" or "," in name:
        return f"{show(name)} names several targets, where only one can be used"
    words = re.findall("[a-z]+", name.lower())
    targets = [_built_in(known) for known in target_names()]
    meant = next(filter(None, ([t for t in targets if w in t.known_as] for w in words)), [])
    if not meant or nearest(name, target_names(), 0.85):
        return unknown("target", name, target_names())
    names = [(target.variant("strict") if "strict" in words else target).name for target in meant]
    return f"unknown target {show(name)}; did you mean {quoted(names, 'or')}?"
