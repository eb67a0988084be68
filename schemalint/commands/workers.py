"""Spreads a long list of files over the processor's cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_SPREADING = 1000  # items; for fewer, starting the workers costs more than it saves
_BATCH = 200
_MOST_WORKERS = 4


def in_batches(
    work: Callable[[Iterable[Item]], Result],
    items: list[Item],
    divisible: bool,
    progress: Callable[[list[Item]], Iterable[Item]],
) -> Iterator[Result]:
    """The results of `work` on consecutive parts of `items`, in order."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    if not divisible or len(items) < WORTH_SPREADING or cores < 2:
        yield work(progress(items))
        return
    from concurrent.futures import ProcessPoolExecutor

    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    shown = iter(progress(items))
    pool = ProcessPoolExecutor(min(cores, _MOST_WORKERS), initializer=_follow_parent)
    try:
        for result in pool.map(work, batches):
            list(islice(shown, _BATCH))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """Leaves interrupts to the parent, and ends this worker if the parent is killed."""
    import multiprocessing
    import signal
    import threading

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_after_parent, daemon=True).start()
