"""Reads and writes whole files, and names them."""

import os
import stat
import sys

from schemalint import limits
from schemalint.errors import InputError
from schemalint.files.document import decode

_NO_WAITING = getattr(os, "O_NONBLOCK", 0)
_BINARY = getattr(os, "O_BINARY", 0)


def relative(path: str, start: str = ".") -> str:
    """`path` as seen from `start`. It stays absolute if it is on another Windows drive."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)


def folder_of(path: str) -> str:
    """The folder with its slash: "a/b/" for "a/b/c.json". Faster than `os.path.dirname`."""
    return path[: path.replace(os.sep, "/").rfind("/") + 1]


def portable(path: str, start: str) -> str:
    """As `relative`, with forward slashes on every system."""
    return relative(path, start).replace(os.sep, "/")


def read_text(path: str, regular_only: bool = False) -> str:
    return decode(read_bytes(path, regular_only), path)


def read_bytes(path: str, regular_only: bool = False) -> bytes:
    """A file's bytes. It stops one byte past the size limit, which `decode` then reports."""
    try:
        if path == "-":
            return sys.stdin.buffer.read(limits.FILE_BYTES + 1)
        descriptor = os.open(path, os.O_RDONLY | (_NO_WAITING if regular_only else 0) | _BINARY)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISREG(status.st_mode):
                return os.read(descriptor, min(status.st_size, limits.FILE_BYTES) + 1)
            if regular_only:
                raise InputError("not a regular file", file=path)
            with open(descriptor, "rb", closefd=False) as pipe:
                return pipe.read(limits.FILE_BYTES + 1)
        finally:
            os.close(descriptor)
    except (OSError, ValueError) as error:
        raise InputError(
            f"cannot read it: {getattr(error, 'strerror', error)}", file=path
        ) from None
