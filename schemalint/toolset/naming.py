"""The `target` argument of the public classes."""

import os
from collections.abc import Iterable

from schemalint.targets import Target, get_targets

TargetName = str | os.PathLike[str]
TargetNames = TargetName | Iterable[TargetName]


def named_targets(target: TargetNames) -> tuple[Target, ...]:
    is_one = isinstance(target, str) or not isinstance(target, Iterable)
    return get_targets([target] if is_one else target)  # type: ignore[arg-type, list-item]
