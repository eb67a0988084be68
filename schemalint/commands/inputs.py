"""Turns what the command line names into inputs, each with the config that applies to it."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any, ClassVar, Protocol, TypeVar

import msgspec

from schemalint.cache import cached_property
from schemalint.commands import subprojects
from schemalint.commands.servers import ServerOptions
from schemalint.errors import InputError, UsageError
from schemalint.files.folders import SUFFIXES, Found, Origin, SkippedPath, find
from schemalint.files.reading import Input, Reader, Source, is_input, read_inputs
from schemalint.files.roots import project_root
from schemalint.linting.engine import Linter
from schemalint.project.config import SNAPSHOT, Config, Configs
from schemalint.targets import get_targets
from schemalint.wire.tools import Request, combine

Item = TypeVar("Item")
NO_TOOLS = "found no tools; `schemalint check --show-skipped` says what was passed over"
_ON_DISK = (Found, SkippedPath)
_IN_CODE = r"(.+\.py|[^\W\d]\w*(?:\.\w+)*):([^\W\d][\w.]*)"


class Progress(Protocol):
    def __call__(self, items: Iterable[Item], noun: str, /) -> Iterable[Item]:
        """The same items, counted for the user as they are taken."""


class InCode(msgspec.Struct):
    """Tools in Python, which the user named as `module:NAME`."""

    module: str  # a dotted name or a file
    attribute: str
    isolated: bool = False  # other projects in this run may have modules of the same names
    origin: ClassVar[Origin] = "code"

    @property
    def name(self) -> str:
        return f"{self.module}:{self.attribute}"

    def read(self, reader: Reader) -> Source:
        from schemalint.python.code import forgetting_imports, read_code

        with forgetting_imports(reader.root) if self.isolated else nullcontext():
            return read_code(self.module, self.attribute, reader.root, _read_toolset)


def _read_toolset(value: object, name: str) -> Source | None:
    if "schemalint.toolset.toolset" not in sys.modules:  # then it is none, and we spare the import
        return None
    from schemalint.commands.converted import toolset_source

    return toolset_source(value, name)


class Project(msgspec.Struct):
    """The inputs that one config applies to."""

    config: Config
    inputs: list[Input]

    def labels(self) -> dict[str, Origin]:
        """The names of the inputs that are not paths, each with what kind of input it is."""
        return {
            each.name: each.origin
            for each in self.inputs
            if not isinstance(each, SkippedPath) and each.origin in ("stdin", "server")
        }

    def reader(self) -> Reader:
        return Reader(self.config.root, project_root())

    def linter(self) -> Linter:
        config, kind = self.config, Linter
        if config.converted:
            from schemalint.commands.converted import ConvertingLinter  # slow to import

            kind = ConvertingLinter
        return kind(get_targets(config.targets), None, config.model, config.name_prefix)


class Scope:
    """What a command is to read. `flags` are settings that override every config."""

    def __init__(
        self,
        paths: Sequence[str] = (),
        servers: ServerOptions | None = None,
        config: str | None = None,
        **flags: Any,
    ) -> None:
        self.paths, self.servers, self.flags = list(paths), servers, flags
        self.configs = Configs(config, flags)
        self.remarks: list[str] = []
        self.unchecked: list[InputError] = []  # the servers and code of projects in subfolders

    @property
    def names_inputs(self) -> bool:
        return bool(self.paths or self.servers)

    @cached_property
    def projects(self) -> list[Project]:
        current = self.configs.current
        paths = self.paths if self.names_inputs else current.paths
        inputs = self._named(paths) if paths or self.servers else self._unnamed()
        if self.servers is not None:
            inputs += self.servers.resolve(
                current.servers, current.root, not self.paths, self.remarks.append
            )
        if current.servers and "." in self.paths and not self.servers:
            self.remarks.append(f"left out the servers in {current.file}, since a path was given")
        by_config: dict[Config, list[Input]] = {}
        for each in inputs:
            by_config.setdefault(self._config_for(each), []).append(each)
        for config, own in self._of_subprojects(paths):
            by_config.setdefault(config, []).extend(own)
        return [
            Project(config, _without_snapshot(config, own)) for config, own in by_config.items()
        ]

    def _of_subprojects(self, named: list[str]) -> Iterator[tuple[Config, list[Input]]]:
        """The servers and code that configs in subfolders name, if the root config allows them."""
        if self.servers is None:  # this command has no options for servers
            return
        current = self.configs.current
        folders = _folders_among(named if named or self.servers else [current.root])
        for config in subprojects.configs_under(folders, self.configs):
            code = self._in_code([path for path in config.paths if path not in named])
            if not (code or config.servers):
                continue
            if subprojects.may_run(config, current):
                timeout = self.servers.mcp_timeout
                yield config, [*code.values(), *subprojects.servers_of(config, current, timeout)]
            else:
                self.unchecked.append(error := subprojects.unchecked(config, list(code), current))
                self.remarks.append(str(error))

    def _config_for(self, each: Input) -> Config:
        if isinstance(each, _ON_DISK):
            return self.configs.for_file(each.path.rstrip(os.sep))
        if isinstance(each, InCode) and each.module.endswith(".py"):
            return self.configs.for_file(each.module)
        return self.configs.current

    def _named(self, paths: list[str]) -> list[Input]:
        for path in paths:
            if path.endswith(".py") and not os.path.isdir(path):
                raise UsageError(f"name the tools inside {path}, as in {path}:TOOLS")
        in_code = self._in_code(paths)
        on_disk = find([path for path in paths if path not in in_code], self._is_excluded)
        return [*on_disk, *in_code.values()]

    def _unnamed(self) -> list[Input]:
        """The inputs if none are named: the whole project, and each subfolder's own `paths`."""
        current = self.configs.current
        found = find([current.root], self._is_excluded, named=False)
        done = {current}
        while nested := [config for config in self.configs.loaded.values() if config not in done]:
            done.add(config := nested[0])
            in_code = self._in_code(config.paths)
            if not config.paths:
                continue
            named = find([path for path in config.paths if path not in in_code], self._is_excluded)
            paths = {each.path for each in named}
            passed_over = f'it is not under the "paths" of {config.file}'
            found = named + [
                SkippedPath(each.path, passed_over) if self._config_for(each) is config else each
                for each in found
                if each.path not in paths
            ]
        return list(found)

    def _in_code(self, paths: list[str]) -> dict[str, InCode]:
        return {
            path: InCode(found[1], found[2], isolated=self.configs.current.run_subprojects)
            for path in paths
            if ":" in path and (found := re.fullmatch(_IN_CODE, path)) and not os.path.exists(path)
        }

    def _is_excluded(self, path: str) -> bool:
        if self.configs.for_file(path).excludes(path):
            return True
        if not path.lower().endswith(SUFFIXES):
            self.configs.for_folder(path)  # so that a config with no file beside it is seen too
        return False

    def setting(self, get: Callable[[Config], Item], flag: str) -> Item:
        """A setting for a command that takes all the inputs together."""
        configs = [
            p.config for p in self.projects if any(type(i) is not SkippedPath for i in p.inputs)
        ]
        first, *others = configs or [self.configs.current]
        if other := next((config for config in others if get(config) != get(first)), None):
            named = f"{first.file or 'the default'} and {other.file or 'the default'}"
            raise UsageError(f"{named} disagree; choose with {flag} or --config")
        return get(first)

    @property
    def model(self) -> str | None:
        return self.setting(lambda config: config.model, "--model")

    def sources(self, output: str | None = None) -> list[Source]:
        """Raises for an input that cannot be read, or that is `output`."""
        sources = []
        for project in self.projects:
            read = read_inputs(project.inputs, reader := project.reader())
            if output and is_input(output, read, reader):
                reason = "is an input, and calls are validated against the originals"
                raise UsageError(f"{output} {reason}")
            sources += read
        return sources

    def request(self) -> Request:
        """All the tools, as one request."""
        whole = combine(request for source in self.sources() for request in source.requests)
        if not whole.tools:
            raise InputError(NO_TOOLS)
        return whole


def is_live(each: Input) -> bool:
    """Whether it is a server or Python code, which has to be run to get its tools."""
    return not isinstance(each, _ON_DISK)


def _without_snapshot(config: Config, inputs: list[Input]) -> list[Input]:
    """Beside the servers or code that it records, a snapshot would give each tool twice."""
    if not any(map(is_live, inputs)):
        return inputs
    path = os.path.abspath(config.located(SNAPSHOT))

    def is_snapshot(each: Input) -> bool:
        return isinstance(each, Found) and not each.named and os.path.abspath(each.path) == path

    skipped = SkippedPath(config.located(SNAPSHOT), "it is a snapshot of the project's tools")
    return [skipped if is_snapshot(each) else each for each in inputs]


def _folders_among(paths: list[str]) -> list[str]:
    """The paths that are folders. One named like a tool file is not looked up, for speed."""
    return [path for path in paths if not path.lower().endswith(SUFFIXES) and os.path.isdir(path)]
