"""`schemalint.lint`."""

import os
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from schemalint.cache import Cache
from schemalint.linting.engine import Linter
from schemalint.linting.findings import Finding
from schemalint.sources.objects import fingerprint, read_objects, reads_files
from schemalint.targets import TargetName, get_targets

_linter = lru_cache(maxsize=256)(Linter)
_findings: Cache[tuple[Finding, ...]] = Cache()


def lint(
    tools: Any,
    target: TargetName | Iterable[TargetName] | None = None,
    *,
    api: str | None = None,
    model: str | None = None,
) -> list[Finding]:
    """What each target will refuse or handle poorly in `tools`.

    With no target, each tool is checked for those that its envelope implies.
    """
    linter = _linter(() if target is None else get_targets(target), api, model)
    content = encoded, special = fingerprint(tools)
    if special and reads_files(special):
        return _lint_paths(tools, linter)
    key = (encoded, special, linter)
    if (found := _findings.get(key)) is None:
        found = tuple(linter.lint(read_objects(tools, content)))
        _findings.put(key, found, len(encoded))
    return list(found)


def _lint_paths(tools: Any, linter: Linter) -> list[Finding]:
    from schemalint.sources.checking import lint_paths

    items = tools if isinstance(tools, list | tuple) else [tools]
    paths = [item for item in items if isinstance(item, os.PathLike)]
    others = [item for item in items if not isinstance(item, os.PathLike)]
    return lint_paths(paths, linter) + (linter.lint(read_objects(others)) if others else [])
