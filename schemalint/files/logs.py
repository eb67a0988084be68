"""Reads saved calls a line at a time, so that a log of any length fits in memory."""

import io
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain

from schemalint import jsondata, limits
from schemalint.errors import InputError, LimitError
from schemalint.files.document import encoding_of
from schemalint.files.folders import LINES_SUFFIXES, Found


def records(path: str, may_be_log: bool) -> Iterator[tuple[int, str]]:
    """Each line of a log with its number, or else the whole text once."""
    name = Found(path).name
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as binary:
            buffered = io.BufferedReader(binary)  # type: ignore[type-var]
            file = io.TextIOWrapper(buffered, encoding_of(buffered.peek(2)))
            yield from _split(file, name, may_be_log)
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", file=name) from None
    except UnicodeError:
        raise InputError("not valid UTF-8; save it as UTF-8", file=name) from None


def _split(file: io.TextIOBase, name: str, may_be_log: bool) -> Iterator[tuple[int, str]]:
    read_line = partial(file.readline, limits.FILE_BYTES + 1)
    first = read_line().removeprefix("\ufeff")
    is_log = name.lower().endswith(LINES_SUFFIXES) or (may_be_log and _is_whole(first))
    texts = (
        chain([first], iter(read_line, "")) if is_log else [first + file.read(limits.FILE_BYTES)]
    )
    for number, text in enumerate(texts, 1):
        if len(text) > limits.FILE_BYTES:
            reason = f"a record is larger than {limits.FILE_BYTES >> 20} MiB, which is the limit"
            raise LimitError(reason, file=name, position=(number, 1))
        if text.strip() or not is_log:
            yield number, text


def _is_whole(line: str) -> bool:
    try:
        return type(jsondata.parse(line.encode(), unique_keys=False)) is dict
    except ValueError:
        return False
