"""Finds what other files refer to in a file, so that an edit does not break them."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from schemalint.errors import InputError
from schemalint.files.disk import read_text
from schemalint.files.folders import SUFFIXES

# References are found by searching the text, so that files which do not parse count too.
_VALUE = r"""["']?\s*:\s*(?:[>|][-+]?\s+)?("(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s,}\]]+)"""
_REFERENCE = rf"\$(?:ref|dynamicRef){_VALUE}"
_IDENTIFIER = rf"\$id{_VALUE}"
_NOT_SEARCHED = (".git", "node_modules", "site-packages")


class Referrers:
    """The references between the files under some folders, hidden and ignored ones too."""

    def __init__(self, folders: Iterable[str]) -> None:
        self._fragments: dict[object, set[str]] = {}  # by the file, or the file name, referred to
        for path in {os.path.abspath(path) for folder in folders for path in _files(folder)}:
            with suppress(InputError, OSError):
                self._note(path, read_text(path, regular_only=True))

    def _note(self, path: str, text: str) -> None:
        for written in _values(_REFERENCE, text):
            address, _, fragment = written.partition("#")
            with suppress(ValueError):
                if address:
                    referred = _resolved(address, os.path.dirname(path))
                    self._fragments.setdefault(referred, set()).add(unquote(fragment))

    def fragments(self, path: str, text: str) -> set[str]:
        """The pointers and anchors in a file that others refer to; "" stands for all of it."""
        names = map(_last_step, [os.path.basename(path), *_values(_IDENTIFIER, text)])
        return {each for key in (_identity(path), *names) for each in self._fragments.get(key, ())}


def _files(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
        yield from (os.path.join(folder, n) for n in names if n.lower().endswith(SUFFIXES))


def _values(pattern: str, text: str) -> Iterator[str]:
    for written in set(re.findall(pattern, text)):
        with suppress(ValueError):
            yield json.loads(written) if written[0] == '"' else written.strip("'")


def _resolved(address: str, folder: str) -> object:
    """The file at an address. One that is not on disk may be an `$id`, so its name stands in."""
    with suppress(OSError):
        return _identity(os.path.join(folder, unquote(urlsplit(address).path)))
    return _last_step(address)


def _last_step(address: str) -> str:
    return unquote(address.partition("#")[0].rpartition("/")[2])


def _identity(path: str) -> tuple[int, int]:
    """A file's device and inode, which are the same through every link to it."""
    status = os.stat(path)
    return status.st_dev, status.st_ino
