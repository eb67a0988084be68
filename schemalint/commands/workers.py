"""Spreads a long list of files or targets over the processor's cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

from schemalint.errors import InputError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_SPREADING = 1000  # tools to lint; for fewer, starting the workers costs more than it saves
_MOST_PROCESSES = 4


def in_shares(
    work: Callable[[Iterable[Item]], Result],
    items: list[Item],
    counted: Iterable[Item],
    tools_each: int = 1,
) -> Iterator[Result]:
    """Runs `work` on consecutive parts of `items`, a process for each, and yields the results.

    `counted` is the same items again. Taking one from it advances the progress display.
    """
    count = min(_cores(), _MOST_PROCESSES, len(items))
    if len(items) * tools_each < WORTH_SPREADING or count < 2:
        yield work(counted)
        return
    from multiprocessing import Pipe, Process

    size, pipes = -(-len(items) // count), []
    for start in range(size, len(items), size):
        receiving, sending = Pipe(duplex=False)
        pipes.append(receiving)
        share = items[start : start + size]
        Process(target=_serve, args=(work, share, pipes, sending), daemon=True).start()
        sending.close()
    # This process does the first share. Each item of it counts for one of every share.
    paced = zip(islice(counted, 0, None, count), items[:size], strict=False)
    yield work(item for _, item in paced)
    for pipe in pipes:
        try:
            result, error = pipe.recv()
        except EOFError:
            raise InputError("a worker process ended early, perhaps for lack of memory") from None
        if error:
            raise error
        yield result


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _serve(
    work: Callable[[Any], Any], share: Any, inherited: "list[Connection]", pipe: "Connection"
) -> None:
    import signal
    from contextlib import suppress

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    for receiving in inherited:
        receiving.close()  # so that sending fails, rather than waits, if the parent is killed
    answer: tuple[Any, Exception | None]
    try:
        answer = work(share), None
    except Exception as error:
        answer = None, error
    with suppress(BrokenPipeError):
        pipe.send(answer)
