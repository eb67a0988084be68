"""Reads a project's tool files as they were at a Git revision. Nothing from there is run."""

import os
import re
from contextlib import chdir
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import rtoml

from schemalint.commands.diff.sides import Side, is_missing
from schemalint.commands.inputs import Scope
from schemalint.commands.servers import ServerOptions
from schemalint.errors import InputError, UsageError
from schemalint.files.disk import portable
from schemalint.files.folders import SUFFIXES, Found, SkippedPath
from schemalint.files.revisions import Entry, Revision
from schemalint.files.roots import find_config, is_inside, upward
from schemalint.project.config import SNAPSHOT, Config
from schemalint.schema.references import Schema
from schemalint.schema.walk import ancestors, enclosing
from schemalint.text import series

_SETTINGS = (".toml", ".gitignore")
_TO_ANOTHER_FILE = rb"""\$\w*[rR]ef["']?\s*+:\s*+["']?+(?!#)|\0"""  # NUL is a sign of UTF-16


def require_files(scope: Scope) -> None:
    """Raises for a server or Python code, whose earlier version would have to be run."""
    inputs = [each for project in scope.projects for each in project.inputs]
    live = [e.name for e in inputs if not isinstance(e, SkippedPath) and e.origin != "file"]
    if live:
        raise UsageError(
            f"--base reads only files, and runs no code, so it cannot compare {series(live)}. "
            f"Commit the output of `schemalint snapshot` as {SNAPSHOT}"
        )


def require_own_files(revision: Revision, new: Side) -> None:
    """Raises for a file in a submodule. Its earlier version is not in this repository."""
    submodules = [entry.path for entry in revision.entries if entry.is_submodule]
    for submodule, read in product(submodules, new.reads):
        if is_inside(read.source.name, os.path.join(revision.top, submodule)):
            reason = f"it is in the submodule {submodule}; exclude it, or run `diff --base` there"
            raise InputError(reason, file=read.source.name)


def read_base(revision: Revision, scope: Scope, chosen_config: str | None) -> Side:
    """The same paths at a revision, or with none, the project as its config then had it."""
    start = revision.former(os.path.realpath("."))
    former = (revision.former(_in_repository(path, revision)) for path in scope.paths)
    paths = [os.path.relpath(path, start) for path in former]
    current = scope.configs.current
    config_root = os.path.relpath(revision.former(os.path.realpath(current.root)), start)
    own = [os.path.relpath(path, current.root) for path in current.paths if ":" not in path]
    with TemporaryDirectory() as scratch:
        top = os.path.realpath(scratch)
        here = Path(top, os.path.relpath(start, revision.top))
        Path(top, ".git").mkdir()  # which tells how far up .gitignore files count
        revision.copy_to(top, lambda entry: entry.path.endswith(_SETTINGS) and not entry.is_link)
        here.mkdir(parents=True, exist_ok=True)
        config = chosen_config and os.path.relpath(chosen_config)
        try:
            with chdir(here):
                config = config if config and _exists_in(config, top) else None
                if not (config or _exists_in(find_config(), top)):
                    _write_config(config_root, top, own, current)
                return _read(revision, top, paths, config)
        except (InputError, UsageError) as error:
            raise InputError(f"at {revision.name}, {error}") from None


def _in_repository(path: str, revision: Revision) -> str:
    """Its absolute path. A link within the repository is not followed: it may have changed."""
    if revision.top in upward(path):
        return os.path.abspath(path)
    if is_inside(path, revision.top):
        return os.path.realpath(path)
    raise UsageError(f"{path} is outside the repository, so --base cannot read it")


def _exists_in(path: str | None, top: str) -> bool:
    return path is not None and os.path.exists(path) and is_inside(path, top)


def _write_config(root: str, top: str, paths: list[str], current: Config) -> None:
    """Where the revision has no config yet, today's says where the tools are."""
    folder = Path(root if is_inside(root, top) else top)
    folder.mkdir(parents=True, exist_ok=True)
    text = rtoml.dumps({"paths": paths, "exclude": current.exclude})
    (folder / "schemalint.toml").write_text(text, encoding="utf-8")


def _read(revision: Revision, top: str, paths: list[str], config: str | None) -> Side:
    settings = Scope(config=config).configs.current
    wanted = {portable(path, top) for path in paths or settings.paths or [settings.root]}
    if outside := [path for path in wanted if path.partition("/")[0] == os.pardir]:
        raise InputError("it leads out of the repository", file=outside[0])
    _copy_tool_files(revision, top, wanted)
    scope = Scope(paths, ServerOptions(), config)
    require_files(scope)
    for each in (each for p in scope.projects for each in p.inputs if isinstance(each, Found)):
        if not is_inside(each.path, top):
            raise InputError("it leads out of the repository", file=each.path)
        if is_missing(each):
            scope.remarks.append(f"{each.path} is not in {revision.name}, so its tools are new")
    side = Side(scope, lambda each: not is_missing(each))
    for tool in side.tools:
        if type(tool.schema) is dict:
            Schema(tool.schema, tool.home)  # reads the files that it refers to, while they exist
    return side


def _copy_tool_files(revision: Revision, top: str, wanted: set[str]) -> None:
    """Those at the wanted paths, and all the others too if a link or a `$ref` may lead there."""

    def is_tool_file(entry: Entry) -> bool:
        return entry.is_link or entry.path in wanted or entry.path.lower().endswith(SUFFIXES)

    above = {folder for path in wanted for folder in ancestors(path)}
    near = {
        entry
        for entry in revision.entries
        if "." in wanted or entry.path in above or not wanted.isdisjoint(enclosing(entry.path))
    }
    contents = revision.copy_to(top, lambda entry: entry in near and is_tool_file(entry))
    has_links = any(entry.is_link for entry in near)
    if has_links or any(re.search(_TO_ANOTHER_FILE, content) for content in contents):
        revision.copy_to(top, is_tool_file)
