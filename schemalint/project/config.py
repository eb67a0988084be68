"""A project's settings, from `schemalint.toml` or `[tool.schemalint]` in `pyproject.toml`."""

import os
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

import msgspec
import rtoml

from schemalint.errors import UsageError
from schemalint.files.disk import folder_of, portable, read_text, relative
from schemalint.files.roots import config_in, find_config
from schemalint.mcp import server_entry
from schemalint.project import selectors
from schemalint.targets import expand_names, get_targets, target_names
from schemalint.text import unknown

SNAPSHOT = "tools.snapshot.json"  # beside the config: what its servers and Python code declare
DEFAULT_BASELINE = "schemalint-baseline.json"


class Config(msgspec.Struct, rename="kebab", kw_only=True, eq=False):
    """One config file. Its paths start at the current folder, but its patterns at `root`."""

    targets: list[str] = []
    model: str | None = None
    paths: list[str] = []
    exclude: list[str] = []
    name_prefix: str = ""
    fail_on: Literal["error", "warning"] = "error"
    one_request: bool = False
    converted: bool = False  # the project converts its tools before it sends them
    run_subprojects: bool = False  # the servers and code that configs in subfolders name
    baseline: str | None = None
    select: list[str] = []
    ignore: list[str] = []
    severity: dict[str, Literal["error", "warning", "note"]] = {}
    per_path_ignores: dict[str, list[str]] = {}
    per_tool_ignores: dict[str, list[str]] = {}
    servers: "dict[str, server_entry.ServerEntry]" = {}
    file: str = ""  # that it was read from; not a setting

    @property
    def root(self) -> str:
        return os.path.dirname(self.file) or "."

    def located(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.root, path))

    def override(self, flags: dict[str, Any]) -> "Config":
        """With the flags that were given in place of the file's values."""
        given = {key: list(v) if type(v) is tuple else v for key, v in flags.items() if v}
        config = msgspec.structs.replace(self, **given)
        if "ignore" in given:
            config.ignore += self.ignore
        config.check_selectors([*given.get("ignore", ()), *given.get("select", ())])
        return config

    def check_selectors(self, texts: list[str]) -> None:
        """Raises for a selector that names an unknown rule or target."""
        own = [target.name for target in get_targets(self.targets)]
        for text in texts:
            selectors.check_selector(text, [*target_names(), *own])

    def relative(self, path: str) -> str:
        """A path from `root`, with forward slashes, which is what patterns are matched against."""
        return portable(path, self.root)

    def excludes(self, path: str) -> bool:
        if not self.exclude:
            return False
        relative = self.relative(path)
        return any(path_matches(relative, pattern) for pattern in self.exclude)


def path_matches(relative: str, pattern: str) -> bool:
    """Whether a pattern matches the file or a folder above it; at any depth, if it has no slash."""
    pattern = pattern.removeprefix("./").rstrip("/")
    anywhere = "/" not in pattern or pattern.startswith("**/")
    forms = [f"/{pattern}/*"]
    if anywhere:
        forms.append(f"*/{pattern.removeprefix('**/')}/*")
    return any(fnmatchcase(f"/{relative}/", form.replace("/**/", "/*")) for form in forms)


class Configs:
    """The config for each file: the nearest above it, or else that of the current folder.

    A config named with --config applies to every file. `flags` override any config.
    """

    def __init__(self, chosen: str | None, flags: dict[str, Any]) -> None:
        self._chosen, self._flags = chosen, flags
        self.loaded: dict[str, Config] = {}  # by the absolute path of the file
        self.for_folder = cache(self._for_folder)
        file = chosen or find_config()
        self.current = self._load(file) if file else Config().override(flags)

    def for_file(self, path: str) -> Config:
        return self.for_folder(folder_of(path))

    def _for_folder(self, folder: str) -> Config:
        if self._chosen:
            return self.current
        if file := config_in(folder := os.path.abspath(folder)):
            return self._load(file)
        above = os.path.dirname(folder)
        return self.current if above == folder else self.for_folder(above)

    def _load(self, file: str) -> Config:
        if (key := os.path.abspath(file)) not in self.loaded:
            self.loaded[key] = load_config(relative(file)).override(self._flags)
        return self.loaded[key]


def load_config(file: str) -> Config:
    try:
        table = rtoml.loads(read_text(file))
        tool = table.get("tool")
        return _read(tool.get("schemalint", table) if type(tool) is dict else table, file)
    except (rtoml.TomlParsingError, msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{file}: {error}") from None


def _read(table: Any, file: str) -> Config:
    keys = [key for key in Config.__struct_encode_fields__ if key != "file"]
    config = msgspec.convert(table, Config)
    for key in table:
        if key not in keys:
            raise UsageError(unknown("key", key, keys))
    config.file, located = file, config.located
    config.baseline = config.baseline and located(config.baseline)
    names = expand_names(config.targets)
    config.targets = [located(t) if t.lower().endswith(".toml") else t for t in names]
    config.paths = [p if ":" in p and ".py:" not in p else located(p) for p in config.paths]
    scoped = [*config.per_path_ignores.values(), *config.per_tool_ignores.values()]
    config.check_selectors([*config.select, *config.ignore, *(s for each in scoped for s in each)])
    for rule in config.severity:
        selectors.check_rule(rule)
    return config
