"""Writes a file so that it keeps its owner and links, and a failure leaves the old one whole."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from schemalint.errors import InputError


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Waits until no other run is updating the file. The system lifts the lock if we die."""
    with ExitStack() as stack:
        try:
            _lock(os.path.dirname(os.path.realpath(path)), stack)
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", file=path) from None
        yield


def _lock(folder: str, stack: ExitStack) -> None:
    """Locks the folder. A lock on the file would be lost when an update replaces the file."""
    if sys.platform == "win32":  # which cannot lock a folder
        import msvcrt

        lock_file = os.path.join(tempfile.gettempdir(), "schemalint.lock")
        stack.callback(os.close, descriptor := os.open(lock_file, os.O_CREAT | os.O_RDWR))
        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)  # fails after ten seconds
        stack.callback(msvcrt.locking, descriptor, msvcrt.LK_UNLCK, 1)
    else:
        import fcntl

        stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        fcntl.flock(descriptor, fcntl.LOCK_EX)


def write_atomically(path: str, data: bytes) -> None:
    real = os.path.realpath(path)  # a symbolic link stays a link
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as device:
                device.write(data)
            return
        with tempfile.TemporaryDirectory(prefix=".schemalint-", dir=os.path.dirname(real)) as near:
            draft = os.path.join(near, "draft")
            _store(draft, "wb", data)
            if not os.path.exists(real) or _can_stand_in(draft, real):
                os.replace(draft, real)
            else:
                _overwrite(real, data)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", file=path) from None


def _can_stand_in(draft: str, original: str) -> bool:
    """Gives the draft the original's owner and permissions. False if it cannot replace it."""
    old, new = os.stat(original), os.stat(draft)
    if old.st_nlink > 1:
        return False
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except PermissionError:
            return False
    shutil.copystat(original, draft)  # with extended attributes, and so access lists
    os.utime(draft)
    return True


def _overwrite(path: str, data: bytes) -> None:
    with open(path, "rb") as file:
        old = file.read()
    try:
        _store(path, "r+b", data)
    except BaseException:
        _store(path, "r+b", old)
        raise


def _store(path: str, mode: str, data: bytes) -> None:
    with open(path, mode) as file:
        file.write(data)
        file.truncate()
        os.fsync(file.fileno())
