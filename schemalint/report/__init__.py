"""One module for each output format. Only these and the commands print."""

import msgspec


class Style(msgspec.Struct, frozen=True):
    """How the user wants the findings of a check shown."""

    notes: bool = False
    colour: bool = False
    fail_on: str = "error"
