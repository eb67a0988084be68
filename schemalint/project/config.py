"""A project's settings, from `schemalint.toml` or `[tool.schemalint]` in `pyproject.toml`."""

import os
from fnmatch import fnmatchcase
from typing import Any, Literal

import msgspec
import rtoml

from schemalint.errors import UsageError
from schemalint.linting.engine import rule_names
from schemalint.sources.document import decode
from schemalint.sources.files import find_config, read_bytes
from schemalint.targets import get_targets
from schemalint.text import unknown

DEFAULT_BASELINE = "schemalint-baseline.json"


class Config(msgspec.Struct, rename="kebab", kw_only=True):
    """Paths in it are as seen from the current folder, except patterns, which start at `root`."""

    targets: list[str] = []
    model: str | None = None
    paths: list[str] = []
    exclude: list[str] = []
    name_prefix: str = ""
    fail_on: Literal["error", "warning"] = "error"
    one_request: bool = False
    baseline: str = DEFAULT_BASELINE
    ignore: list[str] = []
    severity: dict[str, Literal["error", "warning", "note"]] = {}
    per_path_ignores: dict[str, list[str]] = {}
    per_tool_ignores: dict[str, list[str]] = {}
    root: str = "."

    def override(self, **flags: Any) -> "Config":
        """With the flags that were given in place of the file's values."""
        given = {key: list(v) if type(v) is tuple else v for key, v in flags.items() if v}
        if "ignore" in given:
            check_rules(given["ignore"])
            given["ignore"] += self.ignore
        return msgspec.structs.replace(self, **given)

    def relative(self, path: str) -> str:
        """A path as patterns see it."""
        return os.path.relpath(path, self.root).replace(os.sep, "/")

    def excludes(self, path: str) -> bool:
        relative = self.relative(path)
        return any(path_matches(relative, pattern) for pattern in self.exclude)


def path_matches(relative: str, pattern: str) -> bool:
    """Whether a pattern names the file or a folder above it. One without a slash does anywhere."""
    pattern = pattern.removeprefix("./").rstrip("/")
    anywhere = "/" not in pattern or pattern.startswith("**/")
    forms = (f"/{pattern}/*", f"*/{pattern.removeprefix('**/')}/*")[: 1 + anywhere]
    return any(fnmatchcase(f"/{relative}/", form.replace("/**/", "/*")) for form in forms)


def check_rules(names: list[str]) -> None:
    for name in names:
        if name not in rule_names():
            raise UsageError(unknown("rule", name, rule_names()))


def load_config() -> Config:
    file = find_config()
    if file is None:
        return Config()
    name = os.path.relpath(file)
    try:
        table = rtoml.loads(decode(read_bytes(file), name))
        return _read(table.get("tool", {}).get("schemalint", table), os.path.dirname(name))
    except (rtoml.TomlParsingError, msgspec.ValidationError, UsageError) as error:
        raise UsageError(f"{name}: {error}") from None


def _read(table: Any, root: str) -> Config:
    keys = [field.encode_name for field in msgspec.structs.fields(Config) if field.name != "root"]
    config = msgspec.convert(table, Config)
    for key in table:
        if key not in keys:
            raise UsageError(unknown("key", key, keys))
    scoped = [*config.per_path_ignores.values(), *config.per_tool_ignores.values()]
    check_rules([*config.ignore, *config.severity, *(r for rs in scoped for r in rs if r != "*")])

    def located(path: str) -> str:
        return os.path.normpath(os.path.join(root, path))

    config.root, config.baseline = root or ".", located(config.baseline)
    config.targets = [located(t) if t.lower().endswith(".toml") else t for t in config.targets]
    config.paths = [p if ":" in p and ".py:" not in p else located(p) for p in config.paths]
    get_targets(config.targets)
    return config
