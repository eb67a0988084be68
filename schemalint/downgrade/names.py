"""New names for tools and properties that a target refuses."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Container, Iterable

from schemalint.errors import ConversionError
from schemalint.text import show


def rename(
    names: Iterable[str], allowed: Callable[[str], object], fallback: str, marked: bool = False
) -> dict[str, str]:
    """A new name for each one that is not allowed, unlike any other.

    A `marked` name ends in a checksum, so that nobody writes it to mean something else.
    """
    names = list(names)
    taken, renamed = set(names), {}
    for name in names:
        if not allowed(name):
            renamed[name] = new_name(
                name, lambda new: new not in taken and allowed(new), fallback, marked
            )
            taken.add(renamed[name])
    return renamed


def new_name(
    name: str, usable: Callable[[str], object], fallback: str, marked: bool = False
) -> str:
    """The most readable spelling of `name` that is usable."""
    latin = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    mild = re.sub(r"[^A-Za-z0-9_-]+", "_", latin).strip("_")
    plain = mild.replace("-", "_")
    # A checksum keeps a name the same whichever tools it is sent with.
    mark = f"{zlib.crc32(name.encode(errors='surrogatepass')):08x}"[:6]
    whole = [mild, plain, f"{plain}_2", f"{fallback}_{plain}"] if plain.strip("_") else []
    stems = (plain, f"{fallback}_{plain}") if plain else (fallback,)
    cut = [f"{stem[:width].rstrip('_')}_{mark}" for width in range(57, 0, -1) for stem in stems]
    for candidate in cut if marked else whole + cut:
        if usable(candidate):
            return candidate
    raise ConversionError(f"found no name for {show(name)} that the target takes")


def unused_name(name: str, taken: Container[str]) -> str:
    """A name for something that we add."""
    while name in taken:
        name += "_"
    return name
