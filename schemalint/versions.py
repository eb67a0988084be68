"""Whether an optional package is installed, and new enough."""

import re
from importlib.metadata import PackageNotFoundError, version


def missing(distribution: str, oldest: str) -> str | None:
    """None if `oldest` or a later version is installed, or else a sentence without its subject."""
    try:
        installed = version(distribution)
    except PackageNotFoundError:
        installed = None
    if installed and _numbers(installed) >= _numbers(oldest):
        return None
    found = f", but {installed} is installed" if installed else ""
    return f'needs {distribution} {oldest} or later{found}: pip install "{distribution}>={oldest}"'


def _numbers(text: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", text)))
