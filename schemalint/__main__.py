"""The `schemalint` program."""

import gc


def run() -> None:
    # Our data has few cycles, and imports make none to free, so looking for them only costs time.
    gc.set_threshold(200_000)
    from schemalint.cli import main

    try:
        main(prog_name="schemalint")
    finally:
        gc.freeze()  # spares the last collection, at shutdown


if __name__ == "__main__":
    run()
