"""Finds the `Wire` of an API. Each API's module is imported at its first use."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from schemalint.wire.apis import APIS, get_api

if TYPE_CHECKING:
    from schemalint.wire.base import Wire


@cache
def get_wire(name: str) -> "Wire":
    wire: Wire = import_module(f"{__package__}.{get_api(name).module}").WIRE
    return wire


@cache
def all_wires() -> "tuple[Wire, ...]":
    return tuple(map(get_wire, APIS))
