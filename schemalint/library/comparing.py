"""`schemalint.diff`."""

from collections.abc import Iterable
from typing import Any

from schemalint.changes.difference import Difference
from schemalint.changes.tools import compare_tools
from schemalint.errors import InputError
from schemalint.python.objects import read_objects
from schemalint.targets import TargetName, get_targets


def diff(
    old: Any,
    new: Any,
    target: TargetName | Iterable[TargetName] | None = None,
    *,
    model: str | None = None,
) -> list[Difference]:
    """Finds what changed between two versions of some tools, and whether it breaks callers.

    A tool takes the arguments that are valid and have no unknown key, as in a `Toolset`. Meaning
    is compared, so a moved `$ref` or another spelling of null is no difference.

    Args:
        old: The earlier tools, as anything that `lint` takes.
        new: The later tools.
        target: Also lists each tool that one of these targets now refuses, or that now has to be
            sent to it without strict mode.
        model: The model's id, for the targets' rules that depend on it.

    Returns:
        The differences. No caller breaks if the verdict of every one is "compatible".

    Raises:
        InputError: A version cannot be read, or neither has a tool.
        UsageError: A target is unknown.
    """
    before, after = read_objects(old).declarations(), read_objects(new).declarations()
    if not (before or after):
        raise InputError("found no tools to compare")
    differences = compare_tools(before, after)
    if target is not None:
        from schemalint.changes.setbacks import setbacks

        differences += setbacks(before, after, get_targets(target), model)
    return differences
