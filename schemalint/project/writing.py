"""Writes a file so that a failure or an interrupt leaves the old one whole."""

import os
import shutil
import tempfile
from contextlib import suppress

from schemalint.errors import InputError


def write_atomically(path: str, data: bytes) -> None:
    real = os.path.realpath(path)  # a link stays a link
    try:
        if os.path.exists(real) and not os.path.isfile(real):
            with open(real, "wb") as device:
                device.write(data)
        else:
            _replace(real, data)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", file=path) from None


def _replace(path: str, data: bytes) -> None:
    folder = tempfile.mkdtemp(prefix=".schemalint-", dir=os.path.dirname(path))
    try:
        with open(draft := os.path.join(folder, "draft"), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
