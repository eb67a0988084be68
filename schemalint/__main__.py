"""The `schemalint` program."""

import atexit
import gc
import os
import sys


def run() -> None:
    # Our data has few cycles, and imports make none to free, so looking for them only costs time.
    gc.set_threshold(200_000)
    status: list[int] = []
    atexit.register(_leave, status)  # first in, so it runs after every other handler
    from schemalint.cli import main

    try:
        main(prog_name="schemalint")
    except SystemExit as leaving:
        # The user's own code may have files that only a full shutdown closes.
        if type(leaving.code) is int and "schemalint.sources.code" not in sys.modules:
            status.append(leaving.code)
        raise
    finally:
        gc.freeze()


def _leave(status: list[int]) -> None:
    """Ends the process without first taking every module apart."""
    if status:
        os._exit(status[0])


if __name__ == "__main__":
    run()
