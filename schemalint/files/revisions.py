"""Copies files out of a Git revision. The work tree is not touched, and no filter or hook runs."""

import os
import subprocess
from collections import Counter
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from schemalint.cache import cached_property
from schemalint.errors import InputError, UsageError
from schemalint.files.roots import is_inside
from schemalint.text import show

_LINK, _SUBMODULE = "120000", "160000"


class Entry(NamedTuple):
    path: str  # from the top of the repository, with forward slashes
    mode: str
    blob: str

    @property
    def is_link(self) -> bool:
        return self.mode == _LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == _SUBMODULE


class Revision:
    """A commit of the repository that the current folder is in."""

    def __init__(self, name: str) -> None:
        self.name, self._folder = name, os.getcwd()
        try:
            self.top = os.path.realpath(_line("rev-parse", "--show-toplevel"))
        except InputError as error:
            advice = "run it in a checkout, or compare two paths with `schemalint diff OLD NEW`"
            raise UsageError(f"--base needs Git and a repository; {advice} ({error})") from None
        try:
            commit = _line("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        except InputError:
            raise UsageError(_why_unknown(name)) from None
        listing = os.fsdecode(_git("ls-tree", "-r", "-z", "--full-tree", commit))
        rows = (row.partition("\t") for row in listing.split("\0") if row)
        self.entries = [Entry(path, head.split()[0], head.split()[2]) for head, _, path in rows]
        self._commit, self._copied = commit, set[Entry]()

    def former(self, path: str) -> str:
        """Where a file or folder was, if Git sees that it has been moved. Both are absolute."""
        own = Path(os.path.relpath(path, self.top)).as_posix()
        if own == "." or any(f"{entry.path}/".startswith(f"{own}/") for entry in self.entries):
            return path
        origins = Counter(
            old.removesuffix(rest)
            for old, new in self._renames
            if f"{new}/".startswith(f"{own}/") and old.endswith(rest := new.removeprefix(own))
        )
        paths = (os.path.join(self.top, origin) for origin, _ in origins.most_common())
        # A folder that is still there has only given up some files.
        return next((each for each in paths if not os.path.lexists(each)), path)

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        """Those that are staged or committed, since reading the work tree would run filters."""
        options = ("--cached", "--find-renames", "--diff-filter=R", "--name-status", "-z")
        listing = _git("-C", self.top, "diff-index", *options, self._commit, "--")
        fields = os.fsdecode(listing).split("\0")
        return list(zip(fields[1::3], fields[2::3], strict=True))

    def copy_to(self, folder: str, is_wanted: Callable[[Entry], object]) -> list[bytes]:
        """Writes the files that are wanted and not there yet, and returns what each holds."""
        entries = [
            entry
            for entry in self.entries
            if not entry.is_submodule and entry not in self._copied and is_wanted(entry)
        ]
        self._copied.update(entries)
        contents = _blobs([entry.blob for entry in entries], self._folder)
        for entry, content in zip(entries, contents, strict=True):
            path = Path(folder, entry.path)
            if not is_inside(str(path), folder):  # by its name, or through a link
                raise InputError(f"{show(entry.path)} leads out of the repository", file=self.name)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                if entry.is_link:
                    path.symlink_to(os.fsdecode(content))
                else:
                    path.write_bytes(content)
            except OSError as error:
                reason = f"cannot copy {show(entry.path)}: {error.strerror}"
                raise InputError(reason, file=self.name) from None
        return contents


def _git(*arguments: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", *arguments], input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise InputError(f"cannot run git: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(f"git: {said.removeprefix('fatal: ')}")
    return done.stdout


def _line(*arguments: str) -> str:
    return os.fsdecode(_git(*arguments)).rstrip("\r\n")


def _blobs(names: list[str], folder: str) -> list[bytes]:
    if not names:
        return []
    wanted = "".join(f"{name}\n" for name in names).encode()
    stream = BytesIO(_git("-C", folder, "cat-file", "--batch", stdin=wanted))
    contents = []
    while header := stream.readline().split():
        if len(header) != 3:
            raise InputError("Git lacks a file of that revision; fetch it without --filter")
        contents.append(stream.read(int(header[2])))
        stream.read(1)
    return contents


def _why_unknown(name: str) -> str:
    if _line("rev-parse", "--is-shallow-repository") == "true":
        return (
            f"this clone is shallow, and lacks the revision {show(name)}. Fetch that first, "
            "as with `git fetch --depth=1 origin BRANCH` and `--base FETCH_HEAD`, or check out "
            "with fetch-depth: 0"
        )
    return (
        f"Git knows no revision {show(name)}. Fetch it, or check its spelling: "
        "in CI a branch is usually origin/BRANCH"
    )
