"""One module for each agent framework. Importing it needs that framework."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needing(distribution: str) -> Iterator[None]:
    """Goes round a framework's imports, since its package is not always named as its module."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"this integration needs a current {distribution}: pip install -U {distribution}"
        raise ModuleNotFoundError(f"{error}; {advice}", name=error.name) from None
