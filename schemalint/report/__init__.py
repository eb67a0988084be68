"""One module for each output format. Only these and the commands print."""

from typing import NamedTuple


class Style(NamedTuple):
    """How the user wants the findings of a check shown."""

    notes: bool = False
    colour: bool = False
    fail_on: str = "error"
